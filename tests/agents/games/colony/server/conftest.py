import json
import signal
import subprocess
import sys
from urllib.request import urlopen

import pytest


class Server:
    def __init__(self, log):
        command = "-m snake_agents serve --port 0 --tick 0.06 --house random --house neural"
        command += " --set size=30,40 --set colonies=24 --set mass=600 --set max_snakes=2"
        self.log = log
        with log.open("w") as errors:
            self.process = subprocess.Popen(
                [sys.executable, *command.split()], stdout=subprocess.PIPE, stderr=errors, text=True
            )
        self.url = self.process.stdout.readline().split()[-1]
        self.port = int(self.url.strip("/").rpartition(":")[2])

    def get(self, path):
        with urlopen(self.url + path, timeout=10) as response:
            return json.load(response)

    def cells_of(self, name):
        return next(
            (bot["cells"] for bot in self.get("board")["ranking"] if bot["name"] == name), 0
        )


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("server") / "log")
    yield server
    server.process.send_signal(signal.SIGINT)
    output, _ = server.process.communicate(timeout=20)
    assert output + server.log.read_text() == ""  # no error, and no session
