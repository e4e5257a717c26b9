"""Ways in which the rows of a table are related, for ``benchmarks.problems``.

Each function gets independent standard normal features for the training rows and the
new rows, and may overwrite them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

HIDDEN = 0.8  # The standard deviation of a cause that no feature shows.


class Layout(NamedTuple):
    """Features, and about how many independent ``units`` the training rows make.

    ``hidden`` is added to the signal of the training rows. In new rows that term is
    normal, with the mean ``hidden_new`` and the standard deviation ``doubt``.
    ``arrange`` maps the training target to the rows of the final table.
    """

    X: np.ndarray
    X_new: np.ndarray
    units: float
    hidden: np.ndarray | float = 0.0
    hidden_new: np.ndarray | float = 0.0
    doubt: float = 0.0
    groups: np.ndarray | None = None
    arrange: Callable[[np.ndarray], np.ndarray] = lambda y: np.arange(len(y))


def independent(rng, X, X_new) -> Layout:
    return Layout(X, X_new, len(X))


def by_feature(rng, X, X_new) -> Layout:
    return Layout(X[X[:, 0].argsort()], X_new, len(X))


def by_target(rng, X, X_new) -> Layout:
    return Layout(X, X_new, len(X), arrange=lambda y: y.argsort(kind="stable"))


def wider(rng, X, X_new) -> Layout:
    """New rows reach half as far again in every feature."""
    return Layout(X, 1.5 * X_new, len(X))


def copies(rng, X, X_new) -> Layout:
    """Some rows stand twice, and every other new row is a known one with a new y."""
    X_new[::2] = rng.choice(X, len(X_new[::2]))
    rows = np.r_[: len(X), rng.choice(len(X), len(X) // 16)]
    return Layout(X, X_new, len(X), arrange=lambda y: rows)


def trend(rng, X, X_new) -> Layout:
    """One feature is the time, and new rows carry on for a fifth of the past."""
    X[:, 2] = np.linspace(-1.75, 1.75, len(X))
    X_new[:, 2] = np.linspace(1.75, 2.45, len(X_new))
    return Layout(X, X_new, len(X))


def drift(shocks: np.ndarray, memory: float) -> np.ndarray:
    """Return a standard normal AR(1) process down the first axis."""
    start = memory * shocks[:1]
    scale = np.sqrt(1 - memory**2)
    later, _ = lfilter([scale], [1, -memory], shocks[1:], axis=0, zi=start)
    return np.concatenate([shocks[:1], later])


def series(rng, X, X_new, n_series: int = 1) -> Layout:
    """Features and a hidden cause drift; new rows come after all is forgotten."""
    n, width = X.shape
    n_steps = -(-n // n_series)
    memory = max(1 - 2 * rng.uniform(30, 100) / n, 0)
    paths = drift(rng.standard_normal((n_steps, n_series, width + 1)), memory)
    table = paths.reshape(-1, width + 1)[:n]
    units = n * (1 - memory) / (1 + memory)
    return Layout(table[:, :-1], X_new, units, HIDDEN * table[:, -1], doubt=HIDDEN)


def seasonal(rng, X, X_new) -> Layout:
    """A series of a few cycles, in which two features tell the season."""
    layout = series(rng, X, X_new)
    for table, cycles in (layout.X, rng.integers(3, 13)), (X_new, 1):
        angle = np.linspace(0, 2 * np.pi * cycles, len(table), endpoint=False)
        table[:, [0, 2]] = np.sqrt(2) * np.c_[np.sin(angle), np.cos(angle)]
    return layout


def panel(rng, X, X_new) -> Layout:
    """Several series, ordered by time; one feature is a series' fixed trait."""
    traits = rng.standard_normal(rng.integers(3, 13))
    layout = series(rng, X, X_new, len(traits))
    for table in layout.X, X_new:
        table[:, 1] = np.resize(traits, len(table))
    return layout


def grouped(rng, X, X_new) -> Layout:
    """A site fixes the hidden cause and all features but one; new sites are asked."""
    n_sites = int(rng.integers(40, 150))
    site = np.sort(np.arange(len(X)) % n_sites)
    X[:, 1:] = rng.standard_normal((n_sites, X.shape[1] - 1))[site]
    hidden = rng.normal(0, HIDDEN, n_sites)[site]
    return Layout(X, X_new, n_sites, hidden, doubt=HIDDEN, groups=site)


def sites(rng, X, X_new) -> Layout:
    """The same without labels."""
    return grouped(rng, X, X_new)._replace(groups=None)


def revisits(rng, X, X_new) -> Layout:
    """Unlabelled sites, whose new rows come from the known ones."""
    layout, known = sites(rng, X, X_new), rng.choice(len(X), len(X_new))
    X_new[:, 1:] = layout.X[known, 1:]
    return layout._replace(hidden_new=layout.hidden[known], doubt=0.0)


UNRELATED = {
    "independent": independent,
    "sorted": by_feature,
    "ranked": by_target,
    "wider": wider,
    "copies": copies,
}
RELATED = {
    layout.__name__: layout
    for layout in (trend, series, seasonal, panel, grouped, sites, revisits)
}
LAYOUTS = UNRELATED | RELATED
