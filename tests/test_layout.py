"""Imports go one way, and use only other packages' public names."""

import ast
import importlib
import subprocess
import sys
from pathlib import Path

import pytest

import skutility

PACKAGE = Path(skutility.__file__).parent
BUILDS_ON = {
    "_input": [],
    "relevance": ["_input"],
    "utility": ["relevance"],
    "metrics": ["utility"],
    "decision": ["utility"],
    "regressor": ["decision", "metrics"],
    "rules": ["decision"],
    "model_selection": ["metrics"],
    "sampling": ["relevance"],
    "plot": ["regressor", "rules", "model_selection", "sampling"],
}


def within_reach(room):
    return {room}.union(*map(within_reach, BUILDS_ON[room]))


def imports(room):
    for path in [*PACKAGE.glob(f"{room}.py"), *PACKAGE.glob(f"{room}/*.py")]:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = [node.module] if isinstance(node, ast.ImportFrom) else []
                for alias in node.names:
                    yield ".".join([*module, alias.name]).split(".")


@pytest.mark.parametrize("room", BUILDS_ON)
def test_a_room_imports_only_what_it_may(room):
    found = list(imports(room))
    assert found
    for package, *names in found:
        if package == "skutility":
            assert names[0] in within_reach(room)
        else:
            assert not any(name.startswith("_") for name in names)
            assert package != "matplotlib" or room == "plot"


def test_public_names_are_at_the_top_level_too():
    rooms = set(BUILDS_ON) - {"_input", "sampling", "plot"}
    modules = (importlib.import_module(f"skutility.{room}") for room in rooms)
    assert {name for module in modules for name in module.__all__} == set(
        skutility.__all__
    )


def test_optional_packages_are_not_needed_for_importing():
    blocked = dict.fromkeys(["matplotlib", "pandas", "polars", "pyarrow", "imblearn"])
    code = f"import sys; sys.modules.update({blocked})\n"
    code += "import skutility.plot, skutility.sampling"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
