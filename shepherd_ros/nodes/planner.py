"""Scenes in; a velocity in the map frame out."""

import math

import numpy as np
from geometry_msgs.msg import PointStamped, PoseStamped, TwistStamped
from sensor_msgs.msg import PointCloud2
from visualization_msgs.msg import MarkerArray

from shepherd_ros.core.errors import InputError
from shepherd_ros.core.tasks import Drive
from shepherd_ros.core.values import GAVE_UP, Plan, all_finite
from shepherd_ros.messages import motion
from shepherd_ros.messages.common import MAP
from shepherd_ros.messages.flock import decode_scene
from shepherd_ros.messages.markers import encode_markers
from shepherd_ros.nodes.base import ERROR, LATEST, OK, WARN, Outlet, StageNode
from shepherd_ros.pipeline import build_planner


class PlannerNode(StageNode):
    def __init__(self) -> None:
        super().__init__("planner")
        mission = self.mission
        self._planner = build_planner(mission)
        roomy = max(10.0, 1.5 * mission.body.length * math.sqrt(mission.head_count))
        self._goal_radius = self.parameter(
            "goal_radius",
            mission.goal.radius if mission.goal else roomy,
            "Metres round a goal sent on /shepherd/goal.",
        )
        self._velocities = Outlet(self, TwistStamped, "plan/velocity")
        self._foci = Outlet(self, PointStamped, "plan/focus")
        self._markers = Outlet(self, MarkerArray, "markers")
        self.create_subscription(PointCloud2, "scene", self._on_scene, LATEST)
        self.create_subscription(PoseStamped, "/shepherd/goal", self._on_goal, 1)

    def _on_goal(self, message: PoseStamped) -> None:
        goal, frame = (message.pose.position.x, message.pose.position.y), message.header.frame_id
        if frame not in ("", MAP):
            self.get_logger().warning(f"goal ignored: it is in frame {frame!r}, not {MAP!r}")
        elif not (all_finite(*goal) and self.mission.site.contains(np.array([goal]))[0]):
            self.get_logger().warning(f"goal ignored: {goal} is not in the paddock")
        else:
            self._planner.set_task(Drive(centre=goal, radius=self._goal_radius), self.mission.site)

    def _on_scene(self, message: PointCloud2) -> None:
        try:
            scene = decode_scene(message)
        except InputError as error:
            self.report(ERROR, f"scene: {error}")
            return
        if not (self.pose and all_finite(*self.pose) and scene.is_finite):
            return  # the gate says why
        plan = self._planner.step(self.pose.position, scene)
        if plan.focus is not None:
            self._foci.send(motion.encode_plan_focus(plan))
        self._velocities.send(motion.encode_plan_velocity(plan))
        if self._markers.listeners:
            self._markers.send(encode_markers(self.mission.site, self.pose, scene, plan))
        self.report(WARN if plan.state == GAVE_UP else OK, plan.reason, lambda: self._values(plan))

    def _values(self, plan: Plan) -> dict[str, object]:
        planner = self._planner
        return {
            "state": plan.state,
            "home": planner.home,
            "missing": planner.missing,
            "flight_distance": round(planner.temperament.flight_distance, 1),
            "cohesion": round(planner.temperament.cohesion, 2),
        }
