"""The panel's web server. It talks to the player on its standard streams."""

import asyncio
import json
import os
import socket
import sys
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aiohttp import web

from sideman.files import MEGABYTE
from sideman.music.meter import FASTEST, SLOWEST
from sideman.panel import drafts
from sideman.panel.process import take_standard_input
from sideman.panel.relay import Relay

if TYPE_CHECKING:
    from sideman.panel.calls import Calls

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

_PAGE = Path(__file__).with_name("page")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_LARGEST_CALL = 28 * MEGABYTE  # the largest file that Sideman reads, in base 64
_SWITCH_INTERVAL = 0.001  # seconds for which a worker may keep the relay from a note
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_output_lock = threading.Lock()


def _tell_player(command: Any) -> None:
    with _output_lock:
        print(json.dumps(command), flush=True)


class Server:
    def __init__(self, port: int, loop: asyncio.AbstractEventLoop) -> None:
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
        self._loop = loop
        self._relay = Relay(_tell_player, self._note_tempo)
        # Each has a thread of its own, so that it keeps its order and waits for nothing slow.
        self._stage_worker, self._draft_worker = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._loaded_calls: Calls | None = None
        self._loading = threading.Lock()

    def application(self) -> web.Application:
        application = web.Application(middlewares=[self._guard], client_max_size=_LARGEST_CALL)
        application.router.add_get("/socket", self._relay.serve_page)
        application.router.add_post("/call", self._call)
        application.router.add_post("/drafts", self._drafts)
        application.router.add_get("/{name:[a-z./-]*}", self._file)
        return application

    def from_player(self, line: dict[str, Any]) -> None:
        """Called on the thread that reads the pipe."""
        if packed := line.get("packed_tune"):
            self._update_stage(lambda: self._calls.tune_on_stage(packed))
        elif hooks := line.get("packed_hooks"):
            self._update_stage(lambda: self._calls.hooks.described(hooks))
        else:
            self._loop.call_soon_threadsafe(self._relay.broadcast, line)

    def finish_drafts(self) -> None:
        self._draft_worker.shutdown()

    @property
    def _calls(self) -> "Calls":
        """Its imports would compete with the player's start, so they wait until a page is open."""
        with self._loading:  # a page's first requests come on several threads at once
            if not self._loaded_calls:
                from sideman.panel.calls import Calls

                self._loaded_calls = Calls(self._relay.state, _tell_player)
            return self._loaded_calls

    def _note_tempo(self, tempo: float) -> None:
        if SLOWEST <= tempo <= FASTEST:
            self._update_stage(lambda: self._calls.tempo_on_stage(tempo))

    def _update_stage(self, work_out_news: Callable[[], dict[str, Any]]) -> None:
        def update() -> None:
            self._loop.call_soon_threadsafe(self._relay.broadcast, {"state": work_out_news()})

        self._stage_worker.submit(update)

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Any site that the player visits can aim a browser here, by name or by rebinding its own."""
        host = request.headers.get("Host")
        if host not in self._hosts or request.headers.get("Origin") not in (None, f"http://{host}"):
            raise web.HTTPForbidden(text="The panel answers only its own page.")
        return await handler(request)

    async def _file(self, request: web.Request) -> web.Response:
        paths = [path for path in _PAGE.rglob("*") if path.suffix in _TYPES]
        files = {path.relative_to(_PAGE).as_posix(): path for path in paths}
        if not (path := files.get(request.match_info["name"] or "index.html")):
            raise web.HTTPNotFound
        kind = _TYPES[path.suffix]
        return web.Response(
            body=path.read_bytes(), content_type=kind, charset="utf-8", headers=_HEADERS
        )

    async def _call(self, request: web.Request) -> web.Response:
        return await self._respond(request, lambda call: self._calls.answer(call), None)

    async def _drafts(self, request: web.Request) -> web.Response:
        return await self._respond(request, drafts.answer, self._draft_worker)

    async def _respond(
        self, request: web.Request, answer: Callable[[Any], Any], worker: ThreadPoolExecutor | None
    ) -> web.Response:
        try:
            reply = await self._loop.run_in_executor(worker, answer, await request.json())
        except (ValueError, RecursionError):
            raise web.HTTPBadRequest from None
        if isinstance(reply, bytes):
            kind = "application/octet-stream"
            return web.Response(body=reply, content_type=kind, headers=_HEADERS)
        return web.json_response(reply, headers=_HEADERS)


def serve(listener: socket.socket) -> None:
    """Serve until the player closes our standard input."""
    pipe = take_standard_input()
    sys.setswitchinterval(_SWITCH_INTERVAL)
    loop = asyncio.new_event_loop()
    server = Server(listener.getsockname()[1], loop)

    def read() -> None:
        with suppress(ValueError):  # a killed player may leave half a line
            for line in pipe:
                server.from_player(json.loads(line))
        server.finish_drafts()
        os._exit(0)

    threading.Thread(target=read, daemon=True).start()
    web.run_app(server.application(), sock=listener, loop=loop, print=None, access_log=None)
