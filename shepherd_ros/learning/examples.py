"""Labelled frames to train on: a user's, and our own renderer's."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from shepherd_ros.analysis import photos
from shepherd_ros.core import documents
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.frames import ideal_lens
from shepherd_ros.core.geometry import Array, directions
from shepherd_ros.core.paddock import Site
from shepherd_ros.core.profile import Camera
from shepherd_ros.core.tasks import Pen
from shepherd_ros.core.values import Pose
from shepherd_ros.core.world import Breed
from shepherd_ros.perception.networks.aerial import USUAL_SIZE
from shepherd_ros.perception.projection import Projection
from shepherd_ros.sim.sensors import shapes
from shepherd_ros.sim.sensors.camera import SimulatedCamera

MAX_BYTES = 8_000_000_000  # of decoded pixels
_LARGEST_KEPT = 2.5 * USUAL_SIZE  # px


@dataclass(frozen=True)
class Example:
    bgr: Array
    #: Rows of centre and size, in pixels.
    boxes: Array

    @property
    def animal_size(self) -> float:
        sizes = np.sqrt(self.boxes[:, 2:].prod(axis=1))
        return max(2.0, float(np.median(sizes))) if len(sizes) else USUAL_SIZE


def read_examples(folder: Path, classes: Collection[int]) -> list[Example]:
    """An image with no label file is empty ground. With no `classes`, there must be only one."""
    if not (paths := photos.photos_in(folder)):
        raise InputError(f"{folder}: this is not a folder of images")
    files = [photos.label_file(path) for path in paths]
    labels = [photos.read_labels(file) if file.exists() else np.empty((0, 5)) for file in files]
    present = sorted({int(kind) for rows in labels for kind in rows[:, 0]})
    if len(present) > 1 and not classes:
        raise InputError(f"{folder}: it has classes {present}; name the flock's with --class")
    if not (wanted := [kind for kind in present if kind in (classes or present)]):
        raise InputError(f"{folder}: no animal is labelled; looked for files such as {files[0]}")
    examples, held = [], 0
    for path, rows in zip(paths, labels, strict=True):
        with documents.blaming(path):
            bgr = photos.read_photo(path)
        boxes = rows[np.isin(rows[:, 0], wanted), 1:] * np.tile(bgr.shape[1::-1], 2)
        example = Example(bgr, boxes)
        if (scale := _LARGEST_KEPT / example.animal_size) < 1:
            bgr = cv2.resize(bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            example = Example(bgr, boxes * scale)
        if (held := held + bgr.nbytes) > MAX_BYTES:
            raise InputError(f"{folder}: it is over the limit of {MAX_BYTES / 1e9:g} GB of pixels")
        examples.append(example)
    return examples


def rendered_examples(count: int, rng: np.random.Generator) -> list[Example]:
    """Loose and packed flocks from a drone's heights and tilts, beside a pen's walls."""
    breeds = [
        documents.load(Breed, documents.locate(name, "breeds")) for name in ("merino", "blackface")
    ]
    return [_rendered(breeds[index % 2], rng) for index in range(count)]


def _rendered(breed: Breed, rng: np.random.Generator) -> Example:
    tilt, reach = min(math.pi / 2, rng.uniform(0.65, 1.9)), rng.uniform(9, 24)
    camera = Camera(mount=(0, 0, 0), tilt=tilt, width=512, height=384, field_of_view=1.2, range=99)
    yaw = rng.uniform(0, math.tau)
    x, y = -reach * math.cos(tilt) * directions(np.array([yaw]))[0]
    pose = Pose(0.0, x, y, reach * math.sin(tilt), yaw)
    pen = Pen(centre=tuple(rng.uniform(-12, 12, 2)), size=(14, 14), mouth=4, facing=yaw * 3)
    site = Site(None, (), pen.walls)

    spread = rng.uniform(1.5, 6)
    places = rng.normal(0, spread, (int(rng.uniform(5, 160)), 2))
    headings = yaw * 7 + rng.normal(0, rng.uniform(0.2, 2), len(places))
    along = directions(headings)
    kept: list[int] = []
    for row in (site.limits.clearance(places) > 0.7).nonzero()[0].tolist():
        offsets = places[kept] - places[row]
        lengthways = np.maximum(abs(offsets @ along[row]), abs((offsets * along[kept]).sum(axis=1)))
        if ((offsets**2).sum(axis=1) - 0.78 * lengthways**2 > 0.44**2).all():
            kept.append(row)
    places, headings = places[kept], headings[kept]
    if rng.random() < 0.15:
        breed = replace(breed, coat=(95, 72, 55), face=(40, 34, 30))
    looks = rng.uniform(0.85, 1.1, len(kept)), rng.uniform(0.8, 1.08, len(kept))
    parts = shapes.place(shapes.animal_parts(breed), places, headings, *looks)
    bgr = SimulatedCamera(camera, site, rng).read(pose, parts).bgr

    project = Projection(camera, ideal_lens(camera), pose).to_pixels
    centres = project(places, 0.62) + 0.5
    length = np.abs(project(places + 0.5 * directions(headings), 0.62) + 0.5 - centres)
    width = np.abs(
        project(places + 0.25 * directions(headings + math.pi / 2), 0.62) + 0.5 - centres
    )
    boxes = np.hstack([centres, 2.3 * np.hypot(length, width)])
    inside = ((centres > 0) & (centres < bgr.shape[1::-1])).all(axis=1)
    hidden = site.solid.blocks(pose.position, places, pose.z, 0.75)
    return Example(bgr, boxes[inside & ~hidden])
