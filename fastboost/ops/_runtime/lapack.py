"""Further routines for the SVM's kernels, called as `blas.py` describes."""

from .blas import _routine

RIGHT, VECTORS = b"RV"

dtrsm = _routine("blas", "dtrsm")
dsyevd = _routine("lapack", "dsyevd")
dgeqp3 = _routine("lapack", "dgeqp3")
