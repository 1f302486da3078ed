"""Reading what a figure shows."""

import io
from itertools import combinations

from matplotlib import pyplot as plt


def overlaps(texts):
    """The pairs of texts that touch, once their figure is drawn."""
    pairs = combinations([(text, text.get_window_extent()) for text in texts], 2)
    return [(a, b) for (a, a_box), (b, b_box) in pairs if a_box.overlaps(b_box)]


def svg_of(ax):
    with plt.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg := io.StringIO(), format="svg")
    return svg.getvalue()
