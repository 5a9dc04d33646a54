"""The reports, opened from disk in a real browser."""

import io
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image, ImageColor
from playwright.sync_api import expect, sync_playwright
from reports import MARKUP, marked_up_model, scenario
from studies import write_shapes

from graphsim.export.palette import CHANGE_CLASSES

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
SOFTWARE_WEBGL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
ON_AB, ON_BC = [0.4, 0], [1.5, 0]
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on the PATH")


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    model = marked_up_model(folder)
    model.run(scenario("detour"), out=folder / "run")
    model.criticality(duration=[1, 8], out=folder / "ranking", jobs=1)
    flood = write_shapes(folder / "flood.gpkg", [model.transport.edges.geometry[1].buffer(0.1)])
    model.hazard({"maps": {"path": flood, "return_period": 20}, "duration_days": 14}, jobs=1).save(folder / "hazard")
    dyke = {"name": MARKUP, "protect": {"where": {"mode": "road"}}, "cost": 100}
    model.compare([dyke], scenario("cutoff"), draws=1, jobs=1).save(folder / "compare")
    model.ensemble(scenario("cutoff"), draws=2, jobs=1).save(folder / "ensemble")
    model.ensemble(sweep="firms", draws=2, jobs=1).save(folder / "sweep")
    return folder


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        expect.set_options(timeout=30_000)
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=SOFTWARE_WEBGL)


@contextmanager
def opened(browser, folder, width=1100):
    """The page must log no error, fetch nothing, run no user's text, and fit the window."""
    page, faults = browser.new_page(viewport={"width": width, "height": 800}, reduced_motion="reduce"), []
    address = (folder / "report.html").as_uri()
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on(
        "request", lambda request: request.url.startswith((address, "blob:", "data:")) or faults.append(request.url)
    )
    page.goto(address)
    if page.locator("#map").count():
        settle(page)
    yield page
    assert faults == []
    assert page.title() != "ran"
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.close()


def settle(page):
    expect(page.locator("#map")).to_have_attribute("aria-busy", "false")


def drawn(page, *layers):
    """The rows that are on the screen."""
    settle(page)
    query = "(element, layers) => element.map.queryRenderedFeatures({layers}).map((found) => found.properties.row)"
    return set(page.locator("#map").evaluate(query, list(layers)))


def click_map(page, lon_lat):
    settle(page)
    page.locator("#map").click(position=page.locator("#map").evaluate("(e, at) => ({...e.map.project(at)})", lon_lat))


def pixels_of(page, change):
    settle(page)
    picture = np.array(Image.open(io.BytesIO(page.locator("#map").screenshot())).convert("RGB"))
    return int((picture == ImageColor.getrgb(CHANGE_CLASSES[change])).all(axis=2).sum())


def column(page, position):
    return page.locator(f"#rows td:nth-child({position})").all_inner_texts()


def test_the_flow_map_follows_the_slider_the_filters_and_clicks(browser, reports):
    with opened(browser, reports / "run") as page:
        expect(page.locator("#now")).to_contain_text("Week 1")
        assert pixels_of(page, "up over 50%") > 500
        assert len(drawn(page, "closed")) == 1
        click_map(page, ON_AB)
        expect(page.locator(".card h4")).to_have_text("AB")
        expect(page.locator(".card dl")).to_contain_text("Week 1closedTons a week0")

        page.locator("#step").press("Home")
        expect(page.locator("#now")).to_have_text("Week 0 normal times")
        expect(page.locator(".card dl")).to_contain_text("Week 0open")
        assert pixels_of(page, "up over 50%") == 0
        assert drawn(page, "closed") == set()

        click_map(page, ON_BC)
        expect(page.locator(".card h4")).to_have_text(MARKUP)

        before = drawn(page, "steady")
        page.get_by_label("road", exact=True).uncheck()
        assert len(before - drawn(page, "steady")) == 5
        assert drawn(page, "places")
        page.locator("#loss-span").select_option("so-far")
        assert drawn(page, "places") == set()

        page.locator("#play").click()
        expect(page.locator("#now")).not_to_contain_text("Week 0")


def test_the_ranking_sorts_and_is_tied_to_the_map(browser, reports):
    with opened(browser, reports / "ranking") as page:
        assert len(drawn(page, "rows-lines")) >= 5
        assert column(page, 1) == sorted(column(page, 1), key=int)
        page.locator("#view").select_option("8 weeks")
        for direction in "descending", "ascending":
            page.get_by_role("button", name="Carries a week").click()
            expect(page.locator("th[aria-sort]")).to_have_attribute("aria-sort", direction)
            tons = [float(text.replace(",", "")) for text in column(page, 5)]
            assert len(set(tons)) > 2
            assert tons == sorted(tons, reverse=direction == "descending")

        click_map(page, ON_BC)
        expect(page.locator("tr.picked button")).to_have_text(MARKUP)
        expect(page.locator(".card h4")).to_have_text(MARKUP)

        page.locator("#search").fill("roads:3")
        page.locator("#rows tr").click()
        expect(page.locator(".card h4")).to_have_text("DB")
        assert len(drawn(page, "picked-lines")) == 1


@pytest.mark.parametrize(
    ("report", "layer"),
    [
        ("run", "changed"),
        ("hazard", "rows-lines"),
        ("compare", "rows-lines"),
        ("sweep", "rows-points"),
        ("ensemble", ""),
    ],
)
def test_each_report_holds_on_a_phone(browser, reports, report, layer):
    with opened(browser, reports / report, width=360) as page:
        expect(page.locator("h1")).to_contain_text("USD")
        assert drawn(page, layer) if layer else page.locator(".ranges i").count() == 2


def test_without_webgl_the_table_still_works(browser, reports):
    page = browser.new_page()
    page.add_init_script("HTMLCanvasElement.prototype.getContext = () => null")
    page.goto((reports / "ranking" / "report.html").as_uri())
    expect(page.locator("#no-map")).to_be_visible()
    page.locator("#rows tr").first.click()
    expect(page.locator("tr.picked")).to_have_count(1)
