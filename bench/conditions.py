"""Builds a project's whole suite, and runs it as another machine would on another day."""

import json
import os
import random
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from go_table import WITHOUT_NETWORK
from judge import JudgeError, run
from suite import messages

TIMEOUT_SECONDS = 120
YEAR_SECONDS = 365 * 24 * 3600
# A variable with the value None is removed.
VARIABLES: dict[str, tuple[str | None, ...]] = {
    "TZ": (None, "UTC", "Pacific/Kiritimati", "America/St_Johns", "Europe/Berlin", "Asia/Kathmandu"),
    "LANG": (None, "C", "de_DE.UTF-8", "tr_TR.UTF-8"),
    "LC_ALL": (None, "C.UTF-8"),
    "USER": (None, "builder", "ada"),
    "TERM": (None, "dumb", "xterm-256color"),
    "COLORTERM": (None, "truecolor"),
    "COLUMNS": (None, "40", "200"),
    "NO_COLOR": (None, "1"),
    "CI": (None, "true"),
    "RUST_BACKTRACE": (None, "1"),
    "RUST_LOG": (None, "debug"),
    "XDG_CONFIG_HOME": (None, "/etc/xdg"),
}
FAILED = re.compile(r"(?m)^(?:test (\S+) .*\.\.\. FAILED|--- FAIL: (\S+))")
FINISHED = re.compile(r"(?m)^(test result: |FAIL$)")
UNFINISHED = "(it did not finish)"

# Go asks the kernel for the time, so faketime cannot reach it. These move the clock in a copy of its library.
GO_READING = "\tsec, nsec, mono := runtimeNow()\n"
GO_SHIFT = """
var shift = func() (seconds int64) {
	text, _ := syscall.Getenv("LATER_SECONDS")
	for _, digit := range text {
		seconds = 10*seconds + int64(digit-'0')
	}
	return
}()
"""


@dataclass(frozen=True)
class Binary:
    name: str
    path: Path
    folder: Path
    is_go: bool


def build(project: Path, cache: Path) -> list[Binary]:
    """Return the programs that hold the project's tests, without those in its documentation."""
    cache.mkdir(parents=True, exist_ok=True)
    return build_go(project, cache) if (project / "go.mod").exists() else build_rust(project, cache)


def build_rust(project: Path, cache: Path) -> list[Binary]:
    command = ["cargo", "test", "--tests", "--no-run", "--message-format=json-render-diagnostics"]
    variables = os.environ | {"CARGO_TARGET_DIR": str(cache), "CARGO_PROFILE_DEV_DEBUG": "0", "CARGO_INCREMENTAL": "0"}
    done = subprocess.run(command, cwd=project, env=variables, capture_output=True, text=True)
    if done.returncode:
        raise JudgeError(done.stderr[-3000:])
    built = (message for message in messages(done) if message.get("executable") and message["profile"]["test"])
    return [Binary(it["target"]["name"], Path(it["executable"]), project, is_go=False) for it in built]


def build_go(project: Path, cache: Path) -> list[Binary]:
    source = Path(run("go", "env", "GOROOT", cwd=project).strip()) / "src/time/time.go"
    text = source.read_text()
    if GO_READING not in text:
        raise JudgeError(f"the clock of this Go is not read as expected in {source}")
    text = text.replace(GO_READING, GO_READING + "\tsec += shift\n").replace("import (", 'import (\n\t"syscall"', 1)
    (cache / "time.go").write_text(text + GO_SHIFT)
    (cache / "overlay.json").write_text(json.dumps({"Replace": {str(source): str(cache / "time.go")}}))
    with_tests = "{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}} {{.Dir}}{{end}}"
    binaries = []
    for line in run("go", "list", "-f", with_tests, "./...", cwd=project).splitlines():
        name, folder = line.split(" ", 1)
        path = cache / f"{name.replace('/', '-')}.test"
        # As in `go test`, a complaint of vet fails the build.
        run("go", "test", "-c", f"-overlay={cache / 'overlay.json'}", "-o", path, name, cwd=project)
        binaries.append(Binary(name, path, Path(folder), is_go=True))
    return binaries


def failures(binaries: list[Binary], seed: int) -> dict[str, str]:
    """Return the output for each test that fails. Seed 0 leaves the order and the surroundings as they are."""
    failed: dict[str, str] = {}
    for binary in binaries:
        with tempfile.TemporaryDirectory() as scratch:
            done = run_once(binary, seed, Path(scratch))
        if done.returncode:
            names = ["".join(groups) for groups in FAILED.findall(done.stdout)]
            names += [] if names and FINISHED.search(done.stdout) else [UNFINISHED]
            failed |= {f"{binary.name} {name}": f"seed {seed}: {done.stdout[-3000:]}" for name in names}
    return failed


def run_once(binary: Binary, seed: int, scratch: Path) -> subprocess.CompletedProcess[str]:
    chance = random.Random(seed)
    variables: dict[str, str | None] = {**os.environ, "CARGO_MANIFEST_DIR": str(binary.folder)}
    command = [str(binary.path), *(["-test.paniconexit0"] if binary.is_go else [])]
    if seed:
        variables |= {name: chance.choice(values) for name, values in VARIABLES.items()}
        variables |= {"HOME": str(scratch), "TMPDIR": str(scratch)}
        threads, later = chance.choice((1, 2, 4, 16)), chance.randrange(8 * YEAR_SECONDS)
        # Every other run starts in the last second of a day in UTC.
        later += (86_399 - (int(time.time()) + later) % 86_400) * (seed % 2)
        if binary.is_go:
            variables |= {"GOMAXPROCS": str(threads), "LATER_SECONDS": str(later)}
            command += [f"-test.shuffle={seed}", f"-test.count={1 + seed % 2}"]
        else:
            # libtest shuffles only if it believes that it is on nightly.
            variables["RUSTC_BOOTSTRAP"] = "1"
            command = ["faketime", "-m", "--exclude-monotonic", "-f", f"+{later}", *command, "-Zunstable-options"]
            command += [f"--shuffle-seed={seed}", f"--test-threads={threads}"]
        cores = sorted(os.sched_getaffinity(0))
        command = ["taskset", "-c", ",".join(map(str, cores[: 1 + seed % len(cores)])), *command]
    return subprocess.run(
        [*WITHOUT_NETWORK, "timeout", "--verbose", str(TIMEOUT_SECONDS), *command],
        cwd=binary.folder,
        env={name: value for name, value in variables.items() if value is not None},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
