"""All the settings together, and how they are read and changed."""

import tomllib
from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    Field,
    JsonValue,
    ValidationError,
    model_validator,
)

from evolve.config.machines import Limits, Model, Ray, Sandbox
from evolve.config.problem import Data, Program, Record, Stage
from evolve.config.search import Budget, Experience, LocalSearch, Population, Prompt
from evolve.config.section import Count, Section
from evolve.errors import UsageError, suggest

Settings = Mapping[str, Any]
"""Values by dotted key, such as `{"budget.samples": 200}`."""


class Config(Section):
    description: str = Field(
        default="",
        description="What the model is told about the problem. `{{ n }}` is the parameter n.",
    )
    parameters: dict[str, JsonValue] = Field(
        default={}, description="The task's own values, for the fixture `parameters`."
    )
    objectives: dict[str, Literal["min", "max"]] = Field(
        default={"score": "max"},
        min_length=1,
        description="Metrics and their directions; the first ranks.",
    )
    seed: Annotated[int, Field(ge=0, lt=2**63)] = Field(
        default=0, description="Of every random choice."
    )
    workers: Annotated[int, Field(ge=1, le=1024)] | None = Field(
        default=None, description="Evaluations at once. Default: one a core, at most 8."
    )
    repeats: Count | None = Field(
        default=None,
        description="Seeds that an elite is scored on. Default: 1, 3, 4 or 8, by the evaluator.",
    )
    stages: list[Stage] = Field(
        default=[], description="A cascade of rising cost. The last stage gives the score."
    )
    record: list[Record] = Field(
        default=[], description="What is known of the problem. The first that fits counts."
    )
    grades: dict[str, str] = Field(
        default={}, description="Qualities for a model to grade, and what each one means."
    )
    label: str = Field(default="", description="A name for the run, which `evolve runs` shows.")
    program: Program = Program()
    data: Data = Data()
    limits: Limits = Limits()
    sandbox: Sandbox = Sandbox()
    ray: Ray = Ray()
    budget: Budget = Budget()
    model: Model = Model()
    models: list[Model] = Field(
        default=[], description="An ensemble. Each entry overrides `[model]`."
    )
    population: Population = Population()
    prompt: Prompt = Prompt()
    local_search: LocalSearch = LocalSearch()
    experience: Experience = Experience()

    @model_validator(mode="before")
    @classmethod
    def _tie_records_to_parameters(cls, data: Any) -> Any:
        records = data.get("record")
        records = [records] if isinstance(records, dict) else records
        if not (isinstance(records, list) and all(isinstance(each, dict) for each in records)):
            return data
        return {**data, "record": [{"when": data.get("parameters", {}), **r} for r in records]}

    @model_validator(mode="after")
    def _check_stages(self) -> Config:
        if len({stage.name for stage in self.stages}) < len(self.stages):
            raise ValueError("two stages have the same name. Rename one")
        if self.stages and self.stages[-1].has_gate:
            raise ValueError(
                "the last stage gives the score, and has no gate. Put a gate on the stage that "
                "a program has to pass"
            )
        for stage in self.stages:
            if stage.within is not None and self.metric_of(stage) not in self.objectives:
                raise ValueError(
                    f"`within` needs to know if more {stage.metric} is better. "
                    "Add it to [objectives], or use at_least or at_most"
                )
        return self

    def metric_of(self, stage: Stage) -> str:
        return stage.metric or next(iter(self.objectives))

    @property
    def known(self) -> Record | None:
        """The record for today's parameters."""
        fitting = (
            record
            for record in self.record
            if all(self.parameters.get(name) == value for name, value in record.when.items())
        )
        return next(fitting, None)

    @classmethod
    def read(cls, data: Mapping[str, Any], origin: str) -> Config:
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise UsageError(f"{origin}: {_explain(error)}") from None

    def as_set(self) -> dict[str, Any]:
        """What was set, as JSON data. The objectives' order matters, and is kept."""
        return self.model_dump(exclude_unset=True)

    def at(self, key: str) -> Any:
        return attrgetter(key)(self)

    def updated(self, settings: Settings) -> Config:
        data = self.as_set()
        for key, value in settings.items():
            *sections, name = key.split(".")
            table = data
            for section in sections:
                table = table.setdefault(section, {})
                if not isinstance(table, dict):
                    raise UsageError(f"{key}: {section} is no table. Set all of it instead.")
            table[name] = value
        config = self.read(data, "options")
        _check_parameters(config.parameters, self.parameters)
        return config

    def ensemble(self) -> list[Model]:
        members = [member.model_dump(exclude_unset=True) for member in self.models]
        return [self.model.model_copy(update=member) for member in members] or [self.model]


def _check_parameters(new: Mapping[str, Any], old: Mapping[str, Any]) -> None:
    for name in {**old, **new}:
        if name not in old:
            advice = suggest(name, old) if old else "Declare it under [parameters] in task.toml."
            raise UsageError(f"The task has no parameter {name}. {advice}")
        kinds = (int, float) if isinstance(old[name], float) else (type(old[name]),)
        if type(new.get(name)) not in kinds:
            raise UsageError(
                f"parameters.{name} is {new.get(name)!r:.60}. Give a value like {old[name]!r:.60}."
            )


def parse_settings(assignments: Iterable[str]) -> dict[str, Any]:
    """Read `KEY=VALUE` texts. A value that is not TOML is a string."""
    settings = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise UsageError(f"--set {assignment}: write KEY=VALUE, such as population.islands=2.")
        try:
            settings[key] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            settings[key] = text
    return settings


def keys(section: type[Section] = Config, prefix: str = "") -> Iterable[str]:
    for name, field in section.model_fields.items():
        yield prefix + name
        for inner in (field.annotation, *get_args(field.annotation)):
            if isinstance(inner, type) and issubclass(inner, Section):
                yield from keys(inner, f"{prefix}{name}.")


def _explain(error: ValidationError) -> str:
    problem = error.errors()[0]
    key = ".".join(part for part in problem["loc"] if isinstance(part, str))
    if not key and "ctx" in problem:
        return f"{problem['ctx']['error']}."
    if problem["type"] == "missing":
        return f"{key} is missing. Add it."
    if problem["type"] != "extra_forbidden":
        return f"{key} is {problem['input']!r:.60}. {problem['msg']}."
    misplaced = [known for known in keys() if known.split(".")[-1] == key.split(".")[-1]]
    misplaced = [known for known in misplaced if known.startswith("limits.")] or misplaced
    return f"unknown key {key}. {suggest(key, misplaced or keys())}"
