"""Ctrl-C, a closed terminal, and the SIGTERM of systemd or Docker, which all mean the same."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def _handled_by(handler: Callable[[int], None]) -> Iterator[None]:
    numbers = [signal.SIGINT, signal.SIGTERM]
    numbers += [signal.SIGHUP] * (signal.getsignal(signal.SIGHUP) != signal.SIG_IGN)  # nohup
    previous = [signal.signal(number, lambda got, _: handler(got)) for number in numbers]
    try:
        yield
    finally:
        for number, before in zip(numbers, previous, strict=True):
            signal.signal(number, before)


@contextmanager
def held_signals() -> Iterator[list[int]]:
    """Gives those that have come, so that the work can end where it leaves nothing half done."""
    received: list[int] = []
    with _handled_by(received.append):
        yield received


@contextmanager
def interruptible() -> Iterator[None]:
    """Each raises KeyboardInterrupt. `timeout` sends SIGTERM twice, which counts as once."""
    received: list[int] = []

    def interrupt(number: int) -> None:
        received.append(number)
        if number == signal.SIGINT or len(received) == 1:
            raise KeyboardInterrupt

    with _handled_by(interrupt):
        yield
