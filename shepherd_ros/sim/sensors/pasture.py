"""The ground's texture."""

import cv2
import numpy as np

from shepherd_ros.core.geometry import Array

_LUSH, _DRY = np.array([48.0, 122.0, 72.0]), np.array([78.0, 148.0, 140.0])  # blue, green, red


def _tiling_noise(size: int, grain: float, rng: np.random.Generator) -> Array:
    """Smooth noise of unit spread that joins up at its edges."""
    frequency = np.hypot(np.fft.fftfreq(size)[:, None], np.fft.rfftfreq(size))
    spectrum = np.fft.rfft2(rng.normal(size=(size, size))) * np.exp(-((frequency * grain) ** 2))
    noise = np.fft.irfft2(spectrum)
    return noise / noise.std()


def pasture(size: int, rng: np.random.Generator) -> Array:
    """A tile of grass, with tussocks and dry patches, as a BGR image."""
    dryness = 0.25 + 0.17 * _tiling_noise(size, size / 5, rng) + 0.1 * _tiling_noise(size, 25, rng)
    light = 1 + 0.07 * _tiling_noise(size, 6, rng) + 0.06 * rng.normal(size=(size, size))
    colour = (_LUSH + dryness.clip(0, 1)[..., None] * (_DRY - _LUSH)) * light[..., None]
    return cv2.convertScaleAbs(colour)
