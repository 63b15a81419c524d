"""The pages that `shepherd analyze` and `shepherd compare` write."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import jinja2

from shepherd_ros.analysis import animals, leaders, plots
from shepherd_ros.analysis.account import BY_THE_REFEREE, Account
from shepherd_ros.analysis.clock import lasting, unit_for
from shepherd_ros.analysis.exports import write_rows
from shepherd_ros.analysis.folders import REPORT
from shepherd_ros.analysis.maps import map_of
from shepherd_ros.analysis.outcome import (
    ending,
    headline,
    left_behind,
    outcome,
    own_count,
    task_of,
    verdict,
    worth_a_look,
)
from shepherd_ros.core.files import write_whole
from shepherd_ros.core.results import LISTED_WITHIN, Album, geographic, own_account
from shepherd_ros.core.tally import of_team
from shepherd_ros.core.tasks import Shed

_MOST_LISTED = 300  # animals in a page; the tables beside it have them all
_MOST_LEADS = 20
_OF_RESULT = "reason", "time_s", "penned", "lost", "total", "violations"


def write_report(account: Account, folder: Path) -> dict[str, Any]:
    """Gives the summary."""
    run = _described(account)
    pictures = _plotted({"": account}, folder) if run["summary"]["animals"] else None
    costs = {robot: costs.items for robot, costs in account.critics.items()}
    critics = plots.embedded(plots.critics_figure, costs, folder / "critics.png") if costs else None
    leads = list(account.each.leads()) if account.table else []
    written = _write_tables(account, leads, folder)
    written += account.exports.names if account.exports else []
    written += ["metrics.png"] * bool(pictures) + ["critics.png"] * bool(critics)
    written += [name for name in REPORT if name.endswith(".mp4") and (folder / name).exists()]
    each = {
        "rows": sorted(account.table, key=lambda row: not row["worth_a_look"])[:_MOST_LISTED],
        "count": len(account.table),
        "leads": leads[:_MOST_LEADS],
        "too_many": len(account.table) > leaders.MOST_ANIMALS and leaders.MOST_ANIMALS,
        "tracks": account.subject.counted or len(account.table) > (account.animals or 0),
    }
    files = [name for name in REPORT if name in written]
    render("report.html", folder, run=run, each=each, plots=pictures, critics=critics, files=files)
    return dict(run["summary"])


def _write_tables(account: Account, leads: list[Any], folder: Path) -> list[str]:
    tables: dict[str, tuple[Sequence[str], Iterable[Any]]] = {
        "animals.csv": (animals.COLUMNS, [row.values() for row in account.table]),
        "leaders.csv": (("leader", "follower", "delay_s", "correlation"), leads),
    }
    tables = tables if account.table else {}
    if account.subject.set_aside.counts:
        tables["set-aside.csv"] = ("file", "line", "why"), account.subject.set_aside.rows()
    for name, (titles, rows) in tables.items():
        write_rows(folder / name, titles, rows)
    return list(tables)


def write_comparison(accounts: dict[str, Account], folder: Path) -> list[dict[str, Any]]:
    """Gives one row for each."""
    runs: list[dict[str, Any]] = [
        _described(account) | {"title": name} for name, account in accounts.items()
    ]
    scored = {any(m.detail == BY_THE_REFEREE for m in run["welfare"]) for run in runs}
    periods = [account.subject.period or 1.0 for account in accounts.values()]
    unlike = {"referee": len(scored) > 1, "periods": max(periods) > 1.5 * max(1.0, min(periods))}
    render("compare.html", folder, runs=runs, unlike=unlike, plots=_plotted(accounts, folder))
    rows = []
    for run, account in zip(runs, accounts.values(), strict=True):
        summary, result = run["summary"], account.subject.result or {}
        plain = {key: value for key, value in summary.items() if not isinstance(value, dict | list)}
        row = {"name": run["title"], "success": result.get("success"), **plain}
        for key, measure in summary["welfare"].items():
            row |= {key: measure["value"], f"{key}_in_view": measure["in_view"]}
        row["outcome"] = verdict(result, account.subject.scenario) if result else None
        rows.append(row | {key: result.get(key) for key in _OF_RESULT})
    write_rows(folder / "compare.csv", rows[0], (row.values() for row in rows))
    return rows


def _plotted(accounts: dict[str, Account], folder: Path) -> dict[str, str]:
    units = next(iter(accounts.values())).subject.units
    series = {name: account.rows.items for name, account in accounts.items()}
    return plots.embedded(plots.metrics_figure, (series, units), folder / "metrics.png")


def render(template: str, folder: Path, **values: Any) -> None:
    loader = jinja2.PackageLoader("shepherd_ros.analysis", "pages")
    page = jinja2.Environment(loader=loader, autoescape=True).get_template(template)
    style = {"wide": plots.WIDE, "narrow": plots.NARROW, "colours": plots.COLOURS}
    text = page.render(**values, **style, lasting=lasting, unit_for=unit_for)
    write_whole(folder / "report.html", text)


def _described(account: Account) -> dict[str, Any]:
    subject = account.subject
    result, scenario = subject.result, subject.scenario
    said, outside = result or _last_said(account), _outside(account)
    marked = [*said.get("left_behind", ()), *outside[:_MOST_LISTED]]
    drawn = map_of(account, [[each["x"], each["y"]] for each in marked])
    summary = account.summary()
    return {
        "title": subject.title,
        "summary": summary,
        "task": task_of(scenario) if scenario else None,
        "outcome": outcome(result, scenario) if result else None,
        "ending": ending(result) if result else None,
        "own_count": "" if result else own_count(said).strip(),
        "left_behind": left_behind(said),
        "outside": {"rows": outside[:_MOST_LISTED], "count": len(outside)},
        "headline": headline(summary),
        "worth_a_look": worth_a_look(summary),
        "welfare": account.welfare(),
        "spent": {
            robot: sorted(spent.items(), key=lambda item: -item[1])
            for robot, spent in account.spent.items()
        },
        "stops": account.stops,
        "clock": subject.clock,
        "map": drawn,
    }


def _outside(account: Account) -> list[dict[str, Any]]:
    """The animals that truly were not home at the end of a simulation."""
    subject, moments = account.subject, account.moments.items
    scenario, whole = subject.scenario, not (subject.counted or subject.partial)
    if not (scenario and subject.result and moments and whole):
        return []
    stage, last = scenario.stages[-1], moments[-1][1]
    if isinstance(stage.task, Shed) or stage.parted_by:  # where some are meant to be outside
        return []
    outside = ~stage.task.holds(last.positions)
    places = last.positions[outside].round(1).tolist()
    listed = [(each["x"], each["y"]) for each in subject.result.get("left_behind", ())]
    return [
        {"id": subject.label(number)[0], "x": x, "y": y, **at}
        | {"listed": any(math.dist(each, (x, y)) <= LISTED_WITHIN for each in listed)}
        for number, (x, y), at in zip(
            last.ids[outside].tolist(), places, geographic(places, subject.origin), strict=True
        )
    ]


def _last_said(account: Account) -> dict[str, Any]:
    """A real robot's bag has no referee's result, but it has the robot's own tally."""
    scenario, last, declared = account.subject.scenario, None, None
    moments = [moment for _, moment in account.moments.items]
    for moment in moments:
        since = moment.t - moments[0].t
        herding = [
            worker.doing
            for name, worker in moment.workers.items()
            if not scenario or scenario.is_herding(name, since)
        ]
        if tallies := [doing.tally for doing in herding if doing.tally]:
            last = of_team(tallies)
            declared = since if declared is None and last.done else declared
    return own_account(last, declared, account.subject.origin, Album()) if last else {}
