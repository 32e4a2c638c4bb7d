#!/usr/bin/env python3
"""Count the regressions of regressions.toml that a generated suite catches, and those that `diff` finds.

Each service is a copy of its folder in examples/. The results are saved after each regression.
"""

import argparse
import contextlib
import json
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

import go_table
import measure
import table
from judge import Json, JudgeError, run

HERE = Path(__file__).resolve().parent
REGRESSIONS: dict[str, list[Json]] = tomllib.loads((HERE / "regressions.toml").read_text())
# For each service, what compiles it and what tests it.
COMMANDS = {
    "orders": ("cargo test --offline --no-run", "cargo test --offline"),
    "loans": ("go vet ./...", "go test -count=1 ./..."),
    "bookings": ("mvn -B -q -o test-compile", "mvn -B -q -o test"),
}
WAYS = ("suite", "diff")
GIT = ("git", "-c", "user.name=bench", "-c", "user.email=bench@example.test")


def fresh_copy(name: str, folder: Path) -> None:
    """Put the example into the folder, as one commit. The builds of an earlier run stay."""
    # With its old time, a file would seem older than the build of the last regression that was planted in it.
    shutil.copytree(HERE.parent / "examples" / name, folder, copy_function=shutil.copy, dirs_exist_ok=True)
    if not (folder / ".git").exists():
        (folder / ".gitignore").write_text("target/\n")
        for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", name]):
            run(*GIT, *command, cwd=folder)
    run(*GIT, "clean", "-fdq", cwd=folder)


def passes(folder: Path, command: str) -> bool:
    return go_table.offline(folder, *command.split()).returncode == 0


def percent_covered(name: str, folder: Path) -> float:
    if name == "loans":
        return float(go_table.coverage(folder)["statements"])
    if name == "orders":
        return float(json.loads(table.cover(folder).stdout)["regions"]["percent"])
    judged = subprocess.run([sys.executable, HERE / "judge_jvm.py", "cover", folder, "--json"], stdout=subprocess.PIPE)
    return float(json.loads(judged.stdout)["lines"]["percent"])


@contextlib.contextmanager
def planted(folder: Path, regression: Json) -> Iterator[None]:
    file = folder / regression["file"]
    text = file.read_text()
    if text.count(regression["old"]) != 1:
        raise JudgeError(f"{file} has no one place for this: {regression['what']}")
    file.write_text(text.replace(regression["old"], regression["new"]))
    try:
        yield
    finally:
        file.write_text(text)


def by_suite(name: str, folder: Path, args: argparse.Namespace, row: Json) -> Iterator[bool]:
    report = measure.generate(args.testwright, folder, args.flags).required_report()
    (args.work / f"{name}-report.json").write_text(json.dumps(report))
    compiles, tests = COMMANDS[name]
    if name == "bookings":
        # This runs no test, and downloads what Maven needs to run some.
        run("mvn", "-B", "-q", "test", "-Dtest=*#none", "-Dsurefire.failIfNoSpecifiedTests=false", cwd=folder)
    if not passes(folder, tests):
        raise JudgeError(f"the suite of {name} fails without a regression")
    row |= {"tests": len(report["tests"]), "percent": percent_covered(name, folder)}
    for regression in REGRESSIONS[name]:
        with planted(folder, regression):
            is_caught = not passes(folder, tests)
            if is_caught and not passes(folder, compiles):
                raise JudgeError(f"this does not compile: {regression['what']}")
        yield is_caught


def by_diff(name: str, folder: Path, args: argparse.Namespace, _: Json) -> Iterator[bool]:
    for regression in REGRESSIONS[name]:
        with planted(folder, regression):
            reports = (
                measure.report_of(args.testwright, ["diff", "HEAD", "--time", it], folder, {}) for it in args.times
            )
            is_found = any(report["differences"] for report in reports)
        yield is_found


def main() -> int:
    parser = measure.argument_parser(__doc__)
    parser.add_argument("--subjects", type=lambda text: text.split(","), default=list(COMMANDS), help="a,b,...")
    parser.add_argument("--ways", nargs="*", choices=WAYS, default=WAYS, help="the others keep their last results")
    parser.add_argument(
        "--times", type=lambda text: text.split(","), default=["60s"], help="of `diff`, until it finds one"
    )
    parser.add_argument("flags", nargs="*", help="for `testwright generate`, after --")
    args = parser.parse_args()
    args.work /= "regressions"
    lines = []
    for name in args.subjects:
        folder, saved = args.work / name, args.work / f"{name}-row.json"
        row: Json = json.loads(saved.read_text()) if saved.exists() else {}
        for way in args.ways:
            fresh_copy(name, folder)
            row[way] = []
            results = (by_suite if way == "suite" else by_diff)(name, folder, args, row)
            for regression, is_found in zip(REGRESSIONS[name], results, strict=True):
                row[way].append(is_found)
                saved.write_text(json.dumps(row))
                measure.progress(f"{name}: {way} {'finds' if is_found else 'misses'}: {regression['what']}")
        counts = [f"{sum(row[way])} of {len(row[way])}" if way in row else "" for way in WAYS]
        lines.append([name, str(row.get("percent", "")), str(row.get("tests", "")), *counts])
    measure.print_table(["service", "covered %", "tests", *WAYS], lines)
    return 0


if __name__ == "__main__":
    measure.exit_with(main)
