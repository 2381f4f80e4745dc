"""All the things that can stand for an agent, brought to one form."""

import contextlib
import copy
import functools
import inspect
import os
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, NamedTuple

import gymnasium as gym

from snake_agents.base import registry, runs
from snake_agents.base.agent import Agent, batch_of
from snake_agents.base.random_streams import RandomStreams
from snake_agents.base.saved import BROUGHT, is_sb3_model, open_model, open_saved
from snake_agents.base.settings import parse_agent_options
from snake_env.engine import checks
from snake_env.engine.checks import BadType, BadValue
from snake_env.engine.registry import find_id, make_game
from snake_env.engine.sources import helpers_beside, is_reference, load_reference, split_reference

Options = dict[str, Any]


class AgentSpec(NamedTuple):
    #: From an env to the agent that plays it; in the form "act", from a board to its function.
    make: Callable
    #: The env's options, with those that the agent brings.
    options: Options
    #: "batch" is known to take batches. "predict" may be written for one board, or for batches.
    form: Literal["batch", "predict", "act"]
    #: The file that it was loaded from.
    file: Path | None = None

    def imports(self) -> contextlib.AbstractContextManager[None]:
        """A block in which its functions can import the files beside its own."""
        return helpers_beside(self.file) if self.file else contextlib.nullcontext()


class Restricted(NamedTuple):
    """It can stand wherever its agent can. The rule applies where the agent is loaded."""

    agent: object
    #: It changes the agent's spec, or refuses it.
    rule: Callable[[AgentSpec], AgentSpec]


class Same:
    """Gives one object, whatever the env."""

    def __init__(self, agent: object) -> None:
        self.agent = agent

    def __call__(self, env: object) -> object:
        return self.agent


class _Copies(Same):
    """Each episode gets a copy, so that none changes the original."""

    def __call__(self, env: object) -> object:
        return copy.deepcopy(self.agent)


def as_it_began(spec: AgentSpec) -> AgentSpec:
    """For judging: a user's object that learns begins each episode as it is now."""
    if type(spec.make) is Same and hasattr(spec.make.agent, "learn_from"):
        return spec._replace(make=_Copies(spec.make.agent))
    return spec


def names_code(agent: object) -> bool:
    """Whether it is "file.py", "file.py:Name" or "package.module:Name"."""
    if not isinstance(agent, str | os.PathLike):
        return False
    return is_reference(os.fspath(agent)) and not is_address(agent)


def is_address(agent: object) -> bool:
    """Whether it is the URL of a bot."""
    return isinstance(agent, str) and agent.lower().startswith(("http://", "https://"))


def is_named(agent: object, env_id: str) -> bool:
    """Whether its text is all that it takes to play it, with no file."""
    return registry.is_built_in(agent, env_id) or is_address(agent)


def is_hand_written(agent: object) -> bool:
    if isinstance(agent, Restricted):
        return is_hand_written(agent.agent)
    if isinstance(agent, str | os.PathLike):
        return names_code(agent)
    return not isinstance(agent, Agent) and not is_sb3_model(agent)


def resolve_agent(agent: object, env_id: str, options: Options) -> AgentSpec:
    if isinstance(agent, Restricted):
        return agent.rule(resolve_agent(agent.agent, env_id, options))
    if isinstance(agent, str | os.PathLike):
        return _named(os.fspath(agent), env_id, options, isinstance(agent, str))
    if isinstance(agent, Agent):
        return AgentSpec(agent.remade_for, options, "batch")
    if is_sb3_model(agent):
        return AgentSpec(*open_model(agent, env_id, options), "batch")
    brought = _options_beside(agent)
    # In a script or a notebook, a global of this name can be about anything.
    if isinstance(brought, Mapping) and set(brought) <= set(BROUGHT):
        options = options | dict(brought)
    return _hand_written(agent, env_id, options)


def _named(text: str, env_id: str, options: Options, may_be_name: bool) -> AgentSpec:
    agents, (name, _, settings) = registry.profile_of(env_id).agents, text.partition(":")
    if may_be_name and name in agents:
        make = functools.partial(registry.make, name, **parse_agent_options(settings))
        return AgentSpec(make, options, "batch")
    if is_address(text):
        return _on_the_web(text, env_id, options)
    if is_reference(text):
        return _loaded(text, env_id, options)
    if not Path(text).exists():
        raise BadValue(
            f"{text} is no saved run or file, and none of the agents: {', '.join(agents)}"
        )
    return AgentSpec(*open_saved(check_saved(Path(text)), env_id, options), "batch")


def check_saved(path: Path) -> Path:
    """Refuse code in a folder, a zip or a notebook, which would be taken for a damaged model."""
    if path.is_dir() and not (path / runs.RECORD).exists():
        if (path / "agent.py").is_file():
            raise BadValue(f"{path} is a folder; name its file, as {path / 'agent.py'}")
        if any(path.glob("*.py")):
            raise BadValue(f"{path} is a folder; name its files, as {path / '*.py'}")
    elif path.is_file() and path.suffix.lower() != ".npz":
        try:
            with zipfile.ZipFile(path) as archive:
                names = archive.namelist()
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            if path.suffix.lower() == ".zip":  # its reader says what is wrong
                return path
            raise BadValue(
                f"{path} is no saved model, and a file of code must end in .py"
            ) from None
        if "data" not in names and any(it.endswith(".py") for it in names):
            raise BadValue(f"{path} holds code and no model; unpack it, and name the agent's file")
    return path


def _on_the_web(text: str, env_id: str, options: Options) -> AgentSpec:
    if (kind := registry.profile_of(env_id).web_agent) is None:
        raise BadValue(f"{text} is a URL, and {find_id(env_id)} cannot ask a bot for its moves")
    url, _, settings = text.partition("#")
    chosen = parse_agent_options(settings)
    checks.known_options(f"the bot at {url}", chosen, list(registry.agent_options(kind))[1:])
    make = functools.partial(kind, url=url, **chosen)  # type: ignore[call-arg]
    return AgentSpec(make, options | getattr(kind, "OPTIONS", {}), "batch")


def _loaded(reference: str, env_id: str, options: Options) -> AgentSpec:
    with RandomStreams() as streams:
        streams.start(0)  # for what it draws as it loads
        file, loaded = split_reference(reference)[0], load_reference(reference)
    agent = _agent_in(loaded, reference) if isinstance(loaded, ModuleType) else loaded
    if not is_hand_written(agent) or isinstance(agent, str | os.PathLike):
        return resolve_agent(agent, env_id, options)
    brought = _options_beside(agent) or getattr(loaded, "OPTIONS", {})
    if not isinstance(brought, Mapping):
        raise BadType(f"OPTIONS must be a dict, not {brought!r}")
    checks.known_options("an agent's OPTIONS", brought, BROUGHT)
    options = options | {key: _beside(file, it) for key, it in brought.items()}
    make_game(env_id, **options)
    return _hand_written(agent, env_id, options)._replace(file=file and file.resolve())


def _beside(file: Path | None, value: object) -> object:
    """A file that an agent names is looked for beside the agent's own first."""
    if file and isinstance(value, str) and is_reference(value):
        named = split_reference(value)[0]
        if named and (file.parent / named).is_file():
            return str(file.resolve().parent / value)
    return value


def _agent_in(module: ModuleType, reference: str) -> object:
    if callable(getattr(module, "act", None)):
        return module.act
    classes = {
        it
        for it in vars(module).values()
        if isinstance(it, type) and it.__module__ == module.__name__ and _method_of(it)
    }
    if len(classes) == 1:
        return classes.pop()
    if not classes:
        raise BadValue(f"{reference} has no function act(board), and no class with act or predict")
    names = sorted(it.__name__ for it in classes)
    raise BadValue(f"{reference} has {' and '.join(names)}; name one, as {reference}:{names[0]}")


def _method_of(agent: object) -> Callable | None:
    methods = (getattr(agent, name, None) for name in ("predict", "act"))
    return next(filter(callable, methods), None)


def _options_beside(agent: Any) -> object:
    """Its own `OPTIONS`, or those of the module in which it was written."""
    if hasattr(agent, "OPTIONS"):
        return agent.OPTIONS
    function: Any = _method_of(agent) or getattr(agent, "func", agent)
    return getattr(inspect.unwrap(function), "__globals__", {}).get("OPTIONS")


def _hand_written(agent: Any, env_id: str, options: Options) -> AgentSpec:
    is_class = isinstance(agent, type)
    if getattr(agent, "takes_batches", False) or (is_class and issubclass(agent, Agent)):
        is_made = hasattr(agent, "predict") and not is_class
        return AgentSpec(Same(agent) if is_made else agent, options, "batch")
    if hasattr(agent, "predict"):
        if is_class and not _needs_argument(agent):
            return AgentSpec(functools.partial(_new, agent), options, "predict")
        return AgentSpec(agent if is_class else Same(agent), options, "predict")
    if isinstance(agent, ModuleType) and hasattr(agent, "act"):
        return AgentSpec(Same(agent.act), options, "act")
    if hasattr(agent, "act"):
        make = agent if is_class else _Copies(agent)
        if is_class and not _needs_argument(agent):
            make = functools.partial(_new, agent)
        return AgentSpec(functools.partial(_act_of, make), options, "act")
    if not callable(agent):
        raise BadType(
            "an agent must be a name, a file, a saved run, a function act(board), a class or "
            f"object with act or predict, or a function from env to agent, not {agent!r}"
        )
    if is_class or _makes_agents(agent, env_id, options):
        return AgentSpec(agent, options, "predict")
    return AgentSpec(Same(agent), options, "act")


def _new(kind: type, unused: object) -> object:
    return kind()


def _act_of(make: Callable, board: object) -> Callable:
    return make(board).act


def _needs_argument(kind: type) -> bool:
    """Whether it is made from the env or the board. `env=None` still asks for it."""
    first = next(iter(inspect.signature(kind).parameters.values()), None)
    if first is None or first.kind in (first.KEYWORD_ONLY, first.VAR_KEYWORD):
        return False
    return first.default is first.empty or first.name == "board" or "env" in first.name


def _makes_agents(function: Callable, env_id: str, options: Options) -> bool:
    """Whether it is a function from env to agent. If its names do not tell, it is tried."""
    first = next(iter(inspect.signature(function).parameters), "")
    if first == "board" or getattr(function, "__name__", "") == "act":
        return False
    if "env" in first:
        return True
    env = gym.make(find_id(env_id), **{k: it for k, it in options.items() if k != "opponents"})
    env.reset(seed=0)
    try:
        return hasattr(function(env), "predict")
    except Exception as error:
        if isinstance(error, AttributeError) and error.obj is env:
            return False
    with contextlib.suppress(Exception):
        function(batch_of(env).view(0))
        return False
    return True  # it fails either way, and will say why when it is called
