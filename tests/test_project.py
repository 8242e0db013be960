"""A project in place. Every secret here is a file that the test made."""

import asyncio
import subprocess

import pytest

import evolve
from evolve import scaffold
from evolve.errors import UsageError
from evolve.evaluation import Job, WorkerPool, sandboxes
from evolve.operators.prompts import Prompts
from evolve.task import Task

CORE = 'from .units import ONE\r\n\r\n\r\ndef value():\r\n\t"""Doc."""\r\n\treturn ONE\r\n\r\n# é'
FILES = {
    "pyproject.toml": "",
    "src/acme/__init__.py": "from .core import value\n",
    "src/acme/core.py": CORE,
    "src/acme/units.py": "ONE = 1\n",
    "src/acme/shapes.py": "class Box:\n    def size(self):\n        return 1\n",
}
TOML = """\
[program]
root = "../acme"
evolve = ["src/acme/core.py::value", "src/acme/shapes.py::size"]
"""


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    return root


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.fixture
def acme(tmp_path):
    return write(tmp_path / "acme", FILES)


def test_a_run_leaves_the_project_alone_and_its_patch_changes_only_the_function(
    acme, make_task, cli, serve
):
    task, before = (
        make_task(program=None, toml=TOML + "[local_search]\nenabled = false"),
        contents(acme),
    )
    server = serve(lambda n, _: f"```python\nONE = 5\ndef value():\n    return ONE + {n}\n```")
    flags = ("--url", server.url, "--sandbox", "none", "--workers", 1, "--slots", 1)
    assert cli.json("start", task, "--samples", 3, *flags)["best"]["metrics"] == {"score": 4}
    assert contents(acme) == before

    (acme / "notes.txt").write_text("added since")
    assert cli.json("resume", "--samples", 4, *flags)["best"]["metrics"] == {"score": 5}
    cli("export", "best", "out", "--patch")
    subprocess.run(["git", "apply", "../out/best.patch"], cwd=acme, check=True)
    core = acme / "src/acme/core.py"
    assert core.read_bytes() == CORE.replace("\treturn ONE", "\treturn ONE + 4").encode()
    assert "../acme/src/acme/core.py" in cli("resume", "--samples", 5, *flags, status=2).stderr


def test_candidates_see_no_secret_and_nothing_ignored(acme, tmp_path):
    secrets = {
        **dict.fromkeys([".env", ".git/config", "prod.env", "conf/secrets.yaml"], "x"),
        **dict.fromkeys(["runs.db", "runs.db-wal", "runs.db-locks/1", "env/pyvenv.cfg"], "x"),
        **dict.fromkeys(["build/a.o", "src/acme/a.tmp", "src/b.txt", "big/c.bin"], "x"),
        **dict.fromkeys(["old/evaluator.py", "old/task.toml", "task/labels.csv"], ""),
        "deploy/id": "-----BEGIN OPENSSH PRIVATE KEY-----\n",
        "task/evaluator.py": "",
        "task/task.toml": TOML.replace("../acme", "..") + 'include = "*.so"\nexclude = "big/"',
    }
    kept = dict.fromkeys(["src/acme/keep.tmp", "build/fast.so", "b.txt"], "")
    rules = {".gitignore": "\ufeffbuild/\r\n*.tmp\r\n!\r\n", "src/.gitignore": "!keep.tmp\n/b.txt"}
    write(acme, secrets | kept | rules)
    (acme / "outside").symlink_to(write(tmp_path / "host", {"file": "x"}))
    (acme / "inside").symlink_to("src/acme")
    project = Task.load(acme / "task").project
    assert (set(project.files), project.links) == ({*FILES, *kept}, {"inside": "src/acme"})


def test_an_evaluator_in_the_root_is_kept_from_candidates(acme):
    write(acme, {"evaluator.py": "", "task.toml": TOML.replace("../acme", ".")})
    task = Task.load(acme)
    assert (set(task.project.files), task.evaluator) == (set(FILES), "")


@pytest.mark.parametrize(
    ("files", "module", "path"),
    [
        (["src/a/__init__.py", "src/a/b/c.py"], "a.b.c", "src"),
        (["src/a/c.py"], "a.c", "src"),
        (["a/__init__.py"], "a", "."),
        (["__init__.py", "c.py"], "acme.c", ".."),
        (["tools/c.py"], "tools.c", "."),
    ],
)
def test_the_entry_is_imported_by_the_name_that_its_layout_gives(
    tmp_path, make_task, files, module, path
):
    write(tmp_path / "acme", dict.fromkeys(files, "x = 1\n"))
    task = make_task(program=None, toml=f'[program]\nroot = "../acme"\nevolve = "{files[-1]}"')
    name, folders = Task.load(task).project.imports()
    assert (name, folders[0]) == (module, path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("::value", "::valeu"), "Did you mean value"),
        (("src/acme/core", "acme/core"), "Did you mean src/acme/core.py"),
        (("src/acme/core.py::value", "../task/evaluator.py"), "outside"),
        (("src/acme/core.py::value", ".env"), "kept from candidates"),
        (("src/acme/core.py::value", "src"), "names the folder"),
        (("src/acme/core.py::value", "pyproject.toml::x"), "Only a Python file"),
        (("../acme", "../nowhere"), "no folder"),
        (("../acme", "~"), "home, system or hidden"),
        (("../acme", "../.hidden"), "home, system or hidden"),
        (("evolve =", "include ="), "does not say what evolves"),
    ],
)
def test_a_faulty_project_gets_its_cause(acme, make_task, monkeypatch, tmp_path, change, message):
    write(tmp_path, {"acme/.env": "x", ".hidden/a": "", "home/a": ""})
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    with pytest.raises(UsageError, match=message):
        Task.load(make_task(program=None, toml=TOML.replace(*change)))


@pytest.mark.parametrize("name", ["data.txt", "program.py", "sub/deep", "prompts"])
def test_a_link_cannot_lead_out_of_a_task(make_task, tmp_path, name):
    host = write(tmp_path / "host", {"file": "x = 1\n"})
    folder = make_task(**{"sub/a": "a"})
    (folder / name).unlink(missing_ok=True)
    (folder / name).symlink_to(host / "file" if "." in name else host)
    with pytest.raises(UsageError, match="not among the task's own files"):
        Task.load(folder)


def test_a_link_inside_a_task_is_followed_but_no_hidden_one_by_a_template(make_task, tmp_path):
    folder = make_task(**{"a.txt": "a", "prompts/mine.j2": '{% include ".link" %}'})
    (folder / "b.txt").symlink_to("a.txt")
    (folder / "prompts/.link").symlink_to(write(tmp_path / "host", {"file": "x"}) / "file")
    task = Task.load(folder)
    assert task.files["b.txt"] == b"a"
    with pytest.raises(UsageError, match=r"\.link"):
        Prompts(task, {}, [], for_speed=False).render("mine.j2")


EVALUATOR = """
    import sys
    import acme

    def evaluate(program, original, shell):
        command = shell([sys.executable, "-c", "import acme; print(acme.value())"]).stdout
        shell("echo built > src/acme/new.o", check=True)
        return {"score": program.value(), "command": int(command), "seed": original.value(),
                "imported": acme.value()}
"""
VANDAL = """\
def value():
    for path in (__file__, __file__.replace("core", "units"), __file__ + ".new"):
        try:
            open(path, "w").write("ONE = 99")
            return -1
        except OSError:
            pass
    return 7
"""


@pytest.mark.parametrize("isolation", ["container", "namespaces", "landlock"])
def test_each_party_gets_its_version_and_no_candidate_can_change_the_project(
    acme, make_task, isolation, request, monkeypatch
):
    if isolation == "container":
        request.getfixturevalue("needs_docker")
    monkeypatch.setitem(sandboxes._ISOLATIONS, "auto", [isolation])
    task = Task.load(make_task(program=None, evaluator=EVALUATOR, toml=TOML))

    async def evaluate():
        async with WorkerPool(task, size=1) as pool:
            sources = (task.seed.replace({0: VANDAL}), task.seed)
            return [await pool.evaluate(Job(source, 0)) for source in sources]

    vandal, seed = asyncio.run(evaluate())
    assert vandal.metrics == {"score": 7, "command": 7, "seed": 1, "imported": 1}, vandal
    assert set(seed.metrics.values()) == {1}


@pytest.mark.parametrize("name", ["count", "Index.find", "Index"])
def test_init_writes_a_short_task_that_runs(acme, name):
    code = """\
def count(words: list[str], limit, *, odd=None):
    return [word for word in words if words.count(word) < limit]

class Index:
    def __init__(self, rows: dict[int, tuple[str, float]]):
        self.rows = rows

    def find(self, text):
        return [key for key, (word, _) in self.rows.items() if word in text]
"""
    write(acme, {"src/acme/text.py": code})
    scaffold.write_task(f"acme/src/acme/text.py::{name}", folder := acme.parent / "faster")
    task = Task.load(folder, {"sandbox.kind": "none"})
    assert task.config.program.root == "../acme"
    assert sum(data.count(b"\n") for data in task.files.values()) <= 25
    assert evolve.score(task).metrics["speedup"] > 0
