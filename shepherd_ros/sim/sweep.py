"""Runs many independent jobs, on local cores or a Dask cluster, and keeps each finished one."""

import functools
import hashlib
import io
import json
import math
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.util import find_spec
from multiprocessing.pool import Pool
from pathlib import Path
from typing import Any, TypeVar

import click

import shepherd_ros
from shepherd_ros.core import plugins
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.files import CONFIG, write_whole

Job = TypeVar("Job", bound=Hashable)
Result = dict[str, Any]

#: Seeds below this are for tuning.
FIRST_REPORTED_SEED = 1000
_CONNECTING_TIME = 10  # s
_MOST_LINES = 20  # of progress, where a bar cannot be drawn


@functools.cache
def code_version() -> str:
    """Changes with anything that could change a result: our code and files, or a plug-in's."""
    files = sorted(Path(shepherd_ros.__file__).parent.rglob("*.py"))
    files += sorted(file for file in CONFIG.glob("*/*") if file.is_file())
    for group in (plugins.TACTICS, plugins.FLOCKS):
        for _, entry in sorted(plugins.installed(group).items()):
            if (spec := find_spec(entry.module.partition(".")[0])) is None:
                continue  # it is named when it is used
            for folder in spec.submodule_search_locations or ():
                files += sorted(Path(folder).rglob("*.py"))
            files += [Path(spec.origin)] if spec.origin else []
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


@dataclass(frozen=True)
class Sweep:
    #: The address of a Dask scheduler, or None for this computer's cores.
    cluster: str | None = None
    #: Where finished runs are kept, if not in the user's cache.
    cache: Path | None = None
    #: Worker processes that outlast one `run`.
    pool: Pool | None = None

    @contextmanager
    def kept_open(self) -> Iterator["Sweep"]:
        """For many short runs, each of which would otherwise start its own workers."""
        if self.cluster or self.pool:
            yield self
            return
        # Ctrl-C is for the parent, which then ends the workers.
        deaf = signal.signal, (signal.SIGINT, signal.SIG_IGN)
        with multiprocessing.get_context("spawn").Pool(None, *deaf) as pool:
            yield replace(self, pool=pool)

    def run(self, work: Callable[[Job], Result], jobs: Sequence[Job], label: str) -> list[Result]:
        """Results in the order of `jobs`. A job's `repr` must say all that its result rests on.

        With no `label`, it shows no progress.
        """
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        folder = (self.cache or home / "shepherd_ros") / code_version()
        folder.mkdir(parents=True, exist_ok=True)
        paths = {job: folder / hashlib.sha256(repr(job).encode()).hexdigest()[:32] for job in jobs}
        waiting = [job for job, path in paths.items() if not path.exists()]
        shown = sys.stderr if label else io.StringIO()
        label = f"{label}: {len(paths)} runs, {len(paths) - len(waiting)} kept from before"
        finished = (self._on_cluster if self.cluster else self._on_cores)(work, waiting)
        with click.progressbar(finished, len(waiting), label, file=shown) as progress:
            for count, (job, result) in enumerate(progress if waiting else (), 1):
                write_whole(paths[job], json.dumps(result))
                if not shown.isatty() and not count % math.ceil(len(waiting) / _MOST_LINES):
                    click.echo(f"{count} of {len(waiting)} runs done", shown)
        return [json.loads(paths[job].read_text()) for job in jobs]

    def _on_cores(
        self, work: Callable[[Job], Result], jobs: list[Job]
    ) -> Iterator[tuple[Job, Result]]:
        with self.kept_open() as sweep:
            assert sweep.pool
            yield from sweep.pool.imap_unordered(
                functools.partial(_checked, code_version(), work), jobs
            )

    def _on_cluster(
        self, work: Callable[[Job], Result], jobs: list[Job]
    ) -> Iterator[tuple[Job, Result]]:
        if not find_spec("distributed"):
            raise InputError("--cluster needs Dask: pip install 'shepherd_ros[cluster]'")
        from distributed import Client, as_completed

        try:
            client = Client(self.cluster, timeout=_CONNECTING_TIME)
        except (OSError, ValueError) as error:
            raise InputError(f"--cluster: no Dask scheduler at {self.cluster}: {error}") from None
        with client:
            if not client.nthreads():
                raise InputError(f"--cluster: the scheduler at {self.cluster} has no workers")
            task = functools.partial(_checked, code_version(), work)
            for future in as_completed(client.map(task, jobs, pure=False), loop=client.loop):
                yield future.result()


def _checked(version: str, work: Callable[[Job], Result], job: Job) -> tuple[Job, Result]:
    if version != code_version():
        raise InputError("a worker has other code or plug-ins than this command: install the same")
    return job, work(job)
