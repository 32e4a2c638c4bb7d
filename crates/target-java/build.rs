//! Lists the Java sources, which travel inside testwright as text. No JDK is needed for that.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=java");
    let mut names = Vec::new();
    for package in fs::read_dir("java/testwright")? {
        for file in fs::read_dir(package?.path())? {
            names.push(file?.path());
        }
    }
    names.sort();
    let entry = |path: &PathBuf| {
        let name = path.strip_prefix("java").unwrap_or(path);
        format!(
            "({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))),\n"
        )
    };
    let list = format!("&[{}]", names.iter().map(entry).collect::<String>());
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("sources.rs"), list)
}
