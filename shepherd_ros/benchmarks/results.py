"""`make results`: runs the command that each table of the results page names, and rewrites it.

The page is saved after each command, and a table that this very code has made is passed over, so
a stopped run goes on where it was.
"""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from shepherd_ros.benchmarks.perception import EMPTY_SITES, data_folder
from shepherd_ros.core.files import write_whole
from shepherd_ros.sim.sweep import code_version

_BLOCK = re.compile(r"<!-- shepherd ((?:bench|study) (\S+).*?) -->\n(.*?)<!-- end(.*?) -->", re.S)
_SITES = [f"empty-ground/{site}" for site in EMPTY_SITES]
#: Folders of SHEPHERD_DATA. Without them a suite gives fewer rows, which must not replace them all.
_NEEDED = {
    "tasks": ["paddocks"],
    "large-mobs": ["paddocks"],
    "farm-map": ["../cases"],
    "perception": ["aerial-sheep", "cattle-count", "thermal-sheep", *_SITES],
    "tracking": ["real-drives"],
    "collars": ["goat-loggers"],
    "real-ground": _SITES,
    "real-drives": ["real-drives"],
}


@click.command()
@click.argument("page", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("names", nargs=-1)
def main(page: Path, names: tuple[str, ...]) -> None:
    """Rewrites the tables of PAGE, or only those of the suites and studies NAMES."""
    blocks = _BLOCK.findall(page.read_text(encoding="utf-8"))
    if unknown := set(names) - {name for _, name, *_ in blocks}:
        raise click.UsageError(f"{page} has no table for {', '.join(sorted(unknown))}")
    stamp, left = _stamp(Path(__file__).parent), []
    for command, name, _, version in blocks:
        if (names and name not in names) or version.strip() == code_version():
            continue
        click.echo(f"shepherd {command}", err=True)
        if absent := [f for f in _NEEDED.get(name, ()) if not (data_folder() / f).is_dir()]:
            click.echo(f"It needs these in SHEPHERD_DATA: {', '.join(absent)}.", err=True)
            left.append(name)
        elif report := _run(command, page.parent):
            _replace(page, command, f"{tables(report)}\n\n`shepherd {command}`, {stamp}")
        else:
            left.append(name)
    if left:
        raise click.ClickException(f"these tables are as they were: {', '.join(left)}")


def _run(command: str, pictures: Path) -> dict[str, Any] | None:
    """Its JSON, whether or not it met its targets. Pictures that the docs show are renewed."""
    words = [os.path.expandvars(word) for word in command.split()]
    with tempfile.TemporaryDirectory() as out:
        if words[0] == "study" or words[1] == "tactics":
            words += ["--out", out]
        arguments = [sys.executable, "-m", "shepherd_ros", *words, "--json"]
        ran = subprocess.run(arguments, stdout=subprocess.PIPE, check=False)
        if ran.returncode not in (0, 1) or not ran.stdout:
            return None
        for picture in Path(out).glob("*.png"):
            if (pictures / picture.name).exists():
                shutil.copy(picture, pictures)
    return dict(json.loads(ran.stdout))


def _replace(page: Path, command: str, body: str) -> None:
    """The page is read afresh, since its prose may have been edited while the command ran."""
    block = f"<!-- shepherd {command} -->\n{body}\n<!-- end {code_version()} -->"
    text = page.read_text(encoding="utf-8")
    text = _BLOCK.sub(lambda old: block if old[1] == command else old[0], text)
    write_whole(page, text)


def tables(report: dict[str, Any]) -> str:
    if "claims" in report:
        claims = [
            (c["claim"], "yes" if c["holds"] else "**no**", c["evidence"], c["likely_reason"] or "")
            for c in report["claims"]
        ]
        return _table(("claim", "holds", "evidence", "likely reason"), claims)
    rows = [
        (
            row["name"],
            ("{:g}" if row["met"] else "**{:g}, missed**").format(row["value"]),
            f"{row['bound']} {row['target']:g}",
            row["detail"],
        )
        for row in report.get("targets", report["rows"])
    ]
    targets = _table(("measure", "result", "target", "detail"), rows)
    return f"{_tactics(report['rows'])}\n\n{targets}" if "targets" in report else targets


def _tactics(rows: list[dict[str, Any]]) -> str:
    """Every tactic over all the models, or a lone tactic on each of them."""
    alone = len({row["tactic"] for row in rows}) == 1
    key, cells = "model" if alone else "tactic", dict[str, list[str]]()
    for row in rows:
        if (row["model"] == "all") != alone and row["task"] != "origin":
            cell = f"{row['success']:.0%} of {row['runs']}, {row['time_s']:.0f} s"
            cells.setdefault(row[key], [f"`{row[key]}`"]).append(cell)
    return _table((key, "open field: success, mean time", "pen: the same"), cells.values())


def _table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    cells = ([" ".join(cell.replace("|", r"\|").split()) for cell in row] for row in rows)
    lines = [titles, ["---"] * len(titles), *cells]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _stamp(folder: Path) -> str:
    def git(*words: str) -> str:
        ran = subprocess.run(
            ["git", *words], cwd=folder, capture_output=True, text=True, check=False
        )
        return ran.stdout.strip()

    commit = git("rev-parse", "--short=7", "HEAD") or "unknown"
    if git("status", "--porcelain", "--", ":/shepherd_ros", ":/config"):
        commit += " with changes"
    info = Path("/proc/cpuinfo")
    named = info.exists() and re.search(r"model name\s*: (.*)", info.read_text())
    processor = named[1] if named else platform.machine()
    return f"at commit {commit}, on {os.cpu_count()} cores of {processor}."


if __name__ == "__main__":
    main()
