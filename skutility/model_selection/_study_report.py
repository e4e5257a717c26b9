"""The result of a study: its scores, ranks, tests and tables."""

import math
import textwrap
from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from skutility._input import (
    Floats,
    as_text,
    check_choice,
    check_flag,
    check_integer,
    check_limit,
)
from skutility.model_selection._latex import escaped, number, tabular
from skutility.model_selection._measures import KEYS, MAIN_METRIC
from skutility.model_selection._page import Page, import_pandas
from skutility.model_selection._significance import (
    FriedmanTest,
    WilcoxonTest,
    datasets_needed,
    friedman_test,
    mean_ranks_of,
    wilcoxon_tests,
)
from skutility.model_selection._wording import aligned, counted, listed

if TYPE_CHECKING:
    import pandas as pd

# Enough to show the smallest float.
MAX_DECIMALS = 324
_USUAL_ALPHA = 0.05
_FAILURES_SHOWN = 5


class Failure(NamedTuple):
    """Where a fit, a prediction or a metric failed, and what its error said."""

    dataset: Hashable
    estimator: Hashable
    fold: int
    message: str

    def __str__(self) -> str:
        where = f"{as_text(self.estimator)} on {as_text(self.dataset)}"
        said = textwrap.shorten(self.message, 300, placeholder=" ...")
        return f"{where}, fold {self.fold}: {as_text(said)}"


class _Ranked(NamedTuple):
    """The complete part of a metric's means, with the best estimator first."""

    datasets: list[Hashable]
    ranks: dict[Hashable, float]
    table: Floats


@dataclass(frozen=True, repr=False, eq=False)
class EstimatorComparison(Page):
    """What :func:`compare_estimators` returns. It is not meant to be built directly.

    It prints as a report on the mean utility, and shows as tables in a notebook.

    Ranks and tests take a data set's mean over its folds as one observation, so more
    folds or repeats steady that mean but add no observations. The mean is NaN if any
    fold failed. An estimator whose mean is NaN on every data set is left out, and then
    so is each data set on which another's mean is NaN. The report names both.

    Read more in the :doc:`guide </studies>`.

    Attributes
    ----------
    scores : dict of dict of dict of ndarray
        ``scores[dataset][estimator][metric]`` holds a value for each fold, and NaN
        where it failed.
    greater_is_better : dict of bool
        The direction of each metric, by its name.
    failures : list of named tuples
        The ``dataset``, ``estimator``, ``fold`` and ``message`` of each failure.

    See Also
    --------
    skutility.compare_estimators : Makes this result.
    skutility.plot.RankDisplay : Draws the critical-difference diagram.

    Notes
    -----
    The protocol is that of Demšar (2006), except that pairs are compared by Wilcoxon's
    test with Holm's correction, as Benavoli et al. (2016) recommend, and not by a
    post-hoc test on the mean ranks.

    The tests need enough data sets. Even an estimator that wins on all of them reaches
    an adjusted p ≤ 0.05 only with 6 data sets for 2 estimators, 9 for 5, and 11 for 10.
    The report says when there are too few. Friedman's p-value is a chi-square
    approximation, which is rough for small studies.

    Wilcoxon's test drops ties, and compares the sizes of the differences across data
    sets. If their scales differ, as with money or SERA, test a scale-free metric such
    as ``utility_ratio``.

    References
    ----------
    Demšar, J. (2006). Statistical comparisons of classifiers over multiple data sets.
    *Journal of Machine Learning Research*, 7, 1–30.

    Benavoli, A., Corani, G. and Mangili, F. (2016). Should we really use post-hoc tests
    based on mean-ranks? *Journal of Machine Learning Research*, 17(5), 1–10.

    Friedman, M. (1937). The use of ranks to avoid the assumption of normality implicit
    in the analysis of variance. *Journal of the American Statistical Association*, 32,
    675–701.

    Wilcoxon, F. (1945). Individual comparisons by ranking methods. *Biometrics
    Bulletin*, 1, 80–83.

    Holm, S. (1979). A simple sequentially rejective multiple test procedure.
    *Scandinavian Journal of Statistics*, 6, 65–70.
    """

    scores: dict[Hashable, dict[Hashable, dict[str, Floats]]]
    _: KW_ONLY
    greater_is_better: dict[str, bool]
    failures: list[Failure]

    def to_frame(self) -> "pd.DataFrame":
        """Return ``scores`` as a data frame. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            A row for each fit, with the columns ``dataset``, ``estimator`` and
            ``fold``, and one for each metric.
        """
        rows = [
            (dataset, estimator, fold, *values)
            for dataset, by_estimator in self.scores.items()
            for estimator, by_metric in by_estimator.items()
            for fold, values in enumerate(zip(*by_metric.values(), strict=True))
        ]
        return import_pandas().DataFrame(rows, columns=[*KEYS, *self.greater_is_better])

    def mean_ranks(self, metric: str = MAIN_METRIC) -> dict[Hashable, float]:
        """Return each estimator's mean rank over the data sets.

        Parameters
        ----------
        metric : str, default="mean_utility"
            The name of a metric's column.

        Returns
        -------
        dict of float
            By name, from the best to the worst. The best rank is 1, whichever the
            metric's direction, and tied estimators share their ranks.
        """
        return self._needing("A mean rank", metric, 1, 1).ranks

    def friedman(self, metric: str = MAIN_METRIC) -> FriedmanTest:
        """Test whether three or more estimators all rank alike.

        Parameters
        ----------
        metric : str, default="mean_utility"
            The name of a metric's column.

        Returns
        -------
        named tuple
            ``statistic`` and ``pvalue``, from ``scipy.stats.friedmanchisquare``. If
            every data set is a tie, they are 0 and 1.
        """
        ranked = self._needing("Friedman's test", metric, 2, 3)
        return friedman_test(ranked.table)

    def wilcoxon(self, metric: str = MAIN_METRIC) -> list[WilcoxonTest]:
        """Test each pair of estimators with Wilcoxon's two-sided signed-rank test.

        Parameters
        ----------
        metric : str, default="mean_utility"
            The name of a metric's column. Its differences are compared between data
            sets, so it should have one scale in all of them.

        Returns
        -------
        list of named tuples
            One for each pair, with these fields:

            - ``first`` and ``second``: the names, the better mean rank first.
            - ``wins``, ``ties`` and ``losses``: of the first, counted in data sets.
            - ``statistic`` and ``pvalue``: from ``scipy.stats.wilcoxon`` on the data
              sets that are not ties; 0 and 1 if all are.
            - ``adjusted_pvalue``: after Holm's correction for the number of pairs.
        """
        ranked = self._needing("Wilcoxon's test", metric, 2, 2)
        return wilcoxon_tests(ranked.table, list(ranked.ranks))

    def to_latex(
        self, metric: str = MAIN_METRIC, *, decimals: int = 3, std: bool = False
    ) -> str:
        """Return a metric's means as a LaTeX ``tabular`` that needs no package.

        Parameters
        ----------
        metric : str, default="mean_utility"
            The name of a metric's column.
        decimals : int, default=3
            Digits after the point.
        std : bool, default=False
            Whether each mean is followed by the folds' sample standard deviation.

        Returns
        -------
        str
            A row for each data set, with the best in bold and a dash for a failure,
            and a last row of mean ranks. Names are escaped.
        """
        decimals = check_integer(decimals, "decimals", 0)
        check_limit(decimals, "decimals", MAX_DECIMALS)
        std = check_flag(std, "std")
        means, ranked = self._means(metric), self._ranked(metric)
        merits = means if self.greater_is_better[metric] else -means
        is_best = merits == np.fmax.reduce(merits, axis=1, keepdims=True)
        rows = []
        for i, (dataset, by_estimator) in enumerate(self.scores.items()):
            rows.append([escaped(dataset)])
            for j, by_metric in enumerate(by_estimator.values()):
                cell = number(means[i, j], decimals, is_best[i, j])
                if std and np.isfinite(means[i, j]) and len(by_metric[metric]) > 1:
                    spread = number(by_metric[metric].std(ddof=1), decimals)
                    cell += rf" $\pm$ {spread}"
                rows[-1].append(cell)
        ranks = [ranked.ranks.get(name, np.nan) for name in self._estimators]
        return tabular(
            [["Data set", *map(escaped, self._estimators)]],
            rows,
            [[self._rank_label(ranked), *(number(rank, 2) for rank in ranks)]],
        )

    @property
    def _estimators(self) -> list[Hashable]:
        return list(next(iter(self.scores.values())))

    def _means(self, metric: str) -> Floats:
        """Return the mean over the folds, with a row for each data set."""
        check_choice(metric, "metric", self.greater_is_better)
        rows = (by_estimator.values() for by_estimator in self.scores.values())
        return np.array([[cell[metric].mean() for cell in row] for row in rows])

    def _ranked(self, metric: str) -> _Ranked:
        means = self._means(metric)
        columns = np.flatnonzero(~np.isnan(means).all(axis=0))
        rows = ~np.isnan(means[:, columns]).any(axis=1)
        table = means[rows][:, columns] * (1 if self.greater_is_better[metric] else -1)
        if not table.size:
            return _Ranked([], {}, table)
        ranks = mean_ranks_of(table)
        order, names = np.argsort(ranks, kind="stable"), self._estimators
        return _Ranked(
            list(compress(self.scores, np.ravel(rows))),
            {names[columns[place]]: float(ranks[place]) for place in order},
            table[:, order],
        )

    def _needing(
        self, what: str, metric: str, n_datasets: int, n_estimators: int
    ) -> _Ranked:
        ranked = self._ranked(metric)
        if len(ranked.datasets) < n_datasets or len(ranked.ranks) < n_estimators:
            enough_for_pairs = len(ranked.datasets) > 1 and len(ranked.ranks) == 2
            raise ValueError(
                f"{what} needs at least {counted(n_estimators, 'estimator')} with "
                f"complete results on {counted(n_datasets, 'data set')}, but {metric} "
                f"has {len(ranked.ranks)} on {len(ranked.datasets)}."
                + (" For two estimators, use wilcoxon." if enough_for_pairs else "")
            )
        return ranked

    def _rank_label(self, ranked: _Ranked) -> str:
        if len(ranked.datasets) == len(self.scores):
            return "Mean rank"
        return f"Mean rank ({len(ranked.datasets)} of {len(self.scores)} data sets)"

    def _title(self) -> str:
        return (
            f"Mean utility of {counted(len(self._estimators), 'estimator')} on "
            f"{counted(len(self.scores), 'data set')}"
        )

    def _tables(self) -> list[list[list[str]]]:
        ranked, names = self._ranked(MAIN_METRIC), self._estimators
        table = [["Data set", *map(as_text, names)]]
        for dataset, means in zip(self.scores, self._means(MAIN_METRIC), strict=True):
            texts = aligned(np.nan_to_num(means).tolist())
            table.append([as_text(dataset), *np.where(np.isnan(means), "n/a", texts)])
        ranks = (
            f"{ranked.ranks[n]:.2f}" if n in ranked.ranks else "n/a" for n in names
        )
        table.append([self._rank_label(ranked), *ranks])
        if min(len(ranked.datasets), len(ranked.ranks)) < 2:
            return [table]
        pairs = [["Wilcoxon's test", "wins", "ties", "losses", "p", "Holm's p"]]
        for test in self.wilcoxon():
            pairs.append(
                [
                    f"{as_text(test.first)} against {as_text(test.second)}",
                    *map(str, (test.wins, test.ties, test.losses)),
                    *(f"{p:.3g}" for p in (test.pvalue, test.adjusted_pvalue)),
                ]
            )
        return [table, pairs]

    def _sentences(self) -> list[str]:
        ranked, sentences = self._ranked(MAIN_METRIC), []
        n_datasets, n_estimators = len(ranked.datasets), len(ranked.ranks)
        if n_datasets > 1 and n_estimators > 2:
            statistic, pvalue = self.friedman()
            sentences.append(
                f"Friedman's test: chi-square = {statistic:.2f}, p = {pvalue:.3g}."
            )
        if n_pairs := math.comb(n_estimators, 2):
            needed = datasets_needed(n_pairs, _USUAL_ALPHA)
            if n_datasets < needed:
                sentences.append(
                    f"Too few data sets to tell any pair apart: with {n_estimators} "
                    f"estimators, Holm's p can reach {_USUAL_ALPHA} only from {needed}."
                )
        left_out = [name for name in self._estimators if name not in ranked.ranks]
        left_out += [name for name in self.scores if name not in ranked.datasets]
        if left_out and ranked.ranks:
            sentences.append(
                f"{listed(left_out, 'is', 'are')} left out of the ranks and tests, for "
                "lack of results."
            )
        return sentences + failure_lines(self.failures)


def failure_lines(failures: list[Failure]) -> list[str]:
    """Count the failures, and give the first of some estimators and data sets."""
    if not failures:
        return []
    firsts: dict[tuple[Hashable, Hashable], Failure] = {}
    for failure in failures:
        firsts.setdefault((failure.dataset, failure.estimator), failure)
    return [
        f"{counted(len(failures), 'failure')} left scores at NaN. The attribute "
        "failures lists them all, such as:",
        *map(str, list(firsts.values())[:_FAILURES_SHOWN]),
    ]
