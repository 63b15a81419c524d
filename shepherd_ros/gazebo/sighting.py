"""Judges a robot's tracks against the truth. This is part of the referee."""

import math

import numpy as np

from shepherd_ros.core.frames import camera_frame, ideal_lens, sensor_frame
from shepherd_ros.core.geometry import Array, centroid, directions, distance, norm
from shepherd_ros.core.mission import Mission
from shepherd_ros.core.terrain import ground_height
from shepherd_ros.core.values import Pose, Tracks

CENTROID_TOLERANCE, COUNT_TOLERANCE = 0.5, 0.1
_DISC = np.sqrt((np.arange(12) + 0.5) / 12)[:, None] * directions(2.4 * np.arange(12))
_ALONG = np.linspace(0.05, 0.95, 12)[:, None, None]


def in_view(mission: Mission, pose: Pose, animals: Array, headings: Array) -> Array:
    """Which are within the main sensor's range and frame, with at least half the trunk unhidden."""
    profile, body, terrain = mission.profile, mission.body, mission.site.terrain
    datum = ground_height(terrain, pose.position[None])[0]
    centres = np.column_stack(
        [animals, ground_height(terrain, animals) - datum + 0.68 * body.height]
    )
    if profile.lidar:
        eye, _ = sensor_frame(pose, profile.lidar.mount)
        framed = norm(animals - eye[:2]) < profile.lidar.range
    else:
        assert profile.camera
        eye, to_map = camera_frame(pose, profile.camera)
        lens = ideal_lens(profile.camera)
        seen = (centres - eye) @ to_map @ lens.matrix.T
        pixels = seen[:, :2] / np.maximum(seen[:, 2:], 1e-6)
        framed = ((pixels >= 0) & (pixels < (lens.width, lens.height))).all(axis=1)
        framed &= (seen[:, 2] > 0) & (norm(animals - eye[:2]) < profile.camera.range)

    # Each trunk's frame, scaled so that the trunk is the unit sphere.
    ahead = np.column_stack([directions(headings), np.zeros(len(animals))])
    axes = np.stack([ahead, np.cross((0, 0, 1), ahead), np.broadcast_to((0, 0, 1), ahead.shape)], 1)
    to_sphere = axes / np.array([body.length / 2, body.width / 2, 0.3 * body.height])[:, None]
    eyes = np.einsum("nij,nj->ni", to_sphere, eye - centres)
    visible = np.zeros(len(animals), dtype=bool)
    for i in framed.nonzero()[0]:
        across = np.linalg.svd(eyes[i, None])[2][1:]  # two directions square to the line of sight
        targets = centres[i] + _DISC @ across @ np.linalg.inv(to_sphere[i]).T
        rays = np.einsum("nij,kj->nki", to_sphere, targets - eye)
        nearest = np.clip(-(rays * eyes[:, None]).sum(-1) / (rays * rays).sum(-1), 0, 1)
        struck = (np.linalg.norm(eyes[:, None] + nearest[..., None] * rays, axis=-1) < 1) & (
            nearest < 1
        )
        struck[i] = False
        hidden = struck.any(axis=0)
        hidden |= mission.site.solid.blocks(eye[:2], targets[:, :2], eye[2], 0.68 * body.height)
        path = (eye + _ALONG * (targets - eye)).reshape(-1, 3)
        hidden |= (
            (ground_height(terrain, path[:, :2]) - datum > path[:, 2])
            .reshape(len(_ALONG), -1)
            .any(axis=0)
        )
        visible[i] = hidden.mean() <= 0.5
    return visible


class SightingScore:
    def __init__(self, mission: Mission) -> None:
        self._mission = mission
        self._frames: list[tuple[float, float, float, float]] = []

    def judge(self, pose: Pose, animals: Array, headings: Array, tracks: Tracks) -> None:
        """Tracks detected in this very frame are set against the animals in view."""
        truth = animals[in_view(self._mission, pose, animals, headings)]
        if len(truth):
            found = tracks.positions[tracks.unseen < 0.1]
            self._frames.append((*_errors(found, truth), *_errors(tracks.positions, animals)))

    def result(self) -> dict[str, float]:
        if not self._frames:
            return {"frames": 0}
        centroids, counts, all_centroids, all_counts = np.array(self._frames).T
        figures = {
            "frames": len(self._frames),
            "centroid_within_0.5_m": np.mean(centroids <= CENTROID_TOLERANCE),
            "count_within_10_percent": np.mean(counts <= COUNT_TOLERANCE + 1e-9),
            "centroid_error_median_m": np.median(centroids),
            "count_error_median": np.median(counts),
            "whole_flock_centroid_error_median_m": np.median(all_centroids),
            "whole_flock_count_error_median": np.median(all_counts),
        }
        return {name: round(min(float(value), 1e6), 3) for name, value in figures.items()}


def _errors(found: Array, truth: Array) -> tuple[float, float]:
    offset = distance(centroid(found), centroid(truth)) if len(found) else math.inf
    return offset, abs(len(found) - len(truth)) / len(truth)
