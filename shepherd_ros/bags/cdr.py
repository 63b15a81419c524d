"""Standard messages to and from their bytes."""

import functools
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from shepherd_ros.core.errors import InputError
from shepherd_ros.messages.common import Fields

_NUMPY_NAMES = {"byte": "uint8", "char": "uint8", "octet": "uint8"}


@functools.cache
def store(ros1: bool = False) -> Any:
    types = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    if ros1:  # it is not among ROS 1's standard ones
        definition = "geometry_msgs/TransformStamped[] transforms"
        types.register(get_types_from_msg(definition, "tf2_msgs/msg/TFMessage"))
    return types


def serialised(kind: str, fields: Fields) -> bytes:
    return bytes(store().serialize_cdr(build(kind, fields), kind))


def deserialised(kind: str, data: bytes, ros1: bool = False) -> Any:
    types = store(ros1)
    try:
        return (types.deserialize_ros1 if ros1 else types.deserialize_cdr)(data, kind)
    except Exception:  # rosbags raises whatever the damage leads it into
        raise InputError(f"a message is not a valid {kind}") from None


def build(kind: str, fields: Fields, ros1: bool = False) -> Any:
    """A message from an encoder's fields, with zero for the rest."""
    types = store(ros1)
    values = {name: _value(how, fields.get(name), ros1) for name, how in types.fielddefs[kind][1]}
    return types.types[kind](**values)


def _value(how: tuple[Nodetype, Any], given: Any, ros1: bool) -> Any:
    node, detail = how
    if node == Nodetype.NAME:
        return build(detail, given or {}, ros1)
    if node == Nodetype.BASE:
        return given if given is not None else "" if detail[0] == "string" else 0
    element, length = detail
    if given is None:
        given = [0] * length if node == Nodetype.ARRAY else []
    if element[0] == Nodetype.NAME or element[1][0] == "string":
        return [_value(element, item, ros1) for item in given]
    dtype = _NUMPY_NAMES.get(element[1][0], element[1][0])
    return np.frombuffer(given, dtype) if isinstance(given, bytes) else np.asarray(given, dtype)
