import pytest


@pytest.fixture(autouse=True)
def _no_files_in_the_checkout(monkeypatch, tmp_path):
    # CatBoost writes its logs to the working directory.
    monkeypatch.chdir(tmp_path)
