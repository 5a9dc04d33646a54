"""Six offices' tables give the total output that they state."""

import numpy as np
import pytest
from line_layers import write_lines

import graphsim as gs
from graphsim.findings import Findings
from graphsim.loaders.io_tables.reading import read_io_table
from graphsim.settings.economy import InputOutputTable

SOUTH_AFRICA = {
    "output": "Supply Table 2019!H4:EA111",
    "industry_codes": 1,
    "taxes": "E",
    "margins": "F",
    "imports": "EC:ED",
    "intermediate": "Use Table 2019!F4:DY111",
    "exports": "EB",
    "final_demand": "EC:EG",
}
BRAZIL = {
    "output": "producao!C6:BR133",
    "industry_codes": 4,
    "imports": "importacao!C",
    "margins": "oferta!D:E",
    "taxes": "oferta!J",
    "intermediate": "CI!C6:BR133",
    "exports": "demanda!C",
    "final_demand": "demanda!D:H",
}
COSTA_RICA = {
    "output": "C14:PA197",
    "industry_codes": 11,
    "industries": "AE*",
    "imports": "PP:PQ",
    "taxes": "PW",
    "subsidies": "PX",
    "margins": "PY:PZ",
    "intermediate": "C214:PA397",
    "exports": "PP",
    "final_demand": ["PQ", "PT", "PW", "PY:PZ"],
}
TABLES = [
    ({"path": "netherlands_2019_use.csv", "supply": "netherlands_2019_supply.csv"}, 1_569_815),
    ({"path": "netherlands_2019_use.json", "supply": "netherlands_2019_supply.json"}, 1_569_815),
    ({"path": "slovakia_2015_symmetric.csv", "format": "eurostat"}, 181_287.19),
    ({"path": "usa_2017_use_purchasers.csv", "supply": "usa_2017_supply.csv"}, 33_772_564),
    ({"path": "usa_2017_use_producers.csv", "supply": "usa_2017_make.csv"}, 34_392_092),
    ({"path": "south_africa_supply_use_2018_2019.xlsx", "ranges": SOUTH_AFRICA}, 11_036_678.2),
    ({"path": "brazil_2019_use.xls", "supply": "brazil_2019_supply.xls", "ranges": BRAZIL}, 12_741_791),
    ({"path": "costa_rica_supply_use_2018.xlsx", "sheet": "COU 2018", "ranges": COSTA_RICA}, 58_040_548.4),
]


def source_of(keys, shared_data):
    return InputOutputTable.parse({"format": "supply_use", **keys}, folder=shared_data / "supply_use")


@pytest.mark.parametrize(("keys", "stated"), TABLES, ids=[keys["path"] for keys, _ in TABLES])
def test_output_is_as_stated_and_the_baseline_is_flat(tmp_path, shared_data, monkeypatch, keys, stated):
    source = source_of(keys, shared_data)
    findings = Findings()
    table = read_io_table(source, set(), findings, unit_is_given=False)
    # The workbooks take seconds to read, so the model is built from this one reading.
    monkeypatch.setattr("graphsim.loaders.table_economy.read_io_table", lambda *_, **__: table)
    economy = {
        "io_table": source.model_dump(mode="json", exclude_unset=True),
        "places": "towns.csv",
        "countries": "off_network",
    }
    if not table.isic:
        rows = "".join(f"{code},goods,1000\n" for code in table.accounts.sectors)
        (tmp_path / "sectors.csv").write_text(f"sector,type,usd_per_ton\n{rows}")
        economy["sectors"] = "sectors.csv"
    (tmp_path / "towns.csv").write_text("name,lon,lat,population\na,0,0,3\nb,0.5,0,1\n")
    write_lines(tmp_path / "roads.geojson", [[(0, 0), (0.5, 0)]])
    (tmp_path / "model.yaml").write_text("transport: {layers: [{path: roads.geojson}]}")
    series = gs.load(tmp_path, {"economy": economy}).run({"steps": 8, "stop_when_settled": False}).timeseries
    np.testing.assert_allclose(series["production"], series["production"].iloc[0], rtol=1e-9)
    assert series["production"].iloc[0] * 52 == pytest.approx(
        stated, rel=0.005 if source.format == "eurostat" else 1e-4
    )


def test_tables_that_are_no_pair_are_refused(shared_data):
    source = source_of({"path": "usa_2017_use_purchasers.csv", "supply": "usa_2017_make.csv"}, shared_data)
    with pytest.raises(gs.InputError, match="Supply and use differ"):
        read_io_table(source, set(), Findings(), unit_is_given=False)
