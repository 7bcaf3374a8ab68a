"""A diagnosis as HTML: a card for a notebook, or a whole page that needs no other file."""

import re
from base64 import b64encode
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from mlcourse.evaluation.diagnosis import Diagnosis
from mlcourse.evaluation.diagnosis.contest import Contest, contest
from mlcourse.evaluation.diagnosis.results import figure, margin, within
from mlcourse.explorers.explorer import Explorer
from mlcourse.explorers.panels import Panel
from mlcourse.explorers.still import png
from mlcourse.plots.diagnosis import plot_evidence, plot_predictions, plot_scores
from mlcourse.tables import read_table

MEANINGS = {
    "high bias": "The model is too simple for this table. More rows will not cure that.",
    "high variance": "The model learns accidents of its training rows.",
    "both": "The model misses part of the pattern, and also learns accidents.",
    "good fit": "The model is about as good as the level that it is judged against.",
    "unclear": "The evidence is too thin for a verdict.",
}


def diagnosis_html(diagnosis: Diagnosis) -> str:
    """The verdict, the curves and the remedies, styled to suit a light or a dark notebook."""
    return str(_template().card(diagnosis, diagnosis.warnings, diagnosis.notes))


def report_html(found: Contest, source: str) -> str:
    """The page about the table in the file named ``source``."""
    names, cv = [t.name for t in found.entries], np.array([t.cv for t in found.entries])
    test: dict[str, Any] = {"picture": None, "classes": None}
    if found.task == "regression":
        test["picture"] = _picture(
            lambda ax: plot_predictions(ax, found.truth, found.predicted, found.target)
        )
    else:
        test["classes"] = _by_class(found.truth, found.predicted)
    scores = _picture(lambda ax: plot_scores(ax, names, cv))
    return str(_template().page(found, source, scores, test))


def write_report(
    file: Path, target: str, out: Path, reading: dict[str, Any], **options: Any
) -> Contest:
    """Read a table with the ``reading`` options, hold a ``contest``, and save the page."""
    if out.suffix.lower() not in (".html", ".htm") or (out.exists() and out.samefile(file)):
        raise ValueError(f"The report needs a file of its own ending in .html, not {out.name}.")
    if out.exists() and b'content="mlcourse diagnose"' not in out.read_bytes():
        raise ValueError(f"{out} exists and is not an earlier report. Choose another --out.")
    table = read_table(file, **reading)
    out.parent.mkdir(parents=True, exist_ok=True)
    found = contest(table, target, **options)
    out.write_bytes(report_html(found, file.name).encode("utf-8", "replace"))
    return found


def summary(found: Contest) -> str:
    """The report's main findings, for a terminal."""
    d, (low, high) = found.diagnosis, map(figure, found.test_interval)
    lines = [
        f"Task: {found.task} of {found.target!r}, since {found.task_reason}.",
        *(f"Warning: {warning}" for warning in found.warnings),
        *(f"Note: {note}" for note in found.notes),
        f"Winner: {found.winner.name} ({found.winner.change}), J_cv {figure(d.cv_error)}",
        f"Verdict: {d.verdict}",
        *(f"Try next: {remedy}" for remedy in d.remedies[:1] if d.verdict != "good fit"),
        f"Test {d.cost} on {len(found.truth):,} rows held back: {figure(found.test_error)} "
        f"(95% interval {low} to {high}; baseline {figure(found.baseline_test_error)})",
    ]
    return "\n".join(lines).replace("λ", "lambda").replace("±", "+/-")


def _by_class(truth: np.ndarray, predicted: np.ndarray) -> list[tuple[Any, int, int, int]]:
    """Each class, its rows, how many of them were found, and how often it was predicted."""
    return [
        (c, (truth == c).sum(), (predicted[truth == c] == c).sum(), (predicted == c).sum())
        for c in pd.Index(truth).union(pd.Index(predicted)).unique().sort_values()
    ]


def _picture(draw: Callable[..., None]) -> str:
    picture = Explorer("", Panel(draw, size=(4.4, 3.0))).still()
    return "data:image/png;base64," + b64encode(png(picture.quantize(255))).decode()


def _evidence(diagnosis: Diagnosis, curve: Any) -> str:
    return _picture(partial(plot_evidence, diagnosis=diagnosis, curve=curve))


def _prose(text: str) -> Markup:
    html = str(escape(text))  # as Markup, it would also escape the tags that are added to it
    html = re.sub(r"(?<= )--[a-z-]+", r'<code style="white-space: nowrap">\g<0></code>', html)
    return Markup(re.sub(r"\bJ_(train|cv|test)\b", r"<i>J</i><sub>\1</sub>", html))


@cache
def _template() -> Any:
    folder = FileSystemLoader(Path(__file__).parent, encoding="utf-8")
    environment = Environment(loader=folder, autoescape=True, undefined=StrictUndefined)
    environment.filters |= {
        "figure": figure,
        "margin": margin,
        "within": within,
        "prose": _prose,
    }
    environment.globals |= {"evidence": _evidence, "meanings": MEANINGS}
    return environment.get_template("report.html").module
