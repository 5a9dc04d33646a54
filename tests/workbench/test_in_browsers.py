"""The workbench and the notebook's maps as a planner uses them, in Chromium and Firefox."""

import pytest
from browsers import DESKTOP, PHONE
from reports import MARKUP
from workbenches import (
    AT_HARBOUR,
    AT_TOWN,
    GRAIN,
    HIGH_ROAD,
    ON_HIGH_ROAD,
    ROUND_THE_FARM,
    TOWN,
    held_up,
    served,
)

import graphsim as gs
from graphsim.units import rounded


@pytest.fixture
def client(valley):
    """A port of its own, so that the browser has stored no cases for it."""
    with served(valley) as started:
        yield started


def loses(tab, words):
    tab.wait_for("#headline[aria-busy=false] .total", words)


def names_drawn(tab, layer, form="lines", selector="#map"):
    return set(tab.js("(rows) => rows.map((row) => ways.id[row])", list(tab.drawn(layer, form, selector))))


def field(label):
    return f'input[aria-label="{label}"]'


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_close_a_road_see_who_loses_compare_reload_and_save(browser, client, width):
    with browser.open(client.address, width) as tab:
        assert len(names_drawn(tab, "ways")) == 4
        tab.click_map(ON_HIGH_ROAD)
        card, box = tab.card(), tab.box(".card")
        assert (card["From"], card["To"], card["Normally, a week"]) == (f"111 km W of {TOWN}", TOWN, "1,000 tons")
        assert "100 km" in tab.text(".card .note")
        assert 0 <= box["left"] < box["right"] <= width
        tab.click(".card button", "Close it")
        loses(tab, "10,000 USD")
        assert names_drawn(tab, "changed", "dashes") == {"roads:high"}
        assert names_drawn(tab, "changed") == {"roads:high", "roads:low"}
        assert tab.texts("#who tbody td") == ["5,000", "50%"] * 2
        assert TOWN in tab.text("#who")
        assert "buyers abroad" in tab.text("#who")
        assert f"Low road {MARKUP}" in tab.text("#detours tbody th")
        tab.wait_for("#why .chains", GRAIN)

        tab.click("#cases button", "Copy")
        tab.choose("select[aria-label='How badly']", "dearer by")
        tab.fill(field("Weeks"), "3")
        loses(tab, "7,500 USD")
        tab.click("#views button", "Side by side")
        tab.wait_for("#verdict", "Case 2 loses less, by2,500 USD")
        assert tab.texts("#figure-list tbody tr:first-child td") == ["10,000", "7,500"]
        assert names_drawn(tab, "changed", selector="#map") == {"roads:high", "roads:low"}
        assert names_drawn(tab, "changed", selector="#other-map") == {"roads:high"}
        assert tab.js("() => document.documentElement.scrollWidth") <= width

        before = tab.text("#panel")
        tab.go(client.address)
        tab.wait_for("#verdict", "2,500 USD")
        assert tab.text("#panel") == before

        tab.click("#views button", "Case")
        tab.click("#save")
        tab.wait_for("#saved pre", "graphsim run model.yaml scenario.yaml")
        scenario = client.get(tab.js("() => seen('a[download=\"scenario.yaml\"]')[0].href")).text
        assert "cost: 1.5" in scenario
        assert "duration: 3" in scenario


def test_draw_an_area_change_an_assumption_rank_cancel_and_ask_who_depends(browser, client, monkeypatch):
    # Only Chromium is driven by touch, so it is the phone.
    with browser.open(client.address, PHONE if browser.name == "chromium" else DESKTOP) as tab:
        tab.js("() => mainMap.atlas.fit([9.5, -0.6, 12.5, 0.6], { duration: 0 })")
        tab.click("#draw")
        for corner in [*ROUND_THE_FARM, ROUND_THE_FARM[0]]:
            tab.click_map(corner)
        tab.wait_for("#hits", "Area 1")
        tab.fill(field("Weeks"), "20")
        tab.wait_for("#headline", "households went without")
        assert tab.drawn("areas", "areas")
        assert tab.drawn("firm-marks", "marks") or tab.drawn("marks", "marks")
        tab.click("#assumed summary")
        tab.fill(field("Stocks on top of those"), "300")
        tab.wait("() => seen('#headline[aria-busy=false]').some((e) => !e.textContent.includes('went without'))")
        assert tab.text("#changed-count") == "1 changed"
        tab.click("#hits .remove")
        tab.wait_for("#headline", "What if it fails?")
        tab.click("#undo")
        tab.wait_for("#hits", "Area 1")

        tab.click("#views button", "Ranking")
        with held_up(client.bench, monkeypatch) as stopped:
            tab.click("#rank-form button", "Rank them")
            tab.wait_for("#rank-job", "3 of 7")
            tab.go(client.address)
            tab.wait_for("#rank-job", "3 of 7")
            tab.click("#rank-job button", "Cancel")
            assert stopped.wait(30)
        tab.click("#rank-form button", "Rank them")
        tab.wait_for("#rank-list tbody tr")
        assert names_drawn(tab, "changed") == {"roads:high", "roads:port"}
        tab.click_map(ON_HIGH_ROAD)
        assert tab.card()["Loss if out for 1 week"] == "10,000 USD"

        tab.click(".card button", "Who depends on it?")
        tab.wait_for("#depends-list tbody tr", f"Flour in {TOWN}")
        tab.click_map(AT_TOWN)
        assert tab.card()["Buys by way of it, a year"] == "52 million USD"


def test_ports_and_firms_by_pointer_and_keyboard_and_a_server_that_is_gone(browser, valley, tmp_path):
    (tmp_path / "given.yaml").write_text("disruptions: [{type: edges, where: {id: 'roads:high'}, duration: 2}]")
    with served(valley, tmp_path / "given.yaml") as client, browser.open(client.address) as tab:
        loses(tab, "20,000 USD")
        tab.wait("() => !byId('step').disabled")
        tab.js("() => byId('step').focus()")
        tab.press("Home")
        tab.wait_for("#now", "Week 0")
        assert not tab.drawn("changed")
        tab.click_map(AT_HARBOUR)
        assert tab.card()["title"] == f"Harbour {MARKUP}"
        tab.click(".card button", "Close it")
        loses(tab, "45,000 USD")
        tab.click("#cases button", "Rename")
        tab.press(*"<i>Storm", "Enter")
        assert tab.js("() => seen('#cases select')[0].selectedOptions[0].text") == "<i>Storm"
        tab.wait_for("#answer[aria-busy=false] .chains")
        printed = tab.printed_text()
        assert all(words in printed for words in ("45,000 USD", "Who is hit", "Detours in week 1", "no forecast"))

        tab.fill(".finder input", "grain")
        tab.press("Enter")
        assert tab.card()["Sells a year"] == "52 million USD"
        tab.press("Tab", "Tab", "Enter")
        tab.wait_for("#hits", f"{GRAIN} in Farm")
        tab.wait_for("#answer[aria-busy=false] #why .bars", "Harbour")
        tab.click("#hits .name", "Harbour")
        tab.wait_for(".card button", "Reopen it")
        tab.press("Escape")
        assert not tab.texts(".card")

        tab.js("() => { window.fetch = () => Promise.reject(new TypeError()) }")
        tab.click("#hits .remove")
        tab.wait_for("#loss-job", "no longer answers")
        assert not tab.texts("#answer")


def test_a_model_without_a_map_is_worked_by_name(browser, tmp_path):
    (tmp_path / "firms.csv").write_text("id,sector,output\nfarm,grain,52000\nbakery,bread,104000\n")
    (tmp_path / "sales.csv").write_text("supplier,buyer,value\nfarm,bakery,52000\n")
    (tmp_path / "model.yaml").write_text("economy: {money_unit: 1, firms: firms.csv, transactions: sales.csv}")
    with served(tmp_path) as client, browser.open(client.address) as tab:
        tab.fill(".finder input", "farm")
        tab.press("Enter")
        tab.click(".card button", "Halt it")
        tab.fill(field("Weeks"), "20")
        halt = {"disruptions": [{"type": "firms", "where": {"id": "farm"}, "duration": 20}]}
        loss = gs.load(tmp_path).run(halt).summary["total_loss"]
        loses(tab, f"{rounded(loss)} USD")
        tab.click("#views button", "Ranking")
        tab.click("#rank-form button", "Rank them")
        tab.wait_for("#rank-list tbody tr", "bakery")


def test_a_notebook_shows_a_run_and_a_ranking_on_the_map(browser, valley, tmp_path):
    model = gs.load(valley)
    result = model.run({"disruptions": [{"type": "edges", "where": {"id": HIGH_ROAD["id"]}, "duration": 1}]})
    cells = [result.explore()._repr_html_(), model.criticality(jobs=1)._repr_html_()]
    (tmp_path / "report.html").write_text(f"<!doctype html><meta charset=utf-8>{''.join(cells)}", encoding="utf-8")
    drawn = """(cell, id) => {
        const map = frames[cell].document.querySelector('.map[aria-busy=false]')?.atlas.map;
        const found = map?.getLayer(id) ? map.queryRenderedFeatures({layers: [id]}) : [];
        return new Set(found.map((feature) => feature.properties.row)).size;
    }"""
    with browser.open(tmp_path) as tab:
        assert tab.wait(drawn, 0, "changed-dashes") == 1
        tab.js("() => seen('iframe')[1].scrollIntoView()")
        assert tab.wait(drawn, 1, "rows-lines") >= 3
        assert tab.js("() => [frames[0].document.title, frames[1].document.title]").count("ran") == 0
