import numpy as np
import pandas as pd
import pytest

from graphsim.loaders.numbers import parse_column
from graphsim.text import as_text, column_text


@pytest.mark.parametrize(
    ("cells", "dtype", "texts"),
    [
        ([7.0, 1.5, None], "float64", ["7", "1.5", ""]),
        ([1.1, None], "float32", ["1.1", ""]),
        ([617700169958293503, None], "Int64", ["617700169958293503", ""]),
        ([617700169958293503, -1], "int64", ["617700169958293503", "-1"]),
        ([True, False, None], "boolean", ["true", "false", ""]),
        ([" 1.10 ", "01", "NA", None], "str", ["1.10", "01", "NA", ""]),
        (["b", None], "category", ["b", ""]),
        ([True, 1, ["é", 2], b"\x01", pd.NaT, np.nan], object, ["true", "1", '["é", 2]', "01", "", ""]),
    ],
)
def test_a_column_reads_as_its_cells_do(cells, dtype, texts):
    assert column_text(pd.Series(cells, dtype=dtype)).tolist() == [as_text(cell) for cell in cells] == texts


def test_a_column_of_mixed_cells_as_numbers():
    parsed = parse_column(pd.Series(["1,234.5", 2, None, "x", True], dtype=object))
    assert parsed.values[:2].tolist() == [1234.5, 2]
    assert parsed.empty.tolist() == [False, False, True, False, False]
    assert parsed.wrong.tolist() == [False, False, False, True, True]
