"""Renders prompts that fit a model's context."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from pathlib import PurePath
from random import Random
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from evolve.edits.outline import outline
from evolve.edits.python import first_line_of_only_function, parameter_names, whole_blocks
from evolve.errors import UsageError
from evolve.program import Program
from evolve.resources import bundled
from evolve.sample import Style
from evolve.source import Source
from evolve.task import Task

_LANGUAGES = {".py": "python", ".rs": "rust", ".js": "javascript", ".txt": "text"}


@dataclass(frozen=True)
class Material:
    """What one prompt can show."""

    template: str
    style: Style
    parents: Sequence[Program]
    target: int
    """The block to rewrite."""
    variant: int
    """Chooses among a template's wordings."""
    elites: Sequence[Program] = ()
    grandparent: Program | None = None
    advice: Sequence[tuple[str, Sequence[str]]] = ()
    show_feedback: bool = True
    show_frozen: bool = True

    def ever_shorter(self) -> Iterator[Material]:
        """Itself, then with one more part left out each time, the least useful first."""
        material = self
        yield material
        while material.elites:
            yield (material := replace(material, elites=material.elites[:-1]))
        yield (material := replace(material, grandparent=None))
        yield (material := replace(material, advice=()))
        yield (material := replace(material, show_feedback=False))
        yield replace(material, show_frozen=False)


class Prompts:
    def __init__(self, task: Task, calls: Mapping[str, Any]) -> None:
        # A task's templates are as untrusted as the rest of it.
        self._templates = SandboxedEnvironment(
            loader=jinja2.FileSystemLoader(
                [task.folder / "prompts", bundled("prompts")], "utf-8-sig"
            ),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        seed = task.seed
        suffix = PurePath(seed.entry).suffix
        language = _LANGUAGES.get(suffix, suffix.lstrip("."))
        placeholder = self.render("placeholder.j2", blocks=len(seed.blocks))
        self._frozen = {
            path: text for path in seed.files if (text := outline(seed, path, placeholder))
        }
        self._systems: dict[tuple[bool, bool], str] = {}
        self._templates.globals.update(
            description=task.description,
            objectives=task.config.objectives,
            limits=task.config.limits,
            requirements=task.config.sandbox.requirements,
            language=language,
            calls=_with_argument_names(calls, seed),
            by_name=len(whole_blocks(seed)) == len(seed.blocks),
        )

    def system(self, material: Material, *, no_think: bool) -> str:
        """The part that stays the same throughout a run, so that a server can cache it."""
        key = material.show_frozen, no_think
        if key not in self._systems:
            frozen = self._frozen if material.show_frozen else {}
            self._systems[key] = self.render("system.j2", frozen=frozen, no_think=no_think)
        return self._systems[key]

    def user(self, material: Material) -> str:
        parent, grandparent = material.parents[0], material.grandparent
        diff = grandparent.source.diff(parent.source, context=0) if grandparent else ""
        changes = [line for line in diff.splitlines() if line[:3] not in ("---", "+++", "@@ ")]
        return self.render(
            material.template,
            parent=parent,
            others=material.parents[1:],
            elites=material.elites,
            grandparent=grandparent,
            changes=changes,
            feedback=parent.result.feedback if material.show_feedback else "",
            advice=[self.render(name, items=items) for name, items in material.advice if items],
            style=material.style,
            target=material.target + 1,
            choose=Random(material.variant).choice,
        )

    def start(self, material: Material, *, edits: bool) -> str:
        """The first words of the reply, written for the model."""
        signature = first_line_of_only_function(material.parents[0].source)
        # Tokenizers join a line's end to what follows in different ways, so the model writes that.
        start = self.render("start.j2", style=material.style, edits=edits, signature=signature)
        return start.rstrip("():") if start.startswith("```") else start

    def render(self, name: str, **values: Any) -> str:
        try:
            return self._templates.get_template(name).render(values).strip()
        except (jinja2.TemplateError, TypeError, ValueError, ArithmeticError) as error:
            raise UsageError(
                f"The prompt template {name} fails: {error}. Mend it in prompts/."
            ) from None


def _with_argument_names(calls: Mapping[str, Any], seed: Source) -> dict[str, Any]:
    named = {}
    for function, call in calls.items():
        names = chain(parameter_names(seed, function), repeat(""))
        arguments = [*zip(names, call["args"], strict=False), *call["kwargs"].items()]
        texts = [f"{name}: {shape}".removeprefix(": ") for name, shape in arguments]
        named[function] = {**call, "arguments": texts}
    return named
