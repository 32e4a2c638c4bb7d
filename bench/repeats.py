#!/usr/bin/env python3
"""Generates tests for a copy of a project with several seeds, and runs each suite many times under varied conditions.

Exit status: 0 every run passed; 1 one failed; 2 nothing could be measured.
"""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import conditions
import measure


def main() -> int:
    parser = measure.argument_parser(__doc__)
    parser.add_argument("project", type=Path, help="a crate or a Go module without tests")
    parser.add_argument("--seeds", type=lambda text: text.split(","), default=["1", "2", "3"], help="1,2,...")
    parser.add_argument("--runs", type=int, default=1000, help="for each seed (default: 1000)")
    parser.add_argument("flags", nargs="*", help="for `testwright generate`, after --")
    args = parser.parse_intermixed_args()
    work, is_red = args.work / "repeats", False
    os.environ |= {"CARGO_TARGET_DIR": str(work / "generated-builds")}
    for seed in args.seeds:
        for source, copy in ((args.project, work / "generated"), (work / "generated", work / "judged")):
            shutil.rmtree(copy, ignore_errors=True)
            shutil.copytree(source, copy, copy_function=shutil.copy, ignore=shutil.ignore_patterns("target"))
            if source == args.project:
                report = measure.generate(args.testwright, copy, ["--seed", seed, *args.flags]).required_report()
        binaries = conditions.build(work / "judged", work / "judged-builds")
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            failed = [it for it in pool.map(partial(conditions.failures, binaries), range(args.runs)) if it]
        print(
            f"seed {seed}: {len(report['tests'])} tests, {args.runs - len(failed)} of {args.runs} runs pass", flush=True
        )
        for test, output in {test: output for tests in failed for test, output in tests.items()}.items():
            measure.progress(f"{test}, {output}")
        is_red |= bool(failed)
    return int(is_red)


if __name__ == "__main__":
    measure.exit_with(main)
