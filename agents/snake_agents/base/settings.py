"""Options written as key=value text."""

import ast
from collections.abc import Iterable
from typing import Any

_WORDS = {"true": True, "false": False, "none": None, "null": None}


def parse_settings(settings: Iterable[str]) -> dict[str, Any]:
    """A value is a Python literal, or else text. `a.b=1` sets a key of the dict `a`."""
    return nested((key, _value(text)) for key, text in map(_split, settings))


def parse_grid(settings: Iterable[str]) -> dict[str, list[Any]]:
    """From key=a,b,c. Commas inside brackets belong to a value."""
    grid: dict[str, list[Any]] = {}
    for key, text in map(_split, settings):
        parts = [""]
        for letter in text:
            if letter == "," and sum(map(parts[-1].count, "([{")) == sum(
                map(parts[-1].count, ")]}")
            ):
                parts.append("")
            else:
                parts[-1] += letter
        grid.setdefault(key, []).extend(_value(part.strip()) for part in parts)
    return grid


def nested(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for key, value in pairs:
        name, dot, entry = key.partition(".")
        if dot and isinstance(options.setdefault(name, {}), dict):
            options[name] = options[name] | {entry: value}
        else:
            options[key] = value
    return options


def _split(setting: str) -> tuple[str, str]:
    key, equals, text = (part.strip() for part in setting.partition("="))
    if not key or not equals:
        raise ValueError(f"an option must be written key=value, not {setting!r}")
    return key, text


def _value(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text
