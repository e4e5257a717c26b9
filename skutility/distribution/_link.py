"""The scale on which errors keep their size, and the curve from forecasts to y."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from sklearn.isotonic import isotonic_regression

from skutility._input import Floats

# How many standard errors the data must show, before errors are taken to grow with the
# target, or the target to rise at another pace than the forecast.
_EVIDENCE = 3.0
# That pace is judged on this many stretches: enough for a line, and each a long one.
_STRETCHES = 8
# Errors that grow with a power of 0, ½ or 1 suit the three links; these lie halfway.
_ROOT_FROM, _LOG_FROM = 0.25, 0.75
# Keeps the logarithm of a forecast finite, as a share of the lowest one that was seen.
_NEAR_ZERO = 1e-6


class Link(NamedTuple):
    """y itself, its root (as for counts) or its logarithm (for relative errors)."""

    power: float = 1.0
    sign: float = 1.0

    def __call__(self, y: Floats) -> Floats:
        if self.power == 1:
            return y
        size = self.sign * y
        return self.sign * (np.sqrt(size) if self.power else np.log(size))

    def inverse(self, z: Floats) -> Floats:
        if self.power == 1:
            return z
        z = self.sign * z
        return self.sign * (z.clip(0) ** 2 if self.power else np.exp(z.clip(max=700)))


_PLAIN = Link()


def choose_link(center: Floats, y: Floats, weights: Floats) -> Link:
    """Choose by the power of the centre with which the errors' size grows."""
    sign = 1.0 if y.min() >= 0 else -1.0
    size, error = sign * center, np.abs(y - center)
    known = (size > 0) & (error > 0)
    if (sign * y).min() < 0 or len(np.unique(size[known])) < 3:
        return Link()
    slope, doubt = _slope(np.log(size[known]), np.log(error[known]), weights[known])
    if slope < max(_ROOT_FROM, _EVIDENCE * doubt):
        return Link()
    return Link(0.0 if slope > _LOG_FROM and y.all() else 0.5, sign)


def _slope(x: Floats, y: Floats, weights: Floats) -> tuple[float, float]:
    """Return the slope of a weighted line, and its standard error."""
    if len(x) < 5 or not np.ptp(x):
        return 1.0, np.inf
    # In shares of the ranges, squares stay finite in any units.
    unit = np.ptp(x), np.ptp(y) or 1.0
    (xx, xy), (_, yy) = np.cov(x / unit[0], y / unit[1], aweights=weights, ddof=0)
    n_effective = max(weights.sum() ** 2 / (weights**2).sum() - 2, 1)
    doubt = np.sqrt(max(yy - xy**2 / xx, 0) / (xx * n_effective))
    return xy / xx * unit[1] / unit[0], doubt * unit[1] / unit[0]


def _stretches(x: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Average runs of sorted cases, since neighbours may share a season's error."""
    run = np.arange(len(x)) * min(_STRETCHES, len(x)) // max(len(x), 1)
    totals = np.bincount(run, weights).astype(np.float64)
    return (
        np.bincount(run, weights * x) / totals,
        np.bincount(run, weights * y) / totals,
        totals,
    )


@dataclass(frozen=True)
class Calibration:
    """The typical y at each forecast: a rising broken line through groups of cases.

    Beyond its ends it goes on, on the link's scale, with one of ``slopes``.
    """

    forecasts: Floats
    values: Floats
    link: Link = _PLAIN
    slopes: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def fit(
        cls,
        forecast: Floats,
        y: Floats,
        weights: Floats,
        binary: bool = False,
        count: int = 0,
    ) -> Self:
        """Fit the line, level beyond its ends, to cases that are sorted by forecast."""
        count = count or max(1, round(len(y) ** (1 / 3)))
        firsts = np.arange(count) * len(y) / count
        if binary:
            # A share near 0 or 1 is known from fewer cases, so end groups are small.
            firsts = len(y) * np.sin(firsts / len(y) * np.pi / 2) ** 2
        starts = forecast[firsts.astype(np.intp)]
        ends = np.r_[np.unique(forecast.searchsorted(starts)), len(y)]
        groups = [slice(*pair) for pair in pairwise(ends)]
        x, level = (
            np.array([_mean(values[g], weights[g], trim=not binary) for g in groups])
            for values in (forecast, y)
        )
        if not binary:
            level = x + (level - x) * _credit(level - x, y - forecast, weights, groups)
            level = level.clip(*np.array([[y[g].min(), y[g].max()] for g in groups]).T)
        totals = np.add.reduceat(weights, ends[:-1])
        return cls(x, isotonic_regression(level, sample_weight=totals))

    def continued(
        self, forecast: Floats, y: Floats, weights: Floats, link: Link = _PLAIN
    ) -> Self:
        """Let the line follow a trend beyond its ends."""
        half, slopes = len(y) // 2, []
        for end, cases in (0, slice(half)), (-1, slice(half, None)):
            x = forecast[cases]
            if link.power < 1:
                x = link.sign * (link.sign * x).clip(0)
                # Forecasts that cross zero tell nothing about proportions near it.
                if not forecast[end] * link.sign > 0:
                    slopes.append(0.0)
                    continue
            usable = (x != 0) | (link.power == 1)
            slope, doubt = _slope(
                *_stretches(
                    link(x[usable]), link(y[cases][usable]), weights[cases][usable]
                )
            )
            slopes.append(max(slope, 0) if abs(slope - 1) > _EVIDENCE * doubt else 1.0)
        return type(self)(self.forecasts, self.values, link, (slopes[0], slopes[1]))

    def linked(self, forecast: Floats) -> Floats:
        """Return the typical y on the link's scale."""
        link = self.link
        result = link(np.interp(forecast, self.forecasts, self.values))
        ends = self.forecasts[[0, -1]]
        for end, slope, beyond in zip(
            ends, self.slopes, (forecast < ends[0], forecast > ends[1]), strict=True
        ):
            if slope and beyond.any():
                far = forecast[beyond]
                if link.power < 1:
                    far = end * np.maximum(far / end, _NEAR_ZERO)
                result[beyond] += slope * (link(far) - link(end))
        return result

    def __call__(self, forecast: Floats) -> Floats:
        return self.link.inverse(self.linked(forecast))


def _mean(values: Floats, weights: Floats, trim: bool) -> float:
    """Average a group; ``trim`` keeps a single wild value from moving the result."""
    low, high = values.min(), values.max()
    if trim and len(values) > 4:
        low, high = np.partition(values, [1, -2])[[1, -2]]
    return float(
        np.clip(np.average(values.clip(low, high), weights=weights), low, high)
    )


def _credit(
    gaps: Floats, errors: Floats, weights: Floats, groups: list[slice]
) -> float:
    """Return the share of the groups' gaps to their forecasts that is not chance."""
    unit = np.abs(errors).max() or 1.0
    doubt = [
        (errors[g] / unit).var() * (weights[g] ** 2).sum() / weights[g].sum() ** 2
        for g in groups
    ]
    evidence = np.mean((gaps / unit) ** 2 / np.maximum(doubt, np.finfo(float).eps))
    return float(1 - 1 / max(evidence, 1))
