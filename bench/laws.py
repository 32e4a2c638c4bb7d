#!/usr/bin/env python3
"""Measure `testwright laws`: how many universal laws it reports, and how many survive a longer search.

The longer search is `--challenge`: it attacks those very laws, with ten times the budget and another
seed. A law that it could not attack counts against survival. Contracts that hold are not counted.
"""

import json
import re
import shutil
import subprocess
from pathlib import Path

import measure
import subjects
from judge import Json, JudgeError

SUBJECTS = ("semver", "uuid", "slab", "arrayvec")
CHALLENGE = re.compile(r"of (\d+) universal laws of \S+, the challenge upheld (\d+) and refuted (\d+)")
STATEMENT = re.compile(r"^(?: *[\d,]+)?  (?! |and \d+ more)(.*)$", re.MULTILINE)
SEEDS = (0, 1, 2)
# Its linked list has twenty methods.
COLLECTIONS = Path(__file__).resolve().parents[1] / "crates/testwright/tests/fixtures/collections"


def main() -> int:
    parser = measure.argument_parser(__doc__)
    parser.add_argument("--subjects", type=lambda text: text.split(","), default=SUBJECTS, help="separated by commas")
    parser.add_argument("--executions", type=int, default=300_000, help="of the shorter run (default: %(default)s)")
    parser.add_argument("--timed", action="store_true", help="only time a type of 20 methods, with default settings")
    parser.add_argument("--recurrence", action="store_true", help="only count the laws that three seeds all show")
    args = parser.parse_args()
    if args.recurrence:
        return recurrence(args.testwright, args.work, args.subjects)
    if args.timed:
        return time_list(args.testwright, args.work)
    rows = [survival(args.testwright, args.work, name, args.executions) for name in args.subjects]
    universal, survived, refuted = (sum(figures[column] for _, figures in rows) for column in range(3))
    header = ["subject", "universal", "survived", "refuted", "with exceptions", "findings", "lines of output"]
    measure.print_table(header, [[name, *map(str, figures)] for name, figures in rows])
    print(f"\n{survived} of {universal} survived ({100 * survived / max(universal, 1):.1f}%); {refuted} were refuted.")
    return 0


def survival(testwright: Path, work: Path, name: str, executions: int) -> tuple[str, list[int]]:
    measure.progress(name)
    crate, features = subjects.prepare(name, work), subjects.feature_flags(name)
    flags = [*features, f"--executions={executions}"]
    lines = laws(testwright, crate, *flags).count("\n")
    report: Json = json.loads(laws(testwright, crate, "--json", "--challenge", *flags))
    result = CHALLENGE.search("\n".join(report["notes"]))
    if result is None:
        raise JudgeError(f"the report on {name} has no note on the challenge")
    universal, survived, refuted = map(int, result.groups())
    others = sum(law["class"] != "universal" for law in report["laws"]) - refuted
    return name, [universal, survived, refuted, others, len(report["findings"]), lines]


def recurrence(testwright: Path, work: Path, names: list[str]) -> int:
    """A name with a dot is a class of the JDK. A law recurs if the default output has it under every seed."""
    rows = []
    for name in names:
        measure.progress(name)
        aim = (
            (work, [f"--class={name}"]) if "." in name else (subjects.prepare(name, work), subjects.feature_flags(name))
        )
        runs = [shown_laws(laws(testwright, aim[0], *aim[1], f"--seed={seed}")) for seed in SEEDS]
        rows.append((name, sum(map(len, runs)), len(runs) * len(set.intersection(*runs))))
    rows.append(("all", sum(row[1] for row in rows), sum(row[2] for row in rows)))
    lines = [[name, str(shown), str(recur), f"{100 * recur / max(shown, 1):.1f}%"] for name, shown, recur in rows]
    measure.print_table(["subject", "shown", "recurring", "share"], lines)
    return 0


def shown_laws(output: str) -> set[str]:
    sections = (
        section for section in output.split("\n\n") if section.startswith("Laws ") and "\nSearch" not in section
    )
    return {statement for section in sections for statement in STATEMENT.findall(section)}


def time_list(testwright: Path, work: Path) -> int:
    crate = work / "collections"
    shutil.copytree(COLLECTIONS, crate, dirs_exist_ok=True)
    report: Json = json.loads(laws(testwright, crate, "--json", "--only=List::*"))
    search = report["search"]
    print(f"{len(report['laws'])} laws, {search['executions']:,} executions, {search['seconds']:.1f} s after the build")
    print("\n".join(report["notes"]))
    return 0


def laws(testwright: Path, crate: Path, *flags: str) -> str:
    command = [str(testwright), "laws", str(crate), *flags]
    finished = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        raise JudgeError(f"testwright failed with status {finished.returncode}:\n{finished.stderr[-3000:]}")
    return finished.stdout


if __name__ == "__main__":
    measure.exit_with(main)
