//! Reads what a test binary prints.

use std::collections::BTreeSet;

const FAILURE: &str = "--- FAIL: ";

/// The tests that failed, subtests included, each with the first line that it logged.
pub fn failures(output: &str) -> Vec<(String, String)> {
    let lines: Vec<_> = output.lines().collect();
    let failure = |(at, line): (usize, &&str)| {
        let name = line.split_once(FAILURE)?.1.split(' ').next()?;
        let said =
            lines[at + 1..].iter().find(|line| !line.contains(FAILURE)).unwrap_or(&"").trim();
        Some((name.to_owned(), logged(said).unwrap_or(said).to_owned()))
    };
    lines.iter().enumerate().filter_map(failure).collect()
}

/// The words of a line that a test has logged. It starts with a place in a file that is not written yet.
pub fn logged(line: &str) -> Option<&str> {
    Some(line.split_once("_test.go:")?.1.split_once(": ")?.1)
}

/// The tests and subtests of a verbose run that ended so: in `PASS`, `FAIL` or `SKIP`.
pub fn ending_in<'a>(output: &'a str, verdict: &str) -> BTreeSet<&'a str> {
    let mark = format!("--- {verdict}: ");
    output.lines().filter_map(|line| line.split_once(&mark)?.1.split(' ').next()).collect()
}

pub fn top_level(name: &str) -> &str {
    name.split('/').next().unwrap_or(name)
}

/// Whether the run came to its summary. One that panics or exits does not.
pub fn is_complete(output: &str) -> bool {
    output.lines().any(|line| line.ends_with("PASS") || line == "FAIL")
}

/// The test that a verbose run began last.
pub fn last_begun(output: &str) -> Option<&str> {
    output.lines().rev().find_map(|line| Some(top_level(line.split_once("=== RUN   ")?.1.trim())))
}

/// The value of `-test.run` or `-test.skip` that matches just these tests.
pub fn pattern<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    format!("^({})$", names.into_iter().map(String::as_str).collect::<Vec<_>>().join("|"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_failures_behind_unfinished_output() {
        let output = "noise--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/n_1 (0.00s)\n        a_test.go:9: F(): got 1, want 2\nFAIL\n";
        let words = "F(): got 1, want 2".to_owned();
        assert_eq!(
            failures(output),
            [("TestA".to_owned(), words.clone()), ("TestA/n_1".to_owned(), words)]
        );
        assert!(is_complete(output));
    }
}
