"""Options written as key=value text."""

import ast
import re
from collections.abc import Iterable
from os.path import exists  # unlike Path.exists, it takes text that is too long for a name
from typing import Any

from snake_env.support.checks import BadValue

#: A game's options, by name.
Options = dict[str, Any]
_WORDS = {
    **dict.fromkeys(("true", "yes", "on"), True),
    **dict.fromkeys(("false", "no", "off"), False),
    **dict.fromkeys(("none", "null")),
}
_SIDES = re.compile(r"\d{1,99}(\s*[x\N{MULTIPLICATION SIGN}]\s*\d{1,99})+", re.IGNORECASE)
_SETTING = re.compile(r"\s*[\w.]+\s*=")
_AGENT_WITH_OPTIONS = re.compile(r"\s*[\w-]+:\s*[\w.]+\s*=")
_PIECES = re.compile(r"""(?<!\w)"[^"]*"|(?<!\w)'[^']*'|.""", re.DOTALL)
_DEEPEST = 20


def parse_settings(settings: Iterable[str]) -> Options:
    """Parse key=value texts. `a.b=1` sets a key of the dict `a`.

    A value is a Python literal, yes or no, 10x20, a list with commas, or else text.
    """
    return nested((key, _value(text)) for key, text in map(split_setting, settings))


def parse_agent_options(text: str) -> Options:
    """Parse what follows the colon in `neural:layers=8,3,rate=0.1`."""
    settings: list[str] = []
    for part in filter(str.strip, _between_commas(text)):
        if settings and not _SETTING.match(part):
            settings[-1] += f",{part}"
        else:
            settings.append(part)
    return parse_settings(settings)


def parse_grid(settings: Iterable[str]) -> dict[str, list[object]]:
    """Parse key=a,b,c texts into lists of values. Commas inside brackets belong to a value."""
    grid: dict[str, list[object]] = {}
    for key, text in map(split_setting, settings):
        grid.setdefault(key, []).extend(map(_value, _items(text)))
    return grid


def nested(pairs: Iterable[tuple[str, object]]) -> Options:
    """A dict of the pairs, in which the key `a.b` is `b` of the dict `a`. The last value wins."""
    options: dict[str, object] = {}
    for key, value in pairs:
        name, dot, entry = key.partition(".")
        if dot and isinstance(entries := options.get(name, {}), dict):
            options[name] = entries | {entry: value}
        else:
            options[key] = value
    return options


def split_setting(setting: str) -> tuple[str, str]:
    key, equals, text = setting.partition("=")
    if not key.strip() or not equals:
        raise BadValue(f"an option must be written key=value, not {setting!r}")
    return key.strip(), text


def _value(text: str) -> object:
    if "\n" in text.strip() and text.strip()[0] not in "[({'\"":
        return text  # a drawing, whose spaces and commas are its own
    text = text.strip()
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _SIDES.fullmatch(text):
        return tuple(map(int, re.findall(r"\d+", text)))
    try:
        # `repr` refuses a number of thousands of digits, as any message about it would.
        if repr(literal := ast.literal_eval(text)) != "Ellipsis":
            return literal
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        pass
    if exists(text):  # noqa: PTH110
        return text
    if len(items := _items(text)) > 1:
        return [_value(item) for item in items if item.strip()]
    brackets, items = text[:1] + text[-1:], [item for item in _items(text[1:-1]) if item.strip()]
    if brackets == "{}":
        pairs = (re.sub("[:=]", "=", item, count=1) for item in items)
        return {key.strip("'\""): _value(value) for key, value in map(split_setting, pairs)}
    return list(map(_value, items)) if brackets in ("[]", "()") else text


def _items(text: str) -> list[str]:
    """The values between commas. An agent keeps its options: `astar:budget=9,depth=2,fuzzy`."""
    items: list[str] = []
    for part in _between_commas(text):
        is_option = _SETTING.match(part) or re.fullmatch(r"[\d\s.-]+", part)
        if items and is_option and _AGENT_WITH_OPTIONS.match(items[-1]):
            items[-1] += f",{part}"
        else:
            items.append(part)
    return items


def _between_commas(text: str) -> list[str]:
    """Split at the commas that are outside brackets and quotes."""
    parts, depth = [""], 0
    for piece in _PIECES.findall(text):
        if piece in ("(", "[", "{"):
            depth += 1
        elif piece in (")", "]", "}"):
            depth -= 1
        if depth > _DEEPEST:
            raise BadValue(f"an option's value can be at most {_DEEPEST} brackets deep")
        if piece == "," and not depth:
            parts.append("")
        else:
            parts[-1] += piece
    return parts
