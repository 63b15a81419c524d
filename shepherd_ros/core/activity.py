"""What a robot is doing, in the form in which it is shown, sent and stored."""

import re
from dataclasses import dataclass, field, replace

from shepherd_ros.core.reasons import State
from shepherd_ros.core.tally import Tally
from shepherd_ros.core.values import CriticCost, Plan, Verdict
from shepherd_ros.core.wording import words

_HALTED = State.STOPPED.value, State.GAVE_UP.value
_LONGEST = 300


@dataclass(frozen=True)
class Activity:
    """The state and code are plain text, since a later release may have stored others."""

    state: str = ""
    code: str = ""
    words: str = ""
    critics: dict[str, CriticCost] = field(default_factory=dict)
    tally: Tally | None = None

    @staticmethod
    def of_plan(plan: Plan | None) -> "Activity":
        if not (plan and plan.reason):
            return Activity()
        said = "gave up: " * (plan.state is State.GAVE_UP) + words(plan.reason)
        return Activity(plan.state.value, plan.reason.code.value, said, plan.critics, plan.tally)

    @staticmethod
    def of_verdict(verdict: Verdict) -> "Activity":
        """Empty if the gate passed the command as it was."""
        if not (reason := verdict.reason):
            return Activity()
        state = State.STOPPED if verdict.stopped else State.LIMITED
        return Activity(
            state.value, reason.code.value, "stopped: " * verdict.stopped + words(reason)
        )

    @staticmethod
    def of_release_1(said: str) -> "Activity":
        """Release 1 stored words alone, so its runs and bags get their codes from those."""
        state, _, why = said.partition(": ")
        if state not in _HALTED:
            state, why = "", said
        plain = re.sub(r" \(.*\)| (for|of) [\d.]+ [sm]\b| [\d.]+", "", why[:_LONGEST])
        code = plain.replace("fetching strays", "fetching stray").replace("keeping and", "keeping")
        return Activity(state, code, said)

    def __bool__(self) -> bool:
        return bool(self.words)

    def unless(self, gate: "Activity") -> "Activity":
        """A planner's activity gives way to what its gate has to say, but keeps its figures."""
        return replace(gate, critics=self.critics, tally=self.tally) if gate else self

    @property
    def halted(self) -> bool:
        return self.state in _HALTED

    @property
    def label(self) -> str:
        """Without the counts and times that change from moment to moment."""
        return f"{self.state}: " * self.halted + self.code.replace("_", " ")


#: Only a simulation knows this of a robot, which itself does not.
BROKEN_DOWN = Activity(State.STOPPED.value, "broken_down", "stopped: it has broken down")
