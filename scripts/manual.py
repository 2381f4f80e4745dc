"""Builds the manual as a site in site/, or with `serve`, shows it on this machine.

python scripts/manual.py [serve]

The site is docs/ and what only a browser can show: the lesson's outputs, and replays that play.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from nbconvert import MarkdownExporter

import snake_agents

ROOT = Path(__file__).parents[1]
#: The `docs_dir` of mkdocs.yml.
PAGES = ROOT / "build" / "manual"
NOTEBOOK = ROOT / "examples" / "first_lesson.ipynb"
LESSON_PAGE = "first-lesson.md"
#: For each game's page, the agent of its replay, and options that keep the replay short.
REPLAYS: dict[str, tuple[str, dict]] = {
    "grid": ("astar", {}),
    "battle": ("flood", {}),
    "arena": ("forager", {"max_steps": 400}),
    "colony": ("greedy", {"max_steps": 200}),
    "pursuit": ("fuzzy", {"max_steps": 900}),
}


def after_introduction(text: str, paragraph: str) -> str:
    return text.replace("\n## ", f"\n{paragraph}\n\n## ", 1)


def add_lesson() -> None:
    for page in PAGES.glob("*.md"):
        text = page.read_text("utf-8").replace(f"../examples/{NOTEBOOK.name}", LESSON_PAGE)
        page.write_text(text, "utf-8")
    text, resources = MarkdownExporter().from_filename(str(NOTEBOOK))
    text = after_introduction(text, f"[Download this notebook]({NOTEBOOK.name}) to run it.")
    (PAGES / LESSON_PAGE).write_text(text.replace("](../docs/", "]("), "utf-8")
    for name, picture in resources["outputs"].items():
        (PAGES / name).write_bytes(picture)
    shutil.copy(NOTEBOOK, PAGES)


def add_replay(game: str) -> None:
    agent, options = REPLAYS[game]
    replay = snake_agents.record(
        agent, game, PAGES / f"{game}-replay.html", thoughts=True, **options
    )
    player = f'<iframe class="replay" src="{replay.name}" title="An episode of {agent}"></iframe>'
    page = PAGES / f"{game}.md"
    page.write_text(after_introduction(page.read_text("utf-8"), player), "utf-8")


if __name__ == "__main__":
    shutil.rmtree(PAGES, ignore_errors=True)
    shutil.copytree(ROOT / "docs", PAGES)
    add_lesson()
    for game in REPLAYS:
        add_replay(game)
    command = sys.argv[1:] or ["build", "--clean", "--strict"]
    sys.exit(subprocess.call([sys.executable, "-m", "zensical", *command], cwd=ROOT))
