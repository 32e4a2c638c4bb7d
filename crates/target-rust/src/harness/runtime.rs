//! The embedded runtime, and how it is compiled and linked.

use std::path::PathBuf;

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
    let library = library(unit);
    if library.is_file() {
        return Ok(());
    }
    for (name, text) in SOURCES {
        files::write(&library.with_file_name(name), text)?;
    }
    let partial = library.with_extension("partial");
    let mut command = unit.rustc();
    command.arg(library.with_file_name("lib.rs")).args(["--crate-name", CRATE_NAME]);
    command.args(["--crate-type=rlib", "--edition=2021", "--cap-lints=allow", "-Copt-level=2"]);
    // One object file, so that the linker has every wrapper once it has seen `serve`.
    command.args(["-Ccodegen-units=1", "-Cembed-bitcode=yes", "-o"]).arg(&partial);
    tool::stdout(command, |errors| {
        Error::Unsupported(format!(
            "this toolchain cannot compile the harness's runtime:\n{errors}"
        ))
    })?;
    std::fs::rename(&partial, &library).map_err(Error::io("write", &library))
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
    "surroundings.rs",
    "system.rs",
    "view.rs",
    "world.rs"
);
