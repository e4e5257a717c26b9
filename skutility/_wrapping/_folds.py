"""Split rows into folds, keeping groups and exact copies of a row together."""

import numbers
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import GroupKFold

from skutility._input import Floats, Indices, check_lengths, row_labels, to_numpy
from skutility._wrapping._splitting import limited_splits

# From this many rows on, folds are used only until they hold out enough rows.
_MANY_ROWS, _ENOUGH_HELD_OUT = 50_000, 10_000
# With very small folds, out-of-fold predictions are negatively correlated with their
# own targets. So more folds than this are merged.
MAX_FOLDS = 10
# Where this share of the distinct rows share their features with another, and as many
# share their y, equal rows are a coincidence and not copies.
_COARSE = 0.1


class Split(NamedTuple):
    train: Indices
    test: Indices


def check_groups(groups: Any, n_rows: int) -> Any:
    """Return one label per row."""
    labels = to_numpy(groups).reshape(-1)
    check_lengths(groups=len(labels), y=n_rows)
    try:
        usable = not np.any(labels != labels) and len(np.unique(labels)) > 0
    except TypeError:
        usable = False
    if not usable:
        raise ValueError("groups must hold labels of one type, with none missing.")
    return labels


def find_first_copies(X: Any, y: Floats) -> Indices:
    """Return the position of the first row of which each row is an exact copy."""
    own = np.arange(len(y))
    values, by_y = np.unique(y, return_inverse=True)
    if len(values) == len(y):
        return own
    by_x = row_labels(X)
    _, first, pair = np.unique(
        by_x * len(y) + by_y, return_index=True, return_inverse=True
    )
    shared = (np.bincount(by[first])[by[first]] > 1 for by in (by_x, by_y))
    if all(share.mean() > _COARSE for share in shared):
        return own
    # A row with enough copies to fill a fold is a common case, which new rows repeat.
    common = np.bincount(pair)[pair] > max(2, len(y) / MAX_FOLDS)
    return np.where(common, own, first[pair])


def make_splits(
    cv: Any, X: Any, y: Floats, groups: Any, first_copy: Indices, seed: int
) -> list[Split]:
    """Return the folds on which the wrapped model's errors are measured."""
    if isinstance(cv, numbers.Integral):
        n_folds = min(int(cv), MAX_FOLDS)
        if groups is None:
            return _stratified_splits(n_folds, y, first_copy, seed)
        return _grouped_splits(n_folds, groups, first_copy, seed)
    splits = _merged(limited_splits(cv, X, y, groups), len(y))
    if not splits:
        raise ValueError("cv gave no splits. A generator can be used only once.")
    if groups is None and _is_partition(splits, len(y)):
        return (
            _splits_from_masks(np.isin(first_copy, test) for _, test in splits)
            or splits
        )
    is_no_copy = (
        ~np.isin(first_copy[train], first_copy[test]) for train, test in splits
    )
    return [
        Split(train[kept] if kept.any() else train, test)
        for (train, test), kept in zip(splits, is_no_copy, strict=True)
    ]


def _is_partition(splits: list[Split], n_rows: int) -> bool:
    """Tell whether each row is held out once, by a model that saw all other folds."""
    return sum(len(test) for _, test in splits) == n_rows and all(
        len(train) + len(test) == n_rows for train, test in splits
    )


def _splits_from_masks(held_out: Iterable[np.ndarray]) -> list[Split]:
    masks = (mask for mask in held_out if mask.any() and not mask.all())
    return [Split(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in masks]


def splits_of(folds: Indices) -> list[Split]:
    """Hold out the rows of each label in turn."""
    return _splits_from_masks(folds == fold for fold in np.unique(folds))


def stratified_folds(
    y: Floats, n_folds: int, rng: np.random.RandomState | None
) -> Indices:
    """Deal the rows in the order of y, so that each fold gets its share of extremes."""
    n = len(y)
    rank = np.arange(n)
    rows = rank if rng is None else rng.permutation(n)
    rows = rows[np.argsort(y[rows], kind="stable")]
    # Rounds are counted from both ends, so the incomplete one is far from the tails.
    remainder = n % n_folds
    middle = n_folds * (n // n_folds // 2)
    new_order = np.where(
        rank <= middle,
        rank % n_folds == 0,
        ((n - rank) % n_folds == 0) & (rank > middle + remainder),
    )
    # Tied rows are only spread evenly if the order of the folds holds across them.
    new_order[1:] &= y[rows[1:]] != y[rows[:-1]]
    starts = np.flatnonzero(new_order)
    stretch = np.cumsum(new_order) - 1
    if rng is None:
        # Back and forth, or the last fold would get the highest value of every round.
        orders = np.tile(np.arange(n_folds), (len(starts), 1))
        orders[1::2] = orders[0, ::-1]
    else:
        orders = rng.random_sample((len(starts), n_folds)).argsort(axis=1)
    folds = np.empty(n, dtype=np.intp)
    folds[rows] = orders[stretch, (rank - starts[stretch]) % n_folds]
    return folds


def _stratified_splits(
    n_folds: int, y: Floats, first_copy: Indices, seed: int
) -> list[Split]:
    rows, folds = np.unique(first_copy), np.zeros(len(y), np.intp)
    folds[rows] = stratified_folds(y[rows], n_folds, np.random.RandomState(seed))
    splits = splits_of(folds[first_copy])
    if len(y) >= _MANY_ROWS:
        return splits[: -(-_ENOUGH_HELD_OUT * len(splits) // len(y))]
    return splits


def _grouped_splits(
    n_folds: int, groups: Any, first_copy: Indices, seed: int
) -> list[Split]:
    labels, n_rows = np.unique(groups, return_inverse=True)[1], len(first_copy)
    if not labels.any():
        raise ValueError("groups must hold at least two groups; it holds one.")
    links = coo_matrix((np.ones(n_rows), (labels, labels[first_copy])), (n_rows,) * 2)
    clusters = connected_components(links, directed=False)[1][labels]
    # Copies that tie most groups together would leave nothing to learn from.
    clusters = labels if np.bincount(clusters).max() > n_rows / 2 else clusters
    n_folds = min(n_folds, len(np.unique(clusters)))
    folds = GroupKFold(n_folds, shuffle=True, random_state=seed)
    return [Split(*part) for part in folds.split(clusters, None, clusters)]


def _merged(parts: Iterable[tuple[Any, Any]], n_rows: int) -> list[Split]:
    """Read a splitter's folds; many that partition the rows become ``MAX_FOLDS``."""
    positions = np.arange(n_rows)
    tests: list[Indices] = []
    # The training rows of a fold are kept only if they are not simply all others.
    trains: list[Indices | None] = []
    for train, test in parts:
        tests.append(positions[test])
        rest = positions[train]
        trains.append(None if len(rest) + len(tests[-1]) == n_rows else rest)
    partition = sum(map(len, tests)) == n_rows and all(t is None for t in trains)
    if partition and len(tests) > MAX_FOLDS:
        tests = [np.concatenate(tests[start::MAX_FOLDS]) for start in range(MAX_FOLDS)]
    return [
        Split(np.setdiff1d(positions, test) if train is None else train, test)
        for train, test in zip(trains, tests, strict=False)
    ]
