"""Which tags are the flock's, and which its workers'."""

import re
from collections.abc import Sequence

from shepherd_ros.core.errors import InputError, suggest

ANIMAL_KINDS = (
    "animal", "sheep", "ewe", "lamb", "ram", "wether", "goat", "cattle", "cow", "calf", "bull",
    "steer", "heifer",
)  # fmt: skip
OTHER_KINDS = ("dog", "handler", "shepherd", "person", "human", "robot", "drone", "unknown")
_GENERA = {"ovis": "sheep", "capra": "goat", "bos": "cattle", "canis": "dog", "homo": "person"}
_WORKER = re.compile(rf"({'|'.join(OTHER_KINDS[:-1])})[-_ ]?\d*")


def kind_of_taxon(taxon: str, otherwise: str) -> str:
    return _GENERA.get(taxon.partition(" ")[0], otherwise)


def kind_of_name(name: str) -> str:
    """For a tag or a file that is called `dog` or `handler 2`."""
    found = _WORKER.fullmatch(name.lower())
    return found[1] if found else ""


def is_animal(kind: str, animal_kinds: Sequence[str]) -> bool:
    """With `animal_kinds`, those are the animals and every other kind is not."""
    if animal_kinds:
        return kind in animal_kinds
    if kind and not {kind, kind.removesuffix("s")} & {*ANIMAL_KINDS, *OTHER_KINDS}:
        hint = suggest(kind, ANIMAL_KINDS + OTHER_KINDS)
        raise InputError(
            f"is {kind[:40]!r} one of the flock? Say with --animals KIND, pass the column over "
            f"with --column kind=, or {hint}"
        )
    return not {kind, kind.removesuffix("s")} & set(OTHER_KINDS)
