"""A fit on a cluster: what the client does, and the task that each worker runs."""

import logging
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle
import dask
from distributed import get_worker, secede

from ...boosting.run import Monitor, Run
from ...data import is_lazy
from ...learners.protocol import Learner
from ...model.fitted import Fitted
from ...ops._runtime import get_num_threads, set_num_threads
from .crew import Crew, hire
from .learner import for_shards
from .mailbox import CLIENT, Directory
from .pieces import Awaited, assemble, header_of, plan_delivery
from .shard import TeamShard
from .team import Team

_TABLES = ("X", "X_val")
_PACKAGE = str(Path(__file__).parents[2])
_log = logging.getLogger("fastboost.dask")

# From a learner and the inputs of `fit`, to the rest of the fit, which may take monitors.
type Prepare = Callable[..., Callable[..., Any]]

_threads_lock = threading.Lock()
_threads_before: list[int] = []  # an entry for each fit that this process is in


def prepare_on_cluster(prepare: Prepare, learner: Learner, **inputs: Any) -> Callable[..., Any]:
    """Like `prepare(learner, **inputs)`, for a lazy X. Monitors will run in this process."""
    learner = for_shards(learner)
    headers = {name: header_of(inputs[name], name) for name in _TABLES if is_lazy(inputs.get(name))}
    n_columns = min(header.shape[1] for header in headers.values())
    if not n_columns:
        raise ValueError("X must have at least one row and one column, but has no columns")
    return partial(_fit, partial(prepare, learner), inputs, headers, n_columns)


def _fit(
    prepare: Prepare,
    inputs: dict[str, Any],
    headers: dict[str, Any],
    n_columns: int,
    monitors: Sequence[Monitor] = (),
) -> Fitted:
    with hire(n_columns) as crew:
        mailboxes = crew.gather(crew.mailboxes)
        directory, inputs, deliveries = Directory(mailboxes), dict(inputs), []
        for name, value in inputs.items():
            if is_lazy(value):
                inputs[name], tasks = plan_delivery(value, name, headers.get(name), directory)
                deliveries += tasks
        job = cloudpickle.dumps((prepare, inputs, bool(monitors)))
        for mailbox in mailboxes:
            crew.post(mailbox, job)
        crew.compute(dask.delayed(len)(deliveries))
        parts = [crew.submit(rank, _take_part, rank, directory) for rank in range(directory.size)]
        fitted = _follow(crew, mailboxes[0], monitors)
        caught, n_bytes = zip(*crew.gather(parts), strict=True)
    _log.debug("%d workers sent each other %d bytes during the fit", len(parts), sum(n_bytes))
    for warning in {str(each): each for own in caught for each in own}.values():
        warnings.warn(warning, skip_file_prefixes=(_PACKAGE,))
    return fitted


def _follow(crew: Crew, leader: Any, monitors: Sequence[Monitor]) -> Fitted:
    """Answer the first worker's reports, until it sends the model."""
    run: Any = _DistantRun(crew, leader)
    while True:
        match crew.next_report(leader):
            case ("started",):
                crew.has_started = True
            case ("round",):
                reasons = [monitor(run) for monitor in monitors]
                crew.post(leader, cloudpickle.dumps(("go on", next(filter(None, reasons), None))))
            case ("model", packed):
                return _unpack(packed)


class _DistantRun:
    """What a monitor in the client may ask of the workers' `Run`."""

    def __init__(self, crew: Crew, leader: Any) -> None:
        self._crew, self._leader = crew, leader

    def fitted_so_far(self) -> Fitted:
        self._crew.post(self._leader, cloudpickle.dumps(("show", None)))
        return _unpack(self._crew.next_report(self._leader)[1])


def _take_part(rank: int, directory: Directory) -> tuple[list[Warning], int]:
    """A worker's task. Returns its warnings, and how many bytes it sent to the others."""
    secede()  # or two fits could each take one worker's only thread, and wait for the other's
    with closing(Team(rank, directory.open())) as team, _on_all_threads():
        prepare, inputs, is_monitored = team.receive(CLIENT)
        team.meet()
        if rank == 0:
            team.report("started")
        finish = prepare(**{name: _collect(name, value, team) for name, value in inputs.items()})
        fitted = finish([partial(_ask_client, team)]) if is_monitored else finish()
        if rank == 0:
            team.report("model", _pack(fitted))
        return team.warnings, team.n_bytes_sent


def _collect(name: str, value: Any, team: Team) -> Any:
    """An input of `fit`, as this worker has it."""
    if not isinstance(value, Awaited):
        return value
    joined = assemble(team.mailbox.pieces.pop(name, {}), value.n_pieces[team.rank])
    return joined if value.header is None else TeamShard(joined, value.header, team)


def _ask_client(team: Team, run: Run) -> str | None:
    """The monitor that stands for the client's."""
    reason = None
    if team.rank == 0:
        team.report("round")
        request, reason = team.receive(CLIENT)
        while request == "show":
            team.report("model", _pack(run.fitted_so_far()))
            request, reason = team.receive(CLIENT)
    return team.share(reason, "round")[0]


@contextmanager
def _on_all_threads() -> Iterator[None]:
    """A nanny limits libraries to one thread, expecting a task on each. A fit is only one task."""
    worker = get_worker()
    with _threads_lock:  # fits may overlap, and the last to end puts back what the first found
        _threads_before.append(_threads_before[0] if _threads_before else get_num_threads())
        if worker.nanny:
            set_num_threads(worker.state.nthreads)
    try:
        yield
    finally:
        with _threads_lock:
            before = _threads_before.pop()
            if not _threads_before:
                set_num_threads(before)


def _pack(fitted: Fitted) -> bytes:
    return cloudpickle.dumps((type(fitted), fitted.state()))


def _unpack(packed: bytes) -> Fitted:
    kind, state = cloudpickle.loads(packed)
    return kind.from_state(state)
