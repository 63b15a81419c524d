import json
import tempfile
from pathlib import Path
from typing import Any

import click

from shepherd_ros.analysis.folders import staged, unused_name
from shepherd_ros.analysis.sources.options import Options
from shepherd_ros.cli.analyze import account_of, reading_options
from shepherd_ros.core.errors import InputError


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@reading_options
def compare(
    files: tuple[Path, ...], out: Path | None, overwrite: bool, as_json: bool, **given: Any
) -> int:
    """Set runs, bags, videos or track tables side by side, in report.html and compare.csv."""
    from shepherd_ros.analysis.outcome import headline, outcome
    from shepherd_ros.analysis.plots import COLOURS
    from shepherd_ros.analysis.report import write_comparison

    if not 2 <= len(files) <= len(COLOURS):
        raise InputError(f"give 2 to {len(COLOURS)} things to compare, not {len(files)}")
    out, accounts = out or unused_name("comparison"), {}
    with staged(out, overwrite, ("report.html", "metrics.png", "compare.csv"), files) as folder:
        for number, file in enumerate(files, start=1):
            with tempfile.TemporaryDirectory() as scratch:
                account = account_of([file], Options(**given), Path(scratch))
            subject = account.subject
            if not account.animals:
                raise InputError(
                    " ".join([f"{file}: {headline(account.summary())}", *subject.notes])
                )
            accounts[
                f"{subject.title} ({number})" if subject.title in accounts else subject.title
            ] = account
        if len({account.subject.units for account in accounts.values()}) > 1:
            raise InputError("some are in metres and some in pixels; give the videos a scale")
        rows = write_comparison(accounts, folder)
    for name, account in accounts.items():
        result = account.subject.result
        click.echo(
            f"{name}: {outcome(result) if result else headline(account.summary())}", err=as_json
        )
    click.echo(f"The report is {click.format_filename(out / 'report.html')}", err=True)
    if as_json:
        click.echo(json.dumps({"rows": rows}))
    return 0
