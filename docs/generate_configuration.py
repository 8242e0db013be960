"""Prints configuration.md from the settings' own descriptions."""

import json

from evolve.config import Config, Record, Section, Stage

INTRODUCTION = """# Configuration

Each key can stand in `task.toml`, or be given as `--set KEY=VALUE`, where the value is TOML or a
bare string. Flags override both. `python docs/generate_configuration.py` writes this page.
"""


def table(section, prefix=""):
    rows = ["| Key | Default | Meaning |", "|---|---|---|"]
    for name, field in section.model_fields.items():
        if not isinstance(field.default, Section):
            default = (
                "" if field.default is None or field.is_required() else f"`{toml(field.default)}`"
            )
            rows.append(f"| `{prefix}{name}` | {default} | {field.description} |")
    return "\n".join(rows) + "\n"


def toml(value):
    return json.dumps(value).replace('": ', '" = ')


def page():
    parts = [INTRODUCTION, table(Config)]
    for name, field in Config.model_fields.items():
        if isinstance(field.default, Section):
            heading = name.replace("_", " ").capitalize()
            parts += [f"## {heading}\n", table(type(field.default), f"{name}.")]
    parts += ["## Stages\n", table(Stage, "stages."), "## Record\n", table(Record, "record.")]
    return "\n".join(parts)


if __name__ == "__main__":
    print(page(), end="")
