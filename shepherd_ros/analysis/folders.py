"""Output folders, which are never overwritten in silence."""

import itertools
import tempfile
from pathlib import Path

from shepherd_ros.core.documents import blaming
from shepherd_ros.core.errors import InputError


def claim_folder(folder: Path, overwrite: bool) -> Path:
    """Makes the folder, and checks before any work is done that it can be written."""
    with blaming(f"--out {folder}"):
        if folder.exists() and not folder.is_dir():
            raise InputError("this is a file, not a folder")
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()) and not overwrite:
            raise InputError("it exists and is not empty; name a new folder, or add --overwrite")
        tempfile.TemporaryFile(dir=folder).close()
    return folder


def unused_name(stem: str) -> Path:
    names = (Path(stem if number == 1 else f"{stem}-{number}") for number in itertools.count(1))
    return next(name for name in names if not name.exists())
