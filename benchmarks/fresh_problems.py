"""How the default distribution fares on random problems with a known truth.

harm        The squared error that our mean adds to the wrapped model's, over the sum of
            that model's squared error and the true means' variance. Negative is a gain.
covered     The share of outcomes in the central 90%; a tied outcome counts in part.
tail        The share of outcomes above the 99.9% quantile.
impossible  The share of outcomes below or above all that the distribution allows.
skill       The share of the CRPS of the training target's distribution that is saved.

A problem is flagged as "harmed" at a harm over 0.05. It "undercovers" at a coverage
under 0.85, and "overcovers" at one over 0.95. Both limits give way by 0.5/√(independent
units). One problem says little: read the rates, and confirm a change on new seeds.
"""

import argparse
import warnings
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone

from benchmarks.measure import print_table
from benchmarks.problems import MAX_ROWS, Problem, make_problem
from skutility import Distribution, DistributionRegressor

KINDS = ("law", "signal", "rows", "model", "exposure", "weights", "size")
FLAGS = ("flagged", "harmed", "undercovers", "overcovers")
FIGURES = ("covered", "tail", "impossible", "skill")
MAX_HARM, COVERAGE, COVERAGE_MARGIN, TAIL_LEVEL = 0.05, 0.9, 0.05, 0.999


def plain_forecast(problem: Problem) -> np.ndarray:
    """Fit the model alone; with an exposure, it learns the rate."""
    given, params = problem.fit_params, {}
    exposure = given.get("exposure", np.ones(len(problem.y)))
    if given.keys() & {"exposure", "sample_weight"}:
        weights = given.get("sample_weight", 1) * exposure / exposure.mean()
        params["sample_weight"] = weights
    model = clone(problem.model).fit(problem.X, problem.y / exposure, **params)
    return model.predict(problem.X_new) * problem.predict_params.get("exposure", 1)


def sum_below(found: Distribution, terms: np.ndarray, y: np.ndarray, side: str):
    """Sum the terms of each row's outcomes under each y; "right" includes ties."""
    pairs = zip(found.outcomes, y, strict=True)
    counts = np.array([row.searchsorted(values, side) for row, values in pairs])
    sums = np.pad(terms.cumsum(axis=1), [(0, 0), (1, 0)])
    return np.take_along_axis(sums, counts, axis=1)


def mean_crps(found: Distribution, y: np.ndarray) -> float:
    """Return the CRPS over several y in each row, as twice the mean quantile loss."""
    weights, moments = found.weights, found.weights * found.outcomes
    under, moment_under = (sum_below(found, t, y, "left") for t in (weights, moments))
    above = 1 - weights.cumsum(axis=1) + weights / 2
    offset = np.sum(above * moments, axis=1, keepdims=True)
    return 2 * np.mean(y * (under - 0.5) - moment_under + offset)


def judge(problem: Problem, found: Distribution, plain: np.ndarray) -> dict:
    """Return the flags and figures of a distribution for the problem's new rows."""
    y = problem.draws
    under, upto = (sum_below(found, found.weights, y, s) for s in ("left", "right"))
    levels = under + (upto - under) * np.random.default_rng(0).random(y.shape)
    possible = np.where(found.weights > 0, found.outcomes, np.nan)
    lowest, highest = (end(possible, axis=1)[:, None] for end in (np.nanmin, np.nanmax))
    theirs, ours = (np.mean((m - problem.means) ** 2) for m in (plain, found.mean()))
    baseline = mean_crps(Distribution([problem.y]), y.reshape(1, -1))

    harm = (ours - theirs) / (problem.stake + theirs)
    covered = np.mean(np.abs(2 * levels - 1) < COVERAGE)
    margin = COVERAGE_MARGIN + 0.5 / np.sqrt(problem.units)
    flags = {
        "harmed": harm > MAX_HARM,
        "undercovers": covered < COVERAGE - margin,
        "overcovers": covered > COVERAGE + margin,
    }
    return {
        "flagged": any(flags.values()),
        **flags,
        "harm": harm,
        "covered": covered,
        "tail": np.mean(levels > TAIL_LEVEL),
        "impossible": np.mean((y < lowest) | (y > highest)),
        "skill": 1 - mean_crps(found, y) / baseline,
    }


def attempt(seed: int, make: Callable, max_rows: int) -> dict:
    problem = make_problem(seed, max_rows)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            plain = plain_forecast(problem)
            model = make(problem.model, random_state=seed)
            model.fit(problem.X, problem.y, **problem.fit_params)
            found = model.predict_distribution(problem.X_new, **problem.predict_params)
    except Exception as error:
        error.add_note(f"In problem {seed}: {' '.join(problem.kinds.values())}.")
        raise
    verdict = judge(problem, found, plain)
    return {"seed": seed, **problem.kinds, "n": len(problem.y), **verdict}


def run(
    seeds: Iterable[int],
    make: Callable = DistributionRegressor,
    jobs: int = 1,
    max_rows: int = MAX_ROWS,
) -> pd.DataFrame:
    """Judge ``make(model, random_state=seed)``, with one row for each seed."""
    attempts = (delayed(attempt)(seed, make, max_rows) for seed in seeds)
    return pd.DataFrame(Parallel(jobs)(attempts))


def cells(figures: pd.Series) -> list[str]:
    """Give the rare shares a fourth decimal."""
    fine = "tail", "impossible"
    return [f"{figures[name]:.{3 + (name in fine)}f}" for name in FIGURES]


def print_rates(results: pd.DataFrame) -> None:
    parts = [
        (f"{kind}: {word}", part)
        for kind in KINDS
        for word, part in results.groupby(kind)
    ]
    rows = []
    for name, part in [*parts, ("all", results)]:
        means = part[[*FLAGS, *FIGURES]].mean()
        rates = means[list(FLAGS)]
        rows.append([name, len(part), *rates, part["harm"].max(), *cells(means)])
    print_table(["kind", "problems", *FLAGS, "worst harm", *FIGURES], rows)


def print_problems(results: pd.DataFrame) -> None:
    rows = []
    for _, row in results.iterrows():
        words = " ".join(row[list(KINDS)])
        flags = " ".join(flag for flag in FLAGS[1:] if row[flag])
        rows.append([row["seed"], words, row["n"], flags, row["harm"], *cells(row)])
    print_table(["seed", "kinds", "rows", "flags", "harm", *FIGURES], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--start", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=200, help="how many seeds")
    parser.add_argument(
        "--only",
        nargs="+",
        metavar="WORD",
        help="keep and list the problems of all these kinds, such as: claims series",
    )
    parser.add_argument("--jobs", type=int, default=-1, help="parallel processes")
    args = parser.parse_args()
    seeds = range(args.start, args.start + args.count)
    if args.only:
        seeds = [s for s in seeds if {*args.only} <= {*make_problem(s).kinds.values()}]
    if not seeds:
        raise SystemExit("No problem matches. Check the words, or raise --count.")
    results = run(seeds, jobs=args.jobs)
    if args.only:
        print_problems(results)
    print_rates(results)


if __name__ == "__main__":
    main()
