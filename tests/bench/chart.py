"""Draws each speed as a multiple of its peer's."""

from pathlib import Path
from typing import NamedTuple


class Figure(NamedTuple):
    work: str
    peer: str
    speedup: float


def draw(figures: list[Figure], path: Path) -> None:
    import matplotlib
    from matplotlib import pyplot

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
    canvas, axes = pyplot.subplots(figsize=(8, 0.9 + 0.34 * len(figures)), layout="constrained")
    names = [f"{each.work} ({each.peer})" for each in figures]
    colors = ["#2f7d5b" if each.speedup >= 1 else "#d08a2e" for each in figures]
    axes.barh(names, [each.speedup for each in figures], color=colors, height=0.6)
    axes.axvline(1, color="#888888", linewidth=0.8, zorder=0)
    for row, each in enumerate(figures):
        axes.text(max(each.speedup, 1) + 0.08, row, f"{each.speedup:.2f}×", va="center")
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.set_xlabel("times the speed of the peer; longer is better")
    axes.spines[["top", "right"]].set_visible(False)
    canvas.savefig(path, metadata={"Date": None, "Creator": None})
