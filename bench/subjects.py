"""Keeps copies of the benchmark's subjects in a work folder, so that their builds are reused."""

import shutil
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

import judge

CORPUS: dict[str, judge.Json] = tomllib.loads(Path(__file__).with_name("rust.toml").read_text())
LAWS_FILE = Path(__file__).with_name("laws.toml")
LAWS_CORPUS: dict[str, judge.Json] = tomllib.loads(LAWS_FILE.read_text())
APPLICATIONS_FILE = Path(__file__).with_name("rust-apps.toml")
APPLICATIONS: dict[str, judge.Json] = tomllib.loads(APPLICATIONS_FILE.read_text())
# Relative to a subject's folder: the report of the last run that table.py made there.
LAST_REPORT = Path("target/report.json")


def prepare(name: str, work: Path, keep_tests: bool = False) -> Path:
    """Return a folder that holds the subject as it was fetched, with the builds of earlier runs."""
    label = f"{name}-with-tests" if keep_tests else name
    original, crate = work / "originals" / label, work / label
    if not original.exists():
        partial = original.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        corpus = [f"--corpus={LAWS_FILE}"] if name in LAWS_CORPUS else []
        # An application may share its name with a library's subject, but not its work folder.
        corpus = [f"--corpus={APPLICATIONS_FILE}"] if work.name == "apps" else corpus
        judge.run(sys.executable, judge.__file__, "fetch", name, partial, *corpus, *([] if keep_tests else ["--bare"]))
        # This also writes the lock file, so that later runs have the same dependencies.
        judge.run("cargo", "fetch", cwd=partial)
        partial.rename(original)
    restore(original, crate)
    (crate / LAST_REPORT).unlink(missing_ok=True)
    return crate


def restore(original: Path, crate: Path) -> None:
    """Make `crate` equal to `original`. Files that are equal already keep their times, and so their builds."""
    crate.mkdir(exist_ok=True)
    for path in sorted(contents(crate), reverse=True):
        if not (original / path).exists():
            (Path.rmdir if (crate / path).is_dir() else Path.unlink)(crate / path)
    for path in sorted(contents(original)):
        source, copy = original / path, crate / path
        if source.is_dir():
            copy.mkdir(exist_ok=True)
        elif not copy.exists() or copy.read_bytes() != source.read_bytes():
            shutil.copyfile(source, copy)


def contents(crate: Path) -> Iterator[Path]:
    """Yield the relative paths of all that is in a crate but its target directory."""
    for entry in crate.iterdir():
        if entry.name != "target":
            yield from (path.relative_to(crate) for path in (entry, *entry.rglob("*")))


def feature_flags(name: str) -> list[str]:
    features = (CORPUS | LAWS_CORPUS)[name]["features"]
    return ["--features", ",".join(features)] if features else []
