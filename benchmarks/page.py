"""Writing docs/benchmarks.md and its chart from measured results."""

import math
import os
import platform
import re
import statistics
import sys
from pathlib import Path

from matplotlib.figure import Figure
from numba.core.codegen import get_host_cpu_features, ll

import fastboost

from . import rivals
from .cases import CASES
from .interface_cases import TENTH
from .measure import Result, format_seconds
from .race import BOOSTERS, REMOTE, missing_notes

DOCS = Path(__file__).parents[1] / "docs"
_TEMPLATE = Path(__file__).with_name("page_template.md")
_LIBRARIES = ("numba", "numpy", "scipy", "scikit-learn", "lightgbm", "xgboost", "xgboost-cpu")
_YARDSTICKS = ("X @ Y.T", TENTH, "the local fit")  # not rivals: they do only part of the job
_NOTICED_SECONDS = 0.01

_REAL = "(adult|banana|magic|mushroom|phoneme|spambase)$"
# What is raced, the pattern of its cases, and the target for their geometric mean.
_FAMILIES = (
    ("stumps on real tables, against the fastest booster", f"fit stumps, {_REAL}", 3),
    ("depth 3 on real tables, against the fastest booster", f"fit depth 3, {_REAL}", 2),
    ("depths 6 and 9, against LightGBM or XGBoost", r"fit \d+ deep trees", 2),
    ("the same on categories, against LightGBM", r"fit \d+ categorical trees", 1),
    ("time to LightGBM's quality", "time to LightGBM's", 2),
    ("least squares, against LightGBM", "fit 100 least-squares", 1.5),
    ("scikit-learn's tree settings, against its AdaBoost", "fit 50 of scikit-learn's", 20),
    ("two threads against one", "two threads", 1.8),
    ("projected to 16 threads, against one", "projected to 16", 10),
    ("projected to 64 threads, against one", "projected to 64", None),
    (
        "the default `SmoothSVC`, against `SVC` or oneDAL",
        r"fit SmoothSVC, ([\d,]+ × 20|[a-z]+)$",
        1,
    ),
    ('`penalty="norm"` on small tables, against `SVC`', "fit SmoothSVC, penalty norm, C", 4),
    ("predicting with trees, against the fastest booster", r"predict, (stumps|depth \d), \d", 2),
    ("SHAP values", "explain", 5),
)
_HEADLINES = (
    "fit stumps, (2,000|100,000|1,000,000) ×",
    "fit depth 3, 100,000",
    "fit logit stumps, 100,000",
    r"fit \d+ deep trees of depth [69], (100,000 × 40|1,000,000)",
    "time to LightGBM's",
    "fit 100 least-squares .* California",
    "fit on Dask, .* 2,000,000",
    "fit SmoothSVC, (1,000 × 20|adult)$",
    "boost linear SVMs",
    "predict, (stumps, 1,000,000|depth 8)",
    "predict_grid, (stumps|one Gaussian SVM), 2,000²",
    "explain 5,000 rows, 100 rounds of depth 3, 20",
    "gram, Gaussian, 4,000² × 32",
)


def write_page(results: list[Result]) -> None:
    headlines = [result for pattern in _HEADLINES for result in _matching(results, pattern)]
    losses = [
        result
        for result in results
        if _least_speedup(result) < 1 and result.timings["fastboost"].seconds > _NOTICED_SECONDS
    ]
    n_left = len(CASES.keys() - {result.case.name for result in results})
    vectors = "AVX-512" if "+avx512f" in get_host_cpu_features() else "no AVX-512"
    page = _TEMPLATE.read_text(encoding="utf-8").format(
        coverage=f"{len(results)} cases" + f". Another {n_left} have no figures yet" * (n_left > 0),
        hardware=f"{ll.get_host_cpu_name()} ({platform.machine()}, {vectors}), "
        f"{os.cpu_count()} cores, {fastboost.get_num_threads()} threads",
        versions=_versions(),
        missing="".join(f"\n- {note}" for note in missing_notes()),
        families=_family_table(results),
        headlines=_table(headlines),
        losses=_table(sorted(losses, key=_least_speedup)),
    )
    (DOCS / "benchmarks.md").write_text(page, encoding="utf-8")
    _draw_chart([result for result in headlines if _least_speedup(result)])


def _matching(results: list[Result], pattern: str) -> list[Result]:
    return [result for result in results if re.match(pattern, result.case.name)]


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


def _fastest_rival(result: Result) -> str:
    names = [name for name in _rivals(result) if name not in _YARDSTICKS]
    return min(names, key=result.speedup, default="fastboost")


def _least_speedup(result: Result) -> float:
    return result.speedup(_fastest_rival(result))


def _is_extrapolated(result: Result) -> bool:
    return result.timings[_fastest_rival(result)].is_scaled


def _ratio(value: float) -> str:
    return f"{value:,.0f}×" if value >= 20 else f"{value:.{1 if value >= 3 else 2}f}×"


def _table(results: list[Result]) -> str:
    lines = ["| case | time | speed-up | quality |", "|---|---|---|---|"]
    for result in results:
        names, timings = _rivals(result), result.timings
        speedups = [
            f"{_ratio(result.speedup(name))} {name}" + " *" * timings[name].is_scaled
            for name in names
        ]
        scores = [timings[name].accuracy for name in ("fastboost", *names)]
        seconds = timings["fastboost"].seconds
        cells = (
            result.case.name,
            "never" if math.isinf(seconds) else format_seconds(seconds),
            ", ".join(speedups),
            " / ".join("n/a" if score is None else f"{score:.3g}" for score in scores)
            * any(scores),
        )
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) if results else "None."


def _family_table(results: list[Result]) -> str:
    lines = ["| family | cases | range | geometric mean | its target |", "|---|---|---|---|---|"]
    for family, pattern, target in _FAMILIES:
        ratios = [_least_speedup(result) for result in _matching(results, pattern)]
        if reached := [ratio for ratio in ratios if ratio]:
            n_failed = len(ratios) - len(reached)
            cells = (
                family,
                f"{len(reached)}" + f", and {n_failed} that never get there" * (n_failed > 0),
                f"{_ratio(min(reached))} to {_ratio(max(reached))}",
                _ratio(statistics.geometric_mean(reached)),
                f"{target}×" if target else "",
            )
            lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def _draw_chart(results: list[Result]) -> None:
    figure = Figure(figsize=(9, 0.27 * len(results) + 0.8), dpi=110, layout="constrained")
    ax, ratios = figure.subplots(), [_least_speedup(result) for result in results]
    colors = ["#0072B2" if ratio >= 1 else "#D55E00" for ratio in ratios]
    bars = ax.barh(
        [result.case.name for result in results], [r - 1 for r in ratios], left=1, color=colors
    )
    labels = [_ratio(_least_speedup(each)) + " *" * _is_extrapolated(each) for each in results]
    ax.bar_label(bars, labels, padding=3, fontsize="small")
    ax.set(
        xscale="log",
        xlim=(min(ratios) / 5, max(ratios) * 8),
        xlabel="speed-up over the fastest rival (* extrapolated)",
    )
    ax.xaxis.set_major_formatter("{x:g}×")
    ax.axvline(1, color="black", lw=0.8)
    ax.invert_yaxis()
    figure.savefig(DOCS / "images" / "speed.png")
