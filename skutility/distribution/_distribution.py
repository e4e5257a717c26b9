"""The value that holds each row's possible outcomes."""

from collections.abc import Iterable, Iterator
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from skutility._input import (
    MAX_CELLS,
    Floats,
    as_floats,
    as_row_values,
    blocks,
    check_integer,
    check_limit,
    check_number,
    check_weight_values,
)
from skutility.distribution._levels import edges_of, levels_around, through_quantiles

# A cumulative sum of probabilities may miss the level that it equals on paper.
_ROUNDING = 1e-12
# Draws in one row, which are worked on together.
_MAX_DRAWS = 10**7
# Given levels must be further apart than the rounding above, to be told apart.
_LEVEL_STEP = 1e-10


class Distribution:
    """The values that y may take in each row, with their probabilities.

    It is immutable. ``len`` gives the number of rows, and indexing selects rows as it
    does in an array; the result is a ``Distribution`` even for a single row.

    ``+``, ``-``, ``*`` and ``/`` with a number, or with one for each row by position,
    give the distribution of y so changed.

    Read more in the :doc:`guide </distributions>`.

    Parameters
    ----------
    outcomes : array-like of shape (n_samples, n_outcomes)
        Draws or the members of an ensemble, in any order. For quantiles, use
        :meth:`from_quantiles`.
    weights : array-like of shape (n_outcomes,) or (n_samples, n_outcomes), default=None
        Each outcome's probability, on any scale; None makes them equal.

    See Also
    --------
    DistributionRegressor : Predicts one from any regressor.
    best_prediction : Decides from one.

    Examples
    --------
    >>> from skutility import Distribution
    >>> rain = Distribution([[0, 2, 10], [0, 5, 30]], weights=[2, 1, 1])
    >>> rain.mean()
    array([3.  , 8.75])
    >>> rain.exceedance(4)
    array([0.25, 0.5 ])
    >>> rain.quantile(0.75)
    array([2., 5.])
    >>> ([100, 200] + 2 * rain).mean()
    array([106. , 217.5])
    """

    # NumPy and pandas then leave ``array + distribution`` to this class.
    __array_ufunc__ = None
    __pandas_priority__ = 5000

    def __init__(self, outcomes: ArrayLike, weights: ArrayLike | None = None) -> None:
        values = as_floats(outcomes, "outcomes")
        if values.ndim != 2:
            raise ValueError(
                "outcomes must have shape (n_samples, n_outcomes); got shape "
                f"{values.shape}. For a single row, pass [outcomes]."
            )
        self._set_arrays(*_sorted(values.copy(), _probabilities(weights, values.shape)))

    @classmethod
    def from_quantiles(cls, values: ArrayLike, levels: ArrayLike) -> Self:
        """Make a distribution from each row's quantiles at any levels.

        They are joined by straight lines on normal probability paper, and the outermost
        lines run on as the tails, so the quantiles of a normal give that normal.
        :meth:`quantile` returns the given values exactly. Quantiles that cross are
        sorted, and equal ones make a point mass.

        If a row's lowest quantile is 0, its tail does not go below 0; likewise above,
        if its highest is. To state an end yourself, give it as the quantile at the
        level 0 or 1.

        Parameters
        ----------
        values : array-like of shape (n_samples, n_levels)
            The quantiles, with a column for each level.
        levels : array-like of shape (n_levels,)
            Two or more different levels from 0 to 1, in any order.

        Returns
        -------
        Distribution
            Its outcomes are the quantiles at these levels, at each whole percent, and
            at finer steps in the tails.

        Examples
        --------
        >>> from skutility import Distribution
        >>> demand = Distribution.from_quantiles([[80, 100, 130]], [0.1, 0.5, 0.9])
        >>> demand.quantile([0.5, 0.75, 0.9, 0.99]).round(1)
        array([[100. , 115.8, 130. , 154.5]])
        """
        table, given = _check_quantiles(values, levels)
        wanted = levels_around(given)
        check_limit(len(table) * len(wanted), "The number of outcomes", MAX_CELLS)
        outcomes = np.empty((len(table), len(wanted)))
        with np.errstate(over="ignore", invalid="ignore"):
            for rows in blocks(len(table), width=len(wanted)):
                outcomes[rows] = through_quantiles(np.sort(table[rows]), given, wanted)
        low = np.where(table.min(axis=1, keepdims=True) == 0, 0, -np.inf)
        high = np.where(table.max(axis=1, keepdims=True) == 0, 0, np.inf)
        outcomes.clip(low, high, out=outcomes)
        return cls._of(outcomes, np.diff(edges_of(wanted)))

    @classmethod
    def _of(cls, outcomes: Floats, weights: Floats) -> Self:
        """Wrap outcomes that were worked out from finite numbers."""
        if not (finite := np.isfinite(outcomes).all(axis=1)).all():
            raise ValueError(
                f"The outcomes of row {finite.argmin()} are too large for a float."
            )
        made = object.__new__(cls)
        made._set_arrays(*_sorted(outcomes, weights))
        return made

    def _set_arrays(self, outcomes: Floats, weights: Floats) -> None:
        self._outcomes, self._weights = outcomes, weights

    @property
    def outcomes(self) -> Floats:
        """Each row's outcomes in ascending order, as a read-only array."""
        return np.broadcast_to(self._outcomes, self._outcomes.shape)

    @property
    def weights(self) -> Floats:
        """The probabilities of ``outcomes``, read-only; each row sums to 1."""
        return np.broadcast_to(self._weights, self._outcomes.shape)

    def __len__(self) -> int:
        return len(self._outcomes)

    def __getitem__(self, rows: Any) -> Self:
        if not isinstance(rows, slice):
            if isinstance(rows, tuple) or np.ndim(rows) > 1:
                raise IndexError("A Distribution is indexed by rows alone.")
            rows = np.atleast_1d(rows) if np.size(rows) else slice(0)
        part = object.__new__(type(self))
        shared = self._weights.ndim == 1
        part._set_arrays(
            self._outcomes[rows], self._weights if shared else self._weights[rows]
        )
        return part

    def __iter__(self) -> Iterator[Self]:
        return (self[row] for row in range(len(self)))

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        # Older pandas knows no priority, and would make a Series of objects of a sum.
        # It asks this of whatever has __iter__.
        raise ValueError(
            "A Distribution is not an array: take its mean(), quantile(q) or outcomes. "
            "In arithmetic with a Series of pandas before 2.1, put the Distribution "
            "first, or use the Series' to_numpy()."
        )

    def __repr__(self) -> str:
        n_rows, n_outcomes = self._outcomes.shape
        return f"Distribution({n_rows} rows, {n_outcomes} outcomes)"

    def __add__(self, shift: ArrayLike) -> Self:
        return self._changed(np.add, self._operand(shift, "A Distribution's shift"))

    def __radd__(self, shift: ArrayLike) -> Self:
        return self + shift

    def __sub__(self, shift: ArrayLike) -> Self:
        return self._changed(np.add, -self._operand(shift, "A Distribution's shift"))

    def __rsub__(self, shift: ArrayLike) -> Self:
        return -self + shift

    def __neg__(self) -> Self:
        return self * -1

    def __mul__(self, factor: ArrayLike) -> Self:
        factors = self._operand(factor, "A Distribution's factor")
        return self._changed(np.multiply, factors, reverse=bool((factors < 0).all()))

    def __rmul__(self, factor: ArrayLike) -> Self:
        return self * factor

    def __truediv__(self, divisor: ArrayLike) -> Self:
        divisors = self._operand(divisor, "A Distribution's divisor")
        if not divisors.all():
            raise ValueError(
                "A Distribution's divisor must not be 0, but is in row "
                f"{np.argmax(divisors == 0)}."
            )
        return self._changed(np.divide, divisors, reverse=bool((divisors < 0).all()))

    def _operand(self, given: ArrayLike, name: str) -> Floats:
        if isinstance(given, Distribution):
            raise TypeError(
                "Two Distributions cannot be combined: the result depends on how they "
                "vary together, which neither holds. For a sum of rows, use the "
                "model's predict_total; for anything else, its predict_scenarios."
            )
        return as_row_values(given, name, len(self)).astype(np.float64)[:, None]

    def _changed(self, operation: np.ufunc, by: Floats, reverse: bool = False) -> Self:
        # Rows that all turn round need no sorting, and can go on sharing their weights.
        step = -1 if reverse else 1
        with np.errstate(over="ignore"):
            outcomes = operation(self._outcomes[:, ::step], by)
        outcomes += 0.0  # This turns -0 into 0.
        return self._of(outcomes, self._weights[..., ::step])

    def mean(self) -> Floats:
        """Return each row's mean.

        Returns
        -------
        ndarray of shape (n_samples,)
            The expected value of y.
        """
        total = np.einsum("rm,rm->r", self._outcomes, self.weights)
        return total.clip(self._outcomes[:, 0], self._outcomes[:, -1])

    def quantile(self, q: ArrayLike) -> Floats:
        """Return each row's least outcome whose cdf is at least ``q``.

        Parameters
        ----------
        q : float or list of float
            Levels from 0 to 1.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, len(q))
            One column for each level of a list.
        """
        levels = check_levels(q, "q", len(self))
        result = quantiles_at(self, levels.reshape(1, -1))
        return result if levels.ndim else result[:, 0]

    def interval(self, coverage: float = 0.9) -> Floats:
        """Return each row's central interval, ends included.

        Parameters
        ----------
        coverage : float in [0, 1], default=0.9
            The probability that y lies in the interval. It is higher where an end is a
            value with a probability of its own, such as a count.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            The lower and the upper end.
        """
        return self.quantile(interval_levels(coverage))

    def cdf(self, value: ArrayLike) -> Floats:
        """Return P(y ≤ value).

        Parameters
        ----------
        value : float or array-like of shape (n_samples,)
            One value, or one for each row.

        Returns
        -------
        ndarray of shape (n_samples,)
            Probabilities.
        """
        return self._probability(np.less_equal, value)

    def exceedance(self, value: ArrayLike) -> Floats:
        """Return P(y > value).

        Parameters
        ----------
        value : float or array-like of shape (n_samples,)
            One value, or one for each row.

        Returns
        -------
        ndarray of shape (n_samples,)
            Probabilities.
        """
        return self._probability(np.greater, value)

    def _probability(self, compare: np.ufunc, value: ArrayLike) -> Floats:
        limits = as_row_values(value, "value", len(self)).astype(np.float64)
        result = np.empty(len(self))
        for rows in row_blocks(self):
            holds = compare(self._outcomes[rows], limits[rows, None])
            weights = self.weights[rows].copy()
            # Dividing by the same kind of sum makes a certain event exactly 1.
            result[rows] = (weights * holds).sum(axis=1) / weights.sum(axis=1)
        return result

    def sample(
        self, size: int, random_state: int | np.random.RandomState | None = None
    ) -> Floats:
        """Draw outcomes, independently in each row.

        Parameters
        ----------
        size : int
            The number of draws in each row.
        random_state : int, RandomState or None, default=None
            Seeds the draws.

        Returns
        -------
        ndarray of shape (n_samples, size)
            The draws.
        """
        size = check_size(size, len(self))
        draws = check_random_state(random_state).uniform(size=(len(self), size))
        for rows in blocks(len(self), width=size):
            draws[rows] = quantiles_at(self[rows], draws[rows])
        return draws


def _check_quantiles(values: ArrayLike, levels: ArrayLike) -> tuple[Floats, Floats]:
    """Return a table of quantiles, and its levels in ascending order."""
    table = as_floats(values, "values")
    given = np.sort(check_levels(levels, "levels", 1).ravel())
    if len(given) < 2:
        raise ValueError("levels must hold two or more: one quantile tells no spread.")
    if table.shape[1:] != given.shape:
        raise ValueError(
            f"values must have shape (n_samples, {len(given)}), with a column for each "
            f"level; got shape {table.shape}."
            + " For a single row, pass [values]." * (table.shape == given.shape)
            + " Transpose it." * (table.shape[:-1] == given.shape)
        )
    for each in given, np.union1d(given, [0, 1]):
        if (close := np.flatnonzero(np.diff(each) < _LEVEL_STEP)).size:
            raise ValueError(
                f"levels must differ by {_LEVEL_STEP:g} or more, from each other and "
                f"from the ends 0 and 1; got {each[close[0]]} and {each[close[0] + 1]}."
            )
    return table, given


def _probabilities(weights: ArrayLike | None, shape: tuple[int, ...]) -> Floats:
    if weights is None:
        return np.full(shape[1], 1 / shape[1])
    values = as_floats(weights, "weights")
    if values.shape not in (shape, shape[1:]):
        raise ValueError(
            f"weights must have shape {shape[1:]} or {shape}, like outcomes; got shape "
            f"{values.shape}."
        )
    check_weight_values(values, "weights")
    if not values.any(axis=-1).all():
        raise ValueError(
            "weights must hold a positive weight in every row, but all are zero in row "
            f"{np.argmin(values.any(axis=-1))}."
        )
    values = values / values.max(axis=-1, keepdims=True)
    values /= values.sum(axis=-1, keepdims=True)
    return values


def _sorted(outcomes: Floats, weights: Floats) -> tuple[Floats, Floats]:
    if not (outcomes[:, 1:] < outcomes[:, :-1]).any():
        return outcomes, weights
    if weights.ndim == 1 and not np.ptp(weights):
        return np.sort(outcomes, axis=1), weights
    order = np.argsort(outcomes, axis=1, kind="stable")
    weights = np.take_along_axis(np.broadcast_to(weights, order.shape), order, axis=1)
    return np.take_along_axis(outcomes, order, axis=1), weights


def unchecked(outcomes: Floats, weights: Floats) -> Distribution:
    """Wrap clean outcomes and probabilities, without copying them."""
    distribution = object.__new__(Distribution)
    distribution._set_arrays(*_sorted(outcomes, weights))
    return distribution


def concatenate(parts: Iterable[Distribution], n_rows: int) -> Distribution:
    """Put together blocks of rows that have the same number of outcomes."""
    whole, start = object.__new__(Distribution), 0
    for part in parts:
        rows, shape = slice(start, start + len(part)), (n_rows, part.outcomes.shape[1])
        if not start:
            whole._set_arrays(
                np.empty(shape), part._weights.reshape(-1, shape[1])[0].copy()
            )
        whole._outcomes[rows] = part.outcomes
        if whole._weights.ndim == 1 and (part._weights != whole._weights).any():
            whole._weights = whole.weights.copy()
        if whole._weights.ndim == 2:
            whole._weights[rows] = part.weights
        start = rows.stop
    return whole


def as_distribution(given: Any, weights: ArrayLike | None = None) -> Distribution:
    """Return a ``Distribution`` as it is, or make one from an array of outcomes."""
    if not isinstance(given, Distribution):
        return Distribution(given, weights)
    if weights is not None:
        raise ValueError("weights must be None for a Distribution, which has its own.")
    if not len(given):
        raise ValueError("The Distribution is empty: it has no rows.")
    return given


def mean_deviation(distribution: Distribution) -> Floats:
    """Return each row's mean distance from its mean."""
    gaps = np.abs(distribution.outcomes - distribution.mean()[:, None])
    return np.einsum("rm,rm->r", gaps, distribution.weights)


def row_blocks(distribution: Distribution) -> Iterable[slice]:
    """Cut the rows into blocks whose outcomes fit the CPU's cache."""
    return blocks(len(distribution), width=distribution.outcomes.shape[1])


def check_levels(given: ArrayLike, name: str, n_rows: int) -> Floats:
    """Return one level, or a list of them, between 0 and 1."""
    levels = as_floats(given, name)
    if levels.ndim > 1 or levels.min() < 0 or levels.max() > 1:
        raise ValueError(
            f"{name} must be a number from 0 to 1, or a list of them; got {given!r}."
        )
    check_limit(levels.size * n_rows, f"{name} times the number of rows", MAX_CELLS)
    return levels


def check_size(size: Any, n_rows: int) -> int:
    """Return the number of draws in each row."""
    size = check_integer(size, "size", 1)
    check_limit(size * n_rows, "size times the number of rows", MAX_CELLS)
    check_limit(size, "size", _MAX_DRAWS)
    return size


def interval_levels(coverage: float) -> list[float]:
    tail = (1 - check_number(coverage, "coverage", 0, 1)) / 2
    return [tail, 1 - tail]


def quantiles_at(distribution: Distribution, levels: Floats) -> Floats:
    """Return quantiles at levels of shape (1, k), or (n, k) for each row's own."""
    outcomes, weights = distribution.outcomes, distribution._weights
    # The level 0 asks for the least outcome that is possible.
    levels = np.maximum(levels * (1 - _ROUNDING), np.finfo(float).tiny)
    if weights.ndim == 1:
        total = np.cumsum(weights)
        return np.take_along_axis(outcomes, total.searchsorted(levels * total[-1]), 1)
    levels = np.broadcast_to(levels, (len(outcomes), levels.shape[1]))
    result = np.empty(levels.shape)
    for rows in blocks(len(outcomes), width=outcomes.shape[1] + levels.shape[1]):
        total = np.cumsum(weights[rows], axis=1)
        # Complex numbers sort by their real part first, so one search serves all rows.
        row = np.arange(len(total))[:, None]
        wanted = row + 1j * levels[rows] * total[:, -1:]
        result[rows] = outcomes[rows].take(
            (row + 1j * total).ravel().searchsorted(wanted)
        )
    return result
