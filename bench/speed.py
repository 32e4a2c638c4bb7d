#!/usr/bin/env python3
"""Compare the speed of testwright's search with that of libFuzzer, on semver's `VersionReq::parse`.

The fuzz target is built as cargo-fuzz builds one by default (optimised, with debug assertions and
traced comparisons) but without a sanitizer, which needs a C++ compiler. The three contenders take
turns, and the table gives the median of the rounds.
"""

import os
import re
import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import judge
import measure
import subjects

MANIFEST = """\
[package]
name = "fuzz-target"
edition = "2021"

[dependencies]
libfuzzer-sys = "0.4"
semver = { path = "../originals/semver" }

[profile.release]
codegen-units = 1
debug-assertions = true
overflow-checks = true

[workspace]
"""
TARGET = """\
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Ok(text) = std::str::from_utf8(data) {
        let _ = std::hint::black_box(semver::VersionReq::parse(text));
    }
});
"""
COVERAGE_OPTIONS = ("level=4", "inline-8bit-counters", "pc-table", "trace-compares")


@dataclass
class Sample:
    executions: int
    seconds: float
    cpu_seconds: float


def main() -> int:
    parser = measure.argument_parser(__doc__)
    parser.add_argument("--seconds", type=int, default=10, help="the budget of one run (default: 10)")
    parser.add_argument("--rounds", type=int, default=3, help="(default: 3)")
    args = parser.parse_args()
    crate = subjects.prepare("semver", args.work)
    fuzzer = build_fuzzer(args.work / "fuzz-target")
    samples: dict[str, list[Sample]] = {"libFuzzer": [], "testwright, 1 job": [], "testwright, 2 jobs": []}
    fuzzing, one_job, two_jobs = samples.values()
    for seed in range(1, args.rounds + 1):
        measure.progress(f"round {seed} of {args.rounds}")
        fuzzing.append(fuzz(fuzzer, args.seconds, seed))
        one_job.append(search(args.testwright, crate, args.seconds, seed, jobs=1))
        two_jobs.append(search(args.testwright, crate, args.seconds, seed, jobs=2))

    rows = (
        [name, f"{per_cpu_second(runs):,.0f}", f"{per_second(runs):,.0f}", f"{median(r.seconds for r in runs):.1f}"]
        for name, runs in samples.items()
    )
    measure.print_table(["", "executions a CPU-second", "executions a second", "seconds searched"], rows)
    print(f"\n- One job against libFuzzer, by CPU time: {per_cpu_second(one_job) / per_cpu_second(fuzzing):.2f} times.")
    print(f"- Two jobs against one, by the clock: {per_second(two_jobs) / per_second(one_job):.2f} times.")
    return 0


def per_cpu_second(samples: list[Sample]) -> float:
    return median(sample.executions / sample.cpu_seconds for sample in samples)


def per_second(samples: list[Sample]) -> float:
    return median(sample.executions / sample.seconds for sample in samples)


def build_fuzzer(folder: Path) -> Path:
    (folder / "src").mkdir(parents=True, exist_ok=True)
    (folder / "Cargo.toml").write_text(MANIFEST)
    (folder / "src/main.rs").write_text(TARGET)
    flags = ["-Cpasses=sancov-module", *(f"-Cllvm-args=-sanitizer-coverage-{option}" for option in COVERAGE_OPTIONS)]
    # Naming the target keeps the flags away from build scripts.
    host = judge.run("rustc", "--print", "host-tuple").strip()
    environment = os.environ | {"RUSTFLAGS": " ".join(flags), "CARGO_TARGET_DIR": str(folder / "target")}
    judge.run("cargo", "build", "--release", "--target", host, cwd=folder, env=environment)
    return folder / "target" / host / "release/fuzz-target"


def fuzz(fuzzer: Path, seconds: int, seed: int) -> Sample:
    flags = [f"-max_total_time={seconds}", f"-seed={seed}", "-print_final_stats=1", "-verbosity=0"]
    with tempfile.TemporaryDirectory() as scratch:
        started, cpu_before = time.monotonic(), children_cpu_seconds()
        command = [*measure.WITHOUT_NETWORK, str(fuzzer), *flags]
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, errors="replace")
        elapsed, cpu_seconds = time.monotonic() - started, children_cpu_seconds() - cpu_before
    executions = re.search(r"stat::number_of_executed_units: (\d+)", done.stderr)
    if done.returncode or not executions:
        raise judge.JudgeError(f"the fuzz target failed:\n{done.stderr[-3000:]}")
    return Sample(int(executions[1]), elapsed, cpu_seconds)


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def search(testwright: Path, crate: Path, seconds: int, seed: int, jobs: int) -> Sample:
    flags = ["--dry-run", "--only", "VersionReq::parse", f"--time={seconds}s", f"--seed={seed}", f"--jobs={jobs}"]
    figures = measure.generate(testwright, crate, flags).required_report()["search"]
    if not figures["cpu_seconds"]:
        raise judge.JudgeError("the search was too short to time")
    return Sample(figures["executions"], figures["seconds"], figures["cpu_seconds"])


if __name__ == "__main__":
    measure.exit_with(main)
