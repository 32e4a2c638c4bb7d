#!/usr/bin/env python3
"""Checks that `testwright diff` finds no difference between each subject and a reformatted copy of it.

The copy is narrower, has tabs, and has every line moved down. Flags after -- go to testwright.
"""

from collections.abc import Sequence
from pathlib import Path

import judge
import releases
import subjects
from judge import Json, JudgeError
from measure import argument_parser, exit_with, print_table, progress, report_of

STYLE = "max_width=60,hard_tabs=true,use_small_heuristics=Off"


def compare(name: str, testwright: Path, flags: Sequence[str], work: Path) -> Json:
    crate = work / "reformatted" / name
    releases.commit_sources(subjects.prepare(name, work), crate)
    judge.run("cargo", "fmt", "--", "--config", STYLE, cwd=crate)
    if not judge.run("git", "status", "--porcelain", "--untracked-files=no", cwd=crate):
        raise JudgeError("rustfmt changed nothing")
    for path in crate.glob("src/**/*.rs"):
        path.write_text(f"// Moved down.\n\n{path.read_text()}")
    return report_of(testwright, ["diff", "HEAD", *subjects.feature_flags(name), *flags], crate, {})


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--subjects", default=",".join(subjects.CORPUS), help="separated by commas (default: all)")
    parser.add_argument("flags", nargs="*", help="for testwright")
    args = parser.parse_args()
    rows, is_clean = [], True
    for name in args.subjects.split(","):
        try:
            report = compare(name, args.testwright, args.flags, args.work)
        except JudgeError as error:
            progress(f"{name}: {error}")
            rows.append([name, "error", "", ""])
            is_clean = False
            continue
        for difference in report["differences"]:
            progress(f"{name}: {difference['before']} -> {difference['after']} in\n{difference['test']}")
        differences, functions = len(report["differences"]), report["comparison"]["functions"]
        rows.append([name, str(differences), str(functions), f"{report['search']['executions']:,}"])
        progress(" ".join(rows[-1]))
        is_clean &= differences == 0 and functions > 0
    print_table(["subject", "differences", "functions compared", "executions"], rows)
    return int(not is_clean)


if __name__ == "__main__":
    exit_with(main)
