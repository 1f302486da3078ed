"""The measured results as a CSV file, with a line for each contender in each case."""

import csv
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from .measure import Result, Timing
from .race import BOOSTERS, Case
from .run import Run

PATH = Path(__file__).parents[1] / "docs" / "benchmarks.csv"
_FIELDS = ("case", "contender", "seconds", "speed_up", "target", "quality", "scaled", "peak_bytes")


def save(results: list[Result]) -> None:
    with PATH.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, _FIELDS, lineterminator="\n")
        writer.writeheader()
        for result in results:
            writer.writerows(_line(result, name) for name in result.timings)


def load() -> list[Result]:
    with PATH.open(encoding="utf-8", newline="") as file:
        cases = groupby(csv.DictReader(file), itemgetter("case"))
        return [_result(name, list(lines)) for name, lines in cases]


def _line(result: Result, name: str) -> dict[str, object]:
    timing, targets = result.timings[name], result.case.targets
    line: dict[str, object] = {
        "case": result.case.name,
        "contender": name,
        "seconds": f"{timing.seconds:.4g}",
        "quality": None if timing.accuracy is None else f"{timing.accuracy:.4g}",
        "scaled": "yes" * timing.is_scaled,
    }
    if name == "fastboost":
        return line | {"peak_bytes": result.peak_bytes}
    target = targets.get(name, targets.get("boosters") if name in BOOSTERS else None)
    return line | {"speed_up": f"{result.speedup(name):.3g}", "target": target and f"{target:.3g}"}


def _result(name: str, lines: list[dict[str, str]]) -> Result:
    targets = {line["contender"]: float(line["target"]) for line in lines if line["target"]}
    timings = {
        line["contender"]: Timing(
            float(line["seconds"]),
            float(line["quality"]) if line["quality"] else None,
            bool(line["scaled"]),
        )
        for line in lines
    }
    peak = lines[0]["peak_bytes"]
    return Result(
        Case(name, lambda _: Run(list), (), targets), timings, int(peak) if peak else None
    )
