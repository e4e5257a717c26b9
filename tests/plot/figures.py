"""Read what a display has drawn."""


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def drawn(display):
    """Return the data of all lines and bars."""
    ax = display.ax_
    bars = [patch.get_data().values.tolist() for patch in ax.patches]
    return bars + [line.get_xydata().tolist() for line in ax.lines]
