import io
import itertools

import numpy as np
import pytest
import shapely
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text
from reports import MARKUP, freight_model, marked_up_model, scenario

import graphsim as gs
from graphsim.export import lettering
from graphsim.export.palette import CHANGE_CLASSES


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return marked_up_model(tmp_path_factory.mktemp("figures"))


def lines(figure, position=0):
    return [drawn for drawn in figure.axes[0].collections if isinstance(drawn, LineCollection)][position]


def legend(figure):
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    return [" ".join(text.get_text().split()) for text in figure.axes[0].get_legend().get_texts()]


def test_the_columns_of_a_plot_add_up_to_the_loss(model):
    result = model.run(scenario("cutoff"))
    figure = result.plot()
    assert [ax.get_title("left") for ax in figure.axes] == ["Loss", "Production", "Scarcity prices"]
    assert figure.axes[0].get_ylabel() == "million USD a week"
    heights = [bar.get_height() for bars in figure.axes[0].containers for bar in bars]
    assert sum(heights) == pytest.approx(result.summary["total_loss"], rel=1e-3)
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert figure.canvas.manager is None


def test_a_flow_map_colours_the_detour_and_marks_the_closure(model):
    result = model.run(scenario("detour"))
    figure = result.plot_flows()
    colours = {
        tuple(map(tuple, xy)): to_hex(c)
        for xy, c in zip(lines(figure).get_segments(), lines(figure).get_colors(), strict=True)
    }
    assert colours[(0, 0), (1, 0)] == CHANGE_CLASSES["down over 50%"]
    assert colours[(0.5, 0.6), (1, 0)] == CHANGE_CLASSES["up over 50%"]
    assert lines(figure, 1).get_segments()[0].tolist() == [[0, 0], [1, 0]]
    assert "closed" in legend(figure)
    assert "closed" not in legend(result.plot_flows(0))


def test_a_map_goes_into_the_axes_and_bounds_given(model):
    figure = Figure()
    _, right = figure.subplots(1, 2)
    assert model.run().plot_flows(2, product="AGR", bounds=(0, -1, 3, 1), ax=right) is figure
    assert (right.get_title("left"), right.get_xlim()) == ("Freight (AGR) in week 2", (0, 3))


def test_a_map_across_the_antimeridian_is_in_one_piece(tmp_path):
    result = freight_model(tmp_path, west=179).run({"disruptions": [{"type": "edges", "duration": 1}]})
    lon = np.concatenate(lines(result.plot_flows()).get_segments())[:, 0]
    assert (lon.min(), lon.max()) == pytest.approx((179, 181))
    assert result.plot().axes[0].get_ylabel() == "tons a week"


def test_a_ranking_map_lists_the_highest_as_plain_text(model):
    ranking = model.criticality(duration=[1, 8], jobs=1)
    figure = gs.plot_ranking(ranking, duration=8, top=2, network=model.transport)
    assert figure.axes[0].get_title("left") == "Total loss if each fails alone for 8 weeks"
    assert ranking[ranking["duration"] == 8]["name"].iloc[0].startswith(MARKUP)  # A section adds its ends.
    assert legend(figure)[-2].startswith("1 </script>")
    assert any(text.endswith("million USD") for text in legend(figure))
    assert any(text.endswith("tons") for text in legend(gs.plot_ranking(ranking, column="baseline_tons")))


def test_the_numbers_of_roads_in_one_spot_keep_clear_of_each_other(model):
    ranking = model.criticality(duration=8, jobs=1)
    lines = [shapely.LineString([(1 + row / 1e3, 0), (1, 0.01)]) for row in range(len(ranking))]
    figure = gs.plot_ranking(ranking.set_geometry(lines), top=7, places=model.suppliers.nodes, bounds=(0, -1, 3, 1))
    figure.draw_without_rendering()
    labels = figure.axes[0].texts
    assert {*"1234567", "2,0"} <= {label.get_text() for label in labels}
    boxes = [Text.get_window_extent(label) for label in labels]
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))


def test_any_ranking_is_drawn_with_its_units(model):
    pooled = model.ensemble(sweep={"of": "firms", "durations": [4]}, draws=2, jobs=1).ranking
    figure = gs.plot_ranking(pooled, column="loss_mean")
    assert figure.axes[0].get_title("left").endswith("for 4 weeks")
    assert any(text.endswith("million USD") for text in legend(figure))
    assert "1 SER in 2,0" in legend(figure)

    pooled.attrs = {}  # As when it is read from a file.
    assert "Loss mean, in the model's money" in legend(gs.plot_ranking(pooled, column="loss_mean"))
    assert legend(gs.plot_ranking(pooled, column="loss_mean", money_unit=1e6, step="week")) == legend(figure)


@pytest.mark.parametrize(("name", "in_latin"), [("ភ្នំពេញ", "phnampenh"), ("北京", "BeiJing")])
def test_names_in_other_scripts_get_a_font_or_else_latin_letters(model, monkeypatch, name, in_latin):
    """matplotlib warns of each letter that it cannot draw, and a warning fails a test."""
    ranking = model.criticality(jobs=1).assign(name=name)
    if any(set(name) <= lettering._letters_of(font) for font in lettering._installed()):
        assert f"1 {name}" in legend(gs.plot_ranking(ranking))
    monkeypatch.setattr(lettering, "_installed", list)
    assert f"1 {in_latin}" in legend(gs.plot_ranking(ranking))


def test_firms_are_ranked_as_points(model):
    figure = gs.plot_ranking(model.criticality(of="firms", duration=8, jobs=1))
    assert len(figure.axes[0].collections[-1].get_offsets()) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"column": "total_los"}, "Did you mean 'total_loss'"),
        ({"duration": 3}, "no duration 3, only 1"),
        ({"bounds": (0, 1, 2, 0)}, "west, south, east and north"),
    ],
)
def test_wrong_options_are_refused(model, options, message):
    with pytest.raises(gs.InputError, match=message):
        gs.plot_ranking(model.criticality(jobs=1), **options)
