"""`bench perception`: the aerial detector's speed, and its accuracy on real frames."""

import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from shepherd_ros.analysis import photos
from shepherd_ros.core.geometry import Array
from shepherd_ros.learning.examples import Example, rendered_examples
from shepherd_ros.perception.networks.aerial import USUAL_SIZE
from shepherd_ros.perception.networks.catalogue import AERIAL, load_finder
from shepherd_ros.perception.networks.runtime import Finder, Network
from shepherd_ros.studies.rows import Row
from shepherd_ros.studies.yardstick import SIDE, Yardstick

_TIMINGS = 15
_EMPTY_SIDE = 200  # px


def measure() -> Iterator[Row]:
    finder = load_finder(AERIAL)
    yield _speed(finder)
    folder = Path(os.environ.get("SHEPHERD_DATA", ""), "aerial-sheep", "dev")
    if folder.is_dir():  # other people's frames are not shipped
        yield from accuracy(finder, labelled(folder))


def labelled(folder: Path) -> list[Example]:
    examples = []
    for path in photos.photos_in(folder):
        bgr, rows = photos.read_photo(path), photos.read_labels(photos.label_file(path))
        examples.append(Example(bgr, rows[:, 1:] * np.tile(bgr.shape[1::-1], 2)))
    return examples


def accuracy(finder: Finder, examples: list[Example]) -> Iterator[Row]:
    f1, count_error = score(finder, examples)
    detail = f"{sum(len(e.boxes) for e in examples)} sheep in {len(examples)} frames"
    yield Row("real frames: F1", f1, "at least", 0.93, detail)
    yield Row("real frames: count error", count_error, "at most", 0.08, "")
    for name, scale in (("at half the size", (0.5, 0.5)), ("widened to 16:9", (16 / 9, 1.0))):
        changed, error = score(finder, (resized(example, *scale) for example in examples))
        yield Row(
            f"{name}: loss of F1",
            f1 - changed,
            "at most",
            0.03,
            f"F1 {changed:.3f}, count error {error:.3f}",
        )
    patches = [patch for example in examples for patch in _empty_patches(example)]
    frames = len(patches) * _EMPTY_SIDE**2 / examples[0].bgr[..., 0].size
    false = sum(len(finder.find(patch)) for patch in patches)
    yield Row(
        "empty pasture: false animals a frame",
        false / frames,
        "at most",
        0.1,
        f"{false} in {frames:.0f} frames' worth",
    )


def resized(example: Example, across: float, down: float) -> Example:
    how = cv2.INTER_AREA if across < 1 else cv2.INTER_LINEAR
    bgr = cv2.resize(example.bgr, None, fx=across, fy=down, interpolation=how)
    return Example(bgr, example.boxes * np.tile((across, down), 2))


def score(finder: Finder, examples: Iterable[Example]) -> tuple[float, float]:
    """F1 and count error. Matches are one to one, and a match is a centre inside a box."""
    totals = np.zeros(4)
    for example in examples:
        found, boxes = finder.find(example.bgr).centres, example.boxes
        inside = (np.abs(found[:, None] - boxes[:, :2]) <= boxes[:, 2:] / 2).all(axis=2)
        matches = inside[linear_sum_assignment(inside, maximize=True)].sum()
        totals += matches, len(found), len(boxes), abs(len(found) - len(boxes))
    matched, detected, labels, miscounted = totals.tolist()
    return 2 * matched / (detected + labels), miscounted / labels


def _empty_patches(example: Example) -> Iterator[Array]:
    (height, width), boxes = example.bgr.shape[:2], example.boxes
    for top in range(0, height - _EMPTY_SIDE + 1, _EMPTY_SIDE):
        for left in range(0, width - _EMPTY_SIDE + 1, _EMPTY_SIDE):
            offsets = np.abs(boxes[:, :2] - _EMPTY_SIDE / 2 - (left, top))
            if (offsets > _EMPTY_SIDE / 2 + boxes[:, 2:]).any(axis=1).all():
                yield example.bgr[top : top + _EMPTY_SIDE, left : left + _EMPTY_SIDE]


def _speed(finder: Finder) -> Row:
    """All of ours, from pixels to centres, against the other's forward pass alone."""
    example = rendered_examples(1, np.random.default_rng(1000))[0]
    bgr = cv2.copyMakeBorder(
        example.bgr, 0, SIDE - len(example.bgr), 0, SIDE - example.bgr.shape[1], cv2.BORDER_REFLECT
    )
    blob, yardstick = cv2.dnn.blobFromImage(bgr, 1 / 255), Yardstick()
    with tempfile.TemporaryDirectory() as folder:
        yardstick.save(path := Path(folder, "yardstick.onnx"))
        theirs = Network(path)
    jobs = (lambda: finder.find(bgr, USUAL_SIZE), lambda: theirs(blob))
    ours, other = np.median([[_timed(job) for job in jobs] for _ in range(_TIMINGS)], axis=0)
    weights, work = yardstick.parameters / 1e6, 2 * yardstick.multiplications / 1e9
    size = f"{weights:.1f} M weights, {work:.1f} GFLOP"
    detail = f"{1e3 * ours:.0f} ms against {1e3 * other:.0f} ms ({size})"
    return Row(
        "a 640x640 frame: speed over a YOLO11n's", float(other / ours), "at least", 3, detail
    )


def _timed(job: Callable[[], object]) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began
