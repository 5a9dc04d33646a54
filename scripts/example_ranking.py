"""Rank the freeways around Chicago by what a two-week closure costs, and see how much the ranks owe to chance.

Who buys from whom is drawn at random, so the ranking is made on several draws. Take ten or more for a real study.

python scripts/example_ranking.py
"""

import graphsim as gs

model = gs.load(gs.demo_folder() / "model.yaml")
roads = {"where": {"mode": "road"}, "near": {"lon": -87.7, "lat": 41.8, "km": 60}, "duration": 2}
ensemble = model.ensemble(sweep=roads, draws=2)
ensemble.save("ranking")

ranking = ensemble.ranking
columns = ["id", "name", "top_ten_share", "best_rank", "worst_rank", "loss_min", "loss_mean", "loss_max"]
print(f"Losses in {ensemble.summary['unit']}:", ranking.head(10)[columns].round(2).to_string(index=False), sep="\n")

gs.plot_ranking(ranking, network=model.transport, places=model.suppliers.nodes).savefig("ranking/top_ten.png", dpi=150)
