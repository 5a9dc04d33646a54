"""Writers that are killed, and readers that work beside writers."""

import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import psutil
import pytest
from stored_models import AWKWARD, CLOSURE, copy_of_store, source_model

import graphsim as gs
from graphsim.store import changes, folder
from graphsim.store.folder import sound_database


@pytest.fixture
def store(tmp_path):
    return copy_of_store(tmp_path)


def with_seed(seed):
    built = source_model()._built
    return gs.Model(replace(built, settings=built.settings.model_copy(update={"seed": seed})))


def contents(store):
    """Reads and checks every file."""
    manifest = folder.read_manifest(store)
    assert sound_database(store, manifest)
    return gs.load(store)._built.settings.seed, sorted(changes.read_results(store, manifest.results))


@pytest.mark.parametrize("change", ["build", "save"])
def test_the_store_is_whole_at_every_moment_of_a_change(store, tmp_path, monkeypatch, change):
    """A copy taken between two operations on files is what a kill at that moment would leave."""
    moments, copying = [], threading.Lock()

    def watched(operation):
        def copy_first(*arguments, **keys):
            if copying.acquire(blocking=False):
                moments.append(shutil.copytree(store, tmp_path / f"moment {len(moments)}"))
                copying.release()
            return operation(*arguments, **keys)

        return copy_first

    model = gs.load(store)
    with monkeypatch.context() as patch:
        for name in "mkdir", "fsync", "replace", "unlink", "rmdir":
            patch.setattr(os, name, watched(getattr(os, name)))
        with_seed(1).save(store, discard_results=True) if change == "build" else model.run(CLOSURE, save_as="new")
    old, new = (0, [AWKWARD]), (1, []) if change == "build" else (0, [AWKWARD, "new"])
    states = [contents(moment) for moment in moments]
    swap = states.index(new)
    assert swap > 5
    assert states == [old] * swap + [new] * (len(states) - swap)


_STALLED_BUILD = """
import sys, graphsim
from graphsim.store.folder import Writer

def stall(*_):
    print("about to commit", flush=True)
    sys.stdin.read()

Writer.commit = stall
graphsim.load(sys.argv[1]).save(sys.argv[1], discard_results=True)
"""


def test_a_killed_writer_blocks_nobody_and_is_cleared_away(store):
    command = [sys.executable, "-c", _STALLED_BUILD, store]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as writer:
        try:
            assert writer.stdout.readline() == "about to commit\n"
            assert gs.load(store).query("MATCH (r:Run) RETURN r.id AS id")["id"].tolist() == [AWKWARD]
        finally:
            writer.kill()
    assert (contents(store), len(list(store.glob("model-*")))) == ((0, [AWKWARD]), 2)
    with folder.writing(store):
        pass
    assert (contents(store), len(list(store.glob("model-*")))) == ((0, [AWKWARD]), 1)


def test_a_full_disk_leaves_the_earlier_store(store, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    before = sorted(store.rglob("*"))
    monkeypatch.setattr(changes, "write_database", full)
    with pytest.raises(gs.OutputError, match="No space left"):
        with_seed(1).save(store, discard_results=True)
    assert (contents(store), sorted(store.rglob("*"))) == ((0, [AWKWARD]), before)


def test_a_reader_that_is_overtaken_starts_again(store, monkeypatch):
    read = folder.Part.read

    def overtaken(part, place, name):
        if name == "links.parquet":
            monkeypatch.undo()
            with_seed(1).save(store, discard_results=True)
        return read(part, place, name)

    monkeypatch.setattr(folder.Part, "read", overtaken)
    assert gs.load(store)._built.settings.seed == 1


def test_readers_and_writers_at_once(store):
    model, done = gs.load(store), threading.Event()

    def read():
        seen = []
        while not seen or not done.wait(0.3):
            seen.append(gs.load(store).query("MATCH (:Firm)-[r:IN_RUN]->(:Run) RETURN count(r) AS n")["n"][0])
        return seen

    with ThreadPoolExecutor(5) as pool:
        readers = [pool.submit(read) for _ in range(2)]
        writers = [pool.submit(gs.load(store).run, CLOSURE, save_as=name) for name in "ab"]
        try:
            for writer in *writers, pool.submit(model.save, store):
                writer.result()
        finally:
            done.set()
        for seen in (reader.result() for reader in readers):
            assert set(seen) <= {4, 8, 12} and seen == sorted(seen)
    assert contents(store) == (0, [AWKWARD, "a", "b"])


def test_a_ranking_does_not_take_the_name_of_a_run(store):
    with pytest.raises(gs.InputError, match=r"holds a run called .* which a ranking cannot replace"):
        gs.load(store).criticality(save_as=AWKWARD, jobs=1)
    assert changes.read_results(store, folder.read_manifest(store).results)[AWKWARD].kind == "run"


def test_a_query_ends_with_the_command_that_asked(store):
    slow = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b RETURN sum(a * b % 7)"
    with psutil.Popen([sys.executable, "-m", "graphsim", "query", store, slow, "--timeout", "20"]) as command:
        while not any(file.path.endswith(".lbug") for child in command.children() for file in child.open_files()):
            assert command.poll() is None
            time.sleep(0.02)
        (query,) = command.children()
        command.kill()
    with suppress(psutil.NoSuchProcess):
        for _ in range(200):
            if query.status() == psutil.STATUS_ZOMBIE:
                return
            time.sleep(0.05)
        pytest.fail("The query went on alone.")
