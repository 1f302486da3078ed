"""LogitBoost (Friedman, Hastie and Tibshirani 2000), in its symmetric form for many classes."""

import math
from collections.abc import Iterator

import numpy as np

from ..learners.protocol import Member, Task, score_columns
from ..ops import working_response as ops
from ..ops._runtime import Array, run_ranges
from ..ops.probabilities import softmax
from ..ops.reweighting import add_leaf_votes, misclassified
from .rule import Prepare, Proposal, Round, Rule, class_totals, train


class Logit(Rule):
    """A round reports the share of the weight on which its trees have the wrong sign."""

    chance = math.inf
    scores: Array

    def __init__(self, task: Task, rate: float) -> None:
        super().__init__(task, rate)
        n_rows, n_columns = len(task.targets), score_columns(task.n_classes)
        self.scores, self._responses = np.zeros((n_rows, n_columns)), np.empty(n_rows)
        # Softmax ignores the mean over classes, so the paper's centring can wait for prediction.
        self._step = rate / 2 * (1 if n_columns == 1 else 1 - 1 / n_columns)

    def prepare(self, prepare: Prepare) -> None:
        self.trainer = prepare(
            self.task._replace(output="value", targets=self._responses, classes=None)
        )

    def propose(self, index: int, rng: np.random.Generator | None) -> Proposal:
        fits, error, n_columns = [], 0.0, self.scores.shape[1]
        for column in self._fill_responses():
            weak = train(self.trainer, self.weights, index, rng)
            assert weak is not None  # a draw for regression is never refused
            labels = (
                self.task.targets
                if n_columns == 1
                else (self.task.targets == column).view(np.uint8)
            )
            totals = class_totals(weak, labels, self.weights, 2)
            error += misclassified(totals, (weak.outputs[:, 0] > 0).astype(np.int64)) / n_columns
            fits.append(
                (
                    Member(weak.model, self._step * weak.outputs, self.rate, column),
                    weak.leaves.copy(),
                )
            )
        largest = max(float(np.abs(member.votes).max()) for member, _ in fits)
        return Proposal(error, (fits, largest), is_useful=largest > 1e-12 * self._step)

    def accept(self, proposal: Proposal) -> Round:
        fits, largest = proposal.details
        for member, leaves in fits:
            add_leaf_votes(leaves, member.votes, member.column, self.scores)
        members = [member for member, _ in fits]
        return Round(members, self.rate, proposal.error, 1.0, largest * min(2, len(fits)))

    def follow(self, scores: Array, alpha: float) -> None:
        self.scores[:] = scores
        total = sum(self.weights.copy() for _ in self._fill_responses())
        self.weights[:] = total / np.sum(total)

    def _fill_responses(self) -> Iterator[int]:
        """Put each class's problem in `_responses` and `weights`, and yield its column."""
        arguments = (self.task.targets, self.task.weights, self._responses, self.weights)
        n_rows, n_columns = self.scores.shape
        if n_columns == 1:
            leads = self.scores.ravel()
            run_ranges(ops.fill_two_class_response, n_rows, leads, *arguments, cost=1.5 * n_rows)
            yield 0
            return
        shares = softmax(self.scores, 1.0)
        for column in range(n_columns):
            ops.fill_response(shares, column, *arguments)
            yield column
