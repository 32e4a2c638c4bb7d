//! The open findings of a run, for a terminal.

use std::collections::BTreeSet;

use console::style;
use testwright_model::report::{Finding, Report};

use crate::text::{WIDTH, heading, nonzero, one_line};

/// However long its id, its function and its place are, this much of a message is shown.
const NARROWEST_MESSAGE: usize = 60;

/// A reproducer but the first is shown only if it leaves a line each to so many later findings.
const MOST_WAITING: usize = 4;

/// In the report's order, except that a message comes again only after all others have come once.
pub(crate) fn ranked(report: &Report) -> Vec<&Finding> {
    let mut seen = BTreeSet::new();
    let is_first = |it: &&Finding| seen.insert((it.kind, it.message.replace(char::is_numeric, "")));
    let (first, again): (Vec<_>, Vec<_>) = report.open_findings().partition(is_first);
    [first, again].concat()
}

/// As many as fit in `room` lines, the first ones with their reproducers.
pub(crate) fn section(report: &Report, room: usize) -> Vec<String> {
    let open = ranked(report);
    let counts = nonzero(&[(open.len(), "open"), (report.findings.len() - open.len(), "accepted")]);
    let mut lines =
        Vec::from_iter((!counts.is_empty()).then(|| heading(&format!("Findings: {counts}"))));
    for (position, finding) in open.iter().enumerate() {
        let later = open.len() - position - 1;
        if later > 0 && lines.len() + 2 > room {
            lines.push(format!("  and {} more in the report", later + 1));
            break;
        }
        lines.push(title(finding));
        let details = details(finding);
        let kept_free = later.min(if position == 0 { 1 } else { MOST_WAITING });
        if lines.len() + details.len() + kept_free <= room {
            lines.extend(details);
        }
    }
    lines
}

fn title(Finding { id, function, message, location, .. }: &Finding) -> String {
    let place = location.as_ref().map_or_else(String::new, |at| format!(" at {at}"));
    let width = WIDTH.saturating_sub(id.len() + function.len() + place.len() + 6);
    let message = one_line(message, width.max(NARROWEST_MESSAGE));
    format!("  {}  {function}: {message}{place}", style(id).red().bold())
}

fn details(finding: &Finding) -> Vec<String> {
    let lines = finding.reproducer.lines().filter(|line| !line.trim().is_empty());
    let lines = lines.map(|line| format!("      {}", line.replace('\t', "    ")));
    let others = BTreeSet::from_iter(finding.other_sites.iter().map(|site| &*site.function));
    let others = Vec::from_iter(others.into_iter().filter(|it| *it != finding.function)).join(", ");
    let others = (!others.is_empty()).then(|| format!("    the same cause shows in {others}"));
    lines.chain(others).map(|line| one_line(&line, 2 * WIDTH)).collect()
}
