from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
import pytest
from scipy.linalg import cholesky
from threadpoolctl import threadpool_info, threadpool_limits

from fastboost import SmoothSVC, ops
from fastboost.ops._runtime import blas, blas_threads, kernel, serial_blas


def _blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


@kernel()
def _factorize(matrix, error_code):
    blas.dpotrf(blas.LOWER, len(matrix), matrix, len(matrix), error_code)


def test_lapack_gets_64_bit_slots_and_reports_through_them():
    matrix, error_code = np.array([[4.0, 2.0], [2.0, 3.0]]), blas.new_error_code()
    expected = cholesky(matrix)
    _factorize(matrix, error_code)
    np.testing.assert_allclose(np.triu(matrix), expected)
    _factorize(np.diag([1.0, -1.0]), error_code)
    assert error_code[0] == 2
    assert " i32" not in "".join(
        line
        for code in _factorize.inspect_llvm().values()
        for line in code.splitlines()
        if "alloca" in line
    )


def test_other_threads_can_limit_blas_after_a_fit(rng):
    def limit():
        with threadpool_limits(1):
            limited = _blas_threads()
        return limited | _hold_and_count()

    X, before = rng.standard_normal((600, 10)), _blas_threads()
    SmoothSVC().fit(X, X[:, 0] > 0)
    with ThreadPoolExecutor(1) as other:
        assert other.submit(limit).result() == {1}
    assert _blas_threads() == before


@pytest.mark.parametrize("n_calls_before", [0, 1])
def test_ctrl_c_leaves_blas_its_threads(monkeypatch, n_calls_before):
    calls, library = count(), blas_threads._blas().lib_controllers[0]
    set_threads = library.set_num_threads

    def interrupted(n_threads):
        if n_threads == 1:
            set_threads(1)
        if next(calls) == n_calls_before:
            raise KeyboardInterrupt
        set_threads(n_threads)

    with threadpool_limits(2):
        before = threadpool_info()
        monkeypatch.setattr(library, "set_num_threads", interrupted)
        with pytest.raises(KeyboardInterrupt):
            ops.gram(np.ones((900, 20)), kernel="rbf")
        assert threadpool_info() == before
    with ThreadPoolExecutor(1) as other:
        assert other.submit(_hold_and_count).result() == {1}


def _hold_and_count():
    with serial_blas(1e9):
        return _blas_threads()
