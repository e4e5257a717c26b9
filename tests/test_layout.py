"""The public surface. The lint task holds the direction of imports."""

import ast
import importlib
import pkgutil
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
    rooms = {room.name for room in pkgutil.iter_modules([str(PACKAGE)])}
    rooms -= {"_input", "_stored", "_wrapping", "sampling", "plot"}
    modules = (importlib.import_module(f"skutility.{room}") for room in rooms)
    assert {name for module in modules for name in module.__all__} == set(
        skutility.__all__
    )


def test_optional_packages_are_not_needed_for_importing():
    blocked = dict.fromkeys(["matplotlib", "pandas", "polars", "pyarrow", "imblearn"])
    code = f"import sys; sys.modules.update({blocked})\n"
    code += "import skutility.plot, skutility.sampling"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
