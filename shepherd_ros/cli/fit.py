import json
from pathlib import Path
from typing import Any

import click

from shepherd_ros.analysis.folders import (
    UNFINISHED,
    claim_folder,
    make_room,
    refuse_to_replace,
    unused_name,
)
from shepherd_ros.analysis.options import Options
from shepherd_ros.analysis.tables import write_table
from shepherd_ros.analysis.tracks.table import tables_in
from shepherd_ros.cli.options import cluster_option, json_option, out_options
from shepherd_ros.cli.reading import track_options
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.files import write_whole
from shepherd_ros.scenario import documents
from shepherd_ros.scenario.world import Breed
from shepherd_ros.sim.sweep import Sweep
from shepherd_ros.studies.fitting.drives import read_drives
from shepherd_ros.studies.fitting.validation import Fit


@click.command()
@click.argument("tracks", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--full", is_flag=True, help="Search for ten times as long.")
@cluster_option
@track_options
@out_options
@json_option
def fit(
    tracks: tuple[Path, ...],
    full: bool,
    cluster: str | None,
    out: Path | None,
    overwrite: bool,
    as_json: bool,
    **given: Any,
) -> int:
    """Fit a breed to TRACKS: track files, or folders of them, of a dog driving your flock.

    --out is a folder, or a .yaml file for the breed alone. If it is stopped, the same command goes
    on from where it was.
    """
    drives, errors = read_drives(tracks, Options(**given, shared=len(tracks) > 1)), None
    if out and out.suffix.lower() in documents.YAML_SUFFIXES:
        if out.is_dir() or (out.exists() and not overwrite):
            raise InputError(f"--out {out}: it exists; name a new file, or add --overwrite")
        claim_folder((breed := out).parent, overwrite=True)
    else:
        folder = claim_folder(out or unused_name("fit"), overwrite)
        breed, errors = folder / "breed.yaml", folder / "errors.csv"
    refuse_to_replace(
        filter(None, (breed, errors)), [f for path in tracks for f in tables_in(path)]
    )
    so_far = breed.with_name(UNFINISHED + breed.name)

    def keep(best: Breed, progress: str) -> None:
        write_whole(so_far, f"# Unfinished and untested: {progress}.\n{documents.as_yaml(best)}")

    click.echo(f"{len(drives)} drives. The best breed so far is kept in {so_far}", err=True)
    fitted = Fit.of(Sweep(cluster), drives, full, keep)
    if errors:
        make_room(errors.parent, (breed.name, errors.name))
    write_whole(breed, fitted.breed_file)
    so_far.unlink(missing_ok=True)
    if errors:
        write_table(fitted.rows, errors)
    for claim in fitted.claims:
        click.echo(claim, err=as_json)
    click.echo(f"Fitted to {len(drives)} drives. Use it with --set flock.breed={breed}", err=True)
    if as_json:
        claims = [claim.as_json() for claim in fitted.claims]
        click.echo(json.dumps({"breed": str(breed), "drives": len(drives), "claims": claims}))
    return 0
