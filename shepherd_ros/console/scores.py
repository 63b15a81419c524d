"""The results of games, one line of JSON each. The file is only ever added to."""

import json
import os
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from shepherd_ros.console.game import Player, Setup
from shepherd_ros.core import schema
from shepherd_ros.core.files import blaming
from shepherd_ros.core.schema import Range, Share

SHOWN = 100
_Count = Annotated[int, Range(0, 200)]
_Measure = Annotated[float, Range(0, 1e6)]


@dataclass(frozen=True, kw_only=True)
class Score:
    version: Literal[1] = 1
    when: str
    setup: Setup
    player: Player
    success: bool
    time_s: _Measure
    penned: _Count
    lost: _Count
    total: _Count
    running_fraction: Share
    min_distance_m: _Measure | None = None
    ending: str = ""


def usual_file() -> Path:
    home = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return home / "shepherd_ros" / "play.jsonl"


class Scores:
    def __init__(self, path: Path) -> None:
        self.path, self.latest, self.unreadable = path, deque[Score](maxlen=SHOWN), 0
        self._unsaved: list[Score] = []
        with blaming(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a+", encoding="utf-8", errors="replace") as file:
                file.seek(0)
                lines = deque(filter(str.strip, file), 2 * SHOWN)
        self._ragged = bool(lines) and not lines[-1].endswith("\n")
        for line in lines:
            try:
                self.latest.append(schema.build(Score, json.loads(line.lstrip("\ufeff"))))
            except (ValueError, RecursionError):
                self.unreadable += 1

    def add(self, score: Score) -> None:
        self.latest.append(score)
        self._unsaved.append(score)
        self.save()

    def save(self) -> None:
        """Those that could not be saved before are tried again."""
        while self._unsaved:
            line = "\n" * self._ragged + json.dumps(schema.dump(self._unsaved[0])) + "\n"
            with blaming(self.path), self.path.open("a", encoding="utf-8") as file:
                self._ragged = True  # as it will be if the disk fills
                file.write(line)
            self._ragged = False
            del self._unsaved[0]
