"""Lays out a published crate or Go module as a project of its own, with its tests."""

import json
import shutil
import stat
import sys
import tempfile
from pathlib import Path

import judge
from judge import Json, run


def lay(subject: Json, folder: Path) -> Path:
    """Return `folder` with a fresh copy of the `crate` or `module`, whose dependencies are downloaded."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    if "module" in subject:
        shutil.copytree(go_download(subject["module"], subject["version"]), folder)
        for path in (folder, *folder.rglob("*")):
            path.chmod(path.stat().st_mode | stat.S_IWUSR)
        if (folder / "go.mod").exists():
            run("go", "mod", "download", cwd=folder)
        return folder
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as corpus:
        print(f'it = {{ crate = "{subject["crate"]}", version = "{subject["version"]}" }}', file=corpus, flush=True)
        run(sys.executable, judge.__file__, "fetch", "it", folder, f"--corpus={corpus.name}")
    # The newest dependencies are the same for many subjects, and so are built once.
    (folder / "Cargo.lock").unlink(missing_ok=True)
    run("cargo", "fetch", cwd=folder)
    return folder


def go_download(module: str, version: str) -> Path:
    outside = Path(tempfile.gettempdir())
    return Path(json.loads(run("go", "mod", "download", "-json", f"{module}@{version}", cwd=outside))["Dir"])
