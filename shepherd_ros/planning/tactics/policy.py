"""A trained policy: a few layers of weights in JSON, which runs no code when it is read."""

import functools
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shepherd_ros.core.errors import InputError
from shepherd_ros.core.files import CONFIG, blaming, read_limited, write_whole
from shepherd_ros.core.geometry import Array
from shepherd_ros.planning.tactics.observation import FEATURES

SHIPPED = CONFIG / "models" / "policy.json"
#: Of the robot in training: an action of length 1 is that fast, and one is chosen that often.
TOP_SPEED, PERIOD = 1.6, 1.0
_MOST_BYTES = 20_000_000


@dataclass(frozen=True)
class Policy:
    #: Weights and biases. There is a tanh between each layer and the next.
    layers: tuple[tuple[Array, Array], ...]

    def __call__(self, values: Array) -> Array:
        for weights, biases in self.layers[:-1]:
            values = np.tanh(values @ weights.T + biases)
        return values @ self.layers[-1][0].T + self.layers[-1][1]

    def save(self, path: Path) -> None:
        layers = [
            {
                "weights": w.astype(float).round(5).tolist(),
                "biases": b.astype(float).round(5).tolist(),
            }
            for w, b in self.layers
        ]
        write_whole(
            path, json.dumps({"version": 1, "layers": layers}, separators=(",", ":")) + "\n"
        )

    @staticmethod
    def load(path: Path) -> "Policy":
        with blaming(path):
            content = read_limited(path, _MOST_BYTES)
            try:
                document = json.loads(content)
                version, given = document["version"], document["layers"]
                layers = tuple(
                    (np.array(each["weights"], float), np.array(each["biases"], float))
                    for each in given
                )
            except (ValueError, TypeError, KeyError, OverflowError):
                raise InputError("it is not a policy.json from `shepherd train policy`") from None
            if version != 1:
                raise InputError(f"version: expected 1, not {str(version)[:20]}")
            width = FEATURES
            for number, (weights, biases) in enumerate(layers):
                if biases.ndim != 1 or weights.shape != (len(biases), width):
                    raise InputError(f"layers.{number}: it must take {width} values")
                if not (np.abs(np.column_stack([weights, biases])) < 1e6).all():
                    raise InputError(f"layers.{number}: a weight is not finite")
                width = len(biases)
            if width != 2:
                raise InputError(f"layers: the last must give 2 values, not {width}")
        return Policy(layers)


@functools.cache
def _shipped() -> Policy:
    return Policy.load(SHIPPED)


def policy_in(file: str | None) -> Policy:
    return Policy.load(Path(file)) if file else _shipped()
