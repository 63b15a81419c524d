"""The operator's view of a team, from what its robots say, and the way back to them."""

import base64
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from shepherd_ros.analysis.sampling import Thinned
from shepherd_ros.analysis.sources.merging import Merger
from shepherd_ros.console.orders import BRIEFINGS, next_brief
from shepherd_ros.console.scenery import as_json, middle_of, scenery
from shepherd_ros.console.server import CAMERA
from shepherd_ros.console.zone_check import ZoneCheck
from shepherd_ros.core.activity import Activity
from shepherd_ros.core.brief import Brief, room_for_flock
from shepherd_ros.core.errors import InputError, choose
from shepherd_ros.core.geometry import NO_POINTS, centroid, distance
from shepherd_ros.core.mission import Mission
from shepherd_ros.core.reasons import PAUSES, Code
from shepherd_ros.core.tally import WHY_IN_WORDS
from shepherd_ros.core.tasks import Drive, Gather, Goal, Move, Pen, Shed
from shepherd_ros.messages.plan_summary import PlanSummary
from shepherd_ros.perception.tracking.shape import convex_hull

SERVICES = ("start", "pause", "estop", "clear_estop")
OLD = 2.0  # s, after which what a robot said is not taken as how things are
_FORGOTTEN = 4.0  # s, since a node that is well speaks only once a second
_CHART_POINTS, _LONGEST = 240, 400
_NO_DATA = Code.NO_INPUT, Code.STALE_INPUT
_TASK_NAMES = {Drive: "drive", Gather: "gather", Shed: "shed", Pen: "pen", Move: "move"}


class TeamLink(Protocol):
    def call(self, service: str) -> None:
        """Of every robot. Each answer goes to `Board.answered`."""

    def send_brief(self, brief: Brief) -> None: ...

    def send_heartbeat(self) -> None: ...

    def ask_for_preview(self, robot: str) -> None: ...


class _Status(NamedTuple):
    at: float
    level: int
    doing: Activity
    values: dict[str, str]


@dataclass
class _Heard:
    summary: PlanSummary | None = None
    at: float = -math.inf
    nodes: dict[str, _Status] = field(default_factory=dict)


class Board:
    page, period = "operate.html", 0.25

    def __init__(
        self, title: str, mission: Mission, cameras: Mapping[str, bool], real: bool, radio: TeamLink
    ) -> None:
        """`cameras` says, for each robot, whether it has one."""
        self._title, self._given, self._cameras = title, mission, cameras
        self._real, self._radio = real, radio
        self._heard = {robot: _Heard() for robot in cameras}
        self._merger, self._animals = Merger(mission.head_count), NO_POINTS
        self._chart = Thinned[list[float | None]](_CHART_POINTS)
        self._began: float | None = None
        self._charted_at = self._briefed_at = self._called_at = -math.inf
        self._call, self._answers = "", dict[str, str]()
        self._verdict = ""
        self._parts: dict[str, str] = {"chart": "[]"}
        self._adopt(Brief())

    def hear_plan_summary(self, robot: str, summary: PlanSummary) -> None:
        heard = self._heard[robot]
        known = heard.summary and heard.summary.brief == summary.brief
        heard.summary, heard.at = summary, time.monotonic()
        if not known and (brief := Brief.read(summary.brief)).outranks(self._brief):
            self._adopt(brief)  # from RViz, another console, or ourselves before a restart

    def hear_node(self, name: str, level: int, doing: Activity, values: dict[str, str]) -> None:
        robot, _, node = name.partition("/")
        if (heard := self._heard.get(robot)) and (node in heard.nodes or len(heard.nodes) < 16):
            heard.nodes[node] = _Status(time.monotonic(), level, doing, values)

    def hear_preview(self, robot: str, jpeg: bytes) -> None:
        self._parts[CAMERA + robot] = as_json([time.monotonic(), base64.b64encode(jpeg).decode()])

    def show_picture(self, picture: str) -> None:
        self._parts["picture"] = picture

    def hear_verdict(self, words: str) -> None:
        self._verdict = words[:_LONGEST]

    def answered(self, service: str, robot: str, refusal: str) -> None:
        if service == self._call:
            self._answers[robot] = refusal

    def attend(self, visible: bool, camera: str) -> None:
        if visible or not self._real:
            self._radio.send_heartbeat()
        if visible and self._cameras.get(camera):
            self._radio.ask_for_preview(camera)

    def obey(self, order: str, details: dict[str, Any]) -> None:
        order = choose(order, SERVICES + BRIEFINGS, "order")
        if order in SERVICES:
            self._call, self._called_at, self._answers = order, time.monotonic(), {}
            self._radio.call(order)
            return
        # Or a new brief could drop zones that an earlier console had given.
        if not any(heard.summary for heard in self._heard.values()):
            raise InputError("no robot has been heard from yet")
        team = self._given, self._heard.keys(), self._animals
        self._adopt(next_brief(self._brief, order, details, *team))
        self._radio.send_brief(self._brief)

    def tick(self, watched: bool) -> Mapping[str, str]:
        now = time.monotonic()
        if self._brief.serial and now - self._briefed_at > 1.0:
            self._briefed_at = now
            self._radio.send_brief(self._brief)
        if watched or now - self._charted_at >= 1.0:
            robots = [self._robot(name, heard, now) for name, heard in self._heard.items()]
            rest: dict[str, Any] = {"robots": robots, "notice": self._notice(now)}
            rest["verdict"] = self._verdict
            self._parts["now"] = as_json(self._flock(now) | rest)
        return self._parts

    def _adopt(self, brief: Brief) -> None:
        self._mission, self._brief = brief.applied_to(self._given), brief
        self._zone_checks: dict[str, ZoneCheck] = {}
        task, move = self._mission.task, self._given.move
        about = {
            "title": self._title,
            "real": self._real,
            "total": self._given.head_count,
            "task": "hold" if isinstance(task, Drive) and task.stay else _TASK_NAMES[type(task)],
            "moves_to": move and not self._given.pen and (move.name or "the other paddock"),
            "room": room_for_flock(self._given),
            "zones": [{"points": zone, "middle": middle_of(zone)} for zone in brief.no_go],
        }
        self._parts["scenery"] = as_json(scenery(self._mission) | about)

    def _flock(self, now: float) -> dict[str, Any]:
        latest = max(heard.at for heard in self._heard.values())
        summaries = [h.summary for h in self._heard.values() if h.summary and latest - h.at < OLD]
        if not summaries:
            return {"flock": None}
        tracks = [summary.tracks for summary in summaries]
        _, animals, seen = self._merger.merge(tracks)
        self._animals, task, total = animals, self._mission.task, self._given.head_count
        surest = max(summaries, key=lambda summary: (summary.home_bounds[0], summary.home))
        found = max(len(animals), *(summary.most_known for summary in summaries))
        working = [summary for summary in summaries if not summary.watches]
        # What a robot says of its last job is no news of this one.
        current = bool(working) and all(summary.brief == self._brief.text for summary in working)
        hull, area = convex_hull(animals) if len(animals) else (NO_POINTS, None)
        to_go = None
        if len(animals) and isinstance(task, Goal):
            to_go = round(distance(centroid(animals), task.centre), 1)  # type: ignore[arg-type]
        t = max(summary.t for summary in summaries)
        self._began = t if self._began is None or t < self._began else self._began
        if now - self._charted_at >= 1.0 and now - latest < OLD:
            self._charted_at = now
            self._chart.add([round(t - self._began, 1), area and round(area), to_go])
            self._parts["chart"] = as_json(self._chart.items)
        best = max(summaries, key=lambda summary: summary.known)
        flock = {
            "age": round(now - latest, 1),
            "clock": round(t - self._began),
            "seen": animals[seen],
            "remembered": animals[~seen],
            "people": [place for each in summaries for place in each.people[:, :2]],
            "hull": hull,
            "home": [surest.home, *surest.home_bounds],
            "unfound": None if total is None else max(0, total - found),
            "done": current and all(summary.done for summary in working),
            "gave_up": current and all(summary.gave_up for summary in working),
            "left_behind": [[x, y, WHY_IN_WORDS.get(why, why)] for x, y, why in surest.left_behind],
            "waypoints_passed": best.waypoints_passed,
            "flight_distance": best.flight_distance,
            "cohesion": best.cohesion,
        }
        return {"flock": flock}

    def _robot(self, name: str, heard: _Heard, now: float) -> dict[str, Any]:
        nodes = {node: said for node, said in heard.nodes.items() if now - said.at < _FORGOTTEN}
        troubles = {node: said.doing.words[:_LONGEST] for node, said in nodes.items() if said.level}
        values = {node: said.values for node, said in nodes.items()}
        problems = [f"no word from its {node}" for node in heard.nodes if node not in nodes]
        gate = nodes["gate"].doing if "gate" in troubles else Activity()
        held, summary = troubles.pop("gate", ""), heard.summary
        blind = gate.code in _NO_DATA and values["gate"].get("input") == "perception"
        if blind and "perception" in troubles:  # it knows which sensor
            held = f"stopped: {troubles.pop('perception')}"
        troubles.pop("planner", None)
        serial = str(self._brief.serial)
        if any(values[n].get("brief", serial) != serial for n in ("planner", "gate") if n in nodes):
            problems.append("it has not taken the last order")
        if summary and self._brief.no_go and not (summary.done or summary.watches):
            problems += filter(None, [self._zone_warning(name, summary)])
        return {
            "name": name,
            "age": round(now - heard.at, 1) if summary else None,
            "place": summary and summary.place,
            "aim": summary and summary.aim,
            "doing": held or (summary.reason if summary else "starting"),
            "stopped": gate.halted,
            "latched": gate.code == Code.ESTOP,
            "paused": gate.code in PAUSES,
            "problems": [*troubles.values(), *problems] if nodes else ["not heard from"],
            "charge": values.get("adapter", {}).get("charge"),
            "word": self._brief.word_for(name),
            "camera": self._cameras[name],
        }

    def _zone_warning(self, name: str, summary: PlanSummary) -> str:
        if name not in self._zone_checks:
            zones, place = len(self._brief.no_go), np.array(summary.place[:2])
            self._zone_checks[name] = ZoneCheck(self._mission, zones, place)
        return self._zone_checks[name].warning(self._animals, summary.waypoints_passed)

    def _notice(self, now: float) -> str:
        """Who refused the last call, or has not answered it."""
        waited = now - self._called_at
        if waited > 20.0:
            return ""
        lines = [f"{robot}: {refusal}" for robot, refusal in self._answers.items() if refusal]
        silent = [robot for robot in self._heard if robot not in self._answers]
        if silent and waited > OLD:
            lines.append(f"{', '.join(silent)} did not answer {self._call.replace('_', ' ')}")
        return ". ".join(lines)
