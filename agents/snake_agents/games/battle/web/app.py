"""A bot's routes."""

import json
import re
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus
from time import perf_counter
from typing import Any

from snake_agents.base.listening import GuardedProtocol
from snake_agents.base.warn_once import WarnOnce
from snake_agents.games.battle.web.host import MoveRequest
from snake_agents.games.battle.web.mirror import safe_move
from snake_agents.games.battle.web.odd_requests import simple_move, tidied
from snake_agents.games.battle.web.workers import Workers
from snake_env.support import checks
from snake_env.support.checks import BadInput, BadValue
from snake_env.support.extras import needs_extra

with needs_extra("serve"):
    from starlette.applications import Starlette
    from starlette.requests import ClientDisconnect, Request
    from starlette.responses import JSONResponse, Response
    from starlette.routing import Route

#: In milliseconds. A longer timeout counts as the longest.
USUAL_TIMEOUT, LONGEST_TIMEOUT = 500, 60_000
#: The share of a timeout that is usually left to the network, and the most that may be.
_MARGIN, _MOST_MARGIN = 0.2, 0.9
_ABOUT = ("author", "color", "head", "tail", "version")
_MOST_LETTERS = 300


class Protocol(GuardedProtocol):
    most_bytes, longest_reply = 2**20, LONGEST_TIMEOUT / 1000
    refusal = (HTTPStatus.BAD_REQUEST, "error")


def details_of(about: Mapping[str, str]) -> dict[str, str]:
    """The reply to `GET /`."""
    for key in about:
        checks.choice("a key of --about", key, _ABOUT)
    if not re.fullmatch("#[0-9a-fA-F]{6}", color := about.get("color", "#00b282")):
        raise BadValue(f"a color is written like #ff8800, not {color!r}")
    return {"apiversion": "1", "color": color, **about}


def new_app(workers: Workers, details: Mapping[str, str], margin: float | None) -> Starlette:
    warn_once = WarnOnce()

    def warn(outcome: str, error: BadInput) -> None:
        """Log a fault once. Those that differ only in their numbers and values count as one."""
        reason = ascii(str(error)[:_MOST_LETTERS])[1:-1].replace("\\'", "'")
        kind = re.sub(r"-?\d+|(, not|:) .*", "", reason)
        warn_once((outcome, kind), f"{outcome}: {reason}")

    async def ask(method: str, sent: object, began: float) -> str:
        request = tidied(sent)
        try:
            safe, timeout, key = safe_move(request), _timeout_of(request), _key_of(request)
        except BadInput as error:
            if (simple := simple_move(request)) is None:
                raise
            warn("The agent cannot be shown a position, so a simple move is played", error)
            return simple
        held_back = _MARGIN * timeout if margin is None else min(margin, _MOST_MARGIN * timeout)
        query = MoveRequest(key, request, timeout, began + timeout - held_back)
        return await workers.ask(method, query) or safe

    async def start(request: object, began: float) -> dict[str, str]:
        await ask("start", request, began)
        return {}

    async def move(request: object, began: float) -> dict[str, str]:
        return {"move": await ask("move", request, began)}

    async def end(request: object, began: float) -> dict[str, str]:
        workers.forget(_key_of(request))
        return {}

    async def introduce(request: Request) -> Response:
        return JSONResponse(details)

    routes = [_route(answer, warn) for answer in (start, move, end)]
    return Starlette(routes=[Route("/", introduce), *routes])


def _route(
    answer: Callable[[object, float], Awaitable[dict[str, str]]],
    warn: Callable[[str, BadInput], None],
) -> Route:
    async def endpoint(request: Request) -> Response:
        began = perf_counter()
        try:
            return JSONResponse(await answer(_parsed(await request.body()), began))
        except ClientDisconnect:
            return Response(status_code=HTTPStatus.BAD_REQUEST)
        except BadInput as error:
            warn("A request was refused", error)
            # Not JSONResponse, which cannot write half a surrogate pair.
            body = json.dumps({"error": str(error)[:_MOST_LETTERS]})
            return Response(body, HTTPStatus.BAD_REQUEST, media_type="application/json")

    return Route(f"/{answer.__name__}", endpoint, methods=["POST"])


def _parsed(body: bytes) -> object:
    try:
        return json.loads(body)
    except (ValueError, RecursionError) as error:
        raise BadValue(f"the request is not JSON: {error}") from None


def _key_of(request: Any) -> int:
    try:
        return hash(((request.get("game") or {}).get("id"), request["you"]["id"]))
    except (AttributeError, LookupError, TypeError):
        raise BadValue("game.id and you.id must be text") from None


def _timeout_of(request: Any) -> float:
    given = (request.get("game") or {}).get("timeout") or USUAL_TIMEOUT
    return min(checks.whole("game.timeout", given, 1), LONGEST_TIMEOUT) / 1000
