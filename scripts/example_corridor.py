"""Close the roads and railways across the Mississippi at Memphis for four weeks. Where does the freight go?

python scripts/example_corridor.py
"""

import graphsim as gs

model = gs.load(gs.demo_folder() / "model.yaml")
closure = gs.EdgeDisruption(
    name="Memphis corridor",
    where={"mode": ["road", "rail"]},
    near={"lon": -90.09, "lat": 35.14, "km": 3},
    duration=4,
)
result = model.run(gs.Scenario(disruptions=[closure], tolerance=0.001))
result.save("corridor")

flows = result.flows(step=1)
detours = flows.sort_values("change_tons", ascending=False).drop_duplicates("name").head(5)
detours = detours[["id", "name", "mode", "baseline_tons", "change_tons"]]
print(f"Total loss: {result.summary['total_loss']:,.1f} {result.summary['unit']}")
print("The largest detours, in tons a week:", detours.round().to_string(index=False), sep="\n")

gs.save_map(flows, "corridor/week_1.gpkg")
result.plot_flows(step=1, bounds=(-100, 29, -80, 42)).savefig("corridor/week_1.png", dpi=150)
