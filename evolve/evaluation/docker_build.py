"""Builds the images of the `docker` sandbox. A tag changes with anything that goes into it."""

import hashlib
import io
import logging
import os
import re
import sysconfig
import tarfile
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from docker import DockerClient
from docker.errors import BuildError, ImageNotFound

from evolve.data import Dataset
from evolve.errors import UsageError
from evolve.folders import CONFIG, EVALUATOR, place_of
from evolve.resources import bundled
from evolve.slow_work import SlowWork
from evolve.task import Task

log = logging.getLogger(__name__)
# The engine checks a child's syntax with its own parser.
_DEFAULT_BASE = f"python:{sysconfig.get_python_version()}-slim"


def sandbox_image(client: DockerClient, task: Task) -> str:
    settings = task.config.sandbox
    # The host's network serves a local proxy, but a task's own commands are kept off it.
    is_own = settings.image or settings.dockerfile or settings.packages or settings.requirements
    has_bridge = is_own and client.networks.list(filters={"driver": "bridge"})
    network = "default" if has_bridge else "host"
    if settings.dockerfile:
        base = _build(client, *_context(task, settings.dockerfile), network=network)
    else:
        base = _pulled(client, settings.image or os.getenv("EVOLVE_BASE_IMAGE") or _DEFAULT_BASE)
    runtime = sorted([*bundled("sandbox").glob("*.py"), bundled("sandbox") / "Dockerfile"])
    files = {path.name: path.read_bytes() for path in runtime}
    files["requirements.txt"] = "\n".join(["numpy", *settings.requirements]).encode()
    arguments = {"BASE": base, "PACKAGES": " ".join(sorted(settings.packages))}
    return _build(client, files, "Dockerfile", network=network, arguments=arguments)


def with_data(client: DockerClient, image: str, copies: Mapping[str, Dataset]) -> str:
    """An image with a copy of each dataset, at its path."""
    steps = [f"COPY {number} {path}" for number, path in enumerate(copies)]
    files = {"Dockerfile": "\n".join([f"FROM {image}", *steps]).encode()}
    return _build(client, files, "Dockerfile", network="none", data=list(copies.values()))


def _context(task: Task, place: str) -> tuple[Mapping[str, bytes], str]:
    """The files for the task's Dockerfile, and its name. Candidates can read the whole image."""
    path = place_of(task.folder, place)
    if task.project and (name := _name_in(task.project.root, path)) in task.project.files:
        return task.project.files, name
    if (name := _name_in(task.folder, path)) not in task.files:
        raise UsageError(
            f"[sandbox] dockerfile is {path}, which is not among the files of the task or its "
            "project. Put it in the task's folder."
        )
    text = task.files[name].decode(errors="replace")
    words = set(map(PurePosixPath, re.findall(r"[\w./+-]+", text)))
    named = {
        each: data
        for each, data in task.files.items()
        if each not in (EVALUATOR, CONFIG)
        and not words.isdisjoint([PurePosixPath(each), *PurePosixPath(each).parents[:-1]])
    }
    return {**named, name: task.files[name]}, name


def _name_in(root: Path, path: Path) -> str:
    return Path(os.path.relpath(path, root)).as_posix()


def _pulled(client: DockerClient, name: str) -> str:
    """The image's id."""
    try:
        return str(client.images.get(name).id)
    except ImageNotFound:
        log.info("Pulling %s", name)
        _follow(client.api.pull(name, stream=True, decode=True))
        return str(client.images.get(name).id)


def _build(
    client: DockerClient,
    files: Mapping[str, bytes],
    dockerfile: str,
    *,
    network: str,
    arguments: dict[str, str] | None = None,
    data: Sequence[Dataset] = (),
) -> str:
    contents = repr((files, dockerfile, arguments, [each.digest for each in data]))
    tag = "evolve-sandbox:" + hashlib.sha256(contents.encode()).hexdigest()[:16]
    if client.images.list(tag):
        return tag
    doing = "Copying the data to Docker" if data else "Building the sandbox's image"
    log.info("%s; later runs will reuse it", doing)
    with tempfile.TemporaryFile() as context:
        with tarfile.open(fileobj=context, mode="w") as archive:
            _fill(archive, files, data)
        context.seek(0)
        options: Any = {"custom_context": True, "forcerm": True, "rm": True, "decode": True}
        options |= {"dockerfile": dockerfile, "buildargs": arguments, "network_mode": network}
        _follow(client.api.build(fileobj=context, tag=tag, timeout=3600, **options))
    return tag


def _fill(archive: tarfile.TarFile, files: Mapping[str, bytes], data: Sequence[Dataset]) -> None:
    for name, content in files.items():
        member = tarfile.TarInfo(name)
        member.size, member.mode = len(content), 0o755
        archive.addfile(member, io.BytesIO(content))
    for number, dataset in enumerate(data):
        archive.add(dataset.path, str(number), filter=_readable)


def _readable(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.mode = 0o755
    return member


def _follow(events: Iterable[Mapping[str, Any]]) -> None:
    work = SlowWork("Docker")
    for event in events:
        said = event.get("stream") or f"{event.get('status', '')} {event.get('progress', '')}"
        work.report(re.sub(r"\x1b\[\d*m", "", said))
        if "error" in event:
            raise BuildError(f"{event['error'][-200:]}\n{work.last_words}", iter(()))
