"""Decides who sees a page."""

import asyncio
import base64
import secrets
from contextlib import suppress

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK_NAMES = ("localhost", "[::1]")
_AFTER_A_WRONG_PASSWORD_S = 0.5
_HEADERS = {
    # Plotly writes styles of its own.
    "content-security-policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


class Guard:
    """With no password, the page listens on loopback, and other sites' scripts are the danger."""

    def __init__(self, app: ASGIApp, password: str | None) -> None:
        self._app = app
        self._password = password
        self._one_guess_at_a_time = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        refusal = await self._refusal(scope["method"], Headers(scope=scope))
        await (refusal or self._app)(scope, receive, with_headers)

    async def _refusal(self, method: str, headers: Headers) -> Response | None:
        if _is_from_another_site(method, headers):
            return PlainTextResponse("Other sites may only link here.", 403)
        if self._password is None:
            # Any site can point a name of its own at this machine.
            if _names_loopback(headers.get("host", "")):
                return None
            return PlainTextResponse(
                "Use 127.0.0.1 or localhost, or set AIRFED_HTTP_PASSWORD.", 403
            )
        if (given := _password_in(headers)) is not None:
            async with self._one_guess_at_a_time:
                if secrets.compare_digest(given, self._password.encode()):
                    return None
                await asyncio.sleep(_AFTER_A_WRONG_PASSWORD_S)
        asking = {"www-authenticate": 'Basic realm="airfed", charset="UTF-8"'}
        return PlainTextResponse("Give the password, with any user name.", 401, asking)


def _is_from_another_site(method: str, headers: Headers) -> bool:
    if method in ("GET", "HEAD") and headers.get("sec-fetch-mode", "navigate") == "navigate":
        return False
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("//")[2] != headers.get("host")


def _names_loopback(host: str) -> bool:
    name = host.lower() if host.endswith("]") else host.lower().rsplit(":", 1)[0]
    return name in _LOOPBACK_NAMES or (name.startswith("127.") and name.replace(".", "").isdigit())


def _password_in(headers: Headers) -> bytes | None:
    scheme, _, encoded = headers.get("authorization", "").partition(" ")
    with suppress(ValueError):
        if scheme.lower() == "basic":
            return base64.b64decode(encoded).partition(b":")[2]
    return None
