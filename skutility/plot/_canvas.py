"""What all displays do with matplotlib, which is imported only when one is drawn."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from skutility._input import Floats, as_text, check_integer
from skutility.plot._view import Limits, thin_curve, thin_points

# Okabe and Ito's palette, which readers with any common colour blindness can tell
# apart. Dashes and markers change too, for print in grey.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES = ("-", "--", "-.", (0, (1, 1)))
_MARKERS = ("o", "s", "D", "P")
GUIDE: dict[str, Any] = {"color": "0.35", "linewidth": 1, "linestyle": ":"}


def axes(ax: Any) -> Any:
    """Return the given axes, or those of a new figure."""
    try:
        from matplotlib.axes import Axes
    except ImportError as error:
        raise ImportError(
            "skutility.plot needs matplotlib: pip install matplotlib."
        ) from error
    if ax is None:
        import matplotlib.pyplot as plt

        return plt.subplots(layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise ValueError(f"ax must be one matplotlib Axes; got {type(ax).__name__}.")
    return ax


def tag(artist: Any, role: str) -> Any:
    """Mark an artist, so that a later display on the same axes can find it."""
    artist.set_gid(f"skutility-{role}-{len(artist.axes.get_children())}")
    return artist


def tagged(ax: Any, role: str) -> list[Any]:
    """Return the artists that earlier displays have drawn in a role."""
    prefix = f"skutility-{role}-"
    return [a for a in ax.get_children() if (a.get_gid() or "").startswith(prefix)]


def label(name: Hashable, detail: str = "") -> str:
    """Return "name (detail)" so that matplotlib shows it letter for letter."""
    from matplotlib import rcParams

    text = detail if name is None else as_text(name) + (detail and f" ({detail})")
    if rcParams["text.parse_math"]:
        text = text.replace("$", r"\$")
    # A legend leaves out labels that start with an underscore.
    return f" {text}" if text.startswith("_") else text


def legend(ax: Any, loc: str = "best", ncols: int = 1) -> None:
    """Draw the legend, if there is anything to put in it."""
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc=loc, ncols=ncols, fontsize="small", handletextpad=0.5)


def _styled(defaults: dict[str, Any], given: Mapping[str, Any] | None) -> Any:
    from matplotlib.cbook import normalize_kwargs
    from matplotlib.lines import Line2D

    return defaults | normalize_kwargs(dict(given or {}), Line2D)


def draw_curve(
    ax: Any,
    x: Floats,
    y: Floats,
    text: str,
    given: Mapping[str, Any] | None,
    **defaults: Any,
) -> Any:
    """Draw a line in the next colour and dash that the axes have not had."""
    count = len(tagged(ax, "curve"))
    defaults |= {
        "color": COLORS[count % len(COLORS)],
        "linestyle": _DASHES[count % len(_DASHES)],
        "linewidth": 2,
        "label": text,
    }
    (line,) = ax.plot(x, y, **_styled(defaults, given))
    return tag(line, "curve")


def draw_long_curve(ax: Any, x: Floats, y: Floats, *args: Any, **defaults: Any) -> Any:
    """Draw a curve that may have a point for every case."""
    kept = thin_curve(x, y)
    return draw_curve(ax, x[kept], y[kept], *args, **defaults)


def draw_points(
    ax: Any,
    x: Floats,
    y: Floats,
    limits: Limits,
    name: Hashable,
    max_points: int | None,
    given: Mapping[str, Any] | None,
    colors: tuple[str, ...] = COLORS,
    **defaults: Any,
) -> tuple[Any, Any]:
    """Draw cases on square axes; return the artists of those inside and beyond.

    A case beyond the limits is drawn on the edge, as a triangle. The legend counts
    these, and says if cases were left out.
    """
    if max_points is not None:
        check_integer(max_points, "max_points", 100)
    x_shown, y_shown = x.clip(*limits), y.clip(*limits)
    beyond = (x_shown != x) | (y_shown != y)
    rows = thin_points(x, limits, max_points)
    text = label(name, f"{len(rows):,} of {len(x):,}" if len(rows) < len(x) else "")
    if name is None and text:
        text += " cases"
    edge_text = f"{np.count_nonzero(beyond):,} off the axes" if beyond.any() else ""
    count = len(tagged(ax, "points"))
    defaults = {
        "color": colors[count % len(colors)],
        "marker": _MARKERS[count % len(_MARKERS)],
        "markersize": 3,
        "linestyle": "none",
        "zorder": 3,
        "label": text,
    } | defaults
    style = _styled(defaults, given)
    inner, outer = rows[~beyond[rows]], rows[beyond[rows]]
    (points,) = ax.plot(x[inner], y[inner], **style)
    on_edge = {"marker": "^", "markersize": 6, "clip_on": False, "label": edge_text}
    (edge,) = ax.plot(x_shown[outer], y_shown[outer], **style | on_edge)
    edge.set_in_layout(False)
    return tag(points, "points"), edge


def make_square(ax: Any, limits: Limits) -> None:
    """Give both axes the same limits and length."""
    ax.set(xlim=limits, ylim=limits, box_aspect=1)


def draw_diagonal(ax: Any, limits: Limits, text: str = "_nolegend_") -> None:
    """Draw the line y = x, once."""
    if not tagged(ax, "diagonal"):
        tag(ax.plot(limits, limits, label=text, **GUIDE)[0], "diagonal")
