"""Opening stores, and a model's tie to the store that it came from."""

import re
import tempfile
import threading
import weakref
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from shutil import rmtree

import pandas as pd

from graphsim.analysis.sweep.ranking import Ranking
from graphsim.api.saving import saved_ranking, saved_run
from graphsim.engine.history import History
from graphsim.errors import InputError
from graphsim.findings import Finding
from graphsim.loaders.overrides import FILE_PATHS, TRANSPORT_MODES, apply_overrides
from graphsim.model.built import BuiltModel
from graphsim.network.transport import TransportNetwork
from graphsim.settings.base import as_stored
from graphsim.settings.model import ModelSettings
from graphsim.store.changes import add_result, check_name_is_free, read_results
from graphsim.store.database import write_database
from graphsim.store.folder import Manifest, Part, read_manifest, reading
from graphsim.store.graph import property_graph
from graphsim.store.ladybug_file import DATABASE_FILE
from graphsim.store.model_tables import read_model, read_transport
from graphsim.store.query import Question, ask, ask_store
from graphsim.store.saved_results import SavedResult


def _check_unchanged(store: Path, settings: ModelSettings, overrides: Mapping[str, object]) -> None:
    """A value that the store was built with is accepted, as when a DisruptSC parameter file repeats the money unit."""
    for key, value in overrides.items():
        if key == TRANSPORT_MODES:
            wanted = set(map(str, value)) if isinstance(value, list | tuple) else {str(value)}
            same = wanted - {"multimodal"} == {layer.label for layer in settings.transport.layers} - {"multimodal"}
        elif key == FILE_PATHS and isinstance(value, Mapping):
            sources = [*settings.transport.layers, *dict(settings.economy or ()).values()]
            read = {part for source in sources for part in getattr(source, "path", Path()).parts[-2:]}
            same = all(Path(path).name in read for path in value.values())
        else:
            values = apply_overrides(settings.model_dump(mode="json"), {key: value})
            with as_stored():
                same = ModelSettings.parse(values, file=f"--set {key}") == settings
        if not same:
            raise InputError(
                f"{store} is a store, whose model is already built, so `{key}` cannot be changed. Give the source "
                f"files instead, or write another store with `graphsim build MODEL --set {key}=... --out STORE`."
            )


def open_network(
    store: Path, overrides: Mapping[str, object]
) -> tuple[TransportNetwork, ModelSettings, tuple[Finding, ...]]:
    network, settings, findings = reading(store, lambda manifest: read_transport(store, manifest.model))
    _check_unchanged(store, settings, overrides)
    return network, settings, findings


def open_store(store: Path, overrides: Mapping[str, object]) -> tuple[BuiltModel, "StoreHandle"]:
    built, part = reading(store, lambda manifest: (read_model(store, manifest.model), manifest.model))
    _check_unchanged(store, built.settings, overrides)
    return built, StoreHandle(store.absolute(), part)


class StoreHandle:
    """Where a model's graph database and saved results are: in its store, or else in a temporary folder."""

    def __init__(self, store: Path | None = None, part: Part | None = None) -> None:
        self._store, self._part = store, part
        self._temporary: Path | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type["StoreHandle"], tuple[Path | None, Part | None]]:
        return StoreHandle, (self._store, self._part)

    def _check_same(self, store: Path, manifest: Manifest) -> None:
        if self._part and manifest.model.files != self._part.files:
            raise InputError(f"{store} was built again after this model was loaded, and has changed. Load it again.")

    def _temporary_database(self, built: BuiltModel) -> Path:
        with self._lock:
            if self._temporary is None:
                folder = Path(tempfile.mkdtemp(prefix="graphsim-"))
                weakref.finalize(self, partial(rmtree, folder, ignore_errors=True))
                write_database(property_graph(built, {}), folder)
                self._temporary = folder / DATABASE_FILE
            return self._temporary

    def query(self, built: BuiltModel, question: Question) -> pd.DataFrame:
        if self._store:
            answer = ask_store(self._store, question)
            self._check_same(self._store, read_manifest(self._store))
        else:
            answer = ask(self._temporary_database(built), question)
        return pd.DataFrame(answer.rows, columns=answer.columns)

    def results(self) -> dict[str, SavedResult]:
        def read(store: Path, manifest: Manifest) -> dict[str, SavedResult]:
            self._check_same(store, manifest)
            return read_results(store, manifest.results)

        return reading(self._store, partial(read, self._store)) if self._store else {}

    def keeper(self, name: str | None, kind: str) -> Callable[[History | Ranking], None]:
        """What saves a result under that name, if one is given. It is asked for first, so as to refuse early."""
        store = self._store
        if name is None:
            return lambda _: None
        if store is None:
            raise InputError(
                f"'{name}' can only be saved in a store, and this model is not from one. Write it with "
                "`graphsim build MODEL --out STORE` or `model.save(path)`, and use the store as the model."
            )
        if not isinstance(name, str) or not name.strip() or re.search(r"[\x00-\x1f\ud800-\udfff]", name):
            raise InputError(f"A saved result needs a name: one line of text, not {name!r}.")
        self._check_same(store, read_manifest(store))
        check_name_is_free(store, name, kind)
        return lambda done: add_result(
            store, name, saved_run(done) if isinstance(done, History) else saved_ranking(done)
        )
