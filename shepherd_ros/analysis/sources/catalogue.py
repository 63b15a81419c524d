"""Tells one kind of input from another."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from shepherd_ros.analysis.sources.options import Options
from shepherd_ros.analysis.subject import Moment, Subject
from shepherd_ros.core.errors import InputError

VIDEO_SUFFIXES = (".mp4", ".mov", ".avi", ".mkv", ".m4v", ".webm", ".mts", ".mpg", ".mpeg", ".lrf")


def open_source(
    paths: Sequence[Path], options: Options, folder: Path
) -> tuple[Subject, Iterator[Moment]]:
    """Several paths are one bag from each robot. `folder` gets a video's annotated copy."""
    path = paths[0]
    for each in paths:
        if not each.exists():
            raise InputError(f"{each}: no such file or folder")
    subject = Subject(", ".join(_title(each) for each in paths), gate=options.gate)
    alone = len(paths) == 1
    if alone and path.suffix.lower() in VIDEO_SUFFIXES and path.is_file():
        from shepherd_ros.analysis.sources.video import read_video

        return subject, read_video(path, subject, options, folder)
    if alone and (path / "tracks.csv").is_file():
        from shepherd_ros.analysis.sources.run import read_run

        options.refuse_camera()
        return subject, read_run(path, subject)
    from shepherd_ros.bags.reader import is_bag

    if others := [each for each in paths if not (is_bag(each) or is_bag(each / "bag"))]:
        if not alone:
            raise InputError(f"{others[0]}: only bags are read together; try shepherd compare")
        if path.is_dir():
            raise InputError(f"{path}: this folder is neither a bag nor a run")
        from shepherd_ros.analysis.sources.track_table import read_track_table

        options.refuse_camera()
        return subject, read_track_table(path, options.kinds).moments(subject)
    from shepherd_ros.analysis.sources.bags import read_bags

    return subject, read_bags(paths, subject, options, folder)


def _title(path: Path) -> str:
    path = path.resolve()
    return f"{path.parent.name}/{path.name}" if path.name in ("bag", "tracks.csv") else path.name
