"""The lockdowns of spring 2020 in the United Kingdom and Belgium."""

from datetime import date, timedelta
from typing import Any, NamedTuple

import pandas as pd
from measure import SHARED_DATA

import graphsim as gs
from validation.markdown import change, section, table

EVENTS = SHARED_DATA / "events"
HALVED_ON = date(2020, 6, 30)
RANGES = {
    "behaviour.stock_factor": (0.1, 3),
    "behaviour.critical_share": (0.001, 0.1),
    "behaviour.restock_days": (7, 90),
}
SECTIONS = {
    "A": "Agriculture",
    "B": "Mining",
    "C": "Manufacturing",
    "D": "Energy",
    "E": "Water and waste",
    "F": "Construction",
    "G": "Trade",
    "H": "Transport",
    "I": "Hotels and restaurants",
    "J": "Information",
    "K": "Finance",
    "L": "Real estate",
    "M": "Professional services",
    "N": "Support services",
    "R": "Arts and recreation",
    "S": "Other services",
}


class Lockdown(NamedTuple):
    model: gs.Model
    scenario: gs.Scenario
    observed: dict[str, Any]

    def scored(self, fitted: dict[str, Any] | None = None, **options: Any) -> gs.OutputCalibrationResult:
        behaviour = {key.removeprefix("behaviour."): value for key, value in (fitted or {}).items()}
        return self.model.calibrate(self.observed, self.scenario.model_copy(update={"behaviour": behaviour}), **options)


def lockdown(folder: str, shock_file: str, first: date, reopened: date, observed: dict[str, Any]) -> Lockdown:
    """Supply is cut until the reopening. Households' cut then fades to half, and that of other buyers stays."""
    shocks = pd.read_csv(EVENTS / folder / shock_file)
    others = dict.fromkeys(["government", "investment", "exports"], shocks["other_final_demand"])
    days = pd.date_range(reopened, HALVED_ON)
    rows = [
        shocks[["sector"]].assign(date=first, output=shocks["supply"], households=shocks["household_demand"], **others)
    ]
    for passed, day in enumerate(days):
        left = 1 - passed / (len(days) - 1) / 2
        rows.append(
            shocks[["sector"]].assign(date=day.date(), output=0.0, households=left * shocks["household_demand"])
        )
    table_of_shocks = {"path": pd.concat(rows, ignore_index=True), "change": True, "end": HALVED_ON}
    model = gs.load(
        {"economy": {"io_table": {"path": EVENTS / folder / "io_table.csv", "format": "table", "isic": True}}}
    )
    return Lockdown(model, gs.Scenario(step="day", shocks=table_of_shocks), observed)


def united_kingdom() -> Lockdown:
    observed = {
        "path": EVENTS / "uk_covid_2020" / "observed_gva_index.csv",
        "measure": "value_added",
        "against": date(2020, 2, 1),
        "end": date(2020, 6, 1),
        "ignore": ["total", "O", "P", "Q", "T"],
    }
    return lockdown("uk_covid_2020", "shock.csv", date(2020, 3, 23), date(2020, 5, 13), observed)


def belgium() -> Lockdown:
    folder = EVENTS / "belgium_covid_2020"
    observed = {
        "path": folder / "observed_revenue_pct.csv",
        "groups": folder / "industry_to_sectors.csv",
        "measure": "sales",
        "baseline": 100,
        "change": True,
        "dated": "end",
        "period": "week",
        "end": date(2020, 6, 23),
        "ignore": ["Belgium", "Travel agencies", "Non-medical contact professions"],
    }
    return lockdown(folder.name, "shock_ex_ante.csv", date(2020, 3, 15), date(2020, 5, 4), observed)


def _periods(names: list[str], result: gs.OutputCalibrationResult, fitted: gs.OutputCalibrationResult) -> str:
    columns = [result.periods[name] for name in ("observed", "direct", "modelled")] + [fitted.periods["modelled"]]
    rows = [[name, *map(change, figures)] for name, *figures in zip(names, *columns, strict=True)]
    scores = [
        *(result.summary["scores"][name] for name in ("direct", "modelled")),
        fitted.summary["scores"]["modelled"],
    ]
    rows.append(["Error by sector, points", "", *(f"{own['error']:.1f}" for own in scores)])
    rows.append(["Correlation", "", *(f"{own['correlation']:.2f}" for own in scores)])
    return table(["", "Observed", "Direct shock", "Nothing fitted", "Fitted on the UK"], rows)


def _worst(result: gs.OutputCalibrationResult, names: dict[str, str]) -> str:
    sectors = result.sectors.assign(part=result.sectors["weight"] * result.sectors["modelled_error"] ** 2)
    rows = (
        [names.get(row.sector, row.sector), *map(change, (row.observed, row.direct, row.modelled))]
        for row in sectors.nlargest(5, "part").itertuples()
    )
    return table(["Largest misses, mean of the periods", "Observed", "Direct shock", "Nothing fitted"], rows)


def _verdict(result: gs.OutputCalibrationResult) -> str:
    share = (result.output["weight"] @ result.output["modelled"]) / (
        result.output["weight"] @ result.output["observed"]
    )
    return f"{share:.0%} of the observed fall"


def _nearer(result: gs.OutputCalibrationResult) -> str:
    nearer = (result.sectors["modelled_error"] < result.sectors["direct_error"]).sum()
    return f"With nothing fitted, the run is nearer than the direct shock in {nearer} of {len(result.sectors)} series."


def sections() -> list[str]:
    uk, other = united_kingdom(), belgium()
    plain, fitted = uk.scored(), uk.scored(fit=RANGES)
    reported, held_out = other.scored(), other.scored(fitted.overrides)
    settings = (
        [
            f"`{row.setting.removeprefix('behaviour.')}`",
            f"{row.low:g} to {row.high:g}",
            f"{row.before:g}",
            f"{row.fitted:.2g}",
            row.verdict,
        ]
        for row in fitted.parameters.itertuples()
    )
    rounds = [f"Week to {day + timedelta(days=6):%-d %B}" for day in reported.periods["date"]]
    return [
        section(
            "The United Kingdom's lockdown of 2020",
            _verdict(plain),
            "The model is the ONS table of 2017 in 55 sectors, with no geography, in daily steps. The shocks are those "
            "that Pichler et al. estimated in May 2020 from occupations and scenarios, as kept in twallema/pyIEEM on "
            "GitHub. They begin on 23 March. That to supply ends on 13 May, which is too early. Households' then fades "
            "to half by 30 June, and that to other final demand stays.",
            "Observed is the ONS monthly index of value added, against February. Public administration, education, "
            "health and domestic staff are left out: the last three fell by over 40%, and no shock covers that.",
            _periods([f"{day:%B}" for day in plain.periods["date"]], plain, fitted),
            _nearer(plain),
            _worst(plain, SECTIONS),
            "Three settings were fitted. The defaults take nothing from this fit.",
            table(["Setting", "Range", "Default", "Fitted", "Verdict"], settings),
        ),
        section(
            "Belgium's lockdown of 2020, held out",
            _verdict(reported),
            "The model is the Federal Planning Bureau's table of 2015. The shocks are the United Kingdom's, from 15 "
            "March, with supply back on 4 May. Observed is the change in weekly revenue that firms reported to the "
            "National Bank's ERMG survey, without travel agencies and contact professions. Its samples are small, and "
            "the match of its industries to sectors is model-labelled. Both are from twallema/pyIEEM. The survey's "
            "temporary unemployment is not used as a shock, since it is part of the outcome.",
            _periods(rounds, reported, held_out),
            f"{_nearer(reported)} The sector of real estate includes imputed rent, which the survey does not.",
            _worst(reported, {}),
        ),
    ]
