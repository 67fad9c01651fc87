"""The few messages of `onnx.proto` that a graph needs, encoded. The `onnx` package takes a second to load."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

FUSED = "com.microsoft"
"""The domain of ONNX Runtime's own operators."""
FLOAT, INT64 = 1, 7
_IR_VERSION, _OPSETS = 8, {"": 18, FUSED: 1}
_AN_INT, _INTS = 2, 7
Attribute = int | Sequence[int]


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


def _field(number: int, *values: int | str | bytes) -> bytes:
    parts: list[bytes] = []
    for value in values:
        if isinstance(value, int):
            parts += _varint(number << 3), _varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            parts += _varint(number << 3 | 2), _varint(len(data)), data
    return b"".join(parts)


def tensor(name: str, array: np.ndarray) -> bytes:
    kind, layout = (FLOAT, "<f4") if array.dtype.kind == "f" else (INT64, "<i8")
    data = array.astype(layout, copy=False).tobytes()
    return _field(1, *array.shape) + _field(2, kind) + _field(8, name) + _field(9, data)


def node(
    op: str, inputs: Sequence[str], outputs: Sequence[str], attributes: Mapping[str, Attribute]
) -> bytes:
    """`op` may start with a domain and a dot."""
    domain, _, kind = op.rpartition(".")
    settings = (
        _field(1, name)
        + (
            _field(3, value) + _field(20, _AN_INT)
            if isinstance(value, int)
            else _field(8, *value) + _field(20, _INTS)
        )
        for name, value in attributes.items()
    )
    return (
        _field(1, *inputs) + _field(2, *outputs) + _field(4, kind) + _field(5, *settings) + _field(7, domain)
    )


def model(
    nodes: Iterable[bytes], tensors: Iterable[bytes], inputs: Mapping[str, int], outputs: Mapping[str, int]
) -> bytes:
    """`inputs` and `outputs` have the type of their elements, and any shape."""
    given, made = (
        [_field(1, name) + _field(2, _field(1, _field(1, kind))) for name, kind in values.items()]
        for values in (inputs, outputs)
    )
    graph = (
        _field(1, *nodes) + _field(2, "graph") + _field(5, *tensors) + _field(11, *given) + _field(12, *made)
    )
    opsets = (_field(1, domain) + _field(2, version) for domain, version in _OPSETS.items())
    return _field(1, _IR_VERSION) + _field(7, graph) + _field(8, *opsets)
