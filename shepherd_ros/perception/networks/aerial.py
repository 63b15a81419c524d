"""Our own network: a heat map of animals' centres, seen from above. See docs/detector.md."""

import cv2
import numpy as np
from scipy.ndimage import map_coordinates
from scipy.spatial import cKDTree
from scipy.special import expit

from shepherd_ros.core.geometry import Array, clamp
from shepherd_ros.core.values import Kind
from shepherd_ros.perception.networks.runtime import Network, Sightings, tiled

#: Each output cell has the heat of its four quarters, and then the log of an animal's size there.
STRIDE, CHANNELS = 4, 5
MULTIPLE = 16
USUAL_SIZE = 24.0  # px: the side of a square as large as an animal's box
# The heat of a peak: in a crowd; by itself; in a frame with none better; and beyond doubt.
THRESHOLD, _ALONE, SURE, _SURER = 0.36, 0.46, 0.61, 0.68
_COMPANY = 2.5  # animals' sizes
_TOLERATED = 1.35  # times larger or smaller than usual
_MOST_ENLARGED = 2.5
_FIRST_LOOK, _SMALLEST_LOOK = 1300, 280  # px along the longer side
_MOST_PIXELS = 40e6
_TILE, _MARGIN = 1024, 48
_SMOOTHING = 0.5  # cells
_APART, _RIDGE = 0.2, 0.7  # of an animal's size
_DIP = 0.93  # of the weaker peak
_ALONG = np.linspace(0.15, 0.85, 7)[:, None, None]


class AerialFinder:
    def __init__(self, network: Network) -> None:
        self._network = network

    def find(self, bgr: Array, animal_size: float | Array | None = None) -> Sightings:
        if isinstance(animal_size, np.ndarray):
            return self._in_bands(bgr, animal_size)
        found = self._sized(bgr, animal_size) if animal_size else self._searched(bgr)
        # The less sure it is of the best in a frame, the less it believes the rest.
        best = found.scores.max(initial=0.0)
        least = np.interp(best, (SURE, _SURER), (SURE, THRESHOLD))
        return Sightings(found.table[found.scores > least])

    def _sized(self, bgr: Array, animal_size: float) -> Sightings:
        scale = USUAL_SIZE / animal_size
        return self._at(bgr, min(1.0 if _near(scale, 1.0) else scale, _largest_scale(bgr)))

    def _searched(self, bgr: Array) -> Sightings:
        """Tries scales until it is sure of some animals, and then goes by their size."""
        longest, most = max(bgr.shape[:2]), _largest_scale(bgr)
        scale = first = min(1.0, _FIRST_LOOK / longest)
        found = self._at(bgr, scale)
        for other in first * np.array([0.5, 2, 0.25, 4]):
            if (found.scores > SURE).any():
                break
            if _SMALLEST_LOOK / longest <= other <= min(max(1.0, _FIRST_LOOK / longest), most):
                again = self._at(bgr, other)
                if (again.scores > _SURER).any():
                    found, scale = again, other
        for _ in range(2):
            size = typical_size(found)
            if not size or _near(wanted := min(USUAL_SIZE / size, most), scale):
                break
            found, scale = self._at(bgr, wanted), wanted
        return found

    def _in_bands(self, bgr: Array, sizes: Array) -> Sightings:
        """Each band of rows is seen at a scale that suits it."""
        rows, tables = sizes.nonzero()[0], [np.empty((0, 6))]
        octaves = np.log2(sizes[rows].clip(USUAL_SIZE / _MOST_ENLARGED))
        levels = np.floor(octaves - octaves.min(initial=np.inf))
        for band in (rows[levels == level] for level in np.unique(levels)):
            size = float(np.sqrt(sizes[band].min() * sizes[band].max()))
            top, bottom = max(0, band[0] - int(1.5 * size)), band[-1] + int(1.5 * size) + 1
            table = self._sized(bgr[top:bottom], size).table + np.array([0, top, 0, 0, 0, 0])
            tables.append(table[(table[:, 1] > band[0] - 1) & (table[:, 1] < band[-1] + 2)])
        return Sightings(_without_weaker(np.vstack(tables), _APART))

    def _at(self, bgr: Array, scale: float) -> Sightings:
        shape = np.array(bgr.shape[1::-1])
        size = np.maximum(1, (shape * scale).round().astype(int))
        if scale != 1:
            how = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
            bgr = cv2.resize(bgr, size.tolist(), interpolation=how)
        table = _without_weaker(tiled(bgr, _TILE, _MARGIN, self._peaks), _APART)
        gaps = cKDTree(table[:, :2]).query(table[:, :2], k=[2])[0][:, 0]
        table = table[(table[:, 4] > _ALONE) | (gaps < _COMPANY * table[:, 2])]
        table[:, :4] *= np.tile(shape / size, 2)
        return Sightings(table)

    def _peaks(self, bgr: Array) -> Array:
        height, width = bgr.shape[:2]
        padding = 0, -height % MULTIPLE, 0, -width % MULTIPLE
        padded = cv2.copyMakeBorder(bgr, *padding, cv2.BORDER_CONSTANT)
        maps = self._network(cv2.dnn.blobFromImage(padded, 1 / 255))[0]
        heat = unfolded(maps[:4])[: (height + 1) // 2, : (width + 1) // 2]
        heat = cv2.GaussianBlur(heat, (0, 0), _SMOOTHING)
        peaks = (heat >= cv2.dilate(heat, None)) & (heat > np.log(THRESHOLD / (1 - THRESHOLD)))
        rows, columns = peaks.nonzero()
        # The middle of the heat round a peak is finer than its cell.
        down, across = np.mgrid[-1:2, -1:2].reshape(2, -1)
        around = np.pad(heat, 1, mode="edge")[
            rows[:, None] + down + 1, columns[:, None] + across + 1
        ]
        weights = expit(around) ** 3
        shifts = weights @ np.column_stack([across, down]) / weights.sum(axis=1, keepdims=True)
        centres = (np.column_stack([columns, rows]) + shifts + 0.5) * (STRIDE / 2)
        sizes = USUAL_SIZE * np.exp(maps[4, rows // 2, columns // 2].clip(-2, 2))
        kinds = np.full(len(rows), Kind.ANIMAL.value)
        table = np.column_stack([centres, sizes, sizes, expit(heat[peaks]), kinds])
        return _without_weaker(table, _RIDGE, heat)


def typical_size(found: Sightings) -> float | None:
    sure = found.sizes[found.scores > SURE]
    return clamp(float(np.median(np.sqrt(sure.prod(axis=1)))), 1.0, 1e4) if len(sure) else None


def unfolded(quarters: Array) -> Array:
    _, rows, columns = quarters.shape
    return quarters.reshape(2, 2, rows, columns).transpose(2, 0, 3, 1).reshape(2 * rows, -1)


def _largest_scale(bgr: Array) -> float:
    return min(_MOST_ENLARGED, float(np.sqrt(_MOST_PIXELS / bgr[..., 0].size)))


def _near(a: float, b: float) -> bool:
    return 1 / _TOLERATED < a / b < _TOLERATED


def _without_weaker(table: Array, share: float, heat: Array | None = None) -> Array:
    """Two peaks within this share of their size are one, unless the heat dips between them."""
    reach, centres, scores = share * table[:, 2], table[:, :2], table[:, 4]
    first, second = cKDTree(centres).query_pairs(reach.max(initial=0), output_type="ndarray").T
    apart = centres[second] - centres[first]
    same = np.hypot(*apart.T) < (reach[first] + reach[second]) / 2
    weaker = np.where(scores[first] < scores[second], first, second)
    if heat is not None:
        between = (centres[first] + _ALONG * apart) / (STRIDE / 2) - 0.5
        levels = map_coordinates(heat, [between[..., 1], between[..., 0]], order=1, mode="nearest")
        same &= expit(levels.min(axis=0)) > _DIP * scores[weaker]
    return np.delete(table, weaker[same], axis=0)
