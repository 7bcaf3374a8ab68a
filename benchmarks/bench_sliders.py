"""A learner's own sliders, and every chapter's."""

import shutil
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

import nbformat
from playwright.sync_api import Page, sync_playwright

from benchmarks.bench_notebooks import PICTURE, latency, notebook_of
from benchmarks.harness import Row, timed
from mlcourse import workspace
from tools import lab

# Chapter 0's drawing. A slider with 13 positions is drawn ahead, and one with 1,000 on demand.
DRAWING = """
import matplotlib.pyplot as plt
from ipywidgets import interact
import mlcourse as ml

ml.use_style()
cars = ml.load("auto_mpg")

def draw(n=0):
    new = cars[cars["model_year"] == 70 + n % 13]
    plt.plot(cars["weight"], cars["mpg"], ".", color="lightgrey")
    plt.plot(new["weight"], new["mpg"], "o")
    plt.xlabel("weight in pounds")
    plt.ylabel("miles per gallon")
    print(f"These cars average {new['mpg'].mean():.0f} mpg.")
    plt.show()
"""
PEER = "interact(draw, n=(0, 12));"
WAYS = {
    "13 positions drawn ahead": "ml.explore(draw, n=(0, 12))",
    "1,000 positions drawn on demand": "ml.explore(draw, n=(0, 999))",
}
WITH_SLIDERS = """() => window.jupyterapp.shell.currentWidget.model.toJSON().cells
    .filter(cell => cell.outputs?.some(out => /widget-view/.test(Object.keys(out.data ?? {}))))
    .map(cell => cell.source)"""
CHOOSE = """cell => {
    const notebook = window.jupyterapp.shell.currentWidget.content;
    notebook.activeCellIndex = notebook.widgets.findIndex(({ node }) => node === cell);
    notebook.activeCell.model.outputs.clear();
}"""


def first_picture_and_move(page: Page, source: str) -> tuple[float, float]:
    """The median seconds from running the cell to its picture, and from a key press to the next."""
    cell = lab.cell(page, source)
    picture = cell.locator(PICTURE)

    def run() -> None:
        lab.command(page, "notebook:run-cell")
        while not picture.count():
            page.wait_for_timeout(5)

    times = []
    for _ in range(3):
        cell.evaluate(CHOOSE)
        times.append(timed(run)[0])
    return statistics.median(times), latency(cell, ["ArrowRight"] * 12)


def own_sliders(page: Page) -> Iterator[Row]:
    lab.run_all(page, "own.ipynb")
    their_first, their_move = first_picture_and_move(page, PEER)
    for way, source in WAYS.items():
        first, move = first_picture_and_move(page, source)
        yield Row(f"`explore`, {way}: first picture", "`interact`", first, their_first)
        yield Row("… each move", "`interact`", move, their_move)
        yield Row(
            "… the two added up, for 12 moves",
            "`interact`",
            first + 12 * move,
            their_first + 12 * their_move,
        )


def slowest_slider(page: Page, chapter: Path) -> Row:
    """Each slider jumps from end to end three times, which changes as much as a move can."""
    lab.run_all(page, chapter.name)
    times = []
    for source in page.evaluate(WITH_SLIDERS):
        figure = lab.cell(page, source)
        figure.locator(PICTURE).wait_for()
        for number, slider in enumerate(figure.get_by_role("slider").all()):
            slider.press("Home")
            times.append(latency(figure, ["End", "Home", "End"], number, rest=30))
    lab.command(page, "kernelmenu:shutdown")
    job = f"The slowest slider of {len(times)} in `{chapter.stem}`"
    return Row(job, "none: 0.1 s feels instant", max(times), 0.1, target=1)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        workspace.init(folder := Path(name))
        chapters = sorted(folder.glob("*.ipynb"))
        nbformat.write(notebook_of(DRAWING, PEER, *WAYS.values()), folder / "own.ipynb")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        with lab.serving(folder) as address:
            page.goto(address)
            yield from own_sliders(page)
            for chapter in chapters:
                yield slowest_slider(page, chapter)
            page.goto("about:blank")
