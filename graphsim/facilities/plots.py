"""Pictures of an agent's records."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from graphsim.errors import InputError
from graphsim.facilities.paths import offer

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

KINDS = ("flows", "storage", "attributes", "active")


def _lines(records: Mapping[str, Any], name: str, kind: str) -> list[tuple[str, str, list[float]]]:
    """For each line: the currency or attribute that it shows, its label, and its values."""
    if name not in records["agents"]:
        raise InputError(f"The records have no agent '{name}'.{offer(name, records['agents'])}")
    if kind not in KINDS:
        raise InputError(f"Cannot plot '{kind}'.{offer(kind, KINDS)}")
    agent, currencies = records["agents"][name], records.get("static", {}).get("currencies", {})

    def with_unit(currency: str) -> str:
        unit = currencies.get(currency, {}).get("unit")
        return f"{currency} ({unit})" if unit else currency

    if kind == "active":
        return [("active", "active", agent["active"])]
    if kind == "storage":
        return [(currency, with_unit(currency), stocks) for currency, stocks in agent["storage"].items()]
    if kind == "attributes":
        return [(key, key, values) for key, values in agent[kind].items() if str not in map(type, values)]
    lines = [
        (currency, f"{with_unit(currency)} {'from' if direction == 'in' else 'to'} {connection}", amounts)
        for direction, flows in agent["flows"].items()
        for currency, connections in flows.items()
        for connection, amounts in connections.items()
    ]
    for unmet in "shortfall", "discarded":
        lines += [(key, f"{with_unit(key)} {unmet}", amounts) for key, amounts in agent[unmet].items() if any(amounts)]
    return lines


def plot_agent(
    records: Mapping[str, Any], name: str, kind: str = "storage", *, only: Sequence[str] = (), ax: "Axes | None" = None
) -> "Axes":
    """Draw an agent's `flows`, `storage`, `attributes` or `active` against hours, on `ax` or on a new figure.

    Parameters
    ----------
    records
        From `AgentModel.get_records`. With `static=True`, the labels have units.
    name
        The agent.
    kind
        Which of the four to draw.
    ax
        The axes to draw in.
    only
        The currencies or attributes to draw; all by default.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from graphsim.facilities import AgentModel, load_preset_config, plot_agent
    >>> model = AgentModel.from_config(**load_preset_config("hospital"))
    >>> model.run()
    >>> plot_agent(model.get_records(), "hospital", "storage", ax=Figure().subplots()).get_ylabel()
    'stock'
    """
    found, only = _lines(records, name, kind), [only] if isinstance(only, str) else only
    subjects = dict.fromkeys(subject for subject, _, _ in found)
    for subject in only:
        if subject not in subjects:
            raise InputError(f"The {kind} of '{name}' have no '{subject}'.{offer(subject, subjects)}")
    lines = {label: values for subject, label, values in found if subject in only or not only}
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=(8, 3.5), layout="constrained")[1]
    times = [datetime.fromisoformat(time) for time in records["time"]]
    hours = [(time - times[0]).total_seconds() / 3600 for time in times]
    # An amount belongs to the step that ends at its hour, and a death holds from its hour on.
    style = {"flows": "steps-pre", "active": "steps-post"}.get(kind, "default")
    drawn = [ax.plot(hours, values, drawstyle=style, linewidth=1.3, label=label)[0] for label, values in lines.items()]
    ax.set_title(f"{name}: {kind}", loc="left", parse_math=False)
    ax.set_xlabel("hours since the start")
    ax.set_ylabel({"flows": "amount per step", "storage": "stock", "active": "individuals"}.get(kind, ""))
    ax.update_datalim([(0, 0)])
    ax.autoscale_view()
    ax.margins(x=0)
    ax.locator_params(axis="y", integer=kind == "active")
    ax.spines[["top", "right"]].set_visible(False)
    if drawn and kind != "active":
        legend = ax.legend(drawn, list(lines), fontsize="small", frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
        for text in legend.get_texts():
            text.set_parse_math(False)
    return ax


def agent_figure(records: Mapping[str, Any], name: str) -> "Figure":
    """A panel for each kind of record that the agent has, on a figure that needs no display."""
    from matplotlib.figure import Figure

    # Age is the clock over again, and would dwarf the other attributes.
    shown = {kind: [line[0] for line in _lines(records, name, kind) if line[0] != "age"] for kind in KINDS}
    kinds = [kind for kind in KINDS if shown[kind]]
    figure = Figure(figsize=(11, 2.4 * len(kinds)), layout="constrained")
    for kind, ax in zip(kinds, figure.subplots(len(kinds), sharex=True, squeeze=False).flat, strict=True):
        plot_agent(records, name, kind, only=shown[kind], ax=ax).label_outer()
    return figure
