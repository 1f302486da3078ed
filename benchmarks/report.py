"""Measure every case, and write docs/benchmarks.md with its chart and CSV file."""

import argparse
import re
import warnings
from collections.abc import Iterator

from . import results
from .cases import CASES
from .measure import Result, measure
from .page import write_page
from .race import missing_notes
from .startup import measure_startup


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", metavar="PATTERN", help="print just the cases that match")
    parser.add_argument("--save", action="store_true", help="put those in the docs as well")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for note in missing_notes():
        print(note, flush=True)
    is_saved = options.save or not options.only
    known = {result.case.name: result for result in (results.load() if options.only else [])}
    n_measured = 0
    for result in _measure(options.only or ""):
        print(result.summary(), flush=True)
        known[result.case.name], n_measured = result, n_measured + 1
        if is_saved:  # a whole run is long, and may be cut short
            results.save(list(known.values()))
    if not n_measured:
        parser.error(f"no case matches {options.only!r}")
    if is_saved:
        write_page(results.load())


def _measure(pattern: str) -> Iterator[Result]:
    yield from (measure(case) for name, case in CASES.items() if re.search(pattern, name))
    yield from measure_startup(pattern)


if __name__ == "__main__":
    main()
