"""The plots of docs/performance.md. They go into build/plots/, from where docs/ takes them."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

FOLDER = Path(__file__).parents[1] / "build" / "plots"
COLOURS = ["#0b6bcb", "#6b7280", "#b6bcc6", "#d9a441"]  # Ours is first.

# Text stays text, and the same figures give the same file.
matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "corewise"})


def save(figure: Figure, name: str) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    figure.savefig(FOLDER / f"{name}.svg", metadata={"Date": None, "Creator": None})


def bars(name: str, title: str, series: list[str], groups: dict[str, list[float]]) -> None:
    """A group of bars for each entry, with a bar for each of the series."""
    figure = Figure(figsize=(8, 0.8 + 0.7 * len(groups)), layout="constrained")
    axes = figure.subplots()
    height = 0.84 / len(series)
    for i, label in enumerate(series):
        places = [row + (i - (len(series) - 1) / 2) * height for row in range(len(groups))]
        drawn = axes.barh(
            places, [values[i] for values in groups.values()], height, color=COLOURS[i], label=label
        )
        axes.bar_label(drawn, fmt="{:.1f}×", padding=2, fontsize=8)
    axes.set_yticks(range(len(groups)), list(groups))
    axes.invert_yaxis()
    axes.set_xticks([])
    axes.set_title(title, loc="left")
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    save(figure, name)


def curves(name: str, orders: list[int], panels: dict[str, dict[str, list[float]]]) -> None:
    """A panel for each routine, with each contender's nanoseconds against the order."""
    figure = Figure(figsize=(2.4 * len(panels), 3), layout="constrained")
    for i, (title, contenders) in enumerate(panels.items()):
        axes = figure.add_subplot(1, len(panels), i + 1)
        for colour, (label, times) in zip(COLOURS, contenders.items(), strict=False):
            axes.loglog(orders, times, "o-", color=colour, label=label, markersize=3)
        axes.set_xticks(orders, map(str, orders))
        axes.minorticks_off()
        axes.set(title=title, xlabel="n", ylabel="" if i else "ns for each matrix")
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].legend(frameon=False, fontsize=8)
    save(figure, name)
