"""What `help` shows of the settings, and that a file under `within` is read once."""

import doctest
import inspect

import pytest
import shapely
from studies import detour_model, over, write_shapes

import graphsim as gs
from graphsim.loaders import areas
from graphsim.settings.scenario import Behaviour, Markets

KINDS = "Edge", "Node", "Firm", "Link", "Demand"


@pytest.mark.parametrize("group", [gs.Scenario, Behaviour, Markets, *(getattr(gs, f"{k}Disruption") for k in KINDS)])
def test_a_class_shows_its_keys_and_an_example_that_runs(group):
    assert list(inspect.signature(group).parameters) == list(group.model_fields)
    assert all(f"\n{key}\n    " in group.__doc__ for key in group.model_fields)
    example = doctest.DocTestParser().get_doctest(group.__doc__, {}, group.__name__, None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert (failed, tried > 1) == (0, True)


def test_a_file_of_polygons_is_read_again_only_if_it_has_changed(tmp_path, monkeypatch):
    model, reads, read = detour_model(), [], areas.read_features
    monkeypatch.setattr(areas, "read_features", lambda *path, **keys: reads.append(path) or read(*path, **keys))
    path = write_shapes(tmp_path / "flood.geojson", [over(model, "roads:AB")])
    scenario = gs.Scenario(disruptions=[gs.EdgeDisruption(within=path, duration=1)])
    result = model.compare({"name": "dyke", "protect": {"within": path}}, scenario, jobs=1)
    assert (result.interventions["loss"].tolist(), len(reads)) == (pytest.approx([0.5, 0]), 1)
    write_shapes(path, [shapely.union(over(model, "roads:AC"), over(model, "roads:CB"))])
    assert model.run(scenario).summary["total_loss"] == pytest.approx(0)
