//! Encodes programs for the harness.

use testwright_model::{Api, Arg, Detail, Inputs, Program, Value};

use crate::message::{Reader, Writer};
use crate::protocol::{argument, at, detail, tag};

/// Encodes as many programs from the front as fit, and returns their number.
pub fn encode(api: &Api, programs: &[Program], out: &mut Writer) -> usize {
    out.0.clear();
    for (position, program) in programs.iter().enumerate() {
        let start = out.0.len();
        out.word(0);
        encode_program(api, program, out, &mut |_| {});
        if out.0.len() > at::RESPONSE - at::REQUEST {
            out.0.truncate(start);
            return position;
        }
        let length = (out.0.len() - start - 4) as u32;
        out.0[start..start + 4].copy_from_slice(&length.to_le_bytes());
    }
    programs.len()
}

/// The request for one program, and where each value of its literals starts, wholes before parts.
pub fn encode_with_offsets(api: &Api, program: &Program) -> (Vec<u8>, Vec<usize>) {
    let (mut out, mut offsets) = (Writer(vec![0; 4]), Vec::new());
    encode_program(api, program, &mut out, &mut |offset| offsets.push(offset));
    let length = out.0.len() as u32 - 4;
    out.0[..4].copy_from_slice(&length.to_le_bytes());
    (out.0, offsets)
}

/// Encodes a request to sift as many inputs from the front as fit, and returns their number.
pub fn encode_inputs(
    api: &Api,
    program: &Program,
    (call, argument): (usize, usize),
    inputs: &Inputs,
    out: &mut Writer,
) -> usize {
    fn count(value: &Value) -> usize {
        1 + value.parts().iter().map(count).sum::<usize>()
    }
    let (bytes, offsets) = encode_with_offsets(api, program);
    let earlier = program.calls[..call].iter().flat_map(|call| &call.args);
    let earlier = earlier.chain(&program.calls[call].args[..argument]).filter_map(Arg::literal);
    let (before, rest) = bytes.split_at(offsets[earlier.map(count).sum::<usize>()] + 1);
    let mut after = Reader(rest);
    after.bytes();
    out.0.clear();
    out.bytes(&before[4..]);
    out.bytes(after.0);
    for (position, input) in inputs.iter().enumerate() {
        if out.0.len() + 4 + input.len() > at::RESPONSE - at::REQUEST {
            return position;
        }
        out.bytes(input);
    }
    inputs.iter().len()
}

pub fn detail_code(detail: Detail) -> u32 {
    match detail {
        Detail::Novel => detail::NOVEL,
        Detail::Regions => detail::REGIONS,
        Detail::Values => detail::VALUES,
        Detail::Digests => detail::DIGESTS,
        Detail::Whole => detail::WHOLE,
        Detail::Varied => detail::VARIED,
        Detail::Comparisons => detail::COMPARISONS,
        Detail::Patient => detail::PATIENT,
    }
}

fn encode_program(api: &Api, program: &Program, out: &mut Writer, note: &mut impl FnMut(usize)) {
    out.word(program.cost(api));
    out.word(program.calls.len() as u32);
    for call in &program.calls {
        let function = &api[call.function];
        out.word(call.function.0);
        out.word(function.returns.value.0);
        out.word(function.returns.error.map_or(u32::MAX, |error| error.0));
        out.word(call.args.len().min(function.params.len()) as u32);
        for (arg, param) in call.args.iter().zip(&function.params) {
            out.byte(match arg {
                Arg::Literal(_) => argument::LITERAL,
                Arg::Null => argument::NULL,
                Arg::Value(_) => argument::VALUE,
                Arg::Error(_) => argument::ERROR,
            });
            out.word(param.ty.0);
            match arg {
                Arg::Literal(value) => encode_value(value, out, note),
                Arg::Null => {}
                Arg::Value(position) | Arg::Error(position) => out.word(*position as u32),
            }
        }
    }
}

fn encode_value(value: &Value, out: &mut Writer, note: &mut impl FnMut(usize)) {
    note(out.0.len());
    let mut fixed = |tag, bytes: &[u8]| {
        out.byte(tag);
        out.raw(bytes);
    };
    let length = |length: usize| (length as u32).to_le_bytes();
    match value {
        Value::Bool(value) => fixed(tag::BOOL, &[u8::from(*value)]),
        Value::Signed(value) => fixed(tag::SIGNED, &value.to_le_bytes()),
        Value::Unsigned(value) => fixed(tag::UNSIGNED, &value.to_le_bytes()),
        Value::Float(value) => fixed(tag::FLOAT, &value.get().to_le_bytes()),
        Value::Char(value) => fixed(tag::CHAR, &u32::from(*value).to_le_bytes()),
        Value::Text(text) => {
            out.byte(tag::TEXT);
            out.bytes(text.as_bytes());
        }
        Value::Bytes(bytes) => {
            out.byte(tag::BYTES);
            out.bytes(bytes);
        }
        Value::List(parts) => fixed(tag::LIST, &length(parts.len())),
        Value::Variant(index, parts) => {
            fixed(tag::VARIANT, &index.to_le_bytes());
            out.raw(&length(parts.len()));
        }
        // Only runs record the others.
        _ => return out.byte(tag::UNKNOWN),
    }
    value.parts().iter().for_each(|part| encode_value(part, out, note));
}
