"""From held-out forecasts to each new row's place in the law."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from skutility._input import Floats, Indices, blocks, check_positions, names_of
from skutility._wrapping import Query, Training, early_steps, fitted_layers
from skutility.distribution._correlation import held_out_correlation
from skutility.distribution._cross_fit import Unseen
from skutility.distribution._dependence import Dependence
from skutility.distribution._evidence import gain, size_of
from skutility.distribution._features import Features
from skutility.distribution._law import Law
from skutility.distribution._novelty import Novelty
from skutility.distribution._order import Familiarity, odds_of_familiar
from skutility.distribution._shape import Shape
from skutility.distribution._source import Chart, Located, Source, chart_of
from skutility.distribution._support import Support
from skutility.distribution._views import View, fit_views

# Fold models are averaged in if leaving a row out moves its forecast by this share of
# its error.
_UNSTEADY = 0.2


@dataclass(frozen=True)
class Estimate(Source):
    """The fitted estimate; ``DistributionRegressor`` describes it step by step.

    With two ``views``, the first is for the rows that ``familiarity`` knows. ``kept``
    is the share of the corrections that is used, which is under 1 in a catalogue, and
    ``correction`` the share of squared error that they removed. The forecasts of the
    ``fold_models`` are averaged with the final model's. ``columns`` are those of X,
    if ``features`` reads them with no transformer in between. ``correlation`` is that
    within groups, if there were any.
    """

    family: Law
    chart: Chart
    features: Features
    fold_models: tuple[Any, ...]
    typical_exposure: float
    views: list[View]
    familiarity: Familiarity | None
    novelty: Novelty
    correction: float
    columns: list[str]
    correlation: float | None
    dependence: Dependence = Source.dependence
    kept: float = 1.0

    @classmethod
    def fit(
        cls,
        model: Any,
        training: Training,
        evidence: list[Unseen],
        bounds: tuple[float, float],
        features: Features,
        monotone: bool,
        *,
        corrected: bool = True,
        relocated: bool = True,
    ) -> tuple[Self, Indices, Floats]:
        """Also return the rows of the first kind of cases, and their unseen places."""
        given = training.rows.exposure
        typical = 1.0 if given is None else float(np.median(given))
        exposure = np.ones(len(training.y)) if given is None else given / typical
        ordered = len(evidence) > 1
        # Without features no row can be recognised, so all are taken for strangers.
        evidence = evidence if features.reader else evidence[-1:]
        kinds = [part.cases(model, training, features, exposure) for part in evidence]
        first, last, odds = kinds[0], kinds[-1], odds_of_familiar(training.counted)
        copies = np.bincount(training.originals, training.case_weights, len(training.y))
        exposed = given is not None
        exact = np.isnan(training.least)
        shape = Shape.of(training.y[(copies > 0) & exact], kinds, bounds, exposed)
        if not exact.all():
            # Values pile up under a cut-off, which is no ceiling.
            shape = shape.open_above(bounds[1])
        views, law, rates, places = fit_views(
            kinds, shape, odds, exposed, monotone, corrected, relocated
        )
        before, after = (
            size_of(first.y - rate * first.exposure, first.weights)
            for rate in (first.forecast, rates[0])
        )
        base = views[-1].center.base
        moves, errs = (
            np.abs(rate - first.forecast).mean()
            for rate in (first.fitted, first.rates()[0])
        )
        direct = features.reader and not any(map(early_steps, fitted_layers(model)))
        dependence = Dependence()
        if ordered or not training.shuffled:
            dependence = Dependence.of(last.y - rates[-1] * last.exposure)
        estimate = cls(
            law,
            chart_of(places),
            features,
            evidence[0].models if moves > _UNSTEADY * errs and not monotone else (),
            typical,
            views,
            Familiarity.fit(last, odds) if len(kinds) > 1 else None,
            Novelty.fit(last, rates[-1], base, law.h),
            1 - (after / before) ** 2 if after < before else 0.0,
            names_of(training.rows.X) if direct else [],
            held_out_correlation(training, first, exposure, law, places),
            dependence,
        )
        return estimate, first.rows, places[: len(first.rows)]

    def for_catalogue(self, model: Any, training: Training, rows: Indices) -> Self:
        """Keep of the corrections what also helps on rows that the model has seen."""
        alone = replace(self, fold_models=())
        _, forecast, places = next(alone.locate(model, training.rows.take(rows)))
        moved, errors = places[:, 0] - forecast, training.y[rows] - forecast
        unit, weights = size_of(moved) or 1.0, np.ones(len(rows))
        helps = gain(moved / unit, errors / unit, weights, training.originals[rows])
        kept = min(helps, 1.0)
        return replace(alone, kept=kept, correction=self.correction * kept * (2 - kept))

    def locate(self, model: Any, query: Query) -> Iterator[Located]:
        forecast = query._replace(exposure=None).forecast
        rates = forecast(model)
        check_positions(query.X, self.columns)
        mean = sum(map(forecast, self.fold_models), rates) / (1 + len(self.fold_models))
        typical = self.typical_exposure
        for rows in blocks(len(rates)):
            rate = rates[rows]
            part = query if len(rate) == len(rates) else query.take(rows)
            exposure = query.exposure_of(rows, len(rate))
            table, codes = self.features.read(model, part, len(rate))
            places = self._places(
                table, codes, mean[rows] * typical, exposure / typical
            )
            yield Located(rows, rate * exposure, places)

    @property
    def support(self) -> Support:
        shape = self.family.shape
        return Support(shape.low, shape.high, shape.grid, shape.point_masses)

    def _places(
        self, table: Floats, codes: Indices, forecast: Floats, exposure: Floats
    ) -> Floats:
        law = self.family
        *near, found = (
            view(law, table, codes, forecast, exposure) for view in self.views
        )
        if self.familiarity:
            found += self.familiarity(table) * (near[0] - found)
        rate, sigma, chance = found[0], np.exp(found[1]), found[2]
        unit = law.variance
        kept, added = self.novelty(table, codes, unit * sigma**2)
        kept *= self.kept
        if len(new := np.flatnonzero((kept < 1) | (added > 0))):
            plain = self.views[-1].center.base(forecast[new])
            rate[new] = plain + kept[new] * (rate[new] - plain)
            added = added[new] + (1 - kept[new]) * self.novelty.size**2
            added = law.bearable(rate[new] * exposure[new], added)
            sigma[new] = np.sqrt(sigma[new] ** 2 + added / unit)
        return law.places(rate * exposure, sigma, chance)
