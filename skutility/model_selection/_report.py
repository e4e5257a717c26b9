"""The result of a comparison, as text, HTML and a data frame."""

from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from skutility._input import as_text
from skutility.model_selection._page import Page, import_pandas
from skutility.model_selection._ranges import BestRange
from skutility.model_selection._wording import (
    aligned,
    counted,
    listed,
    ranges_sentence,
)

# With fewer relevant cases, the intervals cover clearly less often than they state.
MIN_CASES = 20

_SCORES = {
    "total_utility": "utility",
    "utility_ratio": "share",
    "total_benefit": "benefit",
    "total_cost": "cost",
    "mae": "MAE",
    "rmse": "RMSE",
}
_EVENTS = {"precision": "utility precision", "recall": "utility recall"}
_COSTS = {
    "false_alarm_cost": "false alarms",
    "miss_cost": "misses",
    "confusion_cost": "confused extremes",
    "other_cost": "other",
}
_SHARES = ("utility_ratio", "precision", "recall")
_DIFFERENCE = ("difference", "difference_low", "difference_high")
_OTHER_COST = (
    "Other cost comes from errors that do not cross the threshold: neither value is "
    "relevant, or both are in the same extreme."
)
_NOT_REFITTED = (
    "These ranges score the same predictions under other costs; the models were not "
    "refitted for them."
)
_NOT_THE_HIT_RATE = (
    "Utility recall is not the hit rate: a model that never alarms can score "
    "well above 0. For the hit rate, use alarm_table."
)


@dataclass(frozen=True, repr=False, eq=False)
class PredictionComparison(Page):
    """What :func:`compare_predictions` returns. It is not meant to be built directly.

    It prints as a report, and shows as tables in a notebook.

    Read more in the :doc:`guide </comparing>`.

    Attributes
    ----------
    scores : dict of dict of float
        ``scores[name][column]``, from the best model to the worst. The columns are:

        - ``total_utility``, ``utility_ratio``, ``total_benefit`` and ``total_cost``:
          what the metrics of these names give.
        - ``precision`` and ``recall``: ``utility_precision`` and ``utility_recall``.
          For the plain hit rate, see ``alarm_table``.
        - ``mae`` and ``rmse``: the ordinary errors, whatever the relevance.
        - ``false_alarm_cost`` (only the prediction is relevant), ``miss_cost`` (only
          the true value is), ``confusion_cost`` (both are, but a value between them
          is not) and ``other_cost`` (neither is, or both are in the same extreme).
          They add up to ``total_cost``.
        - ``difference``: total utility minus that of the ``baseline``, or else of the
          best model, with its interval from ``difference_low`` to ``difference_high``.

        Columns that do not apply to the utility are absent.
    n_cases : int
        Number of cases, without those of weight zero.
    n_relevant : int or None
        How many of them reach the threshold; None for a utility without a relevance.
    cost_ratio_ranges, miss_weight_ranges : list of BestRange, or None
        What the functions of these names give; None for a utility without a relevance.
    baseline : name or None
        The model from which the differences are measured, if one was given.
    best_constant, best_constant_utility : float
        The one prediction for all cases that earns the most on them, and its total
        utility. A model that earns no more has learned nothing useful.

    See Also
    --------
    skutility.compare_predictions : Makes this result.
    skutility.BestRange : An entry of the two lists of ranges.
    """

    scores: dict[Hashable, dict[str, float]]
    n_cases: int
    _: KW_ONLY
    n_relevant: int | None = None
    cost_ratio_ranges: list[BestRange] | None = None
    miss_weight_ranges: list[BestRange] | None = None
    baseline: Hashable = None
    best_constant: float | None = None
    best_constant_utility: float | None = None
    _level: float
    _support: int
    _threshold: float | None = None
    _n_groups: int | None = None
    _group_noun: str = "group"

    @property
    def best(self) -> Hashable:
        """The name of the model with the most utility; in a tie, the first given."""
        return next(iter(self.scores))

    @property
    def too_few_cases(self) -> bool:
        """Whether fewer than 20 relevant cases support the result.

        The count is an effective sample size: the cases of one group or block count as
        one, and unequal weights or group sizes lower it. For a utility without a
        relevance, the cases that count are those on which the models earn different
        amounts.
        """
        if self.n_relevant is None and self._support == 0:
            return self.n_cases < MIN_CASES
        return self._support < MIN_CASES

    def to_frame(self) -> Any:
        """Return ``scores`` as a data frame. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            One row for each model, the best first.
        """
        pd = import_pandas()
        index = pd.Index(list(self.scores), name="model", tupleize_cols=False)
        return pd.DataFrame(list(self.scores.values()), index=index)

    @property
    def _reference(self) -> str:
        return "the best" if self.baseline is None else as_text(self.baseline)

    def _title(self) -> str:
        title = counted(self.n_cases, "case")
        if self._n_groups is not None:
            title += f" in {counted(self._n_groups, self._group_noun)}"
        if self.n_relevant is None:
            return title
        return (
            f"{title}, {self.n_relevant:,} relevant (relevance >= {self._threshold:g})"
        )

    def _cells(self) -> dict[str, list[str]]:
        """Return each column as text. Amounts that add up get the same decimals."""
        rows = list(self.scores.values())
        amounts = [key for key in rows[0] if key.startswith("total") or key in _COSTS]
        texts = aligned([row[key] for row in rows for key in amounts])
        cells = {key: texts[i :: len(amounts)] for i, key in enumerate(amounts)}
        for key in rows[0].keys() & _SHARES:
            cells[key] = [f"{row[key]:.3f}".replace("nan", "n/a") for row in rows]
        for key in ("mae", "rmse"):
            errors = [row[key] for row in rows]
            # A model that is wildly off must not round the others' errors away.
            alike = max(errors) < 30 * min(errors)
            cells[key] = aligned(errors) if alike else [aligned([e])[0] for e in errors]
        return cells

    def _tables(self) -> list[list[list[str]]]:
        names, cells = [as_text(name) for name in self.scores], self._cells()
        tables = []
        for corner, headers in (
            ("Model", _SCORES),
            ("Alarms of", _EVENTS),
            ("Cost of", _COSTS),
        ):
            columns = [[headers[key], *cells[key]] for key in headers if key in cells]
            if columns:
                rows = zip([corner, *names], *columns, strict=True)
                tables.append([list(row) for row in rows])
        if len(names) > 1:
            interval = f"{100 * self._level:g}% interval"
            tables.append([[f"Against {self._reference}", "difference", interval]])
            left_out = self.best if self.baseline is None else self.baseline
            for name, row in self.scores.items():
                if name == left_out:
                    continue
                difference, low, high = aligned([row[key] for key in _DIFFERENCE])
                tables[-1].append([as_text(name), difference, f"{low} to {high}"])
        return tables

    def _sentences(self) -> list[str]:
        sentences = self._verdicts()
        if self.best_constant is not None and self.best_constant_utility is not None:
            (earned,) = aligned([self.best_constant_utility])
            sentences.append(
                f"For reference, the best constant prediction for these cases is "
                f"{self.best_constant:.4g}, and its utility is {earned}."
            )
        notes = [] if self.n_relevant is None else [_OTHER_COST, _NOT_THE_HIT_RATE]
        return sentences + notes

    def _against_noise(self, leaders: list[Hashable]) -> list[str]:
        """Say which models differ from the reference by more than noise."""
        than = "" if self.baseline is None else f" {self._reference}"
        verdicts: dict[str, list[Hashable]] = {}
        for name, row in self.scores.items():
            if name in (leaders if self.baseline is None else [self.baseline]):
                continue
            verdict = f"within noise of {self._reference}"
            if row["difference_high"] < 0:
                verdict = f"behind{than} by more than noise"
            elif row["difference_low"] > 0 and self.baseline is not None:
                verdict = f"ahead of{than} by more than noise"
            verdicts.setdefault(verdict, []).append(name)
        return [f"{listed(verdicts[v], 'is', 'are')} {v}." for v in sorted(verdicts)]

    def _verdicts(self) -> list[str]:
        sentences = [self._too_few()] if self.too_few_cases else []
        if len(self.scores) == 1:
            return sentences
        top = self.scores[self.best]["difference"]
        leaders = [
            name for name, row in self.scores.items() if row["difference"] == top
        ]
        sentences.append(f"{listed(leaders, 'earns', 'tie for')} the most utility.")
        if not self.too_few_cases:
            sentences += self._against_noise(leaders)
        if self.cost_ratio_ranges and self.miss_weight_ranges:
            sentences += [
                ranges_sentence(
                    self.cost_ratio_ranges,
                    "cost",
                    " times benefit",
                    "at any cost ratio",
                ),
                ranges_sentence(
                    self.miss_weight_ranges, "miss_weight", "", "at any miss_weight"
                ),
                _NOT_REFITTED,
            ]
        return sentences

    def _too_few(self) -> str:
        if self.n_relevant is None:
            what = "cases to judge"
            noun = "case" if self._n_groups is None else self._group_noun
            found = f"the models differ on {counted(self._support, noun)}"
        else:
            what, found = "relevant cases to judge", f"{self.n_relevant:,}"
            if self._support != self.n_relevant:
                why = "with their weights"
                if self._n_groups is not None:
                    why = f"in their {self._group_noun}s"
                found += f", worth {self._support} {why}"
        return (
            f"Too few {what}: {found}. With under {MIN_CASES}, the ranking may be "
            "chance and the intervals too narrow."
        )
