"""A run's folder, its record, and what of the record can be used without trust."""

import contextlib
import json
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict, cast

import msgspec

from snake_agents.profiles.registry import agent_names
from snake_agents.support import trust
from snake_agents.support.files import (
    Files,
    digest_of,
    files_under,
    first_free,
    read_file,
    reading,
    replacing,
    write_files,
)
from snake_agents.support.options import Options
from snake_env.engine.registry import game_type
from snake_env.support import checks
from snake_env.user_files.references import is_reference, load_reference

FORMAT = 2
MODEL, NET, CURVE, RECORD = "model.zip", "net.npz", "curve.png", "run.json"
PROGRESS, TENSORBOARD, HELD = "progress.csv", "tensorboard", "held"
#: The features extractors that any model may name.
STOCK_NETWORKS = (
    "snake_env.sb3.extractor:BattleView",
    "snake_env.sb3.extractor:HeadCnn",
    "snake_env.sb3.extractor:HeadView",
    "snake_env.sb3.extractor:SmallCnn",
    "stable_baselines3.common.torch_layers:FlattenExtractor",
    "stable_baselines3.common.torch_layers:NatureCNN",
)

#: Of a learning curve: `steps`, `score` and more.
Point = dict[str, float]


class Record(TypedDict, total=False):
    """What run.json holds. One that has been read has at least the fields of `_Required`."""

    format: int
    env_id: str
    options: Options
    algo: str
    recipe: dict[str, Any]
    self_play: bool
    #: The policy that it started from: its `name` as given, a `digest` and its `steps`, if known.
    init: dict[str, Any]
    #: In self-play, the built-in agent against which its curve is measured.
    rival: str
    #: By the text that names its copy, what was typed for an opponent.
    opponent_names: dict[str, str]
    tensorboard: bool
    seed: int
    #: "steps" or "seconds", and how many of them.
    goal: dict[str, float]
    steps: int
    seconds: float
    evaluation_seconds: float
    curve: list[Point]
    training_curve: list[Point]
    best: Point
    #: Whether sampled moves did better than the likeliest, at the curve's last point.
    sampled: bool
    versions: dict[str, str]
    #: The paths of the files under held/.
    bundled: list[str]


#: Gymnasium would import what stands before a colon.
EnvId = Annotated[str, msgspec.Meta(pattern="^[^:]*$")]


class _AgentOptions(msgspec.Struct):
    obs: str
    actions: str


class _Network(msgspec.Struct):
    network: str | None = None


class _Score(msgspec.Struct):
    steps: float
    score: float


class _Required(msgspec.Struct):
    """What is checked of a record, which may be anyone's. Other keys pass as they are."""

    env_id: EnvId
    options: _AgentOptions
    algo: str
    recipe: _Network
    seed: int
    steps: int
    seconds: float
    curve: list[_Score]
    goal: dict[Literal["steps", "seconds"], float] = {}
    sampled: bool = False
    init: dict[str, Any] = {}
    rival: Literal["ppo"] = "ppo"
    opponent_names: dict[str, str] = {}


_DEEPEST = 50
# These ask for trust themselves when they are opened, if they need it.
_HELD_MODEL = re.compile(rf"{HELD}/[0-9a-f]+(/{re.escape(MODEL)}|/{re.escape(NET)})?")
#: A built-in agent whose last option names a held file, as `Packed.text_for` writes it.
_HELD_OPTION = re.compile(rf"""(.+=)['"]({HELD}/.+)['"]""")


def claim_folder(out: Path | None, name: str) -> Path:
    """Make the folder for a new run: `out`, or the first free runs/NAME-N."""
    if out is not None:
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise checks.BadValue(
                f"{out} already exists and is not an empty folder; choose another"
            )
        out.mkdir(parents=True, exist_ok=True)
        return out
    Path("runs").mkdir(exist_ok=True)
    while True:
        with contextlib.suppress(FileExistsError):  # another process took that name meanwhile
            (folder := first_free(f"runs/{name}")).mkdir()
            return folder


def check_no_links(folder: Path) -> None:
    """Before training on in a folder from elsewhere, where a link could lead a write out of it."""
    for path in folder.rglob("*"):
        if path.is_symlink():
            raise checks.BadValue(f"{path} is a link; a run that trains on must hold its own files")


def write_record(folder: Path, record: Record) -> None:
    text = json.dumps({"format": FORMAT, **record}, indent=1)
    with replacing(folder / RECORD) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


def read_record(folder: Path) -> Record:
    """Read and check a run's record. It runs no code; to make a game, use `options_of`."""
    path = folder / RECORD
    if not path.is_file():
        raise checks.BadValue(f"{folder} is not a run: it has no {RECORD}")
    with reading(path, "valid JSON"):
        record = json.loads(read_file(path))
    with reading(path, "a run's record"):
        if not isinstance(record, dict) or not isinstance(record.get("format"), int):
            raise ValueError("it needs format, env_id and options")
        if (version := record["format"]) > FORMAT:
            raise checks.BadValue(f"{path} has format {version}; it needs a newer snake-gymnasium")
        msgspec.convert(record, _Required)
        check_depth([record["options"], record["recipe"]])
    return cast(Record, record)


def check_depth(value: object, levels: int = _DEEPEST) -> None:
    """Refuse stored options that are nested too deeply to walk by recursion."""
    if isinstance(value, list | dict):
        if levels < 0:
            raise ValueError(f"its settings are more than {_DEEPEST} levels deep")
        for part in value.values() if isinstance(value, dict) else value:
            check_depth(part, levels - 1)


def is_finished(record: Record) -> bool:
    """Whether a run has reached its goal. An older run, with no goal in its record, has."""
    return all(spent(record, measure) >= goal for measure, goal in record.get("goal", {}).items())


def spent(record: Record, measure: str) -> float:
    """How far a run has come, in the measure of its goal."""
    return record["steps"] if measure == "steps" else record["seconds"]


class HeldCopy(str):
    """The text that names a run's copy of an opponent."""

    #: What stood for the original.
    typed: str


@dataclass(frozen=True)
class StoredOptions:
    """The options with which a run or an exported policy trained."""

    #: The run's folder, or the policy's file.
    source: Path
    env_id: str
    #: Plain data, from anyone. To make a game, use `usable`.
    recorded: Options
    #: What a policy's file holds, by the paths that it would have in a run. None for a run.
    files: Files | None = None
    #: Whether it did better by sampling its moves, if that was tried.
    sampled: bool | None = None
    opponent_names: Mapping[str, str] = field(default_factory=dict)

    def usable(self, skip: Collection[str] = ()) -> Options:
        """Those that are not in `skip`, ready for `make_game`. Any that names code needs trust.

        A held file is named by its absolute path, and a function that was kept is loaded.
        """
        options = {key: value for key, value in self.recorded.items() if key not in skip}
        for key, value in options.items():
            if names_object(value):
                raise checks.BadValue(
                    f"{self.source} trained with a Python object as {key}, which it could not "
                    f"keep; give {key} yourself"
                )
            for text in _texts(value):
                if not _is_plain(self.env_id, key, text):
                    _require_trust(self.source, key, text)
        folder = self.source
        if self.files is not None and _held_folders(options):
            folder = trust.unpacking_folder() / (digest := digest_of(self.files))
            write_files(folder, self.files)
            if _is_own(self.source):
                trust.note_as_own(digest)
        return {key: _located(folder, value, self.opponent_names) for key, value in options.items()}


def stored_in(folder: Path) -> StoredOptions:
    record = read_record(folder)
    sampled, names = record.get("sampled"), record.get("opponent_names", {})
    return StoredOptions(folder, record["env_id"], record["options"], None, sampled, names)


def options_of(folder: Path, skip: Collection[str] = ()) -> Options:
    """The options that a run trained with, as `StoredOptions.usable` gives them."""
    return stored_in(folder).usable(skip)


def network_of(folder: Path) -> str | None:
    """The reference to a run's features extractor, if any. One that is not stock needs trust."""
    network = read_record(folder)["recipe"].get("network")
    if network is not None and network not in STOCK_NETWORKS:
        _require_trust(folder, "network", network)
    return _absolute(folder, network) if network else network


def names_code(record: Record) -> bool:
    """Whether any use of this record could need trust."""
    texts = ((key, text) for key, value in record["options"].items() for text in _texts(value))
    is_plain = all(_is_plain(record["env_id"], key, text) for key, text in texts)
    return not is_plain or record["recipe"].get("network") not in (None, *STOCK_NETWORKS)


def references_in(record: Record) -> list[str]:
    """The references to all the code that a record's options and network name."""
    texts = _texts([record["recipe"].get("network"), record["options"]])
    return list(filter(is_reference, (_kept_function(text) or text for text in texts)))


def names_object(value: object) -> bool:
    """Whether a value of `game.options()` has a placeholder, such as "<function>", in it."""
    return any(re.fullmatch(r"<\w+>", text) for text in _texts(value))


def _kept_function(text: str) -> str | None:
    """The reference in "<reference>", which marks a function that the game must get loaded."""
    return text[1:-1] if text[:1] + text[-1:] == "<>" and is_reference(text[1:-1]) else None


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)


def _is_plain(env_id: str, key: str, text: str) -> bool:
    """Whether an option's text is sure to name no code, no address and no other folder."""
    if _kept_function(text):
        return False
    if key == "obs":
        return text in game_type(env_id).observations
    if key == "opponents":
        name, _, settings = text.partition(":")
        if name not in agent_names(env_id) or "policy" in settings:
            return _HELD_MODEL.fullmatch(text) is not None
        text = settings
    return key != "rewards" and not is_reference(text) and not re.search(r"[/\\:]|\.py", text)


def _require_trust(source: Path, key: str, text: str) -> None:
    if not is_trusted(source):
        raise trust.refusal(
            f"{source} names {text!r} as its {key}, and was not trained by you or has changed since"
        )


def _located(folder: Path, value: object, names: Mapping[str, str]) -> object:
    if isinstance(value, list):
        return [_located(folder, part, names) for part in value]
    if isinstance(value, dict):
        return {key: _located(folder, part, names) for key, part in value.items()}
    if not isinstance(value, str):
        return value
    if reference := _kept_function(value):
        return load_reference(_absolute(folder, reference))
    if value not in names or not _held_folders(value):
        return _absolute(folder, value)
    copy = HeldCopy(_absolute(folder, value))
    copy.typed = names[value]
    return copy


def _absolute(folder: Path, text: str) -> str:
    if option := _HELD_OPTION.fullmatch(text):
        return f"{option[1]}{_absolute(folder, option[2])!r}"
    return f"{folder.resolve().as_posix()}/{text}" if text.startswith(f"{HELD}/") else text


def is_trusted(path: Path) -> bool:
    """Whether a run or file may run code: under `trusting`, or as (part of) the user's own run."""
    if trust.is_trusting():
        return True
    path = path.resolve()
    holders = [parent.parent for parent in path.parents if parent.name == HELD]
    return _is_own(path) or any(map(_is_own, holders))


def _is_own(path: Path) -> bool:
    if path.is_file():
        return trust.is_own(trust.file_digest(path))
    # A link could bring in code that the digest does not cover.
    if any(entry.is_symlink() for entry in (path / HELD).rglob("*")):
        return False
    if (path / RECORD).is_file():
        return trust.is_own(fingerprint(read_record(path), files_under(path, HELD)))
    is_unpacked = path.parent == trust.unpacking_folder().resolve()
    return is_unpacked and trust.is_own(digest_of(files_under(path, HELD)))


def held_for(folder: Path, value: object) -> Files:
    """The held files of a run that `value`, a part of its record, refers to."""
    files: Files = {}
    for subfolder in _held_folders(value):
        files |= files_under(folder, subfolder)
    return files


def _held_folders(value: object) -> set[str]:
    matches = (re.search(rf"""(?:^<?|=['"])({HELD}/[0-9a-f]+)\b""", text) for text in _texts(value))
    return {match[1] for match in matches if match}


def fingerprint(record: Record, held: Files) -> str:
    """A digest of all in a run that can name or hold code. Training on does not change it."""
    named = [record["env_id"], record["options"], record["recipe"].get("network")]
    return digest_of(held | {RECORD: json.dumps(named, sort_keys=True).encode()})
