"""What do floods at Houston cost in an average year? The demo's flood zones are drawn, and come from no flood model.

python scripts/example_flood.py
"""

import graphsim as gs

model = gs.load(gs.demo_folder() / "model.yaml")
flood = {
    "maps": {"path": gs.demo_folder() / "flood.geojson", "return_period": "return_period", "column": "depth_m"},
    "edges": [
        {"at_least": 0.3, "speed": 0.5, "duration_days": 7},  # metres of water
        {"at_least": 1.0, "duration_days": 7},  # closed
        {"at_least": 2.0, "duration_days": 14},
    ],
    "firms": [{"at_least": 2.0, "where": {"type": "manufacturing"}, "capacity": 0.5, "duration_days": 14}],
}
study = model.hazard(flood, gs.Scenario(steps=16))
study.save("flood")

print(study.events[["event", "exposed_km", "total_loss", "annual_loss"]].round(1).to_string(index=False))
print(f"Expected annual loss: {study.summary['expected_annual_loss']:,.1f} {study.summary['unit']}")
print(study.summary["integration"])
