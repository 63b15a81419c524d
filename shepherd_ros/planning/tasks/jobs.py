"""Takes a mission's jobs in turn, and keeps a lot that was shed apart from the rest."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import cKDTree

from shepherd_ros.core.geometry import Array
from shepherd_ros.core.tasks import Shed, Stage
from shepherd_ros.core.values import Tracks
from shepherd_ros.planning.membership import Membership
from shepherd_ros.planning.tasks.cuts import best_cut

_REJOINED, _FOR_GOOD = 3.0, 15.0  # m between the lots; s


class JobList:
    def __init__(self, stages: Sequence[Stage]) -> None:
        self.stages, self.number = tuple(stages), 0
        self._shed: Membership | None = None
        #: How many more the lot could lose to the rest; and how many of it have tracks.
        self._spare = self._tracked = 0
        self._spoilt_for = 0.0

    @property
    def stage(self) -> Stage:
        return self.stages[self.number]

    @property
    def is_last(self) -> bool:
        return self.number == len(self.stages) - 1

    def advance(self, animals: Tracks) -> None:
        if isinstance(task := self.stage.task, Shed):
            shed = best_cut(animals.positions, task).shed
            self._shed, self._spare = Membership(animals, shed), shed.sum() - _fewest(task)
        self.number, self._spoilt_for = self.number + 1, 0.0

    def wanted(self, animals: Tracks) -> Array:
        """Those that this job is for."""
        if not self._shed or self.stage.animals == "all" or not len(animals):
            return np.ones(len(animals), bool)
        shed = self._shed.among(animals)[0]
        self._spare -= self._shed.gone_over(animals, shed)
        self._shed, self._tracked = Membership(animals, shed), shed.sum()
        return shed if self.stage.animals == "shed" else ~shed

    def shed_again(self, dt: float, loose: Array, others: Array) -> bool:
        """It goes back to the shed that came just before, if that has come undone."""
        task = self.stages[self.number - 1].task
        if self.stage.animals == "all" or not isinstance(task, Shed):
            return False
        together = cKDTree(others).query(loose)[0].min(initial=np.inf) < _REJOINED
        # Too few tracks alone may mean that some are hidden, so they must be seen to go over.
        dwindled = self._spare < 0 and len(loose) == self._tracked < _fewest(task)
        self._spoilt_for = (self._spoilt_for + dt) * (together or dwindled or not len(others))
        self.number -= (again := bool(self._spoilt_for > _FOR_GOOD))
        return again


def _fewest(task: Shed) -> int:
    return task.count - task.tolerance
