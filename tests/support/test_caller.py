from types import SimpleNamespace

import pytest

from snake_env.support import caller


@pytest.mark.parametrize(
    ("platform", "expected"), [("win32", '"my runs/a"'), ("darwin", "'my runs/a'")]
)
def test_advice_quotes_a_path_for_the_systems_shell(monkeypatch, platform, expected):
    monkeypatch.setattr(caller, "sys", SimpleNamespace(platform=platform))
    assert (caller.quoted("my runs/a"), caller.quoted("C:/runs/a")) == (expected, "C:/runs/a")
