"""Lays out the variants of a real fault, and runs tests on them without a network."""

import difflib
import os
import re
import shutil
import subprocess
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import judge
import subjects
from measure import WITHOUT_NETWORK

# Old releases deny lints that today's compiler raises in their own code.
BUILD_ENVIRONMENT = {"RUSTFLAGS": "--cap-lints=allow", "CARGO_PROFILE_DEV_DEBUG": "false", "CARGO_INCREMENTAL": "0"}
TEST_SECONDS = 60


@dataclass
class Fault:
    """An entry of faults.toml."""

    name: str
    crate: str
    faulty: str
    fixed: str
    changelog: str
    file: str
    lines: list[list[int]]
    witness: str
    mend: list[str] | None = None

    def variant(self, kind: str, work: Path) -> Path:
        """Return the `faulty` or the `fixed` release, the fixed one with this fix `undone`, or that `mended`.

        The maintainers' tests are removed, since those of a fix would give its input away.
        """
        if kind == "mended" and not self.mend:
            kind = "fixed"
        crate = work / "faults" / self.name / kind
        if not crate.exists():
            partial = crate.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            release = judge.download(self.crate, self.faulty if kind == "faulty" else self.fixed)
            ignored = shutil.ignore_patterns(".cargo*", "Cargo.lock", "Cargo.toml.orig")
            shutil.copytree(release, partial, copy_function=shutil.copy, ignore=ignored)
            if kind in ("undone", "mended"):
                before = (judge.download(self.crate, self.faulty) / self.file).read_text()
                text = undo(before, (release / self.file).read_text(), self.lines)
                if kind == "mended" and self.mend:
                    text = text.replace(self.mend[0], self.mend[1])
                (partial / self.file).write_text(text)
            strip(partial)
            judge.run("cargo", "fetch", cwd=partial)
            partial.rename(crate)
        return crate

    def fixed_lines(self, work: Path) -> set[int]:
        """Return the lines of the fixed variant's file that the fix added, changed or follows."""
        undone, fixed = ((self.variant(kind, work) / self.file).read_text() for kind in ("undone", "fixed"))
        operations = difflib.SequenceMatcher(None, undone.splitlines(), fixed.splitlines(), False).get_opcodes()
        return {line for tag, _, _, a, b in operations if tag != "equal" for line in range(min(a + 1, b), b + 1)}


def read_faults() -> dict[str, Fault]:
    entries = tomllib.loads(Path(__file__).with_name("faults.toml").read_text())
    return {name: Fault(name, **entry) for name, entry in entries.items()}


def undo(before: str, after: str, ranges: Sequence[Sequence[int]]) -> str:
    """Return `after` without its differences from `before` that touch these ranges of its lines."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    lines = []
    for _, old_start, old_end, start, end in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        touched = any(start < last and first <= max(end, start + 1) for first, last in ranges)
        lines += old[old_start:old_end] if touched else new[start:end]
    return "".join(lines)


def strip(crate: Path) -> None:
    manifest = crate / "Cargo.toml"
    tables = re.split(r"(?m)^(?=\[)", manifest.read_text())
    text = "".join(table for table in tables if judge.keeps_table(table, crate, True))
    manifest.write_text(re.sub(r"(?m)^autotests = false\n", "", text) + "\n[workspace]\n")
    for folder in ("tests", "benches", "examples"):
        shutil.rmtree(crate / folder, ignore_errors=True)
    for path in sorted(crate.rglob("*.rs")):
        if path.exists():
            judge.strip_tests(path)


def failing_tests(crate: Path, files: Mapping[str, str]) -> list[str]:
    """Build `files` as one test crate, whose root is main.rs, and run each test in a process of its own."""
    folder = crate / "tests/trial"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        for name, text in files.items():
            (folder / name).write_text(text)
        command = ["cargo", "test", "--offline", "--no-run", "--test", "trial"]
        built = subprocess.run(command, cwd=crate, env=os.environ | BUILD_ENVIRONMENT, capture_output=True, text=True)
    finally:
        shutil.rmtree(folder)
    if not (executable := re.search(r"Executable .*\((.*)\)", built.stderr)):
        raise judge.JudgeError(f"the tests do not build in {crate}:\n{built.stderr[-3000:]}")
    confined = [*WITHOUT_NETWORK, "timeout", str(TEST_SECONDS), str(crate / executable[1])]

    def fails(*arguments: str) -> bool:
        done = subprocess.run([*confined, *arguments], cwd=crate, stdin=subprocess.DEVNULL, capture_output=True)
        return done.returncode != 0

    if not (tests := re.findall(r"(?m)^(.*): test$", judge.run(*confined, "--list", cwd=crate))):
        raise judge.JudgeError(f"there are no tests to run in {crate}")
    return [test for test in tests if fails("--exact", test)] if fails() else []


def git(repository: Path, *arguments: str) -> None:
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "commit.gpgsign=false"]
    # With fixed dates the same files make the same commit, whose builds testwright then reuses.
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2020-01-01T00:00:00Z")
    judge.run("git", *identity, *arguments, cwd=repository, env=os.environ | dates)


def lay_out(before: Path, after: Path, repository: Path) -> None:
    """Make `repository` hold `before` as its only commit and `after` as its work tree. Its builds stay."""
    shutil.rmtree(repository / ".git", ignore_errors=True)
    subjects.restore(after, repository)
    git(repository, "init", "--quiet")
    git(before, f"--git-dir={repository / '.git'}", "--work-tree=.", "add", "--force", "--", ".", ":(exclude)target")
    git(repository, "commit", "--quiet", "--message", "Before")


def share_runtimes(repository: Path, work: Path) -> None:
    """The harness's runtime is cached by its source and the toolchain, so one build serves all subjects."""
    own, shared = repository / "target/testwright/runtimes", work / "runtimes"
    shared.mkdir(exist_ok=True)
    if not own.exists():
        own.parent.mkdir(parents=True, exist_ok=True)
        own.symlink_to(shared)
