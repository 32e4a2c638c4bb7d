"""Checks a written suite as its project would: both profiles, rustfmt, clippy, and shuffled repeats."""

import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from judge import Json, package_of
from measure import WITHOUT_NETWORK

THREAD_COUNTS = (1, 2, 4, 8, 16)
TIMEOUT_SECONDS = 900


@dataclass
class Suite:
    crate: Path
    features: Sequence[str]
    # The Rust files that testwright created. Formatting and lints elsewhere are not its doing.
    files: Sequence[Path]

    def problems(self, repeats: int) -> dict[str, str]:
        """Return the output of each check that failed, by the check's name."""
        results = {
            "debug": self.tests(),
            "release": self.tests("--release"),
            "rustfmt": self.rustfmt(),
            "clippy": self.clippy(),
            "repeats": self.shuffled(repeats),
        }
        return {check: output[-3000:] for check, output in results.items() if output is not None}

    def tests(self, *profile: str) -> str | None:
        return failure(self.cargo("test", "--no-fail-fast", *profile))

    def rustfmt(self) -> str | None:
        edition = package_of(self.crate)[0]["edition"]
        return failure(self.run("rustfmt", "--check", "--edition", edition, *self.files))

    def clippy(self) -> str | None:
        done = self.cargo("clippy", "--message-format=json-diagnostic-short")
        lints = [
            message["message"]["rendered"]
            for message in messages(done)
            if message["reason"] == "compiler-message" and any(map(self.is_written, message["message"]["spans"]))
        ]
        return "".join(lints) or failure(done)

    def shuffled(self, repeats: int) -> str | None:
        built = self.cargo("test", "--no-run", "--message-format=json-render-diagnostics")
        binaries = [m["executable"] for m in messages(built) if m.get("executable") and m["profile"]["test"]]
        if built.returncode or not binaries:
            return f"no test binary was built\n{built.stderr}"
        for seed in range(repeats):
            threads = THREAD_COUNTS[seed % len(THREAD_COUNTS)]
            flags = ["-Zunstable-options", f"--shuffle-seed={seed}", f"--test-threads={threads}"]
            for binary in binaries:
                # libtest shuffles only if it believes that it is on nightly.
                done = self.run(binary, *flags, RUSTC_BOOTSTRAP="1", CARGO_MANIFEST_DIR=str(self.crate))
                if (output := failure(done)) is not None:
                    return f"{output}\nwith {' '.join(flags)}"
        return None

    def is_written(self, span: Json) -> bool:
        """Whether a span is in a written file, or comes from a macro that is called there."""
        if (self.crate / span["file_name"]).resolve() in self.files:
            return True
        return bool(span["expansion"]) and self.is_written(span["expansion"]["span"])

    def cargo(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        # Capped, since old subjects deny lints that today's compiler raises in their own code.
        environment = {"CARGO_TARGET_DIR": str(self.crate / "target/suite"), "RUSTFLAGS": "--cap-lints=warn"}
        return self.run("cargo", *arguments, "--tests", "--offline", *self.features, **environment)

    def run(self, *command: str | Path, **environment: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*WITHOUT_NETWORK, "timeout", "--verbose", str(TIMEOUT_SECONDS), *command],
            cwd=self.crate,
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )


def failure(done: subprocess.CompletedProcess[str]) -> str | None:
    return done.stdout + done.stderr if done.returncode else None


def messages(done: subprocess.CompletedProcess[str]) -> Iterator[Json]:
    return (json.loads(line) for line in done.stdout.splitlines() if line.startswith("{"))
