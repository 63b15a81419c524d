"""Trains a policy with PPO, stage by stage, keeping all that it needs to carry on."""

import io
import pickle
from collections import deque
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv

from shepherd_ros.core.errors import InputError
from shepherd_ros.core.files import blaming, write_whole
from shepherd_ros.core.geometry import Array
from shepherd_ros.learning import environments
from shepherd_ros.learning.batch import Batch
from shepherd_ros.learning.exam import examine
from shepherd_ros.learning.lessons import STAGES, Course
from shepherd_ros.learning.reward import WON
from shepherd_ros.planning.tactics.policy import Policy

CHECKPOINT, POLICY = "checkpoint.pt", "policy.json"
PASS_MARK, JUDGED_ON = 0.8, 200  # the share of the latest episodes, with exploring on
_EPISODES, _ROLLOUT = 64, 64
_TERM = 8 * _EPISODES * _ROLLOUT  # steps between looks at how it is doing
_EXAM_EVERY, _EXAM_SEEDS = 8, range(900, 964)
_LEARNING_RATE = 1e-3


@dataclass(frozen=True)
class Syllabus:
    steps: int
    seed: int
    curriculum: bool


class _Classroom(VecEnv):
    """A batch as Stable-Baselines3 takes one."""

    render_mode = None

    def __init__(self, stage: int, rng: np.random.Generator) -> None:
        self.batch, self._rng = Batch(_EPISODES, Course(stage=stage)), rng
        self.outcomes: deque[bool] = deque(maxlen=JUDGED_ON)
        super().__init__(_EPISODES, environments.observation_space(), environments.action_space())

    def reset(self) -> Array:
        for k in range(_EPISODES):
            self.batch.begin(k, self._rng)
        return self.batch.fields.observations[:, 0].copy()

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        batch, fields = self.batch, self.batch.fields
        ended, late = batch.step(self._actions, self._rng)
        rewards, infos = fields.rewards.copy(), [dict[str, Any]() for _ in range(_EPISODES)]
        for k in (ended | late).nonzero()[0].tolist():
            last = fields.observations[k, 0].copy()
            infos[k] = {"terminal_observation": last, "TimeLimit.truncated": late[k]}
            if fields.stages[k] == batch.course.stage:
                self.outcomes.append(fields.standings[k] == WON)
            batch.begin(k, self._rng)
        return fields.observations[:, 0].copy(), rewards, ended | late, infos

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name)] * _EPISODES

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False] * _EPISODES

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        return [getattr(self, method_name)(*args, **kwargs)]

    def close(self) -> None:
        pass


def read_checkpoint(folder: Path) -> tuple[Syllabus, dict[str, Any]]:
    """Tensors and plain values only, so that reading one runs no code."""
    with blaming(folder / CHECKPOINT):
        try:
            kept = torch.load(folder / CHECKPOINT, weights_only=True)
            if kept["version"] == 1:
                return Syllabus(**kept["syllabus"]), kept
        except (pickle.UnpicklingError, RuntimeError, EOFError, KeyError, TypeError, IndexError):
            pass
        raise InputError("it is not a checkpoint of `shepherd train policy`")


def train(
    syllabus: Syllabus, folder: Path, kept: dict[str, Any] | None = None
) -> Iterator[list[dict[str, Any]]]:
    """Gives the log so far at each checkpoint."""
    torch.set_num_threads(1)  # the network is too small to gain from more
    log: list[dict[str, Any]] = kept["log"] if kept else []
    done = log[-1]["steps"] if log else 0
    stage = kept["stage"] if kept else 1 if syllabus.curriculum else len(STAGES)
    room = _Classroom(stage, np.random.default_rng([syllabus.seed, done, 1]))
    model = PPO(
        "MlpPolicy",
        room,
        lambda _: _LEARNING_RATE * max(0.03, 1 - done / syllabus.steps),
        n_steps=_ROLLOUT,
        batch_size=512,
        n_epochs=4,
        gamma=0.985,
        gae_lambda=0.92,
        policy_kwargs={"log_std_init": -0.6},
        seed=syllabus.seed,
        device="cpu",
    )
    network = model.policy
    if kept:
        network.load_state_dict(kept["network"])
        network.optimizer.load_state_dict(kept["optimiser"])
    while done < syllabus.steps:
        before = model.num_timesteps
        model.learn(min(_TERM, syllabus.steps - done), reset_num_timesteps=False)
        done += model.num_timesteps - before
        linear = [
            m for m in (*network.mlp_extractor.policy_net, network.action_net) if hasattr(m, "bias")
        ]
        policy = Policy(tuple((m.weight.detach().numpy(), m.bias.detach().numpy()) for m in linear))
        success = float(np.mean(room.outcomes or [0.0]))
        due = len(log) % _EXAM_EVERY == _EXAM_EVERY - 1 or done >= syllabus.steps
        exam = examine(policy, _EXAM_SEEDS)["success"] if due else None
        log.append({"steps": done, "stage": stage, "success": success, "stage_four": exam})
        if stage < len(STAGES) and len(room.outcomes) == JUDGED_ON and success >= PASS_MARK:
            stage += 1
            room.batch.course = replace(room.batch.course, stage=stage)
            room.outcomes.clear()
        policy.save(folder / POLICY)
        state = {"network": network.state_dict(), "optimiser": network.optimizer.state_dict()}
        about = {"version": 1, "syllabus": asdict(syllabus), "stage": stage, "log": log}
        torch.save(about | state, checkpoint := io.BytesIO())
        write_whole(folder / CHECKPOINT, checkpoint.getvalue())
        yield log
