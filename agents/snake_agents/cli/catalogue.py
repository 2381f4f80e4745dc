"""What `snake list` shows."""

import dataclasses
import inspect
from typing import Any

from snake_agents.core.agent import Agent
from snake_agents.profiles.registry import agent_names, agent_options, agent_type
from snake_agents.support.options import Options
from snake_agents.support.tables import Table, print_tables
from snake_env.engine.registry import GAMES, find_id, game_type


def describe_games(only: str | None) -> list[dict[str, Any]]:
    return [_describe(env_id) for env_id in ([find_id(only)] if only else GAMES)]


def _describe(env_id: str) -> dict[str, Any]:
    game, presets = game_type(env_id), GAMES[env_id].presets
    options = {
        field.name: {
            "default": presets.get(field.name, field.default_factory()),  # type: ignore[operator]
            "meaning": field.metadata["meaning"],
        }
        for field in dataclasses.fields(game.config_type)
    }
    agents = {name: _describe_agent(agent_type(game, name)) for name in agent_names(game)}
    return {
        "id": env_id,
        "name": GAMES[env_id].name,
        "game": game.name,
        "presets": presets,
        "options": options,
        "agents": agents,
    }


def _describe_agent(agent: type[Agent]) -> dict[str, Any]:
    summary = (inspect.getdoc(agent) or "").partition("\n")[0]
    return {"summary": summary, "options": agent_options(agent)}


def print_games(games: list[dict[str, Any]]) -> None:
    rows = [(game["name"], game["id"], _settings(game["presets"])) for game in games]
    tables = [Table("Games", ("name", "ID", "preset options"), rows)]
    # IDs that differ only in their presets share the tables of the first.
    for name in dict.fromkeys(game["game"] for game in games):
        game = next(game for game in games if game["game"] == name)
        options = [
            (key, _text(option["default"]), option["meaning"])
            for key, option in game["options"].items()
        ]
        agents = [
            (key, _settings(agent["options"]), agent["summary"])
            for key, agent in game["agents"].items()
        ]
        tables += [
            Table(f"Options of {game['name']}", ("option", "default", "meaning"), options),
            Table(f"Agents for {game['name']}", ("agent", "options", "plays"), agents),
        ]
    print_tables(tables)


def _text(value: object) -> str:
    return _settings(value) if isinstance(value, dict) else str(value)


def _settings(options: Options) -> str:
    return " ".join(f"{key}={value}" for key, value in options.items())
