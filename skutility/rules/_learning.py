"""Learn the rules: choose their number on held-out rows, grow a tree, and read it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from skutility._input import Floats, Indices, Mask
from skutility.decision import Allowed
from skutility.rules._actions import Actions, Outcomes
from skutility.rules._columns import CategoricalColumn, Column
from skutility.rules._conditions import leaf_conditions
from skutility.rules._cuts import Sharpener
from skutility.rules._folds import Folds
from skutility.rules._rules import Rule, Rules
from skutility.rules._teacher import Teacher, share_explained, some_targets
from skutility.rules._tree import Bins, Grower, Limits, Node

# There is more than one rule only if, on held-out rows, rules gain this many standard
# errors or the forest explains this share of the variance of utility.
_EVIDENCE, _EXPLAINED = 2.5, 0.01
# With n independent rows, noise seldom explains more than this number over n.
_BY_CHANCE = 2
# Noisy held-out rows decide between similar sizes by chance. So the gain that the
# forest expects of a size counts too: this many times where outcomes are all luck, and
# once where they are certain, and it expects little but what the training rows earned.
_EXPECTED_WEIGHT = 3
# On small tables, rules undercut the forest's error by up to this share by chance.
_LEAD = 0.05
# A rule is worth reading if it adds this share of what all rules gain.
_PRICE = 0.003
# Where outcomes are all luck, it takes this many standard errors to move a cut.
_CUT_EVIDENCE = 3


@dataclass(frozen=True)
class _Problem:
    """The training rows, with what each action would have earned in each."""

    bins: Bins
    unordered: Mask
    own: Floats
    weights: Floats
    limits: Limits
    seed: int

    def teacher(self, rows: Indices | slice) -> Teacher:
        bins, own, weights = self.bins[rows], self.own[rows], self.weights[rows]
        return Teacher.fit(bins, self.unordered, own, weights, self.seed)

    def error(self, tree: Node, train: Indices, test: Indices) -> float:
        """Return the squared error of the leaves' mean utility, as for the forest."""
        targets, total = some_targets(self.own), 0.0
        leaves = tree.leaves(self.bins, train), tree.leaves(self.bins, test)
        for seen, new in zip(*leaves, strict=True):
            mean = np.average(targets[seen], axis=0, weights=self.weights[seen])
            total += self.weights[new] @ ((targets[new] - mean) ** 2).sum(axis=1)
        return total

    def size(self, folds: Folds) -> int:
        """Return the number of rules that hold up on held-out rows."""
        distinct = (len(np.unique(folds.copies[train])) for train, _ in folds.splits)
        if max(distinct) < 2 * self.limits.leaf_rows:
            return 1
        sizes, n_rows = np.arange(self.limits.leaves), len(self.own)
        observed, times = np.zeros((n_rows, len(sizes))), np.zeros(n_rows)
        expected, errors, tree_errors = [], np.zeros(2), np.zeros(len(sizes))
        for train, test in folds.splits:
            teacher = self.teacher(train)
            grower = Grower(teacher.lesson, self.limits)
            totals, trees = zip(*grower.trees(), strict=True)
            for size, tree in enumerate(trees):
                leaves, actions = tree.leaves(self.bins, test), grower.actions(tree)
                for leaf, action in zip(leaves, actions, strict=True):
                    observed[leaf, size] += self.own[leaf, action]
                tree_errors[size] += self.error(tree, train, test)
            times[test] += 1
            weight = _EXPECTED_WEIGHT - (_EXPECTED_WEIGHT - 1) * teacher.trust
            weight /= teacher.weights.sum()
            expected.append(weight * np.subtract(totals, totals[0]))
            missed = teacher.forest.errors(self.bins[test], self.own[test])
            errors += self.weights[test] @ missed
        rows = np.flatnonzero(times)
        gains = (observed[rows] - observed[rows, :1]) / times[rows, None]
        shares = self.weights[rows] / self.weights[rows].sum()
        gain = shares @ gains
        luck = shares * (gains[:, gain.argmax()] - gain.max())
        error = np.linalg.norm(np.bincount(folds.related[rows], luck))
        by_chance = _BY_CHANCE * np.sum(np.bincount(folds.related[rows], shares) ** 2)
        explains = share_explained(errors) > max(_EXPLAINED, float(by_chance))
        if gain.max() <= _EVIDENCE * error and not explains:
            return 1
        if explains:
            gain += np.mean(expected, axis=0)
        best = (gain - _PRICE * gain.max() * sizes).argmax()
        # If some rules foretell utility clearly better than the forest, what it expects
        # of further ones is noise that it has learned.
        if tree_errors.min() < min((1 - _LEAD) * errors[0], tree_errors[0]):
            best = min(best, tree_errors.argmin())
        return 1 + int(best)


def learn_rules(
    columns: list[Column],
    outcomes: Outcomes,
    allowed: Allowed,
    limits: Limits,
    folds: Folds | None,
    seed: int,
) -> Rules:
    """Return as many rules as hold up on the ``folds``; without any, all that gain."""
    actions, rows = Actions.plan(outcomes, allowed), np.arange(len(outcomes.y))
    own = outcomes.table(actions.few)
    own /= max(own.max(), -own.min()) or 1.0
    bins = np.column_stack([column.bins() for column in columns])
    unordered = np.array([isinstance(column, CategoricalColumn) for column in columns])
    problem = _Problem(bins, unordered, own, outcomes.weights, limits, seed)
    size = limits.leaves if len(rows) >= 2 * limits.leaf_rows else 1
    if folds is not None and size > 1:
        size = problem.size(folds)
    tree = Node()
    if size > 1:
        teacher = problem.teacher(slice(None))
        lesson = teacher.lesson
        tree = Grower(lesson, limits._replace(leaves=size)).best_tree(seed)
        own *= outcomes.weights[:, None]
        evidence = _CUT_EVIDENCE * np.sqrt(1 - teacher.trust)
        Sharpener(columns, bins, own, evidence, limits.leaf_rows).sharpen(tree, rows)
        with_blends = np.r_[bins, lesson.bins[len(bins) :]]
        found = (
            actions.best(outcomes.reweighted(teacher.sources(leaf)))
            for leaf in tree.leaves(with_blends, np.arange(len(with_blends)))
        )
        tree, predictions = _without_twins(tree, found)
    if not tree.children:
        predictions = [actions.best(outcomes)]
    conditions, rules = leaf_conditions(tree, columns, bins, rows), []
    leaves = tree.leaves(bins, rows)
    for when, leaf, value in zip(conditions, leaves, predictions, strict=True):
        part = outcomes.reweighted(outcomes.weights * np.isin(rows, leaf))
        worth = float(part.weights @ part.each(value))
        rules.append(Rule(when, value, len(leaf), worth))
    return Rules(rules)


def _without_twins(node: Node, values: Iterator[float]) -> tuple[Node, list[float]]:
    """Give each leaf the next value, and join neighbours that got the same."""
    if not node.children:
        return node, [next(values)]
    (left, first), (right, last) = (_without_twins(c, values) for c in node.children)
    if len({*first, *last}) == 1:
        return Node(), first[:1]
    return replace(node, children=(left, right)), first + last
