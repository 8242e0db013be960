"""The settings of the search."""

from typing import Annotated, Literal

from pydantic import (
    Field,
)

from evolve.config.section import Amount, Count, Section

Wordings = Annotated[list[str] | dict[str, Amount], Field(min_length=1)]


class Budget(Section):
    samples: Annotated[int, Field(ge=0)] | None = Field(default=None, description="Model replies.")
    minutes: Amount | None = Field(default=None, description="Time that the search runs.")
    tokens: Count | None = Field(default=None, description="Prompt and reply tokens.")
    dollars: Amount | None = Field(default=None, description="Cost at the models' prices.")
    evaluations: Count | None = Field(default=None, description="Evaluations, trials included.")
    target: float | None = Field(
        default=None, description="Stop at this value of the first objective."
    )


class Population(Section):
    selector: str = Field(
        default="top_k",
        description="`top_k`, `map_elites`, `cvt`, `funsearch`, `pareto`, `resample` or a plug-in.",
    )
    islands: Annotated[int, Field(ge=1, le=1000)] = Field(
        default=3, description="Separate populations."
    )
    size: Count = Field(
        default=5,
        description="Elites on each island; `funsearch` keeps 4 times and `pareto` 6 times that.",
    )
    migrate_every: Count = Field(
        default=20, description="Valid programs between two migrations, or two resets."
    )
    descriptors: list[str] = Field(
        default=["length", "branches"],
        min_length=1,
        max_length=20,
        description="The axes of `map_elites` and `cvt`: metrics, or measures of structure.",
    )
    bins: Count = Field(default=4, description="Cells along each axis of `map_elites`.")
    cells: Annotated[int, Field(ge=1, le=1000)] = Field(default=16, description="Cells of `cvt`.")
    seeds: list[str] = Field(
        default=[], description="The task's files that hold further programs to start from."
    )


class Prompt(Section):
    elites: Annotated[int, Field(ge=0)] = Field(
        default=2, description="Elites shown beside the parent."
    )
    operators: list[str] = Field(
        default=["rewrite", "edit", "complete", "crossover", "repair"],
        min_length=1,
        description="What a model may be asked for.",
    )
    styles: list[Literal["code", "plan", "think"]] = Field(
        default=["code", "plan", "think"],
        min_length=1,
        description="What it may say before its code.",
    )
    context: list[str] = Field(default=[], description="The task's files that each prompt shows.")
    wordings: dict[str, Wordings] = Field(
        default={}, description="For a template's slot: alternatives, as a list or with weights."
    )
    guidance: list[str] = Field(
        default=["recurring_errors"],
        description="Any of `recurring_errors`, `new_approaches`, `meta_prompts` and plug-ins.",
    )
    first_round: Annotated[int, Field(ge=0)] = Field(
        default=6, description="First prompts in which `new_approaches` asks for one."
    )
    patience: Annotated[int, Field(ge=0)] = Field(
        default=6, description="An island's children with no gain until it asks again; 0 is never."
    )
    reflection: Annotated[float, Field(gt=0, lt=1)] = Field(
        default=0.3, description="The most of the samples for lessons, meta-prompts and grades."
    )


class LocalSearch(Section):
    enabled: bool = Field(default=True, description="Vary programs on idle workers, with no model.")
    alone: bool = Field(default=False, description="Use no model at all, as `--no-model` does.")
    operators: list[str] = Field(
        default=["splice", "tune", "simplify"], description="The ways to do so."
    )


class Experience(Section):
    enabled: bool = Field(default=False, description="Draw lessons, and put them in the prompts.")
    group_size: Annotated[int, Field(ge=2, le=64)] = Field(
        default=4, description="Children from one prompt."
    )
    batch: Count = Field(default=2, description="Groups that are consolidated at once.")
    most_lessons: Count = Field(default=8, description="The pool's size.")
    most_words: Annotated[int, Field(ge=8)] = Field(default=32, description="A lesson's length.")
    lessons: list[str] = Field(default=[], description="To start from; `--lessons` reads a file.")
