"""Every public name has a numpydoc docstring, and its example runs.

The examples of a class's methods go on from the example of the class.
"""

import doctest
import inspect
import re

import pytest

import graphsim as gs

PUBLIC = {name: getattr(home, name) for home in (gs, gs.facilities) for name in home.__all__ if name != "facilities"}


def members(subject):
    """The methods and properties that graphsim gives a class."""
    owners = [owner for owner in getattr(subject, "__mro__", ()) if owner.__module__.startswith("graphsim")]
    names = dict.fromkeys(name for owner in owners for name in vars(owner) if not re.match("_|model_", name))
    found = {name: inspect.getattr_static(subject, name) for name in names}
    return {name: member for name, member in found.items() if hasattr(member, "__get__")}


def run_example(text, name, namespace):
    example = doctest.DocTestParser().get_doctest(text, namespace, name, None, 0)
    failed, _ = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example, clear_globs=False)
    assert not failed, name
    return example.globs


@pytest.mark.parametrize("name", ["graphsim", *PUBLIC])
def test_the_example_runs(name, tmp_path, monkeypatch, shared_builds):
    monkeypatch.chdir(tmp_path)
    subject = PUBLIC.get(name, gs)
    assert re.search(r"Examples\n *-+\n.*>>> ", subject.__doc__, re.DOTALL)
    namespace = run_example(subject.__doc__, name, {"gs": gs})
    for member_name, member in members(subject).items():
        run_example(inspect.getdoc(member) or "", f"{name}.{member_name}", namespace)


@pytest.mark.parametrize("name", ["Model", "Result", *(name for name in PUBLIC if inspect.isfunction(PUBLIC[name]))])
def test_each_parameter_is_described(name):
    subject = PUBLIC[name]
    for function in filter(inspect.isfunction, [subject, *members(subject).values()]):
        text = inspect.getdoc(function)
        described = re.findall(r"\w+", " ".join(re.findall(r"^([*\w, ]+)(?: : .*)?\n    ", text, re.MULTILINE)))
        assert set(inspect.signature(function).parameters) - {"self"} <= set(described), function.__name__
        assert ">>> " in text, function.__name__
