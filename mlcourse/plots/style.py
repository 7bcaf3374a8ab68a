"""The course's look: one colour per role, from Okabe and Ito's colour-blind-safe palette."""

import sys
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.font_manager import get_font_names

TRAIN = "#0072B2"  # blue
CV = "#E69F00"  # orange
TEST = "#009E73"  # green
MODEL = "#1F2933"  # near black: a fitted curve, a boundary, the slider's position
TRUTH = "#CC79A7"  # pink, dashed: the function that made the data
ALERT = "#D55E00"  # vermilion: a mistake, a branch about to be cut
MUTED = "#6B7580"  # grey: reference lines and quiet labels
PALE = "#B8BFC7"  # bars that are not the point of a figure
FAINT = "#E4E7EB"  # grid lines and shaded bands

# Classes and clusters differ in marker as well as colour.
CLASSES = [
    *("#56B4E9", "#D55E00", "#009E73", "#CC79A7", "#E6C700"),
    *("#332288", "#999933", "#882255", "#888888", "#44AA99"),
]
MARKERS = ["o", "^", "s", "D", "v", "P", "X", "<", ">", "*"]

J_TRAIN = r"$J_\mathrm{train}$"
J_CV = r"$J_\mathrm{cv}$"
J_TEST = r"$J_\mathrm{test}$"

# matplotlib's own font, then whichever of the usual East Asian ones this computer has.
_EAST_ASIAN = {
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Zen Hei"),
    *("PingFang SC", "Hiragino Sans GB", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic"),
}
FONTS = ["DejaVu Sans", *sorted(_EAST_ASIAN.intersection(get_font_names()))]

STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": MUTED,
    "axes.facecolor": "white",
    "axes.grid": True,
    "axes.labelcolor": MODEL,
    "axes.prop_cycle": cycler(color=[TRAIN, CV, TEST, TRUTH, ALERT, CLASSES[0], MODEL]),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 12,
    "axes.titleweight": "bold",
    "figure.facecolor": "white",  # opaque, so that a dark theme cannot swallow the labels
    "figure.figsize": (6.0, 3.6),
    "font.family": FONTS,
    "font.size": 11,
    "grid.color": FAINT,
    "grid.linewidth": 0.7,
    "legend.edgecolor": "none",
    "legend.fontsize": 10.5,
    "legend.framealpha": 0.85,
    "legend.handlelength": 1.6,
    "legend.labelspacing": 0.3,
    "lines.linewidth": 2.2,
    "lines.markersize": 5,
    "text.color": MODEL,
    "xtick.color": MUTED,
    "xtick.labelcolor": MODEL,
    "xtick.labelsize": 10,
    "ytick.color": MUTED,
    "ytick.labelcolor": MODEL,
    "ytick.labelsize": 10,
}


def class_colour(k: int) -> str:
    return CLASSES[k % len(CLASSES)]


def use_style() -> None:
    """Give your own matplotlib figures the course's look, sharp on a high-density screen."""
    if "IPython" in sys.modules and sys.modules["IPython"].get_ipython():  # slow to import
        from matplotlib_inline.backend_inline import set_matplotlib_formats

        set_matplotlib_formats("retina")
    mpl.rcParams.update(STYLE)
