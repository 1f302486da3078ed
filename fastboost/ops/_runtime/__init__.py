"""What every kernel shares: how it is compiled, the thread pool and vector arithmetic."""

from .bundle import Bundle, Constant
from .jit import Array, bind, inline, kernel, read_only
from .pool import (
    get_num_threads,
    run_bands,
    run_ranges,
    run_tasks,
    serial_blas,
    set_num_threads,
    task_count,
)
from .vector import (
    add_pair,
    aligned_zeros,
    bits_of,
    copy_eight,
    exp,
    fma,
    log1p,
    prefetch,
    wide_vectors,
)

__all__ = [
    "Array",
    "Bundle",
    "Constant",
    "add_pair",
    "aligned_zeros",
    "bind",
    "bits_of",
    "copy_eight",
    "exp",
    "fma",
    "get_num_threads",
    "inline",
    "kernel",
    "log1p",
    "prefetch",
    "read_only",
    "run_bands",
    "run_ranges",
    "run_tasks",
    "serial_blas",
    "set_num_threads",
    "task_count",
    "wide_vectors",
]
