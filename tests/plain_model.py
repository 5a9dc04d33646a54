"""The model's equations in plain Python, one link at a time, as a check on the compiled step."""

import math
from collections import defaultdict

import networkx as nx


def cheapest(graph, origin, destination):
    """Cost and hours of the cheapest path, or None."""
    try:
        path = nx.shortest_path(graph, origin, destination, weight="cost")
    except nx.NetworkXNoPath:
        return None
    hops = [min(graph[a][b].values(), key=lambda edge: edge["cost"]) for a, b in nx.utils.pairwise(path)]
    return sum(hop["cost"] for hop in hops), sum(hop["hours"] for hop in hops)


def simulate(model, closed, halted, duration, steps, stock_days, households_first, reversion=0.1):
    """Weekly steps with the edges `closed` and the firms `halted` from step 1. Returns a row of totals per step."""
    intact = model.transport.to_networkx()
    broken = intact.copy()
    broken.remove_edges_from([edge for edge in intact.edges if edge[2] in closed])
    agents = model._built.suppliers.agents.set_index("id")
    node = dict(zip(agents.index, model.transport.nodes["id"].to_numpy()[agents["node"]], strict=True))
    kind, made = agents["kind"].to_dict(), model.suppliers.nodes.set_index("id")["product"].to_dict()
    usd_per_ton = model.suppliers.products.set_index("id")["usd_per_ton"].to_dict()
    links = model.suppliers.trade.to_dict("records")
    x0, need, stock, held = (defaultdict(float) for _ in range(4))
    arrivals = defaultdict(float)
    for link in links:
        link["q"] = link["order"] = link["value"] / 52
        link["p"], link["need"] = 0.0, (link["buyer"], link["product"])
        ends = node[link["supplier"]], node[link["buyer"]]
        link["usual"], link["detour"] = (cheapest(g, *ends) if link["tons"] else (0, 0) for g in (intact, broken))
        x0[link["supplier"]] += link["q"]
        need[link["need"]] += link["q"]
        lead = link["usual"][1] / 168
        held[link["need"]] += link["q"] * (lead + 1 + stock_days / 7)
        stock[link["need"]] += link["q"] * (1 + stock_days / 7)
        for sent_at in range(-math.ceil(lead), 1):
            arrivals[link["need"], sent_at + int(lead)] += link["q"] * (1 - lead % 1)
            arrivals[link["need"], sent_at + int(lead) + 1] += link["q"] * (lead % 1)
    firms = [agent for agent in kind if kind[agent] == "firm"]
    inputs = [key for key in need if kind[key[0]] == "firm"]
    finished, price, usual_stock, rows = defaultdict(float), dict.fromkeys(usd_per_ton, 1.0), dict(stock), []

    for step in range(1, steps + 1):
        row, demand, markup, of_homes = (defaultdict(float) for _ in range(4))
        on_the_way = defaultdict(float)
        for (key, when), amount in arrivals.items():
            on_the_way[key] += amount * (when >= step)
        for link in links:
            key = link["need"]
            scale = max(0, 1 + (held[key] - stock[key] - on_the_way[key]) / 4 / need[key]) if key in inputs else 1
            link["due"] = link["order"] if kind[link["supplier"]] == "firm" else link["q"] * scale
            link["order"] = link["q"] * scale
            demand[link["supplier"]] += link["due"]
            of_homes[link["supplier"]] += link["due"] * (households_first and kind[link["buyer"]] == "household")
            markup[link["buyer"]] += link["q"] * link["p"] / x0[link["buyer"]] if key in inputs else 0
        for firm in firms:
            own = [key for key in inputs if key[0] == firm]
            critical = [key for key in own if need[key] / x0[firm] >= 0.01 and key[1] != made[firm]]
            capacity = 0 if firm in halted and step <= duration else x0[firm] / 0.8
            output = min(
                [max(0, demand[firm] - finished[firm]), capacity] + [stock[k] / need[k] * x0[firm] for k in critical]
            )
            for key in own:
                stock[key] = max(0, stock[key] - need[key] / x0[firm] * output)
            finished[firm] += output
            row["production"] += output
        supply, sold = dict(finished), defaultdict(float)
        for link in links:
            seller, way = link["supplier"], link["detour" if step <= duration else "usual"]
            fill = 1
            if seller in supply and link["due"] > 0:
                first = households_first and kind[link["buyer"]] == "household"
                goods, orders = supply[seller] - of_homes[seller], demand[seller] - of_homes[seller]
                fill = min(1, supply[seller] / of_homes[seller] if first else max(0, goods) / orders)
            extra = max(0, way[0] - link["usual"][0]) / usd_per_ton[link["product"]] if way and link["tons"] else 0
            sent = link["due"] * fill if way and extra <= 1 else 0
            link["p"] = markup[seller] + extra if sent > 1e-12 * link["q"] else 0
            sold[seller] += sent
            if sent:
                lead = way[1] / 168
                arrivals[link["need"], step + int(lead)] += sent * (1 - lead % 1)
                arrivals[link["need"], step + int(lead) + 1] += sent * (lead % 1)
            row["extra_freight"] += sent * extra
            if kind[link["buyer"]] != "firm":
                who = "household" if kind[link["buyer"]] == "household" else "export"
                row[f"{who}_shortfall"] += max(0, link["q"] - sent)
                row[f"{who}_extra_spending"] += sent * link["p"]
        for key in inputs:
            stock[key] += arrivals[key, step]
        for firm in firms:
            finished[firm] = max(0, finished[firm] - sold[firm])
        for product in price:
            makers, users = [f for f in firms if made[f] == product], [key for key in inputs if key[1] == product]
            asked, offered = sum(demand[f] for f in makers), sum(supply[f] for f in makers)
            excess = (asked - offered) / max(asked, offered) if asked + offered else 0
            stocked = sum(stock[key] for key in users) / sum(usual_stock[key] for key in users) if users else 1
            sellers = makers or [link["supplier"] for link in links if link["product"] == product][:1]
            able = (
                sum(sold[f] > 1e-12 * x0[f] or demand[f] <= 1e-12 * x0[f] for f in sellers) / len(sellers)
                if sellers
                else 1
            )
            push = 0.1 * excess - 0.05 * (stocked - 1) - 0.02 * (able - 1) - reversion * math.log(price[product])
            price[product] = min(10, max(0.1, price[product] * (1 + math.tanh(push))))
        rows.append(row | {"highest_price": max(price.values())})
    return rows
