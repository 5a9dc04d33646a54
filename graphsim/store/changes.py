"""The three ways in which a store changes: a model is written, a result is added, the database is made again."""

import logging
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from graphsim.errors import InputError, listing
from graphsim.model.built import BuiltModel
from graphsim.store.database import write_database
from graphsim.store.folder import (
    DamagedStoreError,
    Manifest,
    Part,
    Writer,
    check_writable,
    read_manifest,
    reading,
    sound_database,
    writing,
)
from graphsim.store.graph import PropertyGraph, property_graph
from graphsim.store.ladybug_file import NoEngineError, database_maker, engine
from graphsim.store.model_tables import read_model, write_model
from graphsim.store.saved_results import SavedResult, read_result, write_result

_log = logging.getLogger("graphsim")


def read_results(store: Path, parts: Mapping[str, Part]) -> dict[str, SavedResult]:
    return {name: read_result(store, part) for name, part in parts.items()}


def stored_graph(store: Path) -> PropertyGraph:
    return reading(store, lambda now: property_graph(read_model(store, now.model), read_results(store, now.results)))


def _commit(writer: Writer, built: BuiltModel, model: Part, results: dict[str, Part]) -> None:
    graph = property_graph(built, read_results(writer.store, results))
    try:
        database = writer.add("graph", partial(write_database, graph))
    except NoEngineError:  # The tables are the archive, and only queries need more.
        database = None
    writer.commit(Manifest(model, results, database, database_maker()))


def _results_to_keep(store: Path, built: BuiltModel) -> dict[str, Part]:
    remedy = "Build in another folder, or give up the saved results with --discard-results (discard_results=True)."
    try:
        parts = read_manifest(store).results
    except DamagedStoreError as error:
        if any(store.glob("result-*")):
            raise InputError(f"{store} is damaged, and holds saved results that would be lost. {remedy}") from error
        return {}
    try:
        saved = read_results(store, parts)
    except DamagedStoreError as error:
        raise InputError(f"A result that was saved in {store} is damaged. {remedy}") from error
    if others := [
        name for name, result in saved.items() if result.provenance["model_fingerprint"] != built.fingerprint
    ]:
        raise InputError(f"{store} holds results of a model that differs from this one: {listing(others)}. {remedy}")
    return parts


def write_store(built: BuiltModel, store: Path, *, discard_results: bool = False) -> None:
    """Results that were saved there stay if they are of the same model."""
    check_writable(store)
    with writing(store) as writer:
        results = {} if discard_results else _results_to_keep(store, built)
        _commit(writer, built, writer.add("model", partial(write_model, built)), results)


def check_name_is_free(store: Path, name: str, kind: str) -> None:
    """Only a result of the same kind gives up its name."""
    earlier = reading(store, lambda now: read_result(store, now.results[name]).kind if name in now.results else kind)
    if earlier != kind:
        raise InputError(f"{store} holds a {earlier} called '{name}', which a {kind} cannot replace. Use another name.")


def add_result(store: Path, name: str, result: SavedResult) -> None:
    """It replaces an earlier result of that name and kind."""
    read_manifest(store)
    with writing(store) as writer:
        check_name_is_free(store, name, result.kind)
        manifest = read_manifest(store)
        built = read_model(store, manifest.model)
        if built.fingerprint != result.provenance["model_fingerprint"]:
            raise InputError(f"'{name}' was not saved: {store} was built again meanwhile, and holds another model.")
        results = manifest.results | {name: writer.add("result", partial(write_result, result))}
        _commit(writer, built, manifest.model, results)


def renew_database(store: Path) -> None:
    engine()
    with writing(store) as writer:
        manifest = read_manifest(store)
        if not sound_database(store, manifest):  # Another reader may have got there first.
            _log.info("The graph database of %s is missing, damaged or of another version; rebuilding it.", store)
            _commit(writer, read_model(store, manifest.model), manifest.model, manifest.results)
