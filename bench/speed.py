#!/usr/bin/env python3
"""Compare the speed of testwright's search with that of libFuzzer, on three parsers.

In each round testwright searches first, with one job. libFuzzer then gets as much CPU time as that
search took, and a limit on length under which its inputs have about the same mean size. It starts
from an empty corpus, and testwright from the literals in the crate's source and documentation. The
start of a process counts for neither, and testwright's solver is off.

The fuzz targets are built as cargo-fuzz builds one by default (optimised, with debug assertions and
traced comparisons) but without a sanitizer. The tables give the median of the rounds.

testwright's regions come from its report. libFuzzer's come from a second run like the timed one:
the inputs that it had kept by each moment are replayed through a build with coverage counters, which
needs llvm-cov and llvm-profdata.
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


@dataclass
class Parser:
    subject: str
    library: str
    function: str


PARSERS = (
    Parser("semver", "semver", "VersionReq::parse"),
    Parser("humantime", "humantime", "parse_duration"),
    Parser("demangle", "rustc_demangle", "try_demangle"),
)
MANIFEST = """\
[package]
name = "fuzz-target"
edition = "2021"

[features]
fuzz = ["dep:libfuzzer-sys"]

[dependencies]
libfuzzer-sys = {{ version = "0.4", optional = true }}
{dependencies}

[profile.release]
codegen-units = 1
debug-assertions = true
overflow-checks = true

[workspace]
"""
TARGET = """\
#![cfg_attr(feature = "fuzz", no_main)]

fn parse(data: &[u8]) {{
    if let Ok(text) = std::str::from_utf8(data) {{
        let _ = std::hint::black_box({library}::{function}(text));
    }}
}}

#[cfg(feature = "fuzz")]
mod fuzz {{
    static mut BYTES: usize = 0;

    extern "C" {{
        fn atexit(report: extern "C" fn());
    }}

    extern "C" fn report() {{
        eprintln!("input bytes: {{}}", unsafe {{ BYTES }});
    }}

    libfuzzer_sys::fuzz_target!(init: unsafe {{ atexit(report) }}, |data: &[u8]| {{
        unsafe {{ BYTES = BYTES.wrapping_add(data.len()) }};
        super::parse(data);
    }});
}}

#[cfg(not(feature = "fuzz"))]
fn main() {{
    for file in std::env::args_os().skip(1) {{
        parse(&std::fs::read(file).unwrap());
    }}
}}
"""
COVERAGE_OPTIONS = ("level=4", "inline-8bit-counters", "pc-table", "trace-compares")
FUZZING = ("-Cpasses=sancov-module", *(f"-Cllvm-args=-sanitizer-coverage-{option}" for option in COVERAGE_OPTIONS))
# The shares of a search after which its regions are counted.
MOMENTS = (0.01, 0.03, 0.1, 0.3, 1.0)
# libFuzzer's mean size and rate are measured so many times, each closer to the aim, before the run that counts.
TRIALS = 3
TRIAL_RUNS = 200_000


@dataclass
class Sample:
    executions: int
    cpu_seconds: float
    mean_bytes: float
    # At each of MOMENTS.
    regions: list[int]

    @property
    def rate(self) -> float:
        return self.executions / self.cpu_seconds


def main() -> int:
    options = measure.argument_parser(__doc__)
    options.add_argument("--seconds", type=int, default=6, help="the budget of one search (default: 6)")
    options.add_argument("--rounds", type=int, default=3, help="(default: 3)")
    args = options.parse_args()
    crates = [subjects.prepare(parser.subject, args.work) for parser in PARSERS]
    fuzzers, replayers = build_targets(args.work / "fuzz-target")
    speeds, courses = [], []
    for parser, crate in zip(PARSERS, crates, strict=True):
        ours, theirs = [], []
        for seed in range(1, args.rounds + 1):
            measure.progress(f"{parser.function}, round {seed} of {args.rounds}")
            ours.append(search(args.testwright, crate, parser, args.seconds, seed))
            original = args.work / "originals" / parser.subject
            theirs.append(rival(fuzzers / parser.subject, replayers / parser.subject, original, ours[-1], seed))
        ratio = median(one.rate / other.rate for one, other in zip(ours, theirs, strict=True))
        for name, samples in (("testwright", ours), ("libFuzzer", theirs)):
            label = [f"`{parser.function}`", name]
            speeds.append([*label, *speed(samples), f"{ratio:.2f}" if samples is ours else ""])
            moments = zip(*(sample.regions for sample in samples), strict=True)
            courses.append([*label, *(f"{median(regions):.0f}" for regions in moments)])

    header = ["parser", "", "CPU-seconds", "mean bytes", "executions a CPU-second", "times libFuzzer's"]
    measure.print_table(header, speeds, text_columns=(0, 1))
    print("\nRegions of the crate reached after each share of the search:\n")
    measure.print_table(["parser", "", *(f"{share:.0%}" for share in MOMENTS)], courses, text_columns=(0, 1))
    return 0


def speed(samples: list[Sample]) -> list[str]:
    return [
        f"{median(sample.cpu_seconds for sample in samples):.2f}",
        f"{median(sample.mean_bytes for sample in samples):.1f}",
        f"{median(sample.rate for sample in samples):,.0f}",
    ]


def search(testwright: Path, crate: Path, parser: Parser, seconds: int, seed: int) -> Sample:
    flags = ["--dry-run", "--fresh", "--only", parser.function, f"--time={seconds}s", f"--seed={seed}", "--jobs=1"]
    flags += [f"--without={technique}" for technique in ("laws", "mutants", "solver")]
    report = measure.generate(testwright, crate, flags).required_report()
    figures, timeline = report["search"], report["timeline"]
    if not figures["cpu_seconds"]:
        raise judge.JudgeError("the search was too short to time")
    ends = (share * timeline[-1]["seconds"] for share in MOMENTS)
    regions = [max((at["reached"] for at in timeline if at["seconds"] <= end), default=0) for end in ends]
    return Sample(figures["executions"], figures["cpu_seconds"], figures["text_bytes"] / figures["executions"], regions)


def build_targets(folder: Path) -> tuple[Path, Path]:
    """Return the folders of the programs that fuzz and of those that replay. Each is named after its subject."""
    names = [(subjects.CORPUS[parser.subject]["crate"], parser.subject) for parser in PARSERS]
    dependencies = "\n".join(f'{crate} = {{ path = "../originals/{subject}" }}' for crate, subject in names)
    sources = {f"src/bin/{parser.subject}.rs": TARGET.format_map(vars(parser)) for parser in PARSERS}
    (folder / "src/bin").mkdir(parents=True, exist_ok=True)
    for name, text in (sources | {"Cargo.toml": MANIFEST.format(dependencies=dependencies)}).items():
        if not (folder / name).exists() or (folder / name).read_text() != text:
            (folder / name).write_text(text)
    # Naming the target keeps the flags away from build scripts.
    host = judge.run("rustc", "--print", "host-tuple").strip()

    def build(flags: tuple[str, ...], *options: str) -> None:
        environment = os.environ | {"RUSTFLAGS": " ".join(flags), "CARGO_TARGET_DIR": str(folder / "target")}
        judge.run("cargo", "build", "--bins", "--target", host, *options, cwd=folder, env=environment)

    build(FUZZING, "--release", "--features=fuzz")
    build(("-Cinstrument-coverage",))
    return folder / "target" / host / "release", folder / "target" / host / "debug"


def rival(fuzzer: Path, replayer: Path, crate: Path, ours: Sample, seed: int) -> Sample:
    """Run libFuzzer for about as long as testwright has searched, on inputs of about the same size."""
    # testwright's figure leaves out the start of its harness too.
    start = min(fuzz(fuzzer, 1, 1, seed).cpu_seconds for _ in range(TRIALS))

    def timed(runs: int, longest: float) -> Sample:
        sample = fuzz(fuzzer, runs, longest, seed)
        sample.cpu_seconds -= start
        return sample

    longest, runs = 2 * ours.mean_bytes, TRIAL_RUNS
    for _ in range(TRIALS):
        trial = timed(runs, longest)
        longest *= ours.mean_bytes / trial.mean_bytes
        # Its own limit on time counts whole seconds.
        runs = round(trial.rate * ours.cpu_seconds)
    sample = timed(runs, longest)
    # Writing the corpus would slow down the run that is timed.
    with tempfile.TemporaryDirectory() as corpus:
        fuzz(fuzzer, runs, longest, seed, corpus)
        ended, found = time.time(), {file: file.stat().st_mtime for file in Path(corpus).iterdir()}
        first = min(found.values())
        for share in MOMENTS:
            kept = [file for file in found if found[file] <= first + share * (ended - first)]
            sample.regions.append(replay(replayer, crate, kept))
    return sample


def fuzz(fuzzer: Path, runs: int, longest: float, seed: int, *corpus: str) -> Sample:
    flags = [f"-runs={runs}", f"-seed={seed}", f"-max_len={max(1, round(longest))}", "-len_control=0", "-reload=0"]
    command = [*measure.WITHOUT_NETWORK, str(fuzzer), *flags, "-print_final_stats=1", "-verbosity=0", *corpus]
    with tempfile.TemporaryDirectory() as scratch:
        cpu_before = children_cpu_seconds()
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, errors="replace")
        cpu_seconds = children_cpu_seconds() - cpu_before
    executions = re.search(r"stat::number_of_executed_units: (\d+)", done.stderr)
    size = re.search(r"input bytes: (\d+)", done.stderr)
    if done.returncode or not executions or not size:
        raise judge.JudgeError(f"the fuzz target failed:\n{done.stderr[-3000:]}")
    return Sample(int(executions[1]), cpu_seconds, int(size[1]) / int(executions[1]), [])


def replay(replayer: Path, crate: Path, inputs: list[Path]) -> int:
    """Return how many of the crate's regions the inputs reach."""
    llvm = judge.llvm_bin(crate)
    with tempfile.TemporaryDirectory() as scratch:
        raw, profile = Path(scratch, "replay.profraw"), Path(scratch, "replay.profdata")
        judge.run(*measure.WITHOUT_NETWORK, replayer, *inputs, env=os.environ | {"LLVM_PROFILE_FILE": str(raw)})
        judge.run(llvm / "llvm-profdata", "merge", "-o", profile, raw)
        bodies = judge.bodies(llvm, replayer, profile, crate)
        return len({region for body in bodies for region, count in body if count})


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    measure.exit_with(main)
