"""The code in the README and the manual runs, and prints what the pages show."""

import doctest
import re
import runpy
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import skutility
from skutility import plot, sampling

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(python|pycon)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if BLOCK.search(page.read_text("utf-8"))
]
EXAMPLES = sorted(ROOT.glob("docs/examples/*.py"))
PUBLIC = {
    f"{module.__name__}.{name}".removeprefix("skutility."): getattr(module, name)
    for module in (skutility, sampling, plot)
    for name in module.__all__
}


@pytest.fixture(autouse=True)
def _no_windows_or_files(monkeypatch, tmp_path):
    monkeypatch.setattr(plt, "show", lambda: plt.gcf().canvas.draw())
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_code_runs_from_top_to_bottom(page):
    names = {"__name__": "page"}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        test = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
        runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
        assert runner.run(test, clear_globs=False).failed == 0
        names = test.globs


@pytest.mark.slow
def test_the_search_on_the_tuning_page_runs_on_a_dask_cluster(monkeypatch):
    distributed = pytest.importorskip("distributed")
    local = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    small = partial(distributed.LocalCluster, n_workers=1, scheduler_kwargs=local)
    monkeypatch.setattr("dask.distributed.LocalCluster", small)
    page, names = (ROOT / "docs/tuning.md").read_text("utf-8"), {"__name__": "__main__"}
    for code in re.findall(r"^```(?:py|python)\n(.*?)^```$", page, re.M | re.S):
        exec(code, names)
    assert names["search"].n_jobs == -1
    assert names["search"].best_score_ > 0


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_an_example_shows_something(example, capsys):
    runpy.run_path(str(example))
    printed = capsys.readouterr().out
    assert printed or plt.get_fignums()
    if example.name == "quickstart.py":
        plain, wrapped = (float(row.split()[3]) for row in printed.splitlines()[-2:])
        assert wrapped > plain
        assert printed in (ROOT / "README.md").read_text("utf-8")


@pytest.mark.parametrize("name", PUBLIC)
def test_the_examples_in_a_docstring_run(name):
    flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
    for test in doctest.DocTestFinder().find(PUBLIC[name], module=False, globs={}):
        assert doctest.DocTestRunner(optionflags=flags).run(test).failed == 0


def test_the_api_reference_lists_exactly_the_public_names():
    listed = re.findall(
        r"^   ([\w.]+)$", (ROOT / "docs/api.rst").read_text("utf-8"), re.M
    )
    assert set(listed) == set(PUBLIC)
