"""Small economies written to files, for the tests of the loaders."""

import numpy as np
import pandas as pd

from graphsim.findings import Findings
from graphsim.loaders.model import read_economy
from graphsim.settings.economy import EconomySettings

TABLE = """\
,AGR,MAN,final_demand,exports
AGR,10,40,30,20
MAN,20,5,100,75
imports,5,15,10,0
"""
SECTORS = "sector,type,usd_per_ton\nAGR,agriculture,400\nMAN,manufacturing,1500.5\nIMP,imports,900\n"
PLACES = "id,lon,lat,population\na,0,0,300\nb,0.5,0.25,100\n"
COUNTRIES = "country,lon,lat\nROW,1,0\n"


def load(folder, **files):
    """Each argument is a file's text, (text, further keys) or a plain setting. Returns the economy and findings."""
    values = {}
    for key, given in files.items():
        text, keys = given if isinstance(given, tuple) else (given, {})
        if isinstance(text, str):
            (folder / f"{key}.csv").write_text(text, encoding="utf-8")
            given = {"path": f"{key}.csv", **keys}
        values[key] = given
    findings = Findings()
    return read_economy(EconomySettings.parse(values, folder=folder), findings), findings


def load_table(folder, table=TABLE, *, sectors=SECTORS, places=PLACES, countries=COUNTRIES, firms=None, **keys):
    io_table = (table, {"format": "table", **keys}) if isinstance(table, str) else table
    return load(folder, io_table=io_table, sectors=sectors, places=places, countries=countries, firms=firms)


def sales(economy):
    """Every cell of the table that is not 0, by (product, buyer). Final demand is keyed on its region."""
    table, ids = economy.table, economy.products["id"].tolist()
    buyers = [*ids, *table.regions, *economy.agents["id"][economy.agents["kind"] == "country"]]
    cells = np.hstack([table.intermediate, table.final_demand, table.exports])
    assert cells.shape == (len(ids), len(buyers))
    return {(ids[row], buyers[column]): cells[row, column] for row, column in np.argwhere(cells)}


def links(economy):
    ids = economy.agents["id"]
    return {(ids[row.seller], ids[row.buyer]): row.value for row in economy.links.itertuples()}


def weights(economy, kind="firm"):
    agents = economy.agents[economy.agents["kind"] == kind]
    return dict(zip(agents["id"], agents["weight"], strict=True))


def said(findings, level):
    return "\n".join(str(finding) for finding in findings.items if finding.level == level)


def assert_same(one, other):
    """Bit for bit, apart from the names of the files."""
    pd.testing.assert_frame_equal(one.products, other.products, check_exact=True)
    pd.testing.assert_frame_equal(*(e.agents.drop(columns="file") for e in (one, other)), check_exact=True)
    if one.table:
        for part in "intermediate", "final_demand", "exports":
            assert getattr(one.table, part).tobytes() == getattr(other.table, part).tobytes()
    else:
        pd.testing.assert_frame_equal(one.links, other.links, check_exact=True)
