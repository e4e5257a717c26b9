"""The data sets of a study and their folds, checked before anything is fitted."""

import copy
import numbers
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sized
from itertools import islice
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import check_cv

from skutility._input import (
    Floats,
    Indices,
    as_target,
    check_integer,
    check_lengths,
    check_limit,
    count_rows,
    limit_generator,
    model_input,
)
from skutility.model_selection._group_split import TargetStratifiedGroupKFold
from skutility.model_selection._groups import group_codes
from skutility.model_selection._predictions import naming
from skutility.model_selection._split import TargetStratifiedKFold

# 100 data sets, 100 estimators and ten repeats of ten folds.
MAX_FITS = 1_000_000


class Splitter(Protocol):
    """What scikit-learn asks of a cross-validator."""

    def split(self, X: Any, y: Any, groups: Any) -> Iterable[Any]: ...

    def get_n_splits(self, X: Any, y: Any, groups: Any) -> int: ...


CrossValidation: TypeAlias = int | Splitter | Iterable[tuple[ArrayLike, ArrayLike]]


class Dataset(NamedTuple):
    """The user's features, a clean target, and the way to split them."""

    X: Any
    y: Floats
    groups: ArrayLike | None
    cv: Splitter

    def splits(self) -> Iterator[tuple[Indices, Indices]]:
        for train, test in self.cv.split(self.X, self.y, self.groups):
            yield self._rows(train, "training"), self._rows(test, "test")

    def _rows(self, given: ArrayLike, part: str) -> Indices:
        try:
            rows = np.arange(len(self.y))[np.asarray(given) if np.size(given) else []]
        except IndexError as error:
            raise ValueError(f"cv gave {part} rows that do not fit: {error}") from error
        if rows.ndim != 1 or not len(rows):
            raise ValueError(
                f"cv must give each fold a list of {part} rows, not empty."
            )
        return rows


def check_named(given: Any, argument: str, example: str) -> None:
    """Refuse an argument that is not a mapping with something in it."""
    if not isinstance(given, Mapping):
        raise ValueError(
            f"{argument} must be a mapping by name, as in {example}; got "
            f"{type(given).__name__}."
        )
    if not given:
        raise ValueError(f"{argument} is empty: it must hold at least one.")


def check_datasets(
    datasets: Mapping[Any, Any], cv: CrossValidation, seed: int, n_estimators: int
) -> tuple[dict[Hashable, Dataset], dict[Hashable, int]]:
    """Return the data sets, and the number of folds of each."""
    check_named(datasets, "datasets", "{'floods': (X, y)}")
    checked_cv = _check_cv(cv)
    checked, n_fits = {}, 0
    for name, given in datasets.items():
        with naming(name, "data set"):
            data = checked[name] = _check_dataset(given, checked_cv, seed)
            n_fits += n_estimators * data.cv.get_n_splits(data.X, data.y, data.groups)
    _check_fits(n_fits)
    n_folds = {}
    for name, data in checked.items():
        with naming(name, "data set"):
            # A trial on a copy, which leaves a splitter's random state as it is.
            trial = data._replace(cv=copy.deepcopy(data.cv))
            n_folds[name] = sum(1 for _ in trial.splits())
            if not n_folds[name]:
                raise ValueError("cv gave no folds.")
    return checked, n_folds


def _check_fits(n_fits: int) -> None:
    name = "The number of fits (estimators × datasets × folds of cv)"
    check_limit(n_fits, name, MAX_FITS)


def _check_cv(cv: Any) -> int | Splitter:
    if isinstance(cv, numbers.Number):
        n_folds = check_integer(cv, "cv", 2)
        _check_fits(n_folds)
        return n_folds
    if hasattr(cv, "split") and hasattr(cv, "get_n_splits"):
        return cv
    if isinstance(cv, str) or not isinstance(cv, Iterable):
        raise ValueError(
            "cv must be a number of folds, a splitter, or a list of (train, test) "
            f"rows; got {cv!r}."
        )
    # A generator can be read only once, and need not end.
    source = cv if isinstance(cv, Sized) else limit_generator(cv)
    splits = list(islice(source, MAX_FITS + 1))
    _check_fits(len(splits))
    return check_cv(splits)


def _check_dataset(given: Any, cv: int | Splitter, seed: int) -> Dataset:
    if not isinstance(given, tuple | list) or len(given) not in (2, 3):
        raise ValueError(
            f"it must be (X, y) or (X, y, groups); got {type(given).__name__}"
            + (f" of length {len(given)}." if isinstance(given, tuple | list) else ".")
        )
    X, y, groups = given[0], as_target(given[1]), (*given, None)[2]
    if (n_rows := count_rows(X)) is None:
        raise ValueError(f"X must be an array or a data frame; got {type(X).__name__}.")
    check_lengths(X=n_rows, y=len(y))
    if groups is not None:
        group_codes(groups, n_rows)
    if isinstance(cv, int) and groups is None:
        cv = TargetStratifiedKFold(cv, shuffle=True, random_state=seed)
    elif isinstance(cv, int):
        cv = TargetStratifiedGroupKFold(cv)
    return Dataset(model_input(X), y, groups, cv)
