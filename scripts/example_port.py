"""Run the Port of Los Angeles at half its capacity for six weeks. Which ports take the cargo, and who pays?

python scripts/example_port.py
"""

import graphsim as gs

model = gs.load(gs.demo_folder() / "model.yaml")
slowdown = gs.GatewayDisruption(where={"name": "Port of Los Angeles"}, capacity=0.5, duration=6)
result = model.run(gs.Scenario(disruptions=[slowdown], steps=18))

flows = result.flows(step=1)
ports = flows[flows["layer"] == "gateways"].set_index("name")[["baseline_tons", "tons", "change_tons"]]
print(f"Total loss: {result.summary['total_loss']:,.1f} {result.summary['unit']}")
print("Tons a week:", ports[ports["change_tons"] != 0].sort_values("change_tons").round().to_string(), sep="\n")
print(result.sectors.nlargest(5, "total_loss")[["name", "total_loss"]].round(1).to_string(index=False))

result.plot().savefig("port.png", dpi=150)
