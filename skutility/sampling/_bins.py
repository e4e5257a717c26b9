"""Cut the target's axis into rare and common bins, and decide their new sizes."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq

from skutility._input import Floats, Indices, Mask, Table, check_number
from skutility.relevance import Curve
from skutility.sampling._limits import check_result_size


class Bins(NamedTuple):
    """The stretches that hold rows, from low to high."""

    ranges: Floats
    is_rare: Mask
    counts: Indices

    def describe(self, index: int) -> str:
        low, high = self.ranges[index]
        kind = "rare" if self.is_rare[index] else "common"
        return f"{kind}, y from {low:g} to {high:g}"


def cut(y: Floats, curve: Curve, threshold: float) -> Bins:
    """Start a new bin wherever φ crosses the threshold, even between the values."""
    values, counts = np.unique(y, return_counts=True)
    phi = curve(values)
    lowest, highest = curve.extent(values[:-1], values[1:], phi[:-1], phi[1:])
    crosses = (lowest < threshold) & (highest >= threshold)
    first = np.flatnonzero(np.r_[True, crosses])
    last = np.r_[first[1:], len(values)] - 1
    return Bins(
        np.c_[values[first], values[last]],
        phi[first] >= threshold,
        np.add.reduceat(counts, first),
    )


def members(y: Floats, ranges: Floats) -> list[Indices]:
    """Return the rows of each bin, in their original order."""
    labels = np.searchsorted(ranges[1:, 0], y, side="right")
    return np.split(
        np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1]
    )


def new_counts(strategy: Any, bins: Bins, X: Table) -> Indices:
    """Return the size that ``sampling_strategy`` asks of each bin; never 0."""
    if isinstance(strategy, Mapping):
        sizes = _multiply(bins, _factors_by_kind(strategy, bins), X)
    elif isinstance(strategy, Iterable) and not isinstance(strategy, str):
        sizes = _multiply(bins, _factors_by_bin(list(strategy), bins), X)
    elif strategy == "balance":
        sizes = _share_out(np.ones(len(bins.counts)), bins)
    elif strategy == "extreme":
        sizes = _share_out(1 / bins.counts, bins)
    else:
        raise ValueError(
            "sampling_strategy must be 'balance', 'extreme', factors such as "
            f"{{'rare': 3, 'common': 0.5}}, or one factor per bin; got {strategy!r}."
        )
    return np.maximum(np.rint(sizes), 1).astype(np.intp)


def _multiply(bins: Bins, factors: Floats, X: Table) -> Floats:
    with np.errstate(over="ignore"):
        sizes = bins.counts * factors
        check_result_size(sizes.sum(), X, "sampling_strategy")
    return sizes


def _share_out(shares: Floats, bins: Bins) -> Floats:
    """Divide the rows in these proportions, as far as that is possible.

    A rare bin cannot shrink, nor a common one grow. Such a bin keeps its size, and the
    others divide the rest.
    """

    def sizes(scale: float) -> Floats:
        grown = np.maximum(scale * shares, bins.counts)
        return np.where(bins.is_rare, grown, np.minimum(scale * shares, bins.counts))

    total, enough = bins.counts.sum(), 2 * np.max(bins.counts / shares)
    scale = brentq(lambda s: sizes(s).sum() - total, 0, enough, maxiter=1000)
    # Without the solver's last digits, a size such as 50.5 always rounds the same way.
    return sizes(scale).round(6)


def _check_factor(factor: Any, rare: bool, which: str) -> float:
    name = f"sampling_strategy's factor for {which}"
    return check_number(factor, name, 1) if rare else check_number(factor, name, 0, 1)


def _factors_by_kind(factors: Mapping[Any, Any], bins: Bins) -> Floats:
    if not factors or not set(factors) <= {"rare", "common"}:
        raise ValueError(
            "sampling_strategy as a dict must have the keys 'rare', 'common' or both; "
            f"got {list(factors)}."
        )
    rare = _check_factor(factors.get("rare", 1), True, "rare bins")
    common = _check_factor(factors.get("common", 1), False, "common bins")
    return np.where(bins.is_rare, rare, common)


def _factors_by_bin(factors: list[Any], bins: Bins) -> Floats:
    names = [f"bin {i} ({bins.describe(i)})" for i in range(len(bins.counts))]
    if len(factors) != len(names):
        listed = ", ".join(names[:6]) + (", ..." if len(names) > 6 else "")
        raise ValueError(
            f"sampling_strategy has {len(factors)} factor(s), but y falls into "
            f"{len(names)} bin(s): {listed}. Factors such as "
            "{'rare': 3, 'common': 0.5} suit any number of bins."
        )
    return np.array(list(map(_check_factor, factors, bins.is_rare, names)))
