"""Tiers against networkx, and what the pages and figures of a chain say and keep to themselves."""

import html
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from chain_models import chain, halt, phone_maker, real_chain, sale
from hypothesis import given, settings
from hypothesis import strategies as st
from reports import MARKUP, Page, freight_model
from small_models import paper_model

import graphsim as gs

SECRETS = ("Sandfab", "Chipco", "Glassco", "Boxco", "Phoneworks", "Ourselves", "wafer", "microchip")


@pytest.fixture(scope="module")
def model():
    return phone_maker()


def words(figure):
    return [text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text"))]


@settings(max_examples=5)
@given(st.integers(0, 10_000))
def test_tiers_and_shared_suppliers_in_networks_with_cycles(seed):
    rng = np.random.default_rng(seed)
    pairs = {(a, b) for a, b in rng.integers(0, 120, (150, 2)).tolist() if a != b} | {(n, 0) for n in range(1, 71)}
    firms = [{"id": f"f{n}", "output": 1000} for n in range(120)]
    found = chain(firms, [sale(f"f{a}", f"f{b}", 1) for a, b in pairs]).tiers({"id": "f0"}).set_index("id")
    graph = nx.DiGraph((f"f{a}", f"f{b}") for a, b in pairs)
    assert found["tier"].to_dict() == dict(nx.shortest_path_length(graph, target="f0"))
    direct = set(graph.predecessors("f0"))
    graph.remove_node("f0")
    served = {firm: len(direct & {firm, *nx.descendants(graph, firm)}) for firm in found.index.drop("f0")}
    assert found["direct_suppliers"].drop("f0").to_dict() == served
    assert found["purchases_share"].to_numpy() == pytest.approx(found["direct_suppliers"] / len(direct))


def test_the_report_leads_with_those_that_recover_too_late(model, tmp_path):
    model.criticality(duration="recovery", out=tmp_path)
    page = Page(tmp_path)
    assert page.answer.startswith("2 firms take longer to recover than we can survive. Sandfab needs 140 days")
    assert "1 firm stands behind more than one of our 3 direct suppliers" in page.text
    assert "Sandfab 2 2 97%" in page.text
    assert "Sandfab is out for" in page.text


def test_a_shortage_reaches_one_tier_after_the_other(model, tmp_path):
    result = model.run(halt("Sandfab", 40), out=tmp_path)
    boxes = dict(re.findall(r"<title>(\w+): ([^<]+)</title>", Page(tmp_path).source))
    assert (boxes["Sandfab"], boxes["Boxco"]) == ("disrupted", "gets fewer orders")
    simulation, first = gs.Simulation(model, halt("Sandfab", 40)), {}
    while len(first) < 5:
        firms = simulation.step().firms
        slower = firms["id"][firms["production"] < 0.999 * firms["baseline_production"]]
        first = dict.fromkeys(slower, simulation.state.step) | first
    assert first["Chipco"] < first["Phoneworks"]
    for firm in "Chipco", "Phoneworks":
        assert boxes[firm] == f"runs short in week {first[firm]}"
        assert f"from week {first[firm]}" in words(result.plot_tiers())


def test_two_thousand_stages_fit_in_a_few_boxes():
    ax = real_chain("38").plot_tiers().axes[0]
    labels = [text.get_text() for text in ax.texts if text.get_fontsize() == 8 and text.get_fontweight() == "bold"]
    assert len(labels) <= 4 * 14
    assert sum(int(label.split()[0].replace(",", "")) if "others" in label else 1 for label in labels) == 2025


@pytest.mark.parametrize(
    "options",
    [{"duration": "recovery"}, {"duration": [1, 30], "loss_to": {"owner": "Ourselves"}}, {"by": "owner"}, None],
)
def test_an_anonymous_report_names_no_firm(model, options, tmp_path):
    scenario = halt("Sandfab", 30, protected_firms={"where": {"id": "Boxco"}})
    if options:
        model.criticality(scenario, **options, out=tmp_path, anonymous=True)
    else:
        model.run(scenario, out=tmp_path, anonymous=True)
    source = html.unescape(Page(tmp_path).source).casefold()
    assert not [secret for secret in SECRETS if secret.casefold() in source]
    assert "firm 2.1" in source
    assert pd.read_csv(tmp_path / "aliases.csv").set_index("alias").at["Firm 2.1", "id"] == "Sandfab"


def test_an_anonymous_report_has_no_map(tmp_path):
    firms = {"Greenacre": ("A", "F", 10), "Millers": ("B", "M", 40)}
    paper_model({"AB": {"name": "Millers Lane"}}, firms, [("Greenacre", "Millers", 10)]).criticality(
        out=tmp_path, anonymous=True
    )
    assert not re.search('Greenacre|Millers|id="data"', Page(tmp_path).source)


def test_figures(model):
    ranking = model.criticality(duration="recovery")
    assert {"Sandfab", "recovers too late"} <= set(words(model.plot_tiers(ranking)))
    for figure in model.plot_tiers(ranking, anonymous=True), model.run(halt("Chipco", 30)).plot_tiers(anonymous=True):
        assert not [secret for secret in SECRETS if secret in " ".join(words(figure))]
    with pytest.raises(gs.InputError, match="single firms"):
        model.plot_tiers(model.criticality(by="sector"))


def test_names_stay_text(tmp_path):
    firms = [
        {"id": "plant", "output": 520},
        {"id": "a", "name": MARKUP},
        {"id": "b", "name": MARKUP},
        {"id": "c", "name": MARKUP},
    ]
    model = chain(firms, [sale("a", "plant", 52), sale("b", "plant", 52), sale("c", "a", 9), sale("c", "b", 9)])
    model.criticality(out=tmp_path)
    assert "<img" not in Page(tmp_path).source
    assert model.plot_tiers()._repr_png_()


def test_the_commands(model, cli, tmp_path):
    store = model.save(tmp_path / "store")
    options = "--duration", "recovery", "--loss-to", "owner=Ourselves", "--anonymous"
    done = cli("criticality", store, *options, "--out", tmp_path / "ranked")
    assert "days to survive" in done.out and "aliases.csv" in done.out
    assert "Firm 2.1 needs 140 days" in Page(tmp_path / "ranked").answer
    assert cli("run", store, "--anonymous", "--out", tmp_path / "run").code == 0
    assert "Sandfab" not in Page(tmp_path / "run").source
    assert "COLUMN=VALUE" in cli("criticality", store, "--loss-to", "Chipco", "--out", tmp_path / "x").err


def test_what_cannot_be_anonymous_is_refused(model, tmp_path):
    with pytest.raises(gs.InputError, match="Give `out`"):
        model.run(anonymous=True)
    with pytest.raises(gs.InputError, match="no firms"):
        freight_model(tmp_path).run(out=tmp_path / "out", anonymous=True)


def test_recovery_under_varied_assumptions(model, cli, tmp_path):
    options = "--duration", "recovery", "--vary", "behaviour.stock_days=7,30", "--where", "id=Chipco", "--jobs", 1
    done = cli("criticality", model.save(tmp_path / "store"), *options, "--out", tmp_path / "out")
    assert done.code == 0, done.err
    assert "recovery time" in Page(tmp_path / "out").text
