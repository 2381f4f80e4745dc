"""Copies into a new run's bundle the code and the opponents that its options name."""

import contextlib
import pickle
from collections.abc import Mapping

from snake_agents.sources.parse import map_opponents, name_of, parse_opponent
from snake_agents.sources.source import AgentLike
from snake_agents.storage import runs
from snake_agents.storage.bundle import Bundle
from snake_agents.support.options import Options
from snake_env.engine.game import AGENT_OPTIONS
from snake_env.user_files.opened_files import OpenedFiles
from snake_env.user_files.references import is_reference


def gather(record: runs.Record, options: Options, opened: OpenedFiles | None = None) -> Bundle:
    """The files that a new run must hold. The record is changed to name them.

    `options` are as the env takes them, and `opened` has watched their code at work.
    """
    bundle = Bundle(opened)
    stored, network = record["options"], record["recipe"].get("network")
    for key in ("obs", "rewards"):
        if _is_code(given := options.get(key)):
            stored[key] = bundle.add_code(given)
    for key in (options.keys() & stored.keys()) - {"opponents", *AGENT_OPTIONS}:
        stored[key] = _with_code_held(bundle, stored[key], options[key])
    if network is not None and network not in runs.STOCK_NETWORKS:
        record["recipe"]["network"] = bundle.add_code(network)
    if "opponents" in options:
        config = {key: value for key, value in options.items() if key not in AGENT_OPTIONS}

        def held(opponent: AgentLike) -> str:
            source = parse_opponent(opponent, record["env_id"])
            text = bundle.add(source.files(config, opened)) if source else str(opponent)
            if (name := name_of(opponent, record["env_id"])) != text:
                record.setdefault("opponent_names", {})[text] = name
            return text

        stored["opponents"] = map_opponents(held, options["opponents"])
    return bundle


def _is_code(option: object) -> bool:
    return is_reference(option) or not isinstance(option, str | Mapping | None)


def _with_code_held(bundle: Bundle, stored: object, given: object) -> object:
    """The `stored` form of an option, with each function and file in it named by its copy."""
    if isinstance(stored, dict) and isinstance(given, Mapping):
        return {key: _with_code_held(bundle, part, given.get(key)) for key, part in stored.items()}
    if isinstance(stored, list | tuple):
        if not isinstance(given, list | tuple) or len(given) != len(stored):
            return stored
        pairs = zip(stored, given, strict=True)
        return type(stored)(_with_code_held(bundle, *pair) for pair in pairs)
    if is_reference(stored):
        return bundle.add_code(stored)
    if runs.names_object(stored) and (callable(given) or is_reference(given)):
        with contextlib.suppress(pickle.PicklingError, TypeError):  # it can still be trained with
            return f"<{bundle.add_code(given)}>"
    return stored
