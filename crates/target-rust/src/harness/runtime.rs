//! The embedded runtime, and how it is compiled and linked.

use std::path::{Path, PathBuf};

use crate::Error;
use crate::project::{Unit, files, tool};

pub const CRATE_NAME: &str = "testwright_runtime";

/// The C functions that the runtime stands in for.
pub const WRAPPED: &[&str] = &[
    "__llvm_profile_initialize",
    "bcmp",
    "calloc",
    "clock_gettime",
    "clock_nanosleep",
    "dlsym",
    "epoll_wait",
    "exit",
    "getcwd",
    "getenv",
    "geteuid",
    "gethostname",
    "getrandom",
    "getuid",
    "isatty",
    "malloc",
    "memcmp",
    "nanosleep",
    "posix_memalign",
    "pthread_create",
    "pthread_join",
    "read",
    "realloc",
    "sched_getaffinity",
    "syscall",
];

/// Where the runtime's rlib is, or will be. It depends only on the toolchain.
pub fn library(unit: &Unit) -> PathBuf {
    let texts = SOURCES.iter().map(|(_, text)| *text);
    let key = files::digest(texts.chain([unit.toolchain().version.as_str()]));
    unit.shared_cache().join("runtimes").join(key).join(format!("lib{CRATE_NAME}.rlib"))
}

/// Compiles the rlib unless it is there.
pub fn compile(unit: &Unit) -> Result<(), Error> {
    let (library, texts) = (library(unit), SOURCES.iter().map(|(_, text)| *text));
    let inputs = Vec::from_iter(texts.chain(FLAGS));
    unit.made_once(&library, &inputs, || compile_to(unit, &library))
}

/// It is one object file, so that the linker has every wrapper once it has seen `serve`.
const FLAGS: [&str; 6] = [
    "--crate-type=rlib",
    "--edition=2021",
    "--cap-lints=allow",
    "-Copt-level=2",
    "-Ccodegen-units=1",
    "-Cembed-bitcode=yes",
];

fn compile_to(unit: &Unit, library: &Path) -> Result<(), Error> {
    for (name, text) in SOURCES {
        files::write(&library.with_file_name(name), text)?;
    }
    let partial = library.with_extension("partial");
    let mut command = unit.rustc();
    command.arg(library.with_file_name("lib.rs")).args(["--crate-name", CRATE_NAME]);
    let folder = library.with_file_name("");
    command.arg(format!("--remap-path-prefix={}=/testwright-runtime/", folder.display()));
    command.args(FLAGS).arg("-o").arg(&partial);
    tool::stdout(command, |errors| {
        Error::Unsupported(format!(
            "this toolchain cannot compile the harness's runtime:\n{errors}"
        ))
    })?;
    std::fs::rename(&partial, library).map_err(Error::io("write", library))
}

macro_rules! embedded {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../runtime/", $name)))),*]
    };
}

const SOURCES: &[(&str, &str)] = embedded!(
    "arena.rs",
    "comparisons.rs",
    "conventions.rs",
    "counters.rs",
    "digest.rs",
    "frame.rs",
    "guards.rs",
    "interpreter.rs",
    "lib.rs",
    "machine.rs",
    "memory.rs",
    "mutants.rs",
    "novelty.rs",
    "protocol.rs",
    "scalar.rs",
    "sieve.rs",
    "surroundings.rs",
    "system.rs",
    "unhook.rs",
    "view.rs",
    "world.rs"
);
