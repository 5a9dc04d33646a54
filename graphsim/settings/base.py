"""The base of all settings: frozen, strict about keys, and with errors that a user can act on."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from inspect import Parameter, Signature, cleandoc
from os import PathLike
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args, get_origin, get_type_hints

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    WrapValidator,
    model_validator,
)

from graphsim.errors import suggest
from graphsim.findings import Finding, FindingsError
from graphsim.in_memory import InMemory, with_frames_as_paths

# The upper ends of ranges. No real input comes near them, and no product of a few such numbers overflows.
MAX_DAYS = 365_000
MAX_STEP = 10_000_000
MAX_SEED = 2**63 - 1
MAX_AMOUNT = 1e30
TINY = 1e-100  # To divide by less overflows.

_STORED = ContextVar("stored", default=False)


@contextmanager
def as_stored() -> Iterator[None]:
    """Read what an earlier release stored. It stays as it was, even where new input would be refused."""
    token = _STORED.set(True)
    try:
        yield
    finally:
        _STORED.reset(token)


def error_unless_stored() -> Literal["error", "warning"]:
    """The level of a fault that an earlier release let pass."""
    return "warning" if _STORED.get() else "error"


def _beside_the_file(given: Any, validate: Callable[[Any], Path], info: ValidationInfo) -> Path:
    if isinstance(given, InMemory):
        return given
    path = validate(given)
    folder = info.context.get("folder") if info.context else None
    return Path(folder) / path.expanduser() if folder else path.expanduser()


InputPath = Annotated[Path, WrapValidator(_beside_the_file)]


def as_list(value: Any) -> Any:
    """One item may stand for a list of them."""
    return [value] if isinstance(value, str | int | float | PathLike | Mapping | BaseModel) else value


def number_or_name(least: float, most: float, hint: str = "") -> Any:
    """Checks a key that takes a number in this range, or a name."""

    def checked(value: Any) -> Any:
        if isinstance(value, bool):
            raise ValueError(f"Give a number or a name, not {str(value).lower()}.")
        try:
            number = float(value)
        except (TypeError, ValueError):
            return value
        if not least <= number <= most:
            raise ValueError(f"Give a number from {least:g} to {most:,.0f}, not {value}.{hint}")
        return number

    return BeforeValidator(checked)


def _slips(values: Mapping[str, Any]) -> Iterator[str]:
    """What the ranges and types of the keys would let pass, though nobody can mean it."""
    for key, value in () if _STORED.get() else values.items():
        if isinstance(value, float) and 0 < abs(value) < TINY:
            yield f"{key} is {value:g}, which is too small to compute with."
        elif key == "name" and isinstance(value, str) and value.isspace():
            yield "name is blank. Fill it in."


def _is_number(annotation: Any) -> bool:
    return set(get_args(annotation) or [annotation]) <= {int, float, type(None)}


def _choices(annotation: Any) -> dict[str, str]:
    """The fixed words that a key takes, by their lower case."""
    parts = get_args(annotation)
    if get_origin(annotation) is Literal:
        return {part.casefold(): part for part in parts if isinstance(part, str)}
    return {folded: word for part in parts for folded, word in _choices(part).items()}


def _spelled(value: Any, choices: Mapping[str, str]) -> Any:
    """A value, its items or its keys, with the fixed words in the letter case that they are declared in."""
    if isinstance(value, list | tuple) and choices:
        return [_spelled(item, choices) for item in value]
    if isinstance(value, Mapping) and choices:
        respelled = {_spelled(key, choices): item for key, item in value.items()}
        return respelled if len(respelled) == len(value) else value
    return choices.get(value.strip().casefold(), value) if isinstance(value, str) else value


def _explain(error: ValidationError, file: Path | str) -> FindingsError:
    findings = []
    with_faulty_items = {problem["loc"][:-1] for problem in error.errors()}
    for problem in error.errors():
        if problem["type"] == "too_short" and problem["loc"] in with_faulty_items:
            continue
        # pydantic names the members of a union in the location; they are no keys of the user's file.
        key = ".".join(str(part) for part in problem["loc"] if "[" not in str(part))
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "missing":
            message = "This key is required."
        elif problem["type"] == "union_tag_invalid":
            known = problem["ctx"]["expected_tags"].replace("'", "")
            tag = problem["ctx"]["tag"]
            message = f"Unknown type '{tag}'.{suggest(tag, known.split(', '))} The types are {known}."
        elif problem["type"] == "literal_error":
            words = problem["ctx"]["expected"].split("'")[1::2]
            message += f", not {problem['input']!r:.80}.{suggest(problem['input'], words)}"
        elif problem["type"] != "value_error":
            message += f", not {problem['input']!r:.80}."
        findings.append(Finding("error", f"{key}: {message}" if key else message, str(file)))
    return FindingsError(findings)


if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass as _Explaining
else:

    class _Explaining(type(BaseModel)):
        """Only direct calls pass through here, so nested problems are still gathered into one error."""

        def __call__(cls, **values: Any) -> Any:
            try:
                return super().__call__(**values)
            except ValidationError as error:
                raise _explain(error, cls.__name__) from None

        def _signature(cls) -> Signature:
            types = get_type_hints(cls)
            defaults = {
                key: Parameter.empty if field.is_required() else field.get_default(call_default_factory=True)
                for key, field in cls.model_fields.items()
            }
            return Signature(
                [
                    Parameter(key, Parameter.KEYWORD_ONLY, default=defaults[key], annotation=types[key])
                    for key in defaults
                ]
            )

        # pydantic's own is there only after the first use, and shows the validators.
        __signature__ = property(_signature, lambda cls, _: None)


class Settings(BaseModel, metaclass=_Explaining):
    """A group of keys. Each field's docstring is its entry in the settings reference."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        # Finding them in the source takes a fifth of a second, and a command shows none.
        use_attribute_docstrings="GRAPHSIM_COMMAND" not in os.environ,
        defer_build=True,
    )

    @classmethod
    def __pydantic_init_subclass__(cls, **_: Any) -> None:
        """A class with examples is public, and its fields' docstrings become its numpydoc parameters."""
        opening, heading, examples = cleandoc(cls.__doc__ or "").partition("Examples\n")
        if heading:
            entries = [f"{key}\n{indent(field.description or '', '    ')}" for key, field in cls.model_fields.items()]
            cls.__doc__ = "\n".join([f"{opening}Parameters", "----------", *entries, "", heading + examples])

    def __repr_args__(self) -> list[tuple[str, Any]]:
        return [(key, value) for key, value in self if key in self.model_fields_set]

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys_and_flags_as_numbers(cls, values: Any) -> Any:
        if isinstance(values, Mapping):
            known = list(cls.model_fields)
            problems = [
                f"Unknown key '{key}'.{suggest(key, known) or ' Known keys: ' + ', '.join(known) + '.'}"
                for key in values
                if key not in known
            ]
            problems += [
                f"{key} takes a number, not {str(value).lower()}."
                for key, value in values.items()
                if isinstance(value, bool) and key in known and _is_number(cls.model_fields[key].annotation)
            ]
            problems += _slips(values)
            if problems:
                raise ValueError(" ".join(problems))
            values = with_frames_as_paths(values)
            return {key: _spelled(value, _choices(cls.model_fields[key].annotation)) for key, value in values.items()}
        return values

    @model_validator(mode="wrap")
    @classmethod
    def _keep_stored_numbers(cls, values: Any, validate: Callable[[Any], Self]) -> Self:
        try:
            return validate(values)
        except ValidationError as error:
            if not _STORED.get():
                raise
            passed = [problem for problem in error.errors() if problem["type"].endswith("_than_equal")]
            bounds = {str(one["loc"][0]): min(one["ctx"].values()) for one in passed if len(one["loc"]) == 1}
            settings = validate({**values, **bounds} if bounds else values)
            vars(settings).update({key: values[key] for key in bounds})
            return settings

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Unlike pydantic's own, it checks what it is given."""
        copy = super().model_copy(deep=deep)
        kept = {key: getattr(copy, key) for key in copy.model_fields_set}
        return type(self)(**kept | dict(update)) if update else copy

    @classmethod
    def parse(cls, values: object, *, file: Path | str = "", folder: Path | None = None) -> Self:
        """Settings from plain data read from `file`. Relative paths start at `folder`."""
        try:
            return cls.model_validate(values, context={"folder": folder})
        except ValidationError as error:
            raise _explain(error, file) from None


class InputFile(Settings):
    """A file with the keys that say how to read it. A bare path will do."""

    path: InputPath
    """The file."""

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, values: Any) -> Any:
        return values if isinstance(values, Mapping | cls) else {"path": values}
