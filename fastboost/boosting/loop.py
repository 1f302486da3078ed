"""The round loop."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .booster import Booster, Proposal, Round
from .draws import Draws, Method


class Policy(NamedTuple):
    """How a round gets its weak model."""

    resample: bool  # whether even the first try of a round is a draw
    method: Method
    fraction: float
    max_redraws: int
    max_error: float
    seed: int


def boost(
    booster: Booster,
    policy: Policy,
    indices: range,
    monitors: Sequence[Callable[[], str | None]],
    rounds: list[Round],
) -> str:
    """Append rounds to `rounds`, and return the reason for stopping, which a monitor may give."""
    limit = policy.max_error * (1 - 1e-12)  # an error that rounds to the limit is not below it
    for index in indices:
        for error, accept, is_exempt in _tries(booster, policy, index):
            if accept and (error < limit or is_exempt):
                break
        else:
            return "max_error"
        kept = accept()
        if kept is None:
            return "diverged"
        rounds.append(kept)
        booster.max_lead += kept.max_lead
        reasons = [monitor() for monitor in monitors]
        if kept.is_perfect:
            return "perfect"
        if any(reasons):
            return next(filter(None, reasons))
    return "n_estimators"


def _tries(booster: Booster, policy: Policy, index: int) -> Iterator[Proposal]:
    if not policy.resample:
        yield booster.propose(index, None)
    rng = np.random.default_rng((policy.seed, index))  # by round, so a warm start draws the same
    draws = Draws(policy.method, policy.fraction, rng)
    for _ in range(policy.max_redraws + policy.resample):
        yield booster.propose(index, draws)
