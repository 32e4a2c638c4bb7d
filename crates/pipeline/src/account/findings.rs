//! Turns the engine's faults into findings with ids that last.

use std::path::Path;

use sha2::{Digest, Sha256};
use testwright_command::Crash;
use testwright_model::report::{Finding, Site};
use testwright_model::{Fault, FaultKind};

use crate::package::Part;
use crate::paths::file_and_line;

pub(crate) fn finding(part: &Part, fault: &Fault, accepted: &[String]) -> Finding {
    let at = fault.location.as_deref().and_then(|location| site(part, location));
    let id = identify(part, fault.kind, &at.unwrap_or_else(|| route(part, fault)));
    let place = |location: &String| match site(part, location) {
        Some(_) => part.report_path(location),
        None => location.clone(),
    };
    let item = &part.subject.api()[fault.item];
    let own = fault.location.as_deref().filter(|location| site(part, location).is_some());
    let (file, line) = own.and_then(file_and_line).unwrap_or((&item.span.file, item.span.line));
    let other = |other: &Fault| {
        let Finding { id, function, location, .. } = finding(part, other, &[]);
        Site { id, function, location }
    };
    let other_sites: Vec<_> = fault.others.iter().map(other).collect();
    let accepted =
        other_sites.iter().map(|it| &it.id).chain([&id]).any(|id| is_accepted(id, accepted));
    Finding {
        file: Some(part.report_path(file)),
        line: Some(line),
        accepted,
        other_sites,
        id,
        kind: fault.kind,
        function: item.name.clone(),
        message: fault.message.clone(),
        location: fault.location.as_ref().map(place),
        reproducer: part.subject.printer().reproducer(&fault.program),
    }
}

/// That of a program which has crashed.
pub(crate) fn of_crash(
    part: &Part,
    crash: &Crash,
    reproducer: String,
    accepted: &[String],
) -> Finding {
    let location = crash.location.as_deref().map(|it| part.report_path(it));
    let own = location.as_deref().filter(|it| Path::new(it).is_relative()).and_then(file_and_line);
    let place = crash.location.as_deref().and_then(|location| site(part, location));
    let file = location.as_deref().and_then(file_and_line).and_then(|it| it.0.rsplit('/').next());
    let id =
        identify(part, crash.kind, &place.unwrap_or(format!("main\n{}", file.unwrap_or_default())));
    Finding {
        accepted: is_accepted(&id, accepted),
        id,
        kind: crash.kind,
        function: "main".to_owned(),
        message: crash.message.clone(),
        file: own.map(|(file, _)| file.to_owned()),
        line: own.map(|(_, line)| line),
        location,
        reproducer,
        other_sites: Vec::new(),
    }
}

pub(crate) fn is_accepted(id: &str, accepted: &[String]) -> bool {
    accepted.iter().any(|known| known.trim().eq_ignore_ascii_case(id))
}

/// The part of an id that follows its kind.
pub(crate) fn digest(part: &Part, place: &str) -> String {
    let digest = Sha256::digest(format!("{}\n{place}", part.package()));
    format!("{:08x}", u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]]))
}

/// Line numbers and messages vary, so neither goes into an id.
fn identify(part: &Part, kind: FaultKind, place: &str) -> String {
    let kind = match kind {
        FaultKind::Panic => "panic",
        FaultKind::Abort => "abort",
        FaultKind::Hang => "hang",
        FaultKind::Memory => "memory",
        FaultKind::Contract => "contract",
    };
    format!("{kind}-{}", digest(part, place))
}

/// Describes a fault that has no site in the project by the function called and the file's name.
fn route(part: &Part, fault: &Fault) -> String {
    let location = fault.location.as_deref().unwrap_or_default();
    let file = location.rsplit('/').next().and_then(|name| name.split(':').next());
    format!("{}\n{}", part.subject.api()[fault.item].key(), file.unwrap_or_default())
}

/// Describes a `file:line` of the subject by its function, its text, and how many lines of that
/// function above it read the same.
fn site(part: &Part, location: &str) -> Option<String> {
    let (file, line) = file_and_line(location)?;
    let items = &part.subject.api().items;
    let mut in_file = items.iter().filter(|item| item.span.file == file).peekable();
    // A relative path may also lead to another package of the project.
    (in_file.peek().is_some() || Path::new(&part.report_path(file)).is_relative()).then_some(())?;
    let owner = in_file.find(|item| (item.span.line..=item.span.end_line).contains(&line));
    let (name, start) = owner.map_or((file.to_owned(), 1), |item| (item.key(), item.span.line));

    let source = part.source(file)?;
    let lines: Vec<&str> = source.lines().map(str::trim).collect();
    let (text, above) = lines.get(start.checked_sub(1)? as usize..line as usize)?.split_last()?;
    let repeats = above.iter().filter(|other| *other == text).count();
    Some(format!("{name}\n{text}\n{repeats}"))
}
