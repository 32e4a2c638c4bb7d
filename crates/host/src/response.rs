//! Decodes the harness's outcomes. The subject can overwrite them, so nothing in them is trusted.

use testwright_model::{
    CallRecord, Comparison, Detail, End, Float, Hint, MutantId, Outcome, Panic, Program, RegionId,
    Returns, Sifted, Source, Touch, Traces, Value,
};

use crate::Image;
use crate::message::Reader;
use crate::protocol::{end, limit, source, tag};

/// A map takes two levels for each that a runtime counts, and a result may be wrapped in a few more.
const DEEPEST_VALUE: u32 = 2 * limit::DEPTH + 8;

/// The next outcome and the position of its program, or `None` if the response is corrupt.
pub fn next_outcome(
    reader: &mut Reader,
    image: &dyn Image,
    programs: &[Program],
    detail: Detail,
) -> Option<(usize, Outcome)> {
    let position = reader.word()? as usize;
    let program = programs.get(position)?;
    let (mut end, place) = read_end(reader)?;
    let steps = u64::from_le_bytes(reader.array()?);
    let mut planned = program.calls.iter();
    let mut calls = list(reader, |reader| {
        let returns = image.description().api[planned.next()?.function].returns;
        read_call(reader, image, returns, detail)
    })?;
    if let End::Panicked(panic) = &mut end {
        panic.origin = locate(image, program, calls.len(), place);
    }
    let regions = read_regions(reader, image)?;
    let hints =
        list(reader, |reader| Some(Hint { goal: reader.word()?, distance: reader.byte()? }))?;
    let comparisons = list(reader, read_comparison)?;
    let mut touches = list(reader, |reader| {
        Some(Touch { mutant: MutantId(reader.word()?), infected: reader.byte()? != 0 })
    })?;
    touches.sort_unstable_by_key(|touch| touch.mutant);
    let mut traces = if detail.has_values() { read_traces(reader)? } else { Traces::default() };
    for CallRecord { result, changed, .. } in &mut calls {
        for value in changed.iter_mut().map(|(_, value)| value).chain([result]) {
            traces.sources.extend(withhold_paths(image, value).then_some(Source::Path));
        }
    }
    Some((position, Outcome { end, calls, regions, hints, comparisons, touches, steps, traces }))
}

/// The answer to a request to sift so many inputs, or `None` if it is corrupt.
pub fn sifted(mut reader: Reader, sent: usize, executed: usize) -> Option<Sifted> {
    let mut sifted = Sifted { executed, ..Sifted::default() };
    while !reader.0.is_empty() {
        let position = Some(reader.word()? as usize).filter(|position| *position < sent)?;
        sifted.finds += usize::from(reader.byte()? != 0 && position > 0);
        // A process that is killed may have named an input that it has not counted.
        sifted.suspects.extend((position < executed).then_some(position));
    }
    sifted.suspects.sort_unstable();
    sifted.suspects.dedup();
    Some(sifted)
}

/// A record without values.
pub fn bare_call(failed: bool) -> CallRecord {
    CallRecord { failed, result: Value::Unknown, changed: Vec::new() }
}

/// A panic's file and line come beside the end, as the runtime gave them.
fn read_end<'a>(reader: &mut Reader<'a>) -> Option<(End, (&'a str, u32))> {
    let end = match reader.byte()? {
        end::COMPLETED => End::Completed,
        end::STOPPED => End::Stopped,
        end::MISMATCHED => End::Mismatched,
        end::PANICKED => {
            let (type_name, has_message) = (read_text(reader)?, reader.byte()? != 0);
            let message = Some(read_text(reader)?).filter(|_| has_message);
            let place = (str::from_utf8(reader.bytes()?).ok()?, reader.word()?);
            return Some((
                End::Panicked(Panic { type_name, message, origin: String::new() }),
                place,
            ));
        }
        end::OUT_OF_STEPS => End::Hung { waited: false },
        end::ABORTED => End::Aborted { message: read_text(reader)? },
        end::DENIED => End::Denied { effect: read_text(reader)? },
        _ => return None,
    };
    Some((end, ("", 0)))
}

fn locate(
    image: &dyn Image,
    program: &Program,
    returned: usize,
    (file, line): (&str, u32),
) -> String {
    if let Some(location) = image.locate(file, line) {
        return location;
    }
    let api = &image.description().api;
    let call = program.calls.get(returned).or(program.calls.last());
    match call.and_then(|call| api[call.function].item) {
        Some(item) => format!("{}:{}", api[item].span.file, api[item].span.line),
        None => "the test".to_owned(),
    }
}

/// Goes through a set of bits, which is several times quicker than sorting.
fn read_regions(reader: &mut Reader, image: &dyn Image) -> Option<Vec<RegionId>> {
    let description = image.description();
    let mut set = vec![0u64; description.region_count.div_ceil(64)];
    let mut most = 0;
    for _ in 0..reader.word()? {
        let block = description.blocks.get(reader.word()? as usize)?;
        block.iter().for_each(|region| set[region.index() / 64] |= 1 << (region.0 % 64));
        most += block.len();
    }
    let mut regions = Vec::with_capacity(most);
    for (first, mut bits) in (0..).step_by(64).zip(set) {
        while bits != 0 {
            regions.push(RegionId(first + bits.trailing_zeros()));
            bits &= bits - 1;
        }
    }
    Some(regions)
}

fn read_call(
    reader: &mut Reader,
    image: &dyn Image,
    returns: Returns,
    detail: Detail,
) -> Option<CallRecord> {
    let failed = reader.byte()? != 0;
    if !detail.has_values() {
        return Some(bare_call(failed));
    }
    let mut result = read_value(reader, image, 0)?;
    if returns.is_in_band() {
        result = image.whole_result(returns, failed, result);
    } else if returns.is_fallible() {
        result = returns.whole_of(failed, result);
    }
    let changed =
        list(reader, |reader| Some((reader.word()? as usize, read_value(reader, image, 0)?)))?;
    Some(CallRecord { failed, result, changed })
}

fn read_value(reader: &mut Reader, image: &dyn Image, depth: u32) -> Option<Value> {
    let parts = |reader: &mut Reader| list(reader, |reader| read_value(reader, image, depth + 1));
    Some(match reader.byte().filter(|_| depth <= DEEPEST_VALUE)? {
        tag::BOOL => Value::Bool(reader.byte()? != 0),
        tag::SIGNED => Value::Signed(i128::from_le_bytes(reader.array()?)),
        tag::UNSIGNED => Value::Unsigned(u128::from_le_bytes(reader.array()?)),
        tag::FLOAT => Value::Float(Float::new(f64::from_le_bytes(reader.array()?))),
        // Unsafe code in the subject can make an invalid char or string.
        tag::CHAR => char::from_u32(reader.word()?).map_or(Value::Unknown, Value::Char),
        tag::TEXT => {
            String::from_utf8(reader.bytes()?.to_vec()).map_or(Value::Unknown, Value::Text)
        }
        tag::BYTES => Value::Bytes(reader.bytes()?.to_vec()),
        tag::LIST => Value::List(parts(reader)?),
        tag::UNORDERED => {
            let mut elements = parts(reader)?;
            elements.sort();
            Value::List(elements)
        }
        tag::VARIANT => Value::Variant(reader.word()?, parts(reader)?),
        tag::DIGEST => Value::Digest(u64::from_le_bytes(reader.array()?)),
        tag::UNKNOWN => Value::Unknown,
        tag::NULL => Value::Null,
        tag::PRESENT => Value::Present,
        tag::DYNAMIC => {
            let ty =
                image.description().dynamic_types.get(str::from_utf8(reader.bytes()?).ok()?)?;
            Value::Dynamic(*ty, Box::new(read_value(reader, image, depth + 1)?))
        }
        _ => return None,
    })
}

/// Says whether the value held any.
fn withhold_paths(image: &dyn Image, value: &mut Value) -> bool {
    if matches!(value, Value::Text(text) if !image.is_portable(text)) {
        *value = Value::Unknown;
        return true;
    }
    value.parts_mut().iter_mut().map(|part| withhold_paths(image, part)).filter(|it| *it).count()
        > 0
}

fn read_traces(reader: &mut Reader) -> Option<Traces> {
    const SOURCES: [(u32, Source); 6] = [
        (source::CLOCK, Source::Clock),
        (source::CHANCE, Source::Chance),
        (source::THREADS, Source::Threads),
        (source::VARIABLE, Source::Variable),
        (source::MACHINE, Source::Machine),
        (source::PATH, Source::Path),
    ];
    let (variables, environment) = (list(reader, read_text)?, list(reader, read_text)?);
    let (absent, leaks, bits) = (list(reader, read_text)?, reader.byte()? != 0, reader.word()?);
    let sources = SOURCES.iter().filter(|(bit, _)| bits & bit != 0).map(|(_, it)| *it).collect();
    let arguments = bits & source::ARGUMENTS != 0;
    Some(Traces { variables, environment, absent, arguments, sources, leaks })
}

fn read_comparison(reader: &mut Reader) -> Option<Comparison> {
    Some(match reader.byte()? {
        0 => Comparison::Bytes(reader.bytes()?.to_vec(), reader.bytes()?.to_vec()),
        bytes => Comparison::Numbers {
            left: u64::from_le_bytes(reader.array()?),
            right: u64::from_le_bytes(reader.array()?),
            bytes,
        },
    })
}

fn read_text(reader: &mut Reader) -> Option<String> {
    Some(String::from_utf8_lossy(reader.bytes()?).into_owned())
}

fn list<'a, T>(
    reader: &mut Reader<'a>,
    mut element: impl FnMut(&mut Reader<'a>) -> Option<T>,
) -> Option<Vec<T>> {
    (0..reader.word()?).map(|_| element(reader)).collect()
}

#[cfg(test)]
mod tests {
    use testwright_sandbox::Confinement;
    use testwright_target_common::Error;

    use super::*;
    use crate::message::Writer;
    use crate::{Description, Start};

    struct Unbuilt(Description);

    impl Image for Unbuilt {
        fn description(&self) -> &Description {
            &self.0
        }

        fn launch(&self, _: u32, _: Confinement) -> Result<Start, Error> {
            unreachable!("only its responses are read")
        }

        fn locate(&self, _: &str, _: u32) -> Option<String> {
            None
        }
    }

    fn image() -> Unbuilt {
        let blocks = vec![vec![RegionId(70), RegionId(3)], vec![RegionId(3)]];
        Unbuilt(Description { region_count: 71, blocks, ..Description::default() })
    }

    /// A panic, with no calls, hints, comparisons or touches.
    fn response(position: u32, blocks: &[u32]) -> Vec<u8> {
        let mut out = Writer::default();
        out.word(position);
        out.byte(end::PANICKED);
        out.bytes(b"");
        out.byte(1);
        out.bytes(b"oops");
        out.bytes(b"file");
        out.word(7);
        out.raw(&9u64.to_le_bytes());
        let lists = [&[0, blocks.len() as u32][..], blocks, &[0; 3]].concat();
        lists.into_iter().for_each(|word| out.word(word));
        out.0
    }

    fn read(bytes: &[u8]) -> Option<Outcome> {
        let programs = [Program::default()];
        Some(next_outcome(&mut Reader(bytes), &image(), &programs, Detail::Regions)?.1)
    }

    #[test]
    fn blocks_become_sorted_and_distinct_regions() {
        let end = End::Panicked(Panic::new("oops", "the test"));
        let regions = vec![RegionId(3), RegionId(70)];
        let expected = Outcome { end, regions, steps: 9, ..Outcome::default() };
        assert_eq!(read(&response(0, &[1, 0])), Some(expected));
    }

    #[test]
    fn an_outcome_that_is_cut_short_or_names_what_is_not_there_is_corrupt() {
        let whole = response(0, &[1]);
        assert!((0..whole.len()).all(|length| read(&whole[..length]).is_none()));
        assert_eq!((read(&response(1, &[1])), read(&response(0, &[2]))), (None, None));
    }

    #[test]
    fn suspects_are_sorted_and_must_have_been_sent() {
        let bytes = [[3, 0, 0, 0, 1], [0, 0, 0, 0, 1], [3, 0, 0, 0, 0], [4, 0, 0, 0, 0]].concat();
        let expected = Sifted { executed: 4, suspects: vec![0, 3], finds: 1 };
        assert_eq!(sifted(Reader(&bytes), 5, 4), Some(expected));
        assert_eq!(sifted(Reader(&bytes), 4, 4), None);
        assert_eq!(sifted(Reader(&bytes[..7]), 5, 4), None);
    }

    #[test]
    fn a_value_cannot_exhaust_our_stack_or_memory() {
        let read = |bytes: &[u8]| read_value(&mut Reader(bytes), &image(), 0);
        let nested = |depth| [[tag::LIST, 1, 0, 0, 0].repeat(depth), vec![tag::UNKNOWN]].concat();
        assert!(read(&nested(2 * limit::DEPTH as usize)).is_some());
        assert_eq!(read(&nested(1 << 20)), None);
        assert_eq!(read(&[tag::LIST, 255, 255, 255, 255, tag::UNKNOWN]), None);
    }
}
