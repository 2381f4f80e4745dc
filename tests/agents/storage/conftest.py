import pytest


@pytest.fixture
def stranger(monkeypatch, tmp_path):
    """Call it to become another user, who has trained nothing."""
    return lambda: monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "stranger"))


@pytest.fixture(autouse=True)
def own_home(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
