"""The samplers as scikit-learn estimators: conventions, pipelines and bad input."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from imblearn.pipeline import make_pipeline
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import OneHotEncoder

from skutility import BoxplotRelevance, CustomUtility, Utility
from skutility.sampling import SMOGN, SMOTER, WERCS, GaussianNoiseSampler
from tests.common import newsvendor, with_checks
from tests.input_table import every_fault, every_form, whole_numbers
from tests.sampling.cases import (
    HIGH,
    SAMPLERS,
    SYNTHESIZING,
    every_sampler,
    every_synthesizer,
    features,
    target,
)

Y = target()
X = features(Y)


# The checks' targets are class labels, about which the samplers rightly warn.
@pytest.mark.filterwarnings("ignore:The target has no outliers")
@pytest.mark.filterwarnings("ignore:There are no common rows")
@pytest.mark.filterwarnings("ignore:The rare bin at")
@pytest.mark.filterwarnings("ignore:undersample_fraction")
@with_checks([Sampler() for Sampler in SAMPLERS])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@every_sampler
@pytest.mark.parametrize("routing", [False, True])
def test_a_search_over_an_imblearn_pipeline_resamples_training_rows(Sampler, routing):
    frame = pd.DataFrame({"a": X[:, 0] + Y, "kind": np.resize([*"abc"], len(Y))})
    encoder = make_column_transformer(
        (OneHotEncoder(), ["kind"]), ("passthrough", ["a"])
    )
    pipeline = make_pipeline(Sampler(HIGH, random_state=0), encoder, Ridge())
    name = "oversample_fraction" if Sampler is WERCS else "threshold"
    grid = {f"{Sampler.__name__.lower()}__{name}": [0.5, 0.8]}
    with config_context(enable_metadata_routing=routing):
        search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(frame, Y)
        predictions = search.predict(frame)
    X_new, y_new = search.best_estimator_[0].fit_resample(frame, Y)
    by_hand = Ridge().fit(encoder.fit_transform(X_new), y_new)
    assert_array_equal(predictions, by_hand.predict(encoder.transform(frame)))
    assert search.best_estimator_[:-1].get_feature_names_out()[-1] == "passthrough__a"


@pytest.mark.slow
def test_no_optional_library_is_needed():
    code = """
import sys
class Uninstalled:
    def find_spec(self, name, path, target):
        if name in ("pandas", "polars", "pyarrow", "imblearn"):
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Uninstalled())
from skutility import sampling
y = [*range(20), 80, 90]
for name in set(sampling.__all__) - {"ResampledBaggingRegressor"}:
    getattr(sampling, name)().fit_resample([[value, "a"] for value in y], y)
sampling.ResampledBaggingRegressor().fit([[value] for value in y], y).predict([[1]])
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@every_sampler
def test_a_seed_repeats_the_result_and_another_changes_it(Sampler):
    sampler = Sampler(HIGH, random_state=0)
    first, again = (np.column_stack(sampler.fit_resample(X, Y)) for _ in range(2))
    other = np.column_stack(sampler.set_params(random_state=1).fit_resample(X, Y))
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)


@every_sampler
def test_real_rows_can_be_told_from_new_ones(Sampler):
    sampler = Sampler(HIGH, random_state=0)
    X_new, y_new = sampler.fit_resample(X, Y)
    real, sources = ~sampler.is_synthetic_, sampler.sample_indices_
    assert (np.diff(sources[real]) > 0).all()
    assert_array_equal(X_new[real], X[sources[real]])
    assert_array_equal(y_new[real], Y[sources[real]])
    assert (Y[sources[~real]] > 20).all()
    copied = np.isin(X_new[~real], X).all(axis=1)
    assert (copied != (Sampler in SYNTHESIZING)).all()


@every_sampler
def test_a_second_fit_leaves_nothing_of_the_first(Sampler):
    sampler = Sampler(HIGH)
    sampler.fit_resample(pd.DataFrame(X, columns=[*"abc"]), Y)
    assert sampler.feature_names_in_.tolist() == [*"abc"]
    assert vars(sampler.fit(X, Y)).keys() == vars(Sampler(HIGH).fit(X, Y)).keys()


@every_sampler
def test_a_pickle_holds_the_attributes_but_not_the_data(Sampler):
    wide = features(Y, 50)
    sampler = Sampler(HIGH, random_state=0)
    sampler.fit_resample(wide, Y)
    stored = pickle.dumps(sampler)
    assert len(stored) < wide.nbytes / 5
    assert_array_equal(pickle.loads(stored).sample_indices_, sampler.sample_indices_)


@every_sampler
def test_the_relevance_is_cloned_unless_it_is_frozen(Sampler):
    fitted = BoxplotRelevance("high").fit(Y * 1.1)
    points = fitted.control_points_.copy()
    assert Sampler(FrozenEstimator(fitted)).fit(X, Y).relevance_ is fitted
    assert Sampler(fitted).fit(X, Y).relevance_.control_points_[1, 0] == np.median(Y)
    assert_array_equal(fitted.control_points_, points)


@every_sampler
@pytest.mark.parametrize("relevance", [HIGH, BoxplotRelevance("high", coef=0.5), None])
def test_a_utility_stands_for_its_relevance(Sampler, relevance):
    utility = Utility(relevance, loss="bounded")
    sampler, reference = (Sampler(r, random_state=0) for r in (utility, relevance))
    assert_array_equal(sampler.fit_resample(X, Y)[0], reference.fit_resample(X, Y)[0])
    assert type(sampler.relevance_) is type(reference.relevance_)
    assert not hasattr(utility, "relevance_")


def test_a_utility_is_fitted_anew_unless_it_or_its_relevance_is_frozen():
    fitted = Utility().fit(Y * 1.1)
    assert SMOTER(fitted).fit(X, Y).relevance_.control_points_[1, 0] == np.median(Y)
    for frozen in FrozenEstimator(fitted), Utility(FrozenEstimator(fitted.relevance_)):
        assert SMOTER(frozen).fit(X, Y).relevance_ is fitted.relevance_
    assert SMOTER(FrozenEstimator(Utility(HIGH))).fit(X, Y).relevance_ is HIGH
    with pytest.raises(NotFittedError):
        SMOTER(FrozenEstimator(Utility())).fit(X, Y)


def test_a_utility_without_a_relevance_is_refused():
    with pytest.raises(ValueError, match=r"WERCS needs a relevance.*CustomUtility"):
        WERCS(CustomUtility(newsvendor)).fit(X, Y)


@every_form
def test_every_form_of_the_target_selects_the_same_rows(form):
    y, _ = whole_numbers()
    sampler, reference = SMOGN(random_state=0), SMOGN(random_state=0)
    with config_context(transform_output="pandas"):
        X_new, _ = sampler.fit_resample(features(y), form(y))
    assert_array_equal(X_new, reference.fit_resample(features(y), y)[0])


@every_fault
def test_a_bad_target_is_refused(spoil, message):
    y, _ = whole_numbers()
    with pytest.raises(ValueError, match=message):
        SMOTER().fit_resample(features(y), spoil(y))


@every_sampler
def test_a_constant_target_is_refused(Sampler):
    with pytest.raises(ValueError, match="constant"):
        Sampler().fit_resample(X, np.ones(len(X)))


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (X[:-1], "X has 99 and y has 100"),
        (X[:, 0], r"2-D.*shape \(100,\)"),
        (pd.Series(Y), "2-D.*Series"),
        (None, "2-D.*NoneType"),
        (X[:, :0], "0 feature"),
        (pd.DataFrame(X)[:0], "0 sample"),
        ([[1, 2], [3]], "equal length"),
        (pl.LazyFrame({"a": Y}), "collect"),
        (np.ma.masked_less(X, 0), "masked array"),
    ],
)
def test_bad_features_are_refused(bad, message):
    with pytest.raises(ValueError, match=message):
        SMOTER(HIGH).fit_resample(bad, Y)


@every_synthesizer
def test_sparse_features_are_refused_with_a_way_out(Sampler):
    with pytest.raises(ValueError, match=r"sparse.*before encoding.*WERCS"):
        Sampler(HIGH).fit_resample(sparse.csr_matrix(X), Y)


@pytest.mark.parametrize(
    ("Sampler", "name", "value", "message"),
    [
        (SMOTER, "relevance", np.ones(100), "a relevance transformer"),
        (SMOTER, "threshold", 1.5, r"in \[0, 1\]"),
        (SMOTER, "threshold", np.nan, "finite"),
        (SMOTER, "undersample", 0.5, "True or False"),
        (SMOTER, "k_neighbors", 0, "at least 1"),
        (SMOGN, "k_neighbors", 2.5, "integer"),
        (SMOGN, "perturbation", -1, "finite number"),
        (GaussianNoiseSampler, "perturbation", np.inf, "finite number"),
        (SMOTER, "sampling_strategy", "auto", "'balance', 'extreme'"),
        (SMOTER, "sampling_strategy", 2.0, "'rare': 3"),
        (SMOTER, "sampling_strategy", [1, 2, 3], r"3 factor.*2 bin.*bin 1 \(rare"),
        (SMOTER, "sampling_strategy", [2, 2], r"bin 0 \(common.*\[0, 1\]"),
        (SMOTER, "sampling_strategy", {"rare": 0.5}, r"rare bins.*\[1, inf\)"),
        (SMOTER, "sampling_strategy", {"rare": 1e30}, "past the limit"),
        (SMOTER, "sampling_strategy", {"high": 2}, "'rare', 'common'"),
        (SMOTER, "categorical_features", "a", "a list of"),
        (SMOTER, "categorical_features", ["a"], "no column names"),
        (SMOTER, "categorical_features", [3], "among the 3 columns"),
        (SMOTER, "categorical_features", [0.0], "names, or positions"),
        (SMOTER, "categorical_features", [True], "one entry for each"),
        (WERCS, "oversample_fraction", -0.1, "finite number"),
        (WERCS, "undersample_fraction", 1.1, r"in \[0, 1\]"),
    ],
)
def test_a_bad_parameter_is_refused_at_fit(Sampler, name, value, message):
    sampler = Sampler(HIGH).set_params(**{name: value})
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        sampler.fit(X, Y)


@pytest.mark.parametrize(
    ("name", "message"), [("b", "'b', which is not a column"), ("a", "serve as labels")]
)
def test_a_categorical_column_must_exist_and_hold_labels(name, message):
    frame = pd.DataFrame({"a": X.tolist()})
    with pytest.raises(ValueError, match=message):
        SMOTER(HIGH, categorical_features=[name]).fit_resample(frame, Y)
