#!/usr/bin/env python3
"""Compare the time that a user waits for testwright with that of the project's own test command.

  budget   a crate and a module of small functions, under --time 10s, against three cold runs of the tests
  rerun    the same projects and semver with nothing changed, against a warm run of the tests
  only     one function of semver after its file was touched, against `cargo test` after the same

A cold run has none of the project's own code compiled. Go's standard library stays in its cache.
"""

import os
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

import judge
import measure
import subjects

BUDGET_SECONDS = 10
FUNCTIONS_PER_FILE = 50
RUST = """pub fn f{n}(a: i32, s: &str) -> i64 {{
    if a > {limit} {{ a as i64 - {n} }} else {{ s.len() as i64 + {n} }}
}}
"""
GO = "\nfunc F{n}(a int, s string) int {{\n\tif a > {limit} {{\n\t\treturn a - {n}\n\t}}\n\treturn len(s) + {n}\n}}\n"
CARGO_TEST, GO_TEST = ["cargo", "test", "--offline"], ["go", "test", "-count=1", "./..."]
Row = tuple[str, float, float]


def write_projects(work: Path, functions: int) -> tuple[Path, Path]:
    """Go would find an earlier build of the same folder in its cache, so each run has a new one."""
    shutil.rmtree(work, ignore_errors=True)
    crate, module = work / "small-rust", work / f"small-go-{os.getpid()}"
    (crate / "src").mkdir(parents=True)
    module.mkdir()
    (crate / "Cargo.toml").write_text('[package]\nname = "small"\nversion = "0.1.0"\nedition = "2021"\n')
    (module / "go.mod").write_text("module example.test/small\n\ngo 1.22\n")
    files = range(functions // FUNCTIONS_PER_FILE)
    (crate / "src/lib.rs").write_text("".join(f"pub mod m{file};\n" for file in files))
    for file in files:
        numbers = range(file * FUNCTIONS_PER_FILE, (file + 1) * FUNCTIONS_PER_FILE)
        (crate / f"src/m{file}.rs").write_text("".join(RUST.format(n=n, limit=n + 3) for n in numbers))
        (module / f"m{file}.go").write_text("package small\n" + "".join(GO.format(n=n, limit=n + 3) for n in numbers))
    return crate, module


def seconds(command: Sequence[str | Path], project: Path) -> float:
    started = time.monotonic()
    judge.run(*command, cwd=project)
    return time.monotonic() - started


def test_seconds(command: Sequence[str], project: Path) -> float:
    return seconds([*measure.WITHOUT_NETWORK, *command], project)


def rerun(generate: Sequence[str | Path], tests: Sequence[str], project: Path) -> Row:
    def texts() -> dict[Path, bytes]:
        return {
            path: (project / path).read_bytes() for path in subjects.contents(project) if (project / path).is_file()
        }

    warm, before = test_seconds(tests, project), texts()
    took = seconds(generate, project)
    if texts() != before:
        raise judge.JudgeError(f"the second run has changed {project}")
    return f"rerun, {project.name.rstrip('-0123456789')}", took, 2 * warm + 1


def one_function(testwright: Path, work: Path) -> Row:
    crate = subjects.prepare("semver", work, keep_tests=True)
    judge.run("cargo", "test", "--no-run", cwd=crate)
    measure.generate(testwright, crate, ["--dry-run"]).required_report()
    (crate / "src/lib.rs").touch()
    tests = test_seconds(CARGO_TEST, crate)
    run = measure.generate(testwright, crate, ["--only", "VersionReq::parse"])
    run.required_report()
    return "only VersionReq::parse", run.seconds, 3 * tests


def main() -> int:
    parser = measure.argument_parser(__doc__)
    parser.add_argument("--functions", type=int, default=2000, help="(default: %(default)s)")
    args = parser.parse_args()
    rows: list[Row] = []
    generate = [args.testwright, "generate", f"--time={BUDGET_SECONDS}s"]
    for project, tests in zip(
        write_projects(args.work / "waiting", args.functions), [CARGO_TEST, GO_TEST], strict=True
    ):
        took = seconds(generate, project)
        rows.append((f"budget, {tests[0]}", took, BUDGET_SECONDS + 3 * test_seconds(tests, project)))
        rows.append(rerun(generate, tests, project))
    semver = subjects.prepare("semver", args.work)
    measure.generate(args.testwright, semver, []).required_report()
    test_seconds(CARGO_TEST, semver)
    rows.append(rerun([args.testwright, "generate"], CARGO_TEST, semver))
    rows.append(one_function(args.testwright, args.work))
    table = ([name, f"{took:.1f}", f"{limit:.1f}"] for name, took, limit in rows)
    measure.print_table(["measure", "seconds", "aim"], table)
    return 0


if __name__ == "__main__":
    measure.exit_with(main)
