"""How soon the workbench is usable on the demo, and how soon a closure is answered and drawn.

    python scripts/benchmark_workbench.py [CASES]

It needs chromium and the `test` extra. The browser is open already, and draws in software on the same cores. A fifth
of the cases are the busiest ports, a fifth the busiest roads, and the rest a seeded sample of the roads in use.
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil
from measure import show
from opening import chromium_page, graphsim_serving

import graphsim as gs

CLOSE_AND_TIME = """async (row) => {
    const frame = () => new Promise(requestAnimationFrame);
    const until = async (selector) => { while (!document.querySelector(selector)) await frame() };
    mainMap.pick("way", row, false);
    await until("#map[aria-busy=false]");
    const started = performance.now();
    document.querySelector(".card .actions button").click();
    await until("#answer[aria-busy=false]:not([hidden])");
    const answered = performance.now();
    await until("#map[aria-busy=false]");
    const drawn = performance.now();
    while (outcomeOf(currentCase()).why?.busy ?? true) await frame();
    const explained = performance.now();
    document.querySelector("#hits .remove").click();
    return [answered, drawn, explained].map((moment) => (moment - started) / 1000);
}"""


def chosen_rows(ways: dict[str, Any], count: int) -> list[int]:
    busiest = sorted((row for row, tons in enumerate(ways["tons"]) if tons), key=lambda row: -ways["tons"][row])
    ports = [row for row in busiest if ways["kind"][row] == "port"]
    roads = [row for row in busiest if ways["mode"][row] == "road"]
    fifth, draws = count // 5, random.Random(0)
    rows = ports[:fifth] + roads[:fifth] + draws.sample(roads[fifth:], count - 2 * fifth)
    return draws.sample(rows, len(rows))


def seconds_on_the_command_line(section: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder) / "scenario.json"
        closure = {"type": "edges", "where": {"id": section}, "duration": 1}
        scenario.write_text(json.dumps({"tolerance": 1e-3, "disruptions": [closure]}))
        command = [sys.executable, "-m", "graphsim", "run", gs.demo_folder(), scenario, "--out", Path(folder) / "out"]
        started = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - started


def main(count: int) -> None:
    seconds_on_the_command_line("gateways:Port of Houston")  # It compiles what a first run must.
    with chromium_page(1280, 800) as page:
        started = time.perf_counter()
        with graphsim_serving(gs.demo_folder()) as (url, process):
            show("From the command to its address", time.perf_counter() - started, "s")
            page.goto(url)
            page.wait_for_selector("#map[aria-busy=false]")
            show("From the command to a drawn map", time.perf_counter() - started, "s", at_most=10)
            ways = page.evaluate("({kind: ways.kind, mode: ways.mode, tons: ways.tons, id: ways.id})")
            rows = chosen_rows(ways, count)
            answered, drawn, explained = zip(*(page.evaluate(CLOSE_AND_TIME, row) for row in rows), strict=True)
            megabytes = psutil.Process(process.pid).memory_info().rss / 1e6
    for label, seconds, limits in (
        ("answered", answered, (None, None)),
        ("answered and drawn", drawn, (1, 3)),
        ("explained", explained, (None, None)),
    ):
        show(f"A closure is {label}, median of {count}", statistics.median(seconds), "s", at_most=limits[0])
        show(f"A closure is {label}, slowest", max(seconds), "s", at_most=limits[1])
    show("The server's memory at the end", megabytes, "MB")
    road = next(ways["id"][row] for row in rows if ways["mode"][row] == "road")
    baseline = seconds_on_the_command_line(road)
    show("`graphsim run` of one closure, over the median drawn", baseline / statistics.median(drawn), "times")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 50)
