import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
import os, subprocess
from sandbox import linux, seccomp

child = subprocess.Popen(["sleep", "1"])
linux.drop_privileges()
seccomp.Filter(seccomp.ALWAYS + seccomp.SHARED_HOST + seccomp.NO_SIGNALS).install()
try:
    os.kill(child.pid, 9)
except PermissionError:
    print("refused")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="seccomp is Linux's")
def test_the_filter_for_older_kernels_refuses_signals():
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=root) == b"refused\n"
