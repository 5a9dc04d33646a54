import zipfile

import numpy as np
import pyproj
import pytest
import rasterio
import shapely
from line_layers import write_lines
from studies import write_raster

from graphsim.errors import InputError, LimitError
from graphsim.findings import Findings
from graphsim.loaders.places import read_places
from graphsim.settings.economy import PlaceTable

TENTHS = (0.1, 0, 10, 0, -0.1, 0.05)
DUMP = [
    ("1", "Freedonia", "A", "PCLI", 1200),
    ("2", 'Port "Royal', "P", "PPLC", 700),
    ("3", "Old Town", "P", "PPLX", 300),
    ("4", "Sant Julià", "P", "PPL", 200),
    ("5", "Hamlet", "P", "PPL", 0),
    ("6", "North", "A", "ADM1", 900),
    ("7", "Peak", "T", "PK", 0),
]


def places(path, **keys):
    return read_places(PlaceTable(path=path, **keys), Findings(), lived_in=True).sites


def people(path, by="lon", **keys):
    sites = places(path, **keys)
    return dict(zip(sites[by], sites["population"], strict=True))


def test_cells_become_places(tmp_path):
    path = write_raster(tmp_path / "pop.tif", [700, 200, 100, 1000, 0, -99999, 65535, np.nan, 7], TENTHS, nodata=7)
    assert people(path) == {10.05: 700, 10.15: 200, 10.25: 100, 10.35: 1000}
    assert people(path, merge_to=1, no_data=100) == {10.35: 1900}


def test_small_cells_of_a_projected_raster_stand_at_the_mean_of_their_people(tmp_path):
    cells = np.zeros((10, 10))
    cells[0, 0], cells[0, 8] = 30, 10
    sites = places(write_raster(tmp_path / "pop.tif", cells, (100, 0, 500_000, 0, -100, 1_000_000), "EPSG:32646"))
    mean = pyproj.Transformer.from_crs(32646, 4326, always_xy=True).transform(500_250, 999_950)
    assert sites[["lon", "lat", "population"]].to_numpy().tolist() == [pytest.approx([*mean, 40], abs=1e-5)]


def test_many_cells_are_merged_with_their_total_kept(tmp_path):
    cells = np.random.default_rng(0).integers(0, 50, (40, 40))
    sites = places(write_raster(tmp_path / "pop.tif", cells, TENTHS))
    assert 150 < len(sites) <= 200
    assert sites["population"].sum() == cells.sum()


def test_a_density_is_multiplied_by_the_area(tmp_path):
    with rasterio.open(write_raster(tmp_path / "a.tif", [[10], [10]], (0.1, 0, 10, 0, -0.1, 60.1)), "r+") as file:
        file.set_band_unit(1, "persons per km2")
    km2 = abs(pyproj.Geod(ellps="WGS84").geometry_area_perimeter(shapely.box(10, 59.9, 10.1, 60.1))[0]) / 1e6
    assert places(tmp_path / "a.tif")["population"].sum() == pytest.approx(10 * km2, rel=1e-3)


def test_rasters_that_cannot_be_used(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="No cell holds any people"):
        places(write_raster(tmp_path / "none.tif", [0, -1]))
    path = write_raster(tmp_path / "two.tif", [[[1, 2]], [[3, 4]]], TENTHS)
    with pytest.raises(InputError, match="Give `band`"):
        places(path)
    assert people(path, band=2) == {10.05: 3, 10.15: 4}
    with pytest.raises(InputError, match="`where` has no effect on a raster"):
        places(path, where={"a": 1})
    monkeypatch.setenv("GRAPHSIM_MAX_RASTER_CELLS", "1")
    with pytest.raises(LimitError):
        places(path, band=1)


def dump(separator="\t", quoted=False):
    rows = [
        [
            key,
            name,
            "",
            "",
            "42.5",
            f"1.{key}",
            kind,
            code,
            "NA",
            "",
            "07",
            "",
            "",
            "",
            str(count),
            "",
            "9",
            "UTC",
            "2020",
        ]
        for key, name, kind, code, count in DUMP
    ]
    cell = (lambda text: '"' + text.replace('"', '""') + '"') if quoted else str
    return "".join(separator.join(map(cell, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    "text",
    [
        dump(),
        "\ufeff" + dump().replace("\n", "\r\n") + "\r\n",
        dump(",", quoted=True),
        dump(";", quoted=True),
        "Towns of Freedonia\n\n" + dump(quoted=True),
    ],
)
def test_a_geonames_dump_counts_each_person_once(tmp_path, text):
    (tmp_path / "NA.txt").write_bytes(text.encode())
    assert people(tmp_path / "NA.txt", "name") == {'Port "Royal': 700, "Sant Julià": 200}


def test_a_zipped_dump_and_its_provinces(tmp_path):
    with zipfile.ZipFile(tmp_path / "NA.zip", "w") as archive:
        archive.writestr("readme.txt", "The main table has these fields")
        archive.writestr("NA.txt", dump())
    assert people(tmp_path / "NA.zip", "place", where={"country": "NA"}) == {"2": 700, "4": 200}
    assert people(tmp_path / "NA.zip", "name", where={"feature_code": "ADM1"}) == {"North": 900}


def test_a_dump_that_is_cut_short(tmp_path):
    (tmp_path / "NA.txt").write_text(dump()[:-15], encoding="utf-8")
    with pytest.raises(InputError, match="row 7: This row does not have the 19 cells"):
        places(tmp_path / "NA.txt")


def test_a_dump_that_was_given_a_header(tmp_path):
    header = "geonameid,name,a,b,latitude,longitude,feature class,feature code,c,d,e,f,g,h,population,i,j,k,l\n"
    (tmp_path / "towns.csv").write_text(header + dump(",", quoted=True), encoding="utf-8")
    assert sum(people(tmp_path / "towns.csv").values()) == 900


def test_openstreetmaps_places_and_where(tmp_path):
    columns = {"fclass": ["county", "city", "suburb", "village"], "population": [5000, 700, 300, 200]}
    path = write_lines(tmp_path / "places.geojson", shapely.points([[x, 1] for x in range(4)]), **columns)
    assert people(path) == {1: 700, 3: 200}
    assert people(path, where={"fclass": "village"}) == {3: 200}


def test_where_picks_the_rows_of_a_table(tmp_path):
    (tmp_path / "towns.csv").write_text("name,lon,lat,population,code\na,1,1,5,01\nb,2,1,7,1\n")
    assert people(tmp_path / "towns.csv", "name", where={"Code": "01"}) == {"a": 5}


def test_the_published_files(shared_data):
    towns = places(shared_data / "osm" / "AD.txt")
    assert (len(towns), towns["population"].sum()) == (15, 75_877)
    cells = places(shared_data / "osm" / "com_ppp_2020_UNadj.tif")
    assert cells["population"].sum() == pytest.approx(869_595, abs=1)
    assert len(cells) <= 200
