//! The languages that testwright knows, and how their projects and files are told apart.
//!
//! It links no target, so that a front end can use it. This crate is internal to testwright and has
//! no stable API.

use std::path::Path;

use serde::{Deserialize, Serialize};

/// The platform stores these names, and its JSON shows them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Rust,
    Go,
    Java,
}

/// What can be said of a language without its toolchain.
pub struct Facts {
    pub name: &'static str,
    /// Of its source files.
    pub extension: &'static str,
    /// The files that mark a package or a module.
    pub manifests: &'static [&'static str],
    /// The files that only gather several of those.
    pub workspaces: &'static [&'static str],
    /// A glob for the files that may hold tests.
    pub test_files: &'static str,
    /// A POSIX extended regular expression for the first line of a test.
    pub test_start: &'static str,
    /// Parts of the paths at which the toolchain keeps the sources of dependencies.
    pub foreign_folders: &'static [&'static str],
    /// How the statements start that panic on purpose.
    pub raising: &'static [&'static str],
    /// What code says to learn the width of a pointer, the size of a type or a feature of the processor.
    pub about_the_processor: &'static [&'static str],
}

const RUST: Facts = Facts {
    name: "Rust",
    extension: "rs",
    manifests: &["Cargo.toml"],
    workspaces: &[],
    test_files: "*.rs",
    test_start: r"^[[:space:]]*#\[([a-z_]+::)*(test|rstest|test_case|quickcheck)[](]",
    foreign_folders: &["/.cargo/registry/", "/.cargo/git/", "/lib/rustlib/"],
    raising: &["panic!(", "assert!(", "assert_eq!(", "assert_ne!("],
    about_the_processor: &[
        "size_of::",
        "size_of_val(",
        "align_of::",
        "size::BITS",
        "_feature_detected!",
        "cfg!(target_",
    ],
};

const GO: Facts = Facts {
    name: "Go",
    extension: "go",
    manifests: &["go.mod"],
    workspaces: &["go.work"],
    test_files: "*_test.go",
    test_start: r"^func (Test|Fuzz)[^(]*\(.*\.[TF]\)",
    foreign_folders: &["/go/pkg/mod/"],
    raising: &["panic("],
    about_the_processor: &[
        "unsafe.Sizeof(",
        "unsafe.Alignof(",
        "unsafe.Offsetof(",
        ".UintSize",
        ".IntSize",
        "cpu.X86",
    ],
};

const JAVA: Facts = Facts {
    name: "Java",
    extension: "java",
    manifests: &["pom.xml", "build.gradle", "build.gradle.kts"],
    workspaces: &["settings.gradle", "settings.gradle.kts"],
    test_files: "*.java",
    test_start: r"^[[:space:]]*@(Test|ParameterizedTest|RepeatedTest)([^[:alnum:]]|$)",
    foreign_folders: &["/.m2/repository/", "/.gradle/caches/"],
    // An exception that is thrown on purpose is a call's error, and no panic.
    raising: &[],
    about_the_processor: &["nativeOrder("],
};

impl Language {
    /// In a folder with several manifests, the earlier language wins.
    pub const ALL: [Self; 3] = [Self::Rust, Self::Go, Self::Java];

    pub fn facts(self) -> &'static Facts {
        match self {
            Self::Rust => &RUST,
            Self::Go => &GO,
            Self::Java => &JAVA,
        }
    }

    pub fn name(self) -> &'static str {
        self.facts().name
    }

    /// As JSON, the database and a Markdown code block name it.
    pub fn key(self) -> String {
        self.name().to_lowercase()
    }

    /// That of a source file.
    pub fn of(file: &Path) -> Option<Self> {
        let extension = file.extension()?;
        Self::ALL.into_iter().find(|language| extension == language.facts().extension)
    }

    /// That of a manifest in this very folder.
    pub fn of_folder(folder: &Path) -> Option<Self> {
        Self::ALL.into_iter().find(|language| {
            let Facts { manifests, workspaces, .. } = *language.facts();
            manifests.iter().chain(workspaces).any(|name| folder.join(name).is_file())
        })
    }

    /// That of the manifest which the path names, or else of the nearest one at or above it.
    /// Without any it is Rust, whose toolchain then says what is missing.
    pub fn of_project(path: &Path) -> Self {
        let path = path.canonicalize().unwrap_or(path.to_owned());
        let is_named = |it: &Self| it.facts().manifests.iter().any(|name| path.ends_with(name));
        let named = Self::ALL.into_iter().find(is_named);
        named.or_else(|| path.ancestors().find_map(Self::of_folder)).unwrap_or(Self::Rust)
    }

    /// The nearest folder above the file that has a manifest.
    pub fn package_folder(self, file: &Path) -> Option<&Path> {
        let manifests = self.facts().manifests;
        file.ancestors().skip(1).find(|it| manifests.iter().any(|name| it.join(name).is_file()))
    }
}

/// Whether the file belongs to a dependency. One in any language may bring files in another.
pub fn is_foreign(file: &Path) -> bool {
    let mut folders = Language::ALL.into_iter().flat_map(|it| it.facts().foreign_folders);
    folders.any(|folder| file.to_string_lossy().contains(folder))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn the_nearest_manifest_decides_unless_the_path_names_one() {
        let top = tempfile::tempdir().unwrap();
        let at = |path: &str| top.path().join(path);
        fs::create_dir_all(at("tools/inner")).unwrap();
        for file in ["Cargo.toml", "go.mod", "tools/go.work"] {
            fs::write(at(file), "").unwrap();
        }
        let found = ["", "go.mod", "tools/inner"].map(|path| Language::of_project(&at(path)));
        assert_eq!(found, [Language::Rust, Language::Go, Language::Go]);
        assert_eq!(Language::Go.package_folder(&at("tools/inner/a.go")), Some(top.path()));
    }
}
