import json
from pathlib import Path

import click

from shepherd_ros.analysis.folders import claim_folder, unused_name
from shepherd_ros.cli.options import json_option, out_options
from shepherd_ros.core.errors import InputError


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--animals", "kinds", multiple=True, metavar="KIND", help="A kind that is the flock.")
@out_options
@json_option
def analyze(
    file: Path, kinds: tuple[str, ...], out: Path | None, overwrite: bool, as_json: bool
) -> int:
    """Turn a track table (t,id,kind,x,y) into report.html and metrics.csv.

    Without --out, they go into a new folder here, named after FILE.
    """
    from shepherd_ros.analysis.metrics import Metrics
    from shepherd_ros.analysis.report import summarise, write_report
    from shepherd_ros.analysis.track_table import read_track_table

    table = read_track_table(file, kinds)
    if out and file.resolve() == (out / "metrics.csv").resolve():
        raise InputError(f"--out {out}: the results would replace {file}")
    out = claim_folder(out or unused_name(f"{file.stem}-report"), overwrite)
    rows = [Metrics.of(t, animals) for t, animals in table.frames()]
    summary = summarise(rows, table.animals)
    write_report(file.name, rows, summary, table.notes, out)
    line = (
        "{animals} animals, {frames} frames, {duration_s:g} s. "
        "Mean hull area {hull_area_mean:.2f} m², mean spread {spread_mean:.3f} m."
    )
    click.echo(line.format(**summary), err=as_json)
    for note in [*table.notes, f"The report is {out / 'report.html'}"]:
        click.echo(note, err=True)
    if as_json:
        click.echo(json.dumps(summary | {"notes": table.notes}))
    return 0
