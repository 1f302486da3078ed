"""Pieces of kernels that come in several versions, of which a kernel compiles only one."""

from collections.abc import Callable, Sequence
from typing import Any, cast

from numba.extending import overload

from .jit import _options


def switch[F: Callable[..., Any]](field: str, versions: Sequence[F], *fastmath: str) -> F:
    """An `inline` function that stands for `versions[bundle.field]`.

    The bundle is the first argument, and the field holds a `Constant`. An `if` on that field would
    run as fast, but Numba would compile both of its branches.
    """

    def call(bundle: Any, *arguments: Any) -> Any:
        return versions[getattr(bundle, field)](bundle, *arguments)

    @overload(call, jit_options={"forceinline": True, **_options(fastmath)}, strict=False)
    def choose(*types: Any) -> F:
        return versions[types[0].fields[field].literal_value]

    return cast(F, call)
