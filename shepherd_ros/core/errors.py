"""The one error that users are meant to read."""

import difflib
from collections.abc import Iterable

_LISTED_CHOICES = 100


class InputError(ValueError):
    """Bad input. The message is one line that names the cause."""


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """The nearest right spelling, or the choices when none is near."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(wrong.lower()[:100], by_lower_case, n=1)
    if nearest:
        return f"did you mean {by_lower_case[nearest[0]]!r}?"
    return f"choose from {listing(by_lower_case.values())}"


def listing(names: Iterable[str]) -> str:
    every = list(names)
    more = len(every) - _LISTED_CHOICES
    return ", ".join(every[:_LISTED_CHOICES]) + (f" and {more} more" if more > 0 else "")


def choose(name: str, choices: Iterable[str], what: str) -> str:
    """The choice that `name` spells, in any letter case."""
    every = list(choices)
    for choice in every:
        if choice.lower() == name.strip().lower():
            return choice
    raise InputError(f"unknown {what} {name[:60]!r}; {suggest(name, every)}")
