"""`resume.yaml`: the same job, with everything as it now is. The robots remember nothing."""

from dataclasses import replace

import numpy as np

from shepherd_ros.core.schema import Point
from shepherd_ros.scenario.scenario import Scenario
from shepherd_ros.scenario.world import Event
from shepherd_ros.sim.referee import Frame

_SHORTEST_SHOCK = 0.1  # s


def carrying_on(scenario: Scenario, frame: Frame) -> Scenario:
    robots = tuple(
        replace(robot, start=_rounded((pose.x, pose.y)), yaw=round(pose.yaw, 2))
        for robot, pose in zip(scenario.robots, frame.robots, strict=True)
    )
    if goal := scenario.goal:
        goal = replace(goal, via=goal.via[len(goal.via) - frame.waypoints_left :])
    # The last of a flock are those that lie.
    order = np.isin(np.arange(len(frame.animals)), frame.lying).argsort(kind="stable")
    positions = tuple(map(tuple, frame.animals[order].round(2).tolist()))
    # The robots will not know which were shed, so they may have to shed them again.
    sheds = [n for n, job in enumerate(scenario.jobs) if job.shed and n <= frame.jobs_done]
    needs_shed = any(stage.parted_by for stage in scenario.stages[frame.jobs_done :])
    return replace(
        scenario,
        flock=replace(scenario.flock, positions=positions, lying=len(frame.lying)),
        robots=robots,
        goal=goal,
        jobs=scenario.jobs[sheds[-1] if sheds and needs_shed else frame.jobs_done :],
        events=_events_from(scenario.events, frame.t),
        people=tuple(replace(each, at=_rounded(each.place(frame.t))) for each in scenario.people),
    )


def _events_from(events: tuple[Event, ...], t: float) -> tuple[Event, ...]:
    """What has happened, and still holds, happens at the very start."""
    past = [event for event in events if event.at <= t]
    links = sorted((event.at, event.link) for event in past if event.link is not None)
    shocks = [round(event.at + event.shock - t, 1) for event in past if event.shock]
    return (
        *(replace(event, at=0.0) for event in past if event.lose),
        *(Event(at=0.0, link=works) for _, works in links[-1:]),
        *(Event(at=0.0, shock=left) for left in shocks if left >= _SHORTEST_SHOCK),
        *(replace(event, at=round(event.at - t, 3)) for event in events if event.at > t),
    )


def _rounded(place: Point) -> Point:
    return round(place[0], 2), round(place[1], 2)
