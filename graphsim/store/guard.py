"""Letting through only Cypher that reads the graph.

Opening the database read-only is not enough: statements can still read and write other files, and load extensions.
The engine is given the statement without its comments, so that it cannot see a comment end elsewhere than we did.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

from graphsim.errors import InputError, listing

_TOKEN = re.compile(
    r"""(?P<blank>\s+|//[^\r\n]*|/\*.*?\*/)
    |(?P<quoted>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`)
    |(?P<open>['"`]|/\*)
    |(?P<parameter>\$[^\W\d]\w*)
    |(?P<word>[^\W\d]\w*)
    |(?P<other>\d+(?:[eE]-?\d+)?|.)""",
    re.VERBOSE | re.DOTALL,
)
_OPENINGS = frozenset({"MATCH", "OPTIONAL", "UNWIND", "WITH", "RETURN", "CALL"})
# All else that writes or touches files is a statement of its own, and so fails the test of the opening word.
_REFUSED_CLAUSES = frozenset({"CREATE", "MERGE", "SET", "DELETE", "DETACH", "REMOVE", "LOAD"})
_PROCEDURES = ("SHOW_TABLES", "TABLE_INFO", "SHOW_CONNECTION", "SHOW_FUNCTIONS", "DB_VERSION")


class _Token(NamedTuple):
    kind: str
    text: str


def _refusal(what: str) -> InputError:
    return InputError(f"A query may only read the graph, so {what}.")


def _tokens(cypher: str) -> list[_Token]:
    tokens = [_Token(str(match.lastgroup), match.group()) for match in _TOKEN.finditer(cypher)]
    for kind, text in tokens:
        if kind == "open":
            raise InputError(f"The query has a {text} that is never closed.")
    while tokens and (tokens[-1].kind == "blank" or tokens[-1].text == ";"):
        tokens.pop()
    return tokens


def _check_words(words: list[str]) -> None:
    if not words:
        raise InputError("The query is empty. Try: MATCH (f:Firm) RETURN f.id LIMIT 5")
    if ";" in words:
        raise _refusal("it is one statement: a second one after `;` is refused")
    if words[words[0] in ("EXPLAIN", "PROFILE") and len(words) > 1] not in _OPENINGS:
        raise _refusal(f"it starts with one of {', '.join(sorted(_OPENINGS))}, and not with {words[0]:.40}")
    for before, word, after, then in zip(["", *words], words, [*words[1:], ""], [*words[2:], "", ""], strict=False):
        if before == "." and _ends_a_name(after):
            continue
        if word in _REFUSED_CLAUSES:
            raise _refusal(f"{word} is refused. If that is a name, put it between backticks")
        if word == "CALL" and (after not in _PROCEDURES or then != "("):
            raise _refusal(f"CALL is allowed only for {', '.join(_PROCEDURES).lower()}")


def _ends_a_name(after: str) -> bool:
    """Whether a word after a dot, with this after it, can only be a property: no clause goes on like that."""
    return after in ("", ",", ")", "]", "}", "=", "<", ">", "+", "-", "*", "/", "AS", "IS", "IN", "DESC", "ASC")


def _check_parameters(tokens: list[_Token], given: Collection[str]) -> None:
    """The engine takes a parameter that it was not given for NULL, and would answer with no rows."""
    used = {text[1:] for kind, text in tokens if kind == "parameter"}
    if any(text == "$" for _, text in tokens):
        raise InputError("A parameter is a $ and a name that starts with a letter, such as $sector.")
    if missing := sorted(used - set(given)):
        raise InputError(f"The query needs a value for {listing(missing)}. Give it as in --param {missing[0]}=VALUE.")
    if unused := sorted(set(given) - used):
        raise InputError(
            f"The query does not use the parameter {listing(unused)}. Write ${unused[0]} where it belongs."
        )


def reading_only(cypher: str, parameters: Collection[str] = ()) -> str:
    """The statement to run, or an `InputError` that says why there is none."""
    tokens = _tokens(cypher)
    _check_words([text if kind == "quoted" else text.upper() for kind, text in tokens if kind != "blank"])
    _check_parameters(tokens, parameters)
    statement = "".join(re.sub(r"[^\n]", " ", text) if kind == "blank" else text for kind, text in tokens)
    # The driver pastes a parameter into the text wherever it finds this, even within a string.
    if any(re.search(rf"(?i)\bto_json\(\s*\${re.escape(name)}\s*\)", statement) for name in parameters):
        raise InputError("to_json() of a parameter is not supported. Pass the JSON as text.")
    return statement
