"""Task folders in the rivals' formats, with the habits of real evaluators.

Each has the score that the rival itself gives, or None for a failure.
`benchmarks/rival_folders.py` checks those against the rivals.
"""

from textwrap import dedent

PROGRAM = "# EVOLVE-BLOCK-START\ndef value(seed=0):\n    return 3 + seed\n# EVOLVE-BLOCK-END\n"
LOAD = """\
import importlib.util

def load(path):
    spec = importlib.util.spec_from_file_location("program", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
"""
CASCADE = """
    def evaluate(path):
        return {"combined_score": -1.0}
    def evaluate_stage1(path):
        return {"combined_score": 0.6, "first": 1, "note": "text"}
    def evaluate_stage2(path):
        return {"combined_score": 0.8, "second": 2}
    def evaluate_stage3(path):
        return {"combined_score": float(load(path).value())}
"""


def openevolve(evaluator, config="max_iterations: 5\n", **files):
    seed = {} if any("init" in name for name in files) else {"initial_program.py": PROGRAM}
    return {"evaluator.py": LOAD + dedent(evaluator), "config.yaml": config, **seed, **files}


def returning(expression, config="{}", imports=""):
    return openevolve(f"{imports}\ndef evaluate(path):\n    return {expression}\n", config)


OPENEVOLVE = {
    "importlib": (returning('{"combined_score": load(path).value() / 4, "size": 2}'), 0.75),
    "negative": (returning('{"combined_score": -2.5, "error": 2.5}'), -2.5),
    "import by stem, a sibling and its data": (
        openevolve(
            """
            import os, sys
            import helper
            def evaluate(program_path):
                sys.path.insert(0, os.path.dirname(program_path))
                program = __import__(os.path.splitext(os.path.basename(program_path))[0])
                with open(os.path.join(os.path.dirname(__file__), "data", "k.txt")) as file:
                    return {"combined_score": helper.add(program.value(), int(file.read()))}
            """,
            **{"helper.py": "def add(a, b):\n    return a + b\n", "data/k.txt": "4"},
        ),
        7,
    ),
    "threads, processes, temporary files and printing": (
        openevolve("""
            import pickle, subprocess, sys, tempfile
            from concurrent.futures import ThreadPoolExecutor
            def evaluate(path):
                print("evaluating", path), print("warning", file=sys.stderr)
                with tempfile.NamedTemporaryFile() as out:
                    script = f"import pickle, runpy; v = runpy.run_path({path!r})['value'](); "
                    script += f"pickle.dump(v, open({out.name!r}, 'wb'))"
                    with ThreadPoolExecutor(1) as pool:
                        pool.submit(subprocess.run, [sys.executable, "-c", script]).result()
                    return {"combined_score": pickle.load(out)}
            """),
        3,
    ),
    "artifacts": (
        returning(
            'EvaluationResult({"combined_score": 0.5}, {"hint": b"look left", "stderr": "hm"})',
            imports="from openevolve.evaluation_result import EvaluationResult",
        ),
        0.5,
    ),
    "nested artifacts": (returning('{"score": 2.0, "artifacts": {"hint": "look left"}}'), 2),
    "a mean, without flags, NaN or features": (
        returning(
            '{"a": 1, "errors": 4.0, "ok": True, "nan": float("nan"), "size": 90, "s": "x"}',
            "database:\n  feature_dimensions: [size, complexity]\n",
        ),
        2.5,
    ),
    "another language and other names": (
        {
            "evaluator.py": "def evaluate(p):\n"
            "    return {'combined_score': p.endswith('.rs') + len(open(p).read())}",
            "init_program.rs": "// EVOLVE-BLOCK-START\nfn f() {}\n",
            "config_phase_1.yaml": "allow_full_rewrites: true\n",
        },
        33,
    ),
    "evaluator_args": (
        openevolve(
            'def evaluate(path, k=0):\n    return {"combined_score": k}',
            "evaluator:\n  evaluator_args: {k: 6}\n",
        ),
        6,
    ),
    "three stages": (openevolve(CASCADE), 3),
    "a gate": (openevolve(CASCADE, "evaluator:\n  cascade_thresholds: [0.7, 0.75]\n"), 0.6),
    "one threshold": (openevolve(CASCADE, "evaluator:\n  cascade_thresholds: [0.5]\n"), 0.8),
    "no cascade": (openevolve(CASCADE, "evaluator:\n  cascade_evaluation: false\n"), -1),
    "stages with no combined_score": (
        openevolve(CASCADE.replace("combined_score", "score")),
        2,
    ),
    "0 with an error": (returning('{"combined_score": 0.0, "error": "look left"}'), None),
    "0 and not valid": (
        returning('print("look left") or {"combined_score": 0, "validity": 0}'),
        None,
    ),
    "an exception": (returning('{}["look left"]', "evaluator:\n  max_retries: 0\n"), None),
    "no dict": (returning('"look left"'), None),
}

SHINKA_MAIN = """
import argparse
parser = argparse.ArgumentParser()
for option in ("--program_path", "--results_dir", "--k"):
    parser.add_argument(option)
args = parser.parse_args()
"""
HELPED = """
    import numpy as np
    from shinka.core import run_shinka_eval
    from env import LIMIT

    def aggregate(results):
        return {"combined_score": float(np.mean(results)), "public": {"runs": len(results)},
                "private": {"hidden": 41}, "text_feedback": "look left", "extra_data": {1}}

    if __name__ == "__main__":
        run_shinka_eval(args.program_path, args.results_dir, "value", 3, None, aggregate,
                        lambda result: (result <= LIMIT, "look left"))
"""
BY_HAND = """
    import json, os
    os.makedirs(args.results_dir, exist_ok=True)
    score = len(open(args.program_path).read()) * args.program_path.endswith(".jl") + int(args.k)
    json.dump({"combined_score": score}, open(f"{args.results_dir}/metrics.json", "w"))
    print("look left")
"""
CORRECT = """    json.dump({"correct": True}, open(f"{args.results_dir}/correct.json", "w"))\n"""
NESTED = "# EVOLVE-BLOCK-START\n# EVOLVE-BLOCK-START\nx\n# EVOLVE-BLOCK-END\n# EVOLVE-BLOCK-END\n"


def shinka(evaluator, seed="initial.py", program=PROGRAM, limit=9):
    return {
        "evaluate.py": SHINKA_MAIN + dedent(evaluator),
        seed: program,
        "env.py": f"LIMIT = {limit}\n",
        "shinka.yaml": "job_config:\n  extra_cmd_args: {k: 100}\n",
    }


SHINKA = {
    "the helper": (shinka(HELPED), 5),
    "kwargs": (shinka(HELPED.replace("3, None", '2, lambda i: {"seed": -i}')), 2.5),
    "by hand": (shinka(BY_HAND + CORRECT, "initial.jl", NESTED), 100 + len(NESTED)),
    "one invalid run": (shinka(HELPED, limit=5), None),
    "an exception": (shinka(HELPED, program=PROGRAM.replace("3 +", '{}["look left"] +')), None),
    "no correct.json": (shinka(BY_HAND), None),
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder
