"""Why a run ended, from what its robots were doing at the last."""

from collections import Counter, deque
from collections.abc import Sequence

from shepherd_ros.core.activity import Activity
from shepherd_ros.core.reasons import Code, State

_REMEMBERED, _LONG_ENOUGH = 60, 20  # frames, of a second each
_HELD_UP = State.STOPPED.value, State.RESTING.value, State.RETURNING.value


class LastMinute:
    def __init__(self) -> None:
        self._frames: deque[Sequence[Activity]] = deque(maxlen=_REMEMBERED)

    def add(self, doing: Sequence[Activity]) -> None:
        self._frames.append(doing)

    def out_of_time(self) -> tuple[str, str]:
        """The code and the words. Robots that were mostly kept from working give that cause."""
        every = [each for frame in self._frames for each in frame if each]
        if not every:
            return "time_limit", "the time ran out"
        ((code, times),) = Counter(each.code for each in every).most_common(1)
        latest = next(each for each in reversed(every) if each.code == code)
        held_up = latest.state in _HELD_UP or code == Code.AVOIDING_PERSON.value
        mostly = times > len(every) / 2 and len(self._frames) >= _LONG_ENOUGH
        words = f'the time ran out, mostly "{latest.words}" at the last'
        return code if held_up and mostly else "time_limit", words
