"""Run every case and write docs/benchmarks.md with its chart: `python -m benchmarks.report`."""

import argparse
import os
import platform
import re
import statistics
import sys
import warnings
from pathlib import Path

from matplotlib.figure import Figure
from numba.core.codegen import get_host_cpu_features, ll

import fastboost

from . import rivals
from .cases import CASES
from .interface_cases import TENTH
from .measure import Result, format_seconds, measure
from .race import BOOSTERS, REMOTE, missing_notes
from .startup import measure_startup

DOCS = Path(__file__).parents[1] / "docs"
_LIBRARIES = ("numba", "numpy", "scipy", "scikit-learn", "lightgbm", "xgboost", "xgboost-cpu")
_YARDSTICKS = ("X @ Y.T", TENTH)  # not rivals: they do only part of the job
_REAL_TABLES = ("adult", "banana", "magic", "mushroom", "phoneme", "spambase")
_CHARTED = "|".join(
    (
        "fit (stumps|depth 3|logit stumps), (2,000|100,000|1,000,000|5,000) ×",
        "depth [69], 100,000 × 40",
        "fit SmoothSVC, (magic|adult|1,000 )",
        "time to LightGBM's",
        "predict, .*(1,000,000|100,000)",
        "predict_grid.*2,000²",
        "gram, Gaussian, 4,000",
        "1,000,000 draws",
    )
)

_PAGE = """# Benchmarks

```sh
pip install '.[bench]'        # with LightGBM and XGBoost
python -m benchmarks.rivals   # CatBoost, oneDAL and ONNX Runtime, into .venv/rivals
python -m benchmarks.report   # writes this page
```

These three have no builds for Python 3.15, so the second command builds them an environment
from `benchmarks/rivals.txt`, with `python3.14` or the interpreter given as `--python`. The report
and `pytest benchmarks` name any rival that is missing. One that is installed and fails is an error.

![Speed-up over the fastest rival, for the main cases](images/speed.png)

## Method

- Hardware: {hardware}.
- Versions: {versions}.{missing}
- A figure is the rival's time over fastboost's: same input, same run, same threads, through the
  public call. After a warm-up, the contenders take three turns each, and a time is the least of
  the turns' medians. A call of over two seconds is timed once.
- Rivals on the older Python run in their own process. It gets the input beforehand and times the
  calls itself, so no transfer is counted.
- On a shared machine a ratio can move by a third from one run to the next.
- Ensembles of trees have 200 rounds unless named, and the regressor 50. Rivals keep their defaults
  apart from depth, rounds and threads, and may grow all the leaves that the depth allows. Of
  LightGBM, XGBoost, CatBoost and HistGradientBoosting only the fastest of those run is shown. They
  bin the data and fit another loss, so their accuracy differs. LightGBM passes over rare categories
  and nearly empty columns. `SVC` solves another problem than `SmoothSVC`, to 1e-3.
- "Time to LightGBM's quality" fits one of [the guide's two recipes](guide.md#get-a-good-model) for
  as many rounds as it first takes to come within 2% of the held-out loss of LightGBM's defaults:
  1 - AUC, log loss for many classes, or 1 - R². That loss stands in the accuracy column. A speed-up
  of 0 means that 300 rounds did not get there. The recipes were chosen on another split of these
  tables, apart from mushroom and mnist_5k.
- A rival marked * did a part of the rounds or rows, and its time is scaled up.
- "Ten times the rows" starts from 20,000 × 20 with 3 classes. A figure of 1× is linear growth.
- Accuracy is on held-out rows (R² for regression), fastboost's first. For a grid it is the share of
  pixels that equal `predict`, and for an op the greatest difference from the reference.
- Memory is the peak that fastboost allocates during the call, its output included.
- Cases with the name of a table run when `FASTBOOST_TABLES` names a folder of `<name>.csv.gz`
  files whose last column is the target. Text columns are one-hot encoded, except "as a frame".
  adult, letter, magic, mushroom, satimage and spambase are from the UCI repository, banana from
  G. Rätsch's IDA benchmarks, phoneme from the ELENA project, California housing from Pace and
  Barry, and mnist_5k is 5,000 digits of LeCun, Cortes and Burges's MNIST.

## Where fastboost loses

{losses}

## Where it wins by less than its target

{misses}

## All cases

{geometric_mean}{everything}

## Other ways to run them

| command | gives |
|---|---|
| `pytest benchmarks` | the quicker cases, with ratios to the reference and installed rivals |
| `python -m benchmarks.report --only 'fit stumps'` | the matching cases, printed only |
| `python -m benchmarks.report --only 'whole process'` | the start-up times, printed only |
| `asv machine --yes`, then `asv run HEAD^!` | time, peak memory and accuracy of one commit |
| `asv continuous HEAD~1 HEAD` | what a commit changed |
| `asv publish`, then `asv preview` | the history as a web site |

On Linux, `--launch-method forkserver` makes `asv run` and `asv continuous` several times quicker.
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", help="print the cases that match this pattern, and write nothing")
    pattern = parser.parse_args().only or ""
    warnings.simplefilter("ignore")
    for note in missing_notes():
        print(note, flush=True)
    results = []
    for name, case in CASES.items():
        if re.search(pattern, name):
            results.append(measure(case))
            print(results[-1].summary(), flush=True)
    for result in measure_startup(pattern):
        results.append(result)
        print(result.summary())
    if not results:
        parser.error(f"no case matches {pattern!r}")
    if not pattern:
        write_page(results)


def write_page(results: list[Result]) -> None:
    losses = [result for result in results if _least_speedup(result) < 1]
    vectors = "AVX-512" if "+avx512f" in get_host_cpu_features() else "no AVX-512"
    page = _PAGE.format(
        hardware=f"{ll.get_host_cpu_name()} ({platform.machine()}, {vectors}), "
        f"{os.cpu_count()} cores, {fastboost.get_num_threads()} threads",
        versions=_versions(),
        missing="".join(f"\n- {note}" for note in missing_notes()),
        losses=_table(losses),
        misses=_table([result for result in results if result.misses() and result not in losses]),
        geometric_mean=_geometric_means(results),
        everything=_table(results),
    )
    (DOCS / "benchmarks.md").write_text(page, encoding="utf-8")
    _draw_chart(
        [
            result
            for result in results
            if re.search(_CHARTED, result.case.name) and _least_speedup(result)
        ]
    )


def _versions() -> str:
    def listed(python: str, installed: dict[str, str], names: tuple[str, ...]) -> str:
        libraries = [f"{name} {installed[name]}" for name in names if name in installed]
        return ", ".join((f"Python {python}", *libraries))

    here = listed(platform.python_version(), rivals.versions(*sys.path), _LIBRARIES)
    if remote := rivals.versions(rivals.PACKAGES):
        return f"{here}; on {listed(rivals.VERSION, remote, tuple(REMOTE.values()))}"
    return here


def _rivals(result: Result) -> list[str]:
    hidden = {"fastboost", *BOOSTERS} - {result.fastest("boosters")}
    return [name for name in result.timings if name not in hidden]


def _least_speedup(result: Result) -> float:
    names = [name for name in _rivals(result) if name not in _YARDSTICKS]
    return min(map(result.speedup, names), default=1.0)


def _ratio(value: float) -> str:
    return f"{value:,.0f}×" if value >= 20 else f"{value:.{1 if value >= 3 else 2}f}×"


def _table(results: list[Result]) -> str:
    lines = ["| case | time | speed-up (target) | accuracy | memory |", "|---|---|---|---|---|"]
    for result in results:
        speedups, targets = [], result.case.targets
        for name in _rivals(result):
            target = targets.get("boosters" if name in BOOSTERS else name, 1)
            goal = "" if target == 1 else f" ({target:.3g}×)"
            mark = " *" * result.timings[name].is_scaled
            speedups.append(f"{_ratio(result.speedup(name))} {name}{mark}{goal}")
        scores = [result.timings[name].accuracy for name in ("fastboost", *_rivals(result))]
        cells = (
            result.case.name,
            format_seconds(result.timings["fastboost"].seconds),
            ", ".join(speedups),
            " / ".join(f"{score:.3g}" for score in scores if score is not None),
            "" if result.peak_bytes is None else f"{result.peak_bytes / 1e6:,.1f} MB",
        )
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) if results else "Nowhere."


def _geometric_means(results: list[Result]) -> str:
    sentences = []
    for pattern, claim, target in (
        (
            f"fit stumps, ({'|'.join(_REAL_TABLES)})$",
            "stumps fit {} as fast as the fastest booster",
            3,
        ),
        ("time to LightGBM's", "the recipes reach LightGBM's quality {} as fast as it does", 2),
    ):
        ratios = [_least_speedup(each) for each in results if re.match(pattern, each.case.name)]
        if reached := [ratio for ratio in ratios if ratio]:
            mean = claim.format(_ratio(statistics.geometric_mean(reached)))
            failed = f", and never on {len(ratios) - len(reached)} more" * (reached != ratios)
            sentences.append(
                f"Over {len(reached)} real tables, {mean}, in geometric mean (target {target}×)"
                f"{failed}.\n\n"
            )
    return "".join(sentences)


def _draw_chart(results: list[Result]) -> None:
    figure = Figure(figsize=(8, 0.27 * len(results) + 0.8), dpi=110, layout="constrained")
    ax, ratios = figure.subplots(), [_least_speedup(result) for result in results]
    colors = ["#0072B2" if ratio >= 1 else "#D55E00" for ratio in ratios]
    bars = ax.barh(
        [result.case.name for result in results], [r - 1 for r in ratios], left=1, color=colors
    )
    ax.bar_label(bars, [_ratio(ratio) for ratio in ratios], padding=3, fontsize="small")
    ax.set(
        xscale="log",
        xlim=(min(ratios) / 3, max(ratios) * 4),
        xlabel="speed-up over the fastest rival",
    )
    ax.xaxis.set_major_formatter("{x:g}×")
    ax.axvline(1, color="black", lw=0.8)
    ax.invert_yaxis()
    figure.savefig(DOCS / "images" / "speed.png")


if __name__ == "__main__":
    main()
