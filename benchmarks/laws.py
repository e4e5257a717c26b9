"""Laws of a target, each with its exact mean, for ``benchmarks.problems``.

A law depends on the signal ``s``, and on a feature ``z`` that is no part of the signal
but may set the noise. Its arguments are arrays of one shape. The mean is that of a unit
of exposure; only the laws marked ``exposable`` read the exposure ``e``.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr
from scipy.stats import norm

HALF_STARS = np.arange(1.25, 5, 0.5)  # Where a rating from 1 to 5 is rounded up.


class Law(NamedTuple):
    """``nonnegative`` suits a Poisson loss; ``sparse`` is zero in nearly all rows."""

    draw: Callable[..., np.ndarray]
    mean: Callable[[np.ndarray, np.ndarray], np.ndarray]
    nonnegative: bool = False
    exposable: bool = False
    sparse: bool = False


def additive(mean: Callable, noise: Callable) -> Law:
    """Add noise whose own mean is zero."""
    return Law(lambda rng, s, z, e: mean(s, z) + noise(rng, z), mean)


def rate(level: float) -> Callable:
    return lambda s, z: level * np.exp(0.4 * s)


def around(mean: Callable, draw: Callable, **traits: bool) -> Law:
    """Make a nonnegative law from a way to draw values of a given mean."""
    return Law(lambda rng, s, z, e: draw(rng, e * mean(s, z)), mean, True, **traits)


def gauss(rng, like):
    return rng.standard_normal(like.shape)


def coin(rng, chance):
    return rng.random(chance.shape) < chance


def poisson(rng, mean):
    return rng.poisson(mean)


def log_normal(rng, mean, sigma=0.75):
    return mean * rng.lognormal(-(sigma**2) / 2, sigma, mean.shape)


def pareto(rng, mean, index=2.5):
    return mean * (1 - 1 / index) * (1 + rng.pareto(index, mean.shape))


def negative_binomial(rng, mean, shape=1.4):
    return rng.negative_binomial(shape, shape / (shape + mean))


def zero_inflated(rng, mean, active=0.6):
    return rng.poisson(mean / active) * rng.binomial(1, active, mean.shape)


def compound(rng, mean, shape=0.8, scale=1500):
    """Sum a Poisson number of gamma amounts."""
    return rng.gamma(shape * rng.poisson(mean / (shape * scale)), scale)


def lopsided(rng, z):
    return np.where(z > 0, 1, -1) * (rng.gamma(1.2, size=z.shape) - 1.2)


def two_peaks(rng, z):
    return 7 * (coin(rng, expit(z)) - expit(z)) + 0.6 * gauss(rng, z)


def stars(rng, s, z, e):
    return 1 + 0.5 * HALF_STARS.searchsorted(3.2 + 0.6 * (s + gauss(rng, s)))


def mean_stars(s, z):
    return 1 + 0.5 * sum(ndtr(s + (3.2 - cut) / 0.6) for cut in HALF_STARS)


def mean_excess(m):
    """Return E[max(m + Z, 0)] for a standard normal Z."""
    return m * ndtr(m) + norm.pdf(m)


def mean_squared_excess(m):
    """Return E[max(m + Z, 0)²] for a standard normal Z."""
    return m * mean_excess(m) + ndtr(m)


def share(s, z):
    return expit(0.7 * s - 0.5)


LAWS = {
    "normal": additive(lambda s, z: 20 + 3 * s, lambda rng, z: 3 * gauss(rng, z)),
    "heavy": additive(lambda s, z: s, lambda rng, z: rng.standard_t(3, z.shape)),
    "spread": additive(lambda s, z: s, lambda rng, z: 1.8**z * gauss(rng, z)),
    "skew": additive(lambda s, z: s, lopsided),
    "modes": additive(lambda s, z: s + 7 * expit(z), two_peaks),
    "precise": additive(lambda s, z: 10 + s, lambda rng, z: 0.02 * gauss(rng, z)),
    "grades": Law(stars, mean_stars),
    "capped": Law(
        lambda rng, s, z, e: 100 - 9 * np.maximum(1.5 - s + gauss(rng, s), 0),
        lambda s, z: 100 - 9 * mean_excess(1.5 - s),
    ),
    "shares": Law(
        lambda rng, s, z, e: rng.beta(8 * share(s, z), 8 * (1 - share(s, z))), share
    ),
    "events": Law(
        lambda rng, s, z, e: coin(rng, expit(s - 1)), lambda s, z: expit(s - 1)
    ),
    "trades": Law(
        lambda rng, s, z, e: np.where(coin(rng, expit(z)), s + gauss(rng, s), 0),
        lambda s, z: expit(z) * s,
    ),
    "debts": Law(lambda rng, s, z, e: -log_normal(rng, rate(900)(s, z)), rate(-900)),
    "totals": Law(
        lambda rng, s, z, e: e * (12 + 2 * s) + 2 * np.sqrt(e) * gauss(rng, s),
        lambda s, z: 12 + 2 * s,
        exposable=True,
    ),
    "rain": Law(
        lambda rng, s, z, e: 3 * np.maximum(s - 0.25 + gauss(rng, s), 0) ** 2,
        lambda s, z: 3 * mean_squared_excess(s - 0.25),
        nonnegative=True,
    ),
    "sizes": around(lambda s, z: 40 * np.exp(s / 2), log_normal),
    "pareto": around(rate(100), pareto),
    "counts": around(rate(2.5), poisson, exposable=True),
    "crowds": around(rate(2000), poisson, exposable=True),
    "bursts": around(rate(7), negative_binomial),
    "inflated": around(rate(3), zero_inflated),
    "packs": around(rate(30), lambda rng, m: 12 * poisson(rng, m / 12)),
    "rare": around(rate(0.035), poisson, exposable=True, sparse=True),
    "claims": around(rate(180), compound, exposable=True, sparse=True),
}
