"""The round loop."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .rule import Proposal, Round, Rule

# Sees each kept round, and may give a reason to stop.
type Monitor = Callable[[Round], str | None]


class Policy(NamedTuple):
    resample: bool  # whether the first try of a round is a roulette draw
    max_redraws: int
    max_error: float
    seed: int


def boost(
    rule: Rule, policy: Policy, indices: range, monitors: Sequence[Monitor], rounds: list[Round]
) -> str:
    """Append rounds to `rounds`, and return the reason for stopping."""
    limit = policy.max_error * (1 - 1e-12)  # an error that rounds to the limit is not below it
    for index in indices:
        for proposal in _tries(rule, policy, index):
            if proposal.is_useful and proposal.error < limit:
                break
        else:
            return "max_error"
        kept = rule.accept(proposal)
        if kept is None:
            return "diverged"
        rounds.append(kept)
        rule.reach += kept.reach
        reasons = [monitor(kept) for monitor in monitors]
        if kept.is_perfect:
            return "perfect"
        if any(reasons):
            return next(filter(None, reasons))
    return "n_estimators"


def _tries(rule: Rule, policy: Policy, index: int) -> Iterator[Proposal]:
    if not policy.resample:
        yield rule.propose(index, None)
    rng = np.random.default_rng((policy.seed, index))  # by round, so a warm start draws the same
    for _ in range(policy.max_redraws + policy.resample):
        yield rule.propose(index, rng)
