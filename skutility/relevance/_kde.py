"""Relevance as the complement of the target's density."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.signal import oaconvolve

from skutility._input import Floats, check_choice, check_number, warn
from skutility._persistence import storable
from skutility.relevance._base import BaseRelevance
from skutility.relevance._curve import WIGGLE, Curve
from skutility.relevance._sample import SortedSample

# Grid nodes per bandwidth, and on each side of a kernel. Binning and interpolation
# each err by at most 1/(8·32²) of the peak, and the cut kernel by far less.
_RESOLUTION = 32
_RADIUS = 5 * _RESOLUTION
# Density under this share of the peak counts as none, which keeps the table short.
_NEGLIGIBLE = 1e-4
_MAX_NODES = 20_000_000
# With a step of three bandwidths, the density halfway between two equally common
# values is down by a third, and it falls fast from there.
_WIDE_STEP = 3
# Values that recur this often on average are the levels of a scale, not stray points.
_ROWS_PER_LEVEL = 5


@storable
@dataclass(frozen=True, eq=False)
class DensityCurve(Curve):
    """Straight lines through a table; ``dip`` is the dent that one row makes."""

    positions: Floats
    levels: Floats
    dip: float

    def __call__(self, y: Floats) -> Floats:
        return np.interp(y, self.positions, self.levels).clip(0.0, 1.0)

    @property
    def outline(self) -> Floats:
        return self.positions

    @property
    def wiggle(self) -> float:
        # In a small sample a few stray rows dent φ by more than the usual wiggle.
        return max(WIGGLE, min(3 * self.dip, 0.9))


class KDERelevance(BaseRelevance):
    """Relevance 1 − f/max f, where f is a Gaussian kernel density of the target.

    Unlike a box plot, it finds rare values between the modes of a target. The density
    is binned, and stays within 0.001 of the exact estimate however far outliers lie.

    Read more in the :doc:`guide </relevance>`.

    Parameters
    ----------
    extremes : {"both", "high", "low"}, default="both"
        ``"high"`` sets φ to 0 below the main mode, and ``"low"`` above it.
    bandwidth : "silverman" or float, default="silverman"
        The kernel's standard deviation, in the target's units. Silverman's rule is
        0.9 · min(sd, IQR/1.34) · n^(−1/5), with the sd alone where the IQR is 0.

    Attributes
    ----------
    bandwidth_ : float
        The bandwidth that was used.
    mode_ : float
        Where the density is highest, and φ is 0.
    n_features_in_ : int
        Number of columns seen in ``fit``. If there are several, the other attributes
        gain a first axis with one entry for each.

    See Also
    --------
    skutility.BoxplotRelevance : Gives relevance to the tails only.
    skutility.plot.RelevanceDisplay : Draws φ over the target's histogram.

    Notes
    -----
    With the automatic bandwidth, shifting or rescaling y gives the same φ. On many rows
    of counts or rounded values, however, that bandwidth falls below the spacing of the
    values, and the gaps between them look rare. Pass a ``bandwidth`` of at least the
    spacing; ``fit`` warns if it is under a third of it.

    See :class:`~skutility.BaseRelevance` for use in pipelines and on several columns.

    References
    ----------
    Silverman, B. W. (1986). *Density Estimation for Statistics and Data Analysis*.
    Chapman and Hall.

    Examples
    --------
    >>> from skutility import KDERelevance
    >>> relevance = KDERelevance(bandwidth=1).fit([0, 0, 0, 0, 20, 20])
    >>> relevance.transform([0, 10, 20]).round(3)
    array([0. , 1. , 0.5])
    """

    def __init__(
        self, extremes: str = "both", *, bandwidth: str | float = "silverman"
    ) -> None:
        self.extremes = extremes
        self.bandwidth = bandwidth

    def _fit_column(
        self, y: Floats, weights: Floats | None
    ) -> tuple[Curve, dict[str, Any]]:
        check_choice(self.extremes, "extremes", ("both", "high", "low"))
        sample = SortedSample.of(y, weights)
        if isinstance(self.bandwidth, str):
            check_choice(self.bandwidth, "bandwidth, unless a number,", ("silverman",))
            bandwidth = _silverman(sample)
        else:
            bandwidth = check_number(self.bandwidth, "bandwidth", 0, strict=True)
        positions, density = _binned_density(sample, bandwidth)
        _warn_if_gaps_look_rare(sample, bandwidth)
        peak = density.max()
        # Rounding must not create turning points on a flat top or in an empty gap.
        levels = np.round(1 - density / peak, 12)
        levels[levels > 1 - _NEGLIGIBLE] = 1.0
        mode = positions[levels == 0][0 if self.extremes == "low" else -1]
        if self.extremes != "both":
            levels[
                positions < mode if self.extremes == "high" else positions > mode
            ] = 0
        step = np.diff(levels) != 0
        needed = np.r_[step, False] | np.r_[False, step]
        curve = DensityCurve(positions[needed], levels[needed], 1 / peak)
        return curve, {"bandwidth_": bandwidth, "mode_": float(mode)}


def _silverman(sample: SortedSample) -> float:
    # Working in shares of the range keeps the squares from overflowing.
    span = sample.values[-1] - sample.values[0]
    scaled = sample.values - sample.quantile(0.5)
    scaled /= span
    scaled -= np.einsum("i,i", sample.counts, scaled) / sample.size
    squares = np.einsum("i,i,i", sample.counts, scaled, scaled)
    deviation = span * np.sqrt(squares / (sample.size - 1))
    robust = (sample.quantile(0.75) - sample.quantile(0.25)) / 1.34
    return float(0.9 * min(deviation, robust or deviation) * sample.size**-0.2)


def _warn_if_gaps_look_rare(sample: SortedSample, bandwidth: float) -> None:
    steps = np.diff(sample.values)
    n_levels = np.count_nonzero(steps) + 1
    # Two values show no step: they may as well be two modes.
    if not 2 < n_levels <= sample.size / _ROWS_PER_LEVEL:
        return
    step = steps[steps > 0].min()
    if step > _WIDE_STEP * bandwidth:
        warn(
            f"The target takes only {n_levels} values, at least {step:g} apart, and "
            f"the bandwidth of {bandwidth:.3g} is far under that spacing. The gaps "
            "between them look rare, so a prediction that falls in one counts as "
            f"relevant. Pass bandwidth={step:g} or more.",
        )


def _clusters(values: Floats, step: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the start and size of each stretch of values whose kernels touch."""
    gaps = np.diff(values) > (2 * _RADIUS + 4) * step
    starts = np.flatnonzero(np.r_[True, gaps])
    return starts, np.diff(np.r_[starts, len(values)])


def _linear_bins(place: Floats, counts: Floats, n_nodes: int) -> Floats:
    """Share each count between the two nodes around its place; places are sorted."""
    node = place.astype(np.intp)
    runs = np.flatnonzero(np.r_[True, node[1:] != node[:-1]])
    upper = np.add.reduceat((place - node) * counts, runs)
    binned = np.zeros(n_nodes)
    binned[node[runs]] = np.add.reduceat(counts, runs) - upper
    binned[node[runs] + 1] += upper
    return binned


def _binned_density(sample: SortedSample, bandwidth: float) -> tuple[Floats, Floats]:
    """Return a table of the density, in units of one row's kernel peak.

    Each cluster of values gets a grid of its own, and the grids are laid end to end.
    Empty stretches therefore cost nothing, however far an outlier lies.
    """
    values, counts, step = sample.values, sample.counts, bandwidth / _RESOLUTION
    starts, sizes = _clusters(values, step)
    near = np.searchsorted(values, sample.quantile(0.5) + np.r_[-bandwidth, bandwidth])
    least_peak = np.exp(-0.5) * counts[slice(*near)].sum()
    visible = np.add.reduceat(counts, starts) >= _NEGLIGIBLE * least_peak
    if not visible.all():
        keep = np.repeat(visible, sizes)
        values, counts = values[keep], counts[keep]
        starts, sizes = _clusters(values, step)

    first, last = values[starts], values[starts + sizes - 1]
    centers = first / 2 + last / 2
    half = np.ceil((last - first) / (2 * step)).astype(np.intp) + _RADIUS + 1
    n_nodes = 2 * half + 1
    if n_nodes.sum() > _MAX_NODES:
        raise ValueError(
            f"bandwidth {bandwidth:g} is too small for a target that runs from "
            f"{values[0]:g} to {values[-1]:g}: nearly every value would be a mode of "
            "its own. Pass a larger bandwidth."
        )
    middle = np.cumsum(n_nodes) - half - 1
    place = values - np.repeat(centers, sizes)
    place /= step
    place += np.repeat(middle, sizes)
    nodes = np.arange(n_nodes.sum())
    binned = _linear_bins(place, counts, len(nodes))
    kernel = np.exp(-0.5 * (np.arange(-_RADIUS, _RADIUS + 1) / _RESOLUTION) ** 2)
    density = oaconvolve(binned, kernel, mode="same")

    # Far from zero, floats can be coarser than the grid. So read the density at the
    # positions that floats can hold, and keep each grid's ends outside its cluster.
    center_of, middle_of = np.repeat(centers, n_nodes), np.repeat(middle, n_nodes)
    positions = center_of + (nodes - middle_of) * step
    density = np.interp((positions - center_of) / step + middle_of, nodes, density)
    for end, edge, away in ((middle - half, first, -1), (middle + half, last, 1)):
        collapsed = end[positions[end] == edge]
        positions[collapsed] = np.nextafter(positions[collapsed], away * np.inf)
        density[end] = 0.0
    positions, distinct = np.unique(positions, return_index=True)
    return positions, density[distinct]
