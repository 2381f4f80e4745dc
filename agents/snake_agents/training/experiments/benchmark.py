"""Trains and scores entrants on the suite."""

import copy
import dataclasses
import functools
import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from snake_agents.evaluation.csv_files import SCORES
from snake_agents.evaluation.episodes import check_episodes
from snake_agents.evaluation.shipping import Payload
from snake_agents.evaluation.store import Layout, open_store, result_key
from snake_agents.evaluation.suite.picture import plot_results
from snake_agents.evaluation.suite.playing import play
from snake_agents.evaluation.suite.results import INDEX, PICTURE, Entry, Results
from snake_agents.evaluation.suite.tasks import SETTINGS, SUITE, VERSION, SuiteTask, Task
from snake_agents.evaluation.versions import Version, version_of_agent, version_of_game
from snake_agents.profiles.recipes import RECIPE_TYPES
from snake_agents.profiles.registry import is_built_in
from snake_agents.profiles.tuning import Budget
from snake_agents.sources.calling import name_of
from snake_agents.sources.parse import parse_agent
from snake_agents.sources.python_object import ObjectSource
from snake_agents.sources.source import AgentLike
from snake_agents.support.files import Files, read_file, reading, replacing_files
from snake_agents.support.trust import trusting
from snake_agents.training.experiments import jobs
from snake_agents.training.experiments.jobs import MAX_RUNS, RESULT, Job
from snake_agents.training.plan import plan_run
from snake_env.support import checks
from snake_env.user_files.references import is_reference, load_reference

#: An algorithm's name, a function from a task to an agent, or a reference such as mine.py:train.
Trainer = str | Callable[[Task], AgentLike]
EPISODES, QUICK_EPISODES = 100, 30
#: A quick bench divides each budget by this.
QUICK = 20
#: Trainers finish their last rollout, and so pass the budget a little.
_BUDGET_TOLERANCE = 1.1
_LAYOUT = Layout("bench", INDEX, Results.load, (SCORES, PICTURE))


class _Scoring(NamedTuple):
    suite_task: SuiteTask
    episodes: int
    move_timeout: float | None

    def score(self, agent: AgentLike) -> dict[str, Any]:
        """The fields of an `Entry` that come from the agent. Each seed has episodes of its own."""
        task = self.suite_task.task
        source = parse_agent(agent, task.env_id, self.move_timeout)
        reports = {
            setting: play(source, self.suite_task, setting, self.episodes, task.seed)
            for setting in SETTINGS
        }
        result: dict[str, Any] = {
            "scores": {key: report.mean_score for key, report in reports.items()}
        }
        if failure := reports["test"].failure or reports["train"].failure:
            result["note"] = str(failure)
        if history := source.history():
            result |= {"steps": history["steps"], "curve": history.get("training_curve", [])}
        if result.get("steps", 0) > _BUDGET_TOLERANCE * task.steps:
            result["note"] = "it trained for more steps than the task allows"
        return result


class _Run(NamedTuple):
    """One seed of one entrant on one task."""

    job: Job
    #: What decides its result: plain data, and the versions of its game and its entrant.
    inputs: list[object]
    versions: list[Version]


def bench(
    *trainers: Trainer | Mapping[str, Trainer],
    agents: Sequence[AgentLike] | Mapping[str, AgentLike] = (),
    out: str | os.PathLike | None = None,
    tasks: Sequence[str] | None = None,
    seeds: int = 3,
    quick: bool = False,
    episodes: int | None = None,
    recipe: Mapping[str, object] | None = None,
    resume: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    device: str = "cpu",
    move_timeout: float | None = None,
    trust: bool = False,
    on_run: Callable[[str], None] = lambda folder: None,
) -> Results:
    """Train each trainer on each task and seed, and score it in both settings of the task.

    A trainer is an algorithm's name, whose settings `recipe` can change, or a function that takes
    a `Task` and returns anything that `evaluate` plays. `agents` play as they are. A dict of either
    gives them names. A result that `out` already holds is reused, but one that involves your own
    code only with `resume`, which continues the latest call. The result's `reused` counts them.
    """
    out = Path(out or default_folder(checks.flag("quick", quick)))
    if episodes is None:
        episodes = QUICK_EPISODES if quick else EPISODES
    episodes = check_episodes(episodes)
    makers = _entrants(trainers, agents, recipe or {}, ray)
    suite_tasks = _suite_tasks(
        tasks, checks.whole("seeds", seeds, 1, MAX_RUNS // len(SUITE)), quick
    )
    jobs.check_device(device, ray)
    entries, planned = list[Entry](), dict[int, _Run]()
    with trusting(trust):
        for name, make in makers.items():
            for suite_task in suite_tasks:
                entry = Entry(name, suite_task.task.name, suite_task.task.seed, {})
                try:
                    planned[len(entries)] = make(_Scoring(suite_task, episodes, move_timeout))
                except checks.BadInput as error:
                    entry = entry._replace(note=str(error))
                entries.append(entry)
    _check_all_play(entries, {entries[place].agent for place in planned})

    with trusting(trust), open_store(out, _LAYOUT, resume) as attempt:
        names = {
            place: _folder_name(entries[place], result_key(attempt, run.inputs, run.versions))
            for place, run in planned.items()
        }
        planned_jobs = {names[place]: run.job for place, run in planned.items()}
        reused, errors = jobs.run_jobs(out, planned_jobs, workers, ray, device, on_run)
        for place, name in names.items():
            entries[place] = _with_result(entries[place], out / name, errors.get(out / name))
        _check_all_play(entries, {entry.agent for entry in entries if entry.scores})
        failures = {
            str(folder): str(error)
            for folder, error in errors.items()
            if not isinstance(error, _Unfit)
        }
        results = Results(entries, quick, episodes, failures, reused)
        with replacing_files(out) as drafts:
            results.save(drafts)
            plot_results(results, drafts / PICTURE)
    return results


def _with_result(entry: Entry, folder: Path, error: Exception | None) -> Entry:
    if error:
        return entry._replace(note=str(error))
    with reading(folder / RESULT, "a result"):
        return entry._replace(**json.loads(read_file(folder / RESULT)))


def default_folder(quick: bool) -> Path:
    return Path("runs", "bench-quick" if quick else "bench")


def _entrants(
    trainers: Sequence[Trainer | Mapping[str, Trainer]],
    agents: Sequence[AgentLike] | Mapping[str, AgentLike],
    recipe: Mapping[str, object],
    ray: str | None,
) -> dict[str, Callable[[_Scoring], _Run]]:
    is_remote = ray is not None
    makers: dict[str, Callable[[_Scoring], _Run]] = {}
    changes = "".join(f" {key}={value}" for key, value in recipe.items())
    for name, trainer in _named(trainers):
        if callable(trainer) or is_reference(trainer):
            makers[_unused_name(name, makers)] = functools.partial(
                _users_run, trainer, True, is_remote
            )
        else:
            algo = checks.choice("algo", trainer, RECIPE_TYPES)
            jobs.check_installed(algo, ray)
            makers[_unused_name(name + changes, makers)] = functools.partial(
                _our_run, algo, recipe, is_remote
            )
    if recipe and not any(
        trainer in RECIPE_TYPES for _, trainer in _named(trainers) if isinstance(trainer, str)
    ):
        raise checks.BadValue("a recipe's settings need one of our algorithms to change")
    for name, agent in _named(agents if isinstance(agents, list | tuple) else [agents]):  # type: ignore[list-item]
        makers[_unused_name(name, makers)] = functools.partial(_users_run, agent, False, is_remote)
    if not makers:
        raise checks.BadValue("a bench needs an algorithm, a function or an agent")
    return makers


def _named(entrants: Sequence[AgentLike | Mapping[str, AgentLike]]) -> list[tuple[str, AgentLike]]:
    pairs: list[tuple[str, AgentLike]] = []
    for entrant in entrants:
        if isinstance(entrant, Mapping):
            pairs += [(str(name), named) for name, named in entrant.items()]
        elif isinstance(entrant, os.PathLike):
            text = os.fspath(entrant)
            is_taken = any(
                is_built_in(text, suite_task.task.env_id) for suite_task in SUITE.values()
            )
            pairs.append((f"./{text}" if is_taken else text, entrant))
        else:
            pairs.append((entrant if isinstance(entrant, str) else name_of(entrant), entrant))
    return pairs


def _unused_name(name: str, taken: Mapping[str, object]) -> str:
    return _unused_name(f"{name}'", taken) if name in taken else name


def _suite_tasks(names: Sequence[str] | None, seeds: int, quick: bool) -> list[SuiteTask]:
    """Each chosen task for each seed, seed by seed, so that workers compile different games."""
    if isinstance(names, str):
        names = [names]
    chosen = [checks.choice("a task", name, SUITE) for name in names or SUITE]
    divisor = QUICK if quick else 1
    suite_tasks = []
    for seed in range(seeds):
        for name, suite_task in SUITE.items():
            if name in chosen:
                steps = suite_task.task.steps // divisor
                task = dataclasses.replace(suite_task.task, seed=seed, steps=steps)
                suite_tasks.append(suite_task._replace(task=task))
    return suite_tasks


def _folder_name(entry: Entry, key: str) -> str:
    name = re.sub(r"[^\w=]+", "-", entry.agent, flags=re.ASCII).strip("-")[-40:] or "agent"
    return f"{name}-{entry.task}-{key[:10]}-seed{entry.seed}"


def _described(scoring: _Scoring) -> list[object]:
    suite_task, *how = scoring
    return [VERSION, vars(suite_task.task), *suite_task[1:], *how]


def _our_run(algo: str, recipe: Mapping[str, object], is_remote: bool, scoring: _Scoring) -> _Run:
    task, scoring = scoring.suite_task.task, scoring._replace(move_timeout=None)
    goal = Budget(task.steps)
    plan = plan_run(
        task.env_id, algo, task.options, recipe, goal, self_play=False, is_compared=True
    )
    job = jobs.training_job(plan, task.seed, scoring.score, is_remote)
    return _Run(job, _described(scoring), jobs.versions_of_plan(plan))


def _users_run(entrant: AgentLike, trains: bool, is_remote: bool, scoring: _Scoring) -> _Run:
    """The run of a user's agent or, if it `trains`, of a user's function that makes one."""
    task = scoring.suite_task.task
    source = parse_agent(entrant, task.env_id)
    if source.is_text and not source.is_hand_written:  # a misfit is refused now; no code runs yet
        source.load(task.options)
    # Two functions of one file have the same version.
    which = source.name if source.is_text else getattr(entrant, "__qualname__", "")
    versions = [version_of_game(task.env_id), version_of_agent(source, {})]
    payload = Payload.of([source], {}, is_remote)
    job = Job(functools.partial(_do_users_job, payload, trains, scoring))
    return _Run(job, [trains, which, _described(scoring)], versions)


class _Unfit(checks.BadValue):
    """An agent is not made for a task. That is its result, and no failure of the run."""


def _do_users_job(
    payload: Payload, trains: bool, scoring: _Scoring, device: str, threads: int | None
) -> Files:
    with payload.opened() as ((source,), _):
        agent: AgentLike = source
        if trains:
            train = (
                source.agent if isinstance(source, ObjectSource) else load_reference(source.name)
            )
            if not callable(train):
                raise checks.BadType(f"name the function that trains, as in {source}:train")
            jobs.share_cores(threads)
            agent = train(copy.deepcopy(scoring.suite_task.task))
        try:
            return jobs.result_file(scoring.score(agent))
        except checks.BadInput as error:
            raise _Unfit(str(error)) from None


def _check_all_play(entries: list[Entry], playing: set[str]) -> None:
    """Refuse an entrant that is not among those `playing` at least one task."""
    for entry in entries:
        if entry.agent not in playing:
            raise checks.BadValue(f"{entry.agent} can play no task; on {entry.task}: {entry.note}")
