import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from snake_env.battle.game import Battle
from snake_env.engine.batch import Batch

STEPS = {"up": (0, 1), "right": (1, 0), "down": (0, -1), "left": (-1, 0)}


def open_moves(request):
    board, head = request["board"], request["you"]["head"]
    taken = {(it["x"], it["y"]) for snake in board["snakes"] for it in snake["body"]}
    cells = {name: (head["x"] + x, head["y"] + y) for name, (x, y) in STEPS.items()}
    return [
        name
        for name, (x, y) in cells.items()
        if 0 <= x < board["width"] and 0 <= y < board["height"] and (x, y) not in taken
    ]


def first_open(request):
    return (*open_moves(request), "up")[0]


def game_of_greedy(seed=0, game_id="game", **options):
    """Each turn's request, for the first snake that is left."""
    game = Battle(**options)
    batch = Batch(game.with_params(solo=False, built_in=game.params.built_in | True), 1)
    batch.reset([seed])
    while True:
        view = batch.view(0)
        yield view.request(view.snakes[0].seat if view.snakes else 0, game_id)
        if batch.ended()[0]:
            return
        batch.step_steered()


def position(*bodies, size=7, game_id="game", turn=5, timeout=5000):
    """The first snake is asked."""
    snakes = [
        {"id": f"s{seat}", "health": 90, "body": [{"x": x, "y": y} for x, y in body]}
        for seat, body in enumerate(bodies)
    ]
    game = {"id": game_id, "timeout": timeout, "ruleset": {"name": "standard"}}
    board = {"height": size, "width": size, "food": [], "hazards": [], "snakes": snakes}
    return {"game": game, "turn": turn, "board": board, "you": snakes[0]}


class MockBot(ThreadingHTTPServer):
    """`answer` takes the handler and a move's request, and returns a reply or else writes one."""

    def __init__(self, answer=lambda handler, request: {"move": first_open(request)}):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.calls, self.url = answer, [], f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()

    def requests(self, path):
        return [request for it, request in self.calls if it.endswith(path)]

    def handle_error(self, request, address):
        pass  # a late reply finds the connection closed


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self):
        self.server.calls.append((self.path, None))
        self.reply(b'{"apiversion": "1"}')

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls.append((self.path, request))
        reply = self.server.answer(self, request) if self.path.endswith("/move") else {}
        if reply is not None:
            self.reply(json.dumps(reply).encode())

    def reply(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
