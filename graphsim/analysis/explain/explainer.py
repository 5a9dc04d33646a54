"""The causal chains behind a run's loss, taken from what happened in each of its steps."""

from functools import cached_property
from typing import Any

import numpy as np

from graphsim.analysis.explain.causes import NO_CAUSE, CauseLookup, Kind
from graphsim.analysis.explain.freight import FreightTracer
from graphsim.analysis.explain.shortages import ShortageTracer, Shortfalls, Stoppages
from graphsim.analysis.explain.words import Words
from graphsim.arrays import Floats, ratio, sum_by
from graphsim.engine.engine import Engine
from graphsim.engine.history import History
from graphsim.rules.now import AT_CAPACITY
from graphsim.units import money_name, percent

EXPLANATION_FORMAT = 1
_MOST_CHAINS = 12
_MOST_STAGES = 4
_LEAST_SHARE = 1e-3  # Of the total, for a chain to be told.
_WORTH_TELLING = 0.05  # Of a chain's loss, for a part of it to get a sentence.
_TITLES = {
    Kind.CUT_OFF: "{cause}: {product} cut off",
    Kind.GIVEN_UP: "{cause}: {product} too dear to send",
    Kind.BARRED: "{cause}: {product} barred",
    Kind.NO_ROOM: "{cause}: {product} without room",
    Kind.DELAYED: "{cause}: {product} delayed",
    Kind.HALTED: "{cause}: {product} not made",
    Kind.STOCK_DESTROYED: "{cause}: stocks destroyed at makers of {product}",
    Kind.MORE_DEMAND: "{cause}: {product} in higher demand",
    Kind.REBUILDING: "{cause}: {product} ordered for rebuilding",
    Kind.PRICED_OUT: "Higher prices",
    Kind.OVERSHOOT: "{cause}: orders overshot",
}

Chain = dict[str, Any]


class Explainer:
    """Show it an engine made with `why=True` after every step from 0, then ask for the `explanation`."""

    def observe(self, engine: Engine) -> None:
        if engine.step == 0:
            self._engine, self._causes = engine, CauseLookup(engine)
            self._shortages = ShortageTracer(engine, self._causes)
            self._freight = FreightTracer(engine, self._causes)
            return
        self._causes.update()
        self._shortages.observe()
        self._freight.observe(self._shortages.leading_cause() if len(engine.now.shipments) > 1 else NO_CAUSE)

    @cached_property
    def _writer(self) -> "_ChainWriter":
        return _ChainWriter(self._engine, self._shortages, self._freight)

    def roots(self) -> tuple[Floats, Floats]:
        """What was lost by cause, `Kind` and product; and the extra freight that final buyers bore, by product."""
        return self._writer.roots()

    def explanation(self) -> dict[str, Any]:
        """The contents of `explanation.json`."""
        suppliers, total = self._engine.built.suppliers, float(self._engine.series("total_loss").sum())
        chains, causes = self._writer.chains(total), self._writer.causes(total)
        for entry in *chains, *causes:
            entry["share"] = entry["loss"] / total if total else 0.0
        return {
            "format": EXPLANATION_FORMAT,
            "total_loss": total,
            "unit": money_name(suppliers.money_unit),
            "step": self._engine.scenario.step,
            "causes": causes,
            "chains": chains,
        }


def explain(history: History) -> dict[str, Any]:
    explainer = Explainer()
    for engine in history.replay(why=True):
        explainer.observe(engine)
    return explainer.explanation()


def _columns(batches: list[Any], count: int) -> list[Any]:
    return [np.concatenate(column) for column in zip(*batches, strict=True)] or [np.zeros(0, np.int32)] * count


class _ChainWriter:
    """Turns what the tracers gathered into chains."""

    def __init__(self, engine: Engine, shortages: ShortageTracer, freight: FreightTracer) -> None:
        self._engine, self._economy, self._words = engine, engine.now.economy, Words(engine)
        self._graph, self._roots, self._freight = shortages.graph, shortages.roots, freight
        self._stoppages = Stoppages(*_columns(shortages.stoppages, len(Stoppages._fields)))
        outcomes = shortages.arrears.outcomes()
        steps = [(one, outcomes[step]) for step, one in shortages.shortfalls.items() if len(one.need)]
        self._shortfalls, self._delays = (
            Shortfalls(*_columns([one._replace(amount=one.amount * cost[part][one.need]) for one, cost in steps], 3))
            for part in range(2)
        )
        self._of_firms = sum_by(*_columns(shortages.borne_by_firms, 2), self._graph.count)  # type: ignore[call-arg]
        lost = self._shortfalls.amount + self._delays.amount
        self._at_first_hand = sum_by(self._shortfalls.event, lost, self._graph.count) + self._of_firms
        self._by_way_of = self._graph.traced_back(self._at_first_hand)
        self._shape = (len(engine.schedule.entries) + 1, len(Kind), self._economy.product_count)
        self._missed = self._by_way_of[: len(self._roots.amount)].reshape(self._shape)
        self._spent = np.array([freight.spent(cause).sum() for cause in range(self._shape[0])])
        # Tons without a value are traced like money, but are no part of the loss.
        self._worth = engine.built.suppliers.yardstick.worth
        self._product_ids = engine.built.suppliers.products["id"].tolist()

    def roots(self) -> tuple[Floats, Floats]:
        paid = self._freight.freight.paid
        return self._missed, ratio(self._spent, paid.sum(axis=1), 0.0) @ paid

    def _cause_name(self, cause: int) -> str | None:
        return None if cause == NO_CAUSE else self._engine.schedule.entries[cause - 1].name

    def causes(self, total: float) -> list[dict[str, Any]]:
        losses = self._missed.sum(axis=(1, 2)) * self._worth + self._spent
        losses[NO_CAUSE] = total - losses[1:].sum()
        listed = [cause for cause in range(len(losses)) if cause != NO_CAUSE or abs(losses[cause]) > abs(total) * 1e-9]
        return [
            {"cause": self._cause_name(cause), "label": self._words.label(cause), "loss": float(losses[cause])}
            for cause in sorted(listed, key=lambda cause: -losses[cause])
        ]

    def chains(self, total: float) -> list[Chain]:
        missed, spent = self._missed.ravel(), self._spent
        sizes = np.r_[missed, spent]
        if self._worth:
            sizes = sizes / (np.abs(sizes).sum() or 1.0)
        else:
            sizes = np.r_[missed / (missed.sum() or 1.0), spent / (spent.sum() or 1.0)]
        told = [row for row in np.argsort(-sizes, kind="stable")[:_MOST_CHAINS].tolist() if sizes[row] >= _LEAST_SHARE]
        chains = [self._shortage(row) if row < len(missed) else self._surcharge(row - len(missed)) for row in told]
        chains.sort(key=lambda chain: -chain["loss"])
        rest, others = total - sum(chain["loss"] for chain in chains), np.count_nonzero(sizes) - len(told)
        if abs(rest) > abs(total) * 1e-9:
            what = f"{others:,} smaller chains" if others > 1 else "a smaller chain" if others else "no single chain"
            story = [f"The remaining {self._words.money(rest)} came from {what}."]
            if self._engine.undisrupted:
                story.append("That is net of losses that the swings in demand would have brought anyway.")
            chains.append(_chain(rest, "remainder", None, None, "All the rest", story))
        return chains

    def _surcharge(self, cause: int) -> Chain:
        words, freight, spent = self._words, self._freight.freight, self._freight.spent(cause)
        paid, when = freight.paid[cause], words.when(freight.first_step[cause], freight.last_step[cause])
        passed_on = 1 - freight.by_final_buyers[cause] / paid.sum()
        story = [
            f"Because of {words.cause(cause)}, goods took longer or dearer routes {when}, "
            f"for {words.money(paid.sum())} in extra freight.",
            f"It fell on {words.largest(paid, words.product)}, "
            f"and the largest bill was on the way {words.link(freight.example[cause])}.",
        ]
        if passed_on > 1e-3:
            story.append(f"Firms paid {percent(passed_on)} of it, and passed it on in their prices.")
        story += words.losers(spent, paying=True)
        title = f"{words.label(cause)}: extra freight"
        return _chain(float(spent.sum()), "extra_freight", self._cause_name(cause), None, title, story)

    def _shortage(self, root: int) -> Chain:
        words, roots, shortfalls, stoppages = self._words, self._roots, self._shortfalls, self._stoppages
        cause, kind, product = map(int, np.unravel_index(root, self._shape))
        kind, loss, due = Kind(kind), float(self._by_way_of[root]), self._graph.due_to(root)
        when = words.when(roots.first_step[root], roots.last_step[root])
        story = words.opening(cause, kind, product, roots.amount[root], when, roots.example[root])

        through = (self._by_way_of * due)[stoppages.event]
        stages = []
        for stage, sentence in self._stages(product, through, loss) if kind < Kind.PRICED_OUT else ():
            stages.append(stage)
            story.append(sentence)
        overrun = (self._at_first_hand * due)[stoppages.event] * (stoppages.lacking == AT_CAPACITY)
        if overrun.sum() >= loss * _WORTH_TELLING:
            made = sum_by(self._economy.sellers.product[stoppages.firm], overrun, 1)
            orders = "Orders" if kind >= Kind.MORE_DEMAND else "Orders to refill stocks"
            story.append(
                f"{orders} were more than the makers of {words.largest(made, words.product)} could make, "
                f"which accounts for {percent(overrun.sum() / loss)} of this loss."
            )
        missed = sum_by(shortfalls.need, shortfalls.amount * due[shortfalls.event], len(self._engine.now.state.wanted))
        story += words.losers(missed, paying=False)
        waited, of_firms = float(self._delays.amount @ due[shortfalls.event]), float(self._of_firms @ due)
        if waited > loss * _LEAST_SHARE:
            story.append(f"Final buyers waited for goods, which cost them {words.money(waited)}.")
        if of_firms > loss * _LEAST_SHARE:
            story.append(
                f"Firms lost {words.money(of_firms)} in waiting for inputs, or in buying them at short notice."
            )

        title = _TITLES[kind].format(cause=words.label(cause), product=words.product(product))
        product_id = self._product_ids[product] if kind < Kind.PRICED_OUT else None
        chain = _chain(loss * self._worth, kind.name.lower(), self._cause_name(cause), product_id, title, story)
        return chain | {"stages": stages} | ({} if self._worth else {"undelivered_tons": loss})

    def _stages(self, product: int, through: Floats, loss: float) -> list[tuple[dict[str, Any], str]]:
        """Follow the lack from product to product, each time to the makers by way of whom most was lost."""
        rows = np.flatnonzero((through > loss * 1e-9) & (self._stoppages.lacking >= 0))
        stoppages, through = Stoppages._make(column[rows] for column in self._stoppages), through[rows]
        made, pool = self._economy.sellers.product[stoppages.firm], self._economy.stocked_as
        seen, stages = [product], []
        for _ in range(_MOST_STAGES):
            lacked = stoppages.lacking == pool[seen[-1]]
            by_product = sum_by(made[lacked], through[lacked], len(pool))
            by_product[seen] = 0.0
            if by_product.max() < loss * _WORTH_TELLING:
                break
            seen.append(int(by_product.argmax()))
            hit = lacked & (made == seen[-1])
            firm = int(sum_by(stoppages.firm[hit], through[hit], 1).argmax())
            stage = {
                "lacking": self._product_ids[seen[-2]],
                "product": self._product_ids[seen[-1]],
                "firms": len(np.unique(stoppages.firm[hit])),
                "first_step": int(stoppages.step[hit].min()),
                "firm": self._economy.built.suppliers.agents["id"].iat[firm],
                "lowest_output_share": float(stoppages.output_share[hit & (stoppages.firm == firm)].min()),
            }
            stages.append((stage, self._words.stage(stage, seen[-2], seen[-1], firm)))
        return stages


def _chain(loss: float, kind: str, cause: str | None, product: str | None, title: str, story: list[str]) -> Chain:
    labels = {"title": title, "kind": kind, "cause": cause, "product": product}
    return {"loss": loss, "share": 0.0, **labels, "story": story, "stages": []}
