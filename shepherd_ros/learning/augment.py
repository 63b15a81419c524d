"""Crops of labelled frames, changed to look like flights that we do not have."""

import math

import cv2
import numpy as np

from shepherd_ros.core.geometry import Array, directions
from shepherd_ros.learning.examples import Example
from shepherd_ros.perception.networks.aerial import STRIDE, USUAL_SIZE

CROP = 128  # px
_CELL = STRIDE // 2
_SPREAD = 0.15  # of a box's side: the width of the heat round its centre
_LEAST_SPREAD = 1.3  # px
_CELLS = (np.arange(CROP // _CELL, dtype=np.float32) + 0.5) * _CELL


def training_crop(example: Example, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """An image; and at half its size, the heat and the log of the nearest animal's size."""
    if rng.random() < 0.01:  # a broken link gives static
        side = int(CROP * rng.uniform(0.4, 1.2))
        static = cv2.resize(rng.integers(0, 256, (side, side, 3), np.uint8), (CROP, CROP))
        return static, *_targets(np.empty((0, 2)), np.empty((0, 2, 2)))[:2]
    boxes, shape = example.boxes, np.array(example.bgr.shape[1::-1])
    on_animal = len(boxes) and rng.random() < 0.75
    middle = boxes[rng.integers(len(boxes)), :2] if on_animal else rng.random(2) * shape
    size = USUAL_SIZE * math.exp(
        rng.normal(0, 0.28) if rng.random() < 0.8 else rng.uniform(-1, 1.1)
    )
    # Mostly wider, since our real frames were squeezed from 16:9 into squares.
    stretch = math.exp(rng.uniform(-0.1, 0.33))
    angle = rng.integers(4) * math.pi / 2 + (rng.random() < 0.5) * rng.uniform(-0.8, 0.8)
    cos, sin, flip = math.cos(angle), math.sin(angle), rng.choice((-1, 1))
    turn = np.array([[cos, -sin], [sin, cos]]) @ np.diag([flip * stretch, 1 / stretch])
    linear = turn * (size / example.animal_size)
    shift = rng.uniform(0.15, 0.85, 2) * CROP - linear @ middle

    def warped(image: Array) -> Array:
        # Drawn at twice the size where it shrinks much, or fine grass would alias.
        over = 2 if size < 0.7 * example.animal_size else 1
        matrix = np.column_stack([over * linear, over * (shift + linear.sum(axis=1) / 2) - 0.5])
        image = cv2.warpAffine(image, matrix, (over * CROP, over * CROP))
        return cv2.resize(image, (CROP, CROP), interpolation=cv2.INTER_AREA)

    centres = boxes[:, :2] @ linear.T + shift
    near = (np.abs(centres - CROP / 2) < CROP / 2 + size).all(axis=1)
    axes = linear * boxes[near, None, 2:]
    heat, log_sizes, nearness = _targets(centres[near], axes)
    image = warped(example.bgr)
    return _restyled(image, cv2.resize(nearness, (CROP, CROP)), size, rng), heat, log_sizes


def _targets(centres: Array, axes: Array) -> tuple[Array, Array, Array]:
    """`axes` has each box's two sides as columns. Last comes a mask of roughly where boxes are."""
    if not len(centres):
        nothing = np.zeros((len(_CELLS), len(_CELLS)), np.float32)
        return nothing, nothing, nothing
    sizes = np.sqrt(np.abs(np.linalg.det(axes))).clip(2)
    # A long ridge of heat would have more than one peak.
    axes = (
        axes * np.minimum(1, sizes[:, None] / (np.hypot(*axes.transpose(1, 0, 2)) + 1e-6))[:, None]
    )
    spreads = _SPREAD**2 * axes @ axes.transpose(0, 2, 1) + _LEAST_SPREAD**2 * np.eye(2)
    (a, b), (_, c) = np.linalg.inv(spreads).astype(np.float32).transpose(1, 2, 0)[..., None, None]
    across = _CELLS - centres[:, 0, None, None].astype(np.float32)
    down = _CELLS[:, None] - centres[:, 1, None, None].astype(np.float32)
    squared = a * across**2 + 2 * b * across * down + c * down**2
    least = squared.min(axis=0)
    log_sizes = np.log(sizes / USUAL_SIZE).astype(np.float32)[squared.argmin(axis=0)]
    return np.exp(-np.minimum(least, 60) / 2), log_sizes, (least < 14).astype(np.float32)


def _restyled(bgr: Array, boxed: Array, size: float, rng: np.random.Generator) -> Array:
    image, blank = bgr.astype(np.float32), bgr.max(axis=2) == 0
    blue, green, _ = cv2.split(image)
    if rng.random() < 0.15 and (sample := blue[(boxed == 0) & ~blank][::7]).size > 50:
        # Dark fleeces: whatever in a box is whiter than the ground.
        ground = np.percentile(sample, 90)
        fleece = (((blue - ground) / 25).clip(0, 1) * boxed)[..., None]
        shade = rng.uniform(0.22, 0.65) * np.array([rng.uniform(0.55, 1), rng.uniform(0.8, 1), 1])
        image *= 1 + cv2.blur(fleece, (2, 2))[..., None] * (shade.astype(np.float32) - 1)
    if rng.random() < 0.3:  # dry ground: grass goes to straw, or to red earth
        grass = ((green - blue) / (0.3 * green + 1)).clip(0, 1) * rng.uniform(0.5, 1)
        straw = np.array([rng.uniform(0.55, 0.85), 1, rng.uniform(1.05, 1.4)], np.float32)
        dry = cv2.transform(green[..., None], straw[:, None] * np.float32(rng.uniform(0.9, 1.35)))
        image += grass[..., None] * (dry - image)
    if rng.random() < 0.2:
        _strew_stones(image, boxed, size, rng)
    if rng.random() < 0.15:
        _build_fence(image, boxed, size, rng)
    if rng.random() < 0.08:  # as a thermal camera sees
        image = cv2.cvtColor(cv2.GaussianBlur(image[..., 0], (0, 0), 0.9), cv2.COLOR_GRAY2BGR)
        image = image * rng.uniform(0.6, 1) + rng.uniform(0, 50)
    else:
        saturation = rng.uniform(0.55, 1.35)
        mix = saturation * np.eye(3) + (1 - saturation) / 3
        image = cv2.transform(image, mix * np.exp(rng.normal(0, 0.06, (3, 1)) + rng.normal(0, 0.2)))
        image += rng.uniform(-15, 25)
    if (blur := rng.random()) < 0.25:  # a smaller frame, enlarged
        side = int(CROP * rng.uniform(0.4, 0.75))
        small = cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)
        image = cv2.resize(small, (CROP, CROP), interpolation=cv2.INTER_CUBIC)
    elif blur < 0.4:  # shaken, or out of focus
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, 1.8), sigmaY=rng.uniform(0.3, 1.8))
    if rng.random() < 0.1:  # a sensor in poor light
        image += rng.standard_normal(image.shape, np.float32) * rng.uniform(2, 22)
    bgr = image.clip(0, 255).astype(np.uint8)
    if rng.random() < 0.15:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.uniform(30, 85))]
        bgr = cv2.imdecode(cv2.imencode(".jpg", bgr, quality)[1], cv2.IMREAD_COLOR)
    bgr[blank] = 0  # past the frame's edge, as the detector pads it
    return bgr


def _strew_stones(image: Array, boxed: Array, size: float, rng: np.random.Generator) -> None:
    stones = image.copy()
    for _ in range(rng.integers(2, 14)):
        corners = rng.integers(4, 8)
        angles = (np.arange(corners) + rng.uniform(0, 0.9, corners)) * (math.tau / corners)
        radii = size * math.exp(rng.uniform(-2.6, -0.8)) * rng.uniform(0.55, 1.15, (corners, 1))
        outline = (rng.random(2) * CROP + directions(angles) * radii).astype(np.int32)
        grey = rng.uniform(100, 220) * np.array([rng.uniform(0.85, 1), 1, rng.uniform(1, 1.08)])
        cv2.fillPoly(stones, [outline + 1], (0.3 * grey).tolist())
        cv2.fillPoly(stones, [outline], grey.tolist())
        cv2.fillPoly(
            stones, [outline[: corners // 2 + 1]], (rng.uniform(0.7, 0.95) * grey).tolist()
        )
    change = (stones - image) * (1 + 0.15 * rng.standard_normal((CROP, CROP, 1), np.float32))
    image += cv2.GaussianBlur(change, (3, 3), 0.6) * (1 - boxed[..., None])


def _build_fence(image: Array, boxed: Array, size: float, rng: np.random.Generator) -> None:
    """Its panels, between posts, are as large as dark sheep in a row."""
    fence, middle = image.copy(), rng.uniform(0.2, 0.8, 2) * CROP
    along, up = (
        directions(rng.uniform(0, math.tau, 2))
        * size
        * rng.uniform((0.8, 0.3), (2.5, 1.3))[:, None]
    )
    timber = rng.uniform(50, 190) * np.array([rng.uniform(0.35, 1), rng.uniform(0.7, 1), 1])
    first, last = rng.integers(-12, 1), rng.integers(1, 12)
    feet = middle + np.arange(first, last + 1)[:, None] * along
    for rise, shade in ((-0.4 * up, 0.3), (up, 1.0)):  # its shadow, and itself
        outline = np.array([feet[0], feet[-1], feet[-1] + rise, feet[0] + rise], np.int32)
        cv2.fillPoly(fence, [outline], (shade * timber).tolist())
    posts = np.stack([feet, feet + 1.1 * up], axis=1).astype(np.int32)
    cv2.polylines(
        fence,
        list(posts),
        False,
        (rng.uniform(0.3, 0.7) * timber).tolist(),
        int(rng.integers(1, 4)),
    )
    image += cv2.GaussianBlur(fence - image, (3, 3), 0.6) * (1 - boxed[..., None])
