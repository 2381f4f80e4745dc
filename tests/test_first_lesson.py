import nbformat

import snake_agents
from tests.helpers import ROOT

LESSON = ROOT / "examples" / "first_lesson.ipynb"


def test_the_lessons_safe_moves_avoid_walls():
    cells = nbformat.read(LESSON, 4).cells
    (source,) = (cell.source for cell in cells if "def is_safe" in cell.source)
    exec(source.partition("by_hand")[0], scope := {})
    level = ".....\n>H#*.\n....."
    report = snake_agents.evaluate(scope["nearest"], "grid", 1, actions="absolute", level=level)
    assert report.scores[0] > 0
