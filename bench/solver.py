#!/usr/bin/env python3
"""Measure the solver: on the hard branches of its fixture, or with and without it on the subjects.

    bench/solver.py fixture
    bench/solver.py subjects -- --time 20s
    bench/solver.py java -- --time 20s

Exit status: 0 all is well; 1 a run failed or a figure is short; 2 nothing could be measured.
"""

import argparse
import json
import os
import re
import shutil
import tempfile
from pathlib import Path
from statistics import mean

import jvm_table
import measure
import subjects
import table
from judge import Json, JudgeError

FIXTURE = Path(__file__).resolve().parents[1] / "crates/testwright/tests/fixtures/hard_branches"
SAMPLE = 200
AGREEMENT = re.compile(r"of (\d+) programs the interpreter finished (\d+) and agreed on (\d+)")
WITHOUT = ["--without", "solver"]


def main() -> int:
    parser = measure.argument_parser(__doc__)
    parser.add_argument("what", choices=["fixture", "subjects", "java"])
    parser.add_argument("--subjects", type=lambda text: text.split(","), help="a,b,...")
    parser.add_argument("flags", nargs="*", help="for `testwright generate`, after --")
    args = parser.parse_intermixed_args()
    return {"fixture": on_fixture, "subjects": on_subjects, "java": on_java}[args.what](args)


def on_fixture(args: argparse.Namespace) -> int:
    """A function counts as solved if the written tests run all its regions."""
    sources = "".join(file.read_text() for file in sorted(FIXTURE.glob("src/*.rs")))
    names = re.findall(r"pub fn (\w+)\(.*\) -> Verdict", sources)
    with tempfile.TemporaryDirectory() as folder:
        crate = Path(shutil.copytree(FIXTURE, Path(folder) / FIXTURE.name))
        runs = [measure.generate(args.testwright, crate, ["--dry-run", *args.flags, *more]) for more in (WITHOUT, [])]
    without, solved = (whole_functions(run.required_report()) for run in runs)
    rows = ([name, *("yes" if name in whole else "no" for whole in (without, solved))] for name in names)
    measure.print_table(["function", "without the solver", "with it"], rows, text_columns=(0, 1, 2))
    seconds = [f"{run.required_report()['search']['seconds']:.1f} s" for run in runs]
    print(f"\nThe search took {seconds[0]} without the solver and {seconds[1]} with it.")
    return int(not solved >= set(names))


def whole_functions(report: Json) -> set[str]:
    return {f["name"].rpartition("::")[2] for f in report["functions"] if f["covered_regions"] == f["regions"]}


def on_subjects(args: argparse.Namespace) -> int:
    """The judge measures both suites. The sample runs after the budget, and so takes nothing from it."""
    os.environ["TESTWRIGHT_INTERNAL_SAMPLE"] = str(SAMPLE)
    lines, percents, counts = [], [], []
    for name in args.subjects or subjects.CORPUS:
        pair = [judged(name, [*args.flags, *more], args) for more in (WITHOUT, [])]
        report = json.loads((args.work / name / subjects.LAST_REPORT).read_text())
        found = [match.groups() for note in report["notes"] if (match := AGREEMENT.match(note))]
        sampled, finished, agreed = (sum(int(groups[at]) for groups in found) for at in range(3))
        credited = sum(test["technique"] in ("solver", "rebuilding") for test in report["tests"])
        percents.append(pair)
        counts.append((sampled, finished, agreed))
        lines.append([name, *(f"{percent:.1f}" for percent in pair), *map(str, (credited, sampled, finished, agreed))])
        measure.progress(f"{lines[-1]} {report['notes']}")
    header = ["subject", "without %", "with %", "solved tests", "sampled", "finished", "agreed"]
    measure.print_table(header, lines)
    without, solved = (mean(column) for column in zip(*percents, strict=True))
    sampled, finished, agreed = (sum(column) for column in zip(*counts, strict=True))
    print(f"\n- Mean: {without:.2f}% without the solver, {solved:.2f}% with it.")
    print(f"- The interpreter finished {finished} of {sampled} programs and agreed on {agreed}.")
    is_faithful = all(all_ > 0 and done >= 0.8 * all_ and same >= 0.98 * done for all_, done, same in counts)
    return int(solved < without or not is_faithful)


def on_java(args: argparse.Namespace) -> int:
    """The regions are the lines and branches of the chosen classes that the verified tests run, by the report."""
    rows = []
    for name in args.subjects or [*jvm_table.LIBRARIES, "guava"]:
        folder, percents = args.work / "jvm" / name, []
        for more in (WITHOUT, []):
            jvm_table.generate(name, folder, argparse.Namespace(**(vars(args) | {"flags": [*args.flags, *more]})))
            report = json.loads(folder.with_suffix(".json").read_text())
            chosen = [it for it in report["functions"] if not (it.get("reason") or "").startswith("not-selected")]
            percents.append(100 * sum(it["covered_regions"] for it in chosen) / sum(it["regions"] for it in chosen))
        credited = sum(test["technique"] in ("solver", "rebuilding") for test in report["tests"])
        rows.append([name, *(f"{percent:.1f}" for percent in percents), str(credited)])
        measure.progress(str(rows[-1]))
    measure.print_table(["subject", "without %", "with %", "solved tests"], rows)
    return 0


def judged(name: str, flags: list[str], args: argparse.Namespace) -> float:
    options = argparse.Namespace(
        **(vars(args) | {"flags": flags, "keep_tests": False, "check": False, "timeout": 3600})
    )
    row = table.run_subject(name, None, options)
    if row.error:
        raise JudgeError(f"{name}: {row.error}")
    return row.regions_percent


if __name__ == "__main__":
    measure.exit_with(main)
