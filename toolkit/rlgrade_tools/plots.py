"""The look that the course's figures share."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

# Paul Tol's muted scheme, which stays distinct under colour blindness.
COLOURS = (
    "#332288",
    "#CC6677",
    "#117733",
    "#DDAA33",
    "#66AADD",
    "#882255",
    "#44AA99",
    "#999933",
    "#AA4499",
)


def panels(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (4.8, 3.4), **options: Any
) -> tuple[Figure, list[Axes]]:
    """Return a figure and its axes in reading order. `size` is one panel's, in inches."""
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for panel in axes:
        panel.set_prop_cycle(color=COLOURS)
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def band(panel: Axes, x: ArrayLike, runs: ArrayLike, label: str | None = None, **line: Any) -> None:
    """Draw the mean of `runs`, shape (runs, len(x)), in a band of one standard error."""
    curves = np.asarray(runs, dtype=float)
    mean = curves.mean(axis=0)
    (drawn,) = panel.plot(x, mean, label=label, **line)
    if len(curves) > 1:
        error = curves.std(axis=0, ddof=1) / np.sqrt(len(curves))
        panel.fill_between(x, mean - error, mean + error, color=drawn.get_color(), alpha=0.2, lw=0)


def save(figure: Figure, path: Path) -> None:
    """Write the figure at a size that suits both a page and a notebook.

    The file's name goes above it: handouts refer to figures by name, and a notebook shows none.
    """
    figure.text(0, 1.01, path.name, color="dimgrey", family="monospace", size="small", va="bottom")
    figure.savefig(path, dpi=120, bbox_inches="tight")
