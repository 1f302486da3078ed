"""How the client, and the tasks that read the table, reach a worker of a fit: by a Dask actor."""

import asyncio
import pickle
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

lazy from distributed import get_worker

PATIENCE = 0.2  # seconds that anything waits, before it looks for what may be wrong
LOST = "the fit lost a Dask worker{}, so the estimator is unchanged: fit again"
CLIENT = -1  # as a sender
_LONGEST_CALL = 5.0  # seconds
_LONGEST_STALL = 60.0  # seconds

type Block = tuple[int, ...]  # its place in a collection's grid of blocks


class Mailbox:
    """Its methods are coroutines, which Dask runs at once on the worker's event loop."""

    def __init__(self, n_workers: int) -> None:
        self.letters = [SimpleQueue[bytes]() for _ in range(n_workers + 1)]  # by sender
        self.pieces: dict[str, dict[Block, Any]] = {}  # by input
        self._reports = asyncio.Queue[bytes]()

    async def post(self, sender: int, letter: bytes) -> None:
        self.letters[sender].put(letter)

    async def store(self, name: str, block: Block, piece: Any) -> None:
        self.pieces.setdefault(name, {})[block] = piece

    async def report(self, letter: bytes) -> None:
        self._reports.put_nowait(letter)

    async def next_report(self) -> bytes | None:
        """The client asks for them, since no worker can call it."""
        with suppress(TimeoutError):
            return await asyncio.wait_for(self._reports.get(), _LONGEST_CALL)
        return None


class Directory:
    """Handles of all the mailboxes, by rank, in a form that Dask does not look into.

    As arguments they would be dependencies of a task. When one is lost, Dask forgets the task
    without cancelling it on its worker, where it would go on waiting.
    """

    def __init__(self, mailboxes: list[Any]) -> None:
        self.size, self._pickled = len(mailboxes), pickle.dumps(mailboxes)

    def open(self) -> list[Any]:
        return pickle.loads(self._pickled)


def held_here(mailbox: Any) -> Any:
    """The `Mailbox` behind an actor's handle, if this worker holds it, or else None."""
    return get_worker().state.actors.get(mailbox.key)


def has_ended(call: Any) -> bool:
    """Wait a moment for a call of a mailbox's method."""
    was_done = call.done()
    try:
        # Even a finished call's result comes through the event loop, which may be busy.
        call.result(_LONGEST_STALL if was_done else PATIENCE)
    except OSError as error:
        if isinstance(error, TimeoutError) and not was_done:  # or else the call itself timed out
            return False
        raise RuntimeError(LOST.format("")) from error
    return True


class Errand:
    """A task's waits, which end when the client gives up the fit."""

    def __init__(self) -> None:
        worker = get_worker()
        self._task = worker.state.tasks[worker.get_current_task()]

    def check(self) -> None:
        if self._task.state == "cancelled":
            raise RuntimeError("the client has given up this fit")

    def finish(self, call: Any) -> None:
        while not has_ended(call):
            self.check()
