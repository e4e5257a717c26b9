"""Learn the rules: choose their number on held-out rows, grow a tree, and read it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from skutility._input import Floats, Indices, Mask
from skutility.decision import Allowed
from skutility.rules._actions import Actions, Outcomes
from skutility.rules._columns import Categories, Column
from skutility.rules._conditions import leaf_conditions
from skutility.rules._rules import Rule, Rules
from skutility.rules._teacher import Teacher
from skutility.rules._tree import Bins, Grower, Limits, Node

_EVIDENCE, _PRICE = 1.5, 0.005
Splits = Iterable[tuple[Indices, Indices]]


@dataclass(frozen=True)
class _Problem:
    """The training rows, with what each action would have earned in each."""

    bins: Bins
    unordered: Mask
    own: Floats
    weights: Floats
    limits: Limits
    seed: int

    def taught(self, rows: Indices | slice) -> tuple[Teacher, Grower]:
        teacher, lesson = Teacher.teach(
            self.bins[rows],
            self.unordered,
            self.own[rows],
            self.weights[rows],
            self.seed,
        )
        return teacher, Grower(lesson, self.limits)

    def held_out(self, splits: Splits) -> tuple[Floats, Floats]:
        """Return each held-out row's utility under 1, 2, ... rules, and its weight."""
        total = np.zeros((len(self.own), self.limits.leaves))
        times = np.zeros(len(self.own))
        for train, test in splits:
            _, grower = self.taught(train)
            for size, tree in enumerate(grower.trees()):
                leaves = tree.leaves(self.bins, test)
                actions = grower.actions(tree, grower.rows)
                for leaf, action in zip(leaves, actions, strict=True):
                    total[leaf, size] += self.own[leaf, action]
            times[test] += 1
        rows = np.flatnonzero(times)
        return total[rows] / times[rows, None], self.weights[rows]


def _size(utility: Floats, weights: Floats) -> int:
    """Return the number of rules that hold up, given ``held_out``'s result."""
    shares, gains = weights / weights.sum(), utility - utility[:, :1]
    gain = shares @ gains
    best = int((gain - _PRICE * gain.max() * np.arange(len(gain))).argmax())
    error = np.linalg.norm(shares * (gains[:, best] - gain[best]))
    return 1 + best if gain[best] > _EVIDENCE * error else 1


def learn_rules(
    columns: list[Column],
    outcomes: Outcomes,
    allowed: Allowed,
    limits: Limits,
    splits: Splits | None,
    seed: int,
) -> Rules:
    """Return as many rules as hold up on the ``splits``; without any, all that gain."""
    actions, rows = Actions.plan(outcomes, allowed), np.arange(len(outcomes.y))
    own = outcomes.table(actions.few)
    own /= max(own.max(), -own.min()) or 1.0
    bins = np.column_stack([column.bins() for column in columns])
    unordered = np.array([isinstance(column, Categories) for column in columns])
    problem = _Problem(bins, unordered, own, outcomes.weights, limits, seed)
    size = limits.leaves if len(rows) >= 2 * limits.leaf_rows else 1
    if splits is not None and size > 1:
        size = _size(*problem.held_out(splits))
    tree, predictions = Node(), [actions.best(outcomes)]
    if size > 1:
        teacher, grower = problem.taught(slice(None))
        grown = grower.finish(grower.trees()[size - 1])
        found = [
            actions.best(outcomes.reweighted(teacher.sources(leaf)))
            for leaf in grown.leaves(grower.bins, grower.rows)
        ]
        if len(set(found)) > 1:
            tree, predictions = _without_twins(grown, found)
    rules = []
    conditions = leaf_conditions(tree, columns, bins, rows)
    leaves = tree.leaves(bins, rows)
    for when, leaf, value in zip(conditions, leaves, predictions, strict=True):
        part = outcomes.reweighted(np.bincount(leaf, outcomes.weights[leaf], len(rows)))
        rules.append(
            Rule(when, value, len(leaf), float(part.weights @ part.each(value)))
        )
    return Rules(rules)


def _without_twins(node: Node, predictions: list[float]) -> tuple[Node, list[float]]:
    """Join neighbouring leaves that came to one prediction; this uses up the list."""
    if not node.children:
        return node, [predictions.pop(0)]
    (left, first), (right, last) = (
        _without_twins(c, predictions) for c in node.children
    )
    if len({*first, *last}) == 1:
        return Node(), first[:1]
    return replace(node, children=(left, right)), first + last
