"""Further routines for the SVM's kernels, called as `blas.py` describes."""

from .blas import _routine

RIGHT, VECTORS = b"RV"

dtrsm, dsyevd, dgeqp3 = (
    _routine("blas", "dtrsm"),
    _routine("lapack", "dsyevd"),
    _routine("lapack", "dgeqp3"),
)
