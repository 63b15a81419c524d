"""A drone's video of a simulated run, with the truth to check its analysis against."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from shepherd_ros.core.frames import ideal_lens
from shepherd_ros.core.geometry import Array, centroid, distance
from shepherd_ros.core.profile import Camera
from shepherd_ros.core.scenario import Scenario
from shepherd_ros.core.values import Pose
from shepherd_ros.perception.projection import Projection
from shepherd_ros.perception.shape import convex_hull
from shepherd_ros.sim.sensors import shapes
from shepherd_ros.sim.sensors.camera import SimulatedCamera

FIELD_OF_VIEW = 1.3  # rad
RATE = 10  # Hz, as the world steps


class Truth(NamedTuple):
    #: The gate's pixel in the first frame.
    gate: Array
    hull_areas: Array
    gate_distances: Array


def film(
    scenario: Scenario,
    flock: list[tuple[Array, Array]],
    path: Path,
    height: float,
    width: int,
    tilt: float = math.pi / 2,
) -> Truth:
    """`flock` is positions and headings. The camera sways, turns and climbs as it follows them."""
    camera = Camera(
        mount=(0, 0, 0),
        tilt=tilt,
        width=width,
        height=width * 3 // 4,
        field_of_view=FIELD_OF_VIEW,
        range=200,
    )
    rng, gate = np.random.default_rng(scenario.seed), np.array(scenario.home)
    renderer, body = (
        SimulatedCamera(camera, scenario.site, rng),
        shapes.animal_parts(scenario.breed),
    )
    looks = rng.uniform(0.88, 1.06, (2, len(flock[0][0])))
    video = cv2.VideoWriter(
        str(path), cv2.VideoWriter_fourcc(*"mp4v"), RATE, (camera.width, camera.height)
    )
    for index, (positions, headings) in enumerate(flock):
        t = index / RATE
        yaw, z = 1.5 + 0.4 * math.sin(t / 5), height * (1 + 0.08 * math.sin(t / 4))
        sway = 0.08 * height * np.array([math.sin(t / 2.5), 0.5 * math.sin(t / 3.5)])
        back = z / math.tan(tilt) * np.array([math.cos(yaw), math.sin(yaw)])
        x, y = (positions.min(axis=0) + positions.max(axis=0)) / 2 + sway - back
        pose = Pose(t, x, y, z, yaw)
        if not index:
            pixel = Projection(camera, ideal_lens(camera), pose).to_pixels(gate[None], 0.0)[0] + 0.5
        video.write(renderer.read(pose, shapes.place(body, positions, headings, *looks)).bgr)
    video.release()
    areas = [convex_hull(positions)[1] for positions, _ in flock]
    return Truth(pixel, np.array(areas), np.array([distance(centroid(p), gate) for p, _ in flock]))
