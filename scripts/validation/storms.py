"""Hurricane Harvey and the Texas freeze, on the demo."""

from datetime import date
from typing import Any, NamedTuple

import pandas as pd
from measure import SHARED_DATA

import graphsim as gs
from validation.markdown import change, section, table

GULF = ["TX", "LA", "MS", "AL", "AR", "NM"]
CRUDE, FUEL, CHEMICALS = "211", "324", "325"
CALM_WEEKS = 4
FUEL_LIMIT = 6
CASCADE_LIMIT = 1
FUEL_DAYS = f"behaviour.finished_days.{FUEL}"


class Storm(NamedTuple):
    name: str
    folder: str
    month_before: date
    second_month: date

    def read(self, name: str) -> pd.DataFrame:
        return pd.read_csv(SHARED_DATA / "events" / self.folder / f"{name}.csv", index_col=0, dtype={"bea_sector": str})


STORMS = (
    Storm("Harvey", "us_harvey_2017", date(2017, 7, 1), date(2017, 9, 1)),
    Storm("Texas freeze", "us_texas_freeze_2021", date(2021, 1, 1), date(2021, 3, 1)),
)


def outages(storm: Storm, model: gs.Model) -> gs.Scenario:
    """The Gulf's refineries follow its crude runs, and its wells bear the whole fall in crude output. Its chemical
    plants follow the refineries, scaled to the two months' fall in the national index of chemicals."""
    weeks = storm.read("shock_weekly_kbd")
    falls = (1 - weeks / weeks.head(CALM_WEEKS).mean()).iloc[CALM_WEEKS:].clip(lower=0)
    falls.index = pd.to_datetime(falls.index)
    firms = model.suppliers.firms
    gulf = firms[firms["state"].isin(GULF)].groupby("sector")["output"].sum() / firms.groupby("sector")["output"].sum()

    months = pd.date_range(storm.month_before, storm.second_month, freq="MS")
    index = storm.read("observed_production_index")["IPG325S"][months.strftime("%Y-%m")]
    days = pd.date_range(months[1], months[-1] + pd.offsets.MonthEnd())
    daily = falls["padd3_crude_runs"].reindex(days, method="bfill", limit=6).fillna(0)
    scale = (1 - index.iloc[1:] / index.iloc[0]).sum() / daily.resample("MS").mean().sum() / gulf[CHEMICALS]
    lost = {
        FUEL: falls["padd3_crude_runs"],
        CRUDE: falls["lower48_crude_output"] / gulf[CRUDE],
        CHEMICALS: falls["padd3_crude_runs"] * scale,
    }
    rows = (1 - pd.DataFrame(lost)).rename_axis(columns="sector").stack().rename("output").reset_index()
    return gs.Scenario(shocks={"path": rows, "where": {"state": GULF}})


def fuel(storm: Storm) -> dict[str, Any]:
    weeks = storm.read("observed_fuel_weekly")["all_products_supplied_kbd"].rename(FUEL)
    calm = weeks.index[[0, CALM_WEEKS - 1]].tolist()
    return {"path": weeks.reset_index(), "measure": "deliveries", "against": calm}


def other_industries(storm: Storm) -> dict[str, Any]:
    """Those that the scenario does not shock."""
    sectors = storm.read("series")["bea_sector"].dropna()
    sectors = sectors[~sectors.isin([CRUDE, FUEL, CHEMICALS])]
    index = storm.read("observed_production_index")[sectors.index].rename(columns=sectors)
    return {"path": index.reset_index(), "against": storm.month_before, "end": storm.second_month}


def _unrest(storm: Storm) -> float:
    calm = fuel(storm)["path"][FUEL].head(CALM_WEEKS)
    return (calm / calm.mean() - 1).abs().max()


def _fuel_section(model: gs.Model, scenarios: list[gs.Scenario]) -> str:
    def runs(finished_days: object) -> list[gs.OutputCalibrationResult]:
        keys = {} if finished_days is None else {"behaviour": {"finished_days": finished_days}}
        cases = zip(STORMS, scenarios, strict=True)
        return [model.calibrate(fuel(storm), scenario.model_copy(update=keys)) for storm, scenario in cases]

    def worst(results: list[gs.OutputCalibrationResult], column: str = "modelled") -> list[float]:
        return [result.periods[column].min() for result in results]

    plain = runs(None)
    fit = model.calibrate(fuel(STORMS[0]), scenarios[0], fit={FUEL_DAYS: (0, 14)}).parameters.iloc[0]
    rows = {
        "Observed": worst(plain, "observed"),
        "Direct shock": worst(plain, "direct"),
        "**The defaults**": worst(plain),
        "Refiners hold 10.1 days, as in the Census Bureau's M3": worst(runs({FUEL: 10.1})),
        "No finished goods": worst(runs(0)),
        f"Refiners hold {fit['fitted']:.1f} days, fitted on Harvey": worst(runs({FUEL: fit["fitted"]})),
    }
    gaps = [abs(ours - theirs) for ours, theirs in zip(worst(plain), rows["Observed"], strict=True)]
    verdicts = [
        f"{storm.name} {'passed' if gap <= FUEL_LIMIT else 'missed'}" for storm, gap in zip(STORMS, gaps, strict=True)
    ]
    return section(
        "Fuel after Hurricane Harvey and the Texas freeze",
        ", ".join(verdicts),
        "The model is the demo, in weekly steps. In six Gulf states, refineries follow the region's crude runs in the "
        "EIA's weekly report, and wells bear the whole fall in crude output. Chemical plants follow the refineries, "
        "scaled to the fall in the Federal Reserve's index of chemicals. Observed is the EIA's petroleum products "
        "supplied, against the four weeks before. **Harvey shaped the rule of finished goods, so it is no independent "
        "test.**",
        table(
            ["Fuel to buyers, worst week", *(storm.name for storm in STORMS)],
            ([name, *map(change, own)] for name, own in rows.items()),
        ),
        f"The defaults are {gaps[0]:.1f} and {gaps[1]:.1f} points from the observed, and the limit is {FUEL_LIMIT}. "
        "They let refiners sell their whole stock of 14 days, which covers both outages, so buyers notice too little. "
        "The observed fall also holds the storms' effect on demand, which is not in the scenario, and single weeks "
        f"before them lie up to {_unrest(STORMS[0]):.0%} and {_unrest(STORMS[1]):.0%} from their mean. The fit's "
        f"verdict on the refiners' stock is: {fit['verdict']}.",
    )


def _cascade_section(model: gs.Model, scenarios: list[gs.Scenario]) -> str:
    results = [model.calibrate(other_industries(storm), case) for storm, case in zip(STORMS, scenarios, strict=True)]
    beyond = [(one.output["observed"].clip(upper=0) - one.output["modelled"]).max() for one in results]
    rows = {
        "Observed mean change": [change(one.output["weight"] @ one.output["observed"]) for one in results],
        "Modelled mean change": [change(one.output["weight"] @ one.output["modelled"]) for one in results],
        "Largest observed fall": [change(one.output["observed"].min()) for one in results],
        "Largest modelled fall": [change(one.output["modelled"].min()) for one in results],
        "Most that a modelled fall exceeds the observed, points": [f"{points:.1f}" for points in beyond],
        "Error, points": [f"{one.summary['scores']['modelled']['error']:.1f}" for one in results],
        "Error of the direct shock, which is no change": [
            f"{one.summary['scores']['direct']['error']:.1f}" for one in results
        ],
    }
    return section(
        "No cascade where none was seen",
        max(beyond) <= CASCADE_LIMIT,
        f"The same runs are held against the Federal Reserve's indices (G.17) of the {results[0].summary['sectors']} "
        "industries that are not shocked, for two months against the month before. To pass, none may fall by over "
        f"{CASCADE_LIMIT} point more than it did. The indices move by about a point in calm months, so this bounds a "
        "cascade and cannot measure a small one. The cold also stopped other industries directly, which the scenario "
        "leaves out and the run misses.",
        table(["", *(storm.name for storm in STORMS)], ([name, *own] for name, own in rows.items())),
    )


def sections() -> list[str]:
    model = gs.load(gs.demo_folder())
    scenarios = [outages(storm, model) for storm in STORMS]
    return [_fuel_section(model, scenarios), _cascade_section(model, scenarios)]
