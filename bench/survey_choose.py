#!/usr/bin/env python3
"""Chooses the subjects of the survey, without running testwright, and prints survey.toml.

Libraries are ranked by how many of twelve well-known programs of their language depend on them, and then by the
SHA-256 of their name. Each is taken at the newest version that one of the programs uses, unless it

- is a subject of another benchmark, a procedural macro, or made for another platform;
- has fewer than 300 or more than 5,000 lines of source, which keeps the survey near an hour;
- cannot be downloaded, or has tests that do not build as published.

The first 40 crates and 20 modules are the survey. The next 7 and 3 are kept for a single run at the end.
"""

import hashlib
import json
import os
import re
import tempfile
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import conditions
import measure
import published
from judge import Json, JudgeError, download, run

RUST_PROGRAMS = """bat@0.26.1 bottom@0.15.0 du-dust@1.2.7 eza@0.23.5 fd-find@10.5.0 git-delta@0.20.1 hyperfine@1.20.0
just@1.59.0 mdbook@0.5.4 ripgrep@15.2.0 starship@1.27.0 tokei@15.0.0""".split()
GO_PROGRAMS = """github.com/caddyserver/caddy/v2@v2.11.9 github.com/cli/cli/v2@v2.105.0
github.com/docker/compose/v2@v2.40.3 github.com/gohugoio/hugo@v0.172.2 github.com/golangci/golangci-lint/v2@v2.16.0
github.com/goreleaser/goreleaser/v2@v2.18.2 github.com/junegunn/fzf@v0.65.2 github.com/prometheus/prometheus@v0.316.0
github.com/rclone/rclone@v1.76.1 github.com/traefik/traefik/v3@v3.8.3 helm.sh/helm/v3@v3.22.2
k8s.io/kubernetes@v1.37.3""".split()
OTHER_PLATFORMS = re.compile(
    r"windows|winapi|win(con|io)|mousetrap|wasi|wasm|^wit-|js-sys|efi$|hermit|redox|android|haiku"
)
LINES = range(300, 5001)
COUNTS = {"crate": (40, 7), "module": (20, 3)}


def locked_crates(program: str) -> Iterator[tuple[str, str]]:
    run("cargo", "info", program, cwd=Path(tempfile.gettempdir()))
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    lock = next(home.glob(f"registry/src/*/{program.replace('@', '-')}/Cargo.lock"))
    yield from ((it["name"], it["version"]) for it in tomllib.loads(lock.read_text())["package"] if "source" in it)


def required_modules(program: str) -> Iterator[tuple[str, str]]:
    outside = Path(tempfile.gettempdir())
    manifest = json.loads(run("go", "list", "-m", "-json", program, cwd=outside))["GoMod"]
    required = json.loads(run("go", "mod", "edit", "-json", manifest, cwd=outside))["Require"]
    yield from ((it["Path"], it["Version"]) for it in required)


def ranked(kind: str, programs: Iterable[Iterator[tuple[str, str]]]) -> Iterator[Json]:
    versions = defaultdict(list)
    for dependencies in programs:
        for name, version in dict(sorted(dependencies, key=lambda it: numbers(it[1]))).items():
            versions[name].append(version)
    for name in sorted(versions, key=lambda it: (-len(versions[it]), hashlib.sha256(it.encode()).digest())):
        yield {kind: name, "version": max(versions[name], key=numbers), "programs": len(versions[name])}


def numbers(version: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", version)]


def other_subjects() -> set[str]:
    files = (Path(__file__).with_name(f"{name}.toml") for name in ("rust", "laws", "faults", "go"))
    return {it.get("crate") or it["module"] for file in files for it in tomllib.loads(file.read_text()).values()}


def obstacle(subject: Json, work: Path) -> str | None:
    name = subject.get("crate") or subject["module"]
    if name in other_subjects() or OTHER_PLATFORMS.search(name):
        return "another benchmark's, or another platform's"
    try:
        if "crate" in subject:
            source = download(name, subject["version"])
            if tomllib.loads((source / "Cargo.toml").read_text()).get("lib", {}).get("proc-macro"):
                return "a procedural macro"
            files = list(source.glob("src/**/*.rs"))
        else:
            source = published.go_download(name, subject["version"])
            files = [file for file in source.rglob("*.go") if not file.name.endswith("_test.go")]
        if (lines := sum(file.read_bytes().count(b"\n") for file in files)) not in LINES:
            return f"{lines} lines"
        conditions.build(published.lay(subject, work / "judged" / short(name)), work / "judged-builds")
    except JudgeError as error:
        return f"it does not build: {str(error).strip().splitlines()[-1]}"
    return None


def short(name: str) -> str:
    return "-".join(name.split("/")[-3:][name.count("/") >= 2 :]).replace(".", "-")


def main() -> int:
    work = measure.argument_parser(__doc__).parse_args().work / "survey"
    print("# The subjects of survey.py, as survey_choose.py chose them.", flush=True)
    rankings = {
        "module": ranked("module", map(required_modules, GO_PROGRAMS)),
        "crate": ranked("crate", map(locked_crates, RUST_PROGRAMS)),
    }
    for kind, ranking in rankings.items():
        (first, further), taken = COUNTS[kind], 0
        for subject in ranking:
            if why := obstacle(subject, work):
                measure.progress(f"not {subject[kind]}: {why}")
                continue
            taken += 1
            fields = subject | ({"further": True} if taken > first else {})
            print(
                f"{short(subject[kind])} = {{ {', '.join(f'{k} = {json.dumps(v)}' for k, v in fields.items())} }}",
                flush=True,
            )
            if taken == first + further:
                break
    return 0


if __name__ == "__main__":
    measure.exit_with(main)
