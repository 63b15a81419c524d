"""What can be known beforehand of whether a job can be done."""

import math
from collections.abc import Iterator

import numpy as np
from shapely import geometry

from shepherd_ros.core.geometry import Array, norm
from shepherd_ros.core.mission import BODY_SIZES
from shepherd_ros.core.reach import Reach
from shepherd_ros.core.tasks import Drive, Gather, Goal, Move, Pen, Task
from shepherd_ros.scenario.scenario import Scenario

#: Animals on the ground of one body, which for sheep is three and two a square metre.
_CRUSHED, _TIGHT = 1.5, 1.0
_SQUEEZE = 1.6  # body widths, the narrowest gap that one passes
_FELT_FROM = 8.0  # m, from which any flock gives way to a robot
_BRISK = 1.5  # m/s, which no driven flock keeps up


def problems(scenario: Scenario) -> list[str]:
    """Each of these makes the job impossible."""
    return [*_too_small(scenario, _CRUSHED, "at a crush"), *_too_narrow(scenario)]


def doubts(scenario: Scenario) -> list[str]:
    """These rest on where the flock will be, or on a gate that may be opened on the day."""
    found = [] if problems(scenario) else [*_too_small(scenario, _TIGHT, "with room to turn")]
    for key, places in _starts(scenario).items():
        found += [f"{key}: {doubt}" for doubt in _doubts_from(scenario, places)]
    return found


def remarks(scenario: Scenario) -> list[str]:
    if not scenario.pen or isinstance(scenario.task, Pen):
        return []
    return [f"the task is `{_key(scenario.task)}`, so the pen only stands there, and is not filled"]


def _key(task: Task) -> str:
    return "goal" if isinstance(task, Drive) else type(task).__name__.lower()


def _too_small(scenario: Scenario, packing: float, how: str) -> Iterator[str]:
    task, body = scenario.task, BODY_SIZES[scenario.breed.species]
    if isinstance(task, Pen):
        key, area = "size", task.size[0] * task.size[1]
    elif isinstance(task, Drive | Gather):
        key, area = "radius", math.pi * task.radius**2
    elif isinstance(task, Move):
        key, area = "into", geometry.Polygon(task.into).area
    else:
        return
    each, wanted = body.length * body.width, math.ceil(scenario.enough * scenario.flock.count)
    if (holds := int(packing * area / each)) < wanted:
        yield (
            f"{_key(task)}.{key}: its {area:,.0f} m² holds {holds} {scenario.breed.species} {how}, "
            f"and {wanted} need {wanted * each / _TIGHT:,.0f} m²"
        )


def _too_narrow(scenario: Scenario) -> Iterator[str]:
    needed = _SQUEEZE * BODY_SIZES[scenario.breed.species].width
    if isinstance(pen := scenario.task, Pen) and pen.mouth < needed:
        yield f"pen.mouth: {pen.mouth:g} m is too narrow for one animal, which needs {needed:.1f} m"


def _starts(scenario: Scenario) -> dict[str, Array]:
    flock = scenario.flock
    if flock.positions:
        return {"flock.positions": np.array(flock.positions)}
    return {f"flock.starts.{n}": np.array([start.centre]) for n, start in enumerate(flock.starts)}


def _doubts_from(scenario: Scenario, places: Array) -> Iterator[str]:
    site, task, body = scenario.site, scenario.task, BODY_SIZES[scenario.breed.species]
    if isinstance(task, Goal):
        home, slack = np.array([task.centre]), task.radius if isinstance(task, Drive) else 0.0
        if isinstance(task, Move):
            home = np.array(geometry.Polygon(task.into).representative_point().coords)
        if Reach(site.solid, _SQUEEZE * body.width / 2, places[0]).gap_to(home) > slack + 1.0:
            yield "no open way leads home from there; is a gate shut, or too narrow?"
        far = float(norm(places - task.centre).min()) - slack
        if far > _BRISK * scenario.time_limit and not task.holds(places).any():
            yield f"it is {far:.0f} m from home, too far for `time_limit` to allow"
    margin = scenario.safety.fence_distance
    gap = min(
        Reach(site.at_height(robot.position[2]).limits, margin, robot.position[:2]).gap_to(places)
        for robot in scenario.robots
        if robot.role != "watch"
    )
    if gap > _FELT_FROM:
        yield f"no robot can get within {gap:.0f} m of it, for a fence or a no-go zone"
