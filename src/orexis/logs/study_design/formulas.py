"""Reads a regression formula, such as `age * condition + iq`.

Patsy evaluates a formula as Python. So each name, number and label is swapped for a placeholder here, and Patsy sees
only those, the listed functions and a few operators. No text of the user's is ever run.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from orexis.core.errors import InputError, unknown
from orexis.logs.source import folded

SPLINES = ("bs", "cr")
NUMERIC_FUNCTIONS = (*SPLINES, "log", "log2", "log10", "sqrt", "exp", "abs", "center", "standardize")
FUNCTIONS = ("I", "C", "Treatment", "Sum", *NUMERIC_FUNCTIONS)
_SYNONYMS = {"centre": "center", "standardise": "standardize", "scale": "standardize", "factor": "C"}
_KEYWORDS = ("df", "degree", "knots", "lower_bound", "upper_bound", "constraints", "reference")
_LEFT_SIDES = ("", "rate", "plasticity", "empowerment", "cue_plasticity", "outcome_plasticity")
_CENTRED = ", constraints='center'"  # without it, a natural spline's columns sum to the intercept
_MOST_SPLINE_COLUMNS = 20
_MOST_TOKENS = 200
_MOST_CROSSINGS = 8  # each * may double the number of terms, and one ** counts for over half of these

_PLACEHOLDER = re.compile(r"_p\d+_")
_QUOTED = r"""(?:`[^`]*`|"[^"]*"|'[^']*')"""
_TOKEN = re.compile(
    rf"""\s*(?:
        Q\(\s*(?P<column>{_QUOTED})\s*\)
        | (?P<quoted>{_QUOTED})
        | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
        | (?P<name>[^\W\d][\w.]*)
        | (?P<operator>\*\*|[<>=!]=|[-+*/:^(),<>=~\[\]])
        | (?P<other>\S)
    )""",
    re.VERBOSE,
)


class Token(NamedTuple):
    kind: str
    text: str


class Mention(NamedTuple):
    """A column as a formula uses it. `function` is the one that it is given to, or empty if it stands alone."""

    name: str
    function: str


@dataclass(frozen=True)
class Formula:
    """`code` is the right side of `text`, for Patsy. The mappings are by placeholder."""

    text: str
    code: str
    mentions: Mapping[str, Mention]
    constants: Mapping[str, float | str]
    spellings: Mapping[str, str]

    @classmethod
    def parse(cls, text: str) -> "Formula":
        if not isinstance(text, str):
            raise InputError("A formula is text, such as 'age * condition + iq'.")
        try:
            translator = _Translator(_right_side(_tokens(text)))
            code = translator.translate()
        except InputError as error:
            raise InputError(f"Can't read the formula {text!r}. {error}") from None
        return cls(text.strip(), code, translator.mentions, translator.constants, translator.spellings)

    @property
    def names(self) -> list[str]:
        """The columns that it names, each once."""
        return list(dict.fromkeys(mention.name for mention in self.mentions.values()))

    def names_in(self, code: str) -> set[str]:
        """The columns that one of its terms uses."""
        return {self.mentions[each].name for each in _PLACEHOLDER.findall(code) if each in self.mentions}

    def spelt(self, code: str) -> str:
        """Patsy's name for a term or a coefficient, in the user's own words."""
        return _PLACEHOLDER.sub(lambda found: self.spellings.get(found[0], found[0]), code.replace(_CENTRED, ""))


def _tokens(text: str) -> list[Token]:
    tokens = [Token(found.lastgroup or "", found[found.lastgroup or 0]) for found in _TOKEN.finditer(text)]
    for token in tokens:
        if token.kind == "other":
            raise InputError(f"It can't hold {token.text!r}. If that is part of a name, put the name in backticks.")
    if len(tokens) > _MOST_TOKENS:
        raise InputError("It is too long.")
    return tokens


def _right_side(tokens: list[Token]) -> list[Token]:
    tilde = Token("operator", "~")
    if tilde not in tokens:
        return tokens
    left, right = tokens[: tokens.index(tilde)], tokens[tokens.index(tilde) + 1 :]
    if tilde in right or folded("".join(token.text for token in left)) not in _LEFT_SIDES:
        raise InputError("It is fitted to each rate, so the left of ~ must be plasticity, empowerment or nothing.")
    return right


class _Translator:
    """Turns tokens into code for Patsy, and keeps what each placeholder stands for."""

    def __init__(self, tokens: list[Token]) -> None:
        self._tokens = tokens
        self._open: list[str] = []  # for each open bracket: its function, or else the bracket itself
        self._crossings = 0
        self._is_constrained = False  # whether the spline being read has been given its constraints
        self.mentions: dict[str, Mention] = {}
        self.constants: dict[str, float | str] = {}
        self.spellings: dict[str, str] = {}

    def translate(self) -> str:
        code = " ".join(self._code(i) for i in range(len(self._tokens)))
        if self._open:
            raise InputError("A bracket is never closed.")
        if not self.mentions:
            raise InputError("It names no column.")
        if self._crossings > _MOST_CROSSINGS:
            raise InputError("It has too many interactions.")
        return code

    @property
    def _function(self) -> str:
        """The innermost one that is open."""
        return next((each for each in reversed(self._open) if each in FUNCTIONS), "")

    def _text(self, i: int) -> str:
        return self._tokens[i].text if 0 <= i < len(self._tokens) else ""

    def _code(self, i: int) -> str:
        kind, text = self._tokens[i]
        if kind == "operator":
            return self._operator(i)
        if kind == "number":
            return self._number(i)
        if kind == "quoted" and (self._function == "Treatment" or self._text(i - 1) in ("==", "!=", "=")):
            return self._column(i, text[1:-1]) if text[0] == "`" else self._constant(text[1:-1], text)
        if kind != "name":
            return self._column(i, text[1:-1])
        if self._text(i + 1) == "(" or (self._function == "C" and text in ("Sum", "Treatment")):
            return _function_named(text)
        if self._text(i + 1) == "=":
            if text not in _KEYWORDS:
                raise unknown("option", text, _KEYWORDS)
            self._is_constrained |= text == "constraints"
            return text
        return self._column(i, text)

    def _operator(self, i: int) -> str:
        text = "**" if self._text(i) == "^" else self._text(i)
        if not self._function and text not in ("+", "-", "*", "/", ":", "**", "(", ")"):
            raise InputError(f"{text!r} can only stand inside a function, as in I(age > 18).")
        if text == "," and self._function not in ("C", *SPLINES):
            raise InputError(f"{self._function}() takes one value.")
        if text == "**" and not self._function and self._text(i - 1) != ")":
            raise InputError("For a column's square, write I(age**2). Outside I(), ** crosses the terms of a bracket.")
        if not self._function:
            self._crossings += {"*": 1, "**": _MOST_CROSSINGS // 2 + 1}.get(text, 0)
        if text in ("(", "["):
            is_call = text == "(" and i > 0 and self._tokens[i - 1].kind == "name"
            self._open.append(_function_named(self._text(i - 1)) if is_call else text)
        elif text in (")", "]"):
            if not self._open:
                raise InputError("A bracket is never opened.")
            if self._open.pop() == "cr":
                was_constrained, self._is_constrained = self._is_constrained, False
                return text if was_constrained else _CENTRED + text
        return text

    def _number(self, i: int) -> str:
        text, is_argument = self._text(i), self._text(i - 1) == "," or self._text(i - 2) in ("df", "degree")
        if not self._function:  # as in `0 + group` or `(age + iq)**2`
            if text not in ("0", "1", "2", "3"):
                raise InputError(f"{text} can't stand alone. Put arithmetic in I(), and a column's name in backticks.")
            return text
        if self._function == "Treatment":
            return self._constant(text, text)
        if self._open[-1] in SPLINES and is_argument:
            if not text.isdigit() or float(text) > _MOST_SPLINE_COLUMNS or self._text(i + 1) not in (",", ")"):
                raise InputError(f"A spline's df and degree are whole numbers up to {_MOST_SPLINE_COLUMNS}.")
            return self._constant(int(text), text)
        return self._constant(float(text), text)  # powers of Python's integers could take for ever

    def _column(self, i: int, name: str) -> str:
        function = self._function
        if function == "C" and not (self._text(i - 1) == "(" and self._text(i + 1) in (",", ")")):
            function = "I"  # as in C(age > 18), where age itself is no category
        name = next((each.name for each in self.mentions.values() if folded(each.name) == folded(name)), name)
        mention = Mention(name, function)
        placeholder = next((key for key, each in self.mentions.items() if each == mention), None) or self._new(name)
        self.mentions[placeholder] = mention
        return placeholder

    def _constant(self, value: float | str, spelling: str) -> str:
        same = (key for key, each in self.constants.items() if repr(each) == repr(value))
        placeholder = next(same, None) or self._new(spelling)
        self.constants[placeholder] = value
        return placeholder

    def _new(self, spelling: str) -> str:
        placeholder = f"_p{len(self.spellings)}_"
        self.spellings[placeholder] = spelling
        return placeholder


def _function_named(name: str) -> str:
    known = {function.casefold(): function for function in FUNCTIONS} | _SYNONYMS
    if (function := known.get(name.casefold().removeprefix("np."))) is None:
        raise unknown("function", name, FUNCTIONS)
    return function
