"""The workbench's figures, against paper and against the command line."""

import io
import json
import re
import shlex
import shutil
import zipfile

import pytest
from reports import freight_model
from workbenches import DETOUR_USD, HARBOUR, HIGH_ROAD, LOW_ROAD, ROUND_THE_FARM, served

from graphsim.workbench.assumptions import ASSUMPTIONS, assuming, offered

approx = pytest.approx
CUT_OFF = [road | {"duration": 12} for road in (HIGH_ROAD, LOW_ROAD)]
FLOOD = {"kind": "area", "id": "Flood", "ring": ROUND_THE_FARM, "duration": 9, "recovery": 2}


def page_data(client):
    return json.loads(re.search(r'id="data">(.*?)</script>', client.get("/").text)[1])


def by_id(table, rows, values):
    return {table["id"][row]: value for row, value in zip(rows, values, strict=True)}


def test_the_page_holds_the_normal_flows(client):
    ways = page_data(client)["ways"]
    tons = {"roads:high": 1000, "roads:low": 0, "roads:port": 500, "roads:coast": 0, HARBOUR["id"]: 500, "Cove": 0}
    assert dict(zip(ways["id"], ways["tons"], strict=True)) == tons


def test_a_closed_road_gives_the_detour_and_who_pays_for_it(client):
    case, data = {"hits": [HIGH_ROAD | {"start": 2, "duration": 3}]}, page_data(client)
    answer, why = (client.answer(ask, case=case) for ask in ("loss", "why"))
    frame = answer["frame"]
    assert answer["figures"][0]["value"] == approx(3 * DETOUR_USD)
    assert (frame["step"], [data["ways"]["id"][row] for row in frame["closed"]]) == (2, ["roads:high"])
    assert by_id(data["ways"], frame["moved"], frame["tons"]) == {"roads:high": 0, "roads:low": 1000}
    # The mills pass it on to the town and to the buyers abroad, who take half of their flour each.
    assert sorted(answer["places"]) == approx([0, 1.5 * DETOUR_USD, 1.5 * DETOUR_USD])
    assert [one["step"] for one in why["frames"] if one["closed"]] == [2, 3, 4]
    assert "extra freight" in why["html"]
    assert not re.search("<(script|img)", answer["html"] + why["html"])


@pytest.mark.parametrize(
    ("hit", "extra_freight"),
    [
        (HIGH_ROAD | {"effect": "cost", "percent": 50}, 1000 * 100 * 0.05 * 0.5),
        (HIGH_ROAD | {"effect": "capacity", "percent": 25}, 0.75 * DETOUR_USD),
        (HIGH_ROAD | {"effect": "speed", "percent": 0}, DETOUR_USD),
        (HARBOUR, 500 * (300 * 0.05 + 10)),
        (LOW_ROAD, 0),
    ],
)
def test_how_badly_it_fails(client, hit, extra_freight):
    assert client.figures(hit)["extra_freight"] == approx(extra_freight)


def test_a_place_a_firm_and_an_area_halt_the_same_farms(client):
    firm = next(name for name in page_data(client)["firms"]["id"] if "farms" in name)
    hits = [{"kind": "place", "id": "farm"}, {"kind": "firm", "id": firm}, FLOOD | {"strikes": "firms", "recovery": 0}]
    halted = [client.figures(hit | {"duration": 20})["total_loss"] for hit in hits]
    assert halted == approx([halted[0]] * 3)
    assert 0 < client.figures(hits[0] | {"duration": 20, "effect": "capacity", "percent": 30})["total_loss"] < halted[0]


def test_each_assumption_reaches_its_setting_and_stocks_lower_the_loss(client):
    settings = client.bench.cases.settings
    for key in ASSUMPTIONS:
        before, after = (
            {one["key"]: one["value"] for one in offered(s, True)} for s in (settings, assuming(settings, {key: 37}))
        )
        assert after == before | {key: 37}
    assert assuming(settings, {"markets.spot_share": 30}).markets.spot_share == 0.3
    assert client.figures(*CUT_OFF)["total_loss"] > 1e6
    assert client.figures(*CUT_OFF, **{"behaviour.extra_stock_days": 200})["household_shortfall"] == 0


def test_a_ranking_gives_what_closing_each_does(client):
    data = page_data(client)
    for of, table, kind in ("sections", "ways", "section"), ("ports", "ways", "port"), ("places", "places", "place"):
        ranking = client.answer("rank", of=of, duration=8)
        assert ranking["losses"] == sorted(ranking["losses"], reverse=True)
        for name, loss in by_id(data[table], ranking["rows"], ranking["losses"]).items():
            assert loss == approx(client.figures({"kind": kind, "id": name, "duration": 8})["total_loss"], rel=5e-3)
    near_farm = client.answer("rank", of="sections", mode="road", ring=ROUND_THE_FARM)
    assert by_id(data["ways"], near_farm["rows"], near_farm["losses"]) == {"roads:high": DETOUR_USD, "roads:low": 0}


def test_who_depends_on_a_road_and_what_a_town_depends_on(client):
    tiers = client.answer("depends", **HIGH_ROAD)["tiers"]
    assert [(tier["count"], tier["amount"]) for tier in tiers] == [(1, approx(52e6)), (2, approx(104e6))]
    supplies = client.answer("depends", kind="place", id="town", upstream=True)["ways"]
    assert by_id(page_data(client)["ways"], supplies["rows"], supplies["tons"]) == {"roads:high": 52_000}


def rerun(client, case, model, folder, cli, monkeypatch):
    """Unpack a saved case beside a copy of its model, and run its command, which must give the page's figures."""
    status = client.finish("save", case=case)
    assert status["state"] == "done", status
    shutil.copytree(model.parent, folder)
    zipfile.ZipFile(io.BytesIO(client.get(f"/jobs/{status['id']}/case.zip").content)).extractall(folder)
    monkeypatch.chdir(folder)
    summary = cli(*shlex.split(status["answer"]["command"])[1:], "--json").json
    shown = client.figures(*case["hits"], **case.get("assumptions", {}))
    assert shown["total_loss"] == summary["total_loss"] > 0
    assert shown == approx({key: summary[key] for key in shown}, abs=1e-6 * summary["total_loss"])
    for name in "flows.geojson", "losses.geojson":
        assert client.get(f"/jobs/{status['id']}/{name}").content == (folder / "rerun" / name).read_bytes()
    for path in folder / "scenario.yaml", folder / "results" / "report.html", folder / "results" / "run.json":
        assert not re.search(rf"{re.escape(str(model.parent))}|graphsim-(case|workbench)-", path.read_text("utf-8"))


def test_a_saved_case_gives_the_same_figures_on_the_command_line_and_opens_again(
    client, valley, tmp_path, cli, monkeypatch
):
    hits = [FLOOD, FLOOD | {"start": 14}, HARBOUR | {"effect": "cost", "percent": 80, "duration": 2}, HIGH_ROAD]
    case = {"hits": hits, "assumptions": {"behaviour.stock_days.default": 7, "behaviour.utilization": 90}}
    rerun(client, case, valley, tmp_path / "case", cli, monkeypatch)
    with served(valley, tmp_path / "case" / "scenario.yaml") as reopened:
        given = [{"kind": "given", "id": str(n), **one["timing"]} for n, one in enumerate(page_data(reopened)["given"])]
        assert reopened.figures(*given) == client.figures(*hits, **case["assumptions"])


def test_a_saved_case_keeps_the_settings_and_files_that_the_workbench_began_with(valley, tmp_path, cli, monkeypatch):
    (tmp_path / "slump.csv").write_text("step,sector,output\n2,mills,0.2\n9,mills,1\n")
    repeating = {"type": "edges", "where": {"id": "roads:port"}, "cost": 2, "duration": 1, "every": 3, "until": 9}
    fading = {"type": "edges", "where": {"id": "roads:high"}, "duration": 2, "recovery": "linear", "recovery_steps": 2}
    scenario = {"steps": 40, "checkpoint_every": 5, "shocks": "slump.csv", "disruptions": [repeating, fading]}
    (tmp_path / "start.yaml").write_text(json.dumps(scenario))
    overrides = {"routing.mode_factors": {"road": 2}, "behaviour.shelf_days": 1}
    with served(valley, tmp_path / "start.yaml", overrides) as client:
        timings = [given["timing"] for given in page_data(client)["given"]]
        assert timings == [None, {"start": 1, "duration": 2, "recovery": 2}, None]
        hits = [{"kind": "given", "id": str(number), "duration": 4} for number in range(3)]
        rerun(client, {"hits": hits}, valley, tmp_path / "case", cli, monkeypatch)
        assert "ends with week 40" in client.finish("loss", case={"hits": [HIGH_ROAD | {"start": 41}]})["error"]
        assert client.figures(hits[1])["extra_freight"] == approx(4 * 2 * DETOUR_USD)


def test_freight_of_no_value_is_counted_in_tons_across_the_antimeridian(tmp_path):
    freight_model(tmp_path, west=179)
    with served(tmp_path) as client:
        area = {"kind": "area", "ring": [[179.5, -18], [180.5, -18], [180.5, -16], [179.5, -16]], "duration": 20}
        answer = client.answer("loss", case={"hits": [area]})
        total = answer["figures"][0]
        assert (total["key"], total["unit"]) == ("undelivered_tons", "tons")
        assert 1000 < total["value"] <= 2000
        assert sum(answer["places"]) == approx(total["value"], rel=1e-3)
        assert client.answer("why", case={"hits": [area]})["html"]
        section = {"kind": "section", "id": page_data(client)["ways"]["id"][0]}
        assert client.answer("depends", **section)["tiers"][0]["amount"] == approx(5200)
        assert "no ports" in client.finish("rank", of="ports")["error"]
