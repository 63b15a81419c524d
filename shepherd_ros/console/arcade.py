"""The page of `shepherd play`: one game at a time, which waits while nobody is watching."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from shepherd_ros.console.game import Game, Player, Setup
from shepherd_ros.console.scenery import as_json, scenery
from shepherd_ros.console.scores import Score, Scores
from shepherd_ros.core import schema
from shepherd_ros.core.errors import InputError, choose
from shepherd_ros.core.schema import Point, Range
from shepherd_ros.sim.world import STEP

_AWAY = 1.0  # s


@dataclass(frozen=True, kw_only=True)
class _Start:
    setup: Setup
    player: Player


@dataclass(frozen=True, kw_only=True)
class _Steer:
    to: Point


@dataclass(frozen=True, kw_only=True)
class _Pace:
    times: Annotated[int, Range(1, 8)]


class Arcade:
    page, period = "play.html", STEP

    def __init__(self, scores: Scores) -> None:
        self._scores, self._parts = scores, dict[str, str]()
        self._pace, self._watched_at, self._trouble = 1, -math.inf, ""
        #: The planner may be watched at any pace without changing yours.
        self._your_pace = 1
        self._state: str
        Game(Setup(), "planner").step()  # loads the compiled kernels before anyone is waiting
        self._set_out(Game(Setup(), "you"), "ready")
        self._show_scores()

    def attend(self, visible: bool, camera: str) -> None:
        self._watched_at = time.monotonic() if visible else self._watched_at

    def obey(self, order: str, details: dict[str, Any]) -> None:
        order = choose(order, ("start", "steer", "pace", "finish"), "order")
        if order == "start":
            start = schema.build(_Start, details)
            self._end_watching()
            self._set_out(Game(start.setup, start.player), "playing")
            self._save(self._scores.save)
        elif order == "steer":
            self._game.steer(schema.build(_Steer, details).to)
        elif order == "pace":
            self._pace = schema.build(_Pace, details).times
        else:
            self._game.quit()

    def tick(self, watched: bool) -> Mapping[str, str]:
        game = self._game
        if self._state == "playing" and time.monotonic() - self._watched_at < _AWAY:
            for _ in range(self._pace):
                if not game.over:
                    game.step()
            if game.over:
                self._end_watching()
                self._state = "over"
                self._keep(game)
            elif game.player == "you":
                self._your_pace = self._pace
        said = {"state": self._state, "pace": self._pace, "notice": self._trouble}
        said["counts"] = game.counts
        self._parts["now"] = as_json(said | game.score | game.picture)
        return self._parts

    def _end_watching(self) -> None:
        if self._state == "playing" and self._game.player == "planner":
            self._pace = self._your_pace

    def _set_out(self, game: Game, state: str) -> None:
        self._game, self._state = game, state
        mission = game.scenario.mission(game.scenario.robots[0])
        about = {"setup": schema.dump(game.setup), "time_limit": game.scenario.time_limit}
        self._parts["scenery"] = as_json(scenery(mission) | about)

    def _keep(self, game: Game) -> None:
        if game.counts:
            score = Score(when=time.strftime("%Y-%m-%dT%H:%M:%S"), setup=game.setup, **game.score)
            self._save(lambda: self._scores.add(score))
            self._show_scores()

    def _save(self, saving: Callable[[], None]) -> None:
        try:
            saving()
            self._trouble = ""
        except InputError as error:
            self._trouble = f"A result was not saved, and will be tried again: {error}"

    def _show_scores(self) -> None:
        self._parts["scores"] = as_json([schema.dump(score) for score in self._scores.latest])
