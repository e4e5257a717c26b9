"""The manual's recipe explains the chance itself."""

import re
from pathlib import Path

import pytest


# shap's plots call matplotlib in an old way when they are imported.
@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("labels", [None, ["dry", "wet"], [3, 7]])
def test_the_reasons_add_up_to_the_rows_probability(labels):
    page = (Path(__file__).parents[2] / "docs" / "operation.md").read_text("utf-8")
    model, recipe = (
        re.search(rf"```{language}\n(.*?)```", page, re.DOTALL)[1]
        for language in ("python", "python3")
    )
    if labels:
        category = f"X['season'] = pd.cut(X['lag_1'], 2, labels={labels})\nmodel = "
        model = model.replace("model = ", category)
    names = {}
    exec(model + recipe, names)
    stated = names["tomorrow"].exceedance(250)[-1]
    usual = names["explainer"].expected_value
    assert len(names["reasons"]) == (4 if labels else 3)
    assert abs(stated - usual) > 0.01
    assert usual + names["reasons"].sum() == pytest.approx(stated)
