import contextlib
import io
import json
import logging
import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis.internal.conjecture import providers

from graphsim.cli import main
from graphsim.loaders.hashes import file_hashes
from graphsim.model.build import build_model
from graphsim.portable import with_files_named

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=12,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.explicit, Phase.generate],  # Shrinking a whole simulation takes minutes.
)
settings.register_profile("thorough", settings.get_profile("quick"), derandomize=False, max_examples=200)
settings.load_profile("quick")
# It would draw on the constants of whichever modules are imported by then, so that examples vary with the tests' order.
providers._get_local_constants = lambda: providers._local_constants
_builds = {}


@pytest.fixture
def shared_builds(monkeypatch):
    """Runs never change a model, so files and settings that an earlier test has built are not built again."""

    def build_once(inputs, findings):
        if not inputs.files or len(inputs.transport.lines) < 1000:
            return build_model(inputs, findings)
        key = repr((sorted(file_hashes(inputs.files).items()), with_files_named(inputs.settings, os.path.basename)))
        if key not in _builds:
            _builds[key] = build_model(inputs, findings)
        findings.items[:] = _builds[key].findings
        return replace(_builds[key], settings=inputs.settings)

    monkeypatch.setattr("graphsim.api.loading.build_model", build_once)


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
