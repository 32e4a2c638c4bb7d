//! The look of a module's code, and where a long line is broken. Java has no formatter of its own.

use std::collections::BTreeMap;

use testwright_lexer::{JAVA, Kind};

use crate::junit::JUnit;

/// How wide a tab is taken to be.
const TAB: usize = 4;
/// A text is not cut into shorter pieces.
const SHORTEST_PIECE: usize = 40;

pub struct Style {
    pub junit: JUnit,
    /// Its sources are in UTF-8, so that a test may have a name that is not ASCII.
    pub is_unicode: bool,
    release: u32,
    /// One step of indentation.
    step: String,
    width: usize,
}

/// A token with its offset, and the number of brackets that are open before it.
type Token<'a> = (Kind, usize, &'a str, usize);

impl Style {
    /// Projects that indent by two spaces mostly follow Google's style, and so its width.
    pub fn new(sources: &BTreeMap<String, String>, junit: JUnit, release: u32) -> Self {
        let mut counts = BTreeMap::<&str, usize>::new();
        for text in sources.values() {
            let is_member =
                |line: &&str| line.starts_with([' ', '\t']) && line.trim_end().ends_with(") {");
            let steps = text
                .lines()
                .filter(is_member)
                .map(|line| &line[..line.len() - line.trim_start().len()]);
            steps
                .min_by_key(|it| it.len())
                .into_iter()
                .for_each(|step| *counts.entry(step).or_default() += 1);
        }
        let step =
            counts.into_iter().max_by_key(|(_, count)| *count).map_or("    ", |(step, _)| step);
        let is_unicode = sources.values().all(|it| !it.contains(char::REPLACEMENT_CHARACTER));
        Self {
            junit,
            is_unicode,
            release,
            step: step.to_owned(),
            width: if step == "  " { 100 } else { 120 },
        }
    }

    /// Whether it has `List.of` and its like.
    pub fn has_factories(&self) -> bool {
        self.release >= 9
    }

    pub fn has_text_blocks(&self) -> bool {
        self.release >= 15
    }

    /// With the module's own steps for the tabs that start lines.
    pub fn indented(&self, text: &str) -> String {
        let line = |line: &str| {
            let rest = line.trim_start_matches('\t');
            self.step.repeat(line.len() - rest.len()) + rest
        };
        text.split_inclusive('\n').map(line).collect()
    }

    /// A whole member.
    pub fn wrap_all(&self, source: &str) -> String {
        Vec::from_iter(source.lines().map(|it| self.wrap(it, 0))).join("\n")
    }

    /// A line of a member, which stands so many steps within it, as one or several.
    pub fn wrap(&self, line: &str, depth: usize) -> String {
        let text = line.trim_start_matches('\t');
        let depth = depth + line.len() - text.len();
        let tabs = "\t".repeat(depth);
        if self.fits(text, depth) {
            return tabs + text;
        }
        let further = |piece: &str| self.wrap(piece.trim_start(), depth + 2);
        let tokens = tokens(text);
        let at_top =
            |wanted: &'static str| tokens.iter().filter(move |it| it.3 == 0 && it.2 == wanted);
        let mut signs = at_top("=").chain(at_top("->")).filter(|it| text[..it.1].ends_with(' '));
        let split = signs.next().map(|it| text.split_at(it.1 + it.2.len()));
        if let Some((start, rest)) =
            split.filter(|(start, rest)| self.fits(rest, depth + 2) || start.ends_with("->"))
        {
            return format!("{tabs}{start}\n{}", further(rest));
        }
        let links =
            Vec::from_iter(at_top(".").map(|it| it.1).filter(|at| text[..*at].ends_with(')')));
        let pieces = match arguments(text, &tokens) {
            _ if links.len() > 1 => cut(text, links),
            Some(starts) if starts.len() > 1 && self.fits(&text[starts[0]..], depth + 2) => {
                cut(text, [starts[0]])
            }
            Some(starts) if links.is_empty() => self.packed(cut(text, starts), depth + 2),
            _ if !links.is_empty() => cut(text, links),
            _ => return self.wrap_text(text, &tokens, depth),
        };
        let rest = pieces[1..].iter().map(|piece| format!("\n{}", further(piece.trim_end())));
        let first = if pieces[0].len() < text.len() && pieces[0].ends_with(')') {
            self.wrap(&pieces[0], depth)
        } else {
            tabs + &pieces[0]
        };
        first + &String::from_iter(rest)
    }

    pub fn fits(&self, text: &str, depth: usize) -> bool {
        self.room(depth) >= text.trim().len()
    }

    /// A member is itself one step in.
    fn room(&self, depth: usize) -> usize {
        let step = if self.step == "\t" { TAB } else { self.step.len() };
        self.width.saturating_sub((depth + 1) * step)
    }

    /// Many short elements share their lines.
    fn packed(&self, pieces: Vec<String>, depth: usize) -> Vec<String> {
        if pieces.len() < 6 || pieces[1..].iter().any(|piece| piece.len() > SHORTEST_PIECE / 2) {
            return pieces;
        }
        let mut lines: Vec<String> = Vec::new();
        for (at, piece) in pieces.into_iter().enumerate() {
            match lines
                .last_mut()
                .filter(|line| at > 1 && self.fits(&format!("{line}{piece}"), depth))
            {
                Some(line) => *line += &piece,
                None => lines.push(piece),
            }
        }
        lines
    }

    /// A long text is cut after its line breaks or its spaces.
    fn wrap_text(&self, text: &str, tokens: &[Token], depth: usize) -> String {
        let tabs = "\t".repeat(depth);
        let (Some((Kind::Text, _, literal, _)), true) = (tokens.first(), text.starts_with('"'))
        else {
            return tabs + text;
        };
        let room = self.room(depth + 2).max(SHORTEST_PIECE) - "+ \"\"),".len();
        let (mut lines, mut rest) = (Vec::new(), &literal[1..literal.len() - 1]);
        while rest.len() > room && !text[literal.len()..].starts_with('.') {
            let ends = ends_of_characters(rest).take_while(|end| *end <= room);
            let rank =
                |end: &usize| (rest[..*end].ends_with(r"\n"), rest[..*end].ends_with(' '), *end);
            let line;
            (line, rest) = rest.split_at(ends.max_by_key(rank).unwrap_or(rest.len()));
            lines.push(line);
        }
        lines.push(rest);
        format!(
            "{tabs}\"{}\"{}",
            lines.join(&format!("\"\n{tabs}\t\t+ \"")),
            &text[literal.len()..]
        )
    }
}

fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut depth = 0_usize;
    let counted = |(kind, at, token): (Kind, usize, &'_ str)| {
        depth = depth.saturating_sub(matches!(token, ")" | "}").into());
        let before = depth;
        depth += usize::from(matches!(token, "(" | "{"));
        (kind, at, &text[at..at + token.len()], before)
    };
    JAVA.tokens(text).filter(|it| it.0 != Kind::Space).map(counted).collect()
}

/// Where each argument starts in the longest pair of brackets at the top.
fn arguments(text: &str, tokens: &[Token]) -> Option<Vec<usize>> {
    let groups = tokens.split(|it| it.3 == 0).filter(|inner| !inner.is_empty());
    let inner = groups.max_by_key(|inner| {
        inner[inner.len() - 1].1 + inner[inner.len() - 1].2.len() - inner[0].1
    })?;
    let mut angles = 0;
    let is_parting = |(_, at, token, depth): &&Token| {
        // The comma between two type arguments parts nothing.
        angles += i32::from(*token == "<" && !text[..*at].ends_with(' '))
            - i32::from(*token == ">" && angles > 0);
        *token == "," && *depth == 1 && angles == 0
    };
    Some(
        [inner[0].1]
            .into_iter()
            .chain(inner.iter().filter(is_parting).map(|it| it.1 + 2))
            .collect(),
    )
}

fn cut(text: &str, starts: impl IntoIterator<Item = usize>) -> Vec<String> {
    let bounds = Vec::from_iter([0].into_iter().chain(starts).chain([text.len()]));
    bounds.windows(2).map(|pair| text[pair[0]..pair[1]].to_owned()).collect()
}

/// Within a literal, so that no escape is cut in two.
fn ends_of_characters(text: &str) -> impl Iterator<Item = usize> {
    let next = |end: &usize| match text.as_bytes().get(*end..)? {
        [b'\\', b'u', ..] => Some(end + 6),
        [b'\\', ..] => Some(end + 2),
        [_, ..] => Some(end + 1),
        [] => None,
    };
    std::iter::successors(Some(0), next).skip(1)
}
