"""The command that sets variants of the settings against each other."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import evolve
from evolve.cli import options
from evolve.cli.terminal import say, say_json, say_table, tell
from evolve.config import parse_settings
from evolve.errors import UsageError


@options.with_flags(options.RUN_FLAGS)
def compare(
    tasks: Annotated[
        list[str] | None, Argument(metavar="[TASK]...", help="Folders, or bundled tasks.")
    ] = None,
    variants: Annotated[
        list[str] | None,
        Option(
            "--variant",
            metavar="'NAME KEY=VALUE ...'",
            help="Settings to try. A name alone changes none. The first is the baseline.",
        ),
    ] = None,
    seeds: Annotated[int, Option(min=1, help="Runs of each variant.")] = 3,
    plot: Annotated[
        Path, Option(metavar="FILE", help="The plot to write: .svg, .png or .pdf.")
    ] = Path("compare.svg"),
    database: options.Database = options.DEFAULT_DATABASE,
    as_json: options.Json = False,
    **flags: Any,
) -> None:
    """Run variants of the settings at an equal budget. Give the command again to go on."""
    from evolve.cli.plot import FORMATS, plot_variants  # Matplotlib is slow to import

    if plot.suffix.lower() not in FORMATS:
        raise UsageError(f"--plot {plot} names no format. End it with {' or '.join(FORMATS)}.")
    flags["settings"] = parse_settings(flags["settings"] or [])
    named = _variants(variants or [])
    try:
        results = evolve.compare(tasks or ["."], named, seeds=seeds, db=database, **flags)
    except KeyboardInterrupt:
        tell("Stopped; nothing is lost. To go on, give the same command again.")
        raise Exit(130) from None
    plot_variants(results, plot)
    tell(f"The plot is in {plot}")
    if as_json:
        say_json(results)
    else:
        for result in results:
            _say_result(result)


def _variants(texts: list[str]) -> dict[str, dict[str, Any]]:
    variants = {}
    for text in texts:
        # A space parts two settings only before a key, so a value may hold any TOML.
        words = re.split(r"\s+(?=[\w.]+=)(?![^\[{]*[\]}])", text.strip())
        name = text.strip() if "=" in words[0] else words.pop(0).removesuffix(":")
        if name in variants:
            raise UsageError(f"Two variants are named {name}. Give each a name of its own.")
        variants[name] = parse_settings(words)
    return variants


def _say_result(result: dict[str, Any]) -> None:
    say(f"\n{result['task']}: {result['direction']} {result['objective']}, as median (range)")
    say_table(
        ["variant", "score", "held out", "tokens", "verdict"],
        (
            [
                *(each["name"], _spread_text(each["score"]), _spread_text(each["held_out"])),
                *(f"{each['tokens']['median']:,.0f}", each["verdict"]),
            ]
            for each in result["variants"]
        ),
    )


def _spread_text(spread: dict[str, float] | None) -> str:
    return "{median:.5g} ({min:.5g} to {max:.5g})".format(**spread) if spread else ""
