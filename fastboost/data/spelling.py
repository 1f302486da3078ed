"""What a value means, however it is spelled."""

import math
import re
import unicodedata
from collections.abc import Hashable, Iterable
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

type Value = str | int | float

# What `str` makes of missing values and booleans.
_WORDS = {"": math.nan, "none": math.nan, "<na>": math.nan, "false": 0, "true": 1}
_INTERVAL = re.compile(r"([(\[])([^,]+),([^,]+)([)\]])")
# Decimal commas, grouped thousands, currencies, percentages and accountants' negatives.
_FORMATTED_NUMBER = re.compile(
    r"[-+\N{MINUS SIGN}(]?[$€£¥₹]?\s?-?"
    r"(\d+|\d{1,3}([,.'\N{RIGHT SINGLE QUOTATION MARK}\s]\d{2,3})*[,.'\s]\d{3})([.,]\d+)?"
    r"([eE][-+]\d+)?\s?[%$€£¥₹]?[-)]?"
)


def is_missing(cell: Any) -> bool:
    """Whether this is None, pandas' NA, or a NaN or NaT of any type."""
    return cell is None or type(cell).__name__ == "NAType" or cell != cell


def as_value(cell: Any, allow_objects: bool) -> Value | None:
    """A cell as text, a number or None. Intervals, and other objects if allowed, become text."""
    if isinstance(cell, np.generic) and cell.dtype.kind not in "mM":
        cell = cell.item()
    if isinstance(cell, (str, int)):
        return cell
    if is_missing(cell):
        return None
    if isinstance(cell, Real | Decimal) and not isinstance(cell, np.timedelta64):
        return float(cell)
    if allow_objects or type(cell).__name__ == "Interval":
        return str(cell)
    raise TypeError(f"it holds {type(cell).__name__} values")


def as_values(cells: list[Any], allow_objects: bool) -> list[Value | None]:
    """`as_value` of each, which plain text and integers need not go through."""
    if {str, int}.issuperset(map(type, cells)):
        return cells
    return [as_value(cell, allow_objects) for cell in cells]


def as_labels(labels: list[Any]) -> list[Value]:
    """Column labels as values that can be stored and compared."""
    return ["nan" if value is None else value for value in as_values(labels, allow_objects=True)]


def in_order(values: Iterable[Value]) -> list[Value]:
    """Numbers, then text, so that codes do not depend on the order of the rows."""
    return sorted(values, key=lambda value: (isinstance(value, str), value))


def as_number(value: Value) -> float | None:
    """The number that a value spells, NaN if it spells a missing one, and otherwise None."""
    if not isinstance(value, str):
        return value
    if "_" in value:  # Python would read the code "2024_01" as a number
        return None
    try:
        return int(value) if value.isdecimal() else float(value)  # long codes stay exact
    except ValueError:
        return _WORDS.get(value.strip().lower())


def is_formatted_number(text: str) -> bool:
    """Whether this is a number as people write it. "1,234" has two readings, so none is made."""
    return _FORMATTED_NUMBER.fullmatch(unicodedata.normalize("NFKC", text).strip()) is not None


def is_zero_padded(value: Value) -> bool:
    """Whether this is a code such as "00123", which no number is printed as."""
    return isinstance(value, str) and len(value) > 1 and value[0] == "0" and value.isdecimal()


def meaning(value: Value) -> Hashable:
    """A key that the spellings of one category share: "Oslo" and " oslo", or "2" and 2.0."""
    number = as_number(value)
    if number is not None and number == number:
        return number
    text = unicodedata.normalize("NFKC", str(value)).strip().casefold()
    if interval := _INTERVAL.fullmatch(text):
        return tuple(map(meaning, interval.groups()))
    return text
