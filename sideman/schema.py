"""The base of every record that is stored in a file and checked when it is read."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from sideman.errors import SidemanError


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls, values: Any, origin: object) -> Self:
        """The record, or a one-line error that names `origin` and the first bad field."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"]))
            raise SidemanError(f"{origin}: {field}: {first['msg']}") from None


class Provenance(Record):
    """A body of training data, and the terms that weights inherit from it."""

    name: str
    licence: str
    credit: str
