"""How often the 95% intervals of ``compare_predictions`` hold the true difference.

A level is forecast with a normal error, by an unbiased model and by a raised one. Both
the level and the error carry over from row to row, or are shared within groups. The
true difference per case comes from numerical integration. The correlation is that from
hour to hour, or within a site of 10 to 69 rows.
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import signal, stats

from benchmarks.measure import print_table
from skutility import ControlPointRelevance, Utility, compare_predictions

UTILITY = Utility(ControlPointRelevance([(100, 0), (120, 1)]))
RAISE = 6


def outcome(level: np.ndarray, error: np.ndarray) -> tuple[np.ndarray, dict]:
    """Turn two standard normal columns into a target and its predictions."""
    forecast = 85 + 20 * level
    return forecast + 12 * error, {"unbiased": forecast, "raised": forecast + RAISE}


def true_lead() -> float:
    """Return what the raised model earns beyond the other, per case."""
    level, error = np.mgrid[-6:6:1001j, -6:6:1001j].reshape(2, -1)
    y, predictions = outcome(level, error)
    lead = UTILITY(y, predictions["raised"]) - UTILITY(y, predictions["unbiased"])
    return np.average(lead, weights=stats.norm.pdf(level) * stats.norm.pdf(error))


def hours(rng: np.random.Generator, days: int, carry: float) -> tuple[np.ndarray, None]:
    noise = rng.normal(size=(2, 24 * days))
    noise[:, 1:] *= np.sqrt(1 - carry**2)
    return signal.lfilter([1], [1, -carry], noise), None


def sites(rng: np.random.Generator, n_sites: int) -> tuple[np.ndarray, np.ndarray]:
    groups = np.repeat(np.arange(n_sites), rng.integers(10, 70, n_sites))
    shared = rng.normal(size=(2, n_sites))[:, groups]
    return np.sqrt(0.3) * shared + np.sqrt(0.7) * rng.normal(size=shared.shape), groups


CASES = {
    "100 days of independent hours": (partial(hours, days=100, carry=0), [24]),
    "100 days, correlation 0.8": (partial(hours, days=100, carry=0.8), [24]),
    "200 days, correlation 0.97": (partial(hours, days=200, carry=0.97), [24, 96]),
    "100 sites, correlation 0.3": (partial(sites, n_sites=100), []),
    "20 sites, correlation 0.3": (partial(sites, n_sites=20), []),
}


def coverage(
    draw: Callable, option: str | int | None, lead: float, trials: int
) -> list:
    """Return the share of intervals that hold the truth, and their mean width."""
    rng, results = np.random.default_rng(0), []
    for trial in range(trials):
        columns, groups = draw(rng)
        y, predictions = outcome(*columns)
        related = {"groups": groups} if option == "groups" else {"block_size": option}
        result = compare_predictions(
            y,
            predictions,
            utility=UTILITY,
            random_state=trial,
            n_resamples=500,
            **related,
        )
        _, other = result.scores.values()
        low, high = other["difference_low"], other["difference_high"]
        truth = len(y) * (-lead if result.best == "raised" else lead)
        results.append((low <= truth <= high, high - low))
    covered, width = np.mean(results, axis=0)
    return [f"{covered:.1%}", f"{width:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500, help="for each row")
    trials, lead = parser.parse_args().trials, true_lead()
    rows = []
    for name, (draw, sizes) in CASES.items():
        for option in [None, *(sizes or ["groups"])]:
            text = {None: "none", "groups": "`groups`"}.get(
                option, f"`block_size={option}`"
            )
            rows.append([name, text, *coverage(draw, option, lead, trials)])
    print_table(["Rows", "Option", "Covered", "Mean width"], rows)


if __name__ == "__main__":
    main()
