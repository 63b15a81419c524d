"""Keeps the robot out of a full pen, where the animals could only crush into the corners."""

import numpy as np

from shepherd_ros.core.geometry import NO_POINTS
from shepherd_ros.core.reasons import Code, State
from shepherd_ros.core.tasks import Pen
from shepherd_ros.core.values import Plan
from shepherd_ros.planning.context import PlannerContext, Situation

_EMPTIED = 0.8  # of a full pen, so that a count that wavers does not open and close it


def keep_out(context: PlannerContext, pen: Pen, situation: Situation) -> Plan | None:
    """Closes the pen to the robot's paths while it is full. The plan is the way out, if needed."""
    t, position, paths, config = situation.t, situation.position, context.paths, context.config.pen
    penned = int(np.count_nonzero(pen.holds(situation.animals.positions)))
    full = penned > config.crowded * pen.size[0] * pen.size[1] * (_EMPTIED if paths.closed else 1)
    # Followers are led in and do not flee, and nothing heeds a robot that only watches.
    full = full and not context.followers.any and context.robot.role != "watch"
    inside = full and pen.holds(position[None], 0.0 if paths.closed else -paths.margin)[0]
    paths.close(pen if full and not inside else None)
    if not inside:
        return None
    spot = pen.in_front(config.guard_distance)
    velocity = paths.velocity(t, position, spot, NO_POINTS, 0.0)
    return Plan(t, velocity, np.array(pen.centre), State.WAITING, Code.LEAVING_FULL_PEN(), spot)
