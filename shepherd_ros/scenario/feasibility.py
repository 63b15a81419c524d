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
FELT_FROM = 8.0  # m, from which any flock gives way to a robot
_DRIVEN_FROM = 15.0  # m, beyond which a flock is no longer moved on
_BARRED = "no robot can get within {gap:.0f} m of it, for a fence, a hazard or a no-go zone"
_IN_TRAVEL = 0.6  # of a battery, beyond which little or none is left for work
_BRISK = 1.5  # m/s, which no driven flock keeps up


def problems(scenario: Scenario) -> list[str]:
    """Each of these makes the job impossible."""
    return [*_too_small(scenario, _CRUSHED, "at a crush"), *_too_narrow(scenario)]


def doubts(scenario: Scenario) -> list[str]:
    """These rest on where the flock will be, or on a gate that may be opened on the day."""
    found = [] if problems(scenario) else [*_too_small(scenario, _TIGHT, "with room to turn")]
    margin = scenario.safety.fence_distance
    reaches = [
        Reach(scenario.mission(robot).own_site.limits, margin, robot.position[:2])
        for robot in scenario.robots
        if robot.role != "watch"
    ]
    for key, places in _starts(scenario).items():
        there = [*_no_way_home(scenario, places), *_beyond_battery(scenario, places)]
        if (gap := min(reach.gap_to(places) for reach in reaches)) > FELT_FROM:
            there.append(_BARRED.format(gap=gap))
        found += [f"{key}: {doubt}" for doubt in dict.fromkeys(there)]
    return found or [*_goals_barred(scenario, reaches)]


def _goals_barred(scenario: Scenario, reaches: list[Reach]) -> Iterator[str]:
    for job, stage in zip(scenario.keyed, scenario.stages, strict=True):
        if isinstance(task := stage.task, Goal):
            gap = min(reach.gap_to(np.array([task.centre])) for reach in reaches)
            if gap > _DRIVEN_FROM:
                yield f"{job}{_key(task)}: {_BARRED.format(gap=gap)}"


def remarks(scenario: Scenario) -> list[str]:
    if not scenario.pen or any(isinstance(stage.task, Pen) for stage in scenario.stages):
        return []
    return [
        f"the task is `{_key(scenario.task)}`, so the pen only stands there, and is not filled; "
        "to fill it as well, list both under `jobs`"
    ]


def _key(task: Task) -> str:
    return "goal" if isinstance(task, Drive) else type(task).__name__.lower()


def _too_small(scenario: Scenario, packing: float, how: str) -> Iterator[str]:
    body = BODY_SIZES[scenario.breed.species]
    for job, stage in zip(scenario.keyed, scenario.stages, strict=True):
        if isinstance(task := stage.task, Pen):
            key, area = "pen.size", task.size[0] * task.size[1]
        elif isinstance(task, Drive | Gather):
            key, area = f"{job}{_key(task)}.radius", math.pi * task.radius**2
        elif isinstance(task, Move):
            key, area = f"{job}move.into", geometry.Polygon(task.into).area
        else:
            continue
        wanted = math.ceil(scenario.enough * stage.head_count(scenario.flock.count)[0])
        if (holds := int(packing * area / (each := body.length * body.width))) < wanted:
            yield (
                f"{key}: its {area:,.0f} m² holds {holds} {scenario.breed.species} {how}, "
                f"and {wanted} need {wanted * each / _TIGHT:,.0f} m²"
            )


def _too_narrow(scenario: Scenario) -> Iterator[str]:
    needed, pen = _SQUEEZE * BODY_SIZES[scenario.breed.species].width, scenario.pen
    if pen and pen.mouth < needed and any(stage.task is pen for stage in scenario.stages):
        yield f"pen.mouth: {pen.mouth:g} m is too narrow for one animal, which needs {needed:.1f} m"


def _starts(scenario: Scenario) -> dict[str, Array]:
    flock = scenario.flock
    if flock.positions:
        return {"flock.positions": np.array(flock.positions)}
    return {f"flock.starts.{n}": np.array([start.centre]) for n, start in enumerate(flock.starts)}


def _no_way_home(scenario: Scenario, places: Array) -> Iterator[str]:
    goals = [stage.task for stage in scenario.stages if isinstance(stage.task, Goal)]
    if not goals:
        return
    width = _SQUEEZE * BODY_SIZES[scenario.breed.species].width
    reach = Reach(scenario.site.solid, width / 2, places[0])
    for task in goals:
        home, slack = np.array([task.centre]), task.radius if isinstance(task, Drive) else 0.0
        if isinstance(task, Move):
            home = np.array(geometry.Polygon(task.into).representative_point().coords)
        if reach.gap_to(home) > slack + 1.0:
            yield "no open way leads home from there; is a gate shut, or too narrow?"
        far = float(norm(places - task.centre).min()) - slack
        if far > _BRISK * scenario.time_limit and not task.holds(places).any():
            yield f"it is {far:.0f} m from home, too far for `time_limit` to allow"


def _beyond_battery(scenario: Scenario, places: Array) -> Iterator[str]:
    for robot in scenario.robots:
        usable = (robot.model.endurance or math.inf) * (1 - scenario.safety.low_battery)
        trip = 2 * float(norm(places - robot.position[:2]).min()) / robot.model.limits.forward
        if trip > _IN_TRAVEL * usable:
            yield (
                f"{robot.name} would spend {trip:.0f} s going there and back, "
                f"of the {usable:.0f} s that its `endurance` leaves over the reserve"
            )
