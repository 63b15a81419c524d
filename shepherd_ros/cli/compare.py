import json
import tempfile
from pathlib import Path
from typing import Any

import click

from shepherd_ros.analysis.folders import COMPARISON, staged, unused_name
from shepherd_ros.analysis.options import Options
from shepherd_ros.cli.analyze import account_of
from shepherd_ros.cli.reading import reading_options
from shepherd_ros.core.errors import InputError


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@reading_options
def compare(
    files: tuple[Path, ...], out: Path | None, overwrite: bool, as_json: bool, **given: Any
) -> int:
    """Set runs, bags, videos or tracks side by side, in report.html and compare.csv.

    A folder of loggers' files counts as one.
    """
    from shepherd_ros.analysis.outcome import headline, outcome
    from shepherd_ros.analysis.plots import COLOURS
    from shepherd_ros.analysis.report import write_comparison

    if not 2 <= len(files) <= len(COLOURS):
        raise InputError(f"give 2 to {len(COLOURS)} things to compare, not {len(files)}")
    options = Options(**given, shared=True)
    out, accounts = out or unused_name("comparison"), {}
    with staged(out, overwrite, COMPARISON, files) as folder:
        for number, file in enumerate(files, start=1):
            with tempfile.TemporaryDirectory() as scratch:
                account = account_of([file], options, Path(scratch), tables=False)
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
        result, summary = account.subject.result, account.summary()
        words = outcome(result, account.subject.scenario) if result else headline(summary)
        click.echo(f"{name}: {words}", err=as_json)
        for note in summary["notes"]:
            click.echo(f"  {note}", err=True)
    click.echo(f"The report is {click.format_filename(out / 'report.html')}", err=True)
    if as_json:
        click.echo(json.dumps({"rows": rows}))
    return 0
