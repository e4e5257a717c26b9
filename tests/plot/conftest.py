import warnings

import pytest

# Old releases of matplotlib call names that new releases of pyparsing deprecate.
_OLD_PARSER = r".* deprecated.* use "

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", _OLD_PARSER, DeprecationWarning)
    import matplotlib.pyplot as plt
    from matplotlib.figure import Figure

plt.switch_backend("Agg")


def pytest_configure(config):
    rule = f"ignore:{_OLD_PARSER}:DeprecationWarning:(matplotlib|pyparsing).*"
    config.addinivalue_line("filterwarnings", rule)


@pytest.fixture(autouse=True)
def _close_figures():
    plt.close("all")  # Doctests leave theirs open.
    yield
    plt.close("all")


@pytest.fixture
def ax():
    return Figure(figsize=(5, 4), dpi=50).subplots()
