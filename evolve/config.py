"""Every setting of `task.toml` and `--set`."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from operator import attrgetter
from typing import Annotated, Any, Literal, get_args

from packaging.requirements import InvalidRequirement, Requirement
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    model_validator,
)

from evolve.errors import UsageError, suggest

DEFAULT_DATABASE = ".evolve/evolve.db"

SandboxKind = Literal["auto", "docker", "native", "none"]
Count = Annotated[int, Field(ge=1)]
Amount = Annotated[float, Field(gt=0)]
_AS_LIST = BeforeValidator(lambda value: [value] if isinstance(value, (str, int)) else value)
Paths = Annotated[list[str], _AS_LIST]
Settings = Mapping[str, Any]
"""Values by dotted key, such as `{"budget.samples": 200}`."""


def _requirement(line: str) -> str:
    with suppress(InvalidRequirement):
        if not Requirement(line).url:
            return line
    raise ValueError('that is no requirement, such as "scipy" or "scipy>=1.14"')


def _package(name: str) -> str:
    if re.fullmatch(r"[a-z0-9][a-z0-9+.-]+(=[\w.+:~-]+)?", name):
        return name
    raise ValueError('that is no Debian package, such as "gcc"')


def _distinct(numbers: list[int]) -> list[int]:
    return sorted(set(numbers))


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )


class Limits(Section):
    seconds: Amount = Field(default=30, description="Wall time of one evaluation.")
    memory_mb: Count = Field(default=2048, description="Resident memory of all its processes.")
    processes: Count = Field(default=128, description="Its processes and threads.")
    disk_mb: Count = Field(default=256, description="Files that it writes.")
    output_mb: Count = Field(default=16, description="What it prints.")
    replies: Count = Field(default=1000, description="What it asks the fixture `model` for.")


class Sandbox(Section):
    kind: SandboxKind = Field(default="auto", description="`auto`, `docker`, `native` or `none`.")
    requirements: Annotated[list[Annotated[str, AfterValidator(_requirement)]], _AS_LIST] = Field(
        default=[], description="Python packages to install beside numpy."
    )
    packages: Annotated[list[Annotated[str, AfterValidator(_package)]], _AS_LIST] = Field(
        default=[], description="For `docker`: Debian packages to install, such as compilers."
    )
    image: str | None = Field(default=None, description="For `docker`: the image to build on.")
    dockerfile: str | None = Field(default=None, description="For `docker`: or what builds it.")
    python: str | None = Field(
        default=None, description="For `native`: an interpreter, with its packages."
    )
    toolchains: Paths = Field(
        default=[], description="For `native`: further installations, each with a `bin/`."
    )
    gpus: Annotated[list[Annotated[int, Field(ge=0)]], _AS_LIST, AfterValidator(_distinct)] = Field(
        default=[], description="By their numbers in `nvidia-smi`. Each evaluation gets one."
    )

    @model_validator(mode="after")
    def _has_one_base(self) -> Sandbox:
        if self.image and self.dockerfile:
            raise ValueError("give an image or a dockerfile, and not both")
        return self


class Data(Section):
    public: Paths = Field(
        default=["public"], description="Files and folders that candidates can read too."
    )
    private: Paths = Field(default=[], description="Those that only the evaluator can read.")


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


class Ray(Section):
    address: str = Field(default="", description="The cluster that evaluates, as `--ray` gives it.")
    cpus: Count = Field(default=1, description="CPUs that the cluster sets aside for each worker.")


class Budget(Section):
    samples: Annotated[int, Field(ge=0)] | None = Field(default=None, description="Model replies.")
    minutes: Amount | None = Field(default=None, description="Time that the search runs.")
    tokens: Count | None = Field(default=None, description="Prompt and reply tokens.")
    dollars: Amount | None = Field(default=None, description="Cost at the models' prices.")
    evaluations: Count | None = Field(default=None, description="Evaluations, trials included.")
    target: float | None = Field(
        default=None, description="Stop at this value of the first objective."
    )


class Model(Section):
    url: str | None = Field(default=None, description="An OpenAI-compatible endpoint.")
    name: str | None = Field(
        default=None, description="The endpoint's model, a hub name or a folder."
    )
    key_env: str | None = Field(
        default=None, description="The environment variable that holds the key."
    )
    slots: Count | None = Field(
        default=None, description="Requests at once. Default: ask the server."
    )
    context: Count | None = Field(
        default=None, description="Tokens that fit. Default: ask the server."
    )
    temperature: Annotated[float, Field(ge=0)] | None = Field(
        default=None, description="Default: raised after duplicates, and lowered after errors."
    )
    thinking_tokens: Annotated[int, Field(ge=0)] = Field(
        default=1024, description="How long a reasoning model may think; 0 never asks it to."
    )
    input_price: Annotated[float, Field(ge=0)] = Field(
        default=0, description="Dollars a million tokens."
    )
    output_price: Annotated[float, Field(ge=0)] = Field(
        default=0, description="Dollars a million tokens."
    )

    @property
    def has_price(self) -> bool:
        return bool(self.input_price or self.output_price)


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


Wordings = Annotated[list[str] | dict[str, Amount], Field(min_length=1)]


class Prompt(Section):
    elites: Annotated[int, Field(ge=0)] = Field(
        default=2, description="Elites shown beside the parent."
    )
    operators: list[str] = Field(
        default=["rewrite", "edit", "crossover", "repair"],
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
        description="Seeds that an elite is scored on. Default: 1, 3 or 8, by the evaluator.",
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
