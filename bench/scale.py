#!/usr/bin/env python3
"""Measure how testwright's time and memory grow with the number of functions in a crate.

Each crate is generated afresh, so nothing is cached. The budget is a number of executions for each
function: a fixed time would hide the growth. Flags after `--` go to `testwright generate`.
"""

import shutil
from pathlib import Path
from string import Template

import measure

FUNCTIONS_PER_TYPE = 5
TYPES_PER_MODULE = 10
MANIFEST = '[package]\nname = "large"\nversion = "0.1.0"\nedition = "2021"\n\n[workspace]\n'
# The constants differ from type to type, so that the compiler cannot merge the functions.
TYPE = Template("""
#[derive(Clone, Debug, PartialEq)]
pub struct Tank$n {
    level: u32,
}

impl Tank$n {
    pub fn new(level: u32) -> Self {
        Self { level: level.min($capacity) }
    }

    pub fn level(&self) -> u32 {
        self.level
    }

    pub fn fill(&mut self, amount: u32) -> bool {
        let fits = amount <= $capacity - self.level;
        if fits {
            self.level += amount;
        }
        fits
    }
}

pub fn parse_tank_$n(text: &str) -> Option<Tank$n> {
    text.strip_prefix("t$n:")?.parse().ok().map(Tank$n::new)
}

pub fn describe_tank_$n(tank: &Tank$n) -> &'static str {
    match tank.level {
        0 => "empty",
        $capacity => "full",
        _ => "partly full",
    }
}
""")


def main() -> int:
    parser = measure.argument_parser(__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[500, 5000], help="functions (default: 500 5000)")
    parser.add_argument("--executions-per-function", type=int, default=1000, help="(default: 1000)")
    parser.add_argument("flags", nargs="*", help="for `testwright generate`, after --")
    args = parser.parse_args()
    if min(args.sizes) < FUNCTIONS_PER_TYPE:
        parser.error(f"a crate has at least {FUNCTIONS_PER_TYPE} functions")
    runs, rows = [], []
    for size in args.sizes:
        measure.progress(f"{size} functions")
        crate = args.work / f"scale-{size}"
        write_crate(crate, size)
        budget = f"--executions={size * args.executions_per_function}"
        runs.append(run := measure.generate(args.testwright, crate, [budget, *args.flags]))
        report = run.required_report()
        percent = 100 * report["coverage"]["after"] / report["coverage"]["total"]
        figures = [len(report["functions"]), run.seconds, run.peak_bytes / measure.MIB, len(report["tests"]), percent]
        rows.append([f"{figure:,.0f}" for figure in figures])
    measure.print_table(["functions", "seconds", "peak MiB", "tests", "regions %, by its report"], rows, ())
    small, large = runs
    print(
        f"\n{args.sizes[1] / args.sizes[0]:g} times the functions cost {large.seconds / small.seconds:.1f} times"
        f" the time and {large.peak_bytes / small.peak_bytes:.1f} times the memory."
    )
    return 0


def write_crate(crate: Path, functions: int) -> None:
    shutil.rmtree(crate, ignore_errors=True)
    (crate / "src").mkdir(parents=True)
    (crate / "Cargo.toml").write_text(MANIFEST)
    types = [TYPE.substitute(n=n, capacity=100 + n) for n in range(functions // FUNCTIONS_PER_TYPE)]
    declarations = []
    for index, first in enumerate(range(0, len(types), TYPES_PER_MODULE)):
        (crate / f"src/depot_{index}.rs").write_text("".join(types[first : first + TYPES_PER_MODULE]).lstrip())
        declarations.append(f"pub mod depot_{index};\n")
    (crate / "src/lib.rs").write_text("".join(sorted(declarations)))


if __name__ == "__main__":
    measure.exit_with(main)
