"""The exchanges between the workers of one fit.

A call of an actor passes through several threads, and takes as long as a round of stumps on a large
table. So the workers open Dask's connections to each other, with the cluster's own protocol and
certificates, and the thread that fits drives them itself. That is ten times quicker.
"""

import asyncio
import pickle
import secrets
import time
from collections.abc import Coroutine, Hashable, Sequence
from contextlib import suppress
from queue import Empty
from typing import Any

from distributed import get_worker
from distributed.comm import Comm, connect, listen
from distributed.comm.addressing import get_address_host, parse_address, unparse_host_port

from .mailbox import LOST, PATIENCE, Errand, held_here

_SURELY_BUFFERED = 2**14  # bytes that a socket takes without waiting for the other end
_INQUEST = 10.0  # seconds for the client to find out why a worker has gone


class Team:
    """One worker's view of all that take part. It belongs to the task that runs the fit."""

    def __init__(self, rank: int, mailboxes: Sequence[Any]) -> None:
        self.rank, self.size, self._mailboxes = rank, len(mailboxes), mailboxes
        self.mailbox, self._errand = held_here(mailboxes[rank]), Errand()
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._links: dict[int, Comm] = {}  # by rank
        self.n_bytes_sent = 0
        self.warnings: list[Warning] = []  # for the client to show

    def meet(self) -> None:
        """Connect to all the others."""
        self._run(self._meet())

    def close(self) -> None:
        for link in self._links.values():
            link.abort()
        self._runner.close()

    def share(self, value: Any, topic: Hashable) -> list[Any]:
        """Send a value to all, and return everyone's, by rank."""
        return self.exchange([value] * self.size, topic)

    def exchange(self, values: Sequence[Any], topic: Hashable) -> list[Any]:
        """Send `values[rank]` to each, and return what each has sent here. Topics must agree."""
        letters = {rank: pickle.dumps((topic, values[rank])) for rank in self._links}
        self.n_bytes_sent += sum(map(len, letters.values()))
        received = list(values)
        for rank, letter in self._run(self._swap(letters)).items():
            their_topic, received[rank] = pickle.loads(letter)
            if their_topic != topic:
                raise RuntimeError(
                    "the Dask workers fell out of step: they differ in their libraries or "
                    "processors, or a scorer or variant is random"
                )
        return received

    def report(self, *message: Any) -> None:
        """Send the client a message."""
        self._errand.finish(self._mailboxes[self.rank].report(pickle.dumps(message)))

    def receive(self, sender: int) -> Any:
        """The next letter in the mailbox."""
        while True:
            with suppress(Empty):
                return pickle.loads(self.mailbox.letters[sender].get(timeout=PATIENCE))
            self._errand.check()

    async def _meet(self) -> None:
        """Each connects to the lower ranks, and then lets in the higher ones, by a password."""
        worker, arrivals = get_worker(), asyncio.Queue[Comm]()
        passwords = {secrets.token_hex(): rank for rank in range(self.rank + 1, self.size)}

        async def admit(link: Comm) -> None:
            with suppress(OSError):
                if (password := str(await link.read())) in passwords:
                    self._links[passwords.pop(password)] = link
                    arrivals.put_nowait(link)
                    return
            link.abort()

        n_expected, options = len(passwords), worker.security.get_listen_args("worker")
        async with listen(_any_port(worker.address), admit, False, **options) as listener:
            for password, rank in passwords.items():
                invitation = pickle.dumps((listener.contact_address, password))
                self._errand.finish(self._mailboxes[rank].post(self.rank, invitation))
            for rank in range(self.rank):
                address, password = self.receive(rank)
                link = await connect(address, **worker.security.get_connection_args("worker"))
                self._links[rank] = link
                await link.write(password)
            for _ in range(n_expected):
                await arrivals.get()

    async def _swap(self, letters: dict[int, bytes]) -> dict[int, bytes]:
        for rank, link in self._links.items():
            await link.write(letters[rank])
        received = {rank: await link.read() for rank, link in self._links.items()}
        # Nothing is sent while the loop is at rest, so a long letter must be known to have arrived.
        for rank, link in self._links.items():
            if len(received[rank]) > _SURELY_BUFFERED:
                await link.write("arrived")
        for rank, link in self._links.items():
            if len(letters[rank]) > _SURELY_BUFFERED:
                await link.read()
        return received

    def _run[Result](self, work: Coroutine[Any, Any, Result]) -> Result:
        async def watch() -> Result:
            task = asyncio.create_task(work)
            while not task.done():
                await asyncio.wait([task], timeout=PATIENCE)
                self._errand.check()
            return task.result()

        try:
            return self._runner.run(watch())
        except OSError as error:
            # The other worker has died or failed. The client should give that reason, not this one.
            for _ in range(int(_INQUEST / PATIENCE)):
                time.sleep(PATIENCE)
                self._errand.check()
            raise RuntimeError(LOST.format(f" ({error})")) from error


def _any_port(address: str) -> str:
    """An address to listen on, with a worker's own protocol and host."""
    scheme, _ = parse_address(address)
    host = "" if scheme == "inproc" else unparse_host_port(get_address_host(address))
    return f"{scheme}://{host}"
