"""Groups of arrays that a kernel receives as one pointer.

Numba unpacks a named tuple on every call, and spells out all its fields in every function that
takes it. A `Bundle` lays its fields out in memory once. Calls are then several times cheaper, and
kernels compile in much less time.
"""

import array
import hashlib
import struct
from ctypes import c_int64
from typing import Any, ClassVar, dataclass_transform

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    unbox,
)

_WORD = ir.IntType(64)
_ARRAYS = [struct.Struct(f"{5 + 2 * ndim}q") for ndim in range(4)]  # Numba's array structure


class Constant(int):
    """A field's value that kernels are compiled for, as they are for each value of a boolean."""


@dataclass_transform(frozen_default=True)
class Bundle:
    """Subclasses annotate their fields, which hold arrays, integers, floats or booleans."""

    _numba_type_: ClassVar["BundleType"]

    def __init__(self, *values: Any, **named: Any) -> None:
        names = type(self).__annotations__
        fields = dict(zip(names, values, strict=False), **named)
        values = tuple(map(fields.__getitem__, names))
        words = b"".join(map(_pack, values))
        kind = _bundle_type(type(self), values)
        memory = array.array("q", words)
        vars(self).update(
            fields, _memory=memory, _address=memory.buffer_info()[0], _numba_type_=kind
        )


def _pack(value: Any) -> bytes:
    if not isinstance(value, np.ndarray):
        return struct.pack("d" if isinstance(value, float) else "q", value)
    # NumPy's C interface puts this first. `value.ctypes.data` takes seven times as long.
    data = c_int64.from_address(id(value) + object.__basicsize__).value
    header = _ARRAYS[value.ndim]
    return header.pack(0, 0, value.size, value.itemsize, data, *value.shape, *value.strides)


class BundleType(types.Type):
    def __init__(self, owner: str, fields: dict[str, Any]) -> None:
        self.fields, self.offsets, self.n_words = fields, {}, 0
        for name, kind in fields.items():
            self.offsets[name] = self.n_words
            self.n_words += _ARRAYS[kind.ndim].size // 8 if isinstance(kind, types.Array) else 1
        # The name becomes part of symbols, which must differ wherever the code does.
        super().__init__(owner + hashlib.sha256(str(fields).encode()).hexdigest()[:16])


_known_types: dict[Any, Any] = {}


def type_of(value: Any) -> Any:
    """`numba.typeof`, remembered: it takes longer than a whole small boosting round."""
    if isinstance(value, Bundle):
        return value._numba_type_
    is_fixed = type(value) in (bool, Constant)
    key = value if is_fixed else numba._dispatcher.compute_fingerprint(value)
    return _known_types.get(key) or _known_types.setdefault(
        key, types.literal(int(value)) if is_fixed else numba.typeof(value)
    )


def _bundle_type(cls: type, values: tuple[Any, ...]) -> BundleType:
    kinds = list(map(type_of, values))
    key = cls, *map(id, kinds)  # they are kept alive above, and slow to hash
    if key not in _known_types:
        _known_types[key] = BundleType(
            cls.__name__, dict(zip(cls.__annotations__, kinds, strict=True))
        )
    return _known_types[key]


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


@infer_getattr
class _Fields(AttributeTemplate):
    key = BundleType

    def generic_resolve(self, bundle_type: BundleType, name: str) -> Any:
        return bundle_type.fields.get(name)


@lower_getattr_generic(BundleType)
def _load_field(context: Any, builder: Any, bundle_type: Any, pointer: Any, name: str) -> Any:
    model = context.data_model_manager[bundle_type.fields[name]]
    address = builder.gep(pointer, [_WORD(bundle_type.offsets[name])], inbounds=True)
    data = builder.load(builder.bitcast(address, model.get_data_type().as_pointer()), align=8)
    data.set_metadata("invariant.load", builder.module.add_metadata([]))
    return model.from_data(builder, data)
