import pytest

import graphsim as gs
from graphsim.loaders.columns import apart_from, find_column


def test_only_a_shapefile_cuts_names_to_ten_characters():
    assert find_column(["POPULATION"], "population_2030", file="towns.shp") == "POPULATION"
    with pytest.raises(gs.InputError, match="no column 'population_2030'"):
        find_column(["population"], "population_2030", file="towns.csv")


def test_a_users_column_never_takes_one_of_our_names_or_another_of_theirs():
    theirs = ["STATUS", "source_status", "Ref", "REF"]
    assert apart_from(["status"], theirs) == ["source_source_STATUS", "source_status", "Ref", "source_REF"]
