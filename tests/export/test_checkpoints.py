"""A checkpoint is read whole, or is known to be damaged."""

import io

import numpy as np

import graphsim as gs
from graphsim.engine.snapshots import Snapshot
from graphsim.export.checkpoints import checkpoint_files, read_checkpoint, write_checkpoint


def test_any_flipped_bit_is_harmless_or_is_named(tmp_path, monkeypatch):
    snapshot = Snapshot({"step": 1, "added": []}, {"stock": np.arange(12.0)})
    write_checkpoint(snapshot, tmp_path)
    (path,) = checkpoint_files(tmp_path)
    whole, damaged = path.read_bytes(), 0
    for bit in range(8 * len(whole)):
        flipped = bytearray(whole)
        flipped[bit // 8] ^= 1 << bit % 8
        monkeypatch.setattr(type(path), "open", lambda *_, content=flipped: io.BytesIO(content))
        try:
            read = read_checkpoint(path)
        except gs.InputError as error:
            damaged += "step-0000001.npz is damaged" in str(error)
        else:
            assert (read.notes, read.arrays["stock"].tolist()) == (snapshot.notes, list(range(12)))
    assert damaged > 4 * len(whole)


def test_the_file_of_an_added_disruption_is_found_after_a_move(tmp_path):
    added = [{"within": {"path": str(tmp_path / "old" / "flood.gpkg")}}, {"within": None}]
    write_checkpoint(Snapshot({"step": 1, "added": added}, {}), tmp_path / "old" / "out")
    (path,) = checkpoint_files((tmp_path / "old").rename(tmp_path / "new") / "out")
    assert tmp_path.name.encode() not in path.read_bytes()
    assert read_checkpoint(path).notes["added"] == [
        {"within": {"path": str(tmp_path / "new" / "flood.gpkg")}},
        added[1],
    ]
