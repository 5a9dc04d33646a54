"""A CSV file gives back what was written."""

import csv
import io

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from graphsim.export.tables import csv_lines

TEXTS = st.text(st.sampled_from('a ,"\r\n\t=-@\\ộ\u00a0'), max_size=5)


@given(st.lists(st.tuples(TEXTS, st.floats(), st.integers(-(2**62), 2**62), st.booleans()), min_size=1))
def test_the_standard_reader_finds_each_value(rows):
    table = pd.DataFrame(rows, columns=["text", "number", "whole", "flag"])
    table = table.assign(label=pd.Categorical(table["text"]), anything=table["text"].astype(object))
    header, *read = csv.reader(io.StringIO("".join(csv_lines(table)), newline=""))
    assert header == list(table)
    for (text, number, whole, flag), cells in zip(rows, read, strict=True):
        formula = text.lstrip().startswith(("=", "-", "@")) or text.startswith(("\t", "\r"))
        assert [cells[0], *cells[2:]] == [safe := "'" * formula + text, str(whole), str(flag), safe, safe]
        assert cells[1] == "" if np.isnan(number) else float(cells[1]) == number
