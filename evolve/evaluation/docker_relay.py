"""A script that joins its standard streams to a new container's, and removes it afterwards.

It is a process of its own so that it outlives an engine that is killed: at whatever moment that
happens, this one sees its input end, and no container stays behind.
"""

import json
import os
import sys
import threading
from contextlib import suppress
from typing import Any

import docker
from docker.errors import DockerException
from docker.utils.socket import frames_iter


def relay(options: dict[str, Any]) -> None:
    client = docker.from_env()
    container = client.containers.create(
        **options, stdin_open=True, auto_remove=True, use_config_proxy=False
    )
    ended = threading.Event()
    try:
        streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
        stream: Any = container.attach_socket(params=streams)
        connection = getattr(stream, "_sock", stream)  # the SDK wraps a plain socket, read-only
        connection.settimeout(None)
        container.start()
        threading.Thread(target=_copy_input, args=(connection, ended), daemon=True).start()
        threading.Thread(target=_copy_output, args=(stream, ended), daemon=True).start()
        ended.wait()
    finally:
        with suppress(DockerException, OSError):  # it may be removing itself already
            container.remove(force=True)
        with suppress(DockerException, OSError):
            container.wait(condition="removed")


def _copy_input(connection: Any, ended: threading.Event) -> None:
    with suppress(OSError):
        while data := os.read(0, 2**16):
            connection.sendall(data)
    ended.set()


def _copy_output(stream: Any, ended: threading.Event) -> None:
    with suppress(OSError, DockerException):
        for number, data in frames_iter(stream, tty=False):  # type: ignore[no-untyped-call]
            with open(number, "wb", closefd=False) as output:
                output.write(data)
    ended.set()


if __name__ == "__main__":
    try:
        relay(json.loads(sys.argv[1]))
    except (DockerException, OSError) as error:
        sys.exit(f"Docker: {error}")
