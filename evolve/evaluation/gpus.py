"""Finds the NVIDIA GPUs that a task names, for the sandboxes that run on this machine."""

import subprocess
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree import ElementTree

from evolve.errors import UsageError

SHARED_DEVICES = ["/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools"]


class Gpu(NamedTuple):
    uuid: str
    """Unlike its number, this does not depend on which others are in reach."""
    device: str


def find_gpus(numbers: Sequence[int]) -> dict[int, Gpu]:
    """By their numbers in `nvidia-smi`."""
    if not numbers:
        return {}
    try:
        report = subprocess.run(["nvidia-smi", "-q", "-x"], capture_output=True, check=True)
    except OSError, subprocess.CalledProcessError:
        raise UsageError(
            "[sandbox] gpus needs NVIDIA's driver, and `nvidia-smi` does not run here. "
            "Install it, or pass --set 'sandbox.gpus=[]'."
        ) from None
    found = [
        Gpu(gpu.findtext("uuid", ""), f"/dev/nvidia{gpu.findtext('minor_number')}")
        for gpu in ElementTree.fromstring(report.stdout).iterfind("gpu")
    ]
    if max(numbers) >= len(found):
        raise UsageError(
            f"[sandbox] gpus names GPU {max(numbers)}, but this machine has {len(found)}, "
            "counted from 0. `nvidia-smi -L` lists them."
        )
    return {number: found[number] for number in numbers}
