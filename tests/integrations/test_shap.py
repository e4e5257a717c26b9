"""The manual's recipe explains the chance itself."""

import re
from pathlib import Path

import pytest


# shap's plots call matplotlib in an old way when they are imported.
@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_the_reasons_add_up_to_the_rows_chance():
    page = (Path(__file__).parents[2] / "docs" / "operation.md").read_text("utf-8")
    names = {}
    for language in "python", "python3":
        exec(re.search(rf"```{language}\n(.*?)```", page, re.DOTALL)[1], names)
    stated = names["tomorrow"].exceedance(250)[-1]
    usual = names["explainer"].expected_value
    assert abs(stated - usual) > 0.01
    assert usual + names["reasons"].sum() == pytest.approx(stated)
