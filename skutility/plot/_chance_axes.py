"""Axes for chances, which give room to those near 0 and 1, over a strip for counts."""

from typing import Any

import numpy as np

from skutility._input import Floats
from skutility.plot._canvas import legend, tag, tagged

# In percent. The roundest come first, and so win where there is no room for all.
_TICKS = (0, 100, 50, 10, 90, 1, 25, 75, 5, 0.1, 2, 0.5, 0.01, 0.2, 0.05)
# As shares of the axis: the least distance of two ticks, and the margin.
_TICK_ROOM, _MARGIN = 0.075, 0.04
# The strip's share of the height.
_STRIP = 0.16
# The view reaches at least this chance, so that it has ticks.
_LEAST_VIEW = 0.002


def _stretch(chance: Any) -> Floats:
    """Return the arcsine of the root, on which a share's error is the same anywhere."""
    inside = np.clip(chance, 0, 1)
    # The margins lie outside of what a chance can be.
    return np.arcsin(np.sqrt(inside)) + (chance - inside)


def _unstretch(place: Floats) -> Floats:
    inside = np.clip(place, 0, np.pi / 2)
    return np.sin(inside) ** 2 + (place - inside)


def scale_chances(ax: Any, highest: float) -> None:
    """Show the chances from 0 to ``highest`` on both axes, above room for the strip."""
    top = _stretch(max(highest, _LEAST_VIEW))
    start, length = -_MARGIN * top, (1 + 2 * _MARGIN) * top
    below = start - length * _STRIP / (1 - _STRIP)
    bottom, low, high = _unstretch(np.array([below, start, start + length]))
    ticks: list[float] = []
    for tick in np.divide(_TICKS, 100):
        distances = np.abs(_stretch(np.array(ticks)) - _stretch(tick))
        # Whole percents have short labels, which may stand closer.
        room = _TICK_ROOM * top * (0.75 if tick >= 0.01 else 1)
        if tick <= high and (distances >= room).all():
            ticks.append(tick)
    ticks.sort()
    ax.set_xscale("function", functions=(_stretch, _unstretch))
    ax.set_yscale("function", functions=(_stretch, _unstretch))
    for axis in ax.xaxis, ax.yaxis:
        axis.set_ticks(ticks, [f"{100 * tick:g}" for tick in ticks])
    ax.set(xlim=(low, high), ylim=(bottom, high), box_aspect=1 / (1 - _STRIP))


def count_strip(ax: Any, most: int) -> Any:
    """Return the strip at the foot of the axes, with room for ``most`` cases."""
    if found := tagged(ax, "counts"):
        strip = found[0]
    else:
        strip = tag(ax.inset_axes((0, 0, 1, _STRIP), sharex=ax), "counts")
        strip.set(yscale="log", ylabel="Cases", facecolor="0.96", ylim=(0.5, 10))
        strip.xaxis.set_visible(False)
        strip.yaxis.tick_right()
        strip.yaxis.set_label_position("right")
        strip.tick_params(labelsize="small")
        strip.grid(axis="y", color="0.85")
    top = max(3.0 * most, strip.get_ylim()[1])
    decades = int(np.log10(top)) + 1
    ticks = 10 ** np.arange(0, decades, 1 + decades // 5)
    strip.set_yticks(ticks, [f"{tick:,}" for tick in ticks])
    strip.set_yticks([], minor=True)
    strip.set_ylim(0.5, top)
    return strip


def legend_above_strip(ax: Any) -> None:
    legend(ax)
    ax.get_legend().set_bbox_to_anchor((0, _STRIP, 1, 1 - _STRIP))
