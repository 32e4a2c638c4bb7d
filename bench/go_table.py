#!/usr/bin/env python3
"""Runs testwright on the Go modules of go.toml without their own tests, and judges the result with `go test`."""

import argparse
import json
import subprocess
import tomllib
from pathlib import Path
from statistics import mean

import measure
import published
from judge import Json, run

MODULES: dict[str, Json] = tomllib.loads(Path(__file__).with_name("go.toml").read_text())
APPLICATIONS: dict[str, Json] = tomllib.loads(Path(__file__).with_name("go-apps.toml").read_text())
STEPS = ("generate", "judge", "maintainers")
# The maintainers' tests listen on loopback, and expect to be denied what root is not.
AS_A_USER = 'ip link set lo up && exec setpriv --bounding-set=-all --inh-caps=-all "$@"'
WITHOUT_NETWORK = [*measure.WITHOUT_NETWORK, "sh", "-c", AS_A_USER, "sh"]


def fetch(name: str, folder: Path, keep_tests: bool) -> Path:
    """Leave a fresh copy of the module in `folder`, with its dependencies downloaded."""
    published.lay((MODULES | APPLICATIONS)[name], folder)
    for test in [] if keep_tests else list(folder.rglob("*_test.go")):
        test.unlink()
    return folder


def offline(folder: Path, *command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([*WITHOUT_NETWORK, *command], cwd=folder, capture_output=True, text=True)


def coverage(folder: Path) -> Json:
    """Return the shares of statements and of functions that the module's tests run, and whether they pass."""
    profile = folder.with_suffix(".profile")
    tests = offline(folder, "go", "test", "-count=1", "-coverpkg=./...", f"-coverprofile={profile}", "./...")
    *functions, total = run("go", "tool", "cover", f"-func={profile}", cwd=folder).splitlines()
    executed = sum(not line.endswith("\t0.0%") for line in functions)
    return {
        "statements": float(total.split()[-1].rstrip("%")),
        "functions": round(100 * executed / len(functions), 1),
        "passes": tests.returncode == 0,
    }


def failed_checks(folder: Path) -> list[str]:
    written = [str(path.relative_to(folder)) for path in folder.rglob("*_generated_test.go")]
    vetted = offline(folder, "go", "vet", "./...")
    tests = [test for name in written for test in (folder / name).read_text().split("\nfunc Test")[1:]]
    results = {
        "gofmt": not offline(folder, "gofmt", "-s", "-l", *written).stdout,
        # What vet says about the module's own code is not testwright's doing.
        "vet": "_generated_test.go" not in vetted.stdout + vetted.stderr,
        "asserts": all("t.Error" in test or "t.Fatal" in test or "cli.want" in test for test in tests),
        "repeats": offline(folder, "go", "test", "-count=10", "-shuffle=on", "./...").returncode == 0,
    }
    return [check for check, passed in results.items() if not passed]


def take_step(name: str, step: str, args: argparse.Namespace) -> Json:
    folder: Path = args.work / name
    if step == "maintainers":
        return {"maintainers": coverage(fetch(name, args.work / f"{name}-with-tests", keep_tests=True))}
    if step == "judge":
        return {"generated": coverage(folder), "failed_checks": failed_checks(folder)}
    fetch(name, folder, keep_tests=False)
    done = measure.generate(args.testwright, folder, ["--private", *args.flags])
    report = done.required_report()
    folder.with_suffix(".json").write_text(json.dumps(report))
    reported = round(measure.reported_percent(report), 1)
    return {"seconds": round(done.seconds), "tests": len(report["tests"]), "reported": reported, "flags": args.flags}


def print_table(rows: dict[str, Json]) -> None:
    table, shares, gaps = [], [], []
    for name, row in rows.items():
        own, theirs = row["generated"], row.get("maintainers", {})
        # A suite that fails covers nothing.
        shares.append(own["statements"] if own["passes"] else 0.0)
        gaps.append(abs(row["reported"] - shares[-1]))
        maintainers = f"{theirs.get('statements', '')}{'' if theirs.get('passes', True) else ' (some fail)'}"
        checks = ", ".join(f"{check} FAILS" for check in row["failed_checks"]) or "pass"
        cells = [name, shares[-1], row["reported"], MODULES[name]["nxtunit"], maintainers, own["functions"]]
        table.append([str(cell) for cell in (*cells, row["tests"], row["seconds"], checks)])
    if shares:
        header = ["module", "statements %", "reported %", "NxtUnit %", "maintainers' %", "functions %"]
        header += ["tests", "seconds", "checks"]
        measure.print_table(header, table, text_columns=(0, 8))
        print(f"\nMean of statements: {mean(shares):.1f}%")
        print(f"The reported figure is at most {max(gaps):.1f} points from the judge's.")


def main() -> int:
    parser = measure.argument_parser(__doc__)
    parser.add_argument("--subjects", type=lambda text: text.split(","), default=list(MODULES), help="a,b,...")
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS, help="the others keep their last results")
    parser.add_argument("flags", nargs="*", help="for `testwright generate --private`, after --")
    args = parser.parse_args()
    args.work /= "go"
    rows: dict[str, Json] = {}
    for name in args.subjects:
        saved = args.work / f"{name}-row.json"
        row = rows[name] = json.loads(saved.read_text()) if saved.exists() else {}
        for step in (step for step in STEPS if step in args.steps):
            measure.progress(f"{name}: {step}")
            if step == "generate":
                row.pop("generated", None)
            row |= take_step(name, step, args)
            saved.write_text(json.dumps(row))
    judged = {name: row for name, row in rows.items() if "generated" in row}
    print_table(judged)
    return int(any(row["failed_checks"] for row in judged.values()))


if __name__ == "__main__":
    measure.exit_with(main)
