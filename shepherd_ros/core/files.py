"""Where the shipped files are, and how any file is opened and complained of."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from shepherd_ros.core.errors import InputError

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".pgm", ".ppm")
_PACKAGE = Path(__file__).resolve().parents[1]
# Inside the package once installed, and beside it in a checkout.
CONFIG = _PACKAGE / "config" if (_PACKAGE / "config").is_dir() else _PACKAGE.parent / "config"


@contextmanager
def blaming(source: object) -> Iterator[None]:
    """Puts a file's or a key's name in front of any complaint about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except OSError as error:
        raise InputError(f"{source}: {error.strerror or error}") from None
    except UnicodeError:
        raise InputError(f"{source}: this is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise InputError(f"{source}: it is nested too deeply") from None


def read_limited(path: Path, limit: int) -> bytes:
    with path.open("rb") as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        raise InputError(f"the file is over the limit of {limit / 1e6:g} MB")
    return content


class _NamedFile(io.FileIO):
    """The system's complaint of a full disk names no file."""

    def write(self, data: Any, /) -> int:
        with blaming(self.name):
            return super().write(data)


def create(path: Path, mode: str = "w") -> BinaryIO:
    with blaming(path):
        return io.BufferedWriter(_NamedFile(path, mode))


def create_text(path: Path) -> TextIO:
    return io.TextIOWrapper(create(path), encoding="utf-8", errors="replace", newline="")


def write_whole(path: Path, content: str | bytes) -> None:
    """If it cannot all be written, what was there stays."""
    draft = path.with_name(f".unfinished-{os.getpid()}")
    with blaming(path):
        try:
            draft.write_bytes(
                content.encode(errors="replace") if isinstance(content, str) else content
            )
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def is_path(reference: str) -> bool:
    return "/" in reference or "." in reference
