"""Turns the history of a `LiveGame` into a clip, from the end back, until the clip is full."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from snake_agents.viewer.html.clip import Chunk, Clip, css_colour
from snake_agents.viewer.html.packing import Frame, pack, unit_for
from snake_agents.viewer.live_game import NOT_KEPT, LiveGame
from snake_agents.viewer.marks import empty_like
from snake_agents.viewer.panel import rows_of
from snake_agents.viewer.shot import DIM
from snake_env.engine.scene import Scene, Words, colour_of

#: With the player, a page stays under 2 MB. Of a full one, thoughts may take half.
MAX_BYTES = 1_950_000
#: At most, for the JSON in which a packed text stands.
_BYTES_ROUND_A_TRACK = 60
#: The seats whose thoughts are kept.
MAX_SEATS = 16
#: A chunk is unpacked at once, so it holds only about this many shapes and short words.
_CHUNK_ITEMS = 2**17
#: Thoughts that nobody asked for are given up once a game's steps have taken this many bytes.
_MOST_DRAWN_UNASKED = 2**30
_MOST_LETTERS, _MOST_PANEL_ROWS = 1000, 50
#: A label that lies further off is written at the picture's edge all the same.
_FAR = 2**15


class PageRecorder:
    """Saves an episode as a page. It needs nothing but the game's own history."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def note(self, show: LiveGame) -> None:
        """Follow a game that is played in the window."""
        self._show, show.drawing_seats = show, show.seats[:MAX_SEATS]

    def save(self) -> None:
        clip_of(self._show, self._show.drawing_seats).save(self.path)

    def film(self, show: LiveGame, last: int | None = None) -> None:
        film(show, last).save(self.path)


def film(show: LiveGame, last: int | None = None) -> Clip:
    """Play the episode to its end, and return it with each agent's thoughts."""
    show.drawing_seats = seats = show.seats[:MAX_SEATS]
    drawn = 0
    while not show.is_over:
        moment = show.history.latest
        show.step()
        drawn += moment.size()
        if drawn > _MOST_DRAWN_UNASKED and not show.with_thoughts:
            show.drawing_seats = ()
    for seat in seats:
        show.keep_drawing(seat)
    return clip_of(show, seats, last)


def clip_of(show: LiveGame, seats: Sequence[int], last: int | None = None) -> Clip:
    """The steps played so far, or as many of the last as fit, with the thoughts of these seats.

    It plays from its start, or with `last`, waits so many steps before its end.
    """
    history, shown = show.history, show.steps
    history.seek(history.latest.step)
    shot = show.plain_shot()
    chunks, has_thoughts = _last_chunks(show, seats)
    history.seek(shown)
    settings = {
        "fps": float(show.game.fps),
        "room": list(map(int, shot.scene.room)),
        "colours": list(map(css_colour, colour_of(range(show.game.seats)))),
        "seats": list(seats),
        "isCut": chunks[0].first > show.first_step,
        "last": last,
        "hasThoughts": has_thoughts,
        "withThoughts": show.with_thoughts,
        "notKept": _words(Words(NOT_KEPT, DIM)),
    }
    return Clip(f"{show.game.name}: {', '.join(shot.names)}", settings, chunks)


def _last_chunks(show: LiveGame, seats: Sequence[int]) -> tuple[list[Chunk], bool]:
    """As many chunks as fit, up to the shown step, and whether any agent showed a thought."""
    chunks: list[Chunk] = []
    has_thoughts, keeps_thoughts = False, True
    for first, (boards, *by_seat) in _runs_backward(show, seats):
        has_thoughts |= any(_has_thoughts(frame) for frames in by_seat for frame in frames)
        thoughts = dict(zip(seats, map(pack, by_seat), strict=True)) if keeps_thoughts else {}
        chunks.append(Chunk(first, len(boards), pack(boards), thoughts))
        for chunk in reversed(chunks):
            if _size(chunks) <= MAX_BYTES or _size_of_thoughts(chunks) <= MAX_BYTES // 2:
                break
            chunk.thoughts.clear()
            keeps_thoughts = False
        if _size(chunks) > MAX_BYTES and len(chunks) > 1:
            chunks.pop()
            break
    return chunks[::-1], has_thoughts


def _size(chunks: Sequence[Chunk]) -> int:
    boards = sum(_BYTES_ROUND_A_TRACK + len(chunk.board) for chunk in chunks)
    return boards + _size_of_thoughts(chunks)


def _size_of_thoughts(chunks: Sequence[Chunk]) -> int:
    tracks = (track for chunk in chunks for track in chunk.thoughts.values())
    return sum(_BYTES_ROUND_A_TRACK + len(track) for track in tracks)


def _runs_backward(show: LiveGame, seats: Sequence[int]) -> Iterator[tuple[int, list[list[Frame]]]]:
    """Runs of steps, the last first: a run's first step, and its frames for the board and seats.

    It stops where the history has left a step out.
    """
    steps: list[list[Frame]] = []
    items = 0
    while True:
        step = show.steps
        steps.append(frames := _frames(show, seats))
        items += sum(sum(frame.counts()) + len(str(frame.fields)) // 4 for frame in frames)
        show.history.move(-1)
        is_first = show.steps != step - 1
        if is_first or items > _CHUNK_ITEMS:
            yield step, [list(track) for track in zip(*reversed(steps), strict=True)]
            steps, items = [], 0
        if is_first:
            return


def _frames(show: LiveGame, seats: Sequence[int]) -> list[Frame]:
    """The shown step: a frame for the board, and one for each of these seats."""
    shot = show.plain_shot()
    scene, deaths = shot.scene, empty_like(shot.scene)
    show.draw_deaths(deaths)
    fields = {
        "field": [*map(float, scene.size), float(scene.margin), bool(scene.chequered)],
        "status": _lines(scene.status),
        "labels": _labels(scene) + _labels(deaths),
        "names": [name[-_MOST_LETTERS:] for name in shot.names],
        "when": shot.when,
        "event": shot.event[:_MOST_LETTERS],
        "notes": _lines(shot.notes),
    }
    board = _frame(scene, deaths, fields)
    return [board, *(_thoughts(show, seat, scene) for seat in seats)]


def _thoughts(show: LiveGame, seat: int, board: Scene) -> Frame:
    scene, ring = empty_like(board), empty_like(board)
    bars, notes = show.draw_thoughts(scene, seat)
    show.draw_ring(ring, seat)
    if show.lacks_drawing(seat):
        notes.append(Words(NOT_KEPT, DIM))
    charts = [
        [
            each.title[:_MOST_LETTERS],
            [
                [row.name[:_MOST_LETTERS], row.figure, round(100 * row.zero), round(100 * row.end)]
                for row in rows_of(each)[:_MOST_PANEL_ROWS]
            ],
        ]
        for each in bars[:_MOST_PANEL_ROWS]
    ]
    return _frame(scene, ring, {"labels": _labels(scene), "bars": charts, "notes": _lines(notes)})


def _has_thoughts(frame: Frame) -> bool:
    floor, main, _ring = frame.layers
    return bool(floor or main) or any(frame.fields.values())


def _frame(scene: Scene, on_top: Scene, fields: dict[str, object]) -> Frame:
    floor = scene.below.shapes if scene.below else []
    return Frame([floor, scene.shapes, on_top.shapes], unit_for(scene), fields)


def _lines(lines: Sequence[Words]) -> list[list[str]]:
    return [_words(words) for words in lines[:_MOST_PANEL_ROWS] if words.text]


def _labels(scene: Scene) -> list[list[object]]:
    """Each label's text, colour, x and y. JSON has no numbers but finite ones."""
    unit = unit_for(scene)
    return [
        [*_words(words), *(round(min(max(float(x) / unit, -_FAR), _FAR)) for x in point)]
        for point, words in scene.labels
        if np.isfinite(point).all()
    ]


def _words(words: Words) -> list[str]:
    return [words.text[:_MOST_LETTERS], css_colour(words.colour)]
