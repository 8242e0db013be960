"""Says how to start a worker in the `docker` sandbox."""

import json
import os
import stat
import sys
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import docker
from docker.errors import DockerException
from docker.types import DeviceRequest, Mount

from evolve.data import Dataset
from evolve.errors import UsageError
from evolve.evaluation import docker_build
from evolve.evaluation.native import ENVIRONMENT
from evolve.evaluation.worker import Launch, WorkerLost
from evolve.task import Task

_MB = 2**20


def launch(task: Task, setup: Mapping[str, Any]) -> Launch:
    settings = task.config.sandbox
    try:
        client = docker.from_env(timeout=5)
    except DockerException:
        raise WorkerLost("no Docker engine answers") from None
    try:
        with closing(client):
            client.api.timeout = 120  # it answers, but may be busy
            options = _contents(client, task, setup)
    except (DockerException, OSError) as error:
        if settings.image or settings.dockerfile:
            raise UsageError(f"The sandbox's image does not build: {error}") from None
        raise WorkerLost(f"the image does not build: {error}") from None
    options |= _confinement(task, setup, options.pop("volumes"))
    relay = str(Path(__file__).with_name("docker_relay.py"))
    command = [sys.executable, "-P", relay, json.dumps(options)]
    # In the container, the GPUs that it has are numbered anew.
    gpus = {number: str(index) for index, number in enumerate(sorted(settings.gpus))}
    return Launch("docker", "container", command, os.environ, {"gpus": gpus})


def _contents(client: docker.DockerClient, task: Task, setup: Mapping[str, Any]) -> dict[str, Any]:
    """The image, and the data. That is copied only if the container could not read it in place."""
    image = docker_build.sandbox_image(client, task)
    is_local = client.api.base_url == "http+docker://localhost"
    data = {each["mount"]: dataset for each, dataset in zip(setup["data"], task.data, strict=True)}
    mounted = {at: each for at, each in data.items() if is_local and _is_open_to_all(each)}
    if copies := {at: each for at, each in data.items() if at not in mounted}:
        image = docker_build.with_data(client, image, copies)
    return {
        "image": image,
        "volumes": client.images.get(image).attrs["Config"].get("Volumes") or {},
        "mounts": [Mount(at, str(each.path), "bind", True) for at, each in mounted.items()],
    }


def _is_open_to_all(dataset: Dataset) -> bool:
    """Judge and candidate are users of their own, and not the data's owner."""
    modes = [facts.st_mode for facts in dataset.entries.values()]
    can_enter = all(mode & stat.S_IXOTH for mode in modes if stat.S_ISDIR(mode))
    return can_enter and all(mode & stat.S_IROTH for mode in modes)


def _confinement(task: Task, setup: Mapping[str, Any], volumes: list[str]) -> dict[str, Any]:
    limits, folder = task.config.limits, setup["folder_bytes"]
    # The supervisor enforces the task's limits. These catch what is too fast for it.
    memory = (limits.memory_mb + 512) * _MB + 3 * folder + setup["task_bytes"]
    memory += setup["project_bytes"]
    gpus = [str(number) for number in task.config.sandbox.gpus]
    return {
        "environment": ENVIRONMENT,
        "network_mode": "none",
        "read_only": True,
        "tmpfs": {
            **dict.fromkeys(volumes, "ro"),  # what is written there would outlast a candidate
            "/tmp": f"exec,size={folder}",
            "/evolve-judge": f"exec,size={folder}",
            "/evolve-task": f"size={setup['task_bytes']}",
            "/evolve-project": f"exec,mode=755,size={setup['project_bytes']}",
        },
        "device_requests": [DeviceRequest(device_ids=gpus, capabilities=[["gpu"]])] * bool(gpus),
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
