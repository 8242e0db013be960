"""The settings of what does the work: sandboxes, clusters and models."""

import re
from contextlib import suppress
from typing import Annotated, Literal

from packaging.requirements import InvalidRequirement, Requirement
from pydantic import (
    AfterValidator,
    Field,
    model_validator,
)

from evolve.config.section import AS_LIST, Amount, Count, Paths, Section

SandboxKind = Literal["auto", "docker", "native", "none"]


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


class Limits(Section):
    seconds: Amount = Field(default=30, description="Wall time of one evaluation.")
    memory_mb: Count = Field(default=2048, description="Resident memory of all its processes.")
    processes: Count = Field(default=128, description="Its processes and threads.")
    disk_mb: Count = Field(default=256, description="Files that it writes.")
    output_mb: Count = Field(default=16, description="What it prints.")
    replies: Count = Field(default=1000, description="What it asks the fixture `model` for.")


class Sandbox(Section):
    kind: SandboxKind = Field(default="auto", description="`auto`, `docker`, `native` or `none`.")
    requirements: Annotated[list[Annotated[str, AfterValidator(_requirement)]], AS_LIST] = Field(
        default=[], description="Python packages to install beside numpy."
    )
    packages: Annotated[list[Annotated[str, AfterValidator(_package)]], AS_LIST] = Field(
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
    gpus: Annotated[list[Annotated[int, Field(ge=0)]], AS_LIST, AfterValidator(_distinct)] = Field(
        default=[], description="By their numbers in `nvidia-smi`. Each evaluation gets one."
    )

    @model_validator(mode="after")
    def _has_one_base(self) -> Sandbox:
        if self.image and self.dockerfile:
            raise ValueError("give an image or a dockerfile, and not both")
        return self


class Ray(Section):
    address: str = Field(default="", description="The cluster that evaluates, as `--ray` gives it.")
    cpus: Count = Field(default=1, description="CPUs that the cluster sets aside for each worker.")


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
