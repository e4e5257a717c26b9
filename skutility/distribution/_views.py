"""What one way of holding out rows teaches: their centres, spreads and chances."""

from typing import NamedTuple

import numpy as np

from skutility._input import Floats, Indices
from skutility.distribution._baseline import Baseline
from skutility.distribution._center import Center
from skutility.distribution._evidence import Cases, size_of, support
from skutility.distribution._grid import Classes
from skutility.distribution._law import Law
from skutility.distribution._levels import quantiles
from skutility.distribution._likelihood import Sample, fit_law
from skutility.distribution._relocation import Relocation, relocation_weight
from skutility.distribution._shape import Scale, Shape, keeps_sign

# The knots of the splines in the centre, as levels of it.
_CENTER_LEVELS = np.array([0.005, 0.08, 0.3, 0.7, 0.92, 0.995])
# How far, a priori, these may change log σ: a constant, a unit of the score of spread,
# a unit of the exposure's logarithm, and a step of the spline.
_FREE, _SCORE, _EXPOSURE, _BEND = 3.0, 0.5, 0.15, 0.4
# The two models of zeros are compared on at most this many cases. A lower probability
# than the least counts as that, so that one case cannot decide.
_COMPARED, _LEAST_PROBABILITY = 3000, 1e-4
# With the default three folds, each model is fitted on this share of the rows.
_TRAINING_SHARE = 2 / 3

# A model of the mean, and each case's out-of-fold rate and score of spread.
_Mean = tuple[Center, Floats, Floats]


class View(NamedTuple):
    """Models of a row's mean, and of its ``chance`` of being on a point mass.

    The chance starts from ``usual_chance``. log σ is ``spread`` times the terms, among
    them a spline in the centre with these ``knots``. Beyond the range of ``exposures``,
    a total is on a point mass if each of its parts is.
    """

    center: Center
    chance: Center | None
    usual_chance: float
    exposures: tuple[float, float]
    knots: Floats = np.empty(0)
    spread: Floats = np.empty(0)
    relocation: Relocation | None = None

    def __call__(
        self,
        law: Law,
        table: Floats,
        codes: Indices,
        forecast: Floats,
        exposure: Floats,
    ) -> Floats:
        """Return the rows' rates, log σ and chances."""
        rate, score = self.center.predict(table, codes, forecast)
        # What is not on a point mass is at least one part, however short the exposure.
        sized = np.maximum(exposure, self.exposures[0] * bool(self.usual_chance))
        log_sigma = self.spread @ _spread_terms(rate, score, sized, self.knots)
        chance = np.full(len(rate), self.usual_chance)
        if self.chance:
            chance, _ = self.chance.predict(np.c_[table, rate, exposure], codes, chance)
        if self.usual_chance:
            chance **= exposure / exposure.clip(*self.exposures)
        return np.array([self.relocated(law, rate, score, chance), log_sigma, chance])

    def relocated(
        self, law: Law, rate: Floats, score: Floats, chance: Floats
    ) -> Floats:
        """Relocate at the typical exposure, so that means stay in proportion to it."""
        if self.relocation is None:
            return rate
        terms = _spread_terms(rate, score, np.ones(len(rate)), self.knots)
        places = law.places(rate, np.exp(self.spread @ terms), chance)
        return self.relocation(law, places, terms[:3])


class _Found(NamedTuple):
    """What a view says of its own cases, each without having seen it."""

    rate: Floats
    unpulled: Floats
    score: Floats
    chance: Floats


class Fitted(NamedTuple):
    """The views and their common law, with each view's rates and all cases' places."""

    views: list[View]
    law: Law
    rates: list[Floats]
    places: Floats


def fit_views(
    kinds: list[Cases],
    shape: Shape,
    odds: float,
    exposed: bool,
    monotone: bool,
    corrected: bool,
    relocated: bool,
) -> Fitted:
    """Fit a view on each kind of case; the first counts ``odds`` times in the law.

    A limit at 0 gets its probability from the tail that it cuts off, as in a Tobit
    model. Zeros may have a cause of their own, such as the night, so a hurdle model is
    tried too. It has more to learn, and is kept only if it predicts zeros better.
    With an exposure it is not tried: the mean is bound to be in proportion, so the size
    of the other outcomes would have to make up for the probability, and tails swell.
    """
    means = [_fit_mean(cases, shape, exposed, corrected) for cases in kinds]
    tobit = _fit_given_means(kinds, means, shape, odds, monotone, relocated)
    if monotone or exposed or not (with_hurdle := shape.with_hurdle(kinds[0].y)):
        return tobit
    hurdle = _fit_given_means(kinds, means, with_hurdle, odds, monotone, relocated)
    return hurdle if _predicts_zeros_better(hurdle, tobit, kinds[0]) else tobit


def _predicts_zeros_better(hurdle: Fitted, tobit: Fitted, cases: Cases) -> bool:
    """Tell whether the hurdle has a clearly higher likelihood for "y is 0"."""
    rows = np.random.RandomState(0).permutation(len(cases.y))[:_COMPARED]

    def log_likelihood(fitted: Fitted) -> Floats:
        parts = (part for _, part in fitted.law.in_blocks(fitted.places[rows]))
        zero = np.concatenate([(d.weights * (d.outcomes == 0)).sum(1) for d in parts])
        observed = np.where(cases.y[rows] == 0, zero, 1 - zero)
        return cases.weights[rows] * np.log(observed.clip(_LEAST_PROBABILITY))

    improvement = log_likelihood(hurdle) - log_likelihood(tobit)
    return support(improvement, cases.units[rows]) > 0


def _fit_given_means(
    kinds: list[Cases],
    means: list[_Mean],
    shape: Shape,
    odds: float,
    monotone: bool,
    relocated: bool,
) -> Fitted:
    views, parts = zip(
        *(_view(c, m, shape, monotone) for c, m in zip(kinds, means, strict=True)),
        strict=True,
    )
    cases = Cases._make(map(np.concatenate, zip(*kinds, strict=True)))
    rate, unpulled, score, chance = map(np.concatenate, zip(*parts, strict=True))
    kind = np.repeat(np.arange(len(kinds)), [len(part.rate) for part in parts])
    mean, start = rate * cases.exposure, unpulled * cases.exposure
    rest = mean
    if len(shape.point_masses):
        chance = shape.possible(chance, mean)
        rest = start = (mean - chance * shape.middle) / (1 - chance)

    knots = np.unique(quantiles(rate, cases.weights, _CENTER_LEVELS))
    knots = knots[:1] if monotone else knots
    terms = _spread_terms(rate, score, cases.exposure, knots)
    # Each view has its own constant and its own slope on the score.
    own = np.vstack([terms[:2] * (kind == index) for index in range(len(kinds))])
    censored, y = ~np.isnan(cases.least), cases.y.copy()
    share = relocation_weight(censored, cases.weights) if relocated else 0.0
    # Where few cases are exact, a spline that moves the mean would be mostly noise.
    levels = _CENTER_LEVELS[:1] if share else _CENTER_LEVELS
    bends = _steps(rest, np.unique(quantiles(rest, cases.weights, levels)))
    # A priori the score is right, and a total is a sum of independent parts.
    prior = np.zeros(len(terms))
    prior[1:3] = 1 / _SCORE, (shape.scale.power - 0.5) / _EXPOSURE
    least = cases.least[censored]
    y[censored] = shape.grid.at_least(least) if shape.grid else least
    sample = Sample(
        y,
        rest,
        rest if share else start,
        cases.weights / odds**kind,
        _FREE * np.vstack([own, terms[2:3], bends]),
        np.vstack([own, terms[2:]]),
        prior @ terms,
        censored,
    ).take(~np.isin(cases.y, shape.point_masses))
    weights = kinds[0].weights
    n_cases = weights.sum() ** 2 / (weights @ weights)
    law, *found = fit_law(sample, shape, n_cases, share)
    locations, spreads = (_by_view(coefficients, len(kinds)) for coefficients in found)
    views = tuple(
        view._replace(
            knots=knots,
            spread=prior + spread,
            relocation=Relocation(_FREE * location, share) if share else None,
        )
        for view, location, spread in zip(views, locations, spreads, strict=True)
    )
    rates = [
        view.relocated(law, part.rate, part.score, part.chance)
        for view, part in zip(views, parts, strict=True)
    ]
    sigma = np.exp(np.einsum("rt,tr->r", (prior + spreads)[kind], terms))
    places = law.places(np.concatenate(rates) * cases.exposure, sigma, chance)
    return Fitted(list(views), law, rates, places)


def _by_view(coefficients: Floats, n_views: int) -> Floats:
    """Return a row for each view: its own two coefficients, then the shared ones."""
    own, shared = np.split(coefficients, [2 * n_views])
    return np.array([np.r_[pair, shared] for pair in own.reshape(-1, 2)])


def _fit_mean(cases: Cases, shape: Shape, exposed: bool, corrected: bool) -> _Mean:
    low, high = shape.open_range
    if exposed:
        # A rate has no grid, and no limit but zero.
        low, high = (0 if low >= 0 else -np.inf), (0 if high <= 0 else np.inf)
    even = None if exposed or isinstance(shape.grid, Classes) else shape.grid
    one_sign = keeps_sign(cases.y, shape.low, shape.high)
    base = Baseline.fit(cases, shape.scale, (low, high), even, one_sign)
    return Center.fit(cases, base, corrected * _likeness(cases))


def _view(
    cases: Cases, mean: _Mean, shape: Shape, monotone: bool
) -> tuple[View, _Found]:
    center, rate, score = mean
    hit = np.isin(cases.y, shape.point_masses).astype(np.float64)
    usual = float(np.average(hit, weights=cases.weights))
    chance, each = None, np.full(len(hit), usual)
    if usual and not monotone:
        flags = cases._replace(
            features=np.c_[cases.features, rate, cases.exposure],
            forecast=each,
            y=hit,
            exposure=np.ones(len(hit)),
        )
        start = Baseline.fit(flags, Scale(), (0, 1), None, one_sign=True)
        chance, each, _ = Center.fit(flags, start)
    found = _Found(rate, rate, score, each)
    exposures = cases.exposure.min(), cases.exposure.max()
    return View(center, chance, usual, exposures), found


def _likeness(cases: Cases) -> float:
    """Tell how far the folds' models stand for the final one, from 0 to 1.

    With hardly more rows than columns they do not: their forecasts scatter more than
    both y and the final model's, and their errors say little about its. Nor do they if
    a fold has fewer rows than columns, and only the final model has more.
    """
    n_rows, n_columns = cases.features.shape
    if n_rows * _TRAINING_SHARE <= n_columns < n_rows:
        return 0.0
    forecast = cases.forecast.clip(*np.quantile(cases.forecast, [0.01, 0.99]))
    rate = cases.y / cases.exposure
    held_out, *others = (size_of(v - v.mean()) for v in (forecast, rate, cases.fitted))
    return float(np.interp(held_out / (max(others) or 1.0), [1.1, 1.25], [1, 0]))


def _spread_terms(
    rate: Floats, score: Floats, exposure: Floats, knots: Floats
) -> Floats:
    terms = [np.full(len(rate), _FREE), _SCORE * score, _EXPOSURE * np.log(exposure)]
    return np.vstack([*terms, _BEND * _steps(rate, knots)])


def _steps(center: Floats, knots: Floats) -> Floats:
    """Return the basis of a linear spline: how far each centre is through each step."""
    place = np.interp(center, knots, np.arange(len(knots)))
    return (place - np.arange(len(knots) - 1)[:, None]).clip(0, 1) - 0.5
