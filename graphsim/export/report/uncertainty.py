"""What a report says of how sure it is: what was varied, how far the answers differ, and what drives that."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from graphsim.analysis.studies.tables import Repeatable, Study
from graphsim.analysis.studies.varied_words import either
from graphsim.arrays import Floats
from graphsim.export.report.assumptions import planned_in_words
from graphsim.export.report.charts import Axis
from graphsim.export.words import Measure, measure_of
from graphsim.settings.scenario import Scenario

_MOST_CASES = 40
_MOST_DOTS = 300
_MOST_VARIANTS = 12


def dots(about: dict[str, Any], values: Floats, measure: Measure) -> dict[str, Any]:
    """For the macro of that name: a row for each case, from the figure of each sample."""
    factor, unit = measure.scale(float(np.nan_to_num(np.abs(values)).max()))
    axis = Axis.over(np.nan_to_num(values) * factor)
    rows = []
    for label, own in zip(about["cases"][:_MOST_CASES], np.split(values, len(about["cases"])), strict=False):
        done = own[~np.isnan(own)]
        low, median, high = np.quantile(own, [0.05, 0.5, 0.95] if about["percentiles"] else [0, 0.5, 1])
        rows.append(
            {
                "label": label,
                "failed": len(own) - len(done),
                "words": "" if len(done) < len(own) else f"{'median ' * (len(own) > 1)}{measure(median)}",
                "band": axis.place(np.array([low, median, high]) * factor).tolist(),
                "dots": [(float(axis.place(value * factor)), measure(value)) for value in done[:_MOST_DOTS]],
            }
        )
    return {"rows": rows, "unit": unit, "labels": axis.labels}


def _disruptions(scenario: Scenario, amount: Measure) -> list[tuple[str, str]]:
    planned = [planned_in_words(hit, scenario.step, amount) for hit in scenario.disruptions]
    return planned + [(table.path.name, "the shocks of this table") for table in scenario.shocks]


def _merged(variants: list[list[tuple[str, str]]], joint: str) -> Iterator[tuple[str, str]]:
    for position in range(max(map(len, variants))):
        names, texts = zip(*(own[position] for own in variants if position < len(own)), strict=True)
        distinct = list(dict.fromkeys(texts))
        many = len(distinct) > _MOST_VARIANTS
        name = " or ".join(filter(None, dict.fromkeys(names)))
        yield name, f"{distinct[0]}, and {len(distinct) - 1:,} variants of that" if many else either(distinct, joint)


def disruptions_in_words(study: Study, amount: Measure) -> list[tuple[str, str]]:
    """Each one's name and what it does. Where the cases differ, it says so: `closed for 1 or 2 weeks`."""
    basis = study._basis
    varied = study.summary.get("uncertainty", {}).get("varied", ())
    ranges = [one["sampled"] for one in varied if one["name"].startswith("disruptions")]
    variants = [_disruptions(scenario, amount) for scenario in basis.varied_scenarios or [basis.scenario]]
    return list(_merged(variants, "to" if ranges == [True] else "or"))


def repeats(study: Study) -> dict[str, Any] | None:
    """What `uncertainty.html` needs of a hazard study or a comparison that was repeated."""
    if not isinstance(study, Repeatable) or study.samples is None:
        return None
    about, money_unit = study.summary["uncertainty"], study.summary["money_unit"]
    samples, headline = study.samples, about["figures"][0]["figure"]
    if "intervention" in samples:
        samples = samples[samples["intervention"] == samples["intervention"].iloc[0]]

    def with_measure(row: dict[str, Any]) -> dict[str, Any]:
        return row | {"measure": measure_of("tons" if "tons" in row["figure"].split(",")[0] else "loss", money_unit)}

    figures = list(map(with_measure, about["figures"]))
    return {
        "figures": figures,
        "options": list(map(with_measure, about.get("interventions", ()))),
        "dots": dots(about, samples[headline].to_numpy(np.float64), figures[0]["measure"]),
    }
