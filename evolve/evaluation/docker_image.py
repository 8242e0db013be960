"""Builds the image of the `docker` sandbox, and says how to start a worker in it."""

import hashlib
import io
import json
import logging
import os
import sys
import tarfile
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import docker
from docker.errors import DockerException, ImageNotFound

from evolve.config import Limits
from evolve.evaluation.native import ENVIRONMENT
from evolve.evaluation.worker import Launch, WorkerLost
from evolve.resources import bundled

log = logging.getLogger(__name__)
_MB = 2**20


def launch(requirements: Sequence[str], limits: Limits, setup: Mapping[str, Any]) -> Launch:
    try:
        client = docker.from_env(timeout=5)
    except DockerException:
        raise WorkerLost("no Docker engine answers") from None
    try:
        with closing(client):
            image = _image(client, requirements)
    except (DockerException, OSError) as error:
        raise WorkerLost(f"the image does not build: {error}") from None
    options = json.dumps({"image": image, **_confinement(limits, setup)})
    relay = str(Path(__file__).with_name("docker_relay.py"))
    return Launch("docker", "container", [sys.executable, "-P", relay, options], os.environ)


def _confinement(limits: Limits, setup: Mapping[str, Any]) -> dict[str, Any]:
    folder = setup["folder_bytes"]
    # The supervisor enforces the task's limits. These catch what is too fast for it.
    memory = (limits.memory_mb + 512) * _MB + 3 * folder + setup["task_bytes"]
    memory += setup["project_bytes"]
    return {
        "environment": ENVIRONMENT,
        "network_mode": "none",
        "read_only": True,
        "tmpfs": {
            "/tmp": f"exec,size={folder}",
            "/evolve-judge": f"exec,size={folder}",
            "/evolve-task": f"size={setup['task_bytes']}",
            "/evolve-project": f"exec,mode=755,size={setup['project_bytes']}",
        },
        "shm_size": folder,
        "mem_limit": memory,
        "memswap_limit": memory,
        "pids_limit": limits.processes + 32,
        "cap_drop": ["ALL"],
        # For the supervisor alone: to change user, measure, end and clean up.
        "cap_add": ["CHOWN", "DAC_OVERRIDE", "FOWNER", "KILL", "SETGID", "SETUID", "SYS_PTRACE"],
        "security_opt": ["no-new-privileges"],
        "log_config": {"type": "none"},
        "labels": {"evolve.engine": str(os.getpid())},
    }


def _image(client: docker.DockerClient, requirements: Sequence[str]) -> str:
    """The image's tag, which changes with anything that goes into it."""
    base = os.environ.get("EVOLVE_BASE_IMAGE")
    runtime = sorted([*bundled("sandbox").glob("*.py"), bundled("sandbox") / "Dockerfile"])
    files = {path.name: path.read_bytes() for path in runtime}
    files["requirements.txt"] = "\n".join(["numpy", *requirements]).encode()
    tag = "evolve-sandbox:" + hashlib.sha256(repr((base, files)).encode()).hexdigest()[:16]
    try:
        client.images.get(tag)
    except ImageNotFound:
        log.info("Building the sandbox's image; later runs will reuse it")
        client.images.build(
            fileobj=_archive(files),
            custom_context=True,
            tag=tag,
            buildargs={"BASE": base} if base else {},
            network_mode="host",  # for pip, where the engine has no bridge or the proxy is local
            forcerm=True,
            rm=True,
            timeout=3600,
        )
    return tag


def _archive(files: Mapping[str, bytes]) -> io.BytesIO:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    buffer.seek(0)
    return buffer
