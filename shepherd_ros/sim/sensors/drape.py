"""An aerial picture laid over level ground, as a camera sees it."""

import math
from functools import cached_property

import cv2
import numpy as np

from shepherd_ros.analysis.imagery import AerialPicture
from shepherd_ros.core.geometry import Array
from shepherd_ros.sim.compiled import kernel

_COARSEST = 16  # px


class Drape(AerialPicture):
    @cached_property
    def _halvings(self) -> list[Array]:
        levels = [self.bgr]
        while min(levels[-1].shape[:2]) >= 2 * _COARSEST:
            levels.append(
                cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            )
        return [cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA).view(np.uint32)[..., 0] for bgr in levels]

    def plan(self, centre: Array, size: tuple[int, int], metres_per_pixel: float) -> Array:
        """From straight above, as RGB."""
        pixels = np.empty(size[::-1], np.uint32)
        rays = np.diag([1.0, -1, -1])
        rays[:2, 2] = (1 - size[0]) / 2, (size[1] - 1) / 2
        self.draw(pixels, np.array([*centre, metres_per_pixel]), rays)
        return cv2.cvtColor(pixels.view(np.uint8).reshape(*pixels.shape, 4), cv2.COLOR_BGRA2RGB)

    def draw(self, pixels: Array, origin: Array, rays: Array) -> None:
        """Fills the rows that are below the horizon. `rays` takes a pixel to its ray in the map."""
        down = -(rays[2, 1] * np.arange(len(pixels)) + rays[2, 2])
        rows = (down >= 1e-3).nonzero()[0]
        reach = origin[2] / down[rows]
        # Far ground is drawn from a reduced copy, or it would sparkle as no lens lets it.
        texels = reach * math.hypot(*rays[:2, 0]) / self.metres_per_pixel
        levels = np.log2(1.4 * texels.clip(1)).astype(int).clip(0, len(self._halvings) - 1)
        lefts = origin[:2] + reach[:, None] * (rows[:, None] * rays[:2, 1] + rays[:2, 2])
        for level in np.unique(levels):
            texture, these = self._halvings[level], levels == level
            scale = np.array(texture.shape[::-1]) / self.span * (1, -1)
            starts = (lefts[these] - self.corner) * scale - 0.5
            _draw_rows(
                pixels, rows[these], starts, reach[these, None] * rays[:2, 0] * scale, texture
            )


@kernel
def _mirrored(x: float, size: int) -> tuple[int, int]:
    """A texel, and the way from it to the next in 256ths."""
    x += 0.5
    x = size - abs(size - (x - 2 * size * np.floor(x * (0.5 / size)))) - 0.5
    fixed = int(256 * min(max(x, 0.0), size - 1.01))
    return fixed >> 8, fixed & 255


@kernel
def _between(first: int, second: int, share: int) -> int:
    a, b = np.int64(first), np.int64(second)
    outer = ((a & 0xFF00FF) * (256 - share) + (b & 0xFF00FF) * share) >> 8
    inner = ((a & 0xFF00) * (256 - share) + (b & 0xFF00) * share) >> 8
    return int((outer & 0xFF00FF) | (inner & 0xFF00))


@kernel
def _draw_rows(pixels: Array, rows: Array, starts: Array, steps: Array, texture: Array) -> None:
    height, width = texture.shape
    for k in range(len(rows)):
        for u in range(pixels.shape[1]):
            x, across = _mirrored(starts[k, 0] + u * steps[k, 0], width)
            y, down = _mirrored(starts[k, 1] + u * steps[k, 1], height)
            upper = _between(texture[y, x], texture[y, x + 1], across)
            lower = _between(texture[y + 1, x], texture[y + 1, x + 1], across)
            pixels[rows[k], u] = _between(upper, lower, down)
