"""Serving a page on this machine, to the browser that was given its address and to no other site.

A page from elsewhere can still send requests here, by naming this port or by pointing a name of
its own at this machine. The first shows in Origin and the second in Host.
"""

import errno
import ipaddress
import socket
import threading
import webbrowser
from collections.abc import Awaitable, Callable

import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse

from waysay.errors import WaysayError
from waysay.viewer.pictures import Views

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 2**17
"""Room for the longest directions, with every character escaped."""
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def new_app(page: str, views: Views | None = None, host: str = LOOPBACK) -> FastAPI:
    """An app that shows `page` at its root, and answers only to the name `host`."""
    # FastAPI's own documentation pages would load their scripts from the internet.
    app = FastAPI(openapi_url=None)
    names = {LOOPBACK, "localhost"} if host in (LOOPBACK, "localhost") else {host.lower()}

    @app.middleware("http")
    async def guard(request: Request, go_on: Callable[[Request], Awaitable[Response]]) -> Response:
        response = _refusal(request, names) or await go_on(request)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(WaysayError)
    def explain(request: Request, error: WaysayError) -> Response:
        return _problem(400, str(error))

    @app.exception_handler(RequestValidationError)
    def explain_field(request: Request, error: RequestValidationError) -> Response:
        problem = error.errors()[0]
        return _problem(422, f"{problem['loc'][-1]}: {problem['msg']}.")

    @app.get("/")
    def root() -> Response:
        return HTMLResponse(page)

    @app.get("/views/{node}/{heading}")
    def view(node: int, heading: int) -> Response:
        if views is None or node not in views.files:
            raise HTTPException(404, "There is no panorama here.")
        return Response(views.jpeg(node, heading % 360), media_type="image/jpeg")

    return app


def _refusal(request: Request, names: set[str]) -> Response | None:
    host, length = request.headers.get("host", ""), request.headers.get("content-length", "0")
    if host.rsplit(":", 1)[0].lower() not in names:
        return _problem(403, f"This server answers only to {' and '.join(sorted(names))}.")
    if request.headers.get("origin", f"http://{host}") != f"http://{host}":
        return _problem(403, "This server answers only its own pages.")
    if "transfer-encoding" in request.headers:
        return _problem(411, "A request must state its length.")
    if int(length) > MAX_REQUEST_BYTES:
        return _problem(413, f"That is too long: the limit is {MAX_REQUEST_BYTES:,} bytes.")
    return None


def _problem(status: int, message: str) -> Response:
    # A file's name need not be valid Unicode.
    return JSONResponse({"detail": message.encode(errors="replace").decode()}, status)


def listen(port: int, host: str = LOOPBACK) -> socket.socket:
    """Claim the port, which callers do before any slow work. Port 0 takes a free one."""
    try:
        if ipaddress.ip_address(socket.gethostbyname(host)).is_unspecified:
            raise WaysayError(
                f"No browser can visit '{host}'. Give this machine's name or address."
            )
        listener = socket.create_server((host, port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise WaysayError(
                f"Port {port} is in use, perhaps by another waysay. "
                "Choose another with --port N, or any free one with --port 0."
            ) from None
        raise WaysayError(f"Cannot listen at {host}, port {port}: {error.strerror}.") from None
    # asyncio sets this only on sockets of its own making. Without it, the body of each reply
    # waits 40 ms for the headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket, host: str = LOOPBACK) -> str:
    return f"http://{host}:{listener.getsockname()[1]}/"


def server_for(app: FastAPI) -> uvicorn.Server:
    settings = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=2)
    return uvicorn.Server(settings)


def serve(app: FastAPI, listener: socket.socket, open_at: str | None = None) -> None:
    """Serve until interrupted, after opening a browser at `open_at`."""
    if open_at:
        # A browser that runs in the terminal does not return until it is closed.
        threading.Thread(target=webbrowser.open, args=[open_at], daemon=True).start()
    server_for(app).run([listener])
