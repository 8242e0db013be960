"""Adds the imports that a child forgot."""

import re
import sys

from evolve.edits import in_place
from evolve.edits.python import undefined_names
from evolve.edits.text import join, margin, split
from evolve.source import Source

_FROM = {
    "bisect": "bisect_left bisect_right insort",
    "collections": "Counter OrderedDict defaultdict deque namedtuple",
    "copy": "deepcopy",
    "dataclasses": "dataclass",
    "fractions": "Fraction",
    "functools": "cache cmp_to_key lru_cache partial reduce",
    "heapq": "heapify heappop heappush nlargest nsmallest",
    "itertools": "accumulate chain combinations groupby islice permutations product",
    "math": "atan2 ceil cos exp floor gcd hypot inf isqrt log log2 pi sin sqrt tan",
    "operator": "attrgetter itemgetter",
    "typing": "Any Callable Dict Iterable List Optional Sequence Set Tuple Union",
}
_IMPORTS = {
    name: f"from {module} import {name}" for module in _FROM for name in _FROM[module].split()
}
_IMPORTS |= {"np": "import numpy as np", "numpy": "import numpy"}
_MUST_COME_FIRST = re.compile(r"(?sm).*^from __future__ import [^\n]*\n")


def add_missing_imports(source: Source) -> Source:
    """Raises `SyntaxError` if a Python file that evolves is not valid."""
    bodies, offered = {}, []
    for index, block in enumerate(source.blocks):
        text = source.text(block.path)
        if block.is_python and (missing := undefined_names(text)) and "import *" not in text:
            indent = " " * margin(split(block.body))
            lines = [
                indent + line for name in sorted(missing) if (line := _import(name, block.body))
            ]
            if lines and any(site.block == index for site in in_place.sites(source)):
                offered += [line.lstrip() for line in lines]
            elif lines:
                head = match[0] if (match := _MUST_COME_FIRST.match(block.body)) else ""
                rest = block.body[len(head) :]
                gap = "\n" if indent or rest.startswith(("import ", "from ", "\n")) else "\n\n\n"
                bodies[index] = head + "\n".join(lines) + gap + rest
    source = source.replace(bodies) if bodies else source
    return in_place.supply(source, join(sorted(set(offered)))) if offered else source


def _import(name: str, body: str) -> str | None:
    if name in sys.stdlib_module_names and re.search(rf"(?<![\w.]){name}\.\w", body):
        return f"import {name}"
    return _IMPORTS.get(name) if re.search(rf"(?<![\w.]){name}\b", body) else None
