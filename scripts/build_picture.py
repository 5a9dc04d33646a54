"""Rebuilds docs/images/demo.png: the headline and the map of the demo's report. It needs chromium and the `test` extra.

python scripts/build_picture.py
"""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import graphsim as gs

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "images" / "demo.png"
ONLY_HEADLINE_AND_MAP = """
    .lead, .events, .tiles, h2, section > .note, section:not(#flows), footer { display: none }
    body { padding: 22px 28px } h1 { max-width: none; font-size: 33px } section { margin-top: 0 }
"""


def screenshot(report: Path) -> bytes:
    with sync_playwright() as playwright:
        flags = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 1240, "height": 800}, device_scale_factor=1.4)
        page.goto(report.as_uri())
        page.add_style_tag(content=ONLY_HEADLINE_AND_MAP)
        page.get_by_role("button", name="Overview").click()
        page.mouse.move(0, 0)
        page.wait_for_selector("#map[aria-busy=false]")
        return page.locator("body").screenshot()


def main() -> None:
    model, scenario = gs.load_case(gs.demo_folder() / "model.yaml", gs.demo_folder() / "scenario.yaml")
    with tempfile.TemporaryDirectory() as folder:
        picture = Image.open(io.BytesIO(screenshot(model.run(scenario).save(folder) / "report.html")))
    PICTURE.parent.mkdir(exist_ok=True)
    picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=4, dither=Image.Dither.NONE).save(
        PICTURE, optimize=True
    )
    print(f"{PICTURE.name}: {PICTURE.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
