"""Companies' supply chains, small and real."""

from pathlib import Path

import pandas as pd
import pytest

import graphsim as gs

REAL = Path(__file__).parents[2] / "shared" / "data" / "chains"
NO_BUFFERS = {"finished_days": 0, "shelf_days": 0, "patience_days": 0, "delay_cost": 0}


def chain(firms, sales, **economy):
    """Each table is a list of rows."""
    return gs.load({"economy": {"firms": pd.DataFrame(firms), "transactions": pd.DataFrame(sales), **economy}})


def sale(supplier, buyer, value, **terms):
    return {"supplier": supplier, "buyer": buyer, "value": value, **terms}


def halt(firm, steps, **scenario):
    return {"disruptions": [{"type": "firms", "where": {"id": firm}, "duration": steps}], **scenario}


def shortfall(model, scenario):
    summary = model.run(scenario).summary
    return summary["household_shortfall"] + summary["export_shortfall"]


def real_chain(number):
    if not REAL.is_dir():
        pytest.skip("Willems's chains are not in ../shared/data")
    return gs.load({"economy": {name: REAL / number / f"{name}.csv" for name in ("firms", "transactions")}})


def phone_maker(**economy):
    """A foundry supplies both the chip maker and the screen maker."""
    firms = [
        {"id": "Sandfab", "recovery_days": 140},
        {"id": "Chipco", "recovery_days": 70},
        {"id": "Glassco", "recovery_days": 7},
        {"id": "Boxco", "recovery_days": 200},
        {"id": "Phoneworks", "output": 520, "recovery_days": 14, "owner": "Ourselves"},
    ]
    sales = [
        sale("Sandfab", "Chipco", 26, product="wafer", lead_days=21),
        sale("Sandfab", "Glassco", 13, product="driver", lead_days=21),
        sale("Chipco", "Phoneworks", 52, product="microchip", lead_days=14, stock_days=14),
        sale("Glassco", "Phoneworks", 104, product="screen", lead_days=7),
        sale("Boxco", "Phoneworks", 5, product="carton", critical="no"),
    ]
    return chain(firms, sales, **economy)
