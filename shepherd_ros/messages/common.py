"""Encoders give dictionaries of fields. Decoders read any object with a message's attributes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from shepherd_ros.core.errors import InputError
from shepherd_ros.core.geometry import Array

Fields = dict[str, Any]

MAP = "map"
_POINT_TYPES = dict(enumerate(["i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"], start=1))
_POINT_CODES = {np.dtype(name): code for code, name in _POINT_TYPES.items()}


def stamp(t: float) -> Fields:
    seconds, nanoseconds = divmod(round(t * 1e9), 10**9)
    return {"sec": seconds, "nanosec": nanoseconds}


def header(t: float, frame: str = MAP) -> Fields:
    return {"stamp": stamp(t), "frame_id": frame}


def time_of(message: Any) -> float:
    return float(message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec)


def vector(x: float = 0.0, y: float = 0.0, z: float = 0.0) -> Fields:
    return {"x": float(x), "y": float(y), "z": float(z)}


def quaternion(yaw: float, pitch: float = 0.0, roll: float = 0.0) -> Fields:
    cy, cp, cr = (math.cos(angle / 2) for angle in (yaw, pitch, roll))
    sy, sp, sr = (math.sin(angle / 2) for angle in (yaw, pitch, roll))
    return {
        "x": sr * cp * cy - cr * sp * sy,
        "y": cr * sp * cy + sr * cp * sy,
        "z": cr * cp * sy - sr * sp * cy,
        "w": cr * cp * cy + sr * sp * sy,
    }


def yaw_pitch_roll(q: Any) -> tuple[float, float, float]:
    """NaN for what is not a rotation, such as a quaternion that was never filled in."""
    x, y, z, w = q.x, q.y, q.z, q.w
    if not 0.9 < x * x + y * y + z * z + w * w < 1.1:
        return math.nan, math.nan, math.nan
    return (
        math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z)),
        math.asin(max(-1.0, min(1.0, 2 * (w * y - z * x)))),
        math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y)),
    )


def point_cloud(head: Fields, names: Sequence[str], table: Array) -> Fields:
    """A PointCloud2 with one field for each column of `table`."""
    size, code = table.itemsize, _POINT_CODES[table.dtype]
    return {
        "header": head,
        "height": 1,
        "width": len(table),
        "fields": [
            {"name": name, "offset": size * column, "datatype": code, "count": 1}
            for column, name in enumerate(names)
        ],
        "is_bigendian": False,
        "point_step": size * len(names),
        "row_step": size * table.size,
        "data": table.tobytes(),
        "is_dense": True,
    }


def cloud_records(message: Any, required: Sequence[str]) -> Array:
    """A PointCloud2's points as a structured array, whatever its padding and byte order."""
    order = ">" if message.is_bigendian else "<"
    fields = {field.name: field for field in message.fields if field.datatype in _POINT_TYPES}
    if lacking := [name for name in required if name not in fields]:
        raise InputError(f"the cloud has no field {lacking[0]!r}")
    try:
        layout = np.dtype(
            {
                "names": list(fields),
                "formats": [order + _POINT_TYPES[field.datatype] for field in fields.values()],
                "offsets": [field.offset for field in fields.values()],
                "itemsize": message.point_step,
            }
        )
        shape, strides = (message.height, message.width), (message.row_step, message.point_step)
        if not message.height * message.width:
            return np.empty(0, layout)
        return np.ndarray(shape, layout, message.data, strides=strides).reshape(-1)
    except (ValueError, TypeError):
        raise InputError("the cloud's data does not fit its stated layout") from None
