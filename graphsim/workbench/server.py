"""Listening on this machine alone."""

import secrets
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

import uvicorn

from graphsim.errors import InputError
from graphsim.workbench.app import application
from graphsim.workbench.bench import Bench
from graphsim.workbench.guards import ADDRESS, Guard
from graphsim.workbench.jobs import Jobs
from graphsim.workbench.page import page_of

USUAL_PORT = 8765
"""A browser keeps a page's cases by its port, so the same one is taken where it is free."""


class Serving(NamedTuple):
    url: str
    server: uvicorn.Server
    """Run it on the listener. Requests wait until then."""


def listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(InputError):
            return listen(USUAL_PORT)
    try:
        return socket.create_server((ADDRESS, port or 0))
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise InputError(f"Cannot listen on port {port}: {reason}. Choose another, or give --port 0 for any.") from None


@contextmanager
def serving(bench: Bench, listener: socket.socket) -> Iterator[Serving]:
    """When the block ends, so does every job."""
    token = secrets.token_urlsafe(24)
    port = listener.getsockname()[1]
    with closing(bench), closing(Jobs()) as jobs:
        app = Guard(application(page_of(bench), bench.answer, jobs), token, port)
        jobs.start("warm up", bench.warm_up, long=True)
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            access_log=False,  # It would hold the token.
            log_config=None,
            timeout_graceful_shutdown=2,
        )
        yield Serving(f"http://{ADDRESS}:{port}/?token={token}", uvicorn.Server(config))
