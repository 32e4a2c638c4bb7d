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

STEPS = ("generate", "earlier", "maintainers")
NOT_IN_TESTS = "#[cfg(not(test))]"


def judged(name: str, args: argparse.Namespace, step: str) -> Json:
    """Return what the tests cover that this step gives to a fresh copy."""
    is_go, keep_tests = name in go_table.APPLICATIONS, step == "maintainers"
    if is_go:
        folder = go_table.fetch(name, args.work / f"{name}-{step}", keep_tests)
    else:
        folder = subjects.prepare(name, args.work, keep_tests)
        for file in [] if keep_tests else folder.glob("src/**/*.rs"):
            # Its counterpart under `cfg(test)` has gone with the tests. The code that is counted stays the same.
            if NOT_IN_TESTS in (text := file.read_text()):
                file.write_text(text.replace(NOT_IN_TESTS, ""))
    row: Json = {}
    if not keep_tests:
        run = measure.generate(args.earlier if step == "earlier" else args.testwright, folder, args.flags)
        row = {"seconds": round(run.seconds), "tests": len(run.report["tests"]) if run.report else 0}
        (args.work / f"{name}-{step}.json").write_text(json.dumps(run.report or run.error))
    if is_go:
        coverage = go_table.coverage(folder)
        return row | {"percent": coverage["statements"], "passes": coverage["passes"]}
    done = table.cover(folder)
    percent = json.loads(done.stdout)["regions"]["percent"] if done.stdout else 0.0
    return row | {"percent": percent, "passes": done.returncode == 0}


def print_table(rows: dict[str, Json]) -> None:
    def share(own: Json) -> float:
        return float(own["percent"]) if own["passes"] else 0.0

    def other(row: Json | None) -> str:
        return f"{row['percent']:.1f}{'' if row['passes'] else ' (some fail)'}" if row else ""

    def cells(name: str, row: Json) -> list[str]:
        own, others = row["generate"], [other(row.get(step)) for step in STEPS[1:]]
        return [name, f"{share(own):.1f}", *others, str(own["tests"]), str(own["seconds"])]

    for unit, corpus in (("regions", subjects.APPLICATIONS), ("statements", go_table.APPLICATIONS)):
        if own := {name: row for name, row in rows.items() if name in corpus and "generate" in row}:
            header = ["application", f"{unit} %", "earlier %", "maintainers' %", "tests", "seconds"]
            measure.print_table(header, [cells(name, row) for name, row in own.items()])
            print(f"\nMean: {mean(share(row['generate']) for row in own.values()):.1f}%\n")


def main() -> int:
    parser, names = measure.argument_parser(__doc__), [*subjects.APPLICATIONS, *go_table.APPLICATIONS]
    parser.add_argument("--subjects", type=lambda text: text.split(","), default=names, help="a,b,...")
    parser.add_argument("--steps", nargs="*", choices=STEPS, default=STEPS, help="the others keep their last results")
    parser.add_argument("--earlier", type=measure.executable, help="the binary of an earlier version, for that step")
    parser.add_argument("flags", nargs="*", help="for `testwright generate`, after --")
    args = parser.parse_args()
    args.steps = [step for step in args.steps if step != "earlier" or args.earlier]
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
