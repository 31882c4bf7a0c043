"""A small HTTP server whose responses come from two callbacks, so it exposes no file system."""

import mimetypes
import ssl
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

import msgspec

from ..errors import InputError, NearvoiceError, format_error

LOOPBACK = "127.0.0.1"
MAX_BODY_BYTES = 10_000
_MIME_TYPES = mimetypes.MimeTypes()  # Python's own table: the system's can be wrong for scripts
_MIME_TYPES.add_type("application/manifest+json", ".webmanifest")


class Server(ThreadingHTTPServer):
    """A threaded HTTP server.

    If a callback returns None, the status is 404. If it raises `InputError`, the status is 400 and
    the body is the message.

    Parameters
    ----------
    get
        Given a URL path without its leading slash, returns the content. A path that ends in a
        slash has "index.html" appended.
    post
        Given a URL path and a JSON body, returns JSON.
    host, port
        The address to bind. Port 0 picks a free one.
    tls
        Serve HTTPS with this context.

    Attributes
    ----------
    url : str
        The root URL.

    Raises
    ------
    NearvoiceError
        If the address cannot be bound.
    """

    def __init__(
        self,
        get: Callable[[str], bytes | None],
        post: Callable[[str, bytes], bytes | None] = lambda name, body: None,
        host: str = LOOPBACK,
        port: int = 0,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        try:
            super().__init__((host, port), _RequestHandler)
        except OSError as error:
            raise NearvoiceError(
                f"cannot serve on {host}:{port}: {format_error(error)}. Try another --port"
            ) from None
        if tls:  # the handshake runs on the connection's thread, so a stalled one blocks no other
            self.socket = tls.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )
        self.get = get
        self.post = post
        self.allowed_hosts = {host, "localhost"}
        self.url = f"{'https' if tls else 'http'}://{host}:{self.server_port}/"


def decode_request[T](body: bytes, request_type: type[T]) -> T:
    """Decode a JSON `body` as `request_type`. Raises `InputError` if it does not match."""
    try:
        return msgspec.json.decode(body, type=request_type)
    except msgspec.DecodeError as error:
        raise InputError(f"invalid request: {error}") from None


class _RequestHandler(BaseHTTPRequestHandler):
    server: Server
    timeout = 20

    def handle(self) -> None:
        with suppress(OSError):  # browsers disconnect, especially on an untrusted certificate
            super().handle()

    def do_GET(self) -> None:
        path = urlsplit(self.path).path
        name = f"{path[1:]}index.html" if path.endswith("/") else path[1:]
        self._respond(name, lambda: self.server.get(name))

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        # A cross-origin request of this content type needs a CORS preflight, which always fails.
        if (
            self.headers.get_content_type() != "application/json"
            or not length.isdecimal()
            or int(length) > MAX_BODY_BYTES
        ):
            self.send_error(HTTPStatus.BAD_REQUEST)
        else:
            body = self.rfile.read(int(length))
            self._respond("reply.json", lambda: self.server.post(self.path[1:], body))

    def _respond(self, name: str, get_content: Callable[[], bytes | None]) -> None:
        """Send the result of `get_content`, with the MIME type of the file name `name`."""
        if self.headers.get("Host", "").rsplit(":", 1)[0] not in self.server.allowed_hosts:
            self.send_error(HTTPStatus.FORBIDDEN)  # prevents DNS rebinding
            return
        status = HTTPStatus.OK
        try:
            content = get_content()
        except (NearvoiceError, OSError) as error:
            is_client_error = isinstance(error, InputError)
            status = HTTPStatus.BAD_REQUEST if is_client_error else HTTPStatus.INTERNAL_SERVER_ERROR
            name = "error.txt"
            content = format_error(error).encode(errors="replace")
        if content is None:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        content_type = _MIME_TYPES.guess_type(name)[0] or "application/octet-stream"
        if content_type.startswith("text/"):
            content_type += "; charset=utf-8"
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Cache-Control", "no-cache")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *arguments: Any) -> None:
        """Disable the access log."""
