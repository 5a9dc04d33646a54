"""How much further goods travel, which is what flows without values are measured by."""

from graphsim.arrays import sum_by
from graphsim.rules.now import Step
from graphsim.rules.rule import Array, Measure, Per, Rule, Shortcut

DISTANCES = Rule(
    applies=lambda economy: "extra_ton_km" in economy.built.suppliers.yardstick.own_figures,
    state=[Array("extra_ton_km", Per.SELLER)],
    measures=[Measure("extra_ton_km", lambda now: float(now.state.extra_ton_km.sum()))],
    holds=Shortcut.ALL,
    for_reports=True,
)


@DISTANCES.phase
def measure_distances(now: Step) -> None:
    economy, extra = now.economy, now.state.extra_ton_km
    extra.fill(0.0)
    for batch in now.shipments:
        further = batch.routes().km[batch.route] - economy.lanes.km[economy.links.lane[batch.link]]
        extra += sum_by(batch.seller, batch.amount * further, len(extra))
