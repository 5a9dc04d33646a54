"""The base of all settings: frozen, strict about keys, and with errors that a user can act on."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator

from graphsim.errors import suggest
from graphsim.findings import Finding, FindingsError


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    folder = info.context.get("folder") if info.context else None
    return Path(folder) / path.expanduser() if folder else path.expanduser()


InputPath = Annotated[Path, AfterValidator(_beside_the_file)]


def as_list(value: Any) -> Any:
    """One item may stand for a list of them."""
    return [value] if isinstance(value, str | Path | Mapping | BaseModel) else value


def _is_number(annotation: Any) -> bool:
    return set(get_args(annotation) or [annotation]) <= {int, float, type(None)}


def _explain(error: ValidationError, file: Path | str) -> FindingsError:
    findings = []
    for problem in error.errors():
        # pydantic names the members of a union in the location; they are no keys of the user's file.
        key = ".".join(str(part) for part in problem["loc"] if "[" not in str(part))
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "missing":
            message = "This key is required."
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


class Settings(BaseModel, metaclass=_Explaining):
    """A group of keys. Each field's docstring is its entry in the settings reference."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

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
            if problems:
                raise ValueError(" ".join(problems))
        return values

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Unlike pydantic's own, it checks what it is given."""
        copy = super().model_copy(deep=deep)
        kept = {key: getattr(copy, key) for key in copy.model_fields_set}
        return self.parse(kept | dict(update), file=type(self).__name__) if update else copy

    @classmethod
    def parse(cls, values: object, *, file: Path | str = "", folder: Path | None = None) -> Self:
        """Settings from plain data read from `file`. Relative paths start at `folder`."""
        try:
            return cls.model_validate(values, context={"folder": folder})
        except ValidationError as error:
            raise _explain(error, file) from None
