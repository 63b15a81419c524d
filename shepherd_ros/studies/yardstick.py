"""A network with YOLO11n's published layers and random weights, to time ours against."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from shepherd_ros.learning.graph import IMAGE, Graph

SIDE = 640


class _Map(NamedTuple):
    name: str
    channels: int
    side: int


class Yardstick:
    def __init__(self) -> None:
        self._graph, self._rng = Graph(), np.random.default_rng(0)
        self.parameters = self.multiplications = 0

    def save(self, path: Path) -> None:
        conv, stage, graph = self._conv, self._stage, self._graph
        x = stage(conv(conv(_Map(IMAGE, 3, SIDE), 16, 3, 2), 32, 3, 2), 64, 16)
        eighth = stage(conv(x, 64, 3, 2), 128, 32)
        sixteenth = stage(conv(eighth, 128, 3, 2), 128, 64, deep=True)
        pools = [conv(stage(conv(sixteenth, 256, 3, 2), 256, 128, deep=True), 128)]
        for _ in range(3):
            pooled = graph("MaxPool", pools[-1].name, kernel_shape=[5, 5], pads=[2] * 4)
            pools.append(pools[0]._replace(name=pooled))
        coarse = self._attention(conv(self._joined(*pools), 256))
        middle = stage(self._joined(self._doubled(coarse), sixteenth), 128, 64)
        fine = stage(self._joined(self._doubled(middle), eighth), 64, 32)
        middle = stage(self._joined(conv(fine, 64, 3, 2), middle), 128, 64)
        coarse = stage(self._joined(conv(middle, 128, 3, 2), coarse), 256, 128, deep=True)
        heads = []
        for x in (fine, middle, coarse):
            boxes = conv(conv(conv(x, 64, 3), 64, 3), 64, plain=True)
            for _ in range(2):
                x = conv(conv(x, x.channels, 3, groups=x.channels), 80)
            heads.append(
                graph("Reshape", self._joined(boxes, conv(x, 80, plain=True)).name, [1, 144, -1])
            )
        graph("Concat", *heads, axis=2)
        graph.save(path, [(1, 3, SIDE, SIDE), (1, 144, 8400)], {}, opset=13)

    def _conv(
        self,
        x: _Map,
        channels: int,
        side: int = 1,
        stride: int = 1,
        groups: int = 1,
        plain: bool = False,
    ) -> _Map:
        weight = self._rng.standard_normal((channels, x.channels // groups, side, side))
        weight /= np.sqrt(weight[0].size)
        self.parameters += weight.size + channels
        self.multiplications += weight.size * (x.side // stride) ** 2
        name = self._graph.conv(x.name, weight, self._rng.normal(0, 0.3, channels), stride, groups)
        name = name if plain else self._graph("Mul", name, self._graph("Sigmoid", name))
        return _Map(name, channels, x.side // stride)

    def _stage(self, x: _Map, channels: int, hidden: int, deep: bool = False) -> _Map:
        conv = self._conv
        both = conv(x, 2 * hidden)
        y = half = self._part(both, hidden, 2 * hidden)
        if deep:
            y = conv(half, hidden // 2)
            for _ in range(2):
                y = self._added(y, conv(conv(y, y.channels, 3), y.channels, 3))
            y = conv(self._joined(y, conv(half, hidden // 2)), hidden)
        else:
            y = self._added(y, conv(conv(y, hidden // 2, 3), hidden, 3))
        return conv(self._joined(both, y), channels)

    def _attention(self, x: _Map) -> _Map:
        conv, graph = self._conv, self._graph
        both = conv(x, 256)
        y = self._part(both, 128, 256)
        mixed = conv(y, 256, plain=True)
        parts = [self._part(mixed, *ends) for ends in ((0, 64), (64, 128), (128, 256))]
        queries, keys, values = (graph("Reshape", p.name, [1, 2, -1, x.side**2]) for p in parts)
        likeness = graph("MatMul", graph("Transpose", keys, perm=[0, 1, 3, 2]), queries)
        attended = graph("MatMul", values, graph("Softmax", likeness, axis=2))
        attended = graph("Reshape", attended, [1, 128, x.side, x.side])
        placed = self._added(
            y._replace(name=attended), conv(parts[2], 128, 3, groups=128, plain=True)
        )
        y = self._added(y, conv(placed, 128, plain=True))
        y = self._added(y, conv(conv(y, 256), 128, plain=True))
        return conv(self._joined(self._part(both, 0, 128), y), 256)

    def _part(self, x: _Map, start: int, end: int) -> _Map:
        return _Map(self._graph("Slice", x.name, [start], [end], [1]), end - start, x.side)

    def _added(self, x: _Map, y: _Map) -> _Map:
        return x._replace(name=self._graph("Add", x.name, y.name))

    def _joined(self, *maps: _Map) -> _Map:
        name = self._graph("Concat", *(x.name for x in maps), axis=1)
        return _Map(name, sum(x.channels for x in maps), maps[0].side)

    def _doubled(self, x: _Map) -> _Map:
        return _Map(self._graph.doubled(x.name), x.channels, 2 * x.side)
