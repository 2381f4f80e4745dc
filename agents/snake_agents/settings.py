"""Options written as key=value text."""

import ast
from collections.abc import Iterable
from typing import Any

_WORDS = {"true": True, "false": False, "none": None, "null": None}


def parse_settings(settings: Iterable[str]) -> dict[str, Any]:
    """A value is a Python literal, or else text. `a.b=1` sets a key of the dict `a`."""
    options: dict[str, Any] = {}
    for setting in settings:
        key, equals, text = (part.strip() for part in setting.partition("="))
        if not key or not equals:
            raise ValueError(f"an option must be written key=value, not {setting!r}")
        name, dot, entry = key.partition(".")
        if dot and isinstance(options.setdefault(name, {}), dict):
            options[name][entry] = _value(text)
        else:
            options[key] = _value(text)
    return options


def _value(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text
