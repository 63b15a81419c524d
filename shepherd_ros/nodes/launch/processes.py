"""Starts a graph's nodes as processes, and sees that none is left behind."""

import subprocess
import sys
import time
from collections import deque
from dataclasses import dataclass

from shepherd_ros.core.signals import held_signals
from shepherd_ros.nodes.launch.graph import Graph

_GRACE = 10.0  # s for a node to end by itself
_WRITING_GRACE = 120.0  # s for the world, which has the pictures to write
_TRIES, _TRYING_TIME = 4, 30.0  # a node that dies that often in so many seconds is left dead


@dataclass(frozen=True)
class Ending:
    interrupted: bool
    #: The node that ended first, by itself, and its exit status.
    first: str
    status: int


class RestartLimit:
    """Decides whether one node is worth starting again."""

    def __init__(self, graph: Graph) -> None:
        self._restarts = graph.restarts
        self._deaths: deque[float] = deque(maxlen=_TRIES)

    def has_another(self, status: int) -> bool:
        """Called once for each death. With status 2, a node has refused its input."""
        self._deaths.append(time.monotonic())
        hopeless = len(self._deaths) == _TRIES and self._deaths[-1] - self._deaths[0] < _TRYING_TIME
        return self._restarts and status != 2 and not hopeless


def run(graph: Graph) -> Ending:
    with held_signals() as signals:
        return _run(graph, signals)


def _run(graph: Graph, signals: list[int]) -> Ending:
    processes: dict[str, subprocess.Popen[bytes]] = {}
    lives = {node.name: RestartLimit(graph) for node in graph.nodes}
    try:
        while not signals:
            for node in graph.nodes:
                if process := processes.get(node.name):
                    if process.poll() is None or signals:
                        continue
                    if not lives[node.name].has_another(process.returncode):
                        return Ending(False, node.name, process.returncode)
                    print(f"{node.name} died, and is being started again", file=sys.stderr)
                processes[node.name] = subprocess.Popen(
                    [sys.executable, "-m", "shepherd_ros.nodes", *node.arguments],
                    env=graph.environment | node.environment,
                    stdin=subprocess.DEVNULL,
                    stdout=2,
                )
            time.sleep(0.05)
        return Ending(True, "", 0)
    finally:
        _end(list(processes.values()))


def _end(processes: list["subprocess.Popen[bytes]"]) -> None:
    for process in processes:
        process.terminate()
    for index, process in reversed(list(enumerate(processes))):
        try:
            process.wait(_GRACE if index else _WRITING_GRACE)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
