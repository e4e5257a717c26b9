"""Encoders that learn from y, although their tags do not say so."""

import numpy as np
import pytest
from feature_engine.encoding import MeanEncoder, OrdinalEncoder
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from skrub import AggTarget, DropCols, TableVectorizer

from skutility import DistributionRegressor
from tests.wrapping.cases import check_no_harm_from_encoding, many_levels

OPTIONS = {"variables": ["level"], "ignore_format": True, "unseen": "encode"}


@pytest.mark.parametrize(
    "steps",
    [
        [MeanEncoder(**OPTIONS)],
        [OrdinalEncoder("ordered", **OPTIONS)],
        [AggTarget("level", "mean"), DropCols("level"), SimpleImputer()],
    ],
    ids=["MeanEncoder", "ordered OrdinalEncoder", "AggTarget"],
)
def test_an_encoder_of_the_target_does_no_harm(steps):
    check_no_harm_from_encoding(make_pipeline(*steps, Ridge()))


@pytest.mark.parametrize(
    "step", [OrdinalEncoder("arbitrary", **OPTIONS), TableVectorizer()]
)
def test_an_encoder_that_is_free_of_the_target_keeps_its_gain(step):
    frame, noise = many_levels(600, seed=0)
    model = DistributionRegressor(make_pipeline(step, Ridge()), random_state=0)
    assert model.fit(frame, 3 * np.cos(2 * frame.x) + noise).correction_ > 0.6
