"""Run code in a process of its own, under a cap on memory."""

import json
import os
import subprocess
import sys

import pytest

_PROGRAM = """
import json, resource, sys, warnings
import numpy as np

setup, calls, room = json.load(sys.stdin)
warnings.simplefilter("error")
# The first product makes the linear algebra library reserve its buffers.
np.ones((500, 500)) @ np.ones((500, 500))
names = {"np": np}
exec(setup, names)
with open("/proc/self/statm") as file:
    cap = int(file.read().split()[0]) * resource.getpagesize() + room
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
said = []
for call in calls:
    try:
        exec(call, names)
        said.append(None)
    except ValueError as error:
        said.append(str(error))
print("\\n" + json.dumps(said))
"""


def check_under_cap(setup, *, refused=None, cheap=(), megabytes=300):
    """Run ``setup``, then each statement with only so much more memory.

    ``refused`` maps a statement to the words that its ``ValueError`` must hold.
    Those in ``cheap`` must succeed.
    """
    if sys.platform != "linux":
        pytest.skip("Only Linux enforces the cap.")
    expected = dict(refused or {}) | dict.fromkeys(cheap)
    done = subprocess.run(
        [sys.executable, "-c", _PROGRAM],
        input=json.dumps([setup, list(expected), megabytes * 10**6]),
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
        check=False,
    )
    assert done.returncode == 0, done.stderr
    messages = json.loads(done.stdout.splitlines()[-1])
    for (call, words), said in zip(expected.items(), messages, strict=True):
        if words is None:
            assert said is None, (call, said)
        else:
            assert said is not None, f"{call} was not refused"
            assert all(word in said for word in words), (call, said)
