"""Rebuilds docs/images/demo.png: the workbench on the demo, with a port closed. It needs chromium and the `test` extra.

python scripts/build_picture.py
"""

import io
from pathlib import Path

from opening import chromium_page, graphsim_serving
from PIL import Image

import graphsim as gs

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "images" / "demo.png"


def screenshot() -> bytes:
    with graphsim_serving(gs.demo_folder()) as (url, _), chromium_page(1300, 780, scale=1.4) as page:
        page.goto(url)
        search = page.get_by_placeholder("Find by name")
        search.fill("Port of Houston")
        search.press("Enter")
        page.get_by_role("button", name="Close it").click()
        page.get_by_label("Weeks", exact=True).fill("3")
        page.get_by_label("Weeks", exact=True).press("Enter")
        search.fill("")
        page.get_by_role("button", name="Overview").click()
        page.wait_for_selector("#answer[aria-busy=false] .chains")
        page.mouse.click(200, 20)
        page.wait_for_selector("#map[aria-busy=false]")
        return page.screenshot()


def main() -> None:
    picture = Image.open(io.BytesIO(screenshot()))
    PICTURE.parent.mkdir(exist_ok=True)
    picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=4, dither=Image.Dither.NONE).save(
        PICTURE, optimize=True
    )
    print(f"{PICTURE.name}: {PICTURE.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
