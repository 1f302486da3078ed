"""Groups of arrays that a kernel receives as one pointer.

Numba unpacks a named tuple on every call, and spells out all its fields in every function that
takes it. A `Bundle` lays its fields out in memory once. Calls are then several times cheaper, and
kernels compile in much less time.

In memory a number or another bundle's address is one word, and an array is its address, its shape
and its strides.
"""

import array
import hashlib
import struct
from functools import reduce
from typing import Any, NoReturn, dataclass_transform

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    NativeValue,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)

from .numba_internals import declare_attributes

_WORD = ir.IntType(64)


class Constant(int):
    """A field's value that kernels are compiled for, as they are for each value of a boolean."""


@dataclass_transform(frozen_default=True)
class Bundle:
    """Subclasses annotate their fields, which hold arrays, numbers, booleans or bundles."""

    def __init__(self, *values: Any, **named: Any) -> None:
        names = type(self).__annotations__
        fields = dict(zip(names, values, strict=False), **named)
        values = tuple(map(fields.__getitem__, names))
        memory = array.array("q", b"".join(map(_pack, values)))
        vars(self).update(
            fields,
            _memory=memory,
            _address=memory.buffer_info()[0],
            _type=_bundle_type(type(self), values),
        )

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise AttributeError(f"cannot assign to {name}: kernels would go on reading the old value")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"cannot delete {name}: kernels would go on reading it")

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is laid out afresh, since its arrays have other addresses."""
        return type(self), tuple(getattr(self, name) for name in type(self).__annotations__)


def _pack(value: Any) -> bytes:
    if isinstance(value, Bundle):
        return struct.pack("P", vars(value)["_address"])
    if isinstance(value, np.ndarray):
        words = value.ctypes.data, *value.shape, *value.strides
        return struct.pack(f"P{2 * value.ndim}q", *words)
    return struct.pack("d" if isinstance(value, float) else "q", value)


class BundleType(types.Type):
    """Numba's type for a bundle. `fields` has each one's type, and `offsets` its first word."""

    def __init__(self, owner: str, fields: dict[str, Any]) -> None:
        self.fields, self.offsets, self.n_words = fields, {}, 0
        for name, kind in fields.items():
            self.offsets[name] = self.n_words
            self.n_words += 1 + 2 * getattr(kind, "ndim", 0)
        # The name becomes part of symbols, which must differ wherever the code does.
        super().__init__(owner + hashlib.sha256(str(fields).encode()).hexdigest()[:16])


_known_types: dict[Any, Any] = {}


def type_of(value: Any) -> Any:
    """`numba.typeof`, remembered: it takes longer than a whole small boosting round."""
    if isinstance(value, Bundle):
        return vars(value)["_type"]
    is_fixed = type(value) in (bool, Constant)
    if isinstance(value, np.ndarray):
        flags = value.flags
        key: Any = value.dtype, value.ndim, flags.c_contiguous, flags.f_contiguous, flags.behaved
    else:
        key = type(value), is_fixed and value
    if key not in _known_types:
        _known_types[key] = types.literal(int(value)) if is_fixed else numba.typeof(value)
    return _known_types[key]


def _bundle_type(cls: type, values: tuple[Any, ...]) -> BundleType:
    kinds = list(map(type_of, values))
    key = cls, *(kind.name for kind in kinds)  # the types themselves are slow to hash
    if key not in _known_types:
        fields = dict(zip(cls.__annotations__, kinds, strict=True))
        _known_types[key] = BundleType(cls.__name__, fields)
    return _known_types[key]


@typeof_impl.register(Bundle)
def _typeof(bundle: Bundle, context: Any) -> BundleType:
    return type_of(bundle)


@register_model(BundleType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, bundle_type: BundleType) -> None:
        super().__init__(manager, bundle_type, _WORD.as_pointer())

    def from_argument(self, builder: Any, pointer: Any) -> Any:
        # So that loads of fields may be lifted out of branches and loops.
        pointer.attributes.dereferenceable = 8 * self.fe_type.n_words
        pointer.attributes.align = 8
        return pointer


@unbox(BundleType)
def _unbox(bundle_type: BundleType, bundle: Any, boxing: Any) -> NativeValue:
    address = boxing.pyapi.object_getattr_string(bundle, "_address")
    pointer = boxing.pyapi.long_as_voidptr(address)
    boxing.pyapi.decref(address)
    return NativeValue(boxing.builder.bitcast(pointer, _WORD.as_pointer()))


declare_attributes(
    BundleType, lambda bundle_type, name: types.unliteral(bundle_type.fields.get(name))
)


@lower_getattr_generic(BundleType)
def _load_field(context: Any, builder: Any, bundle_type: Any, pointer: Any, name: str) -> Any:
    kind, offset = bundle_type.fields[name], bundle_type.offsets[name]

    def load(index: int, word_type: Any = _WORD) -> Any:
        address = builder.gep(pointer, [_WORD(offset + index)], inbounds=True)
        word = builder.load(builder.bitcast(address, word_type.as_pointer()), align=8)
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
        return word

    if isinstance(kind, types.Literal):
        return _WORD(kind.literal_value)
    if isinstance(kind, BundleType):
        inner = load(0, _WORD.as_pointer())
        for hint, size in (("dereferenceable", 8 * kind.n_words), ("align", 8)):
            inner.set_metadata(hint, builder.module.add_metadata([_WORD(size)]))
        return inner
    if not isinstance(kind, types.Array):
        return load(0, context.get_value_type(kind))
    view = cgutils.create_struct_proxy(kind)(context, builder)
    shape = [load(1 + axis) for axis in range(kind.ndim)]
    strides = [load(1 + kind.ndim + axis) for axis in range(kind.ndim)]
    view.data = load(0, view.data.type)
    view.shape, view.strides = (cgutils.pack_array(builder, each) for each in (shape, strides))
    view.itemsize = _WORD(context.get_abi_sizeof(view.data.type.pointee))
    view.nitems = reduce(builder.mul, shape)
    return view._getvalue()
