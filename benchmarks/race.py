"""What a benchmark case is: one job, and the contenders that can do it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec

from . import rivals
from .remote import RemoteRun
from .run import Run

type AnyRun = Run | RemoteRun

BOOSTERS = ("LightGBM", "XGBoost", "CatBoost", "HistGradientBoosting")
# The optional rivals: modules in this environment, and distributions in the rivals' own.
LOCAL = {"LightGBM": "lightgbm", "XGBoost": "xgboost"}
REMOTE = {"CatBoost": "catboost", "oneDAL": "scikit-learn-intelex", "ONNX Runtime": "onnxruntime"}


@cache
def missing_rivals() -> dict[str, str]:
    """The command that installs each missing rival. One that is there but broken is not missing."""
    installed = rivals.versions(rivals.PACKAGES)
    local = [name for name, module in LOCAL.items() if not find_spec(module)]
    remote = [name for name, distribution in REMOTE.items() if distribution not in installed]
    return {
        **dict.fromkeys(local, "pip install '.[bench]'"),
        **dict.fromkeys(remote, "python -m benchmarks.rivals"),
    }


def missing_notes() -> list[str]:
    return [
        f"{name} is missing from the race: `{command}` installs it."
        for name, command in missing_rivals().items()
    ]


@dataclass(frozen=True)
class Case:
    """`prepare(contender)` does all the untimed work."""

    name: str
    prepare: Callable[[str], AnyRun]
    rivals: tuple[str, ...]
    # The least speed-up, by rival or "boosters".
    targets: dict[str, float] = field(default_factory=dict)
    is_slow: bool = False  # left out of ASV and the short run

    @property
    def contenders(self) -> list[str]:
        return ["fastboost", *(name for name in self.rivals if name not in missing_rivals())]
