"""Renders prompts that fit a model's context."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from inspect import getfile
from itertools import chain, repeat
from pathlib import Path, PurePath
from random import Random
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from evolve.edits import in_place
from evolve.edits.child import goes_by_name
from evolve.edits.outline import outline
from evolve.edits.prose import is_prose
from evolve.edits.python import first_line_of_only_function, parameter_names, parse, parses
from evolve.errors import UsageError
from evolve.guidance import Advice, Notes
from evolve.program import Program
from evolve.resources import bundled
from evolve.sample import Style
from evolve.source import Source
from evolve.symbols import symbols_in
from evolve.task import Task

_LANGUAGES = {".py": "python", ".rs": "rust", ".js": "javascript", ".txt": "text"}


@dataclass(frozen=True)
class Background:
    """What the system prompt shows beside the description."""

    context: tuple[tuple[str, str], ...] = ()
    """The names and texts of the user's files."""
    show_frozen: bool = True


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
    opening: str = ""
    """The code that the reply begins with, if that is more than a signature."""
    elites: Sequence[Program] = ()
    grandparent: Program | None = None
    advice: Sequence[tuple[str, Advice]] = ()
    """Each with its template."""
    notes: Notes = field(default_factory=dict)
    hint: str = ""
    """The user's."""
    show_feedback: bool = True
    background: Background = Background()

    def advised(self, advice: Sequence[tuple[str, Advice]], hint: str) -> Material:
        notes = {key: note for _, each in advice for key, note in each.notes.items()}
        return replace(self, advice=advice, notes=notes, hint=hint)

    def ever_shorter(self) -> Iterator[Material]:
        """Itself, then with one more part left out each time, the least useful first."""
        material = self
        yield material
        while material.elites:
            yield (material := replace(material, elites=material.elites[:-1]))
        yield (material := replace(material, grandparent=None))
        yield (material := replace(material, advice=(), notes={}))
        yield (material := replace(material, background=Background()))
        yield (material := replace(material, show_feedback=False))
        yield (material := replace(material, background=Background(show_frozen=False)))
        yield replace(material, hint="")


class Prompts:
    def __init__(
        self, task: Task, calls: Mapping[str, Any], plugins: Sequence[object], *, for_speed: bool
    ) -> None:
        self._wordings = task.config.prompt.wordings
        self._templates = _templates(task, plugins)
        seed = task.seed
        suffix = PurePath(seed.entry).suffix
        language = _LANGUAGES.get(suffix, suffix.lstrip("."))
        placeholder = self.render(
            "placeholder.j2", blocks=len(seed.blocks), is_prose=is_prose(seed.entry)
        )
        self._frozen = {
            path: text for path in seed.files if (text := outline(seed, path, placeholder))
        }
        several = goes_by_name(seed) and len(seed.blocks) > 1
        self._foci = [in_place.sole_name(seed, n) * several for n in range(len(seed.blocks))]
        self._systems: dict[tuple[Background, bool], str] = {}
        self._templates.globals.update(
            description=task.description,
            objectives=task.config.objectives,
            limits=task.config.limits,
            requirements=task.config.sandbox.requirements,
            language=language,
            is_prose=is_prose(seed.entry),
            fence="````" if any("\n```" in text for text in seed.files.values()) else "```",
            calls=_with_argument_names(_worth_telling(calls, seed), seed),
            for_speed=for_speed,
            by_name=goes_by_name(seed),
            in_project=bool(task.project),
        )

    def system(self, background: Background, *, no_think: bool) -> str:
        """The part that stays the same throughout a run, so that a server can cache it."""
        key = background, no_think
        if key not in self._systems:
            frozen = self._frozen if background.show_frozen else {}
            self._systems[key] = self.render(
                "system.j2", context=background.context, frozen=frozen, no_think=no_think
            )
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
            advice=[self.render(name, items=a.items) for name, a in material.advice if a.items],
            hint=material.hint,
            style=material.style,
            target=material.target + 1,
            focus=self._foci[material.target],
            wording=partial(self._wording, Random(material.variant)),
        )

    def start(self, material: Material, *, edits: bool) -> str:
        """The first words of the reply, written for the model."""
        source = material.parents[0].source
        opening = material.opening or first_line_of_only_function(source, material.target)
        # Tokenizers join a line's end to what follows in different ways, so the model writes that.
        start = self.render("start.j2", style=material.style, edits=edits, opening=opening)
        return start.rstrip("():") if start.startswith("```") else start

    def render(self, name: str, **values: Any) -> str:
        try:
            return self._templates.get_template(name).render(values).strip()
        except (jinja2.TemplateError, TypeError, ValueError, ArithmeticError) as error:
            raise UsageError(
                f"The prompt template {name} fails: {error}. Mend it in prompts/."
            ) from None

    def _wording(self, rng: Random, slot: str, usual: Sequence[str] = ("",)) -> str:
        """One of a slot's alternatives: the user's, by their weights, or else the template's."""
        given = self._wordings.get(slot, usual)
        weights = given if isinstance(given, dict) else dict.fromkeys(given, 1.0)
        return rng.choices(list(weights), list(weights.values()))[0]


def _templates(task: Task, plugins: Sequence[object]) -> SandboxedEnvironment:
    folders = [Path(getfile(type(plugin))).with_name("prompts") for plugin in plugins]
    # A task's templates are as untrusted as the rest of it.
    return SandboxedEnvironment(
        loader=jinja2.ChoiceLoader(
            [
                jinja2.FunctionLoader(partial(_own_template, task)),
                jinja2.FileSystemLoader([*folders, bundled("prompts")], "utf-8-sig"),
            ]
        ),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )


def _own_template(task: Task, name: str) -> str | None:
    """Not from the disk, where a hidden link could lead to any of the host's files."""
    data = task.files.get(f"prompts/{name}")
    return None if data is None else data.decode("utf-8-sig")


def _worth_telling(calls: Mapping[str, Any], seed: Source) -> Mapping[str, Any]:
    """A model would imitate a fixed caller that it hears of. In a project, annotations say more."""
    if not (sites := in_place.sites(seed)):
        fixed = _fixed_names(seed)
        return {name: call for name, call in calls.items() if name not in fixed}
    bare = {site.symbol.name for site in sites if not getattr(site.symbol.node, "returns", None)}
    return {name: call for name, call in calls.items() if name in bare}


def _fixed_names(seed: Source) -> set[str]:
    code = seed.text(seed.entry)
    evolving = {row for each in seed.blocks if each.path == seed.entry for row in seed.rows(each)}
    symbols = symbols_in(parse(code)) if parses(code) else ()
    return {symbol.qualified for symbol in symbols if evolving.isdisjoint(symbol.rows)}


def _with_argument_names(calls: Mapping[str, Any], seed: Source) -> dict[str, Any]:
    named = {}
    for function, call in calls.items():
        names = chain(parameter_names(seed, function), repeat(""))
        arguments = [*zip(names, call["args"], strict=False), *call["kwargs"].items()]
        texts = [f"{name}: {shape}".removeprefix(": ") for name, shape in arguments]
        named[function] = {**call, "arguments": texts}
    return named
