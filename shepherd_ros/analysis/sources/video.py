"""A drone's video file, and the flight log beside it."""

import io
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import click
import cv2

from shepherd_ros.analysis.choosing import Unjudged
from shepherd_ros.analysis.options import Options
from shepherd_ros.analysis.sources.footage import Footage
from shepherd_ros.analysis.sources.subtitles import FlightLog, log_beside, read_flight_log
from shepherd_ros.analysis.subject import Moment, Subject
from shepherd_ros.analysis.tracks.stretch import within_stretch
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.geometry import Array

MAX_PIXELS = 40_000_000  # a little over 8K
_USUAL_RATE = 30.0  # Hz


def read_video(path: Path, subject: Subject, options: Options, folder: Path) -> Iterator[Moment]:
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    if not capture.isOpened():
        raise InputError(
            f"{path}: this is not a video, or it was cut off before its index was written"
        )
    if capture.get(cv2.CAP_PROP_FRAME_WIDTH) * capture.get(cv2.CAP_PROP_FRAME_HEIGHT) > MAX_PIXELS:
        raise InputError(
            f"{path}: its frames are over the limit of {MAX_PIXELS / 1e6:g} megapixels"
        )
    rate = capture.get(cv2.CAP_PROP_FPS)
    rate = rate if 0 < rate <= 1000 else _USUAL_RATE
    log, height = _log(path, subject, options), None
    if log and not (options.scale or options.height):
        options, height = _with_log(log, subject, options)
    if log and log.zooms.min() < log.zooms.max():
        zoom = log.zooms.max() / log.zooms.min()
        subject.notes.append(f"The lens zooms by {zoom:.2g} times, and that is followed.")
    try:
        footage = Footage(subject, options, _samples(path), height, log.zoom if log else None)
    except Unjudged as error:
        raise InputError(f"{path}: {error}") from None
    if subject.units == "px":
        subject.notes.append("Distances are in pixels of the first frame, since no scale is known.")
    elif not options.tilt:
        subject.notes.append(
            "The camera was taken to look straight down; if it did not, give --tilt."
        )
    frames = _frames(path, capture, rate, subject)
    frames = within_stretch(frames, lambda frame: frame[0], options, subject.notes)
    return footage.moments(frames, rate, folder)


def _samples(path: Path) -> list[Array]:
    """From all through it, since a flight may begin and end on the ground."""
    capture, samples = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG), []
    for share in (0.1, 0.3, 0.5, 0.7, 0.9):
        capture.set(cv2.CAP_PROP_POS_FRAMES, int(share * capture.get(cv2.CAP_PROP_FRAME_COUNT)))
        samples.append(capture.read()[1])
    capture.release()
    return [bgr for bgr in samples if bgr is not None]


def _log(video: Path, subject: Subject, options: Options) -> FlightLog | None:
    try:
        return read_flight_log(path) if (path := log_beside(video)) else None
    except InputError as error:
        if not (options.scale or options.height):
            if options.fov:  # so the user wants metres from it
                raise
            subject.notes.append(f"{error}.")
        return None


def _with_log(
    log: FlightLog, subject: Subject, options: Options
) -> tuple[Options, Callable[[float], float] | None]:
    if not (fov := options.fov or log.fov):
        subject.notes.append(f"{log.name} gives the height but not the lens: add --fov for metres.")
        return options, None
    note = f"The height is from {log.name}: {log.heights.min():g} to {log.heights.max():g} m"
    if options.ground is not None:
        note += f", less {options.ground:g} m."
    elif log.from_take_off:
        note += (
            " above the take-off point. If the animals' ground is higher or lower, give --ground."
        )
    else:
        note += ". This model may count it from sea level: if so, give the ground's with --ground."
    if not options.fov:
        note += f" Its lens sees about {math.degrees(fov):.0f}° across, if not cropped."
    subject.notes.append(note)
    return replace(options, fov=fov), lambda t: log.height(t) - (options.ground or 0.0)


def _frames(
    path: Path, capture: cv2.VideoCapture, rate: float, subject: Subject
) -> Iterator[tuple[float, Array]]:
    promised, count, t = max(0, int(capture.get(cv2.CAP_PROP_FRAME_COUNT))), 0, -1 / rate
    with click.progressbar(
        length=promised,
        label=f"Reading {promised} frames",
        file=sys.stderr if sys.stderr.isatty() else io.StringIO(),
    ) as bar:
        while (bgr := capture.read()[1]) is not None:
            stamped = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            t, count = stamped if stamped > t else t + 1 / rate, count + 1
            yield t, bgr
            bar.update(1)
    capture.release()
    if not count:
        raise InputError(f"{path}: no frame of it can be decoded")
    if count < promised:
        subject.notes.insert(
            0, f"Only {count} of its {promised} frames could be read, up to {t:.1f} s."
        )
