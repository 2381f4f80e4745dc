"""The server's routes and its clock."""

import asyncio
import contextlib
import ipaddress
import json
import secrets
import time
from collections.abc import AsyncIterator, Callable
from http import HTTPStatus
from pathlib import Path

from snake_agents.base.listening import GuardedProtocol
from snake_agents.games.colony.server.host import ColonyHost, Refusal
from snake_env.support.extras import needs_extra

with needs_extra("serve"):
    from starlette.applications import Starlette
    from starlette.exceptions import HTTPException
    from starlette.requests import Request
    from starlette.responses import FileResponse, JSONResponse, Response
    from starlette.routing import Route

_HEADERS = {"Cache-Control": "no-store"}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
}
_PAGES = {"/": "page.html", "/page.js": "page.js", "/page.css": "page.css"}
#: Not guessed, since on Windows the guess comes from the registry, which other programs spoil.
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}


class Protocol(GuardedProtocol):
    most_bytes, refusal = 8192, (HTTPStatus.OK, "answer")


class Clock:
    """Ticks the game every `period` seconds."""

    def __init__(self, host: ColonyHost, period: float) -> None:
        self._host, self._period, self._due = host, period, time.monotonic() + period
        self.worst_delay = 0.0

    def tick_if_due(self) -> None:
        """Requests call this too, so that a queue of them cannot hold a tick back."""
        delay = time.monotonic() - self._due
        if delay >= 0:
            self.worst_delay = max(self.worst_delay, delay)
            self._due += self._period * (1 + delay // self._period)  # missed ticks are not made up
            self._host.tick()

    async def run(self) -> None:
        self._due = time.monotonic() + self._period
        while True:
            await asyncio.sleep(self._due - time.monotonic())
            self.tick_if_due()


def new_app(host: ColonyHost, period: float, per_address: int) -> Starlette:
    clock = Clock(host, period)
    run = secrets.token_hex(4)  # by which the page knows of a restart

    def answer(request: Request) -> str:
        query, address = request.query_params, request.client and request.client.host
        name = query.get("user", "")
        if session := query.get("session"):
            return host.poll(name, session, query.get("move", ""), query.get("energe") == "exact")
        is_local = address is None or ipaddress.ip_address(address).is_loopback
        if not is_local and host.bots_from(address) >= per_address:
            raise Refusal(f"One address may have {per_address} bots.")
        return host.sign_up(name, address)

    def press(request: Request) -> str:
        query = request.query_params
        name, session, keys = query.get("user", ""), query.get("session", ""), query.get("keys", "")
        host.press(name, session, keys, query.get("hidden") == "true")
        return json.dumps({"playing": True})

    def leave(request: Request) -> str:
        host.leave(request.query_params.get("user", ""), request.query_params.get("session", ""))
        return json.dumps({"playing": False})

    def board(request: Request) -> str:
        return host.page_data(run=run, period=period, worst_delay=round(clock.worst_delay, 4))

    def json_route(path: str, reply_to: Callable[[Request], str]) -> Route:
        async def endpoint(request: Request) -> Response:
            clock.tick_if_due()
            try:
                return Response(reply_to(request), headers=_HEADERS, media_type="application/json")
            except Refusal as refusal:  # with status 200, or many clients would not read the body
                return JSONResponse({"answer": str(refusal)}, headers=_HEADERS)

        return Route(path, endpoint)

    async def page(request: Request) -> Response:
        path = Path(__file__).with_name(_PAGES[request.scope["path"]])
        return FileResponse(path, headers=_PAGE_HEADERS, media_type=_MEDIA_TYPES[path.suffix])

    async def refuse(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        return JSONResponse({"answer": f"{error.detail}. Bots GET /game/."}, error.status_code)

    @contextlib.asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        ticking = asyncio.create_task(clock.run())
        yield
        ticking.cancel()

    replies = {"/game/": answer, "/game": answer, "/keys": press, "/leave": leave, "/board": board}
    routes = [json_route(*pair) for pair in replies.items()]
    routes += [Route(path, page) for path in _PAGES]
    app = Starlette(routes=routes, exception_handlers={HTTPException: refuse}, lifespan=lifespan)
    app.router.redirect_slashes = False  # a redirect would repeat the session
    return app
