"""Sliders, Run All and start-up."""

import ast
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from playwright.sync_api import Locator, sync_playwright

from benchmarks.harness import Row, race, timed
from mlcourse import workspace
from mlcourse.explorers.page import PLAYER, figure_html
from mlcourse.files import bundled
from tools import lab

SETUP = """
import matplotlib.pyplot as plt
import numpy as np
import mlcourse as ml
from mlcourse.explorers.settings import fit_and_errors

cars = ml.load("auto_mpg")
train, cv = ml.split(cars[["horsepower"]], cars["mpg"], (0.1, 0.9))
lams = np.logspace(-5, 5, 41)
curve = ml.validation_curve(ml.PolynomialRegression(10), *train, "lam", lams)
ours = fit_and_errors(ml.PolynomialRegression(10), curve, train, cv, top=40)
"""
# The usual way, with the same two panels, matplotlib's default resolution, and the curve ready.
INTERACT = """
from ipywidgets import SelectionSlider, interact

@interact(lam=SelectionSlider(options=[(f"{lam:.2g}", lam) for lam in lams]))
def draw(lam):
    model = ml.PolynomialRegression(10, lam).fit(train.X.to_numpy(), train.y)
    _, (left, right) = plt.subplots(1, 2, figsize=(9.6, 3.5))
    x = np.linspace(40, 240, 200)[:, None]
    left.plot(*cv, "s", label="validation")
    left.plot(*train, "o", label="training")
    left.plot(x, model.predict(x))
    left.set(xlabel="horsepower", ylabel="mpg", ylim=(5, 50), title="The fit")
    right.semilogx(lams, curve.train_mean, "o-", label="J_train")
    right.semilogx(lams, curve.cv_mean, "s-", label="J_cv")
    right.axvline(lam)
    right.set(xlabel="penalty λ", ylabel="error J", ylim=(0, 40), title="The errors")
    left.legend()
    right.legend()
    plt.show()
"""
PICTURE = ".panels, .jp-RenderedImage img"
# Resolves with the milliseconds from the next key press until the new picture has been painted.
STOPWATCH = """cell => {
    const root = cell.shadowRoot ?? cell.querySelector(".mlcourse-picture")?.shadowRoot;
    let changes = 0;
    const watcher = new MutationObserver(() => changes++);
    if (root) watcher.observe(root, { childList: true, subtree: true });
    const look = () => {
        if (root) return changes;
        const image = cell.querySelector(".jp-RenderedImage img");
        return image?.complete && image.naturalWidth ? image.src : before;
    };
    let before;
    before = look();
    window.stopwatch = new Promise(done => addEventListener("keydown", key => {
        const painted = new MessageChannel();  // a message sent in a frame arrives after its paint
        painted.port1.onmessage = () => done(performance.now() - key.timeStamp);
        const frame = () =>
            look() === before ? requestAnimationFrame(frame) : painted.port2.postMessage(0);
        requestAnimationFrame(frame);
    }, { capture: true, once: true }));
}"""


def latency(
    figure: Locator, keys: Sequence[str] = ("ArrowRight",) * 40, slider: int = 0, rest: int = 150
) -> float:
    """The median over the key presses, in seconds. ``rest`` is the milliseconds between them."""
    figure.locator(PICTURE).first.wait_for()
    figure.get_by_role("slider").nth(slider).focus()
    times = []
    for move, key in enumerate(keys):
        figure.evaluate(STOPWATCH)
        figure.page.wait_for_timeout(rest + move % 17)  # land at every phase of the screen's frame
        figure.page.keyboard.press(key)
        times.append(figure.page.evaluate("window.stopwatch") / 1000)
    return statistics.median(times)


def notebook_of(*sources: str) -> nbformat.NotebookNode:
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    return nbformat.v4.new_notebook(
        cells=list(map(nbformat.v4.new_code_cell, sources)), metadata=kernel
    )


def sliders() -> Iterator[Row]:
    names: dict = {}
    exec(SETUP, names)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        nbformat.write(notebook_of(SETUP, "ours  # slide", INTERACT), Path(folder, workspace.FIRST))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        with lab.serving(Path(folder)) as address:
            page.goto(address)
            lab.run_all(page, workspace.FIRST)
            ours, theirs = (latency(lab.cell(page, text)) for text in ("# slide", "@interact"))
            page.goto("about:blank")
        yield Row("key press to picture, in JupyterLab", "`interact`", ours, theirs, 12)
        page.set_content(
            f'{figure_html(names["ours"].scene())}<script type="module">{PLAYER}</script>'
        )
        ours = latency(page.locator(".mlcourse-figure"))
        yield Row("key press to picture, with no kernel", "`interact`", ours, theirs, 15)


def run_all(path: Path) -> Row:
    """The peer imports the libraries that the chapter and the package use, and does no more."""
    chapter = nbformat.read(path, as_version=4)
    code = ast.parse("\n".join(cell.source for cell in chapter.cells if cell.cell_type == "code"))
    own = [ast.unparse(s) for s in code.body if isinstance(s, ast.Import | ast.ImportFrom)]
    imports = [line for line in own if "mlcourse" not in line]
    shared = "import anywidget, ipywidgets, matplotlib.figure, pandas, sklearn.model_selection"
    times = [
        [
            timed(partial(NotebookClient(notebook, timeout=300).execute, cwd=path.parent))[0]
            for notebook in (chapter, notebook_of(shared, *imports))
        ]
        for _ in range(3)
    ]
    ours, theirs = map(statistics.median, zip(*times, strict=True))
    return Row(f"Run All, `{path.stem}`", "its imports alone", ours, theirs, 1 / 5)


def python(*arguments: str) -> partial:
    return partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)


def rows() -> Iterator[Row]:
    yield from sliders()
    yield from map(run_all, sorted(bundled("notebooks").glob("*.ipynb")))
    yield race(
        "`import mlcourse`",
        "`import sklearn`",
        python("-c", "import mlcourse"),
        python("-c", "import sklearn"),
    )
    yield race(
        "`mlcourse --help`",
        "`jupyter nbconvert --help`",
        python("-m", "mlcourse", "--help"),
        python("-m", "nbconvert", "--help"),
    )
