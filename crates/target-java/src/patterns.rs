//! Makes texts that a regular expression matches. Its matcher lies in the JDK, where no probe
//! could lead the search toward one.

use regex_syntax::hir::{Class, Hir, HirKind};

const SAMPLES: usize = 6;
/// Of a class, these are tried first.
const PLAIN: &str = "a1A2b3 ";

/// None for a pattern that only Java understands.
pub fn samples(pattern: &str) -> Vec<String> {
    let pattern = pattern.replace(r"\p{Digit}", r"\d").replace(r"\p{Alpha}", "[a-zA-Z]");
    let Ok(whole) = regex_syntax::parse(&pattern) else { return Vec::new() };
    let sample = |turn| {
        let mut text = String::new();
        write(&whole, turn, &mut 0, &mut text);
        text
    };
    (0..SAMPLES).map(sample).collect()
}

/// The first turn takes the least of everything, the second the most, and the others mix them.
fn write(part: &Hir, turn: usize, choices: &mut usize, text: &mut String) {
    *choices += 1;
    let choice = if turn < 2 { turn } else { turn + *choices * turn / 3 };
    match part.kind() {
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => {
            let has =
                |it: &char| class.iter().any(|range| (range.start()..=range.end()).contains(it));
            let mut members = Vec::from_iter(PLAIN.chars().filter(has).take(3));
            if members.is_empty() {
                members.extend(class.iter().flat_map(|range| [range.start(), range.end()]));
            }
            text.extend(members.get(choice % members.len().max(1)));
        }
        HirKind::Repetition(repetition) => {
            let wanted = if repetition.min == 0 { choice as u32 % 2 } else { repetition.min };
            (0..wanted.min(64)).for_each(|_| write(&repetition.sub, turn, choices, text));
        }
        HirKind::Capture(group) => write(&group.sub, turn, choices, text),
        HirKind::Concat(parts) => parts.iter().for_each(|it| write(it, turn, choices, text)),
        HirKind::Alternation(parts) => write(&parts[choice % parts.len()], turn, choices, text),
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_sample_matches_and_optional_parts_come_and_go() {
        let pattern = r"^@@\s+-(\d+)(?:,(\d+))?\s+\+(x|y)$";
        let (samples, matcher) = (super::samples(pattern), regex::Regex::new(pattern).unwrap());
        assert!(samples.iter().all(|it| matcher.is_match(it)), "{samples:?}");
        assert_eq!(samples[..2], ["@@ -1 +x", "@@ -2,2 +y"]);
    }
}
