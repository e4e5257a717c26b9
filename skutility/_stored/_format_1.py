"""Takes a regressor's state from format 1 to format 2, and predicts from its parts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from skutility._input import (
    FeatureReader,
    Floats,
    Indices,
    State,
    as_table,
    blocks,
    take_rows,
)
from skutility._stored._decisions import Choice, Policy, Table
from skutility._stored._places import LightModels, Locator
from skutility._stored._sources import ResidualSource
from skutility._wrapping import Query, core_input, fitted_layers
from skutility.decision import Allowed, Search
from skutility.distribution import (
    ConstantSource,
    Distribution,
    Family,
    Located,
    Source,
    unchecked,
)
from skutility.utility import Payoff


class _Record:
    """The fields of an object whose class is gone."""

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name)


class _Support(NamedTuple):
    lowest: float
    highest: float
    floor: float
    ceiling: float


@dataclass(frozen=True)
class _Tabulated:
    """Stands in for a ``Policy`` where only the answers were kept, not the outcomes."""

    table: Table
    value: Floats

    def decide(self, family: Family, located: Located, *_: Any) -> Floats:
        center, nodes = located.places[:, 0], self.table.axes[0]
        choice = self.table.look_up(located.places)[0]
        best = choice.best + (center - center.clip(nodes[0], nodes[-1]))
        return choice._replace(best=best).towards(located.forecast)

    def expect(self, family: Family, located: Located, *_: Any) -> Floats:
        nodes, shares, *_rest = self.table.without_ties.corners(located.places)
        return (shares * self.value.take(nodes)).sum(axis=0)


# Format 1 summarised a forest's mates by these strata, smoothed by this jitter.
_EDGES = (1 - np.cos(np.linspace(0, np.pi, 49))) / 2
_LEVELS = (_EDGES[:-1] + _EDGES[1:]) / 2
_JITTER = np.resize([-1.22, 0.0, 1.22, 1.22, 0.0, -1.22], len(_LEVELS))


class _Strata(Family):
    def __call__(self, places: Floats) -> Distribution:
        return unchecked(places, np.diff(_EDGES))


@dataclass(frozen=True)
class _LeafMates(Source):
    """Reads the outcomes that format 1 stored in a forest's leaves.

    A leaf's ``sizes[node]`` entries of ``members``, from ``starts[node]`` on, index
    ``bases`` and ``weights``. A case lends its base + ``shift`` × the row's centre.
    """

    mates: _Record
    reader: FeatureReader | None
    light: LightModels
    family = _Strata()
    chart = None

    def locate(self, model: Any, query: Query) -> Iterator[Located]:
        forest, inputs = fitted_layers(model)[-1], as_table(core_input(model, query.X))
        forecast, mates = query.forecast(model), self.mates
        for rows in blocks(len(forecast), 100_000, len(mates.roots)):
            part, center = take_rows(inputs, rows), forecast[rows]
            if self.reader:
                center, _ = self.light.predict(self.reader.read(part), center)
            bases, doubt = self._quantiles(forest.apply(part) + mates.roots)
            spread = 0.31 * np.ptp(bases[:, _LEVELS.searchsorted([0.09, 0.89])], axis=1)
            outcomes = bases + mates.shift * center[:, None]
            outcomes += _JITTER * (spread * doubt**0.2)[:, None]
            yield Located(rows, forecast[rows], outcomes.clip(*mates.support[2:]))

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


class _Searching:
    """Stands in for a ``Policy``, and plans its search only when it is first asked.

    While a pickle is being read, the user's payoff cannot safely be called.
    """

    def __init__(self, support: _Support) -> None:
        self.support = support
        self._policy: Policy | None = None

    def _planned(self, payoff: Payoff) -> Policy:
        if self._policy is None:
            y = np.linspace(self.support.lowest, self.support.highest, 5)
            allowed = Allowed(self.support.floor if payoff.calls_user_code else -np.inf)
            self._policy = Policy(Search.for_target(payoff, allowed, y, {}))
        return self._policy

    def decide(
        self, family: Family, located: Located, payoff: Payoff, *rest: Any
    ) -> Floats:
        return self._planned(payoff).decide(family, located, payoff, *rest)

    def expect(
        self, family: Family, located: Located, payoff: Payoff, *rest: Any
    ) -> Floats:
        return self._planned(payoff).expect(family, located, payoff, *rest)


def upgraded(state: State) -> State:
    """Return a regressor's state of format 1 in format 2."""
    state = state | {"bounds": None, "choices": None}
    if "_decider_" not in state:
        return state
    old = state.pop("_decider_")
    source: Source | None = None
    policy: _Tabulated | _Searching | None = None
    if hasattr(old, "table"):
        stored, light = old.table, LightModels(old.trend, old.trees)
        source = ResidualSource(
            _Strata(),
            None,
            old.fold_models,
            old.reader,
            (),
            Locator(light, None),
            None,
            None,
        )
        choice = Choice(stored.best, stored.tied_from, stored.tied_to)
        table = Table(
            [stored.centers, stored.spreads], choice, stored.blur, np.empty(0)
        )
        policy = _Tabulated(table, stored.value)
    elif hasattr(old, "mates"):
        source = _LeafMates(old.mates, old.reader, LightModels(old.trend, None))
        policy = _Searching(old.mates.support)
    elif old is not None:
        source = ConstantSource(old.value)
        policy = _Searching(_Support(old.value, old.value, -np.inf, np.inf))
    return state | {
        "_source_": source,
        "_policy_": policy,
        "_allowed_": Allowed(),
        "_needed_": (),
    }
