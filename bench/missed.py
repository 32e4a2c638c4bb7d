#!/usr/bin/env python3
"""List the functions with the most missed regions, by the report of a run, and what they have in common."""

import argparse
import json
from collections import Counter
from pathlib import Path

import measure
import subjects
from judge import Json, JudgeError


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path, help="a subject's folder after table.py, or a file of `generate --json`")
    parser.add_argument("--top", type=int, default=30, help="how many functions (default: 30)")
    args = parser.parse_args()
    path = args.dir / subjects.LAST_REPORT if args.dir.is_dir() else args.dir
    if not path.is_file():
        raise JudgeError(f"there is no report at {path}; run table.py on the subject first")
    report = json.loads(path.read_text())
    functions = sorted(filter(missed, report["functions"]), key=missed, reverse=True)

    rows = (
        [f"{missed(f)}/{f['regions']}", f["name"], f"{f['file']}:{f['line']}", f["status"], f["reason"] or ""]
        for f in functions[: args.top]
    )
    measure.print_table(["missed", "function", "at", "status", "reason"], rows, text_columns=(1, 2, 3, 4))

    causes: Counter[str] = Counter()
    for function in functions:
        causes[(function["reason"] or f"partly {function['status']}").partition(":")[0]] += missed(function)
    total = report["coverage"]["total"]
    if elsewhere := max(0, total - report["coverage"]["after"] - causes.total()):
        causes["in no listed function"] = elsewhere
    print()
    shares = ([cause, str(count), f"{100 * count / total:.1f}"] for cause, count in causes.most_common())
    measure.print_table(["cause", "missed regions", "% of all regions"], shares)
    return 0


def missed(function: Json) -> int:
    return int(function["regions"] - function["covered_regions"])


if __name__ == "__main__":
    measure.exit_with(main)
