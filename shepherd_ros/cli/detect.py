import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shepherd_ros.analysis.folders import claim_folder
from shepherd_ros.cli.options import detector_option, json_option, out_options, use_all_cores
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.files import IMAGE_SUFFIXES, write_whole
from shepherd_ros.core.mission import BODY_SIZES
from shepherd_ros.core.values import Kind

if TYPE_CHECKING:
    from shepherd_ros.analysis.photo_count import Count

GEOJSON = "animals.geojson"
_KEYS = {Kind.ANIMAL: "images", Kind.PERSON: "people", Kind.UNKNOWN: "others"}


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@detector_option
@click.option(
    "--metres-per-pixel",
    "scale",
    type=click.FloatRange(1e-4, 10),
    metavar="M",
    help="In place of what a photo's tags say, or of a search.",
)
@click.option(
    "--species",
    type=click.Choice(list(BODY_SIZES), case_sensitive=False),
    help="With a scale, only animals of this size are looked for.",
)
@out_options
@json_option
def detect(
    paths: tuple[Path, ...],
    detector: str,
    scale: float | None,
    species: str | None,
    out: Path | None,
    overwrite: bool,
    as_json: bool,
) -> int:
    """Find animals in images, or in folders of them.

    --out gets copies with the animals ringed, and animals.geojson if the photos have a position.
    """
    from shepherd_ros.analysis.choosing import Chooser, Unjudged
    from shepherd_ros.analysis.photo_count import count_photo

    if scale and math.isnan(scale):
        raise InputError("--metres-per-pixel: expected a number")
    use_all_cores()
    named, chooser = _by_name(paths), Chooser(detector)
    if out and any(path.resolve().is_relative_to(out.resolve()) for path in named.values()):
        raise InputError(f"--out {out}: the images themselves are in it")
    out = out and claim_folder(out, overwrite)
    result: dict[str, Any] = {
        k: {} for k in (*_KEYS.values(), "detectors", "unreadable", "unjudged")
    }
    notes, problems, features = [], [], []
    for name, path in named.items():
        try:
            count = count_photo(path, name, chooser, scale, species)
        except InputError as error:
            result["unjudged" if isinstance(error, Unjudged) else "unreadable"][name] = str(error)
            problems.append(f"{path}: {error}")
            notes += [f"{name}: {error}"] * isinstance(error, Unjudged)
            continue
        for kind, key in _KEYS.items():
            if len(these := count.found.of(kind)) or kind == Kind.ANIMAL:
                result[key][name] = these.centres.round(1).tolist()
        result["detectors"][name] = count.detector
        notes += [f"{name}: {note}" for note in count.notes]
        features += count.features
        _show(name, count, out, as_json)
    if not result["images"]:
        raise InputError(problems[0] + f" (and {len(problems) - 1} more)" * (len(problems) > 1))
    if features:
        result["geojson"] = {"type": "FeatureCollection", "features": features}
        where = f"are in {out / GEOJSON}" if out else "are written if --out is given"
        again = " An animal that is in two photos is there twice." * (len(named) > 1)
        notes.append(f"Their latitudes and longitudes {where}.{again}")
        click.echo(notes[-1], err=True)
        if out:
            write_whole(out / GEOJSON, json.dumps(result["geojson"]))
    if problems:
        click.echo(
            "\n".join([*problems, f"Read {len(result['images'])} of {len(named)}."]), err=True
        )
    if as_json:
        used = set(result["detectors"].values())
        name = used.pop() if len(used) == 1 else detector
        click.echo(json.dumps({"detector": name, **result, "notes": notes}))
    return 1 if problems else 0


def _show(name: str, count: "Count", out: Path | None, as_json: bool) -> None:
    import cv2

    from shepherd_ros.analysis.photos import drawn

    numbers = {word: len(count.found.of(kind)) for kind, word in _KEYS.items()}
    line = [
        f"{numbers.pop('images')} animals",
        *(f"{n} {word}" for word, n in numbers.items() if n),
    ]
    click.echo(f"{click.format_filename(name)}: {', '.join(line)}", err=as_json)
    for note in count.notes:
        click.echo(f"  {note}", err=True)
    if out:
        (copy := out / name).parent.mkdir(parents=True, exist_ok=True)
        write_whole(copy, cv2.imencode(_suffix(copy), drawn(count.bgr, count.found))[1].tobytes())


def _suffix(path: Path) -> str:
    return (
        path.suffix.lower()
        if path.suffix.lower() in (".png", ".bmp", ".webp", ".tif", ".tiff")
        else ".jpg"
    )


def _by_name(paths: tuple[Path, ...]) -> dict[str, Path]:
    """By the path within the folder. If names would clash, with as much more as parts them."""
    from shepherd_ros.analysis.photos import photos_in

    depths: dict[Path, int] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        if not (files := photos_in(path) if path.is_dir() else [path]):
            raise InputError(f"{path}: it holds no {', '.join(IMAGE_SUFFIXES)} file")
        for file in files:
            within = len(file.relative_to(path).parts) or 1
            depths.setdefault(file.parent.resolve() / file.name, within)
    for more in range(max(len(file.parts) for file in depths)):
        named = {"/".join(file.parts[1:][-n - more :]): file for file, n in depths.items()}
        if len(named) == len(depths):
            break
    return named
