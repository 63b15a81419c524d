"""Output folders. In them we replace only what we wrote, and never an input."""

import itertools
import sys
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from shepherd_ros.core.errors import InputError
from shepherd_ros.core.files import blaming

#: Begins the name of what a command has not finished, which never stands in the way of its retry.
UNFINISHED = "unfinished-"
_OF_FLOCK = (
    "metrics.csv", "tracks.csv", "robots.csv", "critics.csv", "tracks.geojson", "report.html",
    "metrics.png", "critics.png", "annotated.mp4",
)  # fmt: skip
REPORT = (*_OF_FLOCK, "animals.csv", "leaders.csv", "set-aside.csv")
COMPARISON = "report.html", "metrics.png", "compare.csv"
REHEARSAL = "report.html", "rehearsal.json"
SCORED = "result.json", "scenario.yaml", "resume.yaml", "paths.png", "animation.gif"
#: A run's scenario and what carries it on go by these names where a user's file has the usual one.
SECOND_NAMES = {"scenario.yaml": "scenario-as-run.yaml", "resume.yaml": "resume-next.yaml"}
#: A file that begins so is ours, and then so are these beside it.
_MARKS = {
    "metrics.csv": (b"t,count,hull_area,hull_vertices,", (*_OF_FLOCK, *SECOND_NAMES.values())),
    "animals.csv": (b"id,kind,observed_s,distance_m,", ("animals.csv",)),
    "leaders.csv": (b"leader,follower,delay_s,", ("leaders.csv",)),
    "set-aside.csv": (b"file,line,why\n", ("set-aside.csv",)),
    "compare.csv": (b"name,success,frames,", COMPARISON),
    "breed.yaml": (b"# Fitted to ", ("breed.yaml", "errors.csv")),
    "rehearsal.json": (b'{\n  "runs": ', REHEARSAL),
    "result.json": (b'{\n  "success": ', (*SCORED, *SECOND_NAMES.values())),
}


def claim_folder(folder: Path, overwrite: bool) -> Path:
    """Makes the folder, and checks before any work is done that it can be written."""
    with blaming(f"--out {folder}"):
        if folder.exists() and not folder.is_dir():
            raise InputError("this is a file, not a folder")
        folder.mkdir(parents=True, exist_ok=True)
        names = (path.name.lstrip(".") for path in folder.iterdir())
        if not overwrite and any(not name.startswith(UNFINISHED) for name in names):
            raise InputError("it exists and is not empty; name a new folder, or add --overwrite")
        tempfile.TemporaryFile(dir=folder).close()
    return folder


def is_among(path: Path, inputs: Iterable[Path]) -> bool:
    return path.exists() and any(each.exists() and path.samefile(each) for each in inputs)


def refuse_to_replace(outputs: Iterable[Path], inputs: Collection[Path]) -> None:
    for path in outputs:
        if is_among(path, inputs):
            raise InputError(f"--out: the results would replace {path}, which is an input")


def written_by_us(folder: Path) -> set[str]:
    ours: set[str] = set()
    for mark, (opening, names) in _MARKS.items():
        if (folder / mark).is_file():
            with (folder / mark).open("rb") as file:
                ours.update(names if file.read(len(opening)) == opening else ())
    if (folder / SECOND_NAMES["scenario.yaml"]).exists():
        ours.discard("scenario.yaml")
    return ours


def make_room(folder: Path, names: Iterable[str]) -> None:
    """Deletes our earlier files of these names. Anyone else's is renamed."""
    ours = written_by_us(folder)
    for path in (folder / name for name in names):
        if path.name in ours and not path.is_dir():
            path.unlink(missing_ok=True)
        elif path.exists() or path.is_symlink():
            kept = path.rename(unused_name(f"{path.with_suffix('')}-kept", path.suffix))
            print(f"note: {path} is not one of our results, so it is now {kept}.", file=sys.stderr)


def free_name(folder: Path, name: str) -> Path:
    return folder / SECOND_NAMES[name] if (folder / name).exists() else folder / name


@contextmanager
def staged(
    out: Path, overwrite: bool, names: Collection[str], inputs: Collection[Path]
) -> Iterator[Path]:
    """A scratch folder, whose files (some of `names`) go into `out` only if all goes well."""
    within = [file for path in inputs if path.is_dir() for file in path.iterdir()]
    refuse_to_replace((out / name for name in names), [*inputs, *within])
    existed = out.exists()
    claim_folder(out, overwrite)
    try:
        with tempfile.TemporaryDirectory(dir=out, prefix=f".{UNFINISHED}") as scratch:
            try:
                yield Path(scratch)
            except InputError as error:
                raise InputError(str(error).replace(f"{Path(scratch).name}/", "")) from None
            make_room(out, names)
            for file in Path(scratch).iterdir():
                file.replace(out / file.name)
    finally:
        if not existed and not any(out.iterdir()):
            out.rmdir()


def unused_name(stem: str, suffix: str = "") -> Path:
    names = (Path(stem + f"-{number}" * (number > 1) + suffix) for number in itertools.count(1))
    return next(name for name in names if not name.exists())
