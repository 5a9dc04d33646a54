"""Against the demo's hurricane, is it better to hold more fuel and chemicals, or to keep the port open?

The costs and the return period are invented. Take five or more draws for a real study.

python scripts/example_stocks_or_hardening.py
"""

import graphsim as gs

demo = gs.demo_folder()
model, hurricane = gs.load_case(demo / "model.yaml", demo / "scenario.yaml", {"steps": 12})
more_stock = {"behaviour.stock_days.324": 28, "behaviour.stock_days.325": 28}
options = {
    "return_period": 20,  # years between such storms
    "interventions": [  # costs are in the model's money, millions of USD
        {"name": "Four weeks of fuel and chemicals", "set": more_stock, "yearly_cost": 150},
        {"name": "Hardened port", "protect": {"where": {"name": "Port of Houston"}}, "cost": 600},
    ],
}
comparison = model.compare(options, hurricane, draws=2)
comparison.save("stocks_or_hardening")

columns = ["intervention", "loss", "avoided_min", "avoided_max", "benefit", "cost", "benefit_cost_ratio"]
print(comparison.interventions[columns].round(1).to_string(index=False))
print(comparison.summary["valuation"])
