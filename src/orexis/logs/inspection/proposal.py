"""Proposes roles for a table's columns, from their names and from how their values run."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from orexis.core.errors import some
from orexis.logs.filenames import FILENAME
from orexis.logs.inspection.survey import Surveyed, combinations
from orexis.logs.study_design.conditions import MOST_CONDITIONS
from orexis.logs.symbols import GAP
from orexis.logs.vocabulary import is_other_player, role_of, second_of

_MOST_CATEGORIES = 64


class Proposal:
    """`roles` holds the chosen columns, `options` any other keywords, and `doubts` a sentence for each guess."""

    def __init__(self, columns: Sequence[Surveyed], implied: Mapping[str, list[Surveyed]], joined: set[str]) -> None:
        self._columns, self._joined = [column for column in columns if len(column.values)], joined
        self.roles: dict[str, list[Surveyed]] = dict(implied)
        self.options: dict[str, str | bool] = {}
        self.doubts: list[str] = []
        if not {"action", "observation"} <= set(implied):
            self._name_steps()
            self._name_flags()
            self._find_subject()
            self._find_sessions()
            self._find_order()
            self._guess_steps()
        self._find_traits()

    def _free(self) -> list[Surveyed]:
        """Those that vary, and have no role yet."""
        taken = [column for columns in self.roles.values() for column in columns]
        return [column for column in self._columns if column not in taken and len(column.values) > 1]

    def _named(self, role: str) -> list[Surveyed]:
        named = [column for column in self._free() if role_of(column.name) == role]
        return sorted(named, key=lambda column: (is_other_player(column.name), column.hint or ()))

    def _twin(self, column: Surveyed) -> Surveyed | None:
        return next((each for each in self._free() if each.name in second_of(column.name)), None)

    def _places(self) -> list[Surveyed]:
        return [*self.roles.get("subject", []), *self.roles.get("session", [])]

    def _choose(self, role: str, candidates: list[Surveyed]) -> None:
        if not candidates or role in self.roles:
            return
        best, *rivals = candidates
        self.roles[role] = [best]
        if best.hint and best.hint.is_letter:
            self.doubts.append(f"Only its initial suggests that {best.name!r} is the {role}.")
        if others := [each.name for each in rivals if each.name not in second_of(best.name)]:
            self.doubts.append(f"The {role} could also be {some(others)}.")

    def _name_steps(self) -> None:
        self._choose("action", [each for each in self._named("action") if not is_other_player(each.name)])
        if "action" in self.roles and self._find_players(self.roles["action"][0]):
            return
        self._choose("observation", self._named("observation"))
        if "action" in self.roles and (twin := self._twin(self.roles["action"][0])):
            self.roles["observation"] = [twin, *self.roles.get("observation", [])]
            self.doubts.append(
                f"{twin.name!r} is taken as something seen after the action. If it is a second choice, make it an "
                "action. If it is another player's, add --simultaneous."
            )
        if cues := [each for each in self._named("cue") if each.runs > 2 * len(each.values)]:
            self._choose("cue", cues)
            self.doubts.append(f"{cues[0].name!r} is taken as a cue, which the subject sees before it acts.")

    def _find_players(self, action: Surveyed) -> bool:
        """Two moves a row, as in `answer1` and `answer2` beside `player1` and `player2`, or in `opponent_choice`."""
        pair = next(([each, twin] for each in self._named("subject") if (twin := self._twin(each))), [])
        reply = self._twin(action) if pair or re.search("player|agent|^p1|p1$", action.name.lower()) else None
        reply = reply or next((each for each in self._named("action") if is_other_player(each.name)), None)
        if reply is None:
            return False
        self.roles["observation"], self.options["simultaneous"] = [reply], True
        self.doubts.append(
            f"{action.name!r} and {reply.name!r} are taken as two players' moves, made at once. "
            "If the second player saw the first's move, leave out --simultaneous."
        )
        if pair:
            self.roles |= {"subject": [], "session": [*self.roles.get("session", []), *pair]}
            self.doubts.append(
                f"Each pairing is a session. To measure each player alone, add --subject {pair[0].name}."
            )
        return True

    def _name_flags(self) -> None:
        for role in ("session_start", "forced"):
            flags = [each for each in self._named(role) if each.is_flag]
            self._choose(role, flags)
        if invalid := [each for each in self._named("invalid") if each.is_flag]:
            self.roles["invalid"] = invalid
            self.options["where"] = " and ".join(f"not {_quoted(each.name)}" for each in invalid)
            self.doubts.append(f"Rows flagged in {some([each.name for each in invalid])} are left out.")

    def _find_subject(self) -> None:
        repeating = [each for each in self._named("subject") if 2 * len(each.values) <= len(each.codes)]
        self._choose("subject", [each for each in repeating if not is_other_player(each.name)])
        is_alone = any(role_of(each.name) == "subject" and len(each.values) == 1 for each in self._columns)
        if "subject" in self.roles or is_alone:
            return
        blocks = [each for each in self._free() if each.is_steady and each.runs == len(each.values) and not each.hint]
        if blocks := [each for each in blocks if role_of(str(each.values[0])) != "session"]:
            # Two values are more often a condition, and the finest blocks are more often sessions.
            best = min(blocks, key=lambda each: (each.name != FILENAME, len(each.values) < 3, len(each.values)))
            self.roles["subject"] = [best]
            what = "file" if best.name == FILENAME else f"value of {best.name!r} fills one stretch of rows, so each"
            self.doubts.append(f"No column is named like a subject. Each {what} is taken as one.")
        else:
            self.doubts.append("No column tells subjects apart, so all rows count as one subject's.")

    def _find_sessions(self) -> None:
        places = self._places()
        before = combinations(places)[0] if places else 1
        counted = [(each, *combinations([*places, each])) for each in self._named("session")]
        if sessions := [each for each, count, rows in counted if before < count <= rows / 2]:
            self.roles["session"] = [*self.roles.get("session", []), sessions[0]]
            if others := [each.name for each in sessions[1:]]:
                self.doubts.append(f"If the task starts afresh with each {some(others)}, that is a session too.")

    def _find_order(self) -> None:
        if "order" in self.roles:
            return
        named = [each for each in self._named("order") if each.is_whole or _is_time(each)]
        candidates = named or [each for each in self._free() if not each.hint and _counts_up(each)]
        # One that restarts shows the borders of sessions, so it is worth more than a number for every row.
        for order in candidates if named else sorted(candidates, key=lambda each: len(each.values)):
            if (borders := self._borders(order)) is not None:
                self.roles |= {"order": [order], "session": [*self.roles.get("session", []), *borders]}
                if not named:
                    self.doubts.append(f"{order.name!r} is taken as the order, because it counts up.")
                if borders:
                    names = some([each.name for each in borders])
                    self.doubts.append(f"{order.name!r} restarts with {names}, so that marks sessions.")
                return
        if candidates and "session_start" not in self.roles and _counts_up(order := candidates[0]):
            numbers = order.numbers()
            first = np.nanmin(numbers)
            if (numbers[1:][np.diff(numbers) <= 0] == first).all():
                self.roles["order"], self.options["session_start"] = [order], f"{_quoted(order.name)} == {first:.0f}"
                self.doubts.append(f"No column says why {order.name!r} restarts, so each restart opens a session.")
                return
        counters = [each.name for each in candidates if not each.is_steady]
        repeats = f"{counters[0]!r} repeats within a session" if counters else "No column counts the trials"
        self.doubts.append(f"{repeats}, so the rows are taken in the order in which they stand.")

    def _borders(self, order: Surveyed) -> list[Surveyed] | None:
        """The further columns that it takes for no two rows to have the same place, or None if none will do."""
        added: list[Surveyed] = []
        spare = [each for each in self._free() if each is not order and (each.codes != GAP).all()]
        spare = [each for each in spare if each.is_steady or role_of(each.name) == "session"]
        count, rows = combinations([*self._places(), order])
        while count < rows:
            counts = {each: combinations([*self._places(), order, *added, each])[0] for each in spare}
            best = max(counts, key=lambda each: (counts[each], bool(each.hint), -each.runs), default=None)
            # A true border adds many places. A column that only happens to differ adds a few.
            if best is None or counts[best] < 1.05 * count or len(added) == 3:
                return None
            added, count = [*added, best], counts[best]
        return added

    def _guess_steps(self) -> None:
        """Failing names, tables tend to put the action before what came of it."""
        sittings = combinations(places)[0] if (places := self._places()) else 1
        for role in ("action", "observation"):
            lively = [each for each in self._free() if not each.hint and each.runs > 2 * sittings]
            few = [each for each in lively if len(each.values) <= min(_MOST_CATEGORIES, each.runs / 2)]
            if role not in self.roles and (found := few or [each for each in lively if each.is_numeric]):
                self._choose(role, found)
                self.doubts.append(f"No column is named like an {role}, so {found[0].name!r} is only a guess.")
        for role in ("action", "cue"):
            for each in self.roles.get(role, []):
                if not isinstance(each.values, tuple) and each.is_whole:
                    self.doubts.append(
                        f"{each.name!r} is read as a quantity. If it holds labels, add --categorical {each.name}."
                    )

    def _find_traits(self) -> None:
        if not (subject := self.roles.get("subject")):
            return

        def is_trait(column: Surveyed) -> bool:
            is_known = Surveyed("", np.minimum(column.codes, 0), ("",))
            return combinations([*subject, column])[0] == combinations([*subject, is_known])[0]

        unnamed = [each for each in self._free() if each.name in self._joined and not each.hint]
        groups = [each for each in self._named("group") + unnamed if isinstance(each.values, tuple) and is_trait(each)]
        self._choose("group", [each for each in groups if len(each.values) < combinations(subject)[0]])
        self._choose("covariate", [each for each in self._named("covariate") if each.is_numeric and is_trait(each)])
        for each in self._columns:
            if role_of(each.name) == "group" and len(each.values) <= MOST_CONDITIONS and not is_trait(each):
                self.doubts.append(
                    f"{each.name!r} varies within subjects. To compare its values, add --condition {each.name}."
                )


def _counts_up(column: Surveyed) -> bool:
    return column.is_whole and bool(np.mean(np.diff(column.numbers()) == 1) > 0.6)


def _is_time(column: Surveyed) -> bool:
    if column.is_numeric:
        return bool(np.mean(np.diff(column.numbers()) > 0) > 0.9)
    return bool(re.match(r"\d+[/.-]\d+[/.-]\d", str(column.values[0])))


def _quoted(name: str) -> str:
    return name if name.isidentifier() else f"`{name}`"
