"""Trains the aerial detector."""

import math
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from shepherd_ros.learning.augment import training_crop
from shepherd_ros.learning.examples import Example, rendered_examples
from shepherd_ros.learning.heat_net import HeatNet

BATCH = 24
_RENDERED_SHARE = 0.14
_RATE, _FINE_RATE = 5e-3, 5e-4
_SAVE_EVERY = 250  # steps


def train(
    examples: list[Example], start: Path | None, steps: int, seed: int, out: Path
) -> Iterator[float]:
    """Yields each step's loss, and saves to `out` as it goes."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    rendered = rendered_examples(min(400, 2 * steps), rng)
    pool = examples + rendered
    # Crowds are where it goes wrong, so they are seen more often.
    chances = np.sqrt([len(example.boxes) + 6 for example in pool])
    chances[: len(examples)] *= (1 - _RENDERED_SHARE) / chances[: len(examples)].sum()
    chances[len(examples) :] *= _RENDERED_SHARE / chances[len(examples) :].sum()
    net = HeatNet(start).to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(
        net.parameters(), _FINE_RATE if start else _RATE, weight_decay=0.03
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min(1, (step + 1) / 60) * (1 + math.cos(math.pi * step / steps)) / 2
    )
    for step in range(1, steps + 1):
        crops = [training_crop(pool[i], rng) for i in rng.choice(len(pool), BATCH, p=chances)]
        images, heat, log_sizes = (
            torch.from_numpy(np.stack(part)) for part in zip(*crops, strict=True)
        )
        loss = _loss(net(images.permute(0, 3, 1, 2) / 255), heat, log_sizes)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(net.parameters(), 5.0)
        optimiser.step()
        schedule.step()
        if step % _SAVE_EVERY == 0 or step == steps:
            deepcopy(net).save(out)
        yield loss.item()


def _loss(maps: torch.Tensor, heat: torch.Tensor, log_sizes: torch.Tensor) -> torch.Tensor:
    """Cross-entropy that counts the more the farther off it is, so that grass does not swamp it."""
    logits = functional.pixel_shuffle(maps[:, :4], 2)[:, 0]
    entropy = functional.binary_cross_entropy_with_logits(logits, heat, reduction="none")
    wrongness = (logits.sigmoid() - heat) ** 2
    sizes = functional.interpolate(maps[:, 4:], scale_factor=2)[:, 0]
    central = heat * (heat > 0.3)
    size_loss = ((sizes - log_sizes).abs() * central).sum() / (central.sum() + 1)
    return (entropy * wrongness).sum() / (20.0 * len(heat)) + 0.15 * size_loss
