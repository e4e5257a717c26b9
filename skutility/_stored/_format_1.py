"""Takes a regressor's state from format 1 to format 2, and predicts from its parts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.exceptions import NotFittedError

from skutility._input import FeatureReader, Floats, Indices, as_table, blocks, take_rows
from skutility._persistence import State, storable
from skutility._stored._columns import ColumnFamily
from skutility._stored._decisions import Choice, Policy, TableWithTies
from skutility._stored._places import LightModels, Locator
from skutility._stored._sources import ResidualSource
from skutility._wrapping import Query, final_input, fitted_layers
from skutility.decision import Allowed, Goal, Search
from skutility.distribution import Distribution, Parameters, RowBlock, unchecked
from skutility.regressor import ConstantModel, ParameterModel
from skutility.utility import Payoff


@storable
class _Support(NamedTuple):
    lowest: float
    highest: float
    floor: float
    ceiling: float


@storable
@dataclass(frozen=True)
class _Tabulated:
    """Stands in for a ``Policy`` where only the answers were kept, not the outcomes."""

    table: TableWithTies
    value: Floats

    def decide(self, block: RowBlock, goal: Goal) -> Floats:
        mean, nodes = block.parameters.mean, self.table.axes[0]
        choice = self.table.look_up(block.parameters)[0]
        best = choice.best + (mean - mean.clip(nodes[0], nodes[-1]))
        return choice._replace(best=best).towards(block.forecast)

    def expected_utility(self, block: RowBlock, goal: Goal, actions: Floats) -> Floats:
        cell = self.table.without_ties.cell(block.parameters)
        return (cell.weights * self.value.take(cell.corners)).sum(axis=0)


# Format 1 summarised a forest's mates by these strata, smoothed by this jitter.
_EDGES = (1 - np.cos(np.linspace(0, np.pi, 49))) / 2
_LEVELS = (_EDGES[:-1] + _EDGES[1:]) / 2
_JITTER = np.resize([-1.22, 0.0, 1.22, 1.22, 0.0, -1.22], len(_LEVELS))


@storable
@dataclass(frozen=True)
class _Strata:
    def __call__(self, places: Floats) -> Distribution:
        return unchecked(places, np.diff(_EDGES))


@storable
@dataclass(frozen=True)
class LeafOutcomes:
    """The training rows that format 1 stored in a forest's leaves.

    A leaf's ``sizes[node]`` entries of ``members``, from ``starts[node]`` on, index
    ``bases`` and ``weights``. A training row gives the outcome base + ``shift`` × mean.
    """

    roots: Indices
    starts: Indices
    sizes: Indices
    members: Indices
    bases: Floats
    weights: Floats
    shift: float
    sharpness: float
    support: _Support


@storable
@dataclass(frozen=True)
class _LeafMates:
    """Gives a new row the outcomes of the training rows that share its leaves."""

    mates: LeafOutcomes
    reader: FeatureReader | None
    light: LightModels

    def predict(self, model: Any, query: Query) -> Iterator[RowBlock]:
        forest, inputs = fitted_layers(model)[-1], as_table(final_input(model, query.X))
        forecast, mates = query.forecast(model), self.mates
        for rows in blocks(len(forecast), 100_000, len(mates.roots)):
            part, center = take_rows(inputs, rows), forecast[rows]
            if self.reader:
                center, _ = self.light.predict(self.reader.read(part), center)
            bases, doubt = self._quantiles(forest.apply(part) + mates.roots)
            spread = 0.31 * np.ptp(bases[:, _LEVELS.searchsorted([0.09, 0.89])], axis=1)
            outcomes = bases + mates.shift * center[:, None]
            outcomes += _JITTER * (spread * doubt**0.2)[:, None]
            parameters = Parameters(outcomes=outcomes.clip(*mates.support[2:]))
            yield RowBlock(rows, forecast[rows], ColumnFamily(_Strata()), parameters)

    def _quantiles(self, nodes: Indices) -> tuple[Floats, Floats]:
        """Return quantiles of each row's mates, and 1 over their effective number."""
        mates, n_trees = self.mates, nodes.shape[1]
        size = mates.sizes[nodes.ravel()].astype(np.intp)
        ends = np.cumsum(size)
        entries = np.repeat(mates.starts[nodes.ravel()] - ends + size, size)
        members = mates.members[entries + np.arange(ends[-1])]
        each = np.repeat(1 / np.maximum(size, 1), size)
        shared = csr_matrix((each, members, np.r_[0, ends[n_trees - 1 :: n_trees]]))
        shared.sum_duplicates()
        share = shared.data**mates.sharpness * mates.weights[shared.indices]
        firsts = shared.indptr[:-1]
        share /= np.repeat(np.add.reduceat(share, firsts), np.diff(shared.indptr))
        at = np.cumsum(share).searchsorted(np.arange(len(nodes))[:, None] + _LEVELS)
        return mates.bases[shared.indices[at]], np.add.reduceat(share**2, firsts)


@storable
@dataclass
class _Searching:
    """Stands in for a ``Policy``, and plans its search only when it is first asked.

    While a pickle is being read, the user's payoff cannot safely be called.
    """

    support: _Support
    _policy: Policy | None = None

    def _planned(self, payoff: Payoff) -> Policy:
        if self._policy is None:
            y = np.linspace(self.support.lowest, self.support.highest, 5)
            allowed = Allowed(self.support.floor if payoff.calls_user_code else -np.inf)
            self._policy = Policy(Search.for_target(payoff, allowed, y, {}))
        return self._policy

    def decide(self, block: RowBlock, goal: Goal) -> Floats:
        return self._planned(goal.payoff).decide(block, goal)

    def expected_utility(self, block: RowBlock, goal: Goal, actions: Floats) -> Floats:
        return self._planned(goal.payoff).expected_utility(block, goal, actions)


@storable
@dataclass(frozen=True)
class Format1Step:
    """Stands in for a ``DecisionStep``; format 1 kept no ``DistributionRegressor``."""

    estimator: Any
    source: ParameterModel
    rule: _Tabulated | _Searching
    decides: bool

    @property
    def distribution(self) -> NoReturn:
        raise NotFittedError(
            "The release that stored this model kept no distribution. Fit it again."
        )

    def _decided(self, query: Query, goal: Goal) -> Iterator[tuple[RowBlock, Floats]]:
        for block in self.source.predict(self.estimator, query):
            yield (
                block,
                self.rule.decide(block, goal) if self.decides else block.forecast,
            )

    def predict(self, query: Query, goal: Goal) -> Floats:
        return np.concatenate([actions for _, actions in self._decided(query, goal)])

    def predict_utility(self, query: Query, goal: Goal) -> Floats:
        decided = self._decided(query, goal)
        return np.concatenate(
            [self.rule.expected_utility(b, goal, a) for b, a in decided]
        )


def upgraded(state: State) -> State:
    """Return a regressor's state of format 1 in format 2."""
    state = state | {"bounds": None, "choices": None}
    if "_decider_" not in state:
        return state
    old = state.pop("_decider_")
    source: ParameterModel | None = None
    policy: _Tabulated | _Searching | None = None
    if hasattr(old, "table"):
        stored, light = old.table, LightModels(old.trend, old.trees)
        source = ResidualSource(
            family=_Strata(),
            fold_models=old.fold_models,
            reader=old.reader,
            offsets=(),
            locator=Locator(light, None),
            exposure=None,
            ends=None,
        )
        choice = Choice(stored.best, stored.tied_from, stored.tied_to)
        table = TableWithTies(
            [stored.centers, stored.spreads], choice, stored.blur, np.empty(0)
        )
        policy = _Tabulated(table, stored.value)
    elif hasattr(old, "mates"):
        source = _LeafMates(old.mates, old.reader, LightModels(old.trend, None))
        policy = _Searching(old.mates.support)
    elif old is not None:
        source = ConstantModel(old.value)
        policy = _Searching(_Support(old.value, old.value, -np.inf, np.inf))
    return state | {
        "_source_": source,
        "_policy_": policy,
        "_allowed_": Allowed(),
        "_needed_": (),
    }
