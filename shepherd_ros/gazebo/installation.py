"""Finds Gazebo, and says how to start its programs."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from shepherd_ros.core.errors import InputError

RELAY_PIPE_SIZE = 2**20  # bytes: a whole image in one write
_HARMONIC = 8
# A conda environment's renderer finds its files through variables that its scripts set.
_ACTIVATE = 'for f in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$f"; done; exec "$@"'


@dataclass(frozen=True)
class Installation:
    prefix: Path

    @staticmethod
    def find() -> "Installation":
        """Where SHEPHERD_GAZEBO says, or else what `make gazebo` installed, or else on the PATH."""
        if named := os.environ.get("SHEPHERD_GAZEBO"):
            if not (Path(named) / "bin" / "gz").exists():
                raise InputError(f"SHEPHERD_GAZEBO: Gazebo is not in {named} (it has no bin/gz)")
            return Installation(Path(named).resolve())
        beside = Path(sys.prefix).parent / ".gazebo" / "bin"
        if found := shutil.which("gz", path=f"{beside}{os.pathsep}{os.environ.get('PATH', '')}"):
            return Installation(Path(found).parents[1])
        raise InputError("Gazebo is not installed: run `make gazebo`, or put its `gz` on the PATH")

    @property
    def _is_conda(self) -> bool:
        return (self.prefix / "conda-meta").is_dir()

    def command(self, program: str, *arguments: str) -> list[str]:
        ours = self.prefix / "bin" / program
        command = [str(ours) if ours.exists() else program, *arguments]
        return ["bash", "-c", _ACTIVATE, "activate", *command] if self._is_conda else command

    def major_version(self) -> int:
        command = self.command("gz", "sim", "--versions")
        asked = subprocess.run(command, env=self.environment(), capture_output=True, text=True)
        version = re.search(r"(\d+)\.\d+\.\d+", asked.stdout)
        if not version or int(version[1]) < _HARMONIC:
            raise InputError(f"the gz in {self.prefix} has no Gazebo Harmonic or later")
        return int(version[1])

    def server(self, world: Path) -> list[str]:
        headless = [] if os.environ.get("DISPLAY") else ["--headless-rendering"]
        return self.command("gz", "sim", "-s", "-r", "-v", "2", *headless, str(world))

    def relay(self) -> list[str]:
        # As text, so that the folder it lies in is not put on that Python's path.
        return self.command("python3", "-c", Path(__file__).with_name("relay.py").read_text())

    def environment(self) -> dict[str, str]:
        # The ROS wheels restart Python to put their own libraries first, which kills Gazebo.
        environment = os.environ | {"_ROS_WHEELS_BOOTSTRAP_COMPLETE": "1"}
        environment.pop("GZ_RELAY", None)  # it would carry discovery off this host
        if self._is_conda:
            for name in ("LD_LIBRARY_PATH", "PYTHONPATH", "PYTHONHOME", "GZ_CONFIG_PATH"):
                environment.pop(name, None)
            path = f"{self.prefix / 'bin'}{os.pathsep}{environment.get('PATH', '')}"
            environment |= {"CONDA_PREFIX": str(self.prefix), "PATH": path}
        return environment
