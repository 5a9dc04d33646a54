import contextlib
import io
import json
import logging
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

from graphsim.cli import main

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.explicit, Phase.generate],  # Shrinking a whole simulation takes minutes.
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared_data():
    """Other people's real files, which are read in place and never committed."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data sets are not beside this checkout, in ../shared/data")
    return folder


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    from browsers import launched  # The tests with the lowest releases have no Playwright.

    with launched(request.param) as opened:
        yield opened


@pytest.fixture
def in_parts(monkeypatch):
    """Small economies are stepped whole. This steps them as large ones are, row by row as they move."""
    monkeypatch.setattr("graphsim.engine.state.FEWEST_LINKS", 0)
    monkeypatch.setattr("graphsim.engine.state.LARGEST_PART", 1.0)


@pytest.fixture(params=["whole", "in_parts"])
def either_way(request):
    if request.param == "in_parts":
        request.getfixturevalue("in_parts")


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch):
    """Runs a command in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["graphsim", *map(str, arguments)])
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err), pytest.raises(SystemExit) as stop:
            main()
        logger = logging.getLogger("graphsim")
        logger.handlers.clear()
        logger.setLevel(logging.NOTSET)
        return Outcome(stop.value.code or 0, out.getvalue(), err.getvalue())

    return run
