"""Terminals, redirected output, read-only installations, and systems without the database engine."""

import io
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from small_models import REFERENCE
from stored_models import copy_of_store

import graphsim as gs
from graphsim.arrays import kernel
from graphsim.cli import main
from graphsim.cli.console import Console
from graphsim.findings import Finding, log_findings

NAME = "Quốc lộ 1"


def test_escape_codes_do_not_reach_the_terminal(capsys, caplog):
    name, spelled = "N1\x1b[2J\x9b\r", r"N1\x1b[2J\x9b\r"
    console = Console(False, False)
    console.say(name)
    console.table([name], [[name]])
    log_findings([Finding("warning", name)])
    out, err = capsys.readouterr()
    assert (out.count(spelled), err.count(spelled), str(gs.InputError(name))) == (3, 1, spelled)


@pytest.mark.parametrize(("options", "expected"), [([], rb"Qu\u1ed1c l\u1ed9 1"), (["--csv"], NAME.encode())])
def test_output_that_is_redirected_as_cp1252(tmp_path, monkeypatch, options, expected):
    words = ["graphsim", "query", str(copy_of_store(tmp_path)), "RETURN $name", "--param", f"name={NAME}", *options]
    monkeypatch.setattr(sys, "argv", words)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    with pytest.raises(SystemExit, match="0"):
        main()
    assert expected in sys.stdout.buffer.getvalue()


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    def refuse(_):
        raise PermissionError(13, "Read-only file system")

    monkeypatch.setattr("numba.core.caching._CacheLocator.ensure_cache_path", refuse)
    assert kernel(lambda number: 2 * number)(21) == 42


def test_only_queries_need_the_database_engine(cli, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "ladybug", None)
        model = gs.load(gs.load(REFERENCE / "model").save(tmp_path))
        model.run({"steps": 1}, save_as="calm")
        done = cli("query", tmp_path, "RETURN 1")
        assert (done.code, "Queries need the graph database engine" in done.err) == (1, True)
    assert model.query("MATCH (r:Run) RETURN r.id AS id")["id"].tolist() == ["calm"]


@pytest.mark.parametrize(
    ("system", "machine", "release", "installed"),
    [
        ("linux", "x86_64", "6.8.0-45-generic", True),
        ("linux", "ppc64le", "6.8.0-45-generic", False),
        ("darwin", "arm64", "23.6.0", False),
        ("darwin", "arm64", "24.0.0", True),
        ("darwin", "x86_64", "25.1.0", True),
        ("win32", "AMD64", "2022Server", True),
        ("win32", "ARM64", "11", False),
    ],
)
def test_the_engine_is_required_only_where_it_installs(system, machine, release, installed):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    (engine,) = (Requirement(text) for text in project["dependencies"] if text.startswith("ladybug"))
    place = {"sys_platform": system, "platform_machine": machine, "platform_release": release}
    assert engine.marker.evaluate(place | {"python_version": "3.12"}) == installed
