"""The guard alone. No statement here reaches a database."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphsim.errors import InputError
from graphsim.store.guard import reading_only

REFUSED = [
    "CREATE (:Firm {id: 'x'})",
    "MATCH (f:Firm) SET f.name = 'x'",
    "match (f:Firm) detach delete f",
    "MATCH (f:Firm) WITH f MERGE (g:Firm {id: 'x'}) RETURN g",
    "DROP TABLE Firm",
    "ALTER TABLE Firm ADD x INT64",
    "COPY (MATCH (f:Firm) RETURN f.id) TO 'firms.csv'",
    "COPY Firm FROM 'firms.csv'",
    "LOAD FROM 'firms.csv' RETURN *",
    "WITH 1 AS x LOAD FROM 'firms.csv' RETURN *",
    "WITH 1 AS x WHERE x = 1LOAD FROM 'firms.csv' RETURN *",
    "WITH 1 AS x WHERE x = 1. LOAD FROM 'firms.csv' RETURN *",
    "UNWIND [1] AS x CALL read_parquet('firms.parquet') RETURN *",
    "CALL `read_csv_serial`('firms.csv') RETURN *",
    "CALL timeout = 0",
    "CALL show_tables = 1",
    "EXPORT DATABASE 'copy'",
    "IMPORT DATABASE 'copy'",
    "ATTACH 'other.lbug' AS other (dbtype lbug)",
    "INSTALL no_such_extension",
    "LOAD EXTENSION no_such_extension",
    "UPDATE no_such_extension",
    "CHECKPOINT",
    "BEGIN TRANSACTION",
    "PROFILE COPY (RETURN 1) TO 'one.csv'",
    "EXPLAIN",
    "RETURN 1; RETURN 2",
    "RETURN 'a\\\\'; CHECKPOINT // '",
    "RETURN 1 AS `a\\`; CHECKPOINT",
]


@pytest.mark.parametrize("dress", ["{}", "/* RETURN */ {}", "// RETURN 1\n{};", "RETURN 1 /* ; */ ;\t{}"])
def test_what_does_more_than_read_is_refused(dress):
    for statement in REFUSED:
        with pytest.raises(InputError, match="only read"):
            reading_only(dress.format(statement))


@pytest.mark.parametrize(
    "statement",
    [
        "MATCH (f:Firm) WHERE f.name = 'CREATE; DROP TABLE x // LOAD FROM' RETURN f.id",
        'RETURN "it\'s \\" SET /* x"',
        "MATCH (s:Segment) RETURN s.`load`, s.load, s.call AS `delete`, s.set",
        "MATCH (s:Segment) RETURN s.value AS export, s.created_at, s.offset_m",
        "CALL table_info('Firm') RETURN *",
        "EXPLAIN MATCH (f:Firm) RETURN f",
    ],
)
def test_reading_passes_unchanged(statement):
    assert reading_only(f"{statement} ; // DELETE") == statement


def test_the_engine_never_sees_a_comment():
    assert reading_only("RETURN 1 /* a **/ + 2 // b\r+ 3").split() == ["RETURN", "1", "+", "2", "+", "3"]


@given(st.text() | st.lists(st.sampled_from([*"'\"`\\;\n", "/*", "*/", "//", " SET ", "$x"])).map("".join))
def test_any_text_is_fine_inside_a_string(text):
    statement = "RETURN '" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
    assert reading_only(statement) == statement


@pytest.mark.parametrize(
    ("statement", "parameters", "message"),
    [
        (" /* */ ;", [], "empty"),
        ("RETURN 'a", [], "never closed"),
        ("RETURN 1 /* a", [], "never closed"),
        ("RETURN $a", [], "needs a value for a"),
        ("RETURN '$a'", ["a"], "does not use"),
        ("RETURN $1", [], "starts with a letter"),
        ("RETURN $a, 'to_json($a)'", ["a"], "to_json"),
    ],
)
def test_mistakes_are_named(statement, parameters, message):
    with pytest.raises(InputError, match=message):
        reading_only(statement, parameters)
