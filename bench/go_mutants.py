#!/usr/bin/env python3
"""Judge the tests of a Go module by mutants, whoever wrote them. It shares no code with testwright.

The mutants are found by patterns, in the lines of the module's non-test sources that this platform builds:
an operator, `true`, `false` or a decimal integer is replaced, a `!` is deleted, or a line that is one call or
assignment is deleted. Declarations outside functions are left alone. A seeded sample of them is applied to a copy
of the module, one at a time, and `go test ./...` runs there without a network.

score = (caught + timeout) / (caught + timeout + missed), as in judge.py. A mutant that does not compile is
unviable and does not count. One in code that no test runs counts as missed.

Exit status: 0 measured; 1 the tests fail without a mutant; 2 nothing could be measured.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from go_table import offline
from judge import JudgeError, run

NOT_CODE = re.compile(r"""//[^\n]*|/\*.*?\*/|`[^`]*`|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.S)
# gofmt puts spaces around most binary operators, which tells them from signs, pointers and channels.
TOKEN = re.compile(
    r"(?<=[\w)\]] )(?:[-+*/%&|]|<<|>>)(?= )|(?<=[\w)\]])[-+/%](?=[\w(])|(?<= )(?:[-+<>=!]=|[<>]|&&|\|\|)(?=\s)"
    r"|\+\+|--|!(?!=)|(?<![\w.])(?:true|false|0|[1-9]\d*)(?![\w.])"
)
REPLACEMENTS = {
    **{"+": ["-"], "-": ["+"], "*": ["/"], "/": ["*"], "%": ["*"], "&": ["|"], "|": ["&"], "<<": [">>"], ">>": ["<<"]},
    **{"<": ["<=", ">="], ">": [">=", "<="], "<=": ["<", ">"], ">=": [">", "<"], "==": ["!="], "!=": ["=="]},
    **{"&&": ["||"], "||": ["&&"], "!": [""], "true": ["false"], "false": ["true"]},
    **{"++": ["--"], "--": ["++"], "+=": ["-="], "-=": ["+="]},
}
STATEMENT = re.compile(r"(?m)^\t+((?:defer )?[\w.]+\(.*\)|[\w.*\[\]]+(?:, [\w.]+)* [-+|]?= .*[^\s,{(|&+]) *$")
FUNCTION = re.compile(r"(?ms)^func [^\n]*\} *$|^func .*?^\}")
# A mutant that allocates for ever must not take the machine's memory.
TEST = ["go", "test", "-vet=off", "-failfast", "-exec=prlimit --data=2000000000"]
LEAST_TIMEOUT = 20


class Mutant(NamedTuple):
    file: Path
    start: int
    end: int
    replacement: str


def read(path: Path) -> str:
    return path.read_bytes().decode()


def masked(source: str) -> str:
    """Return the source, of the same length, with comments as spaces and quoted literals as underscores."""
    return NOT_CODE.sub(lambda found: (" " if found[0][0] == "/" else "_") * len(found[0]), source)


def mutants_in(file: Path) -> Iterator[Mutant]:
    code = masked(read(file))
    for function in FUNCTION.finditer(code):
        for token in TOKEN.finditer(code, *function.span()):
            for replacement in REPLACEMENTS.get(token[0]) or [str(int(token[0]) + 1)]:
                yield Mutant(file, *token.span(), replacement)
        for statement in STATEMENT.finditer(code, *function.span()):
            if statement[1].count("(") == statement[1].count(")"):
                yield Mutant(file, *statement.span(1), "")


def sources(module: Path) -> list[Path]:
    template = '{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\\n"}}{{end}}'
    return sorted(map(Path, filter(None, run("go", "list", "-f", template, "./...", cwd=module).splitlines())))


def verdict(module: Path, mutant: Mutant, timeout: int) -> str:
    original = read(mutant.file)
    mutant.file.write_bytes((original[: mutant.start] + mutant.replacement + original[mutant.end :]).encode())
    try:
        if offline(mutant.file.parent, "go", "build", "-o", "/dev/null", ".").returncode:
            return "unviable"
        # The tests' own limit does not hold while a package is initialised. Go's does, a minute later.
        done = offline(module, *TEST, f"-timeout={timeout}s", "./...")
    finally:
        mutant.file.write_bytes(original.encode())
    if "[build failed]" in done.stdout or "[setup failed]" in done.stdout:
        return "unviable"
    if "panic: test timed out" in done.stdout or "*** Test killed" in done.stdout:
        return "timeout"
    return "caught" if done.returncode else "missed"


def describe(module: Path, mutant: Mutant) -> str:
    source = read(mutant.file)
    line = source.count("\n", 0, mutant.start) + 1
    return f"{mutant.file.relative_to(module)}:{line}: `{source[mutant.start : mutant.end]}` -> `{mutant.replacement}`"


def judge(module: Path, args: argparse.Namespace) -> int:
    mutants = [mutant for file in sources(module) for mutant in mutants_in(file)]
    if not mutants:
        raise JudgeError("there is nothing to mutate")
    started = time.monotonic()
    plain = offline(module, *TEST, "./...")
    if plain.returncode:
        print((plain.stdout + plain.stderr)[-6000:], file=sys.stderr)
        return 1
    timeout = max(LEAST_TIMEOUT, round(2 * (time.monotonic() - started)))
    result: dict[str, float] = dict.fromkeys(("caught", "missed", "timeout", "unviable"), 0)
    for mutant in sorted(random.Random(args.seed).sample(mutants, min(args.sample or len(mutants), len(mutants)))):
        outcome = verdict(module, mutant, timeout)
        result[outcome] += 1
        print(f"{outcome:<9}{describe(module, mutant)}", file=sys.stderr)
    killed = result["caught"] + result["timeout"]
    result |= {"available": len(mutants), "score": round(100 * killed / max(1, killed + result["missed"]), 2)}
    print(json.dumps(result) if args.json else ", ".join(f"{key} {value}" for key, value in result.items()) + "%")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dir", type=Path, help="a module whose dependencies are downloaded")
    parser.add_argument("--sample", type=int, default=60, help="how many mutants; 0 for all (default: 60)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return judge(shutil.copytree(args.dir, Path(scratch, args.dir.resolve().name)).resolve(), args)
    except (JudgeError, OSError, subprocess.SubprocessError) as error:
        print(f"go_mutants: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
