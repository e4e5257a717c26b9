import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import settings

settings.register_profile(
    "seeded", derandomize=True, max_examples=25, deadline=None, database=None
)
settings.load_profile("seeded")
plt.switch_backend("Agg")


@pytest.fixture(autouse=True)
def _same_start_for_every_test():
    np.random.seed(0)  # noqa: NPY002 - this is what random_state=None draws from.
    plt.close("all")


@pytest.fixture
def rng():
    return np.random.default_rng(0)
