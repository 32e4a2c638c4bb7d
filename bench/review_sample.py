#!/usr/bin/env python3
"""Prints a random sample of the tests in some reports, for a review. Each report gives as many as the others."""

import argparse
import json
import random
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path, help="each as `testwright generate --json` printed it")
    parser.add_argument("--count", type=int, default=45, help="tests in all (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    chance = random.Random(args.seed)
    reports: list[Path] = chance.sample(sorted(args.reports), len(args.reports))
    for position, report in enumerate(reports):
        tests = json.loads(report.read_text())["tests"]
        for test in chance.sample(tests, min(len(tests), len(range(position, args.count, len(reports))))):
            print(f"## {report.stem}: {test['file']}\n\n{test['source']}\n")


if __name__ == "__main__":
    main()
