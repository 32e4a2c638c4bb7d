#!/usr/bin/env python3
"""Runs testwright on the published projects of survey.toml, with their own tests left in.

The project's whole suite then runs in another folder: once as it is, and then shuffled, with other variables,
dates and numbers of cores. It is red if it does not build, or if a test fails that does not fail without the new tests.

Exit status: 0 all is well; 1 a suite is red or a run failed; 2 nothing could be measured.
"""

import argparse
import json
import os
import shutil
import tomllib
from dataclasses import asdict, dataclass, field
from pathlib import Path

import conditions
import measure
import published
from judge import Json, JudgeError

SUBJECTS: dict[str, Json] = tomllib.loads(Path(__file__).with_name("survey.toml").read_text())
SEEDS = range(4)
# Some projects have tests of their own that fail by chance.
BASELINE_RUNS = 20


@dataclass
class Row:
    subject: str
    status: int
    seconds: float
    error: str | None
    before: float = 0
    after: float = 0
    tests: int = 0
    findings: int = 0
    # The output of each test that fails only with the new tests.
    red: dict[str, str] = field(default_factory=dict)
    # The programs that do not finish without the new tests either, and so may not have come to them.
    unjudged: list[str] = field(default_factory=list)


def survey(name: str, args: argparse.Namespace) -> Row:
    project = published.lay(SUBJECTS[name], args.work / "generated" / name)
    run = measure.generate(args.testwright, project, ["--time", "10s", *args.flags], timeout=900)
    row = Row(name, run.status, round(run.seconds), run.error)
    if (report := run.report) is None:
        return row
    (args.work / f"{name}-report.json").write_text(json.dumps(report, indent=1))
    coverage = report["coverage"]
    row.before, row.after = (100 * coverage[moment] / max(1, coverage["total"]) for moment in ("before", "after"))
    row.tests, row.findings = len(report["tests"]), len(report["findings"])
    if report["files"]:
        judge(row, project, args.work)
    return row


def judge(row: Row, project: Path, work: Path) -> None:
    judged, builds = work / "judged" / row.subject, work / "judged-builds"
    shutil.rmtree(judged, ignore_errors=True)
    shutil.copytree(project, judged, copy_function=shutil.copy)
    try:
        binaries = conditions.build(judged, builds)
    except JudgeError as error:
        row.red["(the build)"] = str(error)
        return
    failed = {seed: tests for seed in SEEDS if (tests := conditions.failures(binaries, seed))}
    if failed:
        binaries = conditions.build(published.lay(SUBJECTS[row.subject], judged), builds)
    for seed, tests in failed.items():
        known: set[str] = set()
        for _ in range(BASELINE_RUNS):
            if not known >= tests.keys():
                known |= conditions.failures(binaries, seed).keys()
        row.red |= {test: output for test, output in tests.items() if test not in known}
        row.unjudged += [f"seed {seed}: {test}" for test in known if test.endswith(conditions.UNFINISHED)]


def print_rows(rows: list[Row]) -> None:
    def cells(row: Row) -> list[str]:
        numbers = (row.status, f"{row.before:.1f}", f"{row.after:.1f}", row.tests, row.findings, row.seconds)
        return [row.subject, *map(str, numbers), "RED" if row.red else "green" if row.tests else "-"]

    header = ["subject", "exit", "before %", "after %", "tests", "findings", "seconds", "suite"]
    measure.print_table(header, map(cells, rows), text_columns=(0, 7))
    print(f"\n- Red suites: {sum(bool(row.red) for row in rows)} of {len(rows)}.")
    print(f"- Not judged in full: {', '.join(row.subject for row in rows if row.unjudged) or 'none'}.")
    print(f"- Runs that did not exit with 0: {sum(row.status != 0 for row in rows)}.")
    print(f"- Without a new test: {', '.join(row.subject for row in rows if not row.tests) or 'none'}.")


def main() -> int:
    parser = measure.argument_parser(__doc__)
    parser.add_argument("--subjects", type=lambda text: text.split(","), help="a,b,...")
    parser.add_argument("--further", action="store_true", help="the ten that are kept for a single run")
    parser.add_argument("--resume", action="store_true", help="keep the rows that earlier runs have saved")
    parser.add_argument("flags", nargs="*", help="for `testwright generate`, after --")
    args = parser.parse_args()
    args.work /= "survey"
    args.work.mkdir(parents=True, exist_ok=True)
    # The subjects share many dependencies.
    os.environ |= {"CARGO_TARGET_DIR": str(args.work / "generated-builds")}
    names = args.subjects or [name for name, it in SUBJECTS.items() if it.get("further", False) == args.further]
    rows = []
    for name in names:
        saved = args.work / f"{name}-row.json"
        if not (args.resume and saved.exists()):
            saved.write_text(json.dumps(asdict(survey(name, args)), indent=1))
        rows.append(row := Row(**json.loads(saved.read_text())))
        gain = f"{row.before:.1f}% to {row.after:.1f}%"
        measure.progress(f"{name}: exit {row.status}, {gain}, {row.tests} tests, {row.seconds} s, red: {list(row.red)}")
    print_rows(rows)
    return int(any(row.red or row.status for row in rows))


if __name__ == "__main__":
    measure.exit_with(main)
