import pickle

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy import sparse
from sklearn import config_context
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_predict

from skutility.model_selection import (
    RepeatedTargetStratifiedKFold,
    TargetStratifiedKFold,
)
from tests.input_table import every_fault, every_form, whole_numbers


def folds_of(y, *args, **options):
    """Return each row's fold, having checked that the splits are a partition."""
    n = len(y)
    folds = np.full(n, -1)
    splits = TargetStratifiedKFold(*args, **options).split(np.zeros((n, 1)), y)
    for fold, (train, test) in enumerate(splits):
        assert sorted([*train, *test]) == list(range(n))
        assert (folds[test] == -1).all()
        folds[test] = fold
    assert folds.min() == 0
    return folds


@settings(max_examples=150)
@given(
    n=st.integers(7, 90),
    n_values=st.sampled_from([1, 2, 5, 20, 10**6]),
    n_splits=st.integers(2, 7),
    seed=st.integers(0, 999),
    shuffle=st.booleans(),
)
def test_sizes_ties_and_both_tails_are_even(n, n_values, n_splits, seed, shuffle):
    y = np.random.default_rng(seed).integers(n_values, size=n)
    folds = folds_of(
        y, n_splits, shuffle=shuffle, random_state=seed if shuffle else None
    )
    tails = [side for value in y for side in (y >= value, y <= value)]
    subsets = [y == y, *(y == value for value in y)]
    for rows in subsets + [tail for tail in tails if tail.sum() <= n / 2]:
        assert np.ptp(np.bincount(folds[rows], minlength=n_splits)) <= 1


def test_no_fold_gets_the_higher_value_of_every_round():
    y = np.arange(100.0)
    assert (np.bincount(folds_of(y, 5), y) == y.sum() / 5).all()


@pytest.mark.parametrize("y", [np.arange(60), np.arange(60) // 30], ids=["", "ties"])
def test_a_seed_fixes_the_folds_and_another_changes_who_shares_one(y):
    first, again, other = (
        folds_of(y, shuffle=True, random_state=seed) for seed in (0, 0, 1)
    )
    assert (first == again).all()
    assert ((first == first[:, None]) != (other == other[:, None])).any()


@every_form
def test_every_form_of_the_target_gives_the_same_folds(form):
    y, _ = whole_numbers()
    assert (folds_of(form(y)) == folds_of(y)).all()


@every_fault
def test_a_bad_target_is_refused_at_the_call(spoil, message):
    y, _ = whole_numbers()
    with pytest.raises(ValueError, match=message):
        TargetStratifiedKFold().split(y[:, None], spoil(y))


@pytest.mark.parametrize(
    ("options", "n_rows", "y", "message"),
    [
        ({"n_splits": 1}, 9, range(9), "n_splits must be an integer of at least 2"),
        ({"n_splits": 2.5}, 9, range(9), "n_splits must be an integer"),
        ({"shuffle": "yes"}, 9, range(9), "shuffle must be True or False"),
        ({"random_state": 0}, 9, range(9), "no effect while shuffle is False"),
        ({}, 4, range(4), "n_splits=5 greater than .* n_samples=4"),
        ({}, 8, range(9), "inconsistent numbers of samples"),
        ({}, 9, None, r"call split\(X, y\)"),
    ],
)
def test_bad_arguments_are_refused(options, n_rows, y, message):
    with pytest.raises(ValueError, match=message):
        TargetStratifiedKFold(**options).split(np.zeros((n_rows, 1)), y)


def test_groups_are_not_ignored_silently():
    y = np.arange(10)
    with pytest.warns(UserWarning, match="groups parameter is ignored"):
        TargetStratifiedKFold().split(y[:, None], y, groups=y // 2)


@pytest.mark.parametrize("routing", [False, True])
def test_it_works_as_a_scikit_learn_splitter(routing):
    y, x = whole_numbers()
    X = sparse.csr_matrix(x[:, None])
    cv = TargetStratifiedKFold(3, shuffle=True, random_state=0)
    cv = pickle.loads(pickle.dumps(cv))
    assert repr(cv) == "TargetStratifiedKFold(n_splits=3, random_state=0, shuffle=True)"
    with config_context(enable_metadata_routing=routing):
        search = GridSearchCV(Ridge(), {"alpha": [1, 1e9]}, cv=cv).fit(X, y)
        assert cross_val_predict(Ridge(), X, y, cv=cv, params={}).shape == y.shape
    assert (search.n_splits_, search.best_params_) == (3, {"alpha": 1})


def test_each_repeat_is_another_stratified_partition():
    y = np.arange(40.0)
    cv = RepeatedTargetStratifiedKFold(4, 3, random_state=0)
    tests = [tuple(test) for _, test in cv.split(y, y)]
    assert len(set(tests)) == cv.get_n_splits() == 12
    assert tests == [tuple(test) for _, test in cv.split(y, y)]
    for repeat in np.reshape(tests, (3, 4, 10)):
        assert sorted(repeat.flat) == list(range(40))
        assert (repeat // 4 == np.arange(10)).all()
    assert (
        repr(cv)
        == "RepeatedTargetStratifiedKFold(n_repeats=3, n_splits=4, random_state=0)"
    )
