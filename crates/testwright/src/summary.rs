//! The closing summary of `generate`, and the table of `list`.

use std::collections::BTreeSet;

use std::collections::BTreeMap;

use console::style;
use indicatif::HumanCount;
use testwright_model::report::{
    Coverage, Definition, Finding, Function, Lines, Listing, Mutants, Report, Status, Survivor,
    Technique, Test, Unsolved,
};
use testwright_model::target::IGNORED;

/// How many entries a section shows. The JSON report has them all.
const MOST_TESTS: usize = 10;
const MOST_FINDINGS: usize = 5;
const MOST_SURVIVORS: usize = 5;
const MOST_BRANCHES: usize = 3;
const MOST_NAMES: usize = 5;
const MOST_RANGES: usize = 4;

/// Longer names do not widen the column for all the others.
const WIDEST_NAME: usize = 56;

/// The totals come last, where they are still on the screen when the run ends.
pub(crate) fn of_report(report: &Report) -> String {
    let sections = [
        diffs(report),
        tests("New tests, and the lines that they newly cover", report, false),
        tests("Re-recorded tests, and the lines that they cover", report, true),
        findings(report),
        survivors(&report.mutants.survivors),
        unsolved(&report.unsolved),
        untested(&report.functions),
        names("Existing tests that fail", &report.failing_tests),
        names(
            "Generated tests that are dangerous or no longer pass; --update re-records or removes them",
            &report.stale_tests,
        ),
        names(
            "Generated tests that are ignored or skipped, and so cover nothing",
            &ignored(report),
        ),
        notes(&report.notes),
        totals(report),
    ];
    join(&sections)
}

pub(crate) fn of_listing(listing: &Listing) -> String {
    let width = column(listing.functions.iter().map(|function| &function.definition.path));
    let mut table = Vec::new();
    let mut remedies = BTreeMap::new();
    let mut file = "";
    for function in &listing.functions {
        let definition = &function.definition;
        if definition.file != file {
            file = &definition.file;
            table.push(heading(file));
        }
        let state = match &function.reason {
            Some(reason) => style(reason.as_str()).yellow(),
            None => style("callable").green(),
        };
        table.push(format!("{:>6}  {:width$}  {state}", definition.line, definition.path));
        remedies.extend(function.reason.as_deref().map(code).zip(function.remedy.as_ref()));
    }
    let remedies = remedies.iter().map(|(code, remedy)| format!("{code}: {remedy}")).collect();
    let callable = listing.functions.iter().filter(|f| f.definition.callable).count();
    let total = format!("{callable} of {} callable", count(listing.functions.len(), "function"));
    join(&[table, remedies, notes(&listing.notes), vec![heading(&total)]])
}

pub(crate) fn join(sections: &[Vec<String>]) -> String {
    let filled = sections.iter().filter(|lines| !lines.is_empty());
    filled.map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}

pub(crate) fn diffs(report: &Report) -> Vec<String> {
    let lines = report.files.iter().flat_map(|file| &file.diff).flat_map(|diff| diff.lines());
    let paint = |line: &str| match line.chars().next() {
        Some('+') => style(line).green().to_string(),
        Some('-') => style(line).red().to_string(),
        _ => line.to_owned(),
    };
    lines.map(paint).collect()
}

fn tests(title: &str, report: &Report, rerecorded: bool) -> Vec<String> {
    let tests: Vec<_> = report.tests.iter().filter(|test| test.rerecorded == rerecorded).collect();
    let width = column(tests.iter().take(MOST_TESTS).map(|test| &test.name));
    let row = |test: &Test| {
        let gain = match &test.law {
            Some(law) => format!("the law {law}"),
            None if test.new_regions == 0 && test.killed_mutants > 0 => {
                format!("kills {}", count(test.killed_mutants, "mutant"))
            }
            None => ranges(&test.new_lines),
        };
        let is_solved = matches!(test.technique, Technique::Solver | Technique::Rebuilding);
        format!("{:width$}  {gain}{}", test.name, if is_solved { " (solved)" } else { "" })
    };
    section(title, &tests, MOST_TESTS, |t| vec![row(t)])
}

/// As in `src/lib.rs:3-5, 9, src/parse.rs:20`.
fn ranges(lines: &[Lines]) -> String {
    let mut file = "";
    let mut parts = Vec::new();
    for range in lines.iter().take(MOST_RANGES) {
        let place = if range.file == file { String::new() } else { format!("{}:", range.file) };
        let end = if range.last > range.first { format!("-{}", range.last) } else { String::new() };
        parts.push(format!("{place}{}{end}", range.first));
        file = &range.file;
    }
    if lines.len() > MOST_RANGES {
        parts.push("...".to_owned());
    }
    parts.join(", ")
}

pub(crate) fn findings(report: &Report) -> Vec<String> {
    let open: Vec<&Finding> = report.open_findings().collect();
    let title = "Findings; to accept one, add its id to `accept` in testwright.toml";
    section(title, &open, MOST_FINDINGS, |finding| {
        let message = finding.message.lines().next().unwrap_or_default();
        let place = finding.location.as_ref().map_or_else(String::new, |at| format!(" at {at}"));
        let id = style(&finding.id).red().bold();
        let mut lines = vec![format!("{id}  {}: {message}{place}", finding.function)];
        lines.extend(finding.reproducer.lines().map(|line| format!("    {line}")));
        let others = BTreeSet::from_iter(finding.other_sites.iter().map(|site| &*site.function));
        let others = Vec::from_iter(others).join(", ");
        lines.extend((!others.is_empty()).then(|| format!("  the same cause shows in {others}")));
        lines
    })
}

fn survivors(survivors: &[Survivor]) -> Vec<String> {
    section("Mutants that the new tests run and do not notice", survivors, MOST_SURVIVORS, |one| {
        vec![format!("{}:{}:{}: {}", one.file, one.line, one.column, one.change)]
    })
}

fn unsolved(branches: &[Unsolved]) -> Vec<String> {
    // A branch on which no argument bears is mostly a defensive one.
    let mut branches = Vec::from_iter(branches);
    branches.sort_by_key(|branch| matches!(code(&branch.reason), "constant" | "no-time"));
    section("Branches that the solver gave up", &branches, MOST_BRANCHES, |one| {
        vec![format!("{}:{}:{}: {}", one.file, one.line, one.column, one.reason)]
    })
}

fn untested(functions: &[Function]) -> Vec<String> {
    let mut by_code: BTreeMap<&str, Vec<&Function>> = BTreeMap::new();
    for function in functions.iter().filter(|function| function.status == Status::Untested) {
        by_code.entry(function.reason.as_deref().map_or("", code)).or_default().push(function);
    }
    let mut groups: Vec<_> = by_code.into_iter().collect();
    groups.sort_by_key(|(_, group)| std::cmp::Reverse(group.len()));
    section("Untested functions, by cause", &groups, usize::MAX, |(code, group)| {
        let remedy = group[0].remedy.as_deref().unwrap_or_default();
        let title = format!("{} ({}): {remedy}", style(code).yellow().bold(), group.len());
        let rows = entries(group, MOST_NAMES, |function| {
            let reason = function.reason.as_deref().unwrap_or_default();
            let detail = reason.split_once(": ").and_then(|(_, detail)| detail.lines().next());
            let Definition { name, file, line, .. } = &function.definition;
            vec![format!("{name} ({file}:{line}): {}", detail.unwrap_or_default())]
        });
        [vec![title], rows].concat()
    })
}

fn names(title: &str, names: &[String]) -> Vec<String> {
    section(title, names, MOST_TESTS, |name| vec![name.clone()])
}

pub(crate) fn notes(notes: &[String]) -> Vec<String> {
    notes.iter().map(|note| format!("{} {note}", style("note:").cyan().bold())).collect()
}

fn totals(report: &Report) -> Vec<String> {
    let search = report.search;
    let accepted = report.findings.len() - report.open_findings().count();
    let rows = [
        ("Coverage", coverage(report.coverage)),
        ("Mutants", mutants(&report.mutants)),
        ("Tests", written(report)),
        ("Functions", functions(report)),
        ("Findings", nonzero(&[(report.open_findings().count(), "open"), (accepted, "accepted")])),
        ("Model", crate::llm::totals(report)),
        ("Left out", left_out(report)),
        (
            "Search",
            format!("{} executions in {:.1}s", HumanCount(search.executions), search.seconds),
        ),
        ("Report", report.page.clone().unwrap_or_default()),
    ];
    let filled = rows.into_iter().filter(|(_, text)| !text.is_empty());
    filled.map(|(label, text)| format!("{:10} {text}", style(label).bold())).collect()
}

fn coverage(Coverage { total, before, after, .. }: Coverage) -> String {
    if total == 0 {
        return String::new();
    }
    // Rounded down, so that 100% means all.
    let percent = |covered: usize| (1000 * covered / total) as f64 / 10.0;
    let (from, to) = (percent(before), percent(after));
    format!("{from:.1}% -> {to:.1}% of regions ({before} -> {after} of {total})")
}

fn mutants(mutants: &Mutants) -> String {
    nonzero(&[
        (mutants.killed, "killed"),
        (mutants.survivors.len(), "survived"),
        (mutants.unreached, "not reached"),
        (mutants.untried, "not tried in time"),
    ])
}

pub(crate) fn written(report: &Report) -> String {
    let files: Vec<&str> = report.files.iter().map(|file| file.file.as_str()).collect();
    let verb = if report.dry_run { "would change" } else { "changed" };
    let again = report.tests.iter().filter(|test| test.rerecorded).count();
    let tests = match (report.tests.len() - again, again) {
        (new, 0) => format!("{new} new"),
        (0, _) => format!("{again} re-recorded"),
        (new, _) => format!("{new} new, {again} re-recorded"),
    };
    match files.len() {
        0 => "none to add; no file changed".to_owned(),
        1..=3 => format!("{tests}; {verb} {}", files.join(", ")),
        many => {
            format!("{tests}; {verb} {many} files:\n{:11}{}", "", files.join("\n           "))
        }
    }
}

fn functions(report: &Report) -> String {
    nonzero(&[
        (report.count(Status::Tested), "tested"),
        (report.count(Status::Covered), "covered through callers or by existing tests"),
        (report.count(Status::Untested), "untested"),
        (report.count(Status::Skipped), "skipped"),
    ])
}

fn ignored(report: &Report) -> Vec<String> {
    let ignored = report.dropped_tests.iter().filter(|test| test.reason == IGNORED);
    ignored.map(|test| test.name.clone()).collect()
}

fn left_out(report: &Report) -> String {
    let parts = [
        (report.dropped_tests.len() - ignored(report).len(), "test", "failed verification"),
        (report.unstable_assertions, "assertion", "varied from run to run"),
    ];
    let present = parts.iter().filter(|(number, ..)| *number > 0);
    let phrases = present.map(|(number, noun, why)| format!("{} that {why}", count(*number, noun)));
    phrases.collect::<Vec<_>>().join(", ")
}

pub(crate) fn nonzero(counts: &[(usize, &str)]) -> String {
    let present = counts.iter().filter(|(number, _)| *number > 0);
    present.map(|(number, words)| format!("{number} {words}")).collect::<Vec<_>>().join(", ")
}

pub(crate) fn section<T>(
    title: &str,
    all: &[T],
    most: usize,
    show: impl Fn(&T) -> Vec<String>,
) -> Vec<String> {
    if all.is_empty() {
        Vec::new()
    } else {
        [vec![heading(title)], entries(all, most, show)].concat()
    }
}

/// The first entries, indented, and a count of the rest.
pub(crate) fn entries<T>(all: &[T], most: usize, show: impl Fn(&T) -> Vec<String>) -> Vec<String> {
    let rest = (all.len() > most).then(|| format!("and {} more (see --json)", all.len() - most));
    let lines = all.iter().take(most).flat_map(show).chain(rest);
    lines.map(|line| format!("  {line}").trim_end().to_owned()).collect()
}

fn column<'a>(names: impl Iterator<Item = &'a String>) -> usize {
    names.map(|name| name.chars().count()).filter(|width| *width <= WIDEST_NAME).max().unwrap_or(0)
}

pub(crate) fn heading(text: &str) -> String {
    style(text).bold().to_string()
}

pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub(crate) fn code(reason: &str) -> &str {
    reason.split_once(':').map_or(reason, |(code, _)| code)
}
