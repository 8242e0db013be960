import json
import os
import re
import runpy
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_runs_the_main_job_outside_the_checkout(tmp_path, serve):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        assert {name.split("/")[0].split("-")[0] for name in archive.namelist()} == {
            "evolve",
            "evolve_programs",
        }

    server = serve(
        lambda *_: (
            "def pack(n):\n    return [(i % 5 / 5 + .1, i // 5 / 5 + .1, .1) for i in range(n)]"
        )
    )
    flags = ["--url", server.url, "--samples", "1", "--sandbox", "native", "--json"]
    script = "import evolve, evolve.cli as cli; assert '/site/' in evolve.__file__; cli.main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "start", "circle_packing", *flags],
        env={**os.environ, "PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        check=True,
    )
    assert json.loads(done.stdout)["best"]["metrics"]["sum_radii"] > 2.49


def test_the_configuration_page_is_current():
    page = runpy.run_path(ROOT / "docs" / "generate_configuration.py")["page"]()
    assert (ROOT / "docs" / "configuration.md").read_text() == page


def test_the_manuals_first_task_runs(make_task, cli):
    listings = re.findall(r"(?s)```\w+\n(.*?)```", (ROOT / "docs" / "tasks.md").read_text())
    result = cli.json("score", make_task(*listings[:3]), "--sandbox", "native")
    assert result["metrics"]["error"] > 1000
