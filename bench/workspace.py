#!/usr/bin/env python3
"""Run testwright on each crate of its own workspace, without their tests, and print the coverage that it reports.

The copy is of the last commit when the script first ran. A crate whose report has been saved is not run again.
"""

import json
import random
import shutil
import time
from pathlib import Path

import judge
import measure

REPOSITORY = Path(__file__).resolve().parents[1]


def bare_copy(folder: Path) -> None:
    judge.run("git", "clone", "-q", REPOSITORY, folder)
    for crate in (folder / "crates").iterdir():
        shutil.rmtree(crate / "tests", ignore_errors=True)
        for path in sorted(crate.glob("src/**/*.rs")):
            if path.exists():
                judge.strip_tests(path)


def main() -> int:
    parser = measure.argument_parser(__doc__)
    parser.add_argument("flags", nargs="*", help="for `testwright generate`, after --")
    args = parser.parse_args()
    folder = args.work / "workspace"
    if not folder.exists():
        bare_copy(folder)
    names = sorted(crate.name for crate in (folder / "crates").iterdir())
    lines, covered, total = [], 0.0, 0
    # In this order, the crates of a run that is cut short are a random sample.
    for name in random.Random(0).sample(names, len(names)):
        saved = args.work / f"workspace-{name}.json"
        if not saved.exists():
            started, command = time.monotonic(), ["generate", "--dry-run", *args.flags]
            fresh = measure.report_of(args.testwright, command, folder / "crates" / name, {})
            saved.write_text(json.dumps(fresh | {"seconds": round(time.monotonic() - started)}))
        report = json.loads(saved.read_text())
        percent, regions = measure.reported_percent(report), report["coverage"]["total"]
        covered, total = covered + percent * regions, total + regions
        lines.append([name, f"{percent:.1f}", str(regions), str(len(report["tests"])), str(report["seconds"])])
        measure.progress(f"{lines[-1]}; so far {covered / max(1, total):.1f}% of {total}")
    measure.print_table(["crate", "regions %", "regions", "tests", "seconds"], sorted(lines))
    print(f"\nIn all: {covered / total:.1f}%")
    return 0


if __name__ == "__main__":
    measure.exit_with(main)
