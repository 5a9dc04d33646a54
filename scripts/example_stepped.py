"""Step through the demo's hurricane, and react to what happens.

Once losses pass a limit, emergency crews restart the plants at half their capacity, and repair them in two weeks.

python scripts/example_stepped.py
"""

import graphsim as gs

LIMIT = 150  # millions of USD
HALT = "Refineries and chemical plants halted"

demo = gs.demo_folder()
model, hurricane = gs.load_case(demo / "model.yaml", demo / "scenario.yaml", {"steps": 12})

simulation = gs.Simulation(model, hurricane)
while not simulation.finished:
    state = simulation.step()
    print(f"Week {state.step:2}: loss {state.totals['total_loss']:6,.0f}  {', '.join(state.disruptions)}")
    if HALT in state.disruptions and state.total_loss > LIMIT:
        idle = state.firms.query("capacity == 0")["id"]
        simulation.lift(HALT)
        simulation.add(gs.FirmDisruption(name="Emergency restart", where={"id": idle}, capacity=0.5, duration=2))

reacted, waited = simulation.result().summary, model.run(hurricane).summary
print(f"Total loss: {reacted['total_loss']:,.0f} {reacted['unit']}, against {waited['total_loss']:,.0f} by waiting")
