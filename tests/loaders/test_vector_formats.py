import shutil
import zipfile

import geopandas as gpd
import pytest
import shapely
from line_layers import build, write_lines
from osm_files import LONG_WAY, SHORT_CUT

import graphsim as gs
from graphsim.errors import InputError

DRIVERS = {
    "gdb": "OpenFileGDB",
    "kml": "KML",
    "kmz": "LIBKML",
    "gml": "GML",
    "tab": "MapInfo File",
    "mif": "MapInfo File",
    "sqlite": "SQLite",
    "geojsonl": "GeoJSONSeq",
    "gmt": "OGR_GMT",
    "jml": "JML",
    "gpx": "GPX",
    "dxf": "DXF",
}
ROADS = gpd.GeoDataFrame(
    {"name": ["007", "Low road"]}, geometry=[shapely.LineString(line) for line in (LONG_WAY, SHORT_CUT)], crs=4326
)


def lengths(network):
    return dict(zip(network.edges["name"], network.edges["km"].round(1), strict=True))


@pytest.mark.parametrize("suffix", DRIVERS)
def test_each_format_gives_the_same_roads_and_writes_nothing(tmp_path, suffix):
    path = tmp_path / f"roads.{suffix}"
    (ROADS[["geometry"]] if suffix == "dxf" else ROADS).to_file(path, driver=DRIVERS[suffix])
    (tmp_path / "roads.xsd").unlink(missing_ok=True)
    before = sorted(tmp_path.rglob("*"))
    network = gs.read_network(path)
    assert sorted(network.edges["km"].round(1)) == [11.1, 33.2]
    assert suffix == "dxf" or lengths(network) == {"007": 33.2, "Low road": 11.1}
    assert sorted(tmp_path.rglob("*")) == before


def test_a_zipped_geodatabase_of_several_layers(tmp_path):
    (tmp_path / "in").mkdir()
    for name, rows in ("main", ROADS[:1]), ("minor", ROADS[1:]):
        rows.to_file(tmp_path / "in" / "land.gdb", layer=name, driver="OpenFileGDB")
    path = shutil.make_archive(tmp_path / "land", "zip", tmp_path / "in")
    with pytest.raises(InputError, match="Set `layer` to one of: main"):
        build(path)
    assert lengths(build({"path": path, "layer": "minor"})[0]) == {"Low road": 11.1}


def _kml(body):
    return f'<?xml version="1.0"?><kml xmlns="http://www.opengis.net/kml/2.2"><Document>{body}</Document></kml>'


def _placemark(name, points, more=""):
    kind, coordinates = "LineString" if len(points) > 1 else "Point", " ".join(f"{x},{y}" for x, y in points)
    return f"<Placemark><name>{name}</name>{more}<{kind}><coordinates>{coordinates}</coordinates></{kind}></Placemark>"


def test_the_folders_of_a_kml_file_are_one_layer(tmp_path):
    folders = {"North": LONG_WAY, "Towns": [(0, 0)], "South": SHORT_CUT}
    body = "".join(f"<Folder><name>{name}</name>{_placemark(name, line)}</Folder>" for name, line in folders.items())
    (tmp_path / "map.kml").write_text(_kml(body))
    assert lengths(build(tmp_path / "map.kml")[0]) == {"North": 33.2, "South": 11.1}
    assert lengths(build({"path": tmp_path / "map.kml", "where": {"folder": "South"}})[0]) == {"South": 11.1}


def test_links_in_kml_are_not_followed(tmp_path, server):
    link = f"<NetworkLink><Link><href>{server}/more.kml</href></Link></NetworkLink>"
    text = _kml(link + _placemark("Low", SHORT_CUT, f"<styleUrl>{server}/styles.kml#red</styleUrl>"))
    (tmp_path / "map.kml").write_text(text)
    with zipfile.ZipFile(tmp_path / "map.kmz", "w") as archive:
        archive.writestr("doc.kml", text)
    for name in "map.kml", "map.kmz":
        assert lengths(build(tmp_path / name)[0]) == {"Low": 11.1}


def test_the_schema_of_gml_is_not_fetched(tmp_path, server):
    path = tmp_path / "roads.gml"
    ROADS.to_file(path, driver="GML")
    address = f"{server}/wfs?SERVICE=WFS&amp;VERSION=1.1.0&amp;REQUEST=DescribeFeatureType&amp;TYPENAME=ogr:roads"
    path.write_text(path.read_text().replace(" roads.xsd", f" {address}"))
    include = f'<xs:include schemaLocation="{server}/more.xsd"/>'
    path.with_suffix(".xsd").write_text(f'<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">{include}</xs:schema>')
    assert len(build(path)[0].edges) == 2


@pytest.mark.parametrize("suffix", DRIVERS)
def test_a_virtual_layer_is_refused_in_the_guise_of_any_format(tmp_path, server, suffix):
    source = f"<SrcDataSource>{server}/roads.geojson</SrcDataSource><!-- <kml> <gpx> opengis.net/gml <JCSDataFile> -->"
    path = tmp_path / f"roads.{suffix}"
    path.write_text(f"<OGRVRTDataSource><OGRVRTLayer name='roads'>{source}</OGRVRTLayer></OGRVRTDataSource>")
    with pytest.raises(InputError, match=r"could not be read|no file geodatabase"):
        build(path)


def test_where_picks_lines_and_terminals(tmp_path):
    roads = write_lines(tmp_path / "roads.geojson", [LONG_WAY, SHORT_CUT], name=["High", "Low"], Lanes=[2, 1])
    rails = write_lines(tmp_path / "rails.geojson", [SHORT_CUT], name=["Rail"])
    yards = write_lines(tmp_path / "yards.geojson", shapely.points(SHORT_CUT), name=["W", "E"], open=["yes", "no"])
    layers = {"path": roads, "where": {"lanes": ["2"]}}, {"path": rails, "mode": "rail"}
    network, _ = build(*layers, terminals={"path": yards, "where": {"open": True}})
    assert set(network.edges["name"]) == {"High", "Rail", "W"}
    with pytest.raises(InputError, match="No row has all the values"):
        build({"path": roads, "where": {"lanes": 2, "name": "Low"}})
