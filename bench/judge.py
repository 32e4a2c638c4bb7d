#!/usr/bin/env python3
"""Judge the tests of a Rust crate, whoever wrote them. Needs Python 3.11 and cargo.

judge.py fetch NAME DIR [--corpus FILE] [--bare]
    Lay a standalone copy of subject NAME of the corpus (default: rust.toml beside this
    file) in DIR, which must be new or empty. Cargo downloads the published package. Only
    the manifest changes: it gains an empty [workspace], the subject's features (in
    [package.metadata.judge]) and its `pin`s of direct dependencies, and loses targets whose
    files were not published.
    --bare also removes the maintainers' tests: tests/, benches/, examples/, their
    manifest entries, the dev-dependencies, and in the source every #[test] function and
    every item, or module file, that exists only under cfg(test). Removed source is
    blanked, so nothing else moves. Doc comments stay.

judge.py cover DIR [--features LIST] [--json] [--timeout SECONDS] [--skip TEXT]...
    Run the unit and integration tests (no doctests; not those whose name contains a
    --skip TEXT) and print how much of the crate's own non-test source they ran.
      regions    The distinct (file, start, end) code regions of the library and binaries
                 built WITHOUT cfg(test), never-instantiated generics included. So the
                 total depends on source, features, platform and rustc, not on the tests.
                 One is covered if any instantiation or macro expansion of it ran.
      lines      The lines those regions touch; covered if a region on the line is.
      functions  Function and closure bodies; covered if entered.
    --json adds the figures of each file. Builds go to judge/ in cargo's target directory.
    Needs llvm-cov and llvm-profdata of rustc's LLVM major version, looked for in the
    rustup sysroot, then $LLVM_BIN, then PATH.

judge.py mutants DIR [--features LIST] [--json] [--sample N]
    Run cargo-mutants (from PATH; no doctests) on every mutant, or on N spread evenly over
    its source-ordered list. score = (caught + timeout) / (caught + timeout + missed).
    Mutants of code that a feature or platform cfg leaves out count as missed.

--features (comma-separated) defaults to what fetch recorded; default features are always
on. Lints are capped at "warn" while judging. Tests run without a network where `unshare -rn` works.

Exit status: 0 measured, and no test failed; 1 a test failed (cover still prints its
figures); 2 nothing could be measured.
"""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]


# A new network has its loopback device switched off. This sets IFF_UP by SIOCSIFFLAGS, and goes on.
WITH_LOOPBACK = """import fcntl, os, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))
os.execvp(sys.argv[1], sys.argv[1:])"""


class JudgeError(Exception):
    """Nothing could be measured; the message says why."""


def run(*command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    """Return the standard output of a command that must succeed."""
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise JudgeError(f"`{' '.join(map(str, command[:2]))}` failed:\n{done.stderr[-6000:]}")
    return done.stdout


def offline() -> list[str]:
    """Return the command prefix that takes the network away; empty, with a warning, if there is none."""
    prefix = ["unshare", "-rn", sys.executable, "-c", WITH_LOOPBACK]
    if shutil.which("unshare") and subprocess.run([*prefix, "true"], capture_output=True).returncode == 0:
        return prefix
    print("judge: no network namespace here, so the tests can reach the network", file=sys.stderr)
    return []


def package_of(crate: Path) -> tuple[Json, Path]:
    """Return cargo's description of the package in `crate`, and its target directory."""
    meta = json.loads(run("cargo", "metadata", "--no-deps", "--format-version=1", cwd=crate))
    for package in meta["packages"]:
        if Path(package["manifest_path"]).parent == crate:
            return package, Path(meta["target_directory"])
    raise JudgeError(f"{crate} is not the root of a package")


def feature_flag(package: Json, given: str | None) -> str:
    recorded = (package["metadata"] or {}).get("judge", {}).get("features", [])
    return "--features=" + (",".join(recorded) if given is None else given)


# ---- Removing test code from Rust source ----

LEXEME = re.compile(
    r"""//[^\n]* | /\* | [bc]?r(\#*)".*?"\1 | [bc]?"(?:\\.|[^"\\])*"
      | b?'(?:\\.[^'\n]*|[^'\\])' | '?\w+""",
    re.S | re.X,
)
ATTRIBUTE = re.compile(r"#\s*(!?)\s*\[")
ITEM = re.compile(
    r"\s*(?:pub\b\s*(?:\([^)]*\))?\s*)?(?:"
    r"(?P<to_semicolon>use|let|static|type|const(?!\s+(?:fn|unsafe|async|extern)\b))\b|"
    r"(?P<to_brace>(?:fn|mod|impl|struct|enum|union|trait|const|unsafe|async|extern)\b|[\w:]+!|\{)|"
    r"(?P<field>\w+\s*:(?!:)))?"
)
DOC = "\0"


def mask(source: str) -> str:
    """Return `source`, same length, with literals and comments as spaces, outer docs as DOC."""
    out, at = list(source), 0
    while found := LEXEME.search(source, at):
        start, at = found.span()
        if found[0] == "/*":
            depth = 1
            for edge in re.compile(r"/\*|\*/").finditer(source, at):
                depth, at = depth + (1 if edge[0] == "/*" else -1), edge.end()
                if not depth:
                    break
        if not re.fullmatch(r"'?\w+", found[0]):
            is_doc = re.match(r"///(?!/)|/\*\*(?![*/])", source[start : start + 4])
            out[start:at] = (DOC if is_doc else " ") * (at - start)
    return "".join(out)


def scan(code: str, start: int, stops: str = "") -> int:
    """Return the offset after the first unnested stop, or of the enclosing closing bracket."""
    depth = 0
    for at in range(start, len(code)):
        depth += (code[at] in "([{") - (code[at] in ")]}")
        if depth < 0:
            return at
        if depth == 0 and code[at] in stops:
            return at + 1
    return len(code)


def without_test(predicate: str) -> bool | None:
    """Evaluate a cfg predicate with `test` off; None if it depends on something else."""
    call = re.fullmatch(r"\s*(all|any|not)\s*\((.*)\)[\s,]*", predicate, re.S)
    if not call:
        return False if predicate.strip(", \n") == "test" else None
    values, rest = [], call[2]
    while rest.strip():
        cut = scan(rest, 0, ",")
        values.append(without_test(rest[:cut]))
        rest = rest[cut:]
    if call[1] == "not":
        return None if values[0] is None else not values[0]
    decisive = call[1] == "any"
    return decisive if decisive in values else None if None in values else not decisive


def marks_test(attribute: str) -> bool:
    if cfg := re.fullmatch(r"\s*cfg\s*\((.*)\)\s*", attribute, re.S):
        return bool(re.search(r"\btest\b", cfg[1])) and without_test(cfg[1]) is False
    return bool(re.match(r"\s*(\w+::)*(test|bench)\s*(\(|$)", attribute))


def item_end(code: str, start: int) -> int:
    """Return the offset after the item, statement, field, variant or match arm at `start`."""
    item = ITEM.match(code, start)
    kind = item and item.lastgroup
    stops = {"to_semicolon": ";", "to_brace": ";}", "field": ","}.get(kind or "", ";},")
    at = scan(code, start, stops)
    while re.compile(r"\s*(else\b|=>)").match(code, at) or (
        kind == "field" and code.count("<", start, at) > code.count(">", start, at)
    ):
        at, before = scan(code, at, stops), at
        if at == before:
            break
    return at + (code[at : at + 1] in (",", ";"))


def test_spans(code: str) -> Iterator[tuple[int, int]]:
    """Yield the spans of masked `code` that are test-only, with their attributes and docs."""
    at = 0
    while attribute := ATTRIBUTE.search(code, at):
        start = attribute.start()
        if attribute[1]:  # #![...] governs the rest of its file or block
            at = scan(code, attribute.end()) + 1
            if marks_test(code[attribute.end() : at - 1]):
                at = scan(code, at)
                yield start, at
            continue
        is_test = False
        while attribute:
            at = scan(code, attribute.end()) + 1
            is_test |= marks_test(code[attribute.end() : at - 1])
            while at < len(code) and (code[at].isspace() or code[at] == DOC):
                at += 1
            attribute = ATTRIBUTE.match(code, at)
        if is_test:
            at = item_end(code, at)
            yield len(code[:start].rstrip(DOC + " \t\r\n")), at


def strip_tests(path: Path) -> None:
    """Blank the test code of one source file, and delete the module files only it declared."""
    source = path.read_bytes().decode()
    code, out = mask(source), source
    home = path.parent if path.name in ("lib.rs", "main.rs", "mod.rs") else path.with_suffix("")
    for start, end in test_spans(code):
        start = end - len(code[start:end].lstrip())  # comments before the item are not part of it
        *lines, last = source[start:end].split("\n")
        out = out[:start] + "".join(DOC * len(line) + "\n" for line in lines) + DOC * len(last) + out[end:]
        if module := re.search(r"\bmod\s+(\w+)\s*;$", code[start:end]):
            if moved := re.search(r'#\[path\s*=\s*"(.*?)"', source[start:end]):
                (path.parent / moved[1]).unlink(missing_ok=True)
            elif len(re.findall(rf"\bmod\s+{module[1]}\s*;", code)) == 1:
                (home / f"{module[1]}.rs").unlink(missing_ok=True)
                shutil.rmtree(home / module[1], ignore_errors=True)
    if out != source:
        path.write_bytes(re.sub(f"(?m)[ \t]*{DOC}+$", "", out).replace(DOC, " ").encode())


# ---- fetch ----


def download(name: str, version: str) -> Path:
    """Have cargo download a release, and return where it unpacked it."""
    with tempfile.TemporaryDirectory() as outside_any_workspace:
        run("cargo", "info", f"{name}@{version}", cwd=Path(outside_any_workspace))
    home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    return max(home.glob(f"registry/src/*/{name}-{version}"))


def keeps_table(table: str, crate: Path, bare: bool) -> bool:
    """Whether one table of a published (hence normalised) manifest stays."""
    if re.match(r"\[\[(test|bench|example)\]\]", table):
        path = re.search(r'(?m)^path = "(.*)"', table)
        return not bare and (not path or (crate / path[1]).is_file())
    if re.match(r"\[(target\..*\.)?dev[-_]dependencies\b", table):
        return not bare
    return not table.startswith("[workspace")


def fetch(args: argparse.Namespace) -> int:
    corpus = tomllib.loads(args.corpus.read_text())
    if args.name not in corpus:
        raise JudgeError(f"no subject {args.name!r}; there are: {', '.join(corpus)}")
    subject, crate = corpus[args.name], args.dir
    if crate.exists() and any(crate.iterdir()):
        raise JudgeError(f"{crate} is not empty")
    source = download(subject["crate"], subject["version"])
    shutil.copytree(
        source,
        crate,
        dirs_exist_ok=True,
        copy_function=shutil.copy,
        ignore=shutil.ignore_patterns(".cargo-ok", "Cargo.toml.orig"),
    )
    manifest, features = crate / "Cargo.toml", subject.get("features", [])
    text = "".join(t for t in re.split(r"(?m)^(?=\[)", manifest.read_text()) if keeps_table(t, crate, args.bare))
    for name, version in subject.get("pin", {}).items():
        text = re.sub(rf'(dependencies\.{name}\]\nversion = )".*"', rf'\1"={version}"', text)
    manifest.write_text(f"{text}\n[package.metadata.judge]\nfeatures = {json.dumps(features)}\n\n[workspace]\n")
    if args.bare:
        for folder in ("tests", "benches", "examples"):
            shutil.rmtree(crate / folder, ignore_errors=True)
        for path in sorted(crate.rglob("*.rs")):
            if path.exists():
                strip_tests(path)
    print(f"{subject['crate']} {subject['version']} in {crate}; features: {','.join(features) or '(default)'}")
    return 0


# ---- cover ----


class Region(NamedTuple):
    file: str
    line: int
    column: int
    end_line: int
    end_column: int


def llvm_bin(crate: Path) -> Path:
    """Find the directory of the LLVM tools that can read what the crate's rustc writes."""
    major = run("rustc", "-vV", cwd=crate).partition("LLVM version: ")[2].partition(".")[0]
    bundled = Path(run("rustc", "--print", "target-libdir", cwd=crate).strip()).parent / "bin"
    for place in (str(bundled), os.environ.get("LLVM_BIN"), *os.get_exec_path()):
        if place and all(shutil.which(tool, path=place) for tool in ("llvm-cov", "llvm-profdata")):
            if f"version {major}." in run(Path(place, "llvm-cov"), "--version"):
                return Path(place)
    raise JudgeError(
        f"llvm-cov and llvm-profdata {major} not found. Run `rustup component add llvm-tools`, or\n"
        f"`micromamba create -p DIR -c conda-forge llvm-tools={major}` and set LLVM_BIN=DIR/bin."
    )


def bodies(llvm: Path, binary: Path, profile: Path, crate: Path) -> Iterator[list[tuple[Region, int]]]:
    """Yield, for each function instance in `binary`, its regions in `crate` with their counts."""
    try:
        report = run(llvm / "llvm-cov", "export", "--skip-expansions", "--instr-profile", profile, binary)
    except JudgeError as error:
        if "no coverage data found" in str(error):  # a target without any function
            return
        raise
    for function in json.loads(report)["data"][0]["functions"]:
        files = [os.path.relpath(name, crate) for name in function["filenames"]]
        body = [(Region(files[r[5]], *r[:4]), r[4]) for r in function["regions"] if r[7] == 0]
        if body := [(region, count) for region, count in body if not region.file.startswith("..")]:
            yield body


def run_tests(command: list[str], crate: Path, env: dict[str, str], timeout: float) -> tuple[str, bool]:
    """Return the output of the tests and whether all passed; leave no test running."""
    with subprocess.Popen(
        command,
        cwd=crate,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        process_group=0,
    ) as child:
        try:
            return child.communicate(timeout=timeout)[0], child.returncode == 0
        except (subprocess.TimeoutExpired, KeyboardInterrupt) as stop:
            os.killpg(child.pid, signal.SIGKILL)
            raise JudgeError(f"the tests were stopped unfinished: {stop!r}") from None


def ratio(everything: set[Any], covered: set[Any]) -> Json:
    hit, total = len(everything & covered), len(everything)
    return {"covered": hit, "total": total, "percent": round(100 * hit / total, 2) if total else 0.0}


def figures(regions: set[Region], entries: set[Region], ran: set[Region]) -> Json:
    def lines(some: set[Region]) -> set[tuple[str, int]]:
        return {(r.file, line) for r in some for line in range(r.line, r.end_line + 1)}

    return {
        "regions": ratio(regions, ran),
        "lines": ratio(lines(regions), lines(regions & ran)),
        "functions": ratio(entries & regions, ran),
    }


def cover(args: argparse.Namespace) -> int:
    crate = args.dir.resolve()
    package, target = package_of(crate)
    llvm, features = llvm_bin(crate), feature_flag(package, args.features)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        env = os.environ | {
            "CARGO_TARGET_DIR": str(target / "judge"),
            "CARGO_ENCODED_RUSTFLAGS": "-Cinstrument-coverage\x1f-Copt-level=0\x1f--cap-lints=warn",
            "CARGO_PROFILE_DEV_DEBUG": "0",
            "CARGO_INCREMENTAL": "0",
            "LLVM_PROFILE_FILE": str(scratch / "build-%m.ignored"),  # build scripts and macros
        }

        # The denominator: object files of the non-test targets, which no linker has pruned.
        objects: list[Path] = []
        for unit in package["targets"]:
            if unit["kind"][0] not in ("test", "bench", "example", "custom-build"):
                objects.append(scratch / f"{len(objects)}.o")
                which = f"--bin={unit['name']}" if unit["kind"] == ["bin"] else "--lib"
                try:
                    run(
                        "cargo",
                        "rustc",
                        which,
                        features,
                        "--",
                        f"--emit=obj={objects[-1]}",
                        "-Ccodegen-units=1",
                        cwd=crate,
                        env=env,
                    )
                except JudgeError as error:
                    if "requires the features" not in str(error):
                        raise
                    objects.pop()

        # The numerator: whatever any executable of the test build ran.
        test = ["cargo", "test", "--tests", features]
        built = run(*test, "--no-run", "--message-format=json-render-diagnostics", cwd=crate, env=env)
        messages = [json.loads(line) for line in built.splitlines() if line.startswith("{")]
        executables = [Path(m["executable"]) for m in messages if m.get("executable")]
        env["LLVM_PROFILE_FILE"] = str(scratch / "test-%4m.profraw")
        skips = [f"--skip={text}" for text in args.skip]
        output, passed = run_tests([*offline(), *test, "--no-fail-fast", "--", *skips], crate, env, args.timeout)

        # The denominator is read with an empty profile: llvm-cov drops functions that mismatch a real one.
        nothing, empty, profile = scratch / "nothing", scratch / "empty.profdata", scratch / "tests.profdata"
        nothing.touch()
        run(llvm / "llvm-profdata", "merge", "-o", empty, nothing)
        run(llvm / "llvm-profdata", "merge", "-sparse", "-o", profile, nothing, *scratch.glob("*.profraw"))
        shipped = [[region for region, _ in body] for o in objects for body in bodies(llvm, o, empty, crate)]
        ran = {region for e in executables for body in bodies(llvm, e, profile, crate) for region, n in body if n}

    regions = {r for body in shipped for r in body if not (crate / r.file).is_relative_to(target)}
    entries = {body[0] for body in shipped}
    result = figures(regions, entries, ran)
    totals = re.findall(r"(?m)^test result: \S+ (\d+) passed; (\d+) failed; (\d+) ignored", output)
    tests = {key: sum(int(row[i]) for row in totals) for i, key in enumerate(("passed", "failed", "ignored"))}
    if not passed:
        print(output[-6000:], file=sys.stderr)
    if args.json:
        names = sorted({r.file for r in regions})
        files = {name: figures({r for r in regions if r.file == name}, entries, ran) for name in names}
        print(json.dumps(result | {"tests": tests, "ok": passed, "files": files}, indent=1))
    else:
        for key, value in result.items():
            print(f"{key:<10}{value['percent']:6.2f}%  {value['covered']}/{value['total']}")
        print("tests    ", ", ".join(f"{n} {key}" for key, n in tests.items()) + ("" if passed else "  FAILED"))
    return 0 if passed else 1


# ---- mutants ----


def mutants(args: argparse.Namespace) -> int:
    if not shutil.which("cargo-mutants"):
        raise JudgeError("cargo-mutants is not on PATH. Run `cargo install --locked cargo-mutants`.")
    crate = args.dir.resolve()
    features = feature_flag(package_of(crate)[0], args.features)
    command = ["cargo", "mutants", "--no-config", "--no-shuffle", "--colors=never", features]
    names = run(*command, "--list", "--line-col=true", cwd=crate).splitlines()
    if not names:
        raise JudgeError("cargo-mutants finds nothing to mutate")
    if 0 < args.sample < len(names):
        for i in range(args.sample):
            chosen = names[(2 * i + 1) * len(names) // (2 * args.sample)]
            command.append("--re=^" + re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", chosen) + "$")
    with tempfile.TemporaryDirectory() as scratch:
        command += ["--cargo-arg=--tests", "--cap-lints=true", "--build-timeout=300", f"--output={scratch}"]
        env = {key: value for key, value in os.environ.items() if key != "CARGO_TARGET_DIR"}
        run("cargo", "test", "--tests", "--no-run", features, cwd=crate, env=env | {"RUSTFLAGS": "--cap-lints=warn"})
        done = subprocess.run([*offline(), *command], cwd=crate, env=env, stdout=sys.stderr)
        if done.returncode == 4:  # the unmutated crate fails
            return 1
        if done.returncode not in (0, 2, 3):  # 2 and 3: some were missed, or timed out
            raise JudgeError(f"cargo-mutants exited with status {done.returncode}")
        outcomes = json.loads(Path(scratch, "mutants.out", "outcomes.json").read_text())
    result = {key: outcomes[key] for key in ("caught", "missed", "timeout", "unviable")}
    killed = result["caught"] + result["timeout"]
    result |= {"available": len(names), "score": round(100 * killed / max(1, killed + result["missed"]), 2)}
    print(json.dumps(result) if args.json else ", ".join(f"{key} {value}" for key, value in result.items()) + "%")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    sub = {action: commands.add_parser(action.__name__) for action in (fetch, cover, mutants)}
    sub[fetch].add_argument("name")
    for action, command in sub.items():
        command.set_defaults(action=action)
        command.add_argument("dir", type=Path)
    sub[fetch].add_argument("--corpus", type=Path, default=Path(__file__).with_name("rust.toml"))
    sub[fetch].add_argument("--bare", action="store_true")
    for action in (cover, mutants):
        sub[action].add_argument("--features")
        sub[action].add_argument("--json", action="store_true")
    sub[cover].add_argument("--timeout", type=float, default=900, help="for the test run (default: 900)")
    sub[cover].add_argument("--skip", action="append", default=[])
    sub[mutants].add_argument("--sample", type=int, default=0)
    args = parser.parse_args()
    try:
        return int(args.action(args))
    except (JudgeError, OSError, tomllib.TOMLDecodeError) as error:
        print(f"judge: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
