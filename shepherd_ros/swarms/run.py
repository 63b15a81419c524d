"""Runs a swarm's scenario, and draws it."""

import copy
import importlib
import json
import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from shepherd_ros.analysis.folders import free_name
from shepherd_ros.analysis.sampling import Thinned
from shepherd_ros.analysis.welfare import RUNNING_SPEED
from shepherd_ros.core.files import create, write_whole
from shepherd_ros.scenario import documents
from shepherd_ros.scenario.swarm import SwarmScenario
from shepherd_ros.swarms.base import Swarm

_FRAMES, _STEPS_A_FRAME = 80, 5


def run_swarm(scenario: SwarmScenario, out: Path | None = None) -> dict[str, Any]:
    module = importlib.import_module(f"shepherd_ros.swarms.{scenario.swarm.replace('-', '_')}")
    world: Swarm = module.World(scenario.flock.count, np.random.default_rng(scenario.seed))
    tactic = module.Tactic() if scenario.tactic == "auto" else None
    frames, began = Thinned[Swarm](_FRAMES), time.perf_counter()
    steps, path, ran, closest = 0, 0.0, 0, math.inf
    while world.verdict is None and world.t < scenario.time_limit - 1e-6:
        if out and steps % _STEPS_A_FRAME == 0:
            frames.add(copy.deepcopy(world))
        agents, robots = world.agents.copy(), world.robots.copy()
        world.step(tactic and tactic.step(*world.sense()))
        world.t = (steps := steps + 1) * world.STEP
        path += np.abs(world.robots - robots).sum()
        speeds = np.abs(world.agents - agents) * world.METRES / world.STEP
        ran += int(np.count_nonzero(speeds > RUNNING_SPEED))
        closest = np.abs(world.agents[~world.home, None] - world.robots).min(initial=closest)
    result = {
        "success": bool(world.verdict),
        "time_s": round(world.t, 1),
        "penned": int(world.home.sum()),
        "lost": int(world.lost.sum()),
        "total": scenario.flock.count,
        "min_distance_m": float(f"{closest * world.METRES:.3g}") if closest < math.inf else None,
        "running_fraction": round(ran / max(1, steps) / scenario.flock.count, 4),
        "path_m": float(f"{path * world.METRES:.4g}"),
        "violations": int(world.violations),
        "realtime_factor": round(world.t / (time.perf_counter() - began), 2),
        "measures": {name: round(float(value), 3) for name, value in world.measures.items()},
    }
    if out:
        documents.save(scenario, free_name(out, "scenario.yaml"))
        write_whole(out / "result.json", json.dumps(result, indent=2) + "\n")
        _draw([*frames.items, world], out)
    return result


def in_words(result: dict[str, Any]) -> str:
    measures = (f"{key.replace('_', ' ')} {value:g}" for key, value in result["measures"].items())
    done = "Done in" if result["success"] else "Not done after"
    counts = "{time_s:g} s: {penned} of {total} home, {lost} lost".format(**result)
    return f"{done} {counts}; {', '.join(measures)}."


def _draw(frames: Sequence[Swarm], out: Path) -> None:
    def show(frame: Swarm, axes: Axes) -> None:
        axes.clear()
        frame.draw(axes)
        title = f"{frame.t:.0f} s: {frame.home.sum()} home, {frame.lost.sum()} lost"
        axes.set(xlim=frame.VIEW[:2], ylim=frame.VIEW[2:], aspect="equal", xticks=[], yticks=[])
        axes.set_title(title, fontsize=10)

    west, east, south, north = frames[0].VIEW
    shape = (north - south) / (east - west)
    figure = Figure(figsize=(14, 3.5 * shape + 0.4), constrained_layout=True)
    for share, axes in zip((0, 0.25, 0.55, 1), figure.subplots(1, 4), strict=True):
        show(frames[round(share * (len(frames) - 1))], axes)
    with create(out / "paths.png") as file:
        figure.savefig(file, dpi=90)

    canvas = FigureCanvasAgg(Figure(figsize=(7, 7 * shape + 0.4), dpi=90))
    axes, pages = canvas.figure.add_axes((0.01, 0.01, 0.98, 0.9)), []
    for frame in frames:
        show(frame, axes)
        canvas.draw()
        pages.append(Image.fromarray(np.array(canvas.buffer_rgba())[..., :3]).quantize(64))
    durations = [100] * (len(pages) - 1) + [2000]
    with create(out / "animation.gif") as file:
        pages[0].save(
            file, "GIF", save_all=True, append_images=pages[1:], duration=durations, loop=0
        )
