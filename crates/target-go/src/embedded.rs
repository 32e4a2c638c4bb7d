//! The Go sources that travel inside testwright, each with its path below `go/`.

macro_rules! embed {
    ($($path:literal,)*) => { &[$(($path, include_str!(concat!("../go/", $path)))),*] };
}

pub const HARNESS: &[(&str, &str)] = embed![
    "harness/ambient.go",
    "harness/blame.go",
    "harness/borrowed.go",
    "harness/environment.go",
    "harness/machine.go",
    "harness/feedback.go",
    "harness/files.go",
    "harness/goroutines.go",
    "harness/interpret.go",
    "harness/mocks.go",
    "harness/mutants.go",
    "harness/protocol.go",
    "harness/serve.go",
    "harness/state.go",
    "harness/subject.go",
    "harness/view.go",
    "harness/whole.go",
    "harness/wire.go",
];

pub const PROBE: &str = include_str!("../go/probe/probe.go");

pub const GRAPH: &[(&str, &str)] = embed![
    "graph/effects.go",
    "graph/main.go",
    "graph/program.go",
    "graph/replies.go",
    "graph/sites.go",
];

pub const TOOL: &[(&str, &str)] = embed![
    "tool/ambient.go",
    "tool/adopt.go",
    "tool/answers.go",
    "tool/blocks.go",
    "tool/builder.go",
    "tool/calls.go",
    "tool/catalog.go",
    "tool/comparisons.go",
    "tool/constraints.go",
    "tool/consult.go",
    "tool/consult_literals.go",
    "tool/consult_printing.go",
    "tool/consult_reading.go",
    "tool/consult_recipes.go",
    "tool/consult_sheets.go",
    "tool/consult_vetting.go",
    "tool/decoded.go",
    "tool/dictionary.go",
    "tool/documents.go",
    "tool/doubles.go",
    "tool/effects.go",
    "tool/environment.go",
    "tool/foreign.go",
    "tool/generics.go",
    "tool/handlers.go",
    "tool/helpers.go",
    "tool/instrument.go",
    "tool/interfaces.go",
    "tool/items.go",
    "tool/iterators.go",
    "tool/load.go",
    "tool/main.go",
    "tool/mocking/ambient.go",
    "tool/mocking/http.go",
    "tool/mocking/patch.go",
    "tool/mocking/runtime.go",
    "tool/mocks.go",
    "tool/mutants.go",
    "tool/mutants_expressions.go",
    "tool/overlay.go",
    "tool/parse.go",
    "tool/program.go",
    "tool/routes.go",
    "tool/rows.go",
    "tool/seams.go",
    "tool/shapes.go",
    "tool/source.go",
    "tool/spelling.go",
    "tool/standard.go",
    "tool/standard/basic.go",
    "tool/standard/conn.go",
    "tool/standard/context.go",
    "tool/standard/fs.go",
    "tool/standard/hijack.go",
    "tool/standard/http.go",
    "tool/standard/json.go",
    "tool/standard/net.go",
    "tool/standard/regexp.go",
    "tool/standard/samples.go",
    "tool/standard/send.go",
    "tool/standard/sql.go",
    "tool/standard/upstream.go",
    "tool/standard/urfave.go.txt",
    "tool/standard/writer.go",
    "tool/state.go",
    "tool/streams.go",
    "tool/structs.go",
    "tool/stubs.go",
    "tool/supply.go",
    "tool/vet.go",
];

#[cfg(test)]
mod tests {
    use std::path::Path;

    use testwright_target_common::files::entries;

    use super::*;

    #[test]
    fn every_source_is_embedded_and_no_test() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("go");
        let folders = ["graph", "harness", "tool", "tool/mocking", "tool/standard"];
        let files = folders.iter().flat_map(|folder| entries(&root.join(folder)));
        for file in
            files.filter(|file| file.extension().is_some_and(|it| it == "go" || it == "txt"))
        {
            let mut all = HARNESS.iter().chain(TOOL).chain(GRAPH);
            let is_test = file.to_string_lossy().ends_with("_test.go");
            assert_eq!(all.any(|(path, _)| root.join(path) == file), !is_test, "{file:?}");
        }
    }
}
