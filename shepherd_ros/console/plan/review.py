"""What the page shows of a draft: its ground, and what is wrong with it and where."""

import contextlib
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from shepherd_ros.analysis.imagery import backdrop
from shepherd_ros.console.plan.draft import Draft
from shepherd_ros.console.scenery import drawn_hazards, middle_of, scenery
from shepherd_ros.core import schema
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.paddock import Paddock
from shepherd_ros.core.schema import Point
from shepherd_ros.core.tasks import Pen
from shepherd_ros.scenario import feasibility
from shepherd_ros.scenario.loading import built_scenario
from shepherd_ros.scenario.scenario import Scenario
from shepherd_ros.scenario.world import Imagery

_KEYED = re.compile(r"(?:farm: )?([a-z_]+(?:\.\w+)*): (.*)", re.S)


class Review:
    def __init__(self, draft: Draft, folder: Path) -> None:
        self._draft, self.scenario = draft, None
        try:
            self.scenario = built_scenario(draft.document(), folder)
        except InputError as error:
            problems, doubts = [str(error)], []
        else:
            problems = feasibility.problems(self.scenario)
            doubts = feasibility.doubts(self.scenario) + feasibility.remarks(self.scenario)
        self.problems = [self._placed(each) | {"grave": True} for each in problems]
        self.problems += [self._placed(each) | {"grave": False} for each in doubts]

    def document(self) -> dict[str, Any]:
        """With the places that were chosen for the user, and shown, written in."""
        document, scenario = self._draft.document(), self.scenario
        if not scenario:
            return document
        if scenario.pen and not document.get("pen"):
            document["pen"] = schema.dump(scenario.pen)
        if not (document["flock"].get("starts") or scenario.flock.positions):
            document["flock"] = document["flock"] | {"starts": schema.dump(scenario.flock.starts)}
        robots = zip(document["robots"], scenario.robots, strict=True)
        document["robots"] = [
            given | {"start": schema.dump(placed.start)} for given, placed in robots
        ]
        return document

    def shown(self) -> dict[str, Any]:
        draft, keys = self._draft, self._draft.keys
        with contextlib.suppress(InputError):
            keys = self.document()
        roles = dict.fromkeys(draft.through, "through") | {draft.into: "to", draft.out_of: "from"}
        open_gates, pen = draft.open_gates, _read(Pen, keys.get("pen"))
        starts = keys["flock"].get("starts")
        return {
            "extent": draft.extent,
            "fixed": draft.is_fixed and _ground(self.scenario, draft),
            "paddocks": [
                {"role": roles.get(each.name), "middle": middle_of(each.boundary)}
                | schema.dump(each)
                for each in draft.offered
            ],
            "gates": [[*g.at, g in open_gates] for g in (*draft.gates, *draft.mapped_gates)],
            "lanes": schema.dump(draft.lanes),
            "hazards": drawn_hazards([*draft.hazards, *draft.mapped_hazards]),
            "pen": pen and pen.outline,
            "flock": {
                "count": str(keys["flock"].get("count", 30)),
                "breed": _name(keys["flock"].get("breed", "merino")),
                "starts": [self._point(each) for each in starts]
                if isinstance(starts, list)
                else [],
            },
            "robots": [
                {
                    "name": _name(robot.get("name")),
                    "profile": _name(robot.get("profile", "quadruped")),
                    "start": self._point(robot),
                }
                for robot in keys["robots"]
            ],
            "sensors": _name(keys.get("sensors", "rendered")),
            "problems": self.problems,
            "notes": [*draft.map_notes, *(self.scenario.notes if self.scenario else ())],
        }

    def _placed(self, problem: str) -> dict[str, Any]:
        """In the page's words, and with the place that its key stands for."""
        if not (keyed := _KEYED.fullmatch(problem)):
            return {"words": problem, "at": None}
        (head, *rest), words = keyed[1].split("."), keyed[2]
        keys = self._draft.keys | {"gates": schema.dump(self._draft.open_gates)}
        node, index = keys.get(head), next(filter(str.isdigit, rest), None)
        if head == "flock" and rest[:1] == ["starts"]:
            node = schema.dump(self.scenario.flock.starts) if self.scenario else node.get("starts")  # type: ignore[union-attr]
        if isinstance(node, list):
            node = node[int(index)] if index and int(index) < len(node) else None
        at = self._point(node)
        if head == "gates" and not at and (picked := self._draft.picked):
            at = tuple(np.mean([middle_of(each.boundary) for each in picked], axis=0).tolist())
        subject = {"pen": "the pen", "flock": "the flock", "gates": "gates", "lanes": "lanes"}
        if head == "robots" and isinstance(node, dict):
            subject[head] = _name(node.get("name"))
        return {"words": f"{subject.get(head, keyed[1])}: {words}", "at": at}

    @staticmethod
    def _point(node: Any) -> Point | None:
        given = (
            [node.get(key) for key in ("at", "centre", "start")] if isinstance(node, dict) else []
        )
        return _read(Point, next(filter(None, given), None))


def _read(kind: Any, given: Any) -> Any:
    """None if it is wrong, which is then among the problems."""
    try:
        return schema.value(kind, given, "")
    except InputError:
        return None


def _name(given: Any) -> str:
    return given[:60] if isinstance(given, str) else "its own"


def _ground(scenario: Scenario | None, draft: Draft) -> dict[str, Any]:
    if scenario:
        return scenery(scenario.mission(scenario.robots[0])) | {"hazards": []}
    return {"boundary": draft.blank, "fenced": True}


def picture(draft: Draft, folder: Path) -> dict[str, Any] | None:
    if not draft.keys.get("imagery"):
        return None
    imagery = schema.build(Imagery, draft.keys["imagery"], "imagery")
    imagery = replace(imagery, file=str(folder / Path(imagery.file).expanduser()))
    return backdrop(Paddock(boundary=draft.extent, origin=draft.origin), imagery)
