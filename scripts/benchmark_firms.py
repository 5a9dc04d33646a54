"""Rankings of all firms, and how far they are from single runs on the top 20 and on 50 others.

Name the cases to run: chain, demo, synthetic. With --sample N only N firms of each are ranked, and the time is scaled.
`survival` compares days_to_survive with single runs for every stage of two real chains.
"""

import argparse
import logging
import time
from typing import Any

import numpy as np
import pandas as pd
from measure import SHARED_DATA, cpu_used, show, warm_up

import graphsim as gs

TIER_SHARES = (0.35, 0.25, 0.2, 0.12, 0.08)
logging.disable(logging.WARNING)


def real_chain(number: str) -> gs.Model:
    folder = SHARED_DATA / "chains" / number
    return gs.load({"economy": {name: folder / f"{name}.csv" for name in ("firms", "transactions")}})


def synthetic_firms(count: int = 100_000) -> gs.Model:
    """Five tiers of 20 sectors each. Sizes are log-normal, and a firm picks about 10 suppliers by their size."""
    rng = np.random.default_rng(0)
    tier = np.sort(rng.choice(len(TIER_SHARES), count, p=TIER_SHARES))
    size = rng.lognormal(0, 1.2, count)
    ids = np.char.add("f", np.arange(count).astype(str))
    output, sales = size * np.where(tier == tier.max(), 5, 0.3), []
    for level in range(tier.max(), 0, -1):
        buyers, sellers = np.flatnonzero(tier == level), np.flatnonzero(tier < level)
        buyer = np.repeat(buyers, 1 + rng.poisson(9, len(buyers)))
        seller = rng.choice(sellers, len(buyer), p=size[sellers] / size[sellers].sum())
        share = rng.lognormal(0, 1, len(buyer))
        value = 0.55 * output[buyer] * share / np.bincount(buyer, share)[buyer]
        output += np.bincount(seller, value, count)
        sales.append(pd.DataFrame({"supplier": ids[seller], "buyer": ids[buyer], "value": value}))
    sectors = pd.DataFrame({"sector": [f"S{number}" for number in range(100)], "type": "manufacturing"})
    sector = sectors["sector"].to_numpy()[20 * tier + rng.integers(20, size=count)]
    firms = pd.DataFrame({"id": ids, "sector": sector, "output": output})
    transactions = pd.concat(sales).groupby(["supplier", "buyer"], as_index=False).sum()
    return gs.load({"economy": {"firms": firms, "transactions": transactions, "sectors": sectors}})


def single_run(model: gs.Model, firm: str, steps: int) -> dict[str, Any]:
    return model.run({"disruptions": [{"type": "firms", "where": {"id": firm}, "duration": steps}]}).summary


def rank(name: str, model: gs.Model, steps: int, seconds: float, options: argparse.Namespace) -> None:
    ids = model.suppliers.firms["id"]
    chosen = ids.sample(min(options.sample or len(ids), len(ids)), random_state=0)
    where = {"id": chosen.tolist()} if options.sample else None
    started, cpu = time.perf_counter(), cpu_used()
    ranking = model.criticality(of="firms", duration=steps, where=where, rank_by=options.rank_by, jobs=options.jobs)
    taken = (time.perf_counter() - started) * len(ids) / len(chosen)
    show(f"{name}: {len(ids):,} firms, out for {steps} weeks", taken, "s", at_most=seconds)
    show("  CPU for each firm", 1e3 * (cpu_used() - cpu) / len(chosen), "ms")
    top, others = options.checks
    for label, rows in ("the top", ranking[:top]), ("others", ranking[top:].sample(others, random_state=0)):
        single = np.array([single_run(model, firm, steps)[options.rank_by] for firm in rows["id"]])
        # A single run stops while a trace of production is still to be made up, so a loss of 0 has no relative error.
        least = ranking[options.rank_by][0] * (1e-9 if options.rank_by == "total_loss" else 1e-3)
        error = np.abs(rows[options.rank_by] - single) / np.maximum(np.abs(single), least)
        show(f"  largest error among {label} ({len(rows)})", 100 * error.fillna(0).max(), "%", at_most=0.5)


def check_survival(number: str) -> None:
    model = real_chain(number)

    def goes_short(firm: str, steps: int) -> bool:
        return steps > 0 and single_run(model, firm, steps)["household_shortfall"] > 1e-6

    ranking = model.criticality(duration=104)
    steps = zip(ranking["id"], ranking["days_to_survive"].astype(int) // 7, strict=True)
    wrong = sum(goes_short(firm, longest) or not goes_short(firm, longest + 1) for firm, longest in steps)
    show(f"chain {number}: days_to_survive differs from single runs for", wrong, "stages", at_most=0)
    show("  out for two years, no loss comes from", (ranking["total_loss"] <= 0).sum(), "stages", at_most=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["survival", "chain", "demo", "synthetic"])
    parser.add_argument("--sample", type=int)
    parser.add_argument("--checks", type=int, nargs=2, default=(20, 50), metavar=("TOP", "OTHERS"))
    parser.add_argument("--rank-by", default="total_loss")
    parser.add_argument("--weeks", type=int, default=4)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    warm_up()
    if "survival" in options.cases:
        check_survival("01")
        check_survival("24")
    if "chain" in options.cases:
        rank("chain 38", real_chain("38"), options.weeks, 30, options)
    if "demo" in options.cases:
        rank("demo", gs.load(gs.demo_folder()), options.weeks, 4 * 60, options)
    if "synthetic" in options.cases:
        rank("synthetic", synthetic_firms(), options.weeks, 20 * 60, options)


if __name__ == "__main__":
    main()
