"""Names that match nothing, and numbers that cannot be true."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pytest
import shapely
from economies import PLACES, SECTORS, TABLE, load, load_table, weights

from graphsim.errors import InputError, LimitError
from graphsim.network.draw import SupplierDraw
from graphsim.network.transport import TransportNetwork
from graphsim.settings.economy import EconomySettings

FARMS = {"table": TABLE.replace("AGR", "farms"), "sectors": SECTORS.replace("AGR", "farms")}


@pytest.mark.parametrize("column", ["farm", "Frams", "famrs_"])
def test_a_mistyped_column_of_weights(tmp_path, column):
    places = f"id,lon,lat,population,{column}\na,0,0,300,0\nb,1,0,100,2\n"
    with pytest.raises(InputError, match=f"no column 'farms'. Did you mean '{column}'"):
        load_table(tmp_path, places=places, **FARMS)
    assert weights(load_table(tmp_path, places=(places, {"weights": {"farms": column}}), **FARMS)[0])["b:farms"] == 2


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"countries": "country,lon,lat,import_shares\nE,1,0,0.8\nW,2,0,0.2\n"}, "Did you mean 'import_shares'"),
        ({"countries": "country,lon,lat,import_share\nE,1,0,0.8\nW,2,0,0.02\n"}, "adds up to 0.82"),
        ({"firms": "id,sector,lon,lat,ouput\nm,MAN,0,0,3\n"}, "no column 'output'. Did you mean 'ouput'"),
        ({"places": "id,lon,lat,pop,region\na,0,0,9,KMH\nb,1,0,1,KHM\n", "home": "KHM"}, "row 2: .*KMH.*mean 'KHM'"),
        ({"sectors": "region,sector,type\n,AGR,service\nKMH,AGR,trade\n,MAN,trade\n", "home": "KHM"}, "row 3.*'KHM'"),
        (
            {
                "table": TABLE.replace("AGR", "A01").replace("MAN", "C20"),
                "isic": True,
                "sectors": "sector,usd_per_ton\nD20,5",
            },
            "row 2: The input-output table has no sector 'D20'. Did you mean 'C20'",
        ),
        ({"places": PLACES.replace("300", "3e12")}, "row 2: .*above 2e"),
        ({"places": PLACES.replace("300", "1.500").replace("0.5,0.25", "1,0")}, "row 2: .*decimals or thousands"),
        ({"table": TABLE.replace("100", "4e9")}, "more than the world's product.*money_unit"),
        ({"table": ",AGR,MAN,households\nAGR,0,1e-30,0\nMAN,0,0,2e-30\n"}, "next to nothing"),
    ],
)
def test_refusals_name_the_cause(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        load_table(tmp_path, **files)


def test_dollars_are_not_taken_for_millions(tmp_path):
    def read(output, value, **keys):
        firms = f"id,sector,lon,lat,output\nfarm,AGR,0,0,\nmill,MAN,1,0,{output}\n"
        trades = f"supplier,buyer,value\nfarm,mill,{value}\n"
        return load(tmp_path, firms=firms, transactions=trades, sectors=SECTORS, **keys)[0].links["value"].sum()

    for output in 2e8, 5e6:
        with pytest.raises(InputError, match="money_unit"):
            read(output, 4e6)
        assert read(output, 4e6, money_unit=1) == output + 4e6
    with pytest.raises(InputError, match="same unit"):
        read(90, 4e7, money_unit=1)
    with pytest.raises(InputError, match=r"row 2: .*above 1e\+11"):
        load(tmp_path, flows="origin,destination,tons\na,b,1e15\n", places=PLACES)


def test_a_long_code_of_a_place_survives_beside_agents_without_one(tmp_path):
    towns = gpd.GeoDataFrame(
        {"population": [1], "cell": [617700169958293503]}, geometry=[shapely.Point(0, 0)], crs=4326
    )
    towns.to_parquet(tmp_path / "towns.parquet")
    assert str(load_table(tmp_path, places={"path": "towns.parquet"})[0].agents["cell"][0]) == "617700169958293503"


def test_forty_thousand_villages(tmp_path):
    lon, lat = np.random.default_rng(0).random((2, 40_000))
    places = "lon,lat,population\n" + "".join(f"{x},{y},1\n" for x, y in zip(lon, lat, strict=True))

    def draw(**files):
        economy, _ = load_table(tmp_path, places=places, **files)
        settings = EconomySettings(io_table="table.csv", places="places.csv", suppliers_per_input=1)
        economy = replace(economy, agents=economy.agents.assign(node=-1))
        drawn = SupplierDraw(economy, economy.table, settings, TransportNetwork.empty())
        return drawn.links(np.ones(len(economy.products)), seed=0)

    with pytest.raises(LimitError, match=r"merge_to.*GRAPHSIM_MAX_PLACE_PAIRS"):
        draw()
    assert draw(firms="id,sector,lon,lat\nf,AGR,0,0\nm,MAN,1,1\n")["value"].sum() == pytest.approx(330)
