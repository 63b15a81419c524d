"""Between a camera's pixels and the ground."""

import cv2
import numpy as np

from shepherd_ros.core.frames import camera_frame
from shepherd_ros.core.geometry import Array, norm
from shepherd_ros.core.profile import Camera
from shepherd_ros.core.values import Image, Lens, Pose


class Projection:
    """For an undistorted image, over ground that is level under the robot."""

    def __init__(self, camera: Camera, lens: Lens, pose: Pose) -> None:
        self.eye, to_map = camera_frame(pose, camera)
        self._to_rays = to_map @ np.linalg.inv(lens.matrix)
        self._to_pixels = lens.matrix @ to_map.T

    def rays(self, pixels: Array) -> Array:
        return pixels @ self._to_rays[:, :2].T + self._to_rays[:, 2]

    def to_ground(self, pixels: Array, height: float, reach: float) -> Array:
        """Where each pixel's ray comes down to `height`, or its point at `reach` if farther."""
        rays = self.rays(pixels)
        lengths = (self.eye[2] - height) / np.maximum(-rays[:, 2], 1e-9)
        lengths = np.minimum(lengths, reach / np.maximum(norm(rays), 1e-9))
        return self.eye[:2] + rays[:, :2] * lengths[:, None]

    def from_plan(self, corner: Array, cell: float, height: float) -> Array:
        """The homography to the image from a plan at `height`, with `corner` as its first cell."""
        first = np.array([*corner, height]) - self.eye
        return self._to_pixels @ np.column_stack([(cell, 0, 0), (0, cell, 0), first])


class Undistorter:
    def __init__(self) -> None:
        self._made_for: tuple[object, ...] = ()
        self._maps: tuple[Array, ...] = ()

    def __call__(self, image: Image) -> Array:
        lens = image.lens
        if not any(lens.distortion):
            return image.bgr
        key = (lens.width, lens.height, lens.matrix.tobytes(), lens.distortion)
        if key != self._made_for:
            self._made_for = key
            self._maps = cv2.initUndistortRectifyMap(
                lens.matrix, np.array(lens.distortion), None, lens.matrix, key[:2], cv2.CV_16SC2
            )
        return cv2.remap(image.bgr, *self._maps, cv2.INTER_LINEAR)
