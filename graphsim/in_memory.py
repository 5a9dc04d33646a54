"""A DataFrame or GeoDataFrame in the place of a path."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakValueDictionary

if TYPE_CHECKING:
    from pathlib import PosixPath as _SystemPath
else:
    _SystemPath = type(Path())

_NAME = re.compile(r".* \(in memory, [0-9a-f]{12}\)")


class InMemory(_SystemPath):
    """A copy of a user's frame. It is a path, so that settings, messages and results name it as they name a file.

    The name holds the start of its hash, so two are equal only if their contents are.
    """

    frame: Any
    sha256: str

    @property
    def has_shapes(self) -> bool:
        return getattr(self.frame, "active_geometry_name", None) is not None

    def absolute(self) -> Self:
        return self

    def is_file(self, **_: bool) -> bool:
        return True

    def __reduce__(self) -> Any:
        return _named, (self.name, self.frame, self.sha256)


_alive: WeakValueDictionary[str, InMemory] = WeakValueDictionary()


def _named(name: str, frame: Any, sha256: str) -> InMemory:
    path = _alive.setdefault(name, InMemory(name))
    path.frame = frame
    path.sha256 = sha256
    return path


def is_frame(value: object) -> bool:
    """Without importing pandas, which a query does not need."""
    return hasattr(value, "iloc") and hasattr(value, "columns")


def was_in_memory(path: Path) -> bool:
    """Whether this is the name of a frame, as a store or a checkpoint keeps it."""
    return bool(_NAME.fullmatch(path.name))


def with_frames_as_paths(value: Any, key: str = "table") -> Any:
    """Plain settings with an `InMemory` for each frame, named after its key, and for each name of one that is alive."""
    if isinstance(value, Mapping):
        return {name: with_frames_as_paths(item, key if name == "path" else name) for name, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(with_frames_as_paths(item, key) for item in value)
    if is_frame(value):
        sha256 = _hash(value)
        return _named(f"{str(key).rpartition('.')[2]} (in memory, {sha256[:12]})", value.copy(), sha256)
    return _alive.get(value, value) if isinstance(value, str) else value


def _hash(frame: Any) -> str:
    """Of the names, the labels of the rows, the values and the coordinate system, whatever their layout in memory."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.compute as pc

    from graphsim.text import column_text

    hashed = hashlib.sha256(repr((frame.columns.tolist(), list(frame.index.names), len(frame))).encode())
    labels = [frame.index.get_level_values(level).to_series() for level in range(frame.index.nlevels)]
    for column in [*labels, *(column for _, column in frame.items())]:
        if column.dtype.name == "geometry":
            hashed.update((column.crs.to_wkt() if column.crs else "").encode())
            hashed.update(b"\0".join(shape or b"" for shape in column.to_wkb()))
        elif isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
            hashed.update(column.dtype.str.encode() + column.to_numpy().tobytes())
        else:
            texts = pa.chunked_array(column_text(column))
            whole = pa.LargeListArray.from_arrays([0, len(texts)], texts.combine_chunks())
            hashed.update(pc.binary_join(whole, pa.scalar("\0", texts.type))[0].as_buffer())
    return hashed.hexdigest()
