"""What a benchmark case is: one job, and the contenders that can do it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any, NamedTuple

BOOSTERS = ("LightGBM", "XGBoost", "CatBoost", "HistGradientBoosting")
_MODULES = {
    "LightGBM": "lightgbm",
    "XGBoost": "xgboost",
    "CatBoost": "catboost",
    "oneDAL": "sklearnex",
}


class Run(NamedTuple):
    """A prepared call. A slow peer may do only 1/scale of the job, and its time is scaled up."""

    call: Callable[[], Any]
    accuracy: Callable[[Any], float] | None = None
    scale: float = 1.0


@dataclass(frozen=True)
class Case:
    """`prepare(contender)` does all the untimed work."""

    name: str
    prepare: Callable[[str], Run]
    rivals: tuple[str, ...]
    targets: dict[str, float] = field(
        default_factory=dict
    )  # least speed-up, by rival or "boosters"
    is_slow: bool = False  # left out of ASV and the short run

    @property
    def contenders(self) -> list[str]:
        installed = [
            name for name in self.rivals if name not in _MODULES or find_spec(_MODULES[name])
        ]
        return ["fastboost", *installed]
