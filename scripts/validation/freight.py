"""The demo's freight against US federal statistics, and the Dominican roads against their counts."""

import pandas as pd
from demo_data.federal import Federal
from demo_data.gateways import harbours
from demo_data.goods import observed_goods
from demo_data.observed import patterns, ton_km
from measure import SHARED_DATA

import graphsim as gs
from validation.markdown import section, table

DOMINICAN = SHARED_DATA / "dominican" / "economy"
HEAVIEST = 10
SCORES = ["rank_correlation", "log_correlation", "misplaced_share"]
SCORE_NAMES = ["Rank correlation", "Correlation in logs", "Share misplaced"]
OPENING = """## The demo's freight

The demo is held against the Freight Analysis Framework (FAF) of the US Department of Transportation and the Army
Corps of Engineers' port statistics. [Its notice](../data/demo/NOTICE.md) says where they are published. The figures
are for the contiguous states and one draw of the suppliers. **What is marked as fitted is no test of the model**: it
shows that the fit holds. FAF is itself an estimate, from surveys.
"""


def modes(result: gs.CalibrationResult, federal: Federal) -> str:
    observed, modelled = ton_km(federal.freight), result.mode_shares.set_index("mode").ton_km / 1e9
    shares = [own.road / (own.road + own.rail) for own in (modelled, observed)]
    rows = [
        [f"{mode.capitalize()}, billion ton-km", f"{modelled[mode]:,.0f}", f"{km:,.0f}"]
        for mode, km in observed.items()
    ]
    return section(
        "Modes at home (shares fitted)",
        bool(abs(shares[0] - shares[1]) <= 0.05 and modelled.sea < 2 * observed.sea),
        "Factors on the cost of rail were fitted to the shares of road and rail, and the fee for shipping along the "
        "coast was picked with the figure for sea in view. The totals by land were not fitted. To pass, "
        "road's share must be within 5 points, and sea freight under twice the observed. FAF's figure for sea is "
        "all freight by water, most of it on rivers, which the demo lacks. FAF also counts waste, and goods again "
        "when they leave a warehouse.",
        table(["", "Demo", "FAF 2015"], [*rows, ["Road's share of road and rail", *(f"{s:.0%}" for s in shares)]]),
    )


def hauls(result: gs.CalibrationResult, names: pd.Series) -> str:
    heaviest = result.hauls.nlargest(HEAVIEST, "tons")
    gaps = heaviest.modelled / heaviest.observed - 1
    rows = (
        [names[row.sector], f"{row.tons / 1e6:,.0f}", f"{row.modelled:,.0f}", f"{row.observed:,.0f}", f"{gap:+.0%}"]
        for row, gap in zip(heaviest.itertuples(), gaps, strict=True)
    )
    return section(
        "Hauls of the ten heaviest industries (fitted)",
        bool((gaps.abs() <= 0.25).all()),
        "Each industry's decay with distance is fitted to its haul along the shortest ways, and the table has the "
        "routes that shippers take. Both sides leave out the fuels that go by pipeline or water. The limit is 25%.",
        table(["", "Mt a year", "Demo, km", "FAF 2015, km", "Gap"], rows),
    )


def ports(model: gs.Model, federal: Federal) -> str:
    observed = harbours(federal).set_index("name")[["imports_kt", "exports_kt"]].sum(axis=1) / 1000
    flows = model.run({"steps": 1}).flows(0)
    modelled = flows[flows.layer == "gateways"].set_index("name").tons[observed.index] * 52 / 1e6
    ratio = modelled / observed
    largest_first = observed.sort_values(ascending=False).index
    rows = ([name, f"{modelled[name]:,.0f}", f"{observed[name]:,.0f}", f"{ratio[name]:.2f}"] for name in largest_first)
    return section(
        "Foreign tons at the ports (shares fitted)",
        bool(ratio.between(1 / 1.5, 1.5).all()),
        "Each port's shares of imports and of exports are given. The total follows from the input-output table, "
        "the values per ton and the assumed shares of partners. It agrees partly by chance: the demo's minerals "
        "weigh too much, and its crude oil passes no port. A port includes its smaller neighbours. The limit is a "
        "factor of 1.5.",
        table(["Mt a year", "Demo", "Observed in 2020", "Ratio"], rows),
    )


def _scores(found: dict[str, dict[str, float]], names: dict[str, str]) -> str:
    rows = ([name, *(f"{found[key][score]:.2f}" for score in SCORES)] for key, name in names.items())
    return table(["", *SCORE_NAMES], rows)


def states(result: gs.CalibrationResult) -> str:
    found = result.summary["flows"]
    return section(
        "Tons between states (not fitted)",
        found["modelled"]["log_correlation"] >= 0.72,
        f"FAF has {found['observations']:,} pairs of states, with each state and itself, by all modes but pipelines "
        f"and air. {found['in_logs']:,} of them trade in the demo too, and count in logs. The limit there is 0.72. "
        "The [gravity model and the scores](calibration.md#reading-the-scores) are those of `calibrate`. Gravity's "
        "decay is fitted to these very figures.",
        _scores(found, {"modelled": "Demo", "gravity": "Gravity"}),
    )


def trucks(result: gs.CalibrationResult) -> str:
    found = result.summary["counts"]
    ahead = found["modelled"]["rank_correlation"] > found["gravity"]["rank_correlation"]
    return section(
        "Trucks on the interstates (one choice made with them in view)",
        "ahead of gravity" if ahead else "behind gravity",
        f"The demo's tons are held against truck trips at {found['observations']:,} rest areas. Those are no "
        "counts: they are FAF 5's flows of 2022 as the Federal Highway Administration assigned them to roads, "
        "sampled by the MIT Climate and Sustainability Consortium. The cost of changing mode was picked among four "
        "values with these trips in view.",
        _scores(found, {"modelled": "Demo", "gravity": "Gravity"}),
    )


def dominican() -> str:
    economy = {"economy.countries": None, "economy.gateways": str(DOMINICAN / "ports.csv")}
    found = gs.load(DOMINICAN, economy).calibrate({"counts": {"column": "T1"}}).summary["counts"]
    names = {"before": "Not fitted", "held_out": "Fitted, regions held out", "gravity_held_out": "Gravity, likewise"}
    return section(
        "Traffic on Dominican roads",
        None,
        f"The {found['observations']:,} national roads of Deltares/ra2ce on GitHub have traffic in their column "
        "`T1`, whose class of vehicle is not stated. The economy is a stand-in: Costa Rica's table, spread over "
        "the towns by population, with the ports' shares from IMF PortWatch.",
        _scores(found, names),
    )


def sections() -> list[str]:
    federal, model = Federal(), gs.load(gs.demo_folder())
    sectors = pd.read_csv(gs.demo_folder() / "sectors.csv", index_col="sector").dropna(subset="haul_km")
    by_mode = ton_km(federal.freight)
    totals = {
        "mode_shares": (by_mode / by_mode.sum()).to_dict(),
        "hauls": observed_goods(federal, list(sectors.index)).haul_km.to_dict(),
    }
    result = model.calibrate(patterns(federal) | totals, fit=False)
    fitted = modes(result, federal), hauls(result, sectors["name"]), ports(model, federal)
    return [OPENING, *fitted, states(result), trucks(result), dominican()]
