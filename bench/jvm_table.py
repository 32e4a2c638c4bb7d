#!/usr/bin/env python3
"""Runs testwright on the Java libraries of jvm.toml, and judges the tests with JaCoCo and PIT."""

import argparse
import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from statistics import mean

import measure
from judge import Json, JudgeError

HERE = Path(__file__).resolve().parent
SUBJECTS: dict[str, Json] = tomllib.loads((HERE / "jvm.toml").read_text())
LIBRARIES = [name for name, subject in SUBJECTS.items() if "classes" not in subject and name != "mockito"]
STEPS = ("generate", "cover", "mutants")
# Where only some classes count, each of them adds so many seconds to the budget.
SECONDS_FOR_A_CLASS = 12


def judge(*arguments: str | Path) -> str:
    done = subprocess.run([sys.executable, HERE / "judge_jvm.py", *arguments], capture_output=True, text=True)
    if done.returncode not in (0, 1):
        raise JudgeError(done.stderr)
    return done.stdout


def generate(name: str, folder: Path, args: argparse.Namespace) -> Json:
    shutil.rmtree(folder, ignore_errors=True)
    judge("fetch", name, folder)
    classes: list[str] = SUBJECTS[name].get("classes", [])
    flags = [f"--file=src/main/java/{name.replace('.', '/')}.java" for name in classes]
    flags += [f"--time={SECONDS_FOR_A_CLASS * len(classes)}s"] if classes and "--time" not in args.flags else []
    done = measure.generate(args.testwright, folder, [*flags, *args.flags])
    report = done.required_report()
    folder.with_suffix(".json").write_text(json.dumps(report))
    search = report["search"]
    return {
        "tests": len(report["tests"]),
        "length": sum(len(file.read_text().splitlines()) for file in folder.glob("src/test/**/*.java")),
        "seconds": round(done.seconds),
        "speed": round(search["executions"] / search["cpu_seconds"]),
        "peak": done.peak_bytes // measure.MIB,
    }


def take_step(name: str, step: str, args: argparse.Namespace) -> Json:
    folder: Path = args.work / name
    if step == "generate":
        return generate(name, folder, args)
    if step == "mutants":
        return {"score": json.loads(judge("mutants", folder, "--json", f"--sample={args.sample}"))["score"]}
    result = json.loads(judge("cover", folder, "--json"))
    # Published figures for chosen classes are means over those.
    key = "mean" if "classes" in SUBJECTS[name] else "percent"
    return {"lines": result["lines"][key], "branches": result["branches"][key], "failed": result["tests"]["failed"]}


def print_table(rows: dict[str, Json]) -> None:
    columns = {"lines": "lines %", "branches": "branches %", "score": "PIT %", "failed": "failing", "tests": "tests"}
    columns |= {"length": "lines of tests", "seconds": "seconds", "speed": "programs/CPU-s", "peak": "peak MiB"}
    table = [[name, *(str(row.get(key, "")) for key in columns)] for name, row in rows.items()]
    measure.print_table(["subject", *columns.values()], table)
    for key in ("lines", "branches", "score"):
        if values := [row[key] for name, row in rows.items() if key in row and name in LIBRARIES]:
            print(f"Mean of {columns[key]} over {len(values)} libraries: {mean(values):.1f}")


def main() -> int:
    parser = measure.argument_parser(__doc__)
    parser.add_argument("--subjects", type=lambda text: text.split(","), default=LIBRARIES, help="a,b,...")
    parser.add_argument("--steps", nargs="*", choices=STEPS, default=STEPS, help="the others keep their last results")
    parser.add_argument("--sample", type=int, default=100, help="how many mutants PIT runs (default: %(default)s)")
    parser.add_argument("flags", nargs="*", help="for `testwright generate`, after --")
    args = parser.parse_args()
    args.work /= "jvm"
    rows: dict[str, Json] = {}
    for name in args.subjects:
        saved = args.work / f"{name}-row.json"
        rows[name] = json.loads(saved.read_text()) if saved.exists() and "generate" not in args.steps else {}
        for step in (step for step in STEPS if step in args.steps):
            measure.progress(f"{name}: {step}")
            rows[name] |= take_step(name, step, args)
            saved.write_text(json.dumps(rows[name]))
    print_table(rows)
    return int(any(row.get("failed") for row in rows.values()))


if __name__ == "__main__":
    measure.exit_with(main)
