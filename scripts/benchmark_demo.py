"""How long the demo takes to build, and to answer one closure after another.

python scripts/benchmark_demo.py
"""

import time

import numpy as np
from measure import show, warm_up

import graphsim as gs
from graphsim.arrays import Floats
from graphsim.evaluate.evaluator import Case, Evaluator, Strike
from graphsim.settings.disruptions import EdgeDisruption
from graphsim.settings.scenario import Scenario

CLOSURES = 100


def closure_seconds(evaluator: Evaluator, sections: list[str]) -> Floats:
    """The CPU time of a week without each section, with its flows."""
    section, marks = evaluator.built.transport.edges["section"], [time.process_time()]
    for name in sections:
        strike = Strike(EdgeDisruption(duration=1), np.flatnonzero(section == name))
        evaluator.cost(Case(strikes=[strike], flows_at=1))
        marks.append(time.process_time())
    return np.diff(marks)


def main() -> None:
    warm_up()
    started = time.process_time()
    built = gs.load(gs.demo_folder())._built
    show("Building the demo", time.process_time() - started, "CPU s", at_most=10)
    edges, evaluator = built.transport.edges, Evaluator(built, Scenario())
    used = edges[(built.lanes.loads(built.lane_tons, len(edges)) > 0) & (edges["section"] != "")]
    sections = used.drop_duplicates("section").sample(frac=1, random_state=0)
    seconds = closure_seconds(evaluator, sections["section"].head(CLOSURES).tolist())
    show(f"{CLOSURES} closures of sections in use, each with its flows", seconds.sum(), "CPU s", at_most=15)
    show("  the first, which prepares the others", seconds[0], "CPU s")
    show("  the median", float(np.median(seconds)), "CPU s", at_most=1)
    seconds = closure_seconds(Evaluator(built, Scenario()), sections.query("role == 'gate'")["section"].tolist())
    show("A closed port or border post, the median", float(np.median(seconds)), "CPU s", at_most=1)
    show("  the slowest", seconds.max(), "CPU s")


if __name__ == "__main__":
    main()
