"""Load the objects that a release stored, under the installed scikit-learn."""

import gzip
import io
import os
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import sklearn

ROOT = Path(__file__).parents[2]
# For each format, a commit that wrote it and the module that stores the objects.
WRITERS = {
    1: ("5edc857", "tests.stored.format_1"),
    2: ("cadd5af", "tests.stored.format_2"),
    3: ("5991b33", "tests.stored.format_3"),
}


def _store_with_release(number, folder):
    commit, writer = WRITERS[number]
    command = ["git", "archive", "--format=zip", commit, "skutility"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True, check=False)
    if archive.returncode:
        pytest.skip(f"This version of scikit-learn needs the commit {commit}.")
    zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(folder)
    subprocess.run(
        [sys.executable, "-m", writer, "stored.gz"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        check=True,
    )
    return folder / "stored.gz"


def load_stored(number, folder):
    """Load a format's file; where there is none, its release writes one in a folder."""
    name = f"format_{number}_sklearn_{sklearn.__version__}.pkl.gz"
    path = ROOT / "tests" / "data" / name
    if not path.exists():
        path = _store_with_release(number, folder)
    return pickle.loads(gzip.decompress(path.read_bytes()))


def private_names(thing):
    """Return the private modules and classes of ours that a pickle of this names."""
    names = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            names.add(f"{module}.{name}")
            return super().find_class(module, name)

    Recorder(io.BytesIO(pickle.dumps(thing))).load()
    return {name for name in names if name.startswith("skutility") and "._" in name}
