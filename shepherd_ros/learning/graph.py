"""Writes ONNX files from plain operations, which old and new OpenCV both run."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from shepherd_ros.core.files import write_whole
from shepherd_ros.core.geometry import Array

IMAGE, OUTPUT = "images", "output0"


class Graph:
    """Each method adds operations, and gives the name of their result."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def constant(self, values: Any) -> str:
        array = np.asarray(values)
        array = np.ascontiguousarray(array, np.int64 if array.dtype.kind == "i" else np.float32)
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def in_bytes(self, matrix: Array) -> str:
        """A constant that is stored at a quarter of the size, with a scale for each column."""
        scales = np.abs(matrix).max(axis=0) / 127 + 1e-12
        name, rounded = f"constant{len(self._constants)}", (matrix / scales).round().astype(np.int8)
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(rounded), name))
        return self("Mul", self("Cast", name, to=onnx.TensorProto.FLOAT), scales)

    def __call__(self, operation: str, *inputs: Any, **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self.constant(given) for given in inputs]
        result = f"{operation}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operation, names, [result], **attributes))
        return result

    @property
    def last(self) -> str:
        return str(self._nodes[-1].output[0])

    def conv(self, x: str, weight: Array, bias: Array, stride: int = 1, groups: int = 1) -> str:
        side = weight.shape[-1]
        shape = {"kernel_shape": [side] * 2, "strides": [stride] * 2, "pads": [side // 2] * 4}
        return self("Conv", x, weight, bias, group=groups, **shape)

    def doubled(self, x: str) -> str:
        how = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        return self("Resize", x, np.empty(0), [1.0, 1.0, 2.0, 2.0], mode="nearest", **how)

    def save(
        self,
        path: Path,
        shapes: Sequence[Sequence[int | str]],
        metadata: Mapping[str, object],
        opset: int = 11,
    ) -> None:
        """The last operation is the output. `shapes` are the input's and the output's."""
        self._nodes[-1].output[0] = OUTPUT
        image, output = (
            helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
            for name, shape in zip((IMAGE, OUTPUT), shapes, strict=True)
        )
        graph = helper.make_graph(self._nodes, "shepherd_ros", [image], [output], self._constants)
        model = helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=7
        )
        helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
        write_whole(path, model.SerializeToString())
