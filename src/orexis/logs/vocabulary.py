"""What a column's name suggests about its role."""

import re
from typing import NamedTuple

# A name takes the first role that has one of its words. Within a role, earlier words are better evidence.
_WORDS = {
    "invalid": "viol violation abort aborted invalid exclude excluded practice",
    "forced": "forced instructed imposed",
    "covariate": "age",
    "group": "group genotype treatment diagnosis cohort condition cond strain",
    "cue": "cue stimulus stimuli stim state odor odour image tone contrast coherence",
    "observation": "observation outcome reward rewarded feedback payoff reinforcement rew rwd fb obs result won win "
    "point payout gain correct accuracy acc o r",
    "action": "action choice response chosen chose decision answer resp act move arm deck lever press pick selection "
    "key button side port option c a",
    "order": "trial round step timestep turn trl t timestamp datetime",
    "session": "session sess ses episode day date run game visit block blk",
    "subject": "subject subj sub participant animal mouse mice rat monkey fly bird person pid sid ppt patient user "
    "worker agent player model id",
}
# These mark a quantity about a choice or an outcome, not the thing itself.
_ABOUT = "time rt latency duration onset prob probability p rate total cum cumulative sum mean prev previous last next "
_ABOUT += "better best optimal expected type size length count"
_FILLER = "id name number num no nr n idx index code"
_STARTS = "new first start begin"
_OTHER_PLAYER = "opponent opp partner other coplayer computer"

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_SUFFIX = re.compile(f"^(.{{3,}}?)(?:{_FILLER.replace(' ', '|')})$")
_KNOWN = set(" ".join([*_WORDS.values(), _ABOUT, _FILLER]).split())


class Hint(NamedTuple):
    """Sorts the best evidence first."""

    other_words: int
    rank: int
    role: str
    is_letter: bool = False


def hint(name: str) -> Hint | None:
    words = _words(name)
    if set(words) & set(_STARTS.split()) and set(words) & {"trial", *_WORDS["session"].split()} and "time" not in words:
        return Hint(0, 0, "session_start")
    if set(words) & set(_ABOUT.split()) and words != ["time", "step"]:
        return None
    telling = [word for word in words if word not in _FILLER.split()] or words
    for role, listed in _WORDS.items():
        for rank, word in enumerate(listed.split()):
            # A letter, or `correct` as in `correct_side`, says something only when it is the whole name.
            if word in telling and (len(telling) == 1 or (len(word) > 1 and word != "correct")):
                about_the_answer = role == "action" and "correct" in words
                return None if about_the_answer else Hint(len(telling) - 1, rank, role, len(word) == 1)
    return None


def role_of(name: str) -> str | None:
    return found.role if (found := hint(name)) else None


def is_other_player(name: str) -> bool:
    return bool(set(_words(name)) & set(_OTHER_PLAYER.split()))


def second_of(name: str) -> list[str]:
    """What the twin of a name such as `answer1` or `choice_A` would be called."""
    swaps = (r"(?<!\d)1(?![\d\]])", "2"), (r"(?<=[_. ])a$", "b"), (r"(?<=[_. a-z])A$", "B")
    return [twin for first, second in swaps if (twin := re.sub(first, second, name)) != name]


def _words(name: str) -> list[str]:
    """`ratname`, `RatIDs` and `rats` all begin with `rat`."""
    words = []
    for word in map(str.lower, _WORD.findall(name.replace("IDs", "ID"))):
        stems = [word, word.removesuffix("s"), word.removesuffix("es"), *_SUFFIX.findall(word.removesuffix("s"))[:1]]
        words.append(next((stem for stem in stems if stem in _KNOWN), word))
    return words
