#!/usr/bin/env python3
"""Checks that `testwright diff` finds no difference between each subject and a reformatted copy of it.

The copy has another width and indentation, and every line moved down. Flags after -- go to testwright.
"""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

import judge
import judge_jvm
import jvm_table
import releases
import subjects
from judge import Json, JudgeError
from measure import argument_parser, exit_with, print_table, progress, report_of

STYLE = "max_width=60,hard_tabs=true,use_small_heuristics=Off"
JAVA_FORMATTER = "com.google.googlejavaformat:google-java-format:1.28.0:all-deps"
JAVA_STYLE = "--replace --aosp --skip-sorting-imports --skip-removing-unused-imports --skip-reflowing-long-strings"
COLUMNS = ("differences", "functions compared", "executions", "seconds of search")


def compare(name: str, testwright: Path, flags: Sequence[str], work: Path) -> Json:
    original, copy = subjects.prepare(name, work), work / "reformatted" / f"{name}-sources"
    copy.parent.mkdir(exist_ok=True)
    subjects.restore(original, copy)
    judge.run("cargo", "fmt", "--", "--config", STYLE, cwd=copy)
    sources = [path.relative_to(copy) for path in copy.glob("src/**/*.rs")]
    if all((copy / path).read_bytes() == (original / path).read_bytes() for path in sources):
        raise JudgeError("rustfmt changed nothing")
    for path in sources:
        (copy / path).write_text(f"// Moved down.\n\n{(copy / path).read_text()}")
    crate = work / "reformatted" / name
    releases.lay_out(original, copy, crate)
    releases.share_runtimes(crate, work)
    return report_of(testwright, ["diff", "HEAD", *subjects.feature_flags(name), *flags], crate, {})


def compare_java(name: str, testwright: Path, flags: Sequence[str], work: Path) -> Json:
    original, copy, project = (work / "reformatted" / f"{name}{end}" for end in ("-original", "-sources", ""))
    for folder in (original, copy, project):
        shutil.rmtree(folder, ignore_errors=True)
    jvm_table.judge("fetch", name, original)
    shutil.copytree(original, copy)
    sources = sorted(copy.glob("src/main/java/**/*.java"))
    judge.run("java", "-XX:TieredStopAtLevel=1", "-jar", judge_jvm.jar(JAVA_FORMATTER), *JAVA_STYLE.split(), *sources)
    for path in sources:
        path.write_bytes(b"// Moved down.\n\n" + path.read_bytes())
    releases.lay_out(original, copy, project)
    return report_of(testwright, ["diff", "HEAD", *flags], project, {})


def measure(name: str, testwright: Path, flags: Sequence[str], work: Path) -> Json:
    report = (compare_java if name in jvm_table.SUBJECTS else compare)(name, testwright, flags, work)
    for difference in report["differences"]:
        progress(f"{name}: {difference['before']} -> {difference['after']} in\n{difference['test']}")
    return {
        "differences": len(report["differences"]),
        "functions compared": report["comparison"]["functions"],
        "executions": report["search"]["executions"],
        "seconds of search": round(report["search"]["seconds"]),
    }


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--subjects", default=",".join(subjects.CORPUS), help="a,b,... (default: the crates)")
    parser.add_argument("--java", dest="subjects", action="store_const", const=",".join(jvm_table.LIBRARIES))
    parser.add_argument("--resume", action="store_true", help="keep the rows that reformatted.json has")
    parser.add_argument("flags", nargs="*", help="for testwright")
    args = parser.parse_args()
    names, saved = args.subjects.split(","), args.work / "reformatted.json"
    rows: dict[str, Json] = json.loads(saved.read_text()) if args.resume and saved.exists() else {}
    for name in [name for name in names if name not in rows]:
        try:
            rows[name] = measure(name, args.testwright, args.flags, args.work)
        except JudgeError as error:
            progress(f"{name}: {error}")
            continue
        progress(f"{name}: {rows[name]}")
        saved.write_text(json.dumps(rows, indent=2))
    table = [[name, *(f"{rows[name][key]:,}" if name in rows else "error" for key in COLUMNS)] for name in names]
    print_table(["subject", *COLUMNS], table)
    is_clean = (name in rows and rows[name]["functions compared"] and not rows[name]["differences"] for name in names)
    return int(not all(is_clean))


if __name__ == "__main__":
    exit_with(main)
