"""A run's animation, and the picture of its paths."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from matplotlib import font_manager, patches
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont

from shepherd_ros.core.files import create
from shepherd_ros.core.geometry import Array, Walls, centroid, direction, directions, norm
from shepherd_ros.core.mission import BODY_SIZES
from shepherd_ros.core.paddock import Site
from shepherd_ros.core.polygons import Outline
from shepherd_ros.scenario.scenario import Scenario
from shepherd_ros.sim.imagery import drape_of
from shepherd_ros.sim.referee import Frame

Colour = tuple[int, int, int]

OUTSIDE, GRASS, HOME = (203, 211, 190), (125, 163, 98), (200, 185, 130)
FENCE, COPSE, INK, PAPER = (84, 60, 40), (52, 92, 56), (35, 35, 35), (250, 249, 244)
WATER, WIRE = (120, 175, 220), (200, 30, 30)
ROBOT_COLOURS = [(235, 95, 0), (0, 84, 178), (150, 40, 150), (20, 20, 20)]
_MAP_SIZE, _CLOSE_UP_SIZE = (570, 380), (330, 380)
_BACKGROUND = 1000  # px along the longer side of the paths' picture
_ANIMATION_FRAMES = 150
_MOST_PATHS, _MOST_CAPTIONS = 300, 4
_ROUND = directions(np.linspace(0, math.tau, 12, endpoint=False))
_SUBPIXEL_BITS = 4
_FLAT = 0.05  # m; what is no taller is a water's edge


def shade(colour: Colour) -> tuple[float, float, float]:
    return colour[0] / 255, colour[1] / 255, colour[2] / 255


def _solids(site: Site) -> list[tuple[Outline, Colour]]:
    water = [
        outline for each in site.hazards if each.kind == "water" for outline in each.footprint()
    ]
    return [(o.outline, WATER if o.outline in water else COPSE) for o in site.obstacles]


def _lines(walls: Walls) -> Array:
    return walls.table[:, :4].reshape(-1, 2, 2)


def draw_ground(scenario: Scenario, axes: Axes) -> None:
    site = scenario.site
    if drape := drape_of(scenario):
        low, high = np.min(scenario.paddock.boundary, 0), np.max(scenario.paddock.boundary, 0)
        picture = drape.between(low, high, _BACKGROUND)
        axes.imshow(picture, extent=(low[0], high[0], low[1], high[1]), alpha=0.55)
    axes.add_patch(patches.Polygon(scenario.paddock.boundary, color="#eef3e6", fill=not drape))
    axes.add_patch(patches.Polygon(scenario.home_outline, color=shade(HOME), alpha=0.5))
    for outline, colour in _solids(site):
        axes.add_patch(patches.Polygon(outline, color=shade(colour)))
    for zone in site.no_go:
        axes.add_patch(patches.Polygon(zone, fill=False, hatch="//", color=shade(INK)))
    for thing in scenario.clutter:
        axes.add_patch(patches.Circle(thing.at, thing.radius, color=shade(COPSE)))
    fences = list(_lines(site.solid.taller_than(_FLAT)))
    axes.add_collection(LineCollection(fences, colors=[shade(FENCE)], linewidths=2))
    if len(site.wires):
        look: dict[str, Any] = {"colors": [shade(WIRE)], "linestyles": "dashdot"}
        axes.add_collection(LineCollection(list(_lines(site.wires)), label="power line", **look))
    axes.set(aspect="equal", xlabel="east (m)", ylabel="north (m)")


def draw_paths(scenario: Scenario, frames: Sequence[Frame], title: str, path: Path) -> None:
    figure = Figure(figsize=(10, 7), constrained_layout=True)
    draw_ground(scenario, axes := figure.subplots())
    for person in scenario.people:
        axes.plot(*np.transpose([person.at, person.place(frames[-1].t)]), "k*:")
    animals = np.stack([frame.animals[:_MOST_PATHS] for frame in frames], axis=1)
    axes.add_collection(LineCollection(list(animals), colors="0.5", linewidths=0.5, alpha=0.5))
    axes.plot(*frames[0].animals.T, "o", ms=3, mfc="white", mec="0.4", label="animals at the start")
    axes.plot(*frames[-1].animals.T, "o", ms=3, color="0.15", label="animals at the end")
    for index, robot in enumerate(scenario.robots):
        trail = np.array([frame.robots[index].position for frame in frames])
        colour = shade(ROBOT_COLOURS[index % len(ROBOT_COLOURS)])
        axes.plot(
            *trail.T, color=colour, marker="s", markevery=[0], label=robot.name * (index < 10)
        )
    left = [each[:2] for said in frames[-1].doing if said.tally for each in said.tally.left_behind]
    if left:
        axes.plot(*np.transpose(left), "ro", ms=11, mfc="none", label="listed as left behind")
    if scenario.goal and scenario.goal.via:
        axes.plot(*np.transpose(scenario.goal.via), "k+", ms=12, label="waypoints")
    axes.set_title(title, fontsize=10)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.09), ncol=5, frameon=False)
    with create(path) as file:
        figure.savefig(file, dpi=110, bbox_inches="tight")


class _Panel:
    """A view from above, `span` metres across."""

    def __init__(self, size: tuple[int, int], centre: Array, span: float) -> None:
        self.pixels = np.full((size[1], size[0], 3), OUTSIDE, np.uint8)
        self.scale = size[0] / span
        self._size, self._centre, self._middle = size, centre, np.array(size) / 2

    def _placed(self, points: Array) -> Array:
        pixels = (points - self._centre) * (self.scale, -self.scale) + self._middle
        return (pixels * 2**_SUBPIXEL_BITS).astype(np.int32)

    def fill(self, outlines: Array, colour: Colour) -> None:
        for outline in self._placed(outlines):
            cv2.fillPoly(self.pixels, [outline], colour, cv2.LINE_AA, _SUBPIXEL_BITS)

    def stroke(self, lines: Array, colour: Colour, width: int) -> None:
        placed = list(self._placed(lines))
        cv2.polylines(self.pixels, placed, False, colour, width, cv2.LINE_AA, _SUBPIXEL_BITS)

    def draw(self, scenario: Scenario, history: Sequence[Frame]) -> Array:
        frame, breed = history[-1], scenario.breed
        if drape := drape_of(scenario):
            self.pixels = drape.plan(self._centre, self._size, 1 / self.scale)
        else:
            self.fill(np.array([scenario.paddock.boundary]), GRASS)
        self.fill(scenario.home_outline[None], HOME)
        for outline, colour in _solids(site := scenario.site):
            self.fill(np.array([outline]), colour)
        self.stroke(_lines(site.solid.taller_than(_FLAT)), FENCE, 2)
        self.stroke(_lines(site.wires), WIRE, 1)
        colours = ROBOT_COLOURS * len(frame.robots)
        for index in range(len(frame.robots)):
            trail = np.array([[past.robots[index].position for past in history]])
            self.stroke(trail, colours[index], 1)

        body, ahead = BODY_SIZES[breed.species], directions(frame.headings)[:, None]
        aside, centres = ahead[..., ::-1] * (-1, 1), frame.animals[:, None]
        outlines = ahead * _ROUND[:, :1] * body.length + aside * _ROUND[:, 1:] * body.width
        self.fill(centres + 0.42 * outlines, breed.coat)
        if self.scale * body.width > 3:
            self.fill(centres + 0.5 * body.length * ahead + 0.2 * body.width * _ROUND, INK)
        for pose, colour in zip(frame.robots, colours, strict=False):
            dart = np.array([direction(pose.yaw + turn) for turn in (0, 2.5, -2.5)])
            self.fill((pose.position + dart * max(0.8, 6 / self.scale))[None], colour)
        return self.pixels


def animate(scenario: Scenario, frames: Sequence[Frame], path: Path) -> None:
    """The whole paddock, beside a close-up that follows the flock."""
    low, high = np.min(scenario.paddock.boundary, axis=0), np.max(scenario.paddock.boundary, axis=0)
    span = 1.05 * max((high - low) * (1, _MAP_SIZE[0] / _MAP_SIZE[1]))
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 14)
    captions = min(len(scenario.robots), _MOST_CAPTIONS)
    size = _MAP_SIZE[0] + 4 + _CLOSE_UP_SIZE[0], _MAP_SIZE[1] + 12 + 20 * captions
    chosen = np.unique(np.linspace(0, len(frames) - 1, _ANIMATION_FRAMES).round().astype(int))
    pages, zoom = [], math.nan
    for index in chosen:
        frame, history = frames[index], frames[: index + 1]
        middle = centroid(frame.animals)
        wanted = 2.2 * norm(frame.animals - middle).max() + 22.0
        zoom = wanted if math.isnan(zoom) else 0.85 * zoom + 0.15 * wanted
        page = Image.new("RGB", size, PAPER)
        whole, close = (
            _Panel(_MAP_SIZE, (low + high) / 2, span),
            _Panel(_CLOSE_UP_SIZE, middle, zoom),
        )
        page.paste(Image.fromarray(whole.draw(scenario, history)))
        page.paste(Image.fromarray(close.draw(scenario, history)), (_MAP_SIZE[0] + 4, 0))
        pen, top = ImageDraw.Draw(page), _MAP_SIZE[1] + 7
        total = scenario.flock.count
        counts = f"{frame.t:.0f} s    penned {frame.penned} of {total}    lost {frame.lost}"
        pen.text((_MAP_SIZE[0] + 8, top), counts, INK, font)
        for line, robot in enumerate(scenario.robots[:captions]):
            caption = f"{robot.name}: {frame.doing[line].words}"
            pen.text((12, top + 20 * line), caption, ROBOT_COLOURS[line], font)
        pages.append(page)
    palette = pages[-1].quantize(64, Image.Quantize.FASTOCTREE)
    first, *rest = (page.quantize(palette=palette, dither=Image.Dither.NONE) for page in pages)
    durations = [100] * len(rest) + [2000]
    with create(path) as file:
        first.save(
            file,
            "GIF",
            save_all=True,
            append_images=rest,
            duration=durations,
            loop=0,
            optimize=False,
        )
