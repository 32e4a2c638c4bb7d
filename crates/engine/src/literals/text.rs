//! Text and bytes, mutated by characters, tokens and nesting.

use std::ops::Range;

use rand::Rng;
use testwright_model::{Inputs, Shape};

use super::Source;

/// Enough to pass usual block sizes and nesting limits.
pub const MOST_BYTES: usize = 600;

/// In bulk, the few mutations that add more bytes than this would take most of the time.
const MOST_GROWTH: usize = 64;

/// How many mutations each of those inputs has. One with several builds on the input before it.
const DEPTHS: [u8; 8] = [1, 1, 1, 2, 1, 2, 3, 4];

const PLAIN_TEXTS: &[&str] = &[
    "",
    "a",
    "abc",
    "0",
    "1",
    "42",
    "-1",
    "1.5",
    " ",
    "A",
    "a b",
    "a,b",
    "a=1",
    "a\nb",
    "a\r\nb\n",
    "é",
    "one two three",
    "true",
];

/// One of each length in UTF-8, wide and zero-width ones, and unusual spaces and controls.
const UNUSUAL_CHARS: &[char] = &[
    '\n', '\n', '\t', '\r', '\0', '\u{1b}', '\u{7f}', 'é', 'ß', '€', '中', '😀', '\u{a0}',
    '\u{ad}', '\u{301}', '\u{200b}',
];

const BRACKETS: &[(u8, u8)] =
    &[(b'(', b')'), (b'[', b']'), (b'{', b'}'), (b'<', b'>'), (b'"', b'"'), (b'\'', b'\'')];

/// Drops whatever is not UTF-8, such as the rest of a character that a mutation cut.
pub fn into_string(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| error.as_bytes().utf8_chunks().map(|chunk| chunk.valid()).collect())
}

impl<'a> Source<'a> {
    pub(super) fn char(&mut self) -> char {
        match self.below(10) {
            0 => UNUSUAL_CHARS[self.below(UNUSUAL_CHARS.len())],
            1 => char::from(b'0' + self.below(10) as u8),
            2 => char::from(b'a' + self.below(26) as u8),
            3 => ['a', '0', '1', ' '][self.below(4)],
            4..=6 if !self.literals.chars.is_empty() => {
                self.literals.chars[self.below(self.literals.chars.len())]
            }
            _ => char::from(b' ' + self.below(95) as u8),
        }
    }

    pub(super) fn text(&mut self, name: &str) -> Vec<u8> {
        if let Some(realistic) = self.literals.realistic(name)
            && self.one_in(2)
            && let Some(text) = self.pick(realistic.texts)
        {
            return text.as_bytes().to_vec();
        }
        let mut text = match self.below(8) {
            0 => PLAIN_TEXTS[self.below(PLAIN_TEXTS.len())].as_bytes(),
            1 => self.token(),
            _ => self.whole(),
        }
        .to_vec();
        if self.one_in(4) {
            self.mutate_text(&mut text);
        }
        text
    }

    pub(super) fn bytes(&mut self, length: Option<usize>, name: &str) -> Vec<u8> {
        let usual = [0, 1, 2, 3, 4, 8, 16, 16, 32, 64, 128, 256][self.below(12)];
        let count =
            length.unwrap_or(usual + if self.one_in(4) { self.below(usual + 2) } else { 0 });
        let mut bytes = match self.below(8) {
            0 | 1 => vec![0; count],
            2 => vec![self.byte(); count],
            3 => (0..count.min(40)).map(|_| self.byte()).collect(),
            _ => self.text(name),
        };
        bytes.resize(length.unwrap_or(bytes.len()), 0);
        bytes
    }

    pub(super) fn mutate_bytes(&mut self, bytes: &mut Vec<u8>, length: Option<usize>) {
        let at = self.below(bytes.len());
        match self.below(if length.is_some() { 6 } else { 10 }) {
            0 | 1 if !bytes.is_empty() => bytes[at] = self.byte(),
            2 if !bytes.is_empty() => bytes[at] ^= 1 << self.below(8),
            3 => {
                let width = 1 << self.below(4);
                let mut encoded =
                    self.notable_integer(8 * width as u32).to_le_bytes()[..width].to_vec();
                if self.one_in(2) {
                    encoded.reverse();
                }
                replace(bytes, at..(at + width).min(bytes.len()), &encoded);
            }
            4 if length.is_none() => {
                let count = if self.one_in(3) { 1 + self.below(2 * bytes.len() + 8) } else { 1 };
                bytes.extend(vec![self.byte(); count]);
            }
            _ => self.mutate_text(bytes),
        }
        bytes.resize(length.unwrap_or(bytes.len().min(MOST_BYTES)), 0);
    }

    pub(super) fn mutate_text(&mut self, text: &mut Vec<u8>) {
        let gap = if self.one_in(4) { text.len() } else { self.below(text.len() + 1) };
        let next = gap..(gap + 1).min(text.len());
        let mut encoded = [0; 4];
        match self.below(24) {
            0..=3 => replace(text, gap..gap, self.char().encode_utf8(&mut encoded).as_bytes()),
            4..=6 => {
                let at = self.below(text.len());
                let range = at..(at + 1).min(text.len());
                replace(text, range, self.char().encode_utf8(&mut encoded).as_bytes());
            }
            7 => drop(text.drain(next)),
            8 | 9 => drop(text.drain(self.stretch(text))),
            10..=12 => replace(text, gap..gap, self.token()),
            13 | 14 => {
                let word = word_at(text, self.below(text.len()));
                replace(text, word, self.token());
            }
            15 | 16 => self.change_number(text),
            17 => text.truncate(self.below(text.len())),
            18 | 19 => {
                let donor = self.whole();
                let range = if self.one_in(2) { gap..gap } else { self.stretch(text) };
                replace(text, range, &donor[self.stretch(donor)]);
            }
            20 => {
                let donor = self.whole();
                replace(text, gap..text.len(), &donor[self.below(donor.len())..]);
            }
            21 => self.repeat(text),
            22 => self.nest(text),
            _ => {
                let word = word_at(text, self.below(text.len()));
                if self.one_in(2) {
                    text[word].make_ascii_uppercase();
                } else {
                    let copy = text[word].to_vec();
                    replace(text, gap..gap, &copy);
                }
            }
        }
        text.truncate(MOST_BYTES);
    }

    /// Appends so many mutations of a text, or else of bytes of this shape.
    pub fn vary(&mut self, original: &[u8], shape: &Shape, count: usize, inputs: &mut Inputs) {
        let mut input = Vec::new();
        for depth in DEPTHS.iter().cycle().take(count) {
            if *depth == 1 {
                input.clear();
                input.extend_from_slice(original);
            }
            match shape {
                Shape::Bytes { length } => self.mutate_bytes(&mut input, *length),
                _ => self.mutate_text(&mut input),
            }
            input.truncate(original.len() + MOST_GROWTH);
            if matches!(shape, Shape::Text) && !input.is_ascii() {
                input = into_string(input).into_bytes();
            }
            inputs.push(&input);
        }
    }

    fn byte(&mut self) -> u8 {
        match self.below(4) {
            0 => self.below(4) as u8,
            1 => 0xff - self.below(8) as u8,
            _ => self.random.random(),
        }
    }

    fn whole(&mut self) -> &'a [u8] {
        let pool =
            if self.one_in(2) { &self.learned.wholes.entries } else { &self.literals.examples };
        self.pick(pool).map_or_else(|| self.token(), Vec::as_slice)
    }

    fn token(&mut self) -> &'a [u8] {
        let pool = match self.below(8) {
            0 => &self.literals.examples,
            1..=3 => &self.learned.tokens.entries,
            _ => &self.literals.tokens,
        };
        let plain = PLAIN_TEXTS[self.below(PLAIN_TEXTS.len())].as_bytes();
        self.pick(pool).map_or(plain, Vec::as_slice)
    }

    /// A few bytes, a few whole words, or a bracketed group.
    fn stretch(&mut self, text: &[u8]) -> Range<usize> {
        let start = self.below(text.len());
        if let Some(group) = group_at(text, start) {
            return group;
        }
        let reach = if self.one_in(2) { 4 } else { text.len() };
        let last = start + self.below(reach.min(text.len() - start));
        if self.one_in(2) {
            word_at(text, start).start..word_at(text, last).end
        } else {
            start..(last + 1).min(text.len())
        }
    }

    /// Replaces a run of digits, or inserts one where there is none.
    fn change_number(&mut self, text: &mut Vec<u8>) {
        let start = self.below(text.len());
        let digit = (start..text.len()).chain(0..start).find(|&at| text[at].is_ascii_digit());
        let run = digit.map_or(start..start, |at| word_at(text, at));
        let old = std::str::from_utf8(&text[run.clone()]).ok().and_then(|run| run.parse().ok());
        let number = match (self.below(6), old) {
            (0 | 1, Some::<u64>(old)) => (i128::from(old) + self.below(5) as i128 - 2).max(0),
            (0..=2, _) => self.below(100) as i128,
            (3, _) => self.notable_integer(16),
            _ => self.notable_integer(70),
        };
        let width = if self.one_in(2) { run.len() } else { 0 };
        replace(text, run, format!("{number:0width$}").as_bytes());
    }

    fn repeat(&mut self, text: &mut Vec<u8>) {
        let range = self.stretch(text);
        let most = if self.one_in(12) { MOST_BYTES / range.len().max(1) } else { 4 };
        let repeated = text[range.clone()].repeat(2 + self.below(most));
        replace(text, range, &repeated);
    }

    /// Wraps a stretch in brackets, or puts the whole text in place of one of its own parts.
    fn nest(&mut self, text: &mut Vec<u8>) {
        let range = if self.one_in(3) { 0..text.len() } else { self.stretch(text) };
        if self.one_in(3) {
            let copy = text.clone();
            replace(text, range, &copy);
        } else {
            let (open, close) = BRACKETS[self.below(BRACKETS.len())];
            text.insert(range.end, close);
            text.insert(range.start, open);
        }
    }
}

/// As `splice`, which takes several times as long on short texts.
pub fn replace(text: &mut Vec<u8>, range: Range<usize>, with: &[u8]) {
    let (old_length, new_end) = (text.len(), range.start + with.len());
    let new_length = old_length - range.len() + with.len();
    text.resize(old_length.max(new_length), 0);
    text.copy_within(range.end..old_length, new_end);
    text[range.start..new_end].copy_from_slice(with);
    text.truncate(new_length);
}

/// The run of letters or of digits around a position, or else the one byte there.
fn word_at(text: &[u8], at: usize) -> Range<usize> {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_alphabetic() || !byte.is_ascii());
    let Some(wanted) = text.get(at).map(class) else { return text.len()..text.len() };
    if wanted == (false, false) {
        return at..at + 1;
    }
    let before = text[..at].iter().rev().take_while(|byte| class(byte) == wanted).count();
    at - before..at + text[at..].iter().take_while(|byte| class(byte) == wanted).count()
}

/// From an opening bracket to the one that closes it.
fn group_at(text: &[u8], start: usize) -> Option<Range<usize>> {
    let &(open, close) = BRACKETS.iter().find(|(open, _)| text.get(start) == Some(open))?;
    let mut depth = 1;
    let end = (start + 1..text.len()).find(|&at| {
        depth += if text[at] == close { -1 } else { i32::from(text[at] == open) };
        depth == 0
    })?;
    Some(start..end + 1)
}
