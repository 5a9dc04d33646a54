"""Scenarios whose options are drawn from the schema, so that a new key is tried without anybody adding it."""

import types
import typing

import pydantic
from annotated_types import Ge, Gt, Le, Lt

import graphsim as gs


def _numbers(field):
    usual = field.default.get("default") if isinstance(field.default, dict) else field.default
    values = [0, usual / 4, usual * 1.2] if usual else [0.1, 0.5, 1.1, 3, 10]
    checks = {Ge: "__ge__", Gt: "__gt__", Le: "__le__", Lt: "__lt__"}
    bounds = [
        (checks[type(one)], getattr(one, type(one).__name__.lower())) for one in field.metadata if type(one) in checks
    ]
    return [value for value in values if all(getattr(float(value), check)(bound) for check, bound in bounds)]


def _values(annotation, field):
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Literal:
        return list(arguments)
    if origin in (typing.Union, types.UnionType):
        return [value for one in arguments for value in _values(one, field)]
    if origin is typing.Annotated:
        return _values(arguments[0], field)
    if origin is tuple:  # Of settings, whose required keys are numbers.
        required = [key for key, one in arguments[0].model_fields.items() if one.is_required()]
        return [[dict.fromkeys(required, number)] for number in (3, 30)]
    if annotation in (float, int) or origin is dict:
        return _numbers(field)
    if annotation is bool or annotation is type(None):
        return [True, False] if annotation is bool else [None]
    assert "path" in annotation.model_fields, f"no values are known for {annotation}"
    return []


def drawn_options(rng, changed=0.35):
    """The step, and a random share of the keys of `behaviour` and `markets`."""
    options = {"step": str(rng.choice(["week", "week", "week", "month"])), "steps": 120}
    for group, kind in ("behaviour", gs.Behaviour), ("markets", gs.Markets):
        options[group] = {}
        for key, field in kind.model_fields.items():
            if (values := _values(field.annotation, field)) and rng.random() < changed:
                tried = options[group] | {key: values[rng.integers(len(values))]}
                try:
                    kind.model_validate(tried)
                except pydantic.ValidationError:
                    continue  # It needs another key that was not drawn.
                options[group] = tried
    return options
