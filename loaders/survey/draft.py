"""From the guesses about some files to the text of a model file."""

import csv
import io
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from graphsim.errors import InputError, listing, printable
from graphsim.findings import Findings
from graphsim.loaders.disruptsc.folder import is_disruptsc_folder
from graphsim.loaders.gazetteers import dump_layout, read_geonames
from graphsim.loaders.geoformats import is_map_file
from graphsim.loaders.geoparts import source_files
from graphsim.loaders.io_tables.accounts import Accounts
from graphsim.loaders.io_tables.reading import read_io_table
from graphsim.loaders.io_tables.recognise import recognise_table
from graphsim.loaders.paths import require_file
from graphsim.loaders.population_rasters import DEFAULT_PLACES
from graphsim.loaders.survey.files import Guess, survey
from graphsim.loaders.survey.io_tables import NO_CLUE, UNKNOWN_USD_PER_TON, are_isic, guessed_sectors
from graphsim.settings.economy import InputOutputTable
from graphsim.settings.transport import LayerSettings

MODEL_FILE = "model.yaml"
_SECTORS_FILE = "guessed_sectors.csv"
_LARGEST_ECONOMY_USD = 4e13
_SIDECARS = (".shx", ".prj", ".cpg", ".qix", ".sbn", ".sbx", ".qmd", ".xml", ".tfw", ".ovr", ".xsd", ".gfs")
_WAYS = {
    "io_table": ("io_table", "sectors", "places", "firms", "countries", "gateways"),
    "transactions": ("transactions", "firms", "sectors", "countries", "gateways"),
    "flows": ("flows", "places", "sectors"),
}
_NEEDS = {"io_table": "places", "flows": "places", "transactions": "firms"}
_WANTED = {
    "lines": "Roads: an OpenStreetMap extract, or any file of lines.",
    "io_table": "An input-output table, or a supply table with its use table.",
    "places": "Places: towns with `lon`, `lat` and `population`, a GeoNames dump, or a population raster.",
    "firms": "Firms, with `id`, `sector`, `lon` and `lat`.",
}


@dataclass
class Draft:
    """`files` holds the text of each file to write, by its name."""

    folder: Path
    files: dict[str, str] = field(default_factory=dict)
    guessed: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    has_lines: bool = False
    has_economy: bool = False

    def path(self, path: Path) -> str:
        """As the model file gives it, so that the folders can move together."""
        try:
            return Path(os.path.relpath(path.parent.resolve() / path.name, self.folder.resolve())).as_posix()
        except ValueError:  # It is on another drive.
            return str(path.absolute())

    def use(self, guess: Guess) -> str:
        """The entry for a file, with the guess as its comment."""
        self.guessed.append(f"{_label(guess)}: {guess.reason}.")
        return _entry({"path": self.path(guess.path), **guess.keys}, guess.reason)

    def pass_over(self, guess: Guess, why: str) -> None:
        self.unused.append(f"{_label(guess)}: {why}")


def _label(guess: Guess) -> str:
    return guess.path.name + (f", layer {guess.keys['layer']}" if "layer" in guess.keys else "")


def _comment(text: str) -> str:
    return "# " + " ".join(printable(text).split())


def _entry(value: Any, comment: str) -> str:
    text = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=10**6)
    return f"{text.strip()[1:-1]}   {_comment(comment)}"


def draft_model(folder: Path, paths: Sequence[Path]) -> Draft:
    paths = [file for path in paths for file in _files_at(path)]
    parts = {part for path in paths for part in source_files(path) if part != path}
    wholes = [path for path in dict.fromkeys(paths) if path not in parts and path.suffix.lower() not in _SIDECARS]
    guesses = _paired([guess for path in wholes for guess in survey(path)])
    draft = Draft(folder)
    for guess in guesses:
        if guess.role == "hazard":
            draft.pass_over(guess, f"It seems to be {guess.reason}. Give it to `graphsim hazard` with --maps.")
        elif not guess.role:
            draft.pass_over(guess, guess.reason)
    if len(draft.unused) == len(guesses):
        raise InputError("\n".join(["No file gives a network or an economy.", *draft.unused]))
    body = [*_transport(guesses, draft), "", *_economy(guesses, draft)]
    head = ["A first model. Each comment says what was guessed, so check it. Paths are relative to this file."]
    head += [f"Missing: {item}" for item in draft.missing] + [f"Not used: {item}" for item in draft.unused]
    draft.files[MODEL_FILE] = "\n".join([*map(_comment, head), "", *body, ""])
    return draft


def _files_at(path: Path) -> list[Path]:
    """A folder stands for the files in it, unless it is one data set."""
    require_file(path, or_folder=True)
    if not path.is_dir() or is_map_file(path) or recognise_table(path):
        return [path]
    if is_disruptsc_folder(path):
        raise InputError(f"{path} is a folder in DisruptSC's layout, which runs as it is: graphsim validate {path}")
    return [
        file
        for file in sorted(path.iterdir())
        if not file.name.startswith(".") and (file.is_file() or is_map_file(file))
    ]


def _paired(guesses: list[Guess]) -> list[Guess]:
    """A use table and a supply table are one input-output table."""
    supplies, paired = [guess for guess in guesses if guess.role == "supply"], []
    for guess in guesses:
        if guess.role == "use" and supplies:
            supply = max(supplies, key=lambda one: one.path.suffix == guess.path.suffix)
            supplies.remove(supply)
            keys = {"format": "supply_use", "supply": supply.path}
            paired.append(Guess(guess.path, "io_table", f"a use table, whose supply table is {supply.path.name}", keys))
        elif guess.role == "use":
            paired.append(Guess(guess.path, "", "It is a use table, and needs its supply table."))
        elif guess.role != "supply":
            paired.append(guess)
    return paired + [Guess(guess.path, "", "It is a supply table, and needs its use table.") for guess in supplies]


def _best(guesses: Sequence[Guess], role: str, draft: Draft) -> Guess | None:
    ranked = sorted((guess for guess in guesses if guess.role == role), key=lambda guess: guess.doubt)
    for other in ranked[1:]:
        draft.pass_over(other, f"It seems to hold {other.reason}, but {_label(ranked[0])} gives the {role}.")
    return next(iter(ranked), None)


def _transport(guesses: Sequence[Guess], draft: Draft) -> list[str]:
    layers, terminals = [guess for guess in guesses if guess.role == "lines"], _best(guesses, "terminals", draft)
    draft.has_lines = bool(layers)
    modes = {layer.keys.get("mode") for layer in layers}
    if terminals and len(modes - {None}) < 2 and None not in modes:
        draft.pass_over(terminals, "It seems to hold terminals, but there are not two modes to join.")
        terminals = None
    if not layers:
        draft.missing.append(_WANTED["lines"])
        return ["# transport:", "#   layers: [{path: roads.osm.pbf}]"]
    if len(modes) > 1 and not terminals and "transfer" not in modes:
        draft.missing.append("Terminals, without which goods cannot change mode: give points as `transport.terminals`.")
    labels = [LayerSettings(path=layer.path, layer=layer.keys.get("layer")).label for layer in layers]
    text = ["transport:", "  layers:"]
    for number, (layer, label) in enumerate(zip(layers, labels, strict=True), 1):
        own_name = {"name": f"{label}_{number}"} if labels.count(label) > 1 else {}
        text.append(f"    - {draft.use(replace(layer, keys=layer.keys | own_name))}")
    return text + ([f"  terminals: {draft.use(terminals)}"] if terminals else [])


def _economy(guesses: Sequence[Guess], draft: Draft) -> list[str]:
    chosen = {role: _best(guesses, role, draft) for role in dict.fromkeys(sum(_WAYS.values(), ()))}
    found = {role: guess for role, guess in chosen.items() if guess}
    way = next((way for way in _WAYS if way in found), "io_table")
    for role in found.keys() - _WAYS[way]:
        draft.pass_over(found.pop(role), f"It seems to hold {role}, which do not go with {way}.")
    absent = [role for role in (way, _NEEDS[way]) if role not in found]
    draft.missing += [_WANTED[role] for role in absent]
    draft.has_economy = not absent
    if (places := found.get("places")) and way == "io_table":
        found["places"] = _manageable(places)
    more = _about_the_table(found, draft) if "io_table" in found else []
    text = ["economy:", *(f"  {role}: {draft.use(guess)}" for role, guess in found.items()), *more]
    # Without its other half it would stop every command, even those that need only the network.
    return [f"# {line}" for line in (*text, *(f"  {role}: FILE" for role in absent))] if absent else text


def _manageable(places: Guess) -> Guess:
    layout = dump_layout(places.path)
    dump = Findings().attempt(read_geonames, places.path, layout, None) if layout else None
    if (places.rows if dump is None else (dump["feature_class"] == "P").sum()) <= DEFAULT_PLACES:
        return places
    reason = f"{places.reason}, merged into at most {DEFAULT_PLACES} to keep runs quick"
    return replace(places, keys=places.keys | {"merge_to": DEFAULT_PLACES}, reason=reason)


def _about_the_table(found: dict[str, Guess], draft: Draft) -> list[str]:
    """The keys that follow from what the input-output table holds. If it cannot be read, validation says why."""
    guess = found["io_table"]
    source = InputOutputTable.parse({"path": guess.path, **guess.keys})
    keys = guess.keys | ({"supply": draft.path(source.supply.path)} if source.supply else {})
    found["io_table"] = replace(guess, keys=keys)
    table = Findings().attempt(lambda: read_io_table(source, set(), Findings(), unit_is_given=False))
    if table is None:
        return []
    accounts, text = table.accounts, []
    if len(accounts.regions) > 1:
        regions = listing(accounts.regions, 20)
        draft.guessed.append(f"All the table's regions are simulated: {regions}. `io_table.home` picks some of them.")
    if not table.isic and are_isic(accounts.sectors):
        found["io_table"] = replace(guess, keys=keys | {"isic": True}, reason=f"{guess.reason}, with ISIC's codes")
    elif not table.isic and "sectors" not in found:
        text.append(f"  sectors: {_entry(_SECTORS_FILE, _guess_sectors(accounts, draft))}")
    if table.money_unit is None:
        text.append(f"  money_unit: {_entry(*_money_unit(accounts, draft))}")
    if accounts.partners and draft.has_lines and not found.keys() & {"countries", "gateways"}:
        text.append(f"  countries: {_entry('off_network', 'trade loads no road until `gateways` takes its place')}")
        draft.missing.append(
            "Ports and border posts, as `economy.gateways` with name, lon, lat, import_share and export_share. "
            "Until then, imports and exports load no road."
        )
    return text


def _guess_sectors(accounts: Accounts, draft: Draft) -> str:
    rows, stream = guessed_sectors(sorted(accounts.sectors)), io.StringIO()
    writer = csv.DictWriter(stream, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    draft.files[_SECTORS_FILE] = stream.getvalue()
    draft.guessed.append(f"{_SECTORS_FILE}: each sector's type and value per ton, from its name.")
    if unknown := [row["sector"] for row in rows if row["guess"] == NO_CLUE]:
        draft.missing.append(
            f"What these sectors make: {listing(unknown, 20)}. Until you correct {_SECTORS_FILE}, "
            f"each ships goods worth {UNKNOWN_USD_PER_TON:,} USD a ton."
        )
    return "guessed from the sectors' names"


def _money_unit(accounts: Accounts, draft: Draft) -> tuple[int, str]:
    """Millions, as most tables have, unless that makes the economy larger than any."""
    final = float(accounts.sales[:, len(accounts.made) :].sum())
    unit = next((unit for unit in (10**6, 10**3) if final * unit < _LARGEST_ECONOMY_USD * len(accounts.regions)), 1)
    reason = f"USD per unit of the table, which makes its final sales {final * unit / 1e6:,.0f} million USD a year"
    draft.guessed.append(f"money_unit {unit:,}: {reason}.")
    return unit, reason
