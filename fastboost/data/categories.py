"""Which columns are categories, which of their categories count, and each cell's code."""

import warnings
from collections.abc import Hashable, Iterable
from itertools import islice
from pathlib import Path
from types import NoneType
from typing import Any

from ..ops._runtime import Array
from ..ops.trees.grow.columns import MAX_CATEGORIES
from .columns import Distinct
from .spelling import Value, as_number, in_order, is_formatted_number, is_zero_padded, meaning

FEW_CATEGORIES = 32
_FEW_FRACTIONS = 10  # "0.5" is seldom a code, so fewer such values make a column numeric
_LEAST_ROWS = 10  # of a category among many; splits on rarer ones only learn the rows by heart
_MANY_ROWS = 20  # fewer may all be new categories by chance
_PACKAGE = str(Path(__file__).parents[1])

type Counts = dict[Value, float]


def count_values(column: Distinct, repeats: Array) -> Counts:
    """The rows of each value, without missing values, blank text and rows that stand for none."""
    counts: Counts = {}
    for value, count in zip(column.values, column.count_rows(repeats), strict=True):
        if count and value is not None and (not isinstance(value, str) or value.strip()):
            counts[value] = counts.get(value, 0) + count
    return counts


def holds_numbers(counts: Counts, label: Any, allow_codes: bool) -> bool:
    """Whether a column of text or objects holds quantities. One that nearly does is refused.

    As categories, quantities would say nothing about a value that fit did not see.
    """
    texts = [value for value in counts if isinstance(value, str)]
    if not texts:
        return True
    words = (text for text in texts if as_number(text) is None and not is_formatted_number(text))
    most_strays = 5 + len(counts) // 20
    strays = list(islice(words, most_strays + 1))
    if len(strays) > most_strays or (allow_codes and any(map(is_zero_padded, texts))):
        return False
    numbers = [as_number(value) for value in counts]
    formatted = [v for v, n in zip(counts, numbers, strict=True) if n is None and v not in strays]
    known = [number for number in numbers if number is not None and number == number]
    are_whole = not formatted and all(number % 1 == 0 for number in known)
    if 0 < len(known) + len(formatted) <= (FEW_CATEGORIES if are_whole else _FEW_FRACTIONS):
        return not (allow_codes or strays or formatted)
    if formatted:
        raise ValueError(
            f"column {label!r} holds numbers written like {formatted[0]!r}: convert them, as with "
            "the decimal and thousands options of pandas.read_csv, or make the column categorical"
        )
    if strays and known:
        raise ValueError(
            f"column {label!r} holds numbers, but also the text {strays[0]!r}: replace it with "
            f"NaN if it means missing, as with pandas.read_csv(na_values={strays!r}), or make the "
            "column categorical"
        )
    return bool(known)


def choose_categories(counts: Counts, label: Any) -> tuple[list[Value], bool]:
    """The categories that count, in order, and whether new ones should be rare in later tables."""
    least = _LEAST_ROWS if len(counts) > FEW_CATEGORIES else 0
    kept = [value for value, count in counts.items() if count >= least]
    if len(kept) > MAX_CATEGORIES:
        raise ValueError(
            f"column {label!r} has {len(kept):,} categories of {least} rows or more, and the "
            f"limit is {MAX_CATEGORIES:,}: group them or drop the column"
        )
    total = sum(counts.values())
    if 2 * sum(counts[value] for value in kept) < total:
        example = next(value for value, count in counts.items() if count < least)
        _warn(
            f"column {label!r} looks like identifiers: {len(counts) - len(kept):,} of its "
            f"{len(counts):,} values, such as {example!r}, are in fewer than {least} rows, and "
            f"count as missing{'' if kept else ', so the column is ignored'}"
        )
    # A file that was read in chunks may hold both 2 and "2".
    numbers = {value for value in kept if not isinstance(value, str)}
    kept = [v for v in kept if not (numbers and isinstance(v, str) and as_number(v) in numbers)]
    # New categories are about as common as those that were seen once, or were left out.
    n_rare = sum(count for count in counts.values() if count < max(2, least))
    return in_order(kept), 5 * n_rare < total


def find_codes(values: list[Value | None], known: list[Value], exact: bool) -> list[int | None]:
    """Each value's place among the known categories: an equal one, or the only one like it."""
    code_of = {value: code for code, value in enumerate(known)}
    unknown = [value for value in values if value not in code_of and value is not None]
    found: dict[Value | None, int | None] = dict(code_of.items())
    # Only text has other spellings.
    if unknown and known and not exact and "text" in _kinds(unknown) | _kinds(known):
        alike: dict[Hashable, int | None] = {}
        for code, key in enumerate(map(meaning, known)):
            alike[key] = None if key in alike else code
        found |= {value: alike.get(meaning(value)) for value in unknown}
    return [found.get(value) for value in values]


def check_same_kind(
    values: list[Value | None], known: list[Value], label: Any, exact: bool
) -> None:
    """Refuse numbers for words, or words for numbers, which would all count as new categories."""
    now, before = _kinds(values), _kinds(known)
    if not (now and before and now.isdisjoint(before)):
        return
    present = [value for value in values if value is not None]
    if exact or any(as_number(value) is None for value in (*present, *known)):
        raise ValueError(f"column {label!r} holds {now.pop()}, but held {before.pop()} in fit")


def _kinds(values: Iterable[Value | None]) -> set[str]:
    types = set(map(type, values)) - {NoneType}
    return {"text" if issubclass(each, str) else "numbers" for each in types}


def warn_if_mostly_new(column: Distinct, codes: list[int | None], label: Any) -> None:
    if len(column.indices) < _MANY_ROWS or None not in codes:
        return
    rows = zip(column.values, codes, column.count_rows(), strict=True)
    new = {value: n for value, code, n in rows if code is None and not _spells_missing(value)}
    n_new = int(sum(new.values()))
    if 2 * n_new > len(column.indices):
        _warn(
            f"column {label!r} has categories that fit did not see, such as "
            f"{max(new, key=new.__getitem__)!r}, in {n_new:,} of {len(column.indices):,} rows; "
            "they count as missing"
        )


def _spells_missing(value: Value | None) -> bool:
    return value is None or (number := as_number(value)) != number


def _warn(message: str) -> None:
    warnings.warn(message, UserWarning, skip_file_prefixes=(_PACKAGE,))
