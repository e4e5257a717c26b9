"""The public surface. The lint task holds the direction of imports."""

import ast
import importlib
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import skutility

PACKAGE = Path(skutility.__file__).parent


def imported_names():
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = [node.module] if isinstance(node, ast.ImportFrom) else []
                yield from (".".join([*module, alias.name]) for alias in node.names)


def test_other_packages_are_imported_through_public_names_only():
    foreign = {name for name in imported_names() if not name.startswith("skutility")}
    assert "sklearn.base.clone" in foreign
    assert not {name for name in foreign if "._" in name}


def test_public_names_are_at_the_top_level_too():
    names = {module.name for module in pkgutil.iter_modules([str(PACKAGE)])}
    names = {name for name in names - {"sampling", "plot"} if name[0] != "_"}
    modules = (importlib.import_module(f"skutility.{name}") for name in names)
    assert {name for module in modules for name in module.__all__} == set(
        skutility.__all__
    )


def test_no_two_classes_share_a_name():
    trees = (ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py"))
    names = [n.name for t in trees for n in ast.walk(t) if isinstance(n, ast.ClassDef)]
    assert len(names) > 100
    assert not {name for name in names if names.count(name) > 1}


def test_no_test_module_imports_another():
    texts = [path.read_text("utf-8") for path in Path(__file__).parent.rglob("*.py")]
    modules = {m for text in texts for m in re.findall(r"^from (tests\S+)", text, re.M)}
    assert modules
    assert not {module for module in modules if ".test_" in module}


def test_optional_packages_are_not_needed_for_importing():
    blocked = dict.fromkeys(["matplotlib", "pandas", "polars", "pyarrow", "imblearn"])
    code = f"import sys; sys.modules.update({blocked})\n"
    code += "import skutility.plot, skutility.sampling"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
