"""Cut ordered rows, such as a series or sites in sequence, into contiguous blocks."""

import numpy as np

from skutility._input import Floats, Indices

# A cut may move by this share of a block's length, to meet a jump in the features.
_MAX_SHIFT = 0.35


def fill_missing(table: Floats) -> Floats:
    return np.where(np.isfinite(table), table, 0.0)


def step_sizes(table: Floats) -> Floats:
    """Return each column's mean change from row to row; infinite if it is constant."""
    steps = np.abs(np.diff(table, axis=0)).mean(axis=0)
    sizes = steps + 0.01 * np.abs(table - table.mean(axis=0)).mean(axis=0)
    return np.where(steps > 0, sizes, np.inf)


def cut_into_blocks(table: Floats, n_blocks: int) -> Indices:
    """Label blocks of about equal length, cut at large jumps, as between two sites."""
    n_rows, changes = len(table), np.abs(np.diff(table, axis=0, prepend=table[:1]))
    jumps = (changes / step_sizes(table)).sum(axis=1)
    shift = int(_MAX_SHIFT * n_rows / n_blocks + 0.5)
    offsets = np.array(sorted(range(-shift, shift + 1), key=abs))
    candidates = (np.arange(1, n_blocks) * n_rows // n_blocks)[:, None] + offsets
    best = jumps[candidates].round(6).argmax(axis=1)
    cuts = candidates[np.arange(n_blocks - 1), best]
    return cuts.searchsorted(np.arange(n_rows), side="right")
