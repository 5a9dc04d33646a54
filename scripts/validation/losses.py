"""Losses against answers found another way, and how they answer to assumptions."""

from collections.abc import Callable
from itertools import pairwise

from measure import SHARED_DATA, synthetic_country
from validation_checks import leontief_gaps, loss, ranking_gaps

import graphsim as gs
from validation.markdown import section, table

CAMBODIA = SHARED_DATA / "cambodia"
ROADS = [{"name": f"National Road {number}"} for number in (4, 5, 6)]
NR5 = ROADS[1]
SMALL_FIRM = 0.05
OPENING = """## The arithmetic

Cambodia is the data set of DisruptSC (ccolon/disrupt-sc on GitHub), with firms placed by the 2008 census.
It is used here for its size and untidiness, and the figures are no finding about the country. Losses are in million
USD.

The tests add smaller cases with known answers. Four runs of a four-firm economy match to 1e-6: two from DisruptSC
1.1.0, and two from a separate implementation, with the rules that DisruptSC lacks switched off. With those on, three
sectors that halt in turn match a separate implementation. The step equals a plain-Python twin, routes equal networkx's,
and the [guarantees](model.md#what-always-holds) hold on random economies.
"""


def by_road(
    title: str, text: str, header: list[object], rows: dict[str, list[float]], holds: Callable[[list[float]], bool]
) -> str:
    """`holds` is given each loss of a road over the one before it."""
    found = {name: holds([later / earlier for earlier, later in pairwise(losses)]) for name, losses in rows.items()}
    lines = ([name, *losses, "passed" if found[name] else "failed"] for name, losses in rows.items())
    count = sum(found.values())
    return section(title, count > 0 and f"passed on {count} of {len(rows)} roads", text, table([*header, ""], lines))


def leontief() -> str:
    gap = leontief_gaps(CAMBODIA, 0.8).abs().max()
    return section(
        "Output settles at the Leontief answer",
        gap < 1e-3,
        "Cambodian households buy 20% less of every second sector, for good. Once the run has settled, each sector's\n"
        "output is set against the Leontief inverse, worked out from the table's file without graphsim.\n"
        f"The largest relative gap is {gap:.0e}, and the limit is 0.1%.",
    )


def step_lengths(model: gs.Model) -> str:
    daily, weekly = (loss(model, NR5, 8, step=step) for step in ("day", "week"))
    gap = abs(daily / weekly - 1)
    return section(
        "Daily and weekly steps agree",
        gap < 0.1,
        f"Eight weeks without National Road 5 cost {daily:,.1f} in daily steps and {weekly:,.1f} in weekly ones.\n"
        f"They are {gap:.1%} apart, and the limit is 10%.",
    )


def durations(model: gs.Model) -> str:
    weeks = 1, 2, 4, 8, 16
    return by_road(
        "Losses grow faster than a closure's duration",
        "This check and the next are findings of Colon, Hallegatte and Rozenberg (Nature Sustainability, 2021),\n"
        "compared in kind only. To pass, doubling a closure must always double its loss, and at some point do a\n"
        "tenth more. Both findings need a shortage. Where all freight finds a detour, the loss is the cost of that\n"
        "detour, which is linear in time and does not depend on stocks.",
        ["Weeks closed", *weeks],
        {road["name"]: [loss(model, road, count) for count in weeks] for road in ROADS},
        lambda rises: min(rises) > 1.99 and max(rises) > 2.2,
    )


def larger_stocks(model: gs.Model) -> str:
    return by_road(
        "Larger stocks lower losses",
        "To pass, each doubling of all stocks must lower the loss by at least 1%.",
        ["Eight weeks closed", "Half the stocks", "Default", "Twice"],
        {
            road["name"]: [loss(model, road, 8, behaviour={"stock_factor": factor}) for factor in (0.5, 1, 2)]
            for road in ROADS
        },
        lambda rises: max(rises) < 0.99,
    )


def closed_port() -> str:
    keys = {"economy.countries": None, "economy.gateways": "ports.csv", "routing.gateway_switch.allowed": False}
    model, days = gs.load(SHARED_DATA / "dominican" / "economy", keys), (1, 7, 28, 70)
    closures = [gs.GatewayDisruption(where={"name": "Haina"}, duration_days=count) for count in days]
    runs = [model.run(gs.Scenario(step="day", tolerance=1e-4, disruptions=[closure])) for closure in closures]
    a_day = runs[0].flows(0).query("name == 'Haina'")["baseline_value"].item()
    losses = [run.summary["total_loss"] for run in runs]
    rows = [["Trade held up", *(a_day * count for count in days)], ["Loss", *losses]]
    return section(
        "Trade waits for a closed port",
        losses[0] < a_day / 5 and losses[3] > 10 * losses[1],
        "The port of Haina closes in the stand-in Dominican economy, and its trade may use no other. To pass, a day "
        "must cost under a fifth of that day's trade, and ten weeks more than ten times one week.",
        table(["Days closed", *days], rows),
    )


def small_firms() -> str:
    model, weeks = gs.load(gs.demo_folder()), 4
    products, firms = model.suppliers.products, model.suppliers.firms.set_index("id")
    pooled = products["sector"][products["usd_per_ton"].isna() & (products["type"] != "utility")]
    share = firms["output"] / firms.groupby("sector")["output"].transform("sum")
    small = firms[firms["sector"].isin(pooled) & (share < SMALL_FIRM)]
    ranking = model.criticality(of="firms", where={"id": list(small.index)}, duration=weeks).set_index("id")
    times = ranking["total_loss"] / (small["output"] * weeks / 52)
    return section(
        "A small service firm does not stop the economy",
        times.max() <= 3,
        f"Each of the demo's {len(small):,} firms of a pooled sector with under {SMALL_FIRM:.0%} of its output is "
        f"halted for four weeks. The loss is at most {times.max():.2f} times the firm's own output in those weeks, and "
        f"{times.median():.2f} times at the median. The limit is 3.",
    )


def rankings(cambodia: gs.Model) -> str:
    with synthetic_country("medium") as medium:
        models = {"Demo": gs.load(gs.demo_folder()), "Cambodia": cambodia, "Synthetic country": gs.load(medium)}
    gaps = {name: [ranking_gaps(model, weeks) for weeks in (1, 8)] for name, model in models.items()}
    rows = ([name, *(f"{part.max():.0e} over {len(part)} sections" for part in parts)] for name, parts in gaps.items())
    return section(
        "A ranking equals single runs",
        all(part.max() < 5e-3 for parts in gaps.values() for part in parts),
        "The top 10 sections, up to 10 with no way round, and 20 others in use are each closed in a run of their own. "
        "The table has the largest relative gap to the ranking's loss. The limit is 0.5%.",
        table(["", "One week", "Eight weeks"], rows),
    )


def sections() -> list[str]:
    model = gs.load(CAMBODIA)
    checks = step_lengths, durations, larger_stocks, rankings
    return [OPENING, leontief(), closed_port(), small_firms(), *(check(model) for check in checks)]
