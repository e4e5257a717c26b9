"""Ranks, tests and tables of a study."""

from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import mean_absolute_error

from tests.model_selection.studies import study_of

NAN = np.nan


def test_the_best_has_rank_one_and_ties_share_ranks():
    study = study_of([[1, 2, 3], [1, 5, 5]], metrics=[mean_absolute_error])
    assert list(study.mean_ranks().items()) == [("c", 1.25), ("b", 1.75), ("a", 3)]
    assert study.mean_ranks("mean_absolute_error") == {"a": 1, "b": 2.25, "c": 2.75}
    assert study.wilcoxon("mean_absolute_error")[0][:5] == ("a", "b", 2, 0, 0)


def test_the_tests_agree_with_scipy():
    table = np.random.default_rng(0).normal([0, 0.2, 1, 1.5], size=(14, 4))
    study, columns = study_of(table), dict(zip("abcd", table.T, strict=True))
    assert study.friedman() == pytest.approx(tuple(stats.friedmanchisquare(*table.T)))
    tests = study.wilcoxon()
    assert len(tests) == 6
    for test in tests:
        expected = stats.wilcoxon(columns[test.first], columns[test.second])
        assert (test.statistic, test.pvalue) == pytest.approx(tuple(expected))
        # Holm's procedure: the least level that passes this step and all before it.
        ordered = sorted(other.pvalue for other in tests)
        steps = [(6 - i) * p for i, p in enumerate(ordered) if p <= test.pvalue]
        assert test.adjusted_pvalue == pytest.approx(min(1, max(steps)))


def test_a_worked_case_with_a_tied_data_set():
    study = study_of(np.outer(np.arange(7), [3, 2, 1]))
    # Six data sets agree, so chi-square is n·(k − 1), and a sign has the chance 2/2⁶.
    assert study.friedman() == pytest.approx((12, np.exp(-6)))
    assert study.wilcoxon()[0] == ("a", "b", 6, 1, 0, 0, 2 / 64, 6 / 64)


def test_equal_estimators_do_not_differ():
    study = study_of(np.ones((3, 3)))
    assert study.friedman() == (0, 1)
    assert {test.adjusted_pvalue for test in study.wilcoxon()} == {1}


@pytest.mark.parametrize(("n", "too_few"), [(6, True), (7, False)])
def test_the_report_says_when_no_pair_could_differ(n, too_few):
    study = study_of(np.outer(np.arange(1, n + 1), [3, 2, 1]))
    assert (study.wilcoxon()[0].adjusted_pvalue > 0.05) == too_few
    assert ("Too few data sets" in str(study)) == too_few


def test_what_failed_is_left_out_of_the_ranks_and_the_report_says_so():
    study = study_of([[1, 2, NAN], [NAN, 0, NAN], [3, 4, NAN]], datasets="xyz")
    assert study.mean_ranks() == {"b": 1, "a": 2}
    assert "c and y are left out" in str(study)
    assert r"y & -- & $\mathbf{0.000}$ & -- \\" in study.to_latex()
    assert r"(2 of 3 data sets) & $2.00$ & $1.00$ & -- \\" in study.to_latex()


def test_a_study_without_a_complete_data_set_still_prints():
    study = study_of([[1, NAN], [NAN, 1]])
    assert "0 of 2 data sets" in str(study)
    assert "0 of 2 data sets" in study.to_latex()
    with pytest.raises(ValueError, match="complete results"):
        study.mean_ranks()


def test_what_cannot_be_answered_is_refused():
    with pytest.raises(ValueError, match="For two estimators, use wilcoxon"):
        study_of([[1, 2], [1, 2]]).friedman()
    study = study_of([[1, 2, 3]])
    with pytest.raises(ValueError, match="on 2 data sets, but mean_utility has 3 on 1"):
        study.wilcoxon()
    with pytest.raises(ValueError, match="metric must be one of 'mean_utility'"):
        study.to_latex("sera")


def test_the_latex_table_in_full():
    study = study_of([[-1, 0.5], [2, 2]], datasets="xy", spread=1)
    assert study.to_latex(decimals=1).splitlines() == [
        r"\begin{tabular}{lrr}",
        r"\hline",
        r"Data set & a & b \\",
        r"\hline",
        r"x & $-1.0$ & $\mathbf{0.5}$ \\",
        r"y & $\mathbf{2.0}$ & $\mathbf{2.0}$ \\",
        r"\hline",
        r"Mean rank & $1.75$ & $1.25$ \\",
        r"\hline",
        r"\end{tabular}",
    ]
    assert r"$-1.000$ $\pm$ $1.414$" in study.to_latex(std=True)


def test_bold_follows_the_metrics_direction():
    study = study_of([[1, 2]], metrics=[mean_absolute_error])
    assert r"$\mathbf{1}$ & $2$" in study.to_latex("mean_absolute_error", decimals=0)


@pytest.mark.parametrize(
    ("name", "latex"),
    [
        ("a_b & 5% #1 $x$", r"a\_b \& 5\% \#1 \$x\$"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("~^^<", r"\textasciitilde{}\textasciicircum{}\textasciicircum{}\textless{}"),
        ("[1]*", "{[}1]{*}"),
        ("a---b\n", r"a-{}-{}-b\textbackslash{}n"),
        (("k", 5), "('k', 5)"),
    ],
)
def test_names_stay_text_in_latex(name, latex):
    lines = study_of([[1]], names=[name], datasets=[name]).to_latex().splitlines()
    assert lines[2] == rf"Data set & {latex} \\"
    assert lines[4].startswith(f"{latex} & ")


def test_names_stay_text_in_html():
    names = ["<b>a</b>", "<script>", "&c"]
    study = study_of([[1, 2, NAN], [2, 3, NAN]], names=names, datasets=names[:2])
    page = ElementTree.fromstring(study._repr_html_())
    assert not {"b", "script"} & {element.tag for element in page.iter()}
    assert [cell.text for cell in page.findall("table[1]/thead/tr/th")][1:] == names
