"""Tells one kind of input from another."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from shepherd_ros.analysis.options import Options
from shepherd_ros.analysis.subject import Moment, Subject
from shepherd_ros.core.errors import InputError
from shepherd_ros.scenario.world import Imagery

VIDEO_SUFFIXES = (".mp4", ".mov", ".avi", ".mkv", ".m4v", ".webm", ".mts", ".mpg", ".mpeg", ".lrf")
_NAMED = 3


def open_source(
    paths: Sequence[Path], options: Options, folder: Path
) -> tuple[Subject, Iterator[Moment]]:
    """Several paths are all bags, or all track files. `folder` gets a video's annotated copy."""
    for each in paths:
        if not each.exists():
            raise InputError(f"{each}: no such file or folder")
    subject = Subject(_title(paths), gate=options.gate)
    subject.imagery = Imagery(file=options.imagery) if options.imagery else None
    subject.partial = options.start is not None or options.end is not None
    kinds = {_kind(path): path for path in reversed(paths)}
    if len(paths) > 1 and {*kinds} not in ({"tracks"}, {"bag"}):
        if not all(map(_has_bag, paths)):
            odd = kinds.get("video") or kinds.get("run") or kinds["tracks"]
            raise InputError(
                f"{odd}: only bags, or only track files, are read together; try shepherd compare"
            )
        kinds = {"bag": paths[0]}
    if "tracks" in kinds:
        from shepherd_ros.analysis.sources.track_files import read_tracks

        return subject, read_tracks(paths, subject, options)
    options.refuse_table()
    if "video" in kinds:
        from shepherd_ros.analysis.sources.video import read_video

        return subject, read_video(paths[0], subject, options, folder)
    if "run" in kinds:
        from shepherd_ros.analysis.sources.run import read_run

        return subject, read_run(paths[0], subject, options)
    from shepherd_ros.analysis.sources.bags import read_bags

    return subject, read_bags(paths, subject, options, folder)


def _kind(path: Path) -> str:
    if path.suffix.lower() in VIDEO_SUFFIXES and path.is_file():
        return "video"
    if (path / "tracks.csv").is_file():
        return "run"
    return "bag" if _has_bag(path) else "tracks"


def _has_bag(path: Path) -> bool:
    from shepherd_ros.bags.reader import is_bag

    return is_bag(path) or is_bag(path / "bag")


def _title(paths: Sequence[Path]) -> str:
    resolved = [path.resolve() for path in paths[:_NAMED]]
    names = [
        f"{p.parent.name}/{p.name}" if p.name in ("bag", "tracks.csv") else p.name for p in resolved
    ]
    return ", ".join(names) + f" and {len(paths) - _NAMED} more" * (len(paths) > _NAMED)
