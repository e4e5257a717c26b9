"""The modules that older pickles name exist on demand, and only then."""

import subprocess
import sys

from skutility._stored._names import OLD_MODULES
from tests.stored.releases import ROOT


def test_no_file_hides_an_old_module():
    paths = (ROOT / "skutility" / name.replace(".", "/") for name in OLD_MODULES)
    assert not [p for p in paths if p.exists() or p.with_suffix(".py").exists()]


def test_an_old_name_is_found_first_thing_and_no_other_module_is_made_up():
    code = """
import pickle, sys
pickle.loads(b"cskutility.distribution._law\\nLaw\\n.")
ours = [m for name, m in sys.modules.items() if name.startswith("skutility")]
print([m.__name__ for m in ours if not hasattr(m, "__file__")])
"""
    command = [sys.executable, "-c", code]
    printed = subprocess.check_output(command, cwd=ROOT, text=True)
    assert printed.strip() == "['skutility.distribution._law']"
