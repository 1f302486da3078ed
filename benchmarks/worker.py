"""The rival's process: it prepares one run, and times it whenever `remote.py` asks."""

import copy
import os
import pickle
import sys
from typing import Any


def main() -> None:
    sys.modules["fastboost"] = None  # the checkout is on the path, so make importing it an error
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not mix with the replies

    def reply(value: Any) -> None:
        pickle.dump(value, replies)
        replies.flush()

    # The copy moves arrays out of pickle's buffers into NumPy's own memory, as ours are.
    job, arguments, threads = copy.deepcopy(pickle.load(requests))
    run = job(*arguments, threads=threads)
    reply(run.scale)
    while requests.peek():
        method, *arguments = pickle.load(requests)
        reply(method(run, *arguments))


if __name__ == "__main__":
    main()
