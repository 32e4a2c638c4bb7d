#!/usr/bin/env python3
"""Measures how many of the real faults in faults.toml testwright exposes.

  witness    checks the list: each witness passes where the fault is fixed, and fails where it is not
  diff       compares the faulty release with the fixed one, and writes the tests of the differences
  generate   writes tests for the fixed release

A fault is exposed if one written test fails on the faulty release, fails on the fixed one with this
fix undone, and passes once this fault alone is mended. Flags after -- go to testwright.
"""

import itertools
import json
import re
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypeVar

import releases
from judge import Json, JudgeError
from measure import argument_parser, exit_with, print_table, progress, report_of
from releases import Fault, failing_tests

WAYS = ("witness", "diff", "generate")
TEST = re.compile(r"(?ms)^#\[test\]\n.*?^fn (\w+)\(\) \{\n.*?^\}\n")
IMPORT = re.compile(r"(?ms)^use ([\w:#]+)::\{?(.*?)\}?;\n")


@dataclass
class Attempt:
    fault: str
    way: str
    budget: str
    flags: list[str]
    success: bool = False
    # The test that exposes the fault, or the cause of the miss.
    detail: str = ""
    # Compiling and judging included.
    seconds: float = 0


Entry = TypeVar("Entry")
# Given a fault, the binary and the work folder, it says whether the attempt succeeds, and gives its detail.
Trial = Callable[[Entry, Attempt, Path, Path], tuple[bool, str]]


def check_witness(fault: Fault, work: Path) -> tuple[bool, str]:
    crates = sorted(set(re.findall(r"(?<![\w:.])([a-z_]+)::", fault.witness)))
    imports = "".join(f"extern crate {name};\n" for name in crates)
    files = {"main.rs": f"{imports}#[test]\nfn witness() {{\n{fault.witness}}}\n"}
    for kind in ("fixed", "faulty", "undone", *(["mended"] if fault.mend else [])):
        fails = bool(failing_tests(fault.variant(kind, work), files))
        if fails == (kind in ("fixed", "mended")):
            return False, f"it {'fails' if fails else 'passes'} on the {kind} variant"
    return True, ""


def measure(fault: Fault, attempt: Attempt, testwright: Path, work: Path) -> tuple[bool, str]:
    crate = work / "faults" / fault.name / "subject"
    releases.lay_out(fault.variant("faulty", work), fault.variant("fixed", work), crate)
    releases.share_runtimes(crate, work)
    command = ["diff", "HEAD", "--write"] if attempt.way == "diff" else ["generate"]
    flags = ["--time", attempt.budget, *attempt.flags]
    report = report_of(testwright, [*command, *flags], crate, releases.BUILD_ENVIRONMENT)
    (crate.parent / f"{attempt.way}.json").write_text(json.dumps(report, indent=2))
    folder = crate / "tests/generated"
    files = {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.rs")}
    (crate.parent / f"{attempt.way}.rs").write_text("\n".join(files.values()))
    suspects = failing_tests(fault.variant("undone", work), files) if files else []
    miss = "other-change: the tests that notice the fix do not show this fault in the faulty release"
    for test in suspects:
        try:
            if shows(fault, test, files, work):
                return True, test
        except JudgeError:
            miss = f"other-api: {test} notices the fix, but does not compile with the faulty release"
    return False, miss if suspects else cause(fault, report, work)


def shows(fault: Fault, test: str, files: Mapping[str, str], work: Path) -> bool:
    """Say whether the test alone fails on the faulty release, and passes once the fault is mended."""
    # The faulty release may have an edition that needs this, and may lack what other tests import.
    declaration = f"extern crate {fault.crate.replace('-', '_')};\n"
    files = {**files, "main.rs": files["main.rs"].replace(declaration, "") + declaration}
    try:
        fails = failing_tests(fault.variant("faulty", work), alone := only(test, files, keep_imports=True))
    except JudgeError:
        fails = failing_tests(fault.variant("faulty", work), alone := only(test, files, keep_imports=False))
    return bool(fails) and not failing_tests(fault.variant("mended", work), alone)


def only(test: str, files: Mapping[str, str], keep_imports: bool) -> dict[str, str]:
    """Return the suite with one test left, and the imports that are still in use or all of its file's."""

    def reduced(file: str, text: str) -> str:
        module = "" if file == "main.rs" else file.removesuffix(".rs").removesuffix("/mod").replace("/", "::") + "::"
        text = TEST.sub(lambda found: found[0] if module + found[1] == test.replace("r#", "") else "", text)
        words_before, words = (set(re.findall(r"\w+", IMPORT.sub("", code))) for code in (files[file], text))

        def imports(found: re.Match[str]) -> str:
            # An import that no test ever named is that of a trait, which this one may need.
            names = filter(None, map(str.strip, found[2].split(",")))
            needed = (name for name in names if name in words or ("test" in words and name not in words_before))
            return "".join(f"use {found[1]}::{name};\n" for name in needed)

        return text if keep_imports and TEST.search(text) else IMPORT.sub(imports, text)

    return {file: reduced(file, text) for file, text in files.items()}


def cause(fault: Fault, report: Json, work: Path) -> str:
    """Say why no written test notices the fix, from what the report has on the functions that hold it."""
    source = (fault.variant("fixed", work) / fault.file).read_text().splitlines()
    starts = [number for number, line in enumerate(source, 1) if re.search(r"^[^/]*\bfn \w", line)]
    holders = {max((start for start in starts if start <= line), default=0) for line in fault.fixed_lines(work)}

    def holding(functions: Sequence[Json]) -> list[Json]:
        return [function for function in functions if function["file"] == fault.file and function["line"] in holders]

    if comparison := report.get("comparison"):
        if gaps := holding(comparison["uncompared"]):
            return f"not-compared: {gaps[0]['function']}, {gaps[0]['reason']}"
        return f"no-input: none of {len(report['differences'])} differences shows it"
    own = holding(report["functions"])
    covered, total = (sum(function[key] for function in own) for key in ("covered_regions", "regions"))
    if not own:
        return "no-test: no test notices the fix, which lies outside any function"
    if not covered:
        return f"not-run: {own[0]['name']}, {own[0]['reason']}"
    code = "covered" if covered == total else "partly-covered"
    return f"{code}: the tests run {covered} of {total} regions of the fixed functions, and none notices the fix"


def try_fault(fault: Fault, attempt: Attempt, testwright: Path, work: Path) -> tuple[bool, str]:
    return check_witness(fault, work) if attempt.way == "witness" else measure(fault, attempt, testwright, work)


def run(fault: Entry, attempt: Attempt, trial: Trial[Entry], testwright: Path, work: Path) -> None:
    started = time.monotonic()
    try:
        outcome = trial(fault, attempt, testwright, work)
    except JudgeError as error:
        print(error, file=sys.stderr)
        outcome = False, f"error: {str(error).splitlines()[0]}"
    (attempt.success, attempt.detail), attempt.seconds = outcome, round(time.monotonic() - started, 1)
    progress(f"{attempt.fault}, {attempt.way} ({attempt.seconds:.0f} s in all): {cell(attempt)}")


def cell(attempt: Attempt) -> str:
    budget = "" if attempt.way == "witness" else f" at {attempt.budget}"
    return f"{'yes' if attempt.success else 'no'}{budget}: {attempt.detail}".removesuffix(": ")


def count(faults: Mapping[str, Entry], trial: Trial[Entry], description: str | None, results: str) -> int:
    """Try the faults of any language as the command line asks, and print the table."""
    parser = argument_parser(description)
    parser.add_argument("--faults", default=",".join(faults), help="names, separated by commas (default: all)")
    parser.add_argument("--ways", default="diff,generate", help=f"some of {', '.join(WAYS)} (default: %(default)s)")
    parser.add_argument(
        "--times", default="120s", help="budgets such as 10s,120s; each is for what the earlier ones missed"
    )
    parser.add_argument("--resume", action="store_true", help=f"keep the attempts that {results} has, errors apart")
    parser.add_argument("flags", nargs="*", help="for testwright")
    args = parser.parse_args()
    names, ways, budgets = args.faults.split(","), args.ways.split(","), args.times.split(",")
    if unknown := [word for word in names if word not in faults] + [word for word in ways if word not in WAYS]:
        parser.error(f"unknown: {', '.join(unknown)}")

    args.work.mkdir(parents=True, exist_ok=True)
    saved = args.work / results
    attempts = [Attempt(**row) for row in json.loads(saved.read_text())] if args.resume and saved.exists() else []
    attempts = [attempt for attempt in attempts if not attempt.detail.startswith("error:")]
    last: dict[tuple[str, str], Attempt] = {}
    for budget, way, name in itertools.product(budgets, ways, names):
        if (name, way) in last and last[name, way].success:
            continue
        key = (name, way, budget, args.flags)
        attempt = next((one for one in attempts if (one.fault, one.way, one.budget, one.flags) == key), None)
        if attempt is None:
            attempts.append(attempt := Attempt(*key))
            run(faults[name], attempt, trial, args.testwright, args.work)
            saved.with_suffix(".partial").write_text(json.dumps([asdict(one) for one in attempts], indent=2))
            saved.with_suffix(".partial").replace(saved)
        last[name, way] = attempt

    rows = [[name, *(cell(last[name, way]) for way in ways)] for name in names]
    totals = [f"{sum(last[name, way].success for name in names)} of {len(names)}" for way in ways]
    print_table(["fault", *ways], [*rows, ["all", *totals]], range(len(ways) + 1))
    if len(budgets) > 1:
        print(f"\nEvery fault had a budget of {budgets[0]}. Only misses were run again, with {', '.join(budgets[1:])}.")
    return int(any(way == "witness" and not attempt.success for (_, way), attempt in last.items()))


if __name__ == "__main__":
    exit_with(lambda: count(releases.read_faults(), try_fault, __doc__, "faults.json"))
