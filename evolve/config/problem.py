"""The settings that say what is to be improved, and how it is judged."""

from typing import Annotated

from pydantic import (
    Field,
    JsonValue,
)

from evolve.config.section import Amount, Paths, Section


class Program(Section):
    root: str = Field(default=".", description="An existing project's folder, from task.toml.")
    evolve: Paths = Field(
        default=[], description="What may change in it: `file`, `file::name`, `file::Class.method`."
    )
    entry: str | None = Field(
        default=None, description="The file that is `program`. Default: the first that evolves."
    )
    include: Paths = Field(
        default=[], description="Files that candidates need although .gitignore matches them."
    )
    exclude: Paths = Field(default=[], description="Further files to keep from candidates.")


class Data(Section):
    public: Paths = Field(
        default=["public"], description="Files and folders that candidates can read too."
    )
    private: Paths = Field(default=[], description="Those that only the evaluator can read.")


class Stage(Section):
    name: str = Field(description="What the evaluator gets as `stage`.")
    metric: str | None = Field(
        default=None, description="What its gate looks at. Default: the first objective."
    )
    at_least: float | None = Field(default=None, description="A program goes on from this value.")
    at_most: float | None = Field(default=None, description="A program goes on up to this value.")
    within: Annotated[float, Field(ge=0)] | None = Field(
        default=None,
        description="It may be worse than the best program by this share, such as 0.1.",
    )
    seconds: Amount | None = Field(default=None, description="A time limit below `limits.seconds`.")

    @property
    def has_gate(self) -> bool:
        return (self.at_least, self.at_most, self.within) != (None, None, None)


class Record(Section):
    when: dict[str, JsonValue] = Field(
        default={}, description="The parameters that it holds for. Default: those in task.toml."
    )
    best: float | None = Field(default=None, description="The first objective's best known value.")
    source: str = Field(default="", description="Where that value is from.")
    limit: float | None = Field(default=None, description="A value that provably none can pass.")

    def data(self) -> dict[str, JsonValue]:
        return self.model_dump(exclude={"when"})
