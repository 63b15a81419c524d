"""Finds and follows animals in the frames of a camera whose own place is not known."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np

from shepherd_ros.analysis.choosing import DOUBTFUL_SHARE, STEEP, Chooser
from shepherd_ros.analysis.options import Options
from shepherd_ros.analysis.photo_tags import LOWEST
from shepherd_ros.analysis.sources.annotation import Annotator
from shepherd_ros.analysis.sources.steadying import Steadier
from shepherd_ros.analysis.subject import Moment, Subject
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.geometry import Array, to_complex, to_points
from shepherd_ros.core.grouping import chained
from shepherd_ros.core.mission import BODY_SIZES
from shepherd_ros.core.values import Kind
from shepherd_ros.perception.detectors.camera import BOX_SIDE, MIDDLE
from shepherd_ros.perception.detectors.networks.aerial import SURE, typical_size
from shepherd_ros.perception.detectors.networks.catalogue import COCO
from shepherd_ros.perception.detectors.networks.runtime import Sightings
from shepherd_ros.perception.tracking.tracker import Tracker

_SHEEP = BODY_SIZES["sheep"]
_SEARCH_PERIOD = 2.0  # s between looks at other scales, while none is in view
_BRIDGED = 0.35  # s for which one that was missed is still counted
_TRUSTED_AFTER = 3  # frames
_BESIDE = 2.5  # m
_FLATTEST_RAY = 0.05


class Footage:
    def __init__(
        self,
        subject: Subject,
        options: Options,
        samples: list[Array],
        height: Callable[[float], float] | None = None,
        zoom: Callable[[float], float] | None = None,
    ) -> None:
        """`samples` are frames that show the view.

        `height` and `zoom` are by time. Without them, the ground's apparent size shows any climb.
        """
        if options.scale and options.height:
            raise InputError("give --scale or --height, and not both")
        for name in ("height", "tilt"):
            if getattr(options, name) and not options.fov:
                raise InputError(f"--{name} needs --fov, the field of view across the frame")
        self._subject, self._options, self._height = subject, options, height
        airborne = bool(options.scale or (options.tilt and options.tilt > STEEP))
        name, self._finder, doubts = Chooser(options.detector).choose(samples, airborne)
        subject.notes += [f"This video: {doubt}." for doubt in doubts]
        if name == COCO and not options.tilt:
            subject.notes.append("From the side, areas and distances are not those on the ground.")
        subject.counted, subject.units = (
            True,
            "m" if options.scale or options.height or height else "px",
        )
        self._steadier, self._tracker = Steadier(self._level), Tracker(memory=2.0)
        #: In pixels: the lens of the first frame, through which levelled ones are seen, and now.
        self._shape, self._focal, self._zoomed = np.zeros(2), 1.0, 1.0
        self._at_start = 1.0
        self._zoom = zoom or (lambda t: 1.0)
        self._size: float | None = None
        self._searched_at = -math.inf
        #: Metres a levelled pixel: in the first frame, and now. In pixels, a sheep's size gives it.
        self._first_scale = self._scale = options.scale or 0.0
        #: Where the camera is over the ground, in the steadier's units and in ours.
        self._shift = self._place = 0j
        self._ages: dict[int, int] = {}
        self._frames = self._sightings = self._doubtful = 0

    def moments(
        self, frames: Iterator[tuple[float, Array]], rate: float, folder: Path
    ) -> Iterator[Moment]:
        too_low = 0
        with Annotator(folder / "annotated.mp4", rate, self._subject) as annotator:
            for t, bgr in frames:
                if self._height and self._height(t) < LOWEST:
                    too_low += 1
                    continue
                if not self._frames:
                    self._begin(t, bgr)
                self._follow_zoom(t)
                found = self._find(t, bgr)
                self._steadier.follow(bgr, found)
                moment = self._track(t, found)
                gate = (
                    self._subject.gate and self._to_pixels(np.array([self._subject.gate]), 0.0)[0]
                )
                annotator.add(bgr, moment, self._to_pixels(moment.positions, 1.0), gate, self._size)
                yield moment
        if too_low and not self._frames:
            raise InputError(f"its log never has the camera above {LOWEST:g} m; give --height")
        notes = {
            f"{too_low} frames from under {LOWEST:g} m were left out, as if cut.": too_low,
            f"The ground could not be followed in {self._steadier.lost} frames, and there the "
            "camera was taken to be still.": self._steadier.lost,
            "The detector doubted much of what it found, so check the count against "
            "annotated.mp4.": self._doubtful > DOUBTFUL_SHARE * self._sightings,
        }
        self._subject.notes += [note for note, count in notes.items() if count]

    def _begin(self, t: float, bgr: Array) -> None:
        options, subject = self._options, self._subject
        self._shape = np.array(bgr.shape[1::-1], float)
        self._at_start = self._shape[0] / 2 / math.tan((options.fov or 1.2) / 2)
        self._focal = self._zoomed = self._at_start * self._zoom(t)
        if height := self._height(t) if self._height else options.height:
            self._first_scale = self._scale = height / self._focal
        if subject.gate:
            ground = self._steadier.to_ground(np.array([subject.gate]))
            subject.gate = tuple(self._in_units(ground, 0.0)[0].tolist())

    def _follow_zoom(self, t: float) -> None:
        before, self._zoomed = self._zoomed, self._at_start * self._zoom(t)
        if (factor := self._zoomed / before) != 1:
            self._size = self._size and factor * self._size
            self._steadier.magnify(factor)

    def _find(self, t: float, bgr: Array) -> Sightings:
        searching = t - self._searched_at > _SEARCH_PERIOD
        guess = self._size or BOX_SIDE * _SHEEP.length / (
            self._scale * self._focal / self._zoomed or 50 / self._shape[0]
        )
        found = self._finder.find(bgr, None if searching else guess).of(Kind.ANIMAL)
        if size := typical_size(found):
            self._size = size if searching or not self._size else 0.8 * self._size + 0.2 * size
        self._sightings += len(found)
        self._doubtful += int((found.scores <= SURE).sum())
        self._searched_at = t if size or searching else self._searched_at
        return found

    def _track(self, t: float, found: Sightings) -> Moment:
        steadier = self._steadier
        self._frames += 1
        if self._subject.units == "px" and not self._first_scale and len(found):
            self._first_scale = (
                BOX_SIDE * _SHEEP.length / float(np.median(found.sizes)) / abs(steadier.turn)
            )
        self._scale = (
            self._height(t) / self._focal
            if self._height
            else self._first_scale * abs(steadier.turn)
        )
        # Step by step, so that a logged height keeps the scale from drifting.
        self._place += (steadier.shift - self._shift) * self._scale / abs(steadier.turn)
        self._shift = steadier.shift
        to_metres = 1.0 if self._subject.units == "m" else self._first_scale or 1.0
        places = self._in_units(steadier.to_ground(found.centres), 1.0) * to_metres
        if self._frames == 1 and len(places):  # no track has a past yet, so go by the scores
            groups = chained(places, _BESIDE)
            places = places[
                np.isin(groups, groups[found.scores > min(SURE, 0.9 * found.scores.max())])
            ]
        self._tracker.update(t, places, np.full(len(places), 0.12))
        tracks = self._tracker.tracks()
        known = zip(tracks.ids.tolist(), (tracks.unseen == 0).tolist(), strict=True)
        self._ages = {number: self._ages.get(number, 0) + seen for number, seen in known}
        trusted = np.array(list(self._ages.values())) >= min(_TRUSTED_AFTER, self._frames)
        # One glimpse of a stone far off would swell the hull, where one beside the flock would not.
        groups = (
            chained(tracks.positions, _BESIDE)
            if len(tracks) and not trusted.all()
            else 0 * tracks.ids
        )
        kept = np.where(
            trusted,
            tracks.unseen < _BRIDGED,
            np.isin(groups, groups[trusted]) & (tracks.unseen == 0),
        )
        return Moment(t, tracks.ids[kept], tracks.positions[kept] / to_metres)

    def _lean(self, backs: float) -> float:
        """Backs are nearer the camera than the ground is, and so seem farther from under it."""
        known = self._options.fov and self._subject.units == "m"
        return (
            1 - backs * MIDDLE * _SHEEP.height / max(LOWEST, self._scale * self._focal)
            if known
            else 1.0
        )

    def _in_units(self, ground: Array, backs: float) -> Array:
        """Pixels of the first frame; or metres from under it, with y toward its top."""
        steadier = self._steadier
        if self._subject.units == "px":
            return to_points(ground) + self._shape / 2
        reach = self._scale / abs(steadier.turn) * self._lean(backs)
        return to_points((self._place + (ground - steadier.shift) * reach).conj())

    def _to_pixels(self, places: Array, backs: float) -> Array:
        steadier = self._steadier
        if self._subject.units == "px":
            offsets = to_complex(places - self._shape / 2) - steadier.shift
        else:
            reach = self._scale / abs(steadier.turn) * self._lean(backs)
            offsets = (to_complex(places).conj() - self._place) / reach
        return self._tilted(to_points(offsets / steadier.turn), -1) + self._shape / 2

    def _level(self, pixels: Array) -> Array:
        return self._tilted(pixels - self._shape / 2, 1)

    def _tilted(self, pixels: Array, way: int) -> Array:
        angle = way * (math.pi / 2 - (self._options.tilt or math.pi / 2))
        turn = cv2.Rodrigues(np.array([angle, 0.0, 0.0]))[0]
        lens, other = (self._zoomed, self._focal)[::way]
        rays = np.column_stack([pixels, np.full(len(pixels), lens)]) @ turn.T
        return other * rays[:, :2] / np.maximum(rays[:, 2:], _FLATTEST_RAY * lens)
