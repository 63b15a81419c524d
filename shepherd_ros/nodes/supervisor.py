"""Starts a graph's nodes as processes, and sees that none is left behind."""

import signal
import subprocess
import sys
import time
from dataclasses import dataclass

from shepherd_ros.nodes.graph import Graph

_GRACE = 10.0  # s for a node to end by itself
_WRITING_GRACE = 120.0  # s for the world, which has the pictures to write


@dataclass(frozen=True)
class Ending:
    interrupted: bool
    #: The node that ended first, by itself, and its exit status.
    first: str
    status: int


def run(graph: Graph) -> Ending:
    signals: list[int] = []
    handled = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    previous = [signal.signal(number, lambda got, _: signals.append(got)) for number in handled]
    processes: dict[str, subprocess.Popen[bytes]] = {}
    try:
        for node in graph.nodes:
            command = [sys.executable, "-m", "shepherd_ros.nodes", *node.arguments]
            processes[node.name] = subprocess.Popen(
                command,
                env=graph.environment | node.environment,
                stdin=subprocess.DEVNULL,
                stdout=2,
            )
        while not signals:
            for name, process in processes.items():
                if process.poll() is not None and not signals:
                    return Ending(False, name, process.returncode)
            time.sleep(0.05)
        return Ending(True, "", 0)
    finally:
        _end(list(processes.values()))
        for number, handler in zip(handled, previous, strict=True):
            signal.signal(number, handler)


def _end(processes: list["subprocess.Popen[bytes]"]) -> None:
    for process in processes:
        process.terminate()
    for index, process in reversed(list(enumerate(processes))):
        try:
            process.wait(_GRACE if index else _WRITING_GRACE)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
