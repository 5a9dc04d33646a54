"""The addresses that the workbench answers. None of them leads to a file: the page and the downloads are in memory."""

import asyncio
import mimetypes
from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from graphsim.errors import LimitError, listing
from graphsim.workbench.jobs import Job, Jobs
from graphsim.workbench.questions import QUESTIONS, Question

MOST_BYTES = 1_000_000
_PATIENCE_SECONDS = 0.3  # How long a request waits for its job, before it reports progress instead.


async def _question(request: Request) -> Question:
    too_large = HTTPException(413, f"A request may have at most {MOST_BYTES:,} bytes.")
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MOST_BYTES:
            raise too_large
    try:
        return QUESTIONS.validate_json(body)
    except ValidationError as error:
        problems = [
            ": ".join(filter(None, [".".join(map(str, one["loc"][1:])), one["msg"].removeprefix("Value error, ")]))
            for one in error.errors()
        ]
        raise HTTPException(400, listing(problems, 3)) from None


async def _status(job: Job) -> Response:
    if not job.ended:
        await asyncio.wait([asyncio.wrap_future(job.future)], timeout=_PATIENCE_SECONDS)
    return JSONResponse(job.status())


def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    return JSONResponse({"error": str(error)}, 429 if isinstance(error, LimitError) else 400)


def application(page: str, answer: Callable[[Question, Job], Any], jobs: Jobs) -> Starlette:
    """Only the event loop touches `jobs`, which therefore needs no lock."""

    def job_of(request: Request) -> Job:
        if job := jobs.get(request.path_params["id"]):
            return job
        raise HTTPException(404, "There is no such job, or no longer. Ask again.")

    async def show_page(_: Request) -> Response:
        return HTMLResponse(page)

    async def start(request: Request) -> Response:
        question = await _question(request)
        work = partial(answer, question)
        return await _status(jobs.start(question.model_dump_json(), work, long=question.ask == "rank"))

    async def follow(request: Request) -> Response:
        return await _status(job_of(request))

    async def cancel(request: Request) -> Response:
        job = job_of(request)
        if not job.ended:
            job.cancel.set()
        return await _status(job)

    async def download(request: Request) -> Response:
        name = request.path_params["name"]
        if (content := job_of(request).files.get(name)) is None:
            raise HTTPException(404, "The job has made no such file.")
        return Response(content, media_type=mimetypes.guess_type(name)[0] or "application/octet-stream")

    routes = [
        Route("/", show_page),
        Route("/jobs", start, methods=["POST"]),
        Route("/jobs/{id}", follow),
        Route("/jobs/{id}", cancel, methods=["DELETE"]),
        Route("/jobs/{id}/{name}", download),
    ]
    refusals = dict.fromkeys([HTTPException, LimitError, ClientDisconnect], _refusal)
    return Starlette(routes=routes, exception_handlers=refusals)
