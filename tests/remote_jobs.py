"""Stand-ins for a rival's jobs. Their process imports this file, so it leaves fastboost alone."""

import os
import time
from importlib import import_module

from benchmarks.run import Run


def total(values, *, threads):
    return Run(values.sum, float, scale=threads)


def noisy(*, threads):
    return Run(lambda: os.write(1, b"chatter\n"), float)


def process_id(*, threads):
    return Run(os.getpid, float)


def sleep(seconds, *, threads):
    return Run(lambda: time.sleep(seconds))


def needs(module, *, threads):
    return Run(import_module(module).__dir__)


def crash(*, threads):
    return Run(lambda: os._exit(3))
