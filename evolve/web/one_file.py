"""Writes the page with its data in it, as a report that needs no server."""

from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from jinja2.utils import htmlsafe_json_dumps

from evolve.api.run import Run
from evolve.errors import UsageError
from evolve.folders import is_our_output
from evolve.report import Data
from evolve.store import browsing
from evolve.store.browsing import Search
from evolve.web import views
from evolve.web.page import page

_MOST_BYTES = 8_000_000
_MOST_ROWS = 1000  # of each list


def write_report(path: str | Path, *runs: Run) -> None:
    """Write the dashboard's views of these runs to one HTML file."""
    path = Path(path)
    if path.is_file() and path.stat().st_size and not is_our_output(path):
        raise UsageError(f"{path} exists and is no report. Choose another name, or remove it.")
    data: dict[str, Any] = {"runs": [views.summary(run) for run in runs]}
    for run in runs:
        own = _data_of(run, _MOST_BYTES // len(runs))
        data |= {f"{run.id}/{name}": value for name, value in own.items()}
    text = page(data)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def _data_of(run: Run, room: int) -> Data:
    data = {name: view(run) for name, view in views.WHOLE.items()}
    samples, total = browsing.find_samples(run.stored, Search(rows=_MOST_ROWS))
    data["samples"] = {"rows": samples, "total": total}
    ranked, total = browsing.find_programs(run.stored, Search(rows=_MOST_ROWS))
    room -= _size(data)
    held: list[int] = []
    for kind, number in _by_interest(data, ranked, total):
        detail = views.NAMED[kind](run, str(number))
        room -= _size(detail)
        if room < 0 and len(held) >= 2:
            break
        data[f"{kind}/{number}"] = detail
        held += [number] * (kind == "program")
    places = {row["id"]: place for place, row in enumerate(ranked)}
    best = sorted(held, key=lambda number: places.get(number, len(places)))
    return {**data, "programs": {"best": best, "newest": sorted(held)[::-1], "total": total}}


def _by_interest(data: Data, ranked: Sequence[Data], newest: int) -> Iterable[tuple[str, int]]:
    """The seed and the best come first, then what the views lead to, then the heads of lists."""
    overview, population = data["overview"], data["population"]
    shown = [overview["seed"], overview["best"], *overview["steps"][::-1]]
    shown += [*population["front"], *population["elites"]]
    lists = (
        _programs(data["lineage"]["nodes"]),
        _programs(overview["leaders"][::-1]),
        _programs(ranked),
        [("program", number) for number in range(newest, 0, -1)[:_MOST_ROWS]],
        [("sample", row["number"]) for row in data["samples"]["rows"] if not row["program"]],
    )
    in_turns = filter(None, chain.from_iterable(zip_longest(*lists)))
    return dict.fromkeys([*_programs(shown), *in_turns])


def _programs(rows: Iterable[Data]) -> list[tuple[str, int]]:
    return [("program", row["id"]) for row in rows]


def _size(data: object) -> int:
    return len(htmlsafe_json_dumps(data, separators=(",", ":")))
