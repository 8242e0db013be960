"""What all sections of the settings share."""

from typing import Annotated

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
)

Count = Annotated[int, Field(ge=1)]
Amount = Annotated[float, Field(gt=0)]
AS_LIST = BeforeValidator(lambda value: [value] if isinstance(value, (str, int)) else value)
Paths = Annotated[list[str], AS_LIST]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )
