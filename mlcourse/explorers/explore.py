"""Sliders over a learner's own drawing code."""

import time
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from inspect import Parameter, signature
from io import StringIO
from math import prod
from numbers import Integral, Real
from types import FunctionType
from typing import Any
from unittest.mock import patch

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from PIL.Image import Image

from mlcourse.explorers.explorer import MOST_POSITIONS, Explorer, Scene
from mlcourse.explorers.panels import Panel
from mlcourse.explorers.sliders import Position, Slider, log_steps, starting, used_by
from mlcourse.plots.text import number

PATIENCE = 3.0  # seconds: if drawing every position would take longer, draw each when asked
GREEK = {"lam": "λ", "alpha": "α"}


def explore(draw: Callable[..., Any], **ranges: Any) -> Explorer:
    """Give each named argument of ``draw`` a slider.

    ``draw`` plots with ``plt``, or on the Axes it is given if it has an argument ``ax``. What it
    prints becomes the caption. A range is a list of values, ``(low, high)`` or
    ``(low, high, step)``. ``(low, high)`` is on a log scale for ``lam`` and ``alpha``, and for
    fractions that span a factor of 1,000. A slider starts at the argument's default value.
    """
    if unknown := set(ranges) - set(used_by(draw, ranges)):
        raise ValueError(f"The drawing function has no argument called {', '.join(unknown)}.")
    arguments = signature(draw).parameters
    defaults = {
        name: a.default for name, a in arguments.items() if a.default is not Parameter.empty
    }
    sliders = {name: _slider(name, span, defaults.get(name)) for name, span in ranges.items()}
    drawing = OwnDrawing(_with_present_globals(draw))
    return Exploration(
        f"Your drawing, with sliders for {', '.join(sliders)}",
        drawing,
        sliders=sliders,
        caption=lambda **position: drawing.printed[repr(position)],
    )


class OwnDrawing(Panel):
    """A whole figure from one function, which may use pyplot and may print."""

    def __init__(self, draw: Callable[..., Any]) -> None:
        super().__init__(lambda **everything: None)
        self.draw = draw
        self.printed: dict[str, str] = {}
        self.latest: tuple[Position, Figure] | None = None

    def figure(self, position: Position) -> Figure:
        """A frame and its still ask for the same position in turn, and the function runs once."""
        if not self.latest or any(self.latest[0][k] is not v for k, v in position.items()):
            self.latest = position, self._new_figure(position)
        self.latest[1].set_dpi(72)
        return self.latest[1]

    def _new_figure(self, position: Position) -> Figure:
        before = set(plt.get_fignums())
        with plt.ioff(), patch.object(plt, "show"), redirect_stdout(StringIO()) as printed:
            try:
                figure = plt.figure()
                ax = {"ax": figure.add_subplot()} if "ax" in signature(self.draw).parameters else {}
                self.draw(**ax, **position)
                figure = plt.gcf()
            finally:
                for opened in set(plt.get_fignums()) - before:
                    plt.close(opened)
        if not figure.axes:
            raise ValueError("The drawing function drew nothing. Use plt, or take an argument ax.")
        self.printed[repr(position)] = printed.getvalue().strip()
        if figure.get_layout_engine() is None:
            figure.set_layout_engine("tight", rect=None)  # with a rect, it measures twice
        return figure


class Exploration(Explorer):
    """Draws ahead when that is quick, and otherwise each position as it is reached."""

    def _live(self) -> tuple[Any, Image]:
        from mlcourse.explorers.widget import with_sliders

        began = time.perf_counter()
        scene, figures = self._draw_one(starting(self.sliders))
        count = prod(len(slider.values) for slider in self.sliders.values())
        if count <= MOST_POSITIONS and count * (time.perf_counter() - began) <= PATIENCE:
            return super()._live()

        def redraw(position: Position) -> Scene:
            try:
                return self._draw_one(position)[0]
            except Exception as error:  # Jupyter would hide it, and leave the old picture up
                message = f"Drawing failed: {type(error).__name__}: {error}"
                return scene | {"panels": [], "caption": {"uses": [], "frames": [message]}}

        picture = self._still(figures, starting(self.sliders))
        return with_sliders(scene, self.sliders, redraw), picture

    def _draw_one(self, position: Position) -> tuple[Scene, list[Figure]]:
        return self._draw({name: Slider(name, [value]) for name, value in position.items()})


def _slider(name: str, span: Any, start: Any) -> Slider:
    if isinstance(span, str) or not isinstance(span, Iterable):
        raise ValueError(f"{name} needs a list of values or (low, high), not {span!r}.")
    if isinstance(span, tuple) and len(span) in (2, 3) and all(isinstance(n, Real) for n in span):
        span = _steps(name, *span)
    return Slider(GREEK.get(name, name), span, start, text=_text)


def _text(value: Any) -> str:
    return str(value) if isinstance(value, Integral) else number(value)  # 1970 may be a year


def _steps(name: str, low: Any, high: Any, step: Any = None) -> Iterable[Any]:
    if not low < high or (step is not None and step <= 0):
        raise ValueError(f"The range for {name} must run upward from low to high.")
    whole = all(isinstance(n, Integral) for n in (low, high, step or 1))
    if step is None and low > 0 and (name in GREEK or (high >= 1000 * low and not whole)):
        return log_steps(low, high)
    step = step or (1 if whole else (high - low) / 20)
    if (count := int((high - low) / step + 1e-9) + 1) > 100_000:
        raise ValueError(f"The range for {name} has {count:,} steps. Give a larger step.")
    return [n if whole else float(f"{n:.10g}") for n in (low + step * np.arange(count)).tolist()]


def _with_present_globals(draw: Callable[..., Any]) -> Callable[..., Any]:
    """A copy of the function that goes on seeing today's ``X`` if a later cell assigns another."""
    if not isinstance(draw, FunctionType):
        return draw
    names = dict(draw.__globals__)

    def rebound(f: FunctionType) -> FunctionType:
        copy = FunctionType(f.__code__, names, f.__name__, f.__defaults__, f.__closure__)
        copy.__kwdefaults__ = f.__kwdefaults__
        copy.__dict__.update(f.__dict__)
        return copy

    for name, value in draw.__globals__.items():  # and so do the notebook's other functions
        if isinstance(value, FunctionType) and value.__globals__ is draw.__globals__:
            names[name] = rebound(value)
    return rebound(draw)
