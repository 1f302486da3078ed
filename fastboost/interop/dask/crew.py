"""The client's hold on the workers of one fit. It never waits on a worker that cannot answer."""

import pickle
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any

from distributed import Client, KilledWorker, get_client, get_worker, wait, worker_client

from .mailbox import CLIENT, LOST, PATIENCE, Mailbox, has_ended

LONGEST_PAUSE = 30.0  # seconds, in which a worker that is short of memory may spill and recover
_ROLL_CALL = 1.0  # seconds between two looks at the list of workers


class Crew:
    """Workers with a mailbox each. The first one reports for all."""

    def __init__(self, client: Client, most_workers: int) -> None:
        self._client = client
        running = [name for name, state in self._states().items() if state == "running"]
        self.workers = sorted(running)[:most_workers]
        if not self.workers:
            raise RuntimeError("the Dask cluster has no running worker: see wait_for_workers")
        self.has_started = False  # until then, a paused worker holds up the fit
        self._last_roll_call = self._last_unpaused = time.monotonic()
        self._futures: list[Any] = []  # any of which may fail
        self.mailboxes = [
            self.submit(rank, Mailbox, len(self.workers), actor=True)
            for rank in range(len(self.workers))
        ]

    def submit(self, rank: int, *call: Any, **options: Any) -> Any:
        future = self._client.submit(*call, workers=[self.workers[rank]], pure=False, **options)
        self._futures.append(future)
        return future

    def compute(self, delayed: Any) -> None:
        """Run tasks for what they do."""
        self._futures.append(self._client.compute(delayed, optimize_graph=False))
        self.gather(self._futures[-1:])
        self._futures.pop().release()  # or Dask would run it all again if the result were lost

    def gather(self, futures: Sequence[Any]) -> list[Any]:
        while not all(future.status == "finished" for future in futures):
            with suppress(TimeoutError):
                wait(futures, PATIENCE)
            self._check()
        return self._client.gather(futures)

    def post(self, mailbox: Any, letter: bytes) -> None:
        self._check()
        self._await(mailbox.post(CLIENT, letter))

    def next_report(self, mailbox: Any) -> Any:
        letter = None
        while letter is None:
            self._check()
            letter = self._await(mailbox.next_report())
        return pickle.loads(letter)

    def dismiss(self) -> None:
        if self._client.status == "running":
            self._client.cancel(self._futures)

    def _await(self, call: Any) -> Any:
        while not has_ended(call):
            self._check()
        return call.result()

    def _check(self) -> None:
        failed = [future for future in self._futures if future.status in ("error", "cancelled")]
        if failed or time.monotonic() - self._last_roll_call > _ROLL_CALL:
            self._call_roll()
        for future in failed:
            future.result()

    def _call_roll(self) -> None:
        """Dask would wait for ever for a worker that a task is tied to."""
        states, self._last_roll_call = self._states(), time.monotonic()
        for worker in self.workers:
            if worker not in states:
                raise RuntimeError(LOST.format(f" ({worker}), perhaps for lack of memory"))
        paused = [worker for worker in self.workers if states[worker] == "paused"]
        if self.has_started or not paused:
            self._last_unpaused = time.monotonic()
        elif time.monotonic() - self._last_unpaused > LONGEST_PAUSE:
            raise MemoryError(
                f"the Dask worker {paused[0]} has no room for its share of the columns: "
                "add workers, or give them more memory"
            )

    def _states(self) -> dict[str, str]:
        workers = self._client.scheduler_info(n_workers=-1)["workers"]
        return {address: worker["status"] for address, worker in workers.items()}


@contextmanager
def hire(most_workers: int) -> Iterator[Crew]:
    """Take the cluster's workers. However the block ends, their tasks and mailboxes end with it."""
    with _find_client() as client:
        crew = Crew(client, most_workers)
        try:
            yield crew
        except KilledWorker as error:
            raise RuntimeError(LOST.format(f" ({error.last_worker.address})")) from error
        finally:
            crew.dismiss()


def _find_client() -> AbstractContextManager[Client]:
    with suppress(ValueError):
        get_worker()
        return worker_client()  # a task that fits must give up its thread to the fit's own tasks
    try:
        return nullcontext(get_client())
    except ValueError:
        raise ValueError(
            "a fit to a Dask collection needs a cluster: start a dask.distributed.Client, or call "
            "compute() on a table that fits in memory"
        ) from None
