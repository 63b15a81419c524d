"""The `shepherd` command. Exit status: 0 done, 1 the task or check failed, 2 bad input."""

import importlib
import json
import os
import sys

import click

from shepherd_ros.core.errors import InputError, suggest
from shepherd_ros.core.signals import interruptible

COMMANDS = (
    "sim",
    "launch",
    "play",
    "check",
    "plan",
    "rehearse",
    "start",
    "stop",
    "detect",
    "analyze",
    "replay",
    "compare",
    "bench",
    "study",
    "fit",
    "train",
    "fetch",
)
INTERRUPTED = 130


class _Commands(click.Group):
    """Loads only the subcommand that is asked for."""

    def list_commands(self, context: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, context: click.Context, name: str) -> click.Command:
        if name not in COMMANDS:
            raise InputError(f"unknown command {name!r}; {suggest(name, COMMANDS)}")
        command: click.Command = getattr(importlib.import_module(f"shepherd_ros.cli.{name}"), name)
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="shepherd_ros")
def shepherd() -> None:
    """A robot sheepdog. Start with: shepherd sim demo --out my-first-run"""


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    # The arrays are small: a pool of threads would cost more than it gave.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    # What OpenCV and its video library would print, we say ourselves in one line.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    try:
        with interruptible():
            status = shepherd.main(arguments or ["--help"], "shepherd", standalone_mode=False)
        return int(status or 0)
    except (click.Abort, KeyboardInterrupt):
        return INTERRUPTED
    except click.ClickException as error:
        problem = error.format_message()
    except (InputError, OSError) as error:
        problem = str(error)
    problem = "".join(c if c.isprintable() else " " for c in problem)
    click.echo(f"shepherd: {problem}", err=True)
    if "--json" in arguments:
        click.echo(json.dumps({"ok": False, "problems": [problem]}))
    return 2
