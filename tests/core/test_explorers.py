import json
import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import mlcourse as ml
from mlcourse.explorers.explorer import Explorer
from mlcourse.explorers.page import SCENE_TYPE, figure_html
from mlcourse.explorers.panels import Panel
from mlcourse.explorers.sliders import Slider, log_steps
from mlcourse.explorers.still import still
from mlcourse.plots import text
from mlcourse.plots.curves import plot_curve
from mlcourse.plots.fits import data_axes, plot_classes, plot_regions
from tests.core.peers import table


def unit_square(ax):
    ax.set(xlim=(0, 1), ylim=(0, 1))


def labels(frame):
    return re.findall("<!-- (.*?) -->", frame)


def test_a_layer_has_a_frame_for_each_position_of_its_own_sliders_only():
    panel = Panel(
        unit_square,
        lambda ax, lam: ax.set_title(f"λ = {lam}"),
        lambda ax, lam, k: ax.text(0.5, 0.5, f"{k} {lam}"),
    )
    sliders = {"k": Slider("k", [1, 2]), "lam": Slider("λ", [0.00125, 0.01], start=0.009)}
    scene = Explorer("alt", panel, sliders=sliders, caption=lambda k: f"k is {k}").scene()
    ground, titles, both = (layer["frames"] for layer in scene["panels"][0]["layers"])
    assert len(ground) == 1 and not any("λ" in label for label in labels(ground[0]))
    assert list(map(labels, titles)) == [["λ = 0.00125"], ["λ = 0.01"]]
    assert [labels(f)[0] for f in both] == ["1 0.00125", "1 0.01", "2 0.00125", "2 0.01"]
    assert scene["caption"]["frames"] == ["k is 1", "k is 2"]
    assert scene["sliders"][1] == {
        "name": "lam",
        "label": "λ",
        "texts": ["0.00125", "0.01"],
        "start": 1,
    }


def test_every_reference_in_every_frame_is_defined_once_for_the_panel():
    def marks(ax, n):
        ax.scatter(np.linspace(0, 1, 9), np.full(9, n / 9), c=range(9), marker="os^"[n])
        ax.bar([0.5], [0.2], hatch="/x."[n], label="abc"[n])
        ax.legend()

    panel = Explorer("", Panel(unit_square, marks), sliders={"n": Slider("n", range(3))}).scene()[
        "panels"
    ][0]
    frames = [frame for layer in panel["layers"] for frame in layer["frames"]]
    used = set(re.findall(r'(?:href="#|url\(#)([^")]+)', "".join(frames)))
    assert used and used <= set(re.findall(r'id="([^"]+)"', panel["definitions"]))
    assert list(map(labels, frames[1:])) == [["a"], ["b"], ["c"]]


def test_axes_that_follow_a_slider_are_redrawn_whole_with_room_for_their_labels():
    panel = Panel(lambda ax, name: ax.set_yticks([0.5], [name]), lambda ax: ax.plot(0.5, 0.5, "o"))
    sliders = {"name": Slider("name", ["a", "a very long tick label"])}
    (layer,) = Explorer("", panel, sliders=sliders).scene()["panels"][0]["layers"]
    assert ["a very long tick label" in labels(frame) for frame in layer["frames"]] == [False, True]
    assert panel.figure({"name": "a very long tick label"}).axes[0].get_tightbbox().x0 >= 0


@pytest.mark.parametrize(
    "mode, kinds",
    [
        ("live", {"application/vnd.jupyter.widget-view+json", "image/png"}),
        ("still", {"image/png"}),
        ("page", {SCENE_TYPE}),
    ],
)
def test_what_each_mode_outputs(monkeypatch, mode, kinds):
    monkeypatch.setenv("MLCOURSE_FIGURES", mode)
    data, _ = Explorer(
        "A box", Panel(unit_square), sliders={"k": Slider("k", [1, 2])}
    )._repr_mimebundle_()
    assert set(data) == kinds | {"text/plain"} and data["text/plain"] == "<Figure: A box>"


def test_text_in_a_scene_cannot_leave_its_script_element():
    hostile = "</script><b>&"
    scene = Explorer(
        hostile, Panel(lambda ax: ax.set_title(hostile)), caption=lambda: hostile
    ).scene()
    assert "<b>" not in scene["panels"][0]["layers"][0]["frames"][0]
    (inside,) = re.findall('json">(.*?)</script>', figure_html(scene))
    assert json.loads(inside) == scene


def test_too_many_positions_are_refused_before_any_drawing():
    with pytest.raises(ValueError, match="too many"):
        Explorer("", Panel(lambda ax: 1 / 0), sliders={"k": Slider("k", range(5000))}).scene()


@pytest.mark.parametrize(
    "ranges, values",
    [
        ({"x": (1, 4)}, [1, 2, 3, 4]),
        ({"x": (0, 0.3, 0.1)}, [0, 0.1, 0.2, 0.3]),
        ({"x": ["a", "b"]}, ["a", "b"]),
        ({"x": np.array([2, 5])}, [2, 5]),
        ({"x": (0.001, 10)}, log_steps(0.001, 10)),
        ({"lam": (1, 10)}, [1, 2, 5, 10]),
    ],
)
def test_explore_reads_ranges(ranges, values):
    (slider,) = ml.explore(lambda x=0, lam=0: None, **ranges).sliders.values()
    assert slider.values == values


def with_pyplot(n=2):
    _, (left, right) = plt.subplots(1, 2)
    right.set_title(f"n is {n}")
    print(n * n)
    plt.show()


def with_axes(ax, n=2):
    ax.set_title(f"n is {n}")
    print(n * n)


@pytest.mark.parametrize("draw", [with_pyplot, with_axes])
def test_explore_draws_each_position_and_leaves_no_figure_open(draw):
    before = plt.get_fignums()
    scene = ml.explore(draw, n=(1, 3)).scene()
    frames = scene["panels"][0]["layers"][0]["frames"]
    assert [labels(frame)[-1] for frame in frames] == ["n is 1", "n is 2", "n is 3"]
    assert scene["caption"]["frames"] == ["1", "4", "9"] and scene["sliders"][0]["start"] == 1
    assert plt.get_fignums() == before


def test_explore_runs_the_function_once_for_each_position():
    calls = []
    explorer = ml.explore(lambda ax, n: calls.append(n), n=(1, 3))
    explorer.still()
    scene = explorer.scene()
    assert calls == [1, 2, 3]
    assert scene["panels"][0]["size"] == ml.explore(with_axes, n=[1]).scene()["panels"][0]["size"]


@pytest.mark.parametrize(
    "ranges, cause",
    [
        ({"m": (1, 3)}, "no argument called m"),
        ({"n": 3}, "list of values"),
        ({"n": (3, 1)}, "upward"),
        ({"n": []}, "no values"),
        ({"n": [1]}, "drew nothing"),
    ],
)
def test_explore_refusals_name_their_cause(ranges, cause):
    with pytest.raises(ValueError, match=cause):
        ml.explore(lambda n: None, **ranges).scene()


def classes_picture(X, y):
    ax = Figure().add_subplot()
    data_axes(ax, X)
    plot_regions(ax, ml.LogisticRegression(2).fit(X, y))
    plot_classes(ax, X, y)
    return ax


@pytest.mark.parametrize("names", [(-1, 1), (7, 20), ("cat", "dog"), ("_a", "_b")])
def test_labels_change_the_legend_and_nothing_else(names):
    X, y = table(0)
    pictures = []
    for labelled in ((y > 0).astype(int), np.where(y > 0, names[1], names[0])):
        ax = classes_picture(X, labelled)
        pictures.append(ax.figure)
    assert still(pictures[:1], "") == still(pictures[1:], "")
    assert [t.get_text().lstrip("\u200b") for t in ax.legend().get_texts()] == list(map(str, names))


def test_names_are_drawn_literally():
    X, y = table(0, classes=3)
    names = {"a": "R&D", "b": "<5", "c": "$5-$10"}
    ax = classes_picture(pd.DataFrame(X, columns=["$x^$", "b"]), pd.Series(y).map(names))
    ax.legend()
    ax.figure.draw_without_rendering()  # as math, "$x^$" would be a syntax error
    assert [t.get_text() for t in ax.get_legend().get_texts()] == [r"\$5-\$10", "<5", "R&D"]


@pytest.mark.skipif(not all(map(text._has_glyph, "天气晴雨")), reason="needs a Chinese font")
@pytest.mark.filterwarnings("error")
def test_chinese_names_are_drawn_without_the_courses_style():
    X, y = table(0)
    with plt.style.context("default"):
        ax = classes_picture(pd.DataFrame(X, columns=["天气", "b"]), np.where(y > 0, "晴", "雨"))
        ax.legend()
        ax.figure.draw_without_rendering()  # matplotlib warns of each missing glyph
    assert ax.get_xlabel() == "天气"


def test_missing_glyphs_get_one_plain_message(monkeypatch, capsys):
    monkeypatch.setattr(text, "FONTS", ["DejaVu Sans"])
    text._has_glyph.cache_clear(), text._explain_boxes.cache_clear()
    assert [text.literal(name) for name in ("é", "天气", "温度")] == ["é", "天气", "温度"]
    assert capsys.readouterr().out.count("install Noto Sans CJK") == 1
    text._has_glyph.cache_clear(), text._explain_boxes.cache_clear()


def test_a_curve_is_plotted_in_order_on_a_fitting_scale():
    X, y = table(0)
    curve = ml.validation_curve(ml.PolynomialRegression(3), X, y, "lam", [100, 0.01, 1])
    plot_curve(ax := Figure().add_subplot(), curve, bands=True)
    assert ax.get_xscale() == "log" and ax.get_xlabel() == "penalty λ"
    assert ax.lines[1].get_xydata().tolist() == [
        [curve.values[i], curve.cv_mean[i]] for i in (1, 2, 0)
    ]
