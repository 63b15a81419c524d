import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shepherd_ros.analysis.folders import REPORT, staged, unused_name
from shepherd_ros.analysis.options import Options
from shepherd_ros.cli.options import (
    use_all_cores,
)
from shepherd_ros.cli.reading import reading_options

if TYPE_CHECKING:
    from shepherd_ros.analysis.account import Account


def account_of(
    paths: Sequence[Path], options: Options, folder: Path, tables: bool = True
) -> "Account":
    from shepherd_ros.analysis.account import Account
    from shepherd_ros.analysis.sources.catalogue import open_source

    use_all_cores()
    subject, moments = open_source(paths, options, folder)
    account = Account(subject, folder if tables else None)
    try:
        for moment in moments:
            account.add(moment)
    finally:
        account.close()
    return account


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@reading_options
def analyze(
    files: tuple[Path, ...], out: Path | None, overwrite: bool, as_json: bool, **given: Any
) -> int:
    """Turn a run, bag, video or tracks into report.html and tables.

    Tracks are CSV, GPX or MOTChallenge files, in metres or degrees. Several FILES are one from each
    logger, or one bag from each robot. Without --out, the results go into a new folder here.
    """
    from shepherd_ros.analysis.outcome import headline, outcome, worth_a_look
    from shepherd_ros.analysis.report import write_report

    out = out or unused_name(f"{files[0].resolve().stem}-report")
    with staged(out, overwrite, REPORT, files) as folder:
        summary = write_report(account := account_of(files, Options(**given), folder), folder)
    lines = [outcome(summary["result"], account.subject.scenario)] if "result" in summary else []
    lines += filter(None, [headline(summary), worth_a_look(summary)])
    if not summary["animals"]:
        lines += [f"{count:9}  {topic}" for topic, count in summary.get("topics", {}).items()]
    click.echo("\n".join(lines), err=as_json)
    for note in [*summary["notes"], f"The report is {click.format_filename(out / 'report.html')}"]:
        click.echo(note, err=True)
    if as_json:
        click.echo(json.dumps(summary))
    return 0
