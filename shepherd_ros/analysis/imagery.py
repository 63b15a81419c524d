"""Reads a scenario's aerial picture, and lays it on the map."""

import base64
import functools
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from shepherd_ros.analysis.photo_tags import read_tags
from shepherd_ros.analysis.photos import read_photo
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.files import blaming
from shepherd_ros.core.geometry import Array
from shepherd_ros.core.map_frame import MapFrame
from shepherd_ros.core.paddock import Paddock
from shepherd_ros.core.schema import Point
from shepherd_ros.scenario.elevation import geotiff
from shepherd_ros.scenario.world import Imagery

_SMALLEST, _LARGEST = 16, 8192  # px along a side
_SURROUNDINGS = 40.0  # m beyond the boundary
_BACKDROP, _ROUND_THE_EDGE = 1800, 30.0  # px; m
_NO_SCALE = "it does not say where it is or how large, so give imagery.metres_per_pixel"


@dataclass(frozen=True, eq=False)
class AerialPicture:
    """North is up. Past its edges the picture is mirrored, without end."""

    bgr: Array
    metres_per_pixel: float
    #: Of its top left corner.
    corner: Point = (0.0, 0.0)

    @property
    def span(self) -> Array:
        return np.array(self.bgr.shape[1::-1]) * self.metres_per_pixel

    def between(self, low: Array, high: Array, pixels: int) -> Array:
        """The ground between two corners as RGB, with `pixels` along its longer side."""
        scale = float((high - low).max()) / pixels
        size = np.maximum(1, (high - low) / scale).round().astype(int).tolist()
        kept = np.maximum(2, self.span / max(scale, self.metres_per_pixel)).round()
        bgr = cv2.resize(self.bgr, kept.astype(int).tolist(), interpolation=cv2.INTER_AREA)
        per_metre = kept / self.span
        first = np.array([low[0] - self.corner[0], self.corner[1] - high[1]]) + scale / 2
        warp = np.column_stack([np.diag(scale * per_metre), (first * per_metre - 0.5) % (2 * kept)])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(bgr, warp, size, None, flags, cv2.BORDER_REFLECT)[..., ::-1]


def backdrop(paddock: Paddock, imagery: Imagery) -> dict[str, Any]:
    """For behind a page's map, with its south-west and north-east corners."""
    low = np.min(paddock.boundary, axis=0) - _ROUND_THE_EDGE
    high = np.max(paddock.boundary, axis=0) + _ROUND_THE_EDGE
    rgb = picture_over(paddock, imagery).between(low, high, _BACKDROP)
    jpeg = base64.b64encode(cv2.imencode(".jpg", rgb[..., ::-1])[1].tobytes()).decode()
    return {"low": low.round(2).tolist(), "high": high.round(2).tolist(), "jpeg": jpeg}


def picture_over(paddock: Paddock, imagery: Imagery) -> AerialPicture:
    with blaming(f"imagery: {imagery.file}"):
        return _read(imagery, paddock, Path(imagery.file).stat().st_mtime_ns)


@functools.lru_cache(maxsize=1)
def _read(imagery: Imagery, paddock: Paddock, _changed: int) -> AerialPicture:
    path, scale = Path(imagery.file), imagery.metres_per_pixel
    low, high = np.min(paddock.boundary, axis=0), np.max(paddock.boundary, axis=0)
    if not scale and path.suffix.lower() in (".tif", ".tiff"):
        return _georeferenced(path, paddock, low - _SURROUNDINGS, high + _SURROUNDINGS)
    bgr = read_photo(path)
    if min(bgr.shape[:2]) < _SMALLEST:
        raise InputError(f"it is under {_SMALLEST} pixels across")
    if not (scale := scale or read_tags(path).metres_per_pixel):
        raise InputError(_NO_SCALE)
    return AerialPicture(bgr, scale, (low[0], high[1]))


def _georeferenced(path: Path, paddock: Paddock, low: Array, high: Array) -> AerialPicture:
    """Only the part round the paddock is read, so a whole farm's orthophoto may be given."""
    crs = MapFrame.of(paddock).definition
    with geotiff(path) as source:
        from rasterio import Affine
        from rasterio.enums import ColorInterp, Resampling
        from rasterio.vrt import WarpedVRT

        if not source.crs:
            raise InputError(_NO_SCALE)
        if not paddock.origin:
            raise InputError("to place it, use a paddock file, or set paddock.origin")
        with WarpedVRT(source, crs=crs) as whole:
            scale = max(whole.res[0], float((high - low).max()) / _LARGEST)
        width, height = (max(_SMALLEST, math.ceil(side / scale)) for side in high - low)
        grid = Affine(scale, 0, low[0], 0, -scale, high[1])
        frame = {"crs": crs, "transform": grid, "width": width, "height": height}
        alpha = ColorInterp.alpha not in source.colorinterp and source.nodata is None
        with WarpedVRT(source, resampling=Resampling.average, add_alpha=alpha, **frame) as part:
            bands = part.read((3, 2, 1) if source.count >= 3 else (1, 1, 1))
            shown = part.dataset_mask() > 0
    if not shown.any():
        raise InputError("it shows none of the paddock")
    bgr = np.ascontiguousarray(bands.transpose(1, 2, 0))
    if bgr.dtype != np.uint8:
        white = max(float(np.percentile(bgr[shown][::17], 99.9)), 1e-9)
        bgr = (np.nan_to_num(bgr) * np.float32(255 / white)).clip(0, 255).astype(np.uint8)
    bgr[~shown] = np.median(bgr[shown][::17], axis=0)
    return AerialPicture(bgr, scale, (low[0], high[1]))
