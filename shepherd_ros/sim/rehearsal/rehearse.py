"""Runs a rehearsal, and writes its page."""

import base64
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from shepherd_ros.analysis.report import render
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.files import write_whole
from shepherd_ros.scenario import documents
from shepherd_ros.scenario.scenario import Scenario
from shepherd_ros.sim.pictures import ROBOT_COLOURS, draw_ground, shade
from shepherd_ros.sim.rehearsal.answers import LIKELY, answers, minutes
from shepherd_ros.sim.rehearsal.trials import Trial, run_trial
from shepherd_ros.sim.sweep import Result, Sweep

_SENSING = {
    "positions": "given the animals' places, with noise and misses, in place of pictures",
    "rendered": "seeing through rendered cameras and LIDAR",
    "density": "given a map of the mob's density",
}
_SHOWN = "seed", "spread", "temper", "success", "time_s", "penned", "batteries", "reason"


def rehearse(scenario: Scenario, count: int, sweep: Sweep) -> tuple[dict[str, Any], list[Result]]:
    """The answers, and the runs on which they rest."""
    text = documents.as_yaml(scenario)
    trials = [Trial(text, number) for number in range(count)]
    trials += [Trial(text, number, helped=True) for number in range(min(count, max(3, count // 3)))]
    results = sweep.run(run_trial, trials, "rehearsing")
    runs = results[:count]
    if refused := next((run["refused"] for run in runs if "refused" in run), ""):
        raise InputError(refused)
    shown = [{key: run[key] for key in _SHOWN} for run in runs]
    return answers(scenario, runs, results[count:]) | {"results": shown}, runs


def write_page(
    scenario: Scenario, found: dict[str, Any], runs: Sequence[Result], folder: Path
) -> None:
    write_whole(folder / "rehearsal.json", json.dumps(found, indent=2) + "\n")
    about = {"scenario": scenario, "sensing": _SENSING[scenario.sensors], "minutes": minutes}
    picture, likely = _map(scenario, found, runs), found["success_rate"] >= LIKELY
    render("rehearsal.html", folder, found=found, runs=runs, map=picture, likely=likely, **about)


def _map(scenario: Scenario, found: dict[str, Any], runs: Sequence[Result]) -> str:
    figure = Figure(figsize=(8, 6), constrained_layout=True)
    draw_ground(scenario, axes := figure.subplots())
    starts = np.concatenate([run["starts"] for run in runs])
    axes.plot(*starts.T, "o", ms=2.5, mfc="white", mec="0.4", label="where animals began")
    for number, run in enumerate(runs):
        for index, trail in enumerate(np.swapaxes(run["trails"], 0, 1)):
            colour = shade(ROBOT_COLOURS[index % len(ROBOT_COLOURS)])
            label = scenario.robots[index].name * (not number and index < len(ROBOT_COLOURS))
            axes.plot(*trail.T, color=colour, lw=0.8, alpha=0.5, label=label)
    for number, spot in enumerate(found["trouble_spots"], 1):
        ring = {"boxstyle": "circle", "fc": "#ffd54a"}
        axes.text(spot["x"], spot["y"], str(number), ha="center", va="center", size=14, bbox=ring)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncol=3, frameon=False)
    figure.savefig(picture := io.BytesIO(), dpi=130, bbox_inches="tight")
    return base64.b64encode(picture.getvalue()).decode()
