//! The closing summary of `generate`, which fits a screen. The page and `report.json` have the rest.

use std::collections::BTreeMap;

use testwright_languages::Language;
use testwright_model::report::{Function, Mutants, Report, Status};
use testwright_model::target::IGNORED;

use crate::exit::Exit;
use crate::text::{WIDTH, code, count, diffs, join, nonzero, notes, one_line, rows, written};
use crate::{coverage, findings};

/// The findings get what the other parts leave of a screen, but no less than their least.
const SCREEN_LINES: usize = 24;
const LEAST_LINES_OF_FINDINGS: usize = 8;

const MOST_PACKAGES: usize = 5;
const MOST_NOTES: usize = 3;
const MOST_NEXT: usize = 2;

/// That of a row's text, beside its label.
const WIDEST_ROW: usize = WIDTH - 11;

/// A note with these words tells of trouble within testwright, about which a user can do nothing.
const OF_THE_SOLVER: &str = "was tested without the solver";

/// Under `--dry-run` and `--update`, the diff comes before it.
pub(crate) fn of_report(report: &Report, language: Language) -> String {
    of_proposal(report, language, "write the tests, by running without --dry-run")
}

/// `taking` says how to get the tests that a dry run has only shown.
pub(crate) fn of_proposal(report: &Report, language: Language, taking: &str) -> String {
    let (totals, notes) = (totals(report, language), some_notes(report));
    let labels = ["Next"].into_iter().chain([""; MOST_NEXT - 1]);
    let page = ("Report", report.page.clone().unwrap_or_default());
    let ending = rows(labels.zip(next_steps(report, taking)).chain([page]));
    let others = [&totals, &notes, &ending].into_iter().filter(|lines| !lines.is_empty());
    let room = SCREEN_LINES.saturating_sub(others.map(|lines| lines.len() + 1).sum());
    let findings = findings::section(report, room.max(LEAST_LINES_OF_FINDINGS));
    join(&[diffs(report), totals, findings, notes, ending])
}

fn totals(report: &Report, language: Language) -> Vec<String> {
    let ignored = report.dropped_tests.iter().filter(|test| test.reason == IGNORED);
    let ignored = Vec::from_iter(ignored.map(|test| test.name.clone()));
    let gain = [("Coverage", coverage::in_words(report.coverage, language))];
    let rest = [
        ("Selected", selection(report, language)),
        ("Tests", written(report)),
        ("Left out", left_out(report, ignored.len())),
        ("Functions", functions(report)),
        ("Mutants", mutants(&report.mutants)),
        ("Model", crate::llm::totals(report)),
        ("Failing", names(&report.failing_tests, "existing test", "")),
        ("Stale", names(&report.stale_tests, "generated test", ", dangerous or not passing")),
        ("Ignored", names(&ignored, "generated test", ", covering nothing")),
    ];
    rows(gain.into_iter().chain(packages(report).into_iter().map(|it| ("", it))).chain(rest))
}

fn packages(report: &Report) -> Vec<String> {
    let all = coverage::by_package(report);
    let shown = match all.len() {
        1 => return Vec::new(),
        number if number <= MOST_PACKAGES => number,
        _ => MOST_PACKAGES - 1,
    };
    let rest = (all.len() > shown).then(|| format!("and {} more packages", all.len() - shown));
    let row = |(name, own): &(&str, _)| format!("{:>16}  {name}", coverage::percentages(*own));
    all[..shown].iter().map(row).chain(rest).collect()
}

fn selection(report: &Report, language: Language) -> String {
    let is_unselected = |it: &Function| it.reason.as_deref().map(code) == Some("not-selected");
    let selected = coverage::selected(report);
    match coverage::in_words(coverage::sum(&selected), language) {
        gain if gain.is_empty() || !report.functions.iter().any(is_unselected) => String::new(),
        gain => format!("{gain}, in {}", count(selected.len(), "function")),
    }
}

fn left_out(report: &Report, ignored: usize) -> String {
    let parts = [
        (report.dropped_tests.len() - ignored, "test", "failed verification"),
        (report.unstable_assertions, "assertion", "varied from run to run"),
    ];
    let present = parts.iter().filter(|(number, ..)| *number > 0);
    let phrases = present.map(|(number, noun, why)| format!("{} that {why}", count(*number, noun)));
    phrases.collect::<Vec<_>>().join(", ")
}

fn functions(report: &Report) -> String {
    nonzero(&[
        (report.count(Status::Tested), "tested"),
        (report.count(Status::Covered), "covered through callers or by existing tests"),
        (report.count(Status::Untested), "untested"),
        (report.count(Status::Skipped), "skipped"),
    ])
}

fn mutants(mutants: &Mutants) -> String {
    nonzero(&[
        (mutants.killed, "killed"),
        (mutants.survivors.len(), "survived"),
        (mutants.unreached, "not reached"),
        (mutants.untried, "not tried in time"),
    ])
}

fn names(names: &[String], noun: &str, state: &str) -> String {
    match names.len() {
        0 => String::new(),
        number => {
            one_line(&format!("{}{state}: {}", count(number, noun), names.join(", ")), WIDEST_ROW)
        }
    }
}

fn some_notes(report: &Report) -> Vec<String> {
    // They are then all that the user has to go by.
    if Exit::of_report(report, false) == Exit::NothingTested {
        return notes(&report.notes);
    }
    let useful = report.notes.iter().filter(|note| !note.contains(OF_THE_SOLVER));
    let mut shown =
        Vec::from_iter(useful.map(|note| one_line(&note.replace('\n', " "), 3 * WIDTH)));
    if shown.len() > MOST_NOTES {
        let rest = shown.split_off(MOST_NOTES - 1).len();
        shown.push(format!("the report has {rest} more"));
    }
    notes(&shown)
}

/// The most pressing first.
fn next_steps(report: &Report, taking: &str) -> impl Iterator<Item = String> {
    let has_changes = !report.files.is_empty();
    let pressing = [
        (
            !report.stale_tests.is_empty(),
            "renew the stale tests with --update; edited ones, by hand",
        ),
        (
            report.open_findings().next().is_some(),
            "fix each finding, or add its id to `accept` in testwright.toml",
        ),
        (has_changes && report.dry_run, taking),
    ];
    let review = (has_changes && !report.dry_run)
        .then_some("read the new tests, which record what the code does today, and commit them");
    let pressing = pressing.into_iter().filter(|(applies, _)| *applies).map(|(_, step)| step);
    pressing.map(str::to_owned).chain(widest_gap(report)).chain(review.map(str::to_owned))
}

/// The remedy that stands to gain the most.
fn widest_gap(report: &Report) -> Option<String> {
    let mut by_remedy: BTreeMap<&str, Vec<&Function>> = BTreeMap::new();
    for function in report.functions.iter().filter(|it| it.status == Status::Untested) {
        by_remedy.entry(function.remedy.as_deref()?).or_default().push(function);
    }
    let (remedy, group) = by_remedy.iter().max_by_key(|(_, group)| coverage::sum(group).total)?;
    let largest = &group.iter().max_by_key(|function| function.regions)?.definition.name;
    Some(match group.len() - 1 {
        0 => format!("for {largest}, which is untested: {remedy}"),
        more => format!("for {largest} and {more} more untested: {remedy}"),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};
    use testwright_model::report::{ChangedFile, Coverage, Finding, Test, Unsolved};

    use super::*;

    fn function(package: usize, covered: usize, rest: Value) -> Function {
        let mut fields = json!({
            "name": "Load", "path": "Load", "package": format!("shop/p{package}"), "file": "a.go",
            "line": 1, "public": true, "callable": true, "status": "tested", "regions": 10,
            "old_regions": covered.min(1), "covered_regions": covered, "mock_would_help": false,
        });
        fields.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
        from_value(fields).unwrap()
    }

    fn finding(id: usize, message: &str) -> Finding {
        let finding = json!({
            "id": format!("panic-{id}"), "kind": "panic", "function": "Take", "message": message,
            "reproducer": "s := New()\n\ns.Take(1)", "accepted": false,
        });
        from_value(finding).unwrap()
    }

    fn large_report() -> Report {
        let untested = json!({"status": "untested", "reason": "denied: x", "remedy": "use a fake"});
        let alike = (0..80).map(|id| finding(id, &format!("index {id} is out of range")));
        let file =
            |it| ChangedFile { file: format!("shop/p{it}/a_test.go"), created: true, diff: None };
        let branch = Unsolved { file: "a.go".into(), line: 1, column: 1, reason: "hard: x".into() };
        let functions = (1..=9).map(|package| function(package, package, json!({})));
        Report {
            coverage: Coverage { total: 100, before: 9, after: 45, only_doc_tests: 0 },
            functions: functions.chain([function(0, 0, untested)]).collect(),
            findings: alike.chain([finding(80, "nil \x1b[2Jmap\nmore")]).collect(),
            tests: vec![Test::default(); 300],
            files: (0..40).map(file).collect(),
            unsolved: vec![branch],
            notes: vec!["p1 was tested without the solver: an intrinsic".into()],
            page: Some("/cache/index.html".into()),
            ..Report::default()
        }
    }

    #[test]
    fn a_large_run_fits_a_screen_and_shows_what_matters() {
        let expected = "\
Coverage   9.0% -> 45.0% of statements (9 -> 45 of 100)
             10.0% -> 90.0%  shop/p9
             10.0% -> 80.0%  shop/p8
             10.0% -> 70.0%  shop/p7
             10.0% -> 60.0%  shop/p6
           and 6 more packages
Tests      300 new; changed 40 files in shop
Functions  9 tested, 1 untested

Findings: 81 open
  panic-0  Take: index 0 is out of range
      s := New()
      s.Take(1)
  panic-80  Take: nil  [2Jmap
      s := New()
      s.Take(1)
  panic-1  Take: index 1 is out of range
  panic-2  Take: index 2 is out of range
  panic-3  Take: index 3 is out of range
  and 76 more in the report

Next       fix each finding, or add its id to `accept` in testwright.toml
           for Load, which is untested: use a fake
Report     /cache/index.html
";
        assert_eq!(console::strip_ansi_codes(&of_report(&large_report(), Language::Go)), expected);
    }

    #[test]
    fn a_comparison_of_two_implementations_shows_every_finding() {
        let shown = |is_comparison| crate::laws::of_report(&large_report(), false, is_comparison);
        assert_eq!(shown(true).matches("s.Take(1)").count(), 81);
        assert!(shown(false).contains("more in the report"));
    }

    #[test]
    fn no_list_makes_it_grow() {
        let many = vec!["a long name\nand a second line".repeat(20); 500];
        let (failing_tests, stale_tests) = (many.clone(), many.clone());
        let report = Report { failing_tests, stale_tests, notes: many, ..large_report() };
        let text = of_report(&report, Language::Java);
        assert!(text.lines().count() <= 28 && text.contains("of lines and branches"), "{text}");
        assert!(text.contains("renew the stale tests") && text.contains("has 498 more"), "{text}");
    }
}
