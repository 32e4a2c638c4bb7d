#!/usr/bin/env python3
"""Run testwright on the applications of rust-apps.toml and go-apps.toml without their own tests, and judge the result.

Each row is saved as soon as it is measured. A suite with a failing test covers nothing.
"""

import argparse
import json
from statistics import mean

import go_table
import measure
import subjects
import table
from judge import Json

STEPS = ("generate", "maintainers")


def judged(name: str, args: argparse.Namespace, step: str) -> Json:
    """Return what the tests cover that this step gives to a fresh copy."""
    is_go, keep_tests = name in go_table.APPLICATIONS, step == "maintainers"
    if is_go:
        folder = go_table.fetch(name, args.work / f"{name}-{step}", keep_tests)
    else:
        folder = subjects.prepare(name, args.work, keep_tests)
    row: Json = {}
    if not keep_tests:
        run = measure.generate(args.testwright, folder, args.flags)
        row = {"seconds": round(run.seconds), "tests": len(run.report["tests"]) if run.report else 0}
        (args.work / f"{name}-report.json").write_text(json.dumps(run.report or run.error))
    if is_go:
        coverage = go_table.coverage(folder)
        return row | {"percent": coverage["statements"], "passes": coverage["passes"]}
    done = table.cover(folder)
    percent = json.loads(done.stdout)["regions"]["percent"] if done.stdout else 0.0
    return row | {"percent": percent, "passes": done.returncode == 0}


def print_table(rows: dict[str, Json]) -> None:
    def share(own: Json) -> float:
        return float(own["percent"]) if own["passes"] else 0.0

    def cells(name: str, own: Json, theirs: Json | None) -> list[str]:
        maintainers = f"{theirs['percent']:.1f}{'' if theirs['passes'] else ' (some fail)'}" if theirs else ""
        return [name, f"{share(own):.1f}", maintainers, str(own["tests"]), str(own["seconds"])]

    for unit, corpus in (("regions", subjects.APPLICATIONS), ("statements", go_table.APPLICATIONS)):
        if own := {name: row for name, row in rows.items() if name in corpus and "generate" in row}:
            lines = [cells(name, row["generate"], row.get("maintainers")) for name, row in own.items()]
            measure.print_table(["application", f"{unit} %", "maintainers' %", "tests", "seconds"], lines)
            print(f"\nMean: {mean(share(row['generate']) for row in own.values()):.1f}%\n")


def main() -> int:
    parser, names = measure.argument_parser(__doc__), [*subjects.APPLICATIONS, *go_table.APPLICATIONS]
    parser.add_argument("--subjects", type=lambda text: text.split(","), default=names, help="a,b,...")
    parser.add_argument("--steps", nargs="*", choices=STEPS, default=STEPS, help="the others keep their last results")
    parser.add_argument("flags", nargs="*", help="for `testwright generate`, after --")
    args = parser.parse_args()
    args.work /= "apps"
    args.work.mkdir(parents=True, exist_ok=True)
    rows: dict[str, Json] = {}
    for name in args.subjects:
        saved = args.work / f"{name}-row.json"
        row = rows[name] = json.loads(saved.read_text()) if saved.exists() else {}
        for step in args.steps:
            row[step] = judged(name, args, step)
            saved.write_text(json.dumps(row))
            measure.progress(f"{name}: {step}: {row[step]}")
    print_table(rows)
    return int(any(not row["generate"]["passes"] for row in rows.values() if "generate" in row))


if __name__ == "__main__":
    measure.exit_with(main)
