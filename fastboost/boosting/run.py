"""A fit in progress, as its monitors see it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..learners.protocol import Learner, Task
from ..model.ensemble import MAX_LEAD, RECORDS, Ensemble
from ..model.voting import VotingEnsemble
from .booster import Round
from .calibration import calibrate
from .settings import Settings
from .variants import Variant

# Sees the fit after each kept round, and may give a reason to stop.
type Monitor = Callable[[Run], str | None]


class Recipe(NamedTuple):
    """What to boost, and how."""

    learner: Learner
    variant: Variant
    settings: Settings
    estimator: Any  # with the next, what the fitted model keeps of the first two
    algorithm: Any


class Run:
    """The booster and its kept rounds, which follow those of an `earlier` ensemble, if any."""

    def __init__(self, task: Task, recipe: Recipe, earlier: Ensemble | None) -> None:
        self.task, self._recipe, self._earlier = task, recipe, earlier
        self.rounds: list[Round] = []
        rate, l2 = recipe.settings.learning_rate, recipe.settings.l2_regularization
        self.booster = recipe.variant._booster(task, float(rate), float(l2))
        self.booster.prepare(recipe.learner)
        if self.booster.trainer.predicts_slowly or recipe.settings.target_error is not None:
            self.booster.keep_scores()
        if earlier:
            self.booster.resume(earlier)
            self.booster.max_lead = float(earlier.records[:, MAX_LEAD].sum())
        self.start = earlier or self._blank(has_rounds=True)  # the scores that rounds add to

    def newest(self) -> Ensemble:
        """The last round alone."""
        return self._assemble(self.rounds[-1:])

    def ensemble(self, stop_reason: str) -> Ensemble:
        """All rounds so far, with a temperature of 1 for the new ones."""
        if not (self.rounds or self._earlier):
            return replace(self._blank(has_rounds=False), stop_reason=stop_reason)
        return replace(self.start.followed_by(self._assemble(self.rounds)), stop_reason=stop_reason)

    def fitted_so_far(self) -> Ensemble:
        """The model as it stands in the middle of a fit, with the training rows' temperature."""
        ensemble = self.ensemble("n_estimators")
        if isinstance(ensemble, VotingEnsemble):
            return calibrate(ensemble, self.task, self.booster.scores, None)
        return ensemble

    def _assemble(self, rounds: Sequence[Round]) -> Ensemble:
        members = [member for kept in rounds for member in kept.members]
        records = [(kept.alpha, kept.error, kept.normalizer, kept.max_lead, 1.0) for kept in rounds]
        return replace(
            self.start,
            members=self.booster.trainer.assemble(members),
            records=np.array(records),
            estimator=self._recipe.estimator,
            variant=self._recipe.algorithm,
        )

    def _blank(self, has_rounds: bool) -> Ensemble:
        task, recipe = self.task, self._recipe
        return recipe.variant._ensemble(
            task,
            has_rounds,
            schema=task.schema,
            classes=task.classes,
            all_classes=task.all_classes,
            members=self.booster.trainer.assemble([]),
            records=np.zeros((0, len(RECORDS))),
            estimator=recipe.estimator,
            variant=recipe.algorithm,
            seed=recipe.settings.seed,
            stop_reason="n_estimators",
            validation_losses=np.zeros(0),
        )
