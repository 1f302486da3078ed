"""What every kernel shares: how it is compiled, the thread pool and vector arithmetic."""

from .blas_threads import serial_blas
from .bundle import Bundle, Constant
from .instructions import (
    add_lanes,
    bits_of,
    copy_eight,
    fma,
    greater,
    lesser,
    prefetch,
    wide_vectors,
)
from .jit import Array, bind, inline, instruction, kernel, read_only, record_type, spliced
from .pool import (
    get_num_threads,
    run_bands,
    run_ranges,
    run_tasks,
    set_num_threads,
    task_count,
)
from .vector import aligned_zeros, exp, log, log1p

__all__ = [
    "Array",
    "Bundle",
    "Constant",
    "add_lanes",
    "aligned_zeros",
    "bind",
    "bits_of",
    "copy_eight",
    "exp",
    "fma",
    "get_num_threads",
    "greater",
    "inline",
    "instruction",
    "kernel",
    "lesser",
    "log",
    "log1p",
    "prefetch",
    "read_only",
    "record_type",
    "run_bands",
    "run_ranges",
    "run_tasks",
    "serial_blas",
    "set_num_threads",
    "spliced",
    "task_count",
    "wide_vectors",
]
