"""The options of the commands that read tracks, bags and video."""

import math
import re
from typing import Any

import click

from shepherd_ros.analysis.tracks.columns import ROLES, role_of
from shepherd_ros.cli.options import (
    Command,
    animals_option,
    detector_option,
    json_option,
    out_options,
)
from shepherd_ros.core.errors import InputError


def _point(
    _: click.Context, option: click.Parameter, text: str | None
) -> tuple[float, float] | None:
    if text is None:
        return None
    number = r"([-+]?\d{1,9}(?:\.\d*)?)"
    if not (found := re.fullmatch(rf"[(\[\s]*{number}\s*[,; ]\s*{number}[)\]\s]*", text)):
        raise InputError(f"--{option.name}: expected X,Y such as 320,95.5, not {text[:40]!r}")
    return float(found[1]), float(found[2])


def _finite(_: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise InputError(f"--{option.name}: expected a number")
    return value


def _angle(context: click.Context, option: click.Parameter, value: float | None) -> float | None:
    """DJI gives a tilt as negative, and no useful angle is as small in degrees as in radians."""
    if _finite(context, option, value) is None or value is None:
        return None
    angle = abs(value) if abs(value) < math.pi else math.radians(abs(value))
    most = 170 if option.name == "fov" else 90.1
    if not math.radians(3) < angle < math.radians(most):
        raise InputError(f"--{option.name}: expected 4 to {most:.0f} degrees, not {value:g}")
    return angle


def _columns(
    _: click.Context, __: click.Parameter, given: tuple[str, ...]
) -> tuple[tuple[str, str], ...]:
    if wrong := [each for each in given if "=" not in each]:
        raise InputError(f"--column: expected NAME=TITLE such as lat=Breite, not {wrong[0][:40]!r}")
    pairs = (each.partition("=") for each in given)
    return tuple((role_of(role), title.strip()) for role, _, title in pairs)


def _number(name: str, low: float, high: float, text: str) -> Any:
    return click.option(name, type=click.FloatRange(low, high), callback=_finite, help=text)


def track_options(command: Command) -> Command:
    when = "Seconds, 10min, hh:mm or a date and time."
    for option in (
        click.option("--to", "end", metavar="TIME", help="Leave out what comes after this."),
        click.option(
            "--from", "start", metavar="TIME", help=f"Leave out what comes before. {when}"
        ),
        _number("--scale", 1e-4, 10, "Video, MOTChallenge: metres a pixel, in the first frame."),
        _number("--rate", 1e-4, 10_000, "MOTChallenge, or a table of frames: frames a second."),
        click.option(
            "--dates",
            type=click.Choice(["day-first", "month-first", "year-first"], case_sensitive=False),
            help="Table: how to read a date such as 01/02/2024.",
        ),
        click.option(
            "--column",
            "columns",
            multiple=True,
            metavar="NAME=TITLE",
            callback=_columns,
            help=f"Table: the title of its {', '.join(ROLES)}; or NAME= for none.",
        ),
        click.option(
            "--dog", "dogs", multiple=True, metavar="ID", help="Table: a dog's tag or file."
        ),
        animals_option,
    ):
        command = option(command)
    return command


def reading_options(command: Command) -> Command:
    for option in (
        json_option,
        out_options,
        _number(
            "--ground", -500, 9000, "Video: what the .srt's height reads on the animals' ground."
        ),
        click.option("--tilt", type=float, callback=_angle, help="Video: degrees down from level."),
        click.option("--fov", type=float, callback=_angle, help="Video: degrees across the frame."),
        _number("--height", 3, 2000, "Video: metres above the ground, in the first frame."),
        detector_option,
        click.option(
            "--imagery",
            type=click.Path(exists=True, dir_okay=False),
            help="A GeoTIFF for behind the map of tracks in degrees.",
        ),
        click.option(
            "--gate",
            metavar="X,Y",
            callback=_point,
            help="In metres; or LAT,LON for tracks in degrees; or pixels of a video's first frame.",
        ),
        track_options,
    ):
        command = option(command)
    return command
