"""Turns the weights of DETR ResNet-50 (Carion et al. 2020) into ONNX with a YOLO's output."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from shepherd_ros.core.geometry import Array
from shepherd_ros.learning.graph import IMAGE, Graph

REPOSITORY = "facebook/detr-resnet-50"
HEIGHT, WIDTH = 480, 640
THRESHOLD = 0.7
_FEATURES, _HEADS, _LAYERS, _QUERIES = 256, 8, 6, 100
_ROWS, _COLUMNS = HEIGHT // 32, WIDTH // 32
_BLOCKS = (3, 4, 6, 3)
_MEAN, _DEVIATION = np.reshape([(0.485, 0.456, 0.406), (0.229, 0.224, 0.225)], (2, 1, 3, 1, 1))


def convert(weights: Mapping[str, Array], labels: Mapping[str, str], path: Path) -> None:
    net = _Detr(weights)
    graph, states = net.graph, net.decoded(net.encoded(net.backbone()))
    classes = len(weights["class_labels_classifier.bias"]) - 1  # the last is "nothing here"
    chances = graph("Softmax", net.linear(states, "class_labels_classifier"), axis=2)
    for layer in (0, 1):
        states = graph("Relu", net.linear(states, f"bbox_predictor.layers.{layer}"))
    boxes = graph("Sigmoid", net.linear(states, "bbox_predictor.layers.2"))
    boxes = graph("Mul", boxes, np.array([[[WIDTH, HEIGHT] * 2]], float))
    rows = graph("Concat", boxes, graph("Slice", chances, [0], [classes], [2]), axis=2)
    graph("Transpose", rows, perm=[0, 2, 1])
    names = {number: labels.get(str(number), "N/A") for number in range(classes)}
    metadata = {
        "names": names,
        "imgsz": [HEIGHT, WIDTH],
        "threshold": [THRESHOLD],
        "source": REPOSITORY,
    }
    graph.save(path, [(1, 3, HEIGHT, WIDTH), (1, 4 + classes, _QUERIES)], metadata, opset=17)


class _Detr:
    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.graph, self._weights = Graph(), weights
        self._places = self.graph.constant(_place_codes())

    def backbone(self) -> str:
        graph = self.graph
        x = graph("Mul", graph("Sub", IMAGE, _MEAN), 1 / _DEVIATION)
        x = graph("Relu", self._normed_conv(x, "conv1", "bn1", 2))
        x = graph("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        for stage, blocks in enumerate(_BLOCKS, start=1):
            for block in range(blocks):
                name, stride = f"layer{stage}.{block}.", 2 if stage > 1 and not block else 1
                y = graph("Relu", self._normed_conv(x, name + "conv1", name + "bn1", 1))
                y = graph("Relu", self._normed_conv(y, name + "conv2", name + "bn2", stride))
                y = self._normed_conv(y, name + "conv3", name + "bn3", 1)
                if not block:
                    x = self._normed_conv(x, name + "downsample.0", name + "downsample.1", stride)
                x = graph("Relu", graph("Add", x, y))
        x = graph.conv(x, *self._pair("model.input_projection"))
        return graph("Transpose", graph("Reshape", x, [1, _FEATURES, -1]), perm=[0, 2, 1])

    def encoded(self, x: str) -> str:
        for layer in range(_LAYERS):
            name, placed = f"model.encoder.layers.{layer}.", self.graph("Add", x, self._places)
            x = self._fed_forward(self._attended(x, placed, placed, x, name + "self_attn"), name)
        return x

    def decoded(self, memory: str) -> str:
        graph, queries = self.graph, self._weights["model.query_position_embeddings.weight"][None]
        keys = graph("Add", memory, self._places)
        # Zeros, but made from the image, since older OpenCV takes no layer of constants alone.
        x = graph("Mul", graph("Slice", memory, [0], [_QUERIES], [1]), 0 * queries)
        for layer in range(_LAYERS):
            name, placed = f"model.decoder.layers.{layer}.", graph("Add", x, queries)
            x = self._attended(x, placed, placed, x, name + "self_attn")
            x = self._attended(x, graph("Add", x, queries), keys, memory, name + "encoder_attn")
            x = self._fed_forward(x, name)
        return self._normed(x, "model.decoder.layernorm")

    def linear(self, x: str, name: str, gain: float = 1.0) -> str:
        weight, bias = self._pair(name)
        return self.graph("Add", self.graph("MatMul", x, gain * weight.T), gain * bias)

    def _attended(self, x: str, queries: str, keys: str, values: str, name: str) -> str:
        graph, depth = self.graph, _FEATURES // _HEADS

        def heads(rows: str, part: str, order: list[int], gain: float = 1.0) -> str:
            rows = self.linear(rows, f"{name}.{part}_proj", gain)
            return graph("Transpose", graph("Reshape", rows, [1, -1, _HEADS, depth]), perm=order)

        likeness = graph(
            "MatMul", heads(queries, "q", [0, 2, 1, 3], depth**-0.5), heads(keys, "k", [0, 2, 3, 1])
        )
        mixed = graph(
            "MatMul", graph("Softmax", likeness, axis=3), heads(values, "v", [0, 2, 1, 3])
        )
        mixed = graph("Reshape", graph("Transpose", mixed, perm=[0, 2, 1, 3]), [1, -1, _FEATURES])
        return self._normed(
            graph("Add", x, self.linear(mixed, f"{name}.out_proj")), f"{name}_layer_norm"
        )

    def _fed_forward(self, x: str, name: str) -> str:
        y = self.linear(self.graph("Relu", self.linear(x, name + "fc1")), name + "fc2")
        return self._normed(self.graph("Add", x, y), name + "final_layer_norm")

    def _normed(self, x: str, name: str) -> str:
        return self.graph("LayerNormalization", x, *self._pair(name), axis=2)

    def _normed_conv(self, x: str, conv: str, norm: str, stride: int) -> str:
        conv, norm = (f"model.backbone.conv_encoder.model.{name}" for name in (conv, norm))
        (gain, bias), weights = self._pair(norm), self._weights
        gain = gain / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
        weight = weights[f"{conv}.weight"] * gain[:, None, None, None]
        return self.graph.conv(x, weight, bias - gain * weights[f"{norm}.running_mean"], stride)

    def _pair(self, name: str) -> tuple[Array, Array]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]


def _place_codes() -> Array:
    """Sines and cosines of each cell's row, and then of its column."""
    places = (np.mgrid[:_ROWS, :_COLUMNS].reshape(2, -1).T + 1) / (_ROWS, _COLUMNS) * math.tau
    angles = places[..., None] / 10_000 ** np.linspace(0, 1, _FEATURES // 4, endpoint=False)
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(1, -1, _FEATURES)
