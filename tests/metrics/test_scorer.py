import pickle

import numpy as np
import pytest
from sklearn import config_context
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer
from sklearn.model_selection import cross_validate

import skutility as su
from tests.common import heavy_tailed, newsvendor

Y, NOISY = heavy_tailed(0, 200)
X = NOISY[:, None]
MODEL = Ridge().fit(X, Y)
UTILITY = su.Utility().fit(Y)


@pytest.mark.parametrize(
    ("name", "metric", "sign"),
    [
        ("mean", su.mean_utility, 1),
        ("total", su.total_utility, 1),
        ("benefit", su.total_benefit, 1),
        ("cost", su.total_cost, -1),
        ("normalized", su.normalized_utility, 1),
        ("ratio", su.utility_ratio, 1),
        ("precision", su.utility_precision, 1),
        ("recall", su.utility_recall, 1),
        ("fbeta", su.utility_fbeta, 1),
        ("pr_auc", su.utility_pr_auc, 1),
        ("roc_auc", su.utility_roc_auc, 1),
        ("sera", su.sera, -1),
        ("mae", su.relevance_weighted_mae, -1),
        ("rmse", su.relevance_weighted_rmse, -1),
    ],
)
def test_every_metric_is_a_scorer_with_the_right_sign(name, metric, sign):
    options = {"relevance" if name in ("sera", "mae", "rmse") else "utility": UTILITY}
    value = metric(Y, MODEL.predict(X), **options)
    assert value > 0
    assert make_scorer(metric, **options)(MODEL, X, Y) == value
    for spelling in name, metric, metric.__name__:
        scorer = pickle.loads(pickle.dumps(su.make_utility_scorer(UTILITY, spelling)))
        assert scorer(MODEL, X, Y) == sign * value


def test_options_reach_the_metric():
    options = {"beta": 3, "threshold": 0.4}
    expected = su.utility_fbeta(Y, MODEL.predict(X), utility=UTILITY, **options)
    assert su.make_utility_scorer(UTILITY, "fbeta", **options)(MODEL, X, Y) == expected


@pytest.mark.parametrize("kind", ["precision", "recall", "fbeta"])
def test_the_tolerance_measures_are_scorers_that_need_their_tolerance(kind):
    name, options = f"tolerance_{kind}", {"tolerance": 3, "threshold": 0.3}
    value = getattr(su, name)(Y, MODEL.predict(X), relevance=UTILITY, **options)
    assert su.make_utility_scorer(UTILITY, name, **options)(MODEL, X, Y) == value > 0
    for wrong in {}, {"tolerance": 0}:
        with pytest.raises(ValueError, match="tolerance"):
            su.make_utility_scorer(UTILITY, name, **wrong)


def test_the_scorer_keeps_its_own_copy():
    utility = su.Utility().fit(Y)
    scorer = su.make_utility_scorer(utility)
    utility.fit(Y + 100)
    assert scorer(MODEL, X, Y) == su.mean_utility(Y, MODEL.predict(X), utility=UTILITY)


def test_mistakes_are_refused_at_once():
    for metric in "mean", "cost", "sera":
        with pytest.raises(NotFittedError):
            su.make_utility_scorer(su.Utility(), metric)
    for arguments, options, message in [
        ((UTILITY, "accuracy"), {}, "metric must be"),
        ((UTILITY, "recall"), {"beta": 2}, "no option 'beta'"),
        ((UTILITY, "recall"), {"threshold": 2}, "threshold"),
        ((su.CustomUtility(newsvendor), "recall"), {}, "CustomUtility"),
    ]:
        with pytest.raises(ValueError, match=message):
            su.make_utility_scorer(*arguments, **options)


def test_weights_can_be_routed_to_the_scorer():
    with config_context(enable_metadata_routing=True):
        scorer = su.make_utility_scorer(UTILITY, "total")
        scorer.set_score_request(sample_weight=True)
        model = Ridge().set_fit_request(sample_weight=False)
        once, twice = (
            cross_validate(model, X, Y, scoring=scorer, params={"sample_weight": w})
            for w in (np.ones(200), np.full(200, 2))
        )
    assert twice["test_score"] == pytest.approx(2 * once["test_score"])
