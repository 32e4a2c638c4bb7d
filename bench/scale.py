#!/usr/bin/env python3
"""Measure how testwright's time and memory grow with the number of functions in a project, in each language.

Each project is generated afresh, so nothing is cached. The budget is a number of executions for each
function: a fixed time would hide the growth. Flags after `--` go to `testwright generate`.
"""

import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from string import Template

import measure

FUNCTIONS_PER_TYPE = 5
TYPES_PER_MODULE = 10
POM = Path(__file__).resolve().parents[1] / "examples/parcels/pom.xml"
# The constants differ from type to type, so that the compiler cannot merge the functions.
RUST = Template("""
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
GO = Template("""
type Tank$n struct{ level uint32 }

func NewTank$n(level uint32) *Tank$n { return &Tank$n{min(level, $capacity)} }

func (t *Tank$n) Level() uint32 { return t.level }

func (t *Tank$n) Fill(amount uint32) bool {
\tfits := amount <= $capacity-t.level
\tif fits {
\t\tt.level += amount
\t}
\treturn fits
}

func ParseTank$n(text string) (*Tank$n, bool) {
\trest, found := strings.CutPrefix(text, "t$n:")
\tlevel, err := strconv.ParseUint(rest, 10, 32)
\tif !found || err != nil {
\t\treturn nil, false
\t}
\treturn NewTank$n(uint32(level)), true
}

func DescribeTank$n(tank *Tank$n) string {
\tswitch tank.level {
\tcase 0:
\t\treturn "empty"
\tcase $capacity:
\t\treturn "full"
\t}
\treturn "partly full"
}
""")
JAVA = Template("""
public final class Tank$n {
    private int level;

    public Tank$n(int level) {
        this.level = Math.max(0, Math.min(level, $capacity));
    }

    public int level() {
        return level;
    }

    public boolean fill(int amount) {
        boolean fits = amount >= 0 && amount <= $capacity - level;
        if (fits) {
            level += amount;
        }
        return fits;
    }

    public static Tank$n parse(String text) {
        if (!text.startsWith("t$n:")) {
            return null;
        }
        return new Tank$n(Integer.parseInt(text.substring(text.indexOf(':') + 1)));
    }

    public String describe() {
        if (level == 0) {
            return "empty";
        }
        return level == $capacity ? "full" : "partly full";
    }
}
""")
Modules = Sequence[range]
Files = dict[str, str]


def types(template: Template, numbers: Sequence[int]) -> str:
    return "".join(template.substitute(n=n, capacity=100 + n) for n in numbers)


def rust(modules: Modules) -> Files:
    return {
        "Cargo.toml": '[package]\nname = "large"\nversion = "0.1.0"\nedition = "2021"\n\n[workspace]\n',
        "src/lib.rs": "".join(sorted(f"pub mod depot_{at};\n" for at in range(len(modules)))),
    } | {f"src/depot_{at}.rs": types(RUST, numbers).lstrip() for at, numbers in enumerate(modules)}


def go(modules: Modules) -> Files:
    head = 'package large\n\nimport (\n\t"strconv"\n\t"strings"\n)\n'
    files = {f"depot{at}.go": head + types(GO, numbers) for at, numbers in enumerate(modules)}
    return files | {"go.mod": "module example.test/large\n\ngo 1.22\n"}


def java(modules: Modules) -> Files:
    return {"pom.xml": POM.read_text()} | {
        f"src/main/java/depot{at}/Tank{n}.java": f"package depot{at};\n" + types(JAVA, [n])
        for at, numbers in enumerate(modules)
        for n in numbers
    }


LANGUAGES: dict[str, Callable[[Modules], Files]] = {"rust": rust, "go": go, "java": java}


def write_project(project: Path, language: str, functions: int) -> None:
    numbers = range(functions // FUNCTIONS_PER_TYPE)
    modules = [numbers[first : first + TYPES_PER_MODULE] for first in numbers[::TYPES_PER_MODULE]]
    for name, text in LANGUAGES[language](modules).items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)


def main() -> int:
    parser = measure.argument_parser(__doc__)
    parser.add_argument("--languages", nargs="+", choices=LANGUAGES, default=list(LANGUAGES))
    parser.add_argument("--sizes", type=int, nargs=2, default=[500, 5000], help="functions (default: 500 5000)")
    parser.add_argument("--executions-per-function", type=int, default=1000, help="(default: 1000)")
    parser.add_argument("flags", nargs="*", help="for `testwright generate`, after --")
    args = parser.parse_args()
    if min(args.sizes) < FUNCTIONS_PER_TYPE:
        parser.error(f"a project has at least {FUNCTIONS_PER_TYPE} functions")
    shutil.rmtree(args.work / "scale", ignore_errors=True)
    rows = []
    for language in args.languages:
        runs = []
        for size in args.sizes:
            # Go would find an earlier build of the same folder in its cache.
            project = args.work / "scale" / f"{language}-{size}-{os.getpid()}"
            write_project(project, language, size)
            budget = f"--executions={size * args.executions_per_function}"
            runs.append(run := measure.generate(args.testwright, project, [budget, *args.flags]))
            report, first = run.required_report(), runs[0]
            percent = 100 * report["coverage"]["after"] / report["coverage"]["total"]
            figures = [size, len(report["tests"]), percent, run.seconds, run.peak_bytes / measure.MIB]
            growth = [run.seconds / first.seconds, run.peak_bytes / first.peak_bytes]
            rows.append([language, *(f"{it:,.0f}" for it in figures), *(f"{it:.1f}" for it in growth)])
            measure.progress(" ".join(rows[-1]))
    header = ["language", "functions", "tests", "covered %", "seconds", "peak MiB", "time grows", "memory grows"]
    measure.print_table(header, rows)
    return 0


if __name__ == "__main__":
    measure.exit_with(main)
