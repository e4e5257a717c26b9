"""The project's tasks. ``python noxfile.py --list`` shows them.

Run as a script, this needs only Python: it installs nox in ``.nox/`` the first time.
"""

import os
import re
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent


def run_with_own_nox() -> int:
    home = ROOT / ".nox" / "nox"
    python = home / ("Scripts" if os.name == "nt" else "bin") / "python"
    ready = home / "ready"
    if not ready.exists():
        venv.create(home, clear=True, with_pip=True, symlinks=os.name != "nt")
        subprocess.check_call([python, "-m", "pip", "install", "-q", "nox>=2025.2.9"])
        ready.touch()
    return subprocess.call([python, "-m", "nox", *sys.argv[1:]], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(run_with_own_nox())

import nox  # noqa: E402 - only now is it sure to be installed.

nox.options.sessions = ["lint", "types", "tests"]
nox.options.default_venv_backend = "venv"
nox.options.reuse_venv = "yes"

QUICKSTART = ROOT / "docs" / "examples" / "quickstart.py"
# The lowest versions that pyproject.toml allows, and releases that work with them.
OLDEST = [
    "scikit-learn==1.6.0",
    "numpy==1.24.*",
    "scipy==1.10.*",
    "joblib==1.3.*",
    "matplotlib==3.7.*",
    "pandas==2.0.*",
    "pyarrow<17",
    "pyparsing<3.3",
]


# The newest task runs under this Python, or any later one that runs nox.
CURRENT_PYTHON = (3, 13)
NEWEST = ["scikit-learn", "numpy", "scipy", "pandas"]


def group(name: str) -> list[str]:
    project = nox.project.load_toml("pyproject.toml")
    return list(nox.project.dependency_groups(project, name))


def current_python() -> dict[str, str]:
    """Return the options for a task on a current Python, which conda can supply."""
    if sys.version_info >= CURRENT_PYTHON:
        return {}
    version = ".".join(map(str, CURRENT_PYTHON))
    return {"python": version, "venv_backend": "micromamba|mamba|conda|venv"}


def run_pytest(session: nox.Session, *options: str) -> None:
    # The tests' models are tiny, so threads would only get in each other's way.
    env = {"MPLBACKEND": "Agg", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    parallel = ["-n", "auto", "--maxprocesses", "4"]
    session.run("pytest", "-q", *options, *(session.posargs or parallel), env=env)


@nox.session
def quickstart(session: nox.Session) -> None:
    """Show a model earning more utility on real data."""
    session.install("-e", ".")
    session.run("python", str(QUICKSTART))


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests, and the code in the README, the manual and the docstrings."""
    session.install("-e", ".", *group("test"))
    run_pytest(session, "-m", "not slow")


@nox.session
def slow(session: nox.Session) -> None:
    """Run the tests that need many simulations, or further processes."""
    session.install("-e", ".", *group("test"))
    run_pytest(session, "-m", "slow")


@nox.session
def oldest(session: nox.Session) -> None:
    """Run the tests on the oldest supported dependencies; these need Python 3.11."""
    session.install("-e", ".", *group("test"), *OLDEST)
    run_pytest(session, "-m", "not slow")


@nox.session(**current_python())
def newest(session: nox.Session) -> None:
    """Run the tests on a current Python, with the newest release of each dependency."""
    pip = "python", "-m", "pip"
    session.run(*pip, "install", "-q", "-e", ".", *group("test"))
    # imbalanced-learn caps scikit-learn long after it works with the next release.
    session.run(*pip, "install", "-q", "--upgrade", "--no-warn-conflicts", *NEWEST)
    session.run("python", "--version")
    for name in NEWEST:
        # Without this option, pip would hide releases that need a later Python.
        command = "index", "versions", "--ignore-requires-python", name
        listing = str(session.run(*pip, *command, silent=True, log=False))
        versions = dict(re.findall(r"(INSTALLED|LATEST): +(\S+)", listing))
        session.log(f"{name} {versions['INSTALLED']}")
        if versions["INSTALLED"] != versions["LATEST"]:
            session.error(
                f"The newest {name} is {versions['LATEST']}. If it needs a later "
                "Python, raise CURRENT_PYTHON in noxfile.py."
            )
    run_pytest(session, "-m", "not slow")


@nox.session
def integrations(session: nox.Session) -> None:
    """Run the tests around heavy packages, such as CatBoost, NGBoost and skpro."""
    session.install("-e", ".", *group("integrations"))
    run_pytest(session, "tests/integrations")


@nox.session
def lint(session: nox.Session) -> None:
    """Check all code with ruff, and the direction of the package's imports."""
    session.install(*group("lint"))
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("lint-imports", "--no-cache")


@nox.session
def types(session: nox.Session) -> None:
    """Check the package's types with mypy."""
    session.install("-e", ".", *group("types"))
    session.run("mypy")


@nox.session
def docs(session: nox.Session) -> None:
    """Build the manual in docs/_build; "-- images" draws its pictures again first."""
    session.install("-e", ".", *group("docs"))
    if "images" in session.posargs:
        session.run("python", "docs/make_images.py")
    session.run("sphinx-build", "-q", "-W", "-E", "docs", "docs/_build")


@nox.session
def benchmarks(session: nox.Session) -> None:
    """Run a benchmark: "-- speed", or "-- real_data --data FOLDER", for instance."""
    session.install("-e", ".", *group("benchmarks"))
    name, *options = session.posargs or ["speed"]
    session.run("python", "-m", f"benchmarks.{name}", *options)


@nox.session(reuse_venv=False)
def installed(session: nox.Session) -> None:
    """Run the quick start outside the checkout, from a wheel and from a git URL."""
    with tempfile.TemporaryDirectory() as folder, session.chdir(folder):
        session.run("pip", "wheel", "-q", "--no-deps", str(ROOT), silent=True)
        for source in (*Path(folder).glob("*.whl"), f"git+{ROOT.as_uri()}"):
            session.install(str(source))
            session.run(
                "python",
                "-c",
                "import importlib.resources as r, importlib.util as u, skutility.plot;"
                "assert (r.files('skutility') / 'py.typed').is_file();"
                "assert not u.find_spec('pandas') and not u.find_spec('matplotlib')",
            )
            session.run("python", str(QUICKSTART))
            session.run("pip", "uninstall", "-y", "skutility", silent=True)
