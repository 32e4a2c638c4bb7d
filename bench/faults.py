#!/usr/bin/env python3
"""Measures how many of the real faults in faults.toml testwright exposes.

  witness    checks the list: each witness passes on the fixed release, and fails on the faulty one
             and on the fixed one with the fix undone
  generate   writes tests for the fixed release
  diff       compares the faulty release with the fixed one, and writes the tests of the differences

A fault is exposed if one written test fails both on the faulty release and on the fixed one with
this fix alone undone. Flags after -- go to testwright, in place of `--time 120s`.
"""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import releases
from judge import Json, JudgeError
from measure import argument_parser, exit_with, print_table, progress, report_of
from releases import Fault, failing_tests

WAYS = ("witness", "generate", "diff")
TEST = re.compile(r"(?ms)^#\[test\]\n.*?^fn (\w+)\(\) \{\n.*?^\}\n")
IMPORT = re.compile(r"(?ms)^use ([\w:#]+)::\{?(.*?)\}?;\n")


@dataclass
class Result:
    success: bool
    # The test that exposes the fault, or the cause of the miss.
    detail: str


def check_witness(fault: Fault, work: Path) -> Result:
    crates = sorted(set(re.findall(r"(?<![\w:.])([a-z_]+)::", fault.witness)))
    imports = "".join(f"extern crate {name};\n" for name in crates)
    files = {"main.rs": f"{imports}#[test]\nfn witness() {{\n{fault.witness}}}\n"}
    for kind in ("fixed", "faulty", "undone"):
        fails = bool(failing_tests(fault.variant(kind, work), files))
        if fails == (kind == "fixed"):
            return Result(False, f"it {'fails' if fails else 'passes'} on the {kind} variant")
    return Result(True, "")


def measure(fault: Fault, way: str, testwright: Path, flags: Sequence[str], work: Path) -> Result:
    crate = work / "faults" / fault.name / "subject"
    releases.commit_sources(fault.variant("faulty", work), crate)
    releases.replace_sources(fault.variant("fixed", work), crate)
    command = ["diff", "HEAD", "--write"] if way == "diff" else ["generate"]
    report = report_of(testwright, [*command, *flags], crate, releases.BUILD_ENVIRONMENT)
    (crate.parent / f"{way}.json").write_text(json.dumps(report, indent=2))
    files = {path.name: path.read_text() for path in crate.glob("tests/generated/*.rs")}
    suspects = failing_tests(fault.variant("undone", work), files) if report["tests"] else []
    for test in suspects:
        try:
            if failing_tests(fault.variant("faulty", work), only(test, files)):
                return Result(True, test)
        except JudgeError:  # it calls something that the faulty release lacks
            continue
    return Result(False, "its tests use what the faulty release lacks" if suspects else cause(fault, way, report))


def only(test: str, files: Mapping[str, str]) -> dict[str, str]:
    """Return the suite with one test left, and only the imports that are still in use."""

    def reduced(file: str, text: str) -> str:
        module = "" if file == "main.rs" else f"{Path(file).stem}::"
        text = TEST.sub(lambda found: found[0] if module + found[1] == test.replace("r#", "") else "", text)
        words_before, words = (set(re.findall(r"\w+", IMPORT.sub("", code))) for code in (files[file], text))

        def imports(found: re.Match[str]) -> str:
            # An import that no test ever named is that of a trait, which this one may need.
            names = filter(None, map(str.strip, found[2].split(",")))
            needed = (name for name in names if name in words or ("test" in words and name not in words_before))
            return "".join(f"use {found[1]}::{name};\n" for name in needed)

        return IMPORT.sub(imports, text)

    return {file: reduced(file, text) for file, text in files.items()}


def cause(fault: Fault, way: str, report: Json) -> str:
    if way == "diff":
        differences, gaps = report["differences"], report["comparison"]["uncompared"]
        codes = sorted({gap["reason"].partition(":")[0] for gap in gaps if gap["file"] == fault.file})
        found = f"{len(differences)} differences, none shows it" if differences else "no difference"
        return f"{found}; not compared in {fault.file}: {', '.join(codes) or 'nothing'}"
    own = [function for function in report["functions"] if function["file"] == fault.file]
    covered, total = (sum(function[key] for function in own) for key in ("covered_regions", "regions"))
    return f"no test tells the fix from the fault; they run {covered} of {total} regions of {fault.file}"


def main() -> int:
    faults = releases.read_faults()
    parser = argument_parser(__doc__)
    parser.add_argument("--faults", default=",".join(faults), help="names, separated by commas (default: all)")
    parser.add_argument("--ways", default="generate,diff", help=f"some of {', '.join(WAYS)} (default: %(default)s)")
    parser.add_argument("flags", nargs="*", help="for testwright")
    args = parser.parse_args()
    names, ways, flags = args.faults.split(","), args.ways.split(","), args.flags or ["--time", "120s"]
    if unknown := [word for word in names if word not in faults] + [word for word in ways if word not in WAYS]:
        parser.error(f"unknown: {', '.join(unknown)}")

    results: dict[str, dict[str, Result]] = {way: {} for way in ways}
    for name in names:
        for way in ways:
            try:
                if way == "witness":
                    result = check_witness(faults[name], args.work)
                else:
                    result = measure(faults[name], way, args.testwright, flags, args.work)
            except JudgeError as error:
                print(error, file=sys.stderr)
                result = Result(False, f"error: {str(error).splitlines()[0]}")
            results[way][name] = result
            progress(f"{name}, {way}: {'yes' if result.success else 'no'} {result.detail}")
        saved = {way: {name: asdict(result) for name, result in own.items()} for way, own in results.items()}
        args.work.mkdir(parents=True, exist_ok=True)
        (args.work / "faults.json").write_text(json.dumps({"flags": flags, "results": saved}, indent=2))

    def cell(result: Result) -> str:
        return f"{'yes' if result.success else 'no'}: {result.detail}".removesuffix(": ")

    rows = [[name, *(cell(results[way][name]) for way in ways)] for name in names]
    totals = [f"{sum(result.success for result in results[way].values())} of {len(names)}" for way in ways]
    print_table(["fault", *ways], [*rows, ["all", *totals]], range(len(ways) + 1))
    return int(not all(result.success for result in results.get("witness", {}).values()))


if __name__ == "__main__":
    exit_with(main)
