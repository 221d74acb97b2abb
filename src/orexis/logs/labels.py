"""When two spellings in a table mean the same thing."""

import re
import unicodedata
from decimal import Decimal

import numpy as np

from orexis.core.errors import InputError
from orexis.logs.symbols import Symbols

# How Python, R, MATLAB, SQL and spreadsheets write a missing value. "None" may be a real outcome, so it is kept.
NOT_A_VALUE = frozenset(
    {"", "nan", "na", "n/a", "<na>", "null", "#n/a", "#div/0!", "#name?", "#null!", "#num!", "#ref!", "#value!"}
)
FLAGS = dict.fromkeys(("1", "yes", "y", "t"), True) | dict.fromkeys(("0", "no", "n", "f"), False)

# Leading zeros mark a code such as 007, not a number.
_NUMBER = re.compile(r"[+-]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")
_PADDED = re.compile(r"\s*0[0-9]+\s*")
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff"))
_WHOLE = re.compile(r"(-?[0-9]+)(\.0+|,00?)")
_TRUTHS = {"false": "0", "true": "1"}


def _plain(text: str) -> str:
    """Without the differences that can't be seen: padding, invisible characters and Unicode forms."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_INVISIBLE).split())


def identity(text: str) -> str | None:
    """A subject's or session's label. Sessions 1.1 and 1.10 stay apart, but 1.0 is 1."""
    if (text := _plain(text)).casefold() in NOT_A_VALUE:
        return None
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text


def symbol(text: str) -> str | None:
    """An action's or observation's label. Equal numbers are one symbol, and true is 1."""
    if (text := _plain(text)).casefold() in NOT_A_VALUE:
        return None
    if not _NUMBER.fullmatch(signed := text.replace("−", "-")):
        return _TRUTHS.get(text.casefold(), text)
    digits = f"{Decimal(signed):f}"
    digits = digits.rstrip("0").rstrip(".") if "." in digits else digits
    return "0" if digits == "-0" else digits


def is_number(label: str) -> bool:
    return bool(_NUMBER.fullmatch(label))


def is_padded(label: str) -> bool:
    """A code such as 007."""
    return bool(_PADDED.fullmatch(label))


def without_case(column: Symbols, name: str, merge_words: bool) -> Symbols:
    """Merges words that differ only in case, under their commonest spelling. Letters and ids may really differ so."""
    if len(set(map(str.casefold, column.labels))) == len(column.labels):
        return column
    counts = column.counts()
    spelling: dict[str, str] = {}
    for i in np.argsort(-counts, kind="stable"):
        label = column.labels[i]
        if (usual := spelling.setdefault(label.casefold(), label)) != label and not (merge_words and len(label) > 1):
            raise InputError(
                f"Column {name!r} holds both {usual!r} and {label!r}. If they mean the same, spell them alike. "
                "If not, give them labels that differ in more than case."
            )
    return column.relabelled(lambda label: spelling[label.casefold()])


def not_an_order(column: str, value: object) -> InputError:
    return InputError(
        f"The order column {column!r} holds {value!r}. "
        "It needs numbers with no thousands separator, or times such as 2024-01-31 14:05:00."
    )
