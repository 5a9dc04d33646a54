"""Who may ask. Any site that the user has open can send requests to 127.0.0.1, and so can the machine's other users."""

from secrets import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

ADDRESS = "127.0.0.1"
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # The address holds the token.
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Guard:
    """The token stands in every address, since a cookie would also go to the other ports of this machine."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app = app
        self._token = token.encode()
        # Browsers leave out the usual port.
        self._hosts = [f"{name}:{port}" if port != 80 else name for name in (ADDRESS, "localhost")]

    def _objection(self, request: HTTPConnection) -> str | None:
        host = request.headers.get("host", "").lower()
        if host not in self._hosts:
            return f"The workbench answers only as {' or '.join(self._hosts)}."
        if any(origin != f"http://{host}" for origin in request.headers.getlist("origin")):
            return "The workbench answers only its own page."
        if not compare_digest(request.query_params.get("token", "").encode(), self._token):
            return "The token is missing or out of date. Open the whole address that `graphsim serve` printed."
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        objection = self._objection(HTTPConnection(scope))
        responder = JSONResponse({"error": objection}, 403) if objection else self._app
        await responder(scope, receive, send_with_headers)
