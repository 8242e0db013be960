"""Serves the page and its data."""

import ipaddress
import json
import socket
from collections.abc import Awaitable, Callable
from functools import cache
from pathlib import Path
from typing import Any

import uvicorn
from pydantic import TypeAdapter, ValidationError, validate_call
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from evolve.api.run import Run
from evolve.config import DEFAULT_DATABASE
from evolve.errors import EvolveError, UsageError
from evolve.store import Store
from evolve.store.browsing import Search
from evolve.web import views
from evolve.web.guard import Guard
from evolve.web.page import page

USUAL_PORT = 8642
_COMMANDS = ("hint", "add_blocks", "ban", "pause", "unpause", "budget")  # `add` would read a path
_MOST_BODY_BYTES = 16 * 2**20
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",  # the page states the rest itself
    "X-Content-Type-Options": "nosniff",
}


class Dashboard:
    """It listens from the moment that it is made, and answers once it is told to `serve`."""

    def __init__(self, database: str | Path, host: str, port: int | None) -> None:
        self._database = database
        self._store = cache(lambda: Store(database))
        if not self._awaits_a_first_run():
            self._store()
        self._socket = _listen(host, port)
        address, port = self._socket.getsockname()[:2]
        ip = ipaddress.ip_address(address)
        self._guard = Guard(f"[{ip}]" if ip.version == 6 else address, ip.is_loopback)
        shown = socket.gethostname() if ip.is_unspecified else self._guard.address
        self.url = f"http://{shown}:{port}/#token={self._guard.token}"
        routes = [
            Route("/", self._guarded(lambda *_: HTMLResponse(page()))),
            Route("/api/runs", self._guarded(self._runs)),
            Route("/api/{run:int}/steer/{kind}", self._guarded(self._steer), methods=["POST"]),
            Route("/api/{run:int}/{view}", self._guarded(self._view)),
            Route("/api/{run:int}/{view}/{name}", self._guarded(self._view)),
        ]
        config = uvicorn.Config(Starlette(routes=routes), log_level="warning", lifespan="off")
        self.server = uvicorn.Server(config)

    def serve(self) -> None:
        with self._socket:
            self.server.run([self._socket])

    def _awaits_a_first_run(self) -> bool:
        return self._database == DEFAULT_DATABASE and not Path(self._database).exists()

    def _guarded(
        self, handler: Callable[[Request, bytes], Response]
    ) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            try:
                self._guard.check(request)
                response = await run_in_threadpool(handler, request, await _body(request))
            except HTTPException as error:
                response = _json({"error": error.detail}, error.status_code)
            except ValidationError as error:
                problem = error.errors()[0]
                place = ".".join(map(str, problem["loc"])) or "The request"
                response = _json({"error": f"{place}: {problem['msg']}."}, 400)
            except EvolveError as error:
                response = _json({"error": str(error)}, 400 if error.exit_status == 2 else 503)
            response.headers.update(_HEADERS)
            return response

        return endpoint

    def _runs(self, *_: object) -> Response:
        if self._awaits_a_first_run():
            return _json([])
        with (store := self._store()).explaining():
            return _json([views.summary(Run(store, each.id)) for each in store.runs()])

    def _view(self, request: Request, _: bytes) -> Response:
        view, name = request.path_params["view"], request.path_params.get("name")
        with (store := self._store()).explaining():
            run = Run(store, request.path_params["run"])
            if name and view in views.NAMED:
                return _json(views.NAMED[view](run, name))
            if view in views.SEARCHED:
                search = TypeAdapter(Search).validate_python(dict(request.query_params))
                return _json(views.SEARCHED[view](run, search))
            if view in views.WHOLE:
                return _json(views.WHOLE[view](run))
        raise HTTPException(404, f"There is no view {view}.")

    def _steer(self, request: Request, body: bytes) -> Response:
        details = TypeAdapter(dict[str, Any]).validate_json(body)
        with (store := self._store()).explaining():
            run = Run(store, request.path_params["run"])
            if (kind := request.path_params["kind"]) not in _COMMANDS:
                raise HTTPException(404, f"There is no command {kind}.")
            return _json(vars(validate_call(getattr(run.steer, kind))(**details)))


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, USUAL_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None:
            return _listen(host, 0)
        cause = str(error.strerror).partition(" (")[0]
        raise UsageError(
            f"Cannot listen on {host}, port {port}: {cause}. Pass another --host or --port."
        ) from None


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > _MOST_BODY_BYTES:
            raise HTTPException(413, f"A request may have {_MOST_BODY_BYTES >> 20} MB.")
    return bytes(body)


def _json(data: object, status: int = 200) -> Response:
    return Response(json.dumps(data), status, media_type="application/json")
