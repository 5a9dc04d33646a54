"""What a facility costs a step, and whether that grows with their number."""

import logging
import tracemalloc
from functools import partial
from typing import Any

from measure import cpu_seconds, show

import graphsim as gs
from graphsim.facilities import AgentModel

STEPS = 240
BARE_STEPS = 100_000


def configuration(count: int, *, with_rules: bool) -> dict[str, Any]:
    """`count` agents with three inflows and two outflows each, and one store."""
    flow: dict[str, Any] = {"value": 1, "connections": ["store"]}
    flows = {"in": dict.fromkeys("abc", flow), "out": dict.fromkeys("de", flow)}
    if with_rules:
        flows["in"]["a"] = flow | {"deprive": {"value": 5}}
        flows["in"]["b"] = flow | {"criteria": {"in_b": {"limit": ">", "value": 10}}}
        flows["in"]["c"] = flow | {"growth": {"daily": {"type": "norm"}}}
        flows["out"]["d"] = flow | {"requires": ["a"]}
        flows["out"]["e"] = flow | {"weighted": [0.5]}
    store = {"capacity": dict.fromkeys("abcde", 1e12), "storage": dict.fromkeys("abc", 1e11)}
    users = {f"user {number}": {"flows": flows} for number in range(count)}
    return {"currencies": {name: {} for name in "abcde"}, "agents": {"store": store, **users}}


def microseconds(count: int, *, with_rules: bool = False) -> float:
    """For one agent and hour of ten days, with the records taken and handed out. It includes the store's cost."""
    model = AgentModel.from_config(**configuration(count, with_rules=with_rules))
    return cpu_seconds(lambda: (model.run(max_steps=STEPS), model.get_records())) / (STEPS * count) * 1e6


def bare_loop() -> None:
    """The least that Python can do for five flows: move five numbers and keep them."""
    stocks, kept = dict.fromkeys("abcde", 1e11), []
    for _ in range(BARE_STEPS):
        for currency, stock in stocks.items():
            amount = min(stock, 1.0)
            stocks[currency] = stock - amount
            kept.append(amount)


def on_their_own() -> None:
    # In turns, so that a busy moment does not fall on one size alone.
    rounds = [{count: microseconds(count) for count in (10, 100, 1000)} for _ in range(5)]
    costs = {count: min(costs[count] for costs in rounds) for count in rounds[0]}
    for count, cost in costs.items():
        show(f"An agent with five flows, among {count:,}", cost, "us a step", at_most=10)
    show("  among 1,000, over among 10", costs[1000] / costs[10], "x", at_most=1.5)
    bare = min(cpu_seconds(bare_loop) for _ in range(3)) / BARE_STEPS * 1e6
    show("  among 100, over a bare loop that moves five numbers", costs[100] / bare, "x")
    ruled = min(microseconds(100, with_rules=True) for _ in range(3))
    show("  among 100, with a rule on every flow", ruled, "us a step", at_most=10)

    model = AgentModel.from_config(**configuration(100, with_rules=False))
    tracemalloc.start()
    model.run(max_steps=200)
    show("  its records", tracemalloc.get_traced_memory()[0] / 20_000, "bytes a step")
    tracemalloc.stop()


def on_the_network() -> None:
    """The demo's hurricane, without facilities and with a hundred hospitals that each have two depots."""
    model, storm = gs.load_case(gs.demo_folder() / "model.yaml", gs.demo_folder() / "scenario.yaml")
    towns = model.suppliers.households.sort_values(["lon", "lat"])
    places = towns[["lon", "lat"]].to_numpy().tolist()
    agents: dict[str, Any] = {}
    for number in range(50):
        agents[f"depot {number}"] = {"prototypes": "oxygen_depot", "location": places[4 * number]}
    for number in range(100):
        oxygen = {"connections": [f"depot {number // 2}", f"depot {(number // 2 + 1) % 50}", "self"]}
        flows = {"in": {"oxygen": oxygen, "electricity": None}}
        agents[f"hospital {number}"] = {"prototypes": "hospital", "location": places[2 * number + 1], "flows": flows}
    without = storm.model_copy(update={"steps": 26, "stop_when_settled": False})
    scenarios = without, without.model_copy(update={"facilities": {"agents": agents}})
    model.run(without)
    plain, joined = (min(cpu_seconds(partial(model.run, each)) for _ in range(2)) for each in scenarios)
    show(
        "On the demo network, with routes and the undisrupted run",
        (joined - plain) / (26 * 168 * 150) * 1e6,
        "us a step",
    )
    spent = model.run(without).summary["seconds"].get("facilities", 0.0)
    show("Time for facilities in a scenario that has none", spent, "s", at_most=0)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    on_their_own()
    on_the_network()
