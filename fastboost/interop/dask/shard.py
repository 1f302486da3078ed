"""A worker's columns, standing for the whole table in the ordinary fit."""

import copy
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NoReturn, Self

import numpy as np

from ...data import Schema, Shard
from ...data.learn import learn_labelled, split_labels
from ...ops._runtime import Array
from ...ops.trees.predict.forest import Forest
from .pieces import share_columns
from .team import Team

BAND_CELLS = 2**20  # that a worker predicts at once
_CATCHING = threading.Lock()  # the filters of warnings belong to the process


class TeamShard(Shard):
    """Reading it replaces `values` with numbers and codes, so that a frame is not kept too."""

    def __init__(self, values: Any, header: Any, team: Team) -> None:
        self.values, self.team = values, team
        self._header = header  # None once it has been read
        self.shape = len(values), header.shape[1]
        self.features = share_columns(header.shape[1], team.size)[team.rank]

    def __getitem__(self, rows: Array | slice) -> Self:
        part = copy.copy(self)
        part.values = self.values[rows]
        part.shape = len(part.values), self.shape[1]
        return part

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise ValueError("in a fit on Dask, a scorer can only pass X on to the estimator")

    def learn(self, weights_for: Callable[[int], Array]) -> tuple[Schema, Self, Array]:
        with self._reading():
            whole = Schema("any", self.shape[1], *split_labels(self._header, "any")[1])
            labels = None, self._own(whole).column_labels
            own, self.values, weights = learn_labelled(self.values, "any", labels, weights_for)
        shared = self.team.share(_renumber(own, self.features.start, whole.n_features), "schema")
        schema = replace(
            whole,
            categories={i: known for part in shared for i, known in part["categories"].items()},
            empty_columns=tuple(i for part in shared for i in part["empty_columns"]),
            closed_columns=tuple(i for part in shared for i in part["closed_columns"]),
        )
        return schema, self, weights

    def read(self, schema: Schema, owner: str) -> Self:
        if self._header is not None:
            with self._reading():
                schema.check_header(self._header, owner)
                self.values = self._own(schema).convert(self.values, owner)
        return self

    def add_votes(self, forest: Forest, votes: Array, columns: Array, scores: Array) -> None:
        """In each step, every worker gets a band of rows in the columns in use, and scores it."""
        if not len(forest):
            return
        team, nodes, n_rows = self.team, forest.nodes.copy(), self.shape[0]
        used, nodes["feature"] = np.unique(nodes["feature"], return_inverse=True)
        narrow, first = replace(forest, nodes=nodes), self.features.start
        own = used[(used >= first) & (used < self.features.stop)] - first
        height = min(1 + BAND_CELLS // (len(used) + scores.shape[1]), -(-n_rows // team.size))
        for start in range(0, n_rows, height * team.size):
            bands = [slice(start + i * height, start + (i + 1) * height) for i in range(team.size)]
            parts = team.exchange([self.values[band, own] for band in bands], "columns")
            sums = scores[bands[team.rank]]
            if len(sums):
                rows = np.hstack(parts, dtype=np.float64)
                narrow.add_votes(rows, votes, columns, sums, check=False)
            for band, theirs in zip(bands, team.share(sums, "scores"), strict=True):
                scores[band] = theirs

    def add_up(self, own: Array) -> Array:
        """In bands, or a worker would hold everyone's whole array at once."""
        height, total = 1 + BAND_CELLS // self.team.size, np.empty_like(own)
        for start in range(0, len(own), height):
            total[start : start + height] = sum(self.team.share(own[start : start + height], "sum"))
        return total

    def _own(self, whole: Schema) -> Schema:
        """The schema of the columns that are here, with the names that messages should use."""
        labels = list(whole.labels[self.features])
        fields = _renumber(whole, -self.features.start, len(labels))
        return replace(
            whole, n_features=len(labels), feature_names=None, column_labels=labels, **fields
        )

    @contextmanager
    def _reading(self) -> Iterator[None]:
        with _CATCHING, warnings.catch_warnings(record=True, action="always") as caught:
            yield
        self.team.warnings += [each.message for each in caught if isinstance(each.message, Warning)]
        self._header = None


def _renumber(schema: Schema, shift: int, n_features: int) -> dict[str, Any]:
    """The fields that name columns, shifted, without those that fall outside `n_features`."""

    def shifted(indices: Any) -> tuple[int, ...]:
        return tuple(i + shift for i in indices if 0 <= i + shift < n_features)

    return {
        "categories": {i: schema.categories[i - shift] for i in shifted(schema.categories)},
        "empty_columns": shifted(schema.empty_columns),
        "closed_columns": shifted(schema.closed_columns),
    }
