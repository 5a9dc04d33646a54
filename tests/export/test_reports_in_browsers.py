"""The reports as a reader meets them: opened from disk, on a desk and on a phone, by keyboard and on paper."""

import io
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import shapely
from browsers import DESKTOP, HEIGHT, PHONE
from chain_models import halt, phone_maker
from gulf_model import NOTICE, ROADS, SPOTS, STORM, TOWNS, gulf_model, halfway
from PIL import Image, ImageColor
from pyproj import Geod
from reports import MARKUP
from studies import write_shapes

from graphsim.export import palette

FLOOD = shapely.box(-96.0, 29.6, -95.0, 30.6)
FLOODS = {"return_period": 20, "column": "depth", "unit": "m"}
OPTIONS = [
    {"name": "Wall", "protect": {"where": {"mode": "road"}}, "cost": 9000},
    {"name": MARKUP, "protect": {"where": {"name": "R4"}}, "cost": 10},
]
OUTPUT = pd.DataFrame({"step": [1, 2, 3], "324": [0.9, 0.7, 0.8], "311FT": [1, 0.95, 0.9]})
PAGES = {
    "run": lambda model, _: model.run(STORM),
    "hazard": lambda model, hazard: model.hazard(hazard, jobs=1),
    "comparison": lambda model, _: model.compare(
        {"interventions": OPTIONS, "return_period": 10}, STORM, draws=1, jobs=1
    ),
    "ensemble": lambda model, _: model.ensemble(
        {"disruptions": [{"type": "edges", "where": {"name": "R0"}, "duration": 1}]},
        vary={"disruptions.0.duration": [1, 2]},
        jobs=1,
    ),
    "sweep": lambda model, _: model.ensemble(sweep="sections", draws=2, jobs=1),
    "protection": lambda model, hazard: model.protect(hazard, 50, cost_per_km=0.1, effort=0.01, jobs=1),
    "freight_calibration": lambda model, _: model.calibrate({"counts": {"column": "trucks"}}, fit=False),
    "output_calibration": lambda model, _: model.calibrate(OUTPUT, STORM),
    "tiers": lambda *_: phone_maker().run(halt("Sandfab", 20)),
}
on_both = pytest.mark.parametrize("width", [DESKTOP, PHONE])


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    """The folder of a page, which holds nothing else, as when it comes by mail."""
    folder = tmp_path_factory.mktemp("reports")
    model = gulf_model(folder)
    hazard = {
        "maps": {"path": write_shapes(folder / "flood.gpkg", [FLOOD], depth=[1.5]), **FLOODS},
        "duration_days": 14,
    }

    def made(name):
        if not (folder / name).exists():
            whole = folder / "whole" / name
            if name == "ranking":
                model.criticality(duration=[1, 4], out=whole, jobs=1)
            elif name == "worst":
                model.worst(where={"name": ["R0", "R1", "R2"]}, out=whole, jobs=1)
            else:
                PAGES[name](model, hazard).save(whole)
            (folder / name).mkdir()
            shutil.copy(whole / "report.html", folder / name)
        return folder / name

    return made


def pixels_of(tab, colour):
    tab.settle()
    picture = np.array(Image.open(io.BytesIO(tab.screenshot())).convert("RGB"))
    view = tab.box(".map-view")
    part = picture[max(0, round(view["top"])) : round(view["bottom"]), round(view["left"]) : round(view["right"])]
    return int((part == ImageColor.getrgb(colour)).all(axis=2).sum())


def inside(inner, outer):
    return all(inner[side] >= outer[side] - 1 for side in ("left", "top")) and all(
        inner[side] <= outer[side] + 1 for side in ("right", "bottom")
    )


def window(width):
    return {"left": 0, "top": 0, "right": width, "bottom": HEIGHT}


def holds(box, x, y):
    return box["left"] <= x <= box["right"] and box["top"] <= y <= box["bottom"]


def assert_card_is_whole(tab, width):
    assert inside(tab.box(".card"), window(width))
    assert tab.js(
        "() => seen('.card').every((e) => e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight)"
    )


def assert_focus_is_in_view(tab, width):
    assert tab.js("() => document.activeElement !== document.body")
    assert inside(tab.js("() => document.activeElement.getBoundingClientRect()"), window(width))


_SWIPED = """async (position, share) => {
    const scroller = seen(".scroll")[position];
    scroller.scrollLeft = share * (scroller.scrollWidth - scroller.clientWidth);
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    const frame = scroller.getBoundingClientRect();
    const row = scroller.querySelector("tbody tr");
    const name = (row.querySelector(".name") ?? row.cells[0]).getBoundingClientRect();
    const isInked = (cell) => getComputedStyle(cell).color !== "rgba(0, 0, 0, 0)";
    const inked = [...row.querySelectorAll(".number")].filter(isInked);
    const isCut = (cell) => {
        const text = document.createRange();
        text.selectNodeContents(cell);
        const { left, right } = text.getBoundingClientRect();
        return left < frame.left || right > frame.right || (left < name.right && right > name.left);
    };
    return {
        wide: scroller.scrollWidth > scroller.clientWidth + 6,
        nameStays: name.left >= frame.left - 1 && name.right <= frame.right + 1,
        cut: inked.filter(isCut).length,
        last: inked.includes(row.lastElementChild) || !row.lastElementChild.matches(".number"),
        sign: scroller.previousElementSibling.checkVisibility() ? scroller.previousElementSibling.innerText : "",
    };
}"""


def assert_tables_can_be_swiped(tab):
    """Gives the number of tables that are wider than the screen."""
    wide = 0
    for position in range(len(tab.texts(".scroll"))):
        for share in 0, 0.4, 1:
            table = tab.js(_SWIPED, position, share)
            assert (table["nameStays"], table["cut"]) == (True, 0)
            assert "more column" in table["sign"] or not table["wide"]
        assert table["last"]
        wide += table["wide"]
    return wide


def squeezed(text):
    return re.sub(r"[\W_]", "", text).lower()


def assert_prints_whole(tab):
    """Every word is on the paper: folded parts, the last column of each table, and the names on the maps."""
    tab.settle()
    parts = "h1, h2, .notice, .tile dd, .names .place, .scale, thead th, tbody tr:first-child > *, .bars b"
    expected = tab.js(
        "(parts) => seen(parts).map((e) => e.querySelector('span')?.textContent ?? e.firstChild?.textContent)", parts
    )
    unseen = "details :is(li, dd), .plain .scroll:not([hidden]) caption"
    expected += tab.js("(parts) => [...document.querySelectorAll(parts)].map((e) => e.textContent)", unseen)
    folded = tab.js("() => document.querySelectorAll('details:not([open])').length")
    assert not re.search(r"[a-z]\.[A-Z]|edges\.\d", tab.text("header, main").replace(MARKUP, ""))
    paper = squeezed(tab.printed_text())
    assert [text for text in expected if text and squeezed(text)[:40] not in paper] == []
    assert tab.js("() => document.querySelectorAll('details:not([open])').length") == folded


@on_both
def test_a_run_tells_who_loses_where_and_why(browser, report, width):
    with browser.open(report("run"), width) as tab:
        assert tab.text(".notice") == NOTICE
        assert tab.texts("#worst .bars span")[0] == "Export buyers in Europe"
        assert re.match(r"Export buyers bear \d\d% of the loss, households", tab.text("#worst > .note"))
        assert tab.texts(".causes td:first-child") == ["Port closed", "Storm"]
        assert "the Fuels firm in Houston" in tab.text("#why")
        assert not re.search(r"GSLG|311FT|t\d:", tab.js("() => document.querySelector('main').textContent"))
        assert not [amount for amount in tab.texts(".tile b") if amount.startswith("0.")]

        assert len(tab.drawn("places", "points")) == len(TOWNS) + 1
        assert len(tab.drawn("changed", "dashes")) == 3
        listed = dict(
            zip(tab.texts("#worst figure:first-child span:not(.note)"), tab.texts("#worst .bars b"), strict=False)
        )
        for town in (
            "Houston",
            "Dallas",
            MARKUP,
        ):  # Closed roads end in the first two, and the last loses next to nothing.
            tab.click_map(SPOTS[town])
            card = tab.card()
            assert (card["title"], card["Loss"]) == (town, listed.get(town, card["Loss"]))
            assert_card_is_whole(tab, width)
            tab.press("Escape")
            assert tab.texts(".card") == []

        tab.click_map(halfway(0))
        km = Geod(ellps="WGS84").inv(*SPOTS["Houston"], *SPOTS["Dallas"])[2] / 1000
        card = tab.card()
        assert ({card["From"], card["To"]}, card["Week 1"]) == ({"Houston", "Dallas"}, "closed")
        assert f"{km:.0f} km" in tab.text(".card .note")
        assert {"Houston", "St. Louis"} <= set(tab.texts(".names .place"))
        assert pixels_of(tab, palette.SEA) > 500

        tab.js("() => document.getElementById('step').focus()")
        tab.press("Home")
        assert (tab.text("#now"), tab.card()["Week 0"]) == ("Week 0 normal times", "open")
        assert tab.drawn("changed") == set()
        assert_tables_can_be_swiped(tab)
        assert_prints_whole(tab)


def test_a_run_can_be_read_by_keyboard_and_its_printed_scale_is_true(browser, report):
    with browser.open(report("run")) as tab:
        with tab.printed() as paper:
            page = next(page for page in paper if "Freight against normal" in page.get_textpage().get_text_bounded())
            picture, text = np.array(page.render(scale=3).to_pil().convert("L")), page.get_textpage()

            def middle_of(words):
                first, count = text.search(words).get_next()
                start, end = text.get_charbox(first), text.get_charbox(first + count - 1)
                return 3 * np.array([(start[0] + end[2]) / 2, page.get_height() - start[1]])

            across = abs(middle_of("St. Louis")[0] - middle_of("Tulsa")[0])
            x, y = middle_of(scale := tab.text(".scale")).astype(int)
        # The bar is the longest dark run of pixels just under its label.
        rows = picture[y : y + 30, max(0, x - 200) : x + 200] < 90
        bar = max(np.diff(np.flatnonzero(np.r_[True, ~row, True])).max() for row in rows)
        latitude = tab.js("() => seen('.map')[0].atlas.map.getCenter().lat")
        km = (SPOTS["St. Louis"][0] - SPOTS["Tulsa"][0]) * 111.2 * np.cos(np.radians(latitude))
        assert bar / across * km == pytest.approx(float(scale.removesuffix(" km")), rel=0.05)

        tab.fill(".finder input", "st louis")
        tab.press("ArrowDown", "Enter")
        assert tab.card()["title"] == "St. Louis"
        assert_focus_is_in_view(tab, DESKTOP)
        tab.press("Escape")
        assert (tab.texts(".card"), tab.js("() => document.activeElement.placeholder")) == ([], "Find by name")

        tab.js("() => seen('.map canvas')[0].focus()")
        tab.settle()
        tab.press("Enter")
        assert tab.card()["title"] == "St. Louis"

        for _ in range(20):
            tab.press("Tab")
            assert_focus_is_in_view(tab, DESKTOP)
            if tab.js("() => document.activeElement.matches('.plot')"):
                break
        tab.press(*["ArrowRight"] * 6)
        assert re.match(r"Week 6, million USD a week Households went without: \d", tab.text(".plot output"))


@on_both
def test_a_ranking_shows_a_road_in_its_surroundings_and_follows_the_duration(browser, report, width):
    with browser.open(report("ranking"), width) as tab:
        first = tab.text(".tiles")
        tab.choose("select.view", "4 weeks")
        assert (first.count("for 1 week"), tab.text(".tiles").count("for 4 weeks")) == (5, 5)
        assert re.search(r"The first costs \d{3} million USD", tab.text(".tiles"))

        last = next(number for number in range(len(ROADS)) if f"R{number}:" not in tab.text("tbody"))
        tab.click_map(halfway(last))
        assert tab.card()["title"] == tab.text("tr.picked button")
        ranks = [int(rank) for rank in tab.texts("tbody td:first-child")]
        assert (ranks[:15], len(ranks)) == (list(range(1, 16)), 16)

        tab.click("tbody tr:nth-child(4) button")
        road = int(re.match(r"R(\d+)", tab.card()["title"])[1])
        assert (tab.card()["Rank"], {tab.card()["From"], tab.card()["To"]}) == ("4", set(ROADS[road]))
        ends, view = [tab.pixel_of(SPOTS[end]) for end in ROADS[road]], tab.box(".map-view")
        assert all(holds(view, *end) and not holds(tab.box(".card"), *end) for end in ends)
        assert np.hypot(*np.subtract(*ends)) > 0.3 * min(view["width"], view["height"])
        assert_card_is_whole(tab, width)
        assert_focus_is_in_view(tab, width)
        for _ in range(2):
            tab.click(".maplibregl-ctrl-zoom-in")
            tab.settle()
        assert holds(tab.box(".map-view"), *tab.pixel_of(halfway(road)))
        assert len(tab.drawn("picked")) == 1
        tab.press("Escape")
        assert (tab.texts(".card"), tab.texts("tr.picked")) == ([], [])

        tab.fill(".tools input", "St Louis")
        assert sorted(name.split(":")[0] for name in tab.texts("tbody button")) == ["R10", "R11", "R12"]
        tab.fill(".tools input", "r")
        tab.click("thead button", "Rank")
        tab.click("thead button", "Rank")
        assert tab.texts("tbody td:first-child")[:2] == ["18", "17"]
        assert assert_tables_can_be_swiped(tab) == (width == PHONE)
        assert_prints_whole(tab)


@on_both
def test_without_javascript_a_ranking_has_its_tables(browser, report, width):
    with browser.open(report("ranking"), width, scripts=False) as tab:
        assert tab.texts("caption") == ["1 week", "4 weeks"]
        assert len(tab.texts("tbody tr")) == 2 * len(ROADS)
        assert tab.texts("tbody tr")[0].startswith("R4: Houston to Europe 1 ")
        assert tab.texts("select, input") == []


def test_without_webgl_the_table_and_its_cards_still_work(browser, report):
    without = "() => { HTMLCanvasElement.prototype.getContext = () => null }"
    with browser.open(report("ranking"), before_load=without) as tab:
        assert "needs JavaScript and WebGL" in tab.text(".no-map")
        tab.click("tbody button")
        assert tab.card()["Rank"] == "1"


@on_both
def test_a_hazard_map_has_the_extent_and_the_wet_part_of_a_road(browser, report, width):
    with browser.open(report("hazard"), width) as tab:
        assert tab.drawn("overlays", "areas", "#exposuremap")
        assert "1.5 m" in tab.text(".explorer[data-key] .legend")
        names = tab.texts(".explorer[data-key] tbody button")
        assert {"Fuels in Houston", "Food in Houston"} <= set(names)
        assert len(set(names)) == len(names)

        tab.click(".explorer[data-key] tbody button", "R0:")
        wet = shapely.LineString([SPOTS["Houston"], SPOTS["Dallas"]]).intersection(FLOOD)
        card = tab.card()
        assert (card["Depth"], {card["From"], card["To"]}) == ("1.5 m", {"Houston", "Dallas"})
        assert float(card["Wet"].removesuffix(" km")) == pytest.approx(
            Geod(ellps="WGS84").geometry_length(wet) / 1000, rel=0.01
        )
        painted = tab.js("() => boxOf(seen('#exposuremap')[0].atlas.halo.shapes[0])")
        assert painted == pytest.approx(wet.bounds, abs=0.01)
        assert_card_is_whole(tab, width)
        assert_tables_can_be_swiped(tab)
        assert_prints_whole(tab)


@on_both
def test_a_comparison_leads_with_what_pays_and_says_over_what_time(browser, report, width):
    with browser.open(report("comparison"), width) as tab:
        assert tab.text("h1").startswith(f"“{MARKUP}” pays")
        assert tab.texts("#interventions th")[1:3] == ["Loss in one event", "Avoided in one event"]
        assert tab.texts("#value th")[1:3] == ["Benefit over 30 years", "Cost over 30 years"]
        assert tab.drawn("rows")
        assert bool(assert_tables_can_be_swiped(tab)) == (width == PHONE)
        assert_prints_whole(tab)


@on_both
def test_an_ensemble_puts_what_was_varied_in_words(browser, report, width):
    with browser.open(report("ensemble"), width) as tab:
        assert "1 or 2 weeks" in tab.text("header")
        assert not re.search(r"disruptions\.0|for 1 week", tab.text("header"))
        assert "disruptions.0" not in tab.text("main")
        assert_tables_can_be_swiped(tab)
        assert_prints_whole(tab)


@pytest.mark.parametrize("name", ["worst", *list(PAGES)[4:]])
def test_every_other_page_holds_on_a_phone_and_on_paper(browser, report, name):
    if browser.name != "chromium":
        pytest.skip("they have no parts that the pages above lack")
    with browser.open(report(name), PHONE) as tab:
        assert tab.text(".notice") == NOTICE or name == "tiers"
        if tab.texts(".map"):
            tab.click(".explorer tbody button")
            assert tab.card()["title"] == tab.text("tr.picked button")
            assert tab.drawn("picked")
            assert_card_is_whole(tab, PHONE)
        assert_tables_can_be_swiped(tab)
        assert_prints_whole(tab)
