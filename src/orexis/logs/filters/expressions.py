"""The grammar of `where`, in SQL or pandas style. It is read here, so no text of the user's is ever run."""

import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from orexis.core.errors import InputError
from orexis.logs.columns import Columns
from orexis.logs.filters.comparisons import Atom, Comparer, Operand
from orexis.logs.timeline import Mask

_METHOD = r"\.(?:isin|isna|isnull|notna|notnull)(?=\s*\()"
_TOKEN = re.compile(
    rf"""(?P<value>\d{{4}}-\d\d-\d\d | (?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?(?![\w.]))
    | '(?P<text>(?:[^']|'')*)' | "(?P<either>(?:[^"]|"")*)" | `(?P<name>[^`]*)`
    | (?P<word>\w(?:(?!{_METHOD})[\w.])*(?:\[\d+\])?)
    | (?P<sign>{_METHOD} | [=!<>~]= | <> | && | \|\| | \S)""",
    re.VERBOSE | re.IGNORECASE,
)
_STRAIGHT = str.maketrans("\u2018\u2019\u201c\u201d−", "''\"\"-")
_KEYWORDS = {"and", "or", "not", "in", "is", "between", "like"}
_BLANKS = ("null", "none", "nan", "na")
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_EQUAL, _UNEQUAL = ("=", "=="), ("!=", "<>", "~=")
_ARITHMETIC: list[dict[str, Callable[[Any, Any], Any]]] = [
    {"+": np.add, "-": np.subtract},
    {"*": np.multiply, "/": np.divide, "%": np.mod},
]


def mentioned(expression: str | None) -> list[str]:
    """All that may name a column."""
    if expression is None:
        return []
    return [expression, *(term.text for term in _terms(expression) if term.may_be_column)]


def rows_where(expression: str, option: str, columns: Columns) -> tuple[Mask, list[str]]:
    """The rows where a flag column or an expression is true, and a sentence for each value that never occurs."""
    comparer = Comparer(columns)
    try:
        terms = [Atom("name", expression)] if columns.has(expression) else _terms(expression)
        return _Parser(terms, comparer).whole(), comparer.unseen
    except (InputError, RecursionError) as error:
        cause = error if isinstance(error, InputError) else "It is nested too deeply."
        raise InputError(f"In {option} {expression!r}: {cause}") from None


def _terms(expression: str) -> list[Atom]:
    terms = []
    for token in _TOKEN.finditer(expression.translate(_STRAIGHT)):
        kind = str(token.lastgroup)
        text = token[kind].replace(2 * token[0][0], token[0][0]) if kind in ("text", "either") else token[kind]
        terms.append(Atom("sign" if kind == "word" and text.lower() in _KEYWORDS else kind, text))
    return terms


class _Parser:
    """Each method reads one level of precedence, loosest first, and gives its value."""

    def __init__(self, terms: list[Atom], comparer: Comparer) -> None:
        self._left, self._comparer = terms[::-1], comparer

    def whole(self) -> Mask:
        result = self._any()
        if self._left:
            raise self._unexpected("'and', 'or' or a comparison")
        return self._comparer.flag(result)

    def _any(self) -> Operand:
        result = self._all()
        while self._take("or", "|", "||"):
            result = self._comparer.flag(result) | self._comparer.flag(self._all())
        return result

    def _all(self) -> Operand:
        result = self._negation()
        while self._take("and", "&", "&&"):
            result = self._comparer.flag(result) & self._comparer.flag(self._negation())
        return result

    def _negation(self) -> Operand:
        return ~self._comparer.flag(self._negation()) if self._take("not", "~", "!") else self._comparison()

    def _comparison(self) -> Operand:
        left, comparer = self._arithmetic(), self._comparer
        if self._take("is"):
            negated = bool(self._take("not"))
            return self._equal_to(left) ^ negated
        negated = bool(self._take("not"))
        if self._take("in"):
            return self._among(left) ^ negated
        if self._take("like"):
            return comparer.like(left, self._atom()) ^ negated
        if self._take("between"):
            above = comparer.ordered(operator.ge, left, self._arithmetic())
            self._expect("and")
            return (above & comparer.ordered(operator.le, left, self._arithmetic())) ^ negated
        if negated:
            raise self._unexpected("'in', 'like' or 'between'")
        if sign := self._take(*_EQUAL, *_UNEQUAL):
            return self._equal_to(left) ^ (sign in _UNEQUAL)
        chain = []  # as in 10 < trial <= 20
        while sign := self._take(*_ORDERINGS):
            chain.append(comparer.ordered(_ORDERINGS[sign], left, left := self._arithmetic()))
        return np.asarray(np.all(chain, axis=0)) if chain else left

    def _equal_to(self, left: Operand) -> Mask:
        if self._left and self._left[-1].kind == "word" and self._left[-1].text.lower() in _BLANKS:
            self._left.pop()
            return self._comparer.blank(left)
        return self._comparer.equal(left, self._arithmetic())

    def _among(self, left: Operand) -> Mask:
        closing = ")" if self._expect("(", "[") == "(" else "]"
        found = self._equal_to(left)
        while self._expect(",", closing) == "," and not self._take(closing):
            found = found | self._equal_to(left)
        return found

    def _arithmetic(self, level: int = 0) -> Operand:
        if level == len(_ARITHMETIC):
            return self._atom()
        result = self._arithmetic(level + 1)
        while sign := self._take(*_ARITHMETIC[level]):
            result = self._comparer.computed(_ARITHMETIC[level][sign], result, self._arithmetic(level + 1))
        return result

    def _atom(self) -> Operand:
        if self._take("("):
            inner = self._any()
            self._expect(")")
            return inner
        if sign := self._take("-", "+"):
            if isinstance(inner := self._atom(), Atom) and inner.kind == "value" and inner.text[0] not in "+-":
                return Atom("value", sign + inner.text)
            return self._comparer.computed(_ARITHMETIC[0][sign], Atom("value", "0"), inner)
        if not self._left or self._left[-1].kind == "sign":
            raise self._unexpected("a column or a value")
        term = self._left.pop()
        if method := self._take(".isin", ".isna", ".isnull", ".notna", ".notnull"):
            self._expect("(")
            found = self._among(term) if method == ".isin" else self._comparer.blank(term) ^ method.startswith(".not")
            self._expect(")")
            return found
        return term

    def _take(self, *signs: str) -> str | None:
        if self._left and self._left[-1].kind == "sign" and self._left[-1].text.lower() in signs:
            return self._left.pop().text.lower()
        return None

    def _expect(self, *signs: str) -> str:
        if (sign := self._take(*signs)) is None:
            raise self._unexpected(" or ".join(map(repr, signs)))
        return sign

    def _unexpected(self, expected: str) -> InputError:
        if not self._left:
            return InputError(f"It ends where {expected} should follow.")
        if (found := self._left[-1]).kind == "sign" and found.text in "'\"`":
            return InputError(f"A quote ({found.text}) isn't closed.")
        hint = " Functions aren't supported." if found.text == "(" else ""
        hint = hint if found.kind == "sign" else " Put quotes around a name or a value that has spaces."
        return InputError(f"Expected {expected}, not {found.text!r}.{hint}")
