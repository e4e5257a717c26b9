import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skutility import BoxplotRelevance, Utility, UtilityWeightedRegressor
from skutility.plot import (
    CostRatioDisplay,
    DecisionDisplay,
    RelevanceDisplay,
    SERCurveDisplay,
    UtilityCurveDisplay,
    UtilitySurfaceDisplay,
)
from tests.plot.figures import drawn, legend_of

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 1))
Y = np.exp(0.6 * X[:, 0] + RNG.normal(0, 0.3, 200))
WEIGHTS = RNG.uniform(size=200)
UTILITY = Utility(BoxplotRelevance("high")).fit(Y)


def regressor():
    return UtilityWeightedRegressor(
        LinearRegression(), utility=UTILITY, weighting=0.0, random_state=0
    )


def pipeline():
    return make_pipeline(FunctionTransformer(np.exp), regressor())


def search(model):
    return GridSearchCV(model, {}, cv=2)


@pytest.mark.parametrize(
    ("make", "feature"),
    [
        (lambda: regressor().fit(X, Y), X),
        (lambda: pipeline().fit(X, Y), np.exp(X)),
        (lambda: FrozenEstimator(search(pipeline()).fit(X, Y)), np.exp(X)),
        (lambda: make_pipeline("passthrough", search(pipeline())).fit(X, Y), np.exp(X)),
    ],
    ids=["plain", "pipeline", "frozen search", "search in a pipeline"],
)
def test_decisions_are_drawn_against_the_wrapped_models_forecast(make, feature, ax):
    model = make()
    decisions = model.predict(X)
    display = DecisionDisplay.from_estimator(model, X, limits=(-99, 99), ax=ax)
    least_squares = np.polyval(np.polyfit(feature[:, 0], Y, 1), feature[:, 0])
    assert display.points_.get_xdata() == pytest.approx(least_squares)
    assert (display.points_.get_ydata() == decisions).all()
    assert (model.predict(X) == decisions).all()
    assert decisions != pytest.approx(least_squares)
    assert legend_of(ax) == [
        "Forecast unchanged",
        "Decision",
        "Corrected forecast",
    ]
    assert display.corrected_points_.get_ydata().mean() == pytest.approx(
        Y.mean(), abs=0.1
    )


def test_a_forests_decisions_are_drawn_row_by_row(ax):
    forest = RandomForestRegressor(5, min_samples_leaf=5, random_state=0)
    model = UtilityWeightedRegressor(forest).fit(X, Y)
    display = DecisionDisplay.from_estimator(model, X, ax=ax)
    expected = np.c_[model.estimator_.predict(X), model.predict(X)]
    assert display.points_.get_xydata() == pytest.approx(expected)
    assert display.points_.get_linestyle() == "None"


def test_a_second_decision_display_keeps_the_limits(ax):
    DecisionDisplay.from_predictions([1, 2], [1, 3], limits=(0, 4), ax=ax)
    second = DecisionDisplay.from_predictions([1, 2], [1, 30], ax=ax)
    assert second.edge_points_.get_xydata().tolist() == [[2, 4]]
    assert legend_of(ax) == ["Forecast unchanged", "1 off the axes"]


def test_a_model_that_makes_no_decisions_is_refused():
    with pytest.raises(NotFittedError):
        DecisionDisplay.from_estimator(pipeline(), X)
    for model in (Ridge(), TransformedTargetRegressor(regressor())):
        with pytest.raises(ValueError, match="is not a UtilityWeightedRegressor"):
            DecisionDisplay.from_estimator(model.fit(X, Y), X)


@pytest.mark.parametrize(
    ("display", "keyword", "options"),
    [
        (UtilitySurfaceDisplay, "utility", {"limits": (0, 2), "max_points": 100}),
        (SERCurveDisplay, "relevance", {"sample_weight": WEIGHTS}),
        (
            UtilityCurveDisplay,
            "utility",
            {"kind": "roc", "threshold": 0.5, "sample_weight": WEIGHTS},
        ),
    ],
)
def test_from_estimator_draws_its_predictions(display, keyword, options, ax):
    model = pipeline().fit(X, Y)
    found = display.from_estimator(model, X, Y, ax=ax, **options)
    options = options | {keyword: UTILITY, "ax": Figure().subplots()}
    assert drawn(found) == drawn(
        display.from_predictions(Y, model.predict(X), **options)
    )
    assert legend_of(ax)[0].startswith("UtilityWeightedRegressor")
    plain = Ridge().fit(X, Y)
    assert display.from_estimator(plain, X, Y, **options).name == "Ridge"
    with pytest.raises(ValueError, match=f"Pass {keyword}="):
        display.from_estimator(plain, X, Y)


def test_a_models_relevance_is_that_of_its_training_target(ax):
    display = RelevanceDisplay.from_estimator(pipeline().fit(X, Y), Y * 2, ax=ax)
    x, phi = display.line_.get_data()
    assert phi == pytest.approx(UTILITY.relevance_.transform(x))


def test_cost_ratio_from_estimators(ax):
    models = {alpha: Ridge(alpha).fit(X, Y) for alpha in (1, 100)}
    options = {"utility": UTILITY, "parameter": "miss_weight", "sample_weight": WEIGHTS}
    found = CostRatioDisplay.from_estimators(models, X, Y, ax=ax, **options)
    predictions = {name: model.predict(X) for name, model in models.items()}
    assert drawn(found) == drawn(
        CostRatioDisplay.from_predictions(Y, predictions, **options)
    )
    with pytest.raises(NotFittedError, match="model 'new'"):
        CostRatioDisplay.from_estimators({"new": Ridge()}, X, Y, **options)
    with pytest.raises(ValueError, match="estimators must map"):
        CostRatioDisplay.from_estimators(models[1], X, Y, **options)
