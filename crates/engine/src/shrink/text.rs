//! Simplifies text and bytes toward the project's own examples, then toward short and plain.

use std::collections::BTreeSet;

use testwright_model::{End, HarnessError, Mode, Value};

use super::values::Slot;
use super::{Attempt, Shrinker};

/// Stand-ins for a character, plainest first.
const PLAIN_CHARS: [char; 12] = ['a', '1', '0', 'A', 'x', '2', '9', ' ', '-', '!', '\n', 'é'];

const PLAIN_BYTES: [u8; 5] = [0, 1, b'a', 2, 0xff];

/// More bytes are printed briefly only if they are all alike.
const MOST_COUNTED_BYTES: usize = 16;

/// How many examples are tried for one literal.
const MOST_EXAMPLES: usize = 300;

/// How many examples are tried with one place changed, and how long they may be.
const MOST_MODELS: usize = 2;
const MOST_MODEL_CHARS: usize = 40;

/// An example may be this much longer than the shortest text that works, since it is familiar.
const FAMILIARITY: usize = 14;

impl Shrinker<'_, '_> {
    pub(super) fn simplify_char(&mut self, slot: &Slot, char: char) -> Result<(), HarnessError> {
        self.offer(slot, PLAIN_CHARS.into_iter().chain([char]).map(Value::Char)).map(drop)
    }

    pub(super) fn simplify_text(&mut self, slot: &Slot, text: &str) -> Result<(), HarnessError> {
        let wrap = |chars: &[char]| Value::Text(chars.iter().collect());
        let chars = self.delete_stretches(slot, text.chars().collect(), wrap)?;
        // Where only the length matters, one character repeated is printed briefly.
        let runs = PLAIN_CHARS[..2].iter().map(|plain| wrap(&vec![*plain; chars.len()]));
        if chars.len() > MOST_MODEL_CHARS && self.offer(slot, runs)? {
            return Ok(());
        }
        let chars = self.plain_items(slot, chars, &plainer_chars, wrap)?;
        let chars = self.delete_stretches(slot, chars, wrap)?;
        if chars.is_empty() {
            return Ok(());
        }
        // A prefix such as `SKU-` looks cut off without a number.
        let end =
            chars.iter().rposition(|it| "-_".contains(*it)).filter(|at| at + 2 >= chars.len());
        if let Some(end) =
            end.filter(|end| *end > 1 && chars[..*end].iter().all(|it| it.is_alphabetic()))
            && self
                .offer(slot, ('1'..='5').map(|digit| wrap(&[&chars[..=end], &[digit]].concat())))?
        {
            return Ok(());
        }
        let realistic = self
            .context
            .literals
            .realistic(&slot.param.name)
            .map_or(&[][..], |values| values.texts);
        let examples =
            self.context.literals.examples.iter().filter_map(|bytes| str::from_utf8(bytes).ok());
        let examples = examples.filter(|example| example.len() <= chars.len() + FAMILIARITY);
        let mut examples = Vec::from_iter(examples.take(MOST_EXAMPLES));
        // Among examples of about one length, the project's most prominent comes first.
        examples.sort_by_key(|example| example.len() / 6);
        examples.splice(0..0, realistic.iter().copied());
        let schedule = &self.context.schedule;
        let fit = || {
            let texts = examples.iter().map(|example| Value::Text((*example).to_owned()));
            Ok(self.offer(slot, texts)? || self.change_example(slot, &examples, &chars)?)
        };
        schedule.fit_examples(fit).transpose().map(drop)
    }

    pub(super) fn simplify_bytes(
        &mut self,
        slot: &Slot,
        mut bytes: Vec<u8>,
        fixed: bool,
    ) -> Result<(), HarnessError> {
        let wrap = |bytes: &[u8]| Value::Bytes(bytes.to_vec());
        if !fixed {
            bytes = self.delete_stretches(slot, bytes, wrap)?;
        }
        // Bytes that are all alike hide in which order they are read. A buffer for output is not read.
        let is_buffer =
            slot.param.mode == Mode::Exclusive && self.context.api.referent(slot.ty) == slot.ty;
        let counting = (!is_buffer && bytes.len() <= MOST_COUNTED_BYTES)
            .then(|| Vec::from_iter((1..).take(bytes.len())));
        let alike = PLAIN_BYTES.map(|byte| vec![byte; bytes.len()]);
        if self.offer(slot, counting.into_iter().chain(alike).map(Value::Bytes))? {
            return Ok(());
        }
        let textual = bytes.iter().filter(|byte| byte.is_ascii_graphic()).count() * 2 > bytes.len();
        let plainer = |byte: u8| match textual {
            true => plainer_chars(byte.into())
                .into_iter()
                .filter(char::is_ascii)
                .map(|char| char as u8)
                .collect(),
            false => PLAIN_BYTES.into_iter().take_while(|plain| *plain != byte).collect(),
        };
        let length = self.plain_items(slot, bytes, &plainer, wrap)?.len();
        let lengths = length..=length + if fixed { 0 } else { FAMILIARITY };
        let examples = self
            .context
            .literals
            .examples
            .iter()
            .filter(|example| lengths.contains(&example.len()));
        self.offer(slot, examples.take(MOST_EXAMPLES).map(|example| wrap(example))).map(drop)
    }

    /// Replaces each item by a plainer one: all its occurrences at once, else one by one.
    fn plain_items<T: Copy + Ord>(
        &mut self,
        slot: &Slot,
        mut items: Vec<T>,
        plainer: &dyn Fn(T) -> Vec<T>,
        wrap: impl Fn(&[T]) -> Value,
    ) -> Result<Vec<T>, HarnessError> {
        let distinct: BTreeSet<T> = items.iter().copied().collect();
        let occurrences =
            |item: T| (0..items.len()).filter(|&at| items[at] == item).collect::<Vec<_>>();
        let together: Vec<_> =
            distinct.into_iter().map(occurrences).filter(|all| all.len() > 1).collect();
        for positions in together.into_iter().chain((0..items.len()).map(|at| vec![at])) {
            let with = |plain: T| {
                let mut changed = items.clone();
                positions.iter().for_each(|&at| changed[at] = plain);
                changed
            };
            let candidates: Vec<_> = plainer(items[positions[0]]).into_iter().map(with).collect();
            if self.offer(slot, candidates.iter().map(|items| wrap(items)))? {
                items = candidates
                    .into_iter()
                    .find(|items| wrap(items) == *self.get(slot))
                    .unwrap_or(items);
            }
        }
        Ok(items)
    }

    /// Tries the examples that this call accepts, with one place changed by a piece of `chars`.
    fn change_example(&mut self, slot: &Slot, examples: &[&str], chars: &[char]) -> Attempt {
        let mut pieces: Vec<String> = vec![String::new()];
        for width in [1, 2] {
            pieces.extend(
                chars
                    .windows(width)
                    .map(String::from_iter)
                    .collect::<BTreeSet<_>>()
                    .into_iter()
                    .take(12),
            );
        }
        let mut candidates = Vec::new();
        for model in self.models(slot, examples)? {
            let mut gaps: Vec<usize> =
                model.char_indices().map(|(at, _)| at).chain([model.len()]).collect();
            gaps.reverse();
            // A word with one letter changed reads as a slip of the pen.
            gaps.retain(|&at| !is_within_a_word(model, at));
            for piece in &pieces {
                let replaced = gaps
                    .windows(2)
                    .map(|pair| [&model[..pair[1]], piece, &model[pair[0]..]].concat());
                let inserted = gaps.iter().map(|&at| [&model[..at], piece, &model[at..]].concat());
                candidates.extend(replaced.chain(inserted).map(Value::Text));
            }
        }
        self.offer(slot, candidates)
    }

    /// The accepted examples that take most nearly the present text's way through the code.
    fn models<'e>(
        &mut self,
        slot: &Slot,
        examples: &[&'e str],
    ) -> Result<Vec<&'e str>, HarnessError> {
        let present = self.program.clone();
        let Some(own) = self.run(std::slice::from_ref(&present))?.pop() else {
            return Ok(Vec::new());
        };
        let examples: Vec<&str> = examples
            .iter()
            .copied()
            .filter(|text| (3..=MOST_MODEL_CHARS).contains(&text.len()))
            .collect();
        let programs: Vec<_> = examples
            .iter()
            .map(|text| slot.set(&present, &Value::Text((*text).to_owned())))
            .collect();
        let mut ranked = Vec::new();
        for (example, outcome) in examples.into_iter().zip(self.run(&programs)?) {
            if outcome.end == End::Completed && !outcome.calls[slot.call()].failed {
                let missed = own
                    .regions
                    .iter()
                    .filter(|region| outcome.regions.binary_search(region).is_err());
                ranked.push((missed.count(), example));
            }
        }
        ranked.sort_by_key(|(missed, _)| *missed);
        Ok(ranked.into_iter().take(MOST_MODELS).map(|(_, example)| example).collect())
    }
}

fn is_within_a_word(text: &str, at: usize) -> bool {
    text[..at].ends_with(char::is_alphabetic) && text[at..].starts_with(char::is_alphabetic)
}

/// What may stand in for a character. A digit stays a digit where it can.
fn plainer_chars(char: char) -> Vec<char> {
    let order = if char.is_ascii_digit() { &['1', '0', '2', '9'][..] } else { &PLAIN_CHARS[..] };
    let end = if char.is_ascii_alphabetic() { 1 } else { order.len() };
    order[..end].iter().copied().take_while(|plain| *plain != char).collect()
}
