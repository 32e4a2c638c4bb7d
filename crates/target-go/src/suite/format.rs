//! What can be done to a file of Go tests where no toolchain is at hand.

use std::path::{Path, PathBuf};

use testwright_model::target::Change;
use testwright_suite::{Format, Kind, Part, TestFile};

use super::{TEMPLATE_HEADER, split};
use crate::mock;

/// The format of Go's test files.
pub struct Go;

impl Format for Go {
    fn split(&self, text: &str) -> Option<TestFile> {
        split(text)
    }

    fn is_test_file(&self, path: &Path) -> bool {
        path.to_string_lossy().ends_with("_test.go")
    }

    fn is_template(&self, text: &str) -> bool {
        text.starts_with(TEMPLATE_HEADER)
    }

    fn namespace<'a>(&self, file: &'a Path) -> &'a Path {
        file.parent().unwrap_or(file)
    }

    /// An unused import does not compile, so none can stay.
    fn without_unused_imports(&self, rest: &TestFile, whole: &TestFile, _: &TestFile) -> String {
        let uses = |file: &TestFile, name: &str| {
            file.parts.iter().any(|it| it.words.contains(&format!("{name}.")))
        };
        let text = rest.without_imports(|it| uses(whole, &it.name) && !uses(rest, &it.name));
        let Some(file) = split(&text).filter(|_| text != rest.text) else { return text };
        let as_gofmt_would = |part: &Part| match (file.source(part), &part.imports[..]) {
            (block, [only]) if block.ends_with(')') => {
                format!("import {}", text[only.range.clone()].trim())
            }
            (block, _) => block.replace("(\n\n", "(\n").replace("\n\n)", "\n)"),
        };
        file.with_edits(|part| (part.kind == Kind::Import).then(|| as_gofmt_would(part)))
    }

    /// A module's go.mod and go.sum change only for the mocking library.
    fn undeclare(&self, _emptied: &[PathBuf], changes: &mut Vec<Change>) {
        let importers = changes.iter().filter(|change| mock::is_imported_by(&change.after));
        let importers: Vec<_> = importers.map(|change| change.path.clone()).collect();
        changes.retain(|Change { path, .. }| {
            let is_manifest = path.ends_with("go.mod") || path.ends_with("go.sum");
            !is_manifest || importers.iter().any(|file| file.starts_with(path.with_file_name("")))
        });
    }

    fn replaced_by<'a>(&self, support: &'a str) -> Option<&'a str> {
        mock::replaced_by(support)
    }
}

#[cfg(test)]
mod tests {
    use testwright_suite::{CHECKSUMS, without_tests};

    use super::*;

    const PLAIN: &str = "func TestPlain(t *testing.T) {\n\tif got := f(\"errors.New\"); got.errors.x {\n\t\tt.Fail()\n\t}\n}\n";
    const STUBBED: &str = "// Law: x\nfunc TestStubbed(t *testing.T) {\n\tg(stub{}, errors.New(\"\"), yaml.Node{})\n}\n";
    const STUB: [&str; 2] =
        ["type stub struct{}\n", "func (stub) Read() error { return io.EOF }\n"];
    const BLOCK: &str =
        "import (\n\t\"errors\"\n\t\"testing\"\n\n\tyaml \"a.example/yaml.v3\"\n)\n";

    fn file(imports: &str, parts: &[&str]) -> String {
        let checksum = |part: &&str| split(part).unwrap().parts[0].checksum.clone();
        let checksums: String = parts.iter().map(checksum).collect();
        format!(
            "// Header.\n\npackage p\n\n{imports}\n{}\n{CHECKSUMS}{checksums}\n",
            parts.join("\n")
        )
    }

    fn without(name: &str, before: Option<String>) -> Vec<String> {
        let path = PathBuf::from("p/a_generated_test.go");
        let supports = file("import \"io\"\n", &STUB);
        let changes = vec![
            Change { path: path.clone(), before, after: file(BLOCK, &[PLAIN, STUBBED]) },
            Change {
                path: "p/testhelpers_generated_test.go".into(),
                before: None,
                after: supports,
            },
        ];
        let left = without_tests(&Go, changes, &[(path, [name.to_owned()].into())].into()).unwrap();
        left.into_iter().map(|change| change.after).collect()
    }

    #[test]
    fn the_last_test_with_mocks_takes_the_library_along() {
        let change = |path: &str, after: String| Change { path: path.into(), before: None, after };
        let mocking = "func TestMock(t *testing.T) { patch{}.overwrite() }\n";
        let library = format!("import gomonkey {:?}\n", mock::library::MODULE);
        let method = "func (patch) overwrite() { gomonkey.NewPatches() }\n";
        let changes = vec![
            change("m/go.mod", String::new()),
            change("m/p/a_generated_test.go", file("import \"testing\"\n", &[PLAIN, mocking])),
            change("m/p/testmocks_generated_test.go", file(&library, &[method])),
        ];
        let left = |name: &str| {
            let tests = [(changes[1].path.clone(), [name.to_owned()].into())].into();
            without_tests(&Go, changes.clone(), &tests).unwrap().len()
        };
        assert_eq!((left("TestPlain"), left("TestMock")), (3, 1));
    }

    #[test]
    fn a_test_takes_along_what_only_it_needs() {
        let plain = file("import \"testing\"\n", &[PLAIN]);
        assert_eq!(without("TestStubbed", None), [plain.as_str()]);
        assert_eq!(without("TestStubbed", Some(plain)), [""; 0]);
        assert_eq!(
            without("TestPlain", None),
            [file(BLOCK, &[STUBBED]), file("import \"io\"\n", &STUB)]
        );
    }
}
