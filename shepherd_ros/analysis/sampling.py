"""An even sample of a stream of any length, in flat memory."""

from typing import Generic, TypeVar

T = TypeVar("T")


class Thinned(Generic[T]):
    def __init__(self, most: int) -> None:
        self._most, self._stride = most, 1
        self._kept: list[T] = []
        self._last: list[T] = []
        self.offered = 0

    def add(self, item: T) -> None:
        self._last = [item]
        if self.offered % self._stride == 0:
            self._kept.append(self._last.pop())
        if len(self._kept) > self._most:
            self._last = [] if len(self._kept) % 2 else [item]
            self._kept, self._stride = self._kept[::2], 2 * self._stride
        self.offered += 1

    @property
    def items(self) -> list[T]:
        """The first and the last are always among them."""
        return self._kept + self._last
