import pytest
from matplotlib.figure import Figure


@pytest.fixture
def ax():
    return Figure(figsize=(5, 4), dpi=50).subplots()
