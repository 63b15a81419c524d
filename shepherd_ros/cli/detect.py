import json
from pathlib import Path

import click

from shepherd_ros.analysis.folders import claim_folder
from shepherd_ros.cli.options import detector_option, json_option, out_options, use_all_cores
from shepherd_ros.core.errors import InputError


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@detector_option
@out_options
@json_option
def detect(
    paths: tuple[Path, ...], detector: str, out: Path | None, overwrite: bool, as_json: bool
) -> int:
    """Find animals in images, or in folders of them. --out gets copies with the animals ringed."""
    import cv2

    from shepherd_ros.analysis import photos
    from shepherd_ros.core.values import Kind
    from shepherd_ros.perception.networks.catalogue import load_finder

    use_all_cores()
    named, finder = _by_name(paths), load_finder(detector)
    if out and any(path.resolve().is_relative_to(out.resolve()) for path in named.values()):
        raise InputError(f"--out {out}: the images themselves are in it")
    out = out and claim_folder(out, overwrite)
    keys = {Kind.ANIMAL: "images", Kind.PERSON: "people", Kind.UNKNOWN: "others"}
    result: dict[str, dict[str, object]] = {key: {} for key in (*keys.values(), "unreadable")}
    for name, path in named.items():
        try:
            bgr = photos.read_photo(path)
        except InputError as error:
            result["unreadable"][name] = str(error)
            continue
        found = finder.find(bgr)
        for kind, key in keys.items():
            if len(these := found.of(kind)) or kind == Kind.ANIMAL:
                result[key][name] = these.centres.round(1).tolist()
        counts = (f"{len(found.of(k))} {w}" for k, w in list(keys.items())[1:] if len(found.of(k)))
        line = ", ".join([f"{len(found.of(Kind.ANIMAL))} animals", *counts])
        click.echo(f"{click.format_filename(name)}: {line}", err=as_json)
        if out:
            (copy := out / name).parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(cv2.imencode(_suffix(copy), photos.drawn(bgr, found))[1])
    problems = [f"{named[name]}: {why}" for name, why in result["unreadable"].items()]
    if not result["images"]:
        raise InputError(problems[0] + f" (and {len(problems) - 1} more)" * (len(problems) > 1))
    if problems:
        click.echo(
            "\n".join([*problems, f"Read {len(result['images'])} of {len(named)}."]), err=True
        )
    if as_json:
        click.echo(json.dumps({"detector": detector} | result))
    return 1 if problems else 0


def _suffix(path: Path) -> str:
    return (
        path.suffix.lower()
        if path.suffix.lower() in (".png", ".bmp", ".webp", ".tif", ".tiff")
        else ".jpg"
    )


def _by_name(paths: tuple[Path, ...]) -> dict[str, Path]:
    """By the path within the folder. If names would clash, with as much more as parts them."""
    from shepherd_ros.analysis.photos import SUFFIXES, photos_in

    depths: dict[Path, int] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        if not (files := photos_in(path) if path.is_dir() else [path]):
            raise InputError(f"{path}: it holds no {', '.join(SUFFIXES)} file")
        for file in files:
            within = len(file.relative_to(path).parts) or 1
            depths.setdefault(file.parent.resolve() / file.name, within)
    for more in range(max(len(file.parts) for file in depths)):
        named = {"/".join(file.parts[1:][-n - more :]): file for file, n in depths.items()}
        if len(named) == len(depths):
            break
    return named
