"""Draws the call times: one panel for each case, all on the same logarithmic scale."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

COLUMNS = 5
HIGHLIGHTS = {"cwrap": "#0b62d6", "C API floor": "#24292f"}
PEER = "#656d76"
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # text stays text
    "svg.hashsalt": "cwrap",  # ids are random without a salt
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "ytick.left": False,
    "xtick.bottom": False,
}


def _draw_panel(axes: Axes, times: Mapping[str, float], contenders: Sequence[str], left: float) -> None:
    rows = [contenders.index(name) for name in times]
    colors = [HIGHLIGHTS.get(name, PEER) for name in times]
    axes.hlines(rows, left, list(times.values()), colors=colors, linewidth=1)
    axes.scatter(list(times.values()), rows, s=22, c=colors, linewidths=0, zorder=3)
    for row, color, (name, time) in zip(rows, colors, times.items(), strict=True):
        weight = "bold" if name == "cwrap" else "normal"
        axes.text(time * 1.35, row, f"{time:,.0f}", va="center_baseline", color=color, weight=weight)
    axes.set_facecolor("#f3f5f7")
    axes.spines[:].set_visible(False)


def draw(times: Mapping[tuple[str, str], float], cases: Sequence[str], contenders: Sequence[str], file: Path) -> None:
    left, right = min(times.values()) / 1.8, max(times.values()) * 10  # with room for the labels
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(11, 4.8), layout=ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.06))
        figure.suptitle("Nanoseconds per call (logarithmic scale; less is better)", weight="bold")
        for index, case in enumerate(cases):
            axes = figure.add_subplot(-(-len(cases) // COLUMNS), COLUMNS, index + 1)
            axes.set(xscale="log", xlim=(left, right), ylim=(len(contenders) - 0.4, -0.6))
            axes.set_title(case, loc="left", size=9.5)
            axes.minorticks_off()
            axes.set_xticks([])  # each point carries its figure
            names = [] if index % COLUMNS else contenders
            axes.set_yticks(range(len(names)), names)
            _draw_panel(
                axes, {name: times[case, name] for name in contenders if (case, name) in times}, contenders, left
            )
        figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
