//! Reads the two files in which a binary that was built with `-cover` leaves its counters.
//!
//! The file of the counters lists only the functions that ran, so it costs as little in a large module as in a
//! small one. Go describes both in `internal/coverage/defs.go`.

use std::io::{self, Cursor, Read};

const LAYOUT_START: &[u8] = b"\0cvm\x01\0\0\0";
const COUNTERS_START: &[u8] = b"\0cwm\x01\0\0\0";

/// The flavour of a file whose numbers have as many bytes as they need.
const VARIABLE_WIDTH: u8 = 2;

/// What the counters of one binary stand for, by package and function.
pub struct Layout(Vec<Vec<Function>>);

struct Function {
    /// The import path of its package, and the name of its file.
    file: String,
    blocks: Vec<Extent>,
}

/// The line and the column at which a block starts, and those at which it ends.
pub type Extent = [u32; 4];

struct Reader<'a>(Cursor<&'a [u8]>);

impl Layout {
    pub fn parse(bytes: &[u8]) -> io::Result<Self> {
        let mut reader = Reader::after(LAYOUT_START, bytes)?;
        let count = u64::from_le_bytes(reader.at(16).bytes()?);
        let package = |at| {
            let start = u64::from_le_bytes(reader.at(56 + 8 * at).bytes()?);
            functions(bytes.get(start as usize..).unwrap_or_default())
        };
        (0..count).map(package).collect::<Result<_, _>>().map(Self)
    }

    /// The blocks that ran according to a file of counters, each with its file.
    pub fn blocks_run(&self, counters: &[u8]) -> io::Result<Vec<(&str, Extent)>> {
        let mut reader = Reader::after(COUNTERS_START, counters)?;
        if reader.at(24).bytes()? != [VARIABLE_WIDTH] {
            return Err(unknown());
        }
        let count = u64::from_le_bytes(reader.at(32).bytes()?);
        let (strings, arguments) = (reader.word()?, reader.word()?);
        reader.at((48 + strings + arguments).next_multiple_of(4));
        let mut blocks = Vec::new();
        for _ in 0..count {
            let [length, package, function] = reader.numbers()?.map(|it| it as usize);
            let function = self.0.get(package).and_then(|it| it.get(function));
            let function = function.filter(|it| it.blocks.len() == length).ok_or_else(unknown)?;
            for extent in &function.blocks {
                blocks.extend((reader.numbers()? != [0]).then_some((&*function.file, *extent)));
            }
        }
        Ok(blocks)
    }
}

fn functions(package: &[u8]) -> io::Result<Vec<Function>> {
    let mut reader = Reader(Cursor::new(package));
    let count = reader.at(40).word()?;
    let starts: Vec<u64> = (0..count).map(|_| reader.word()).collect::<Result<_, _>>()?;
    let [count] = reader.numbers()?;
    let strings: Vec<String> = (0..count).map(|_| reader.text()).collect::<Result<_, _>>()?;
    let function = |start| {
        let [count, _name, file] = reader.at(start).numbers()?;
        let extent = |_| reader.numbers().map(|[a, b, c, d, _statements]| [a, b, c, d]);
        let blocks = (0..count).map(extent).collect::<Result<_, _>>()?;
        Ok(Function { file: strings.get(file as usize).ok_or_else(unknown)?.clone(), blocks })
    };
    starts.into_iter().map(function).collect()
}

impl<'a> Reader<'a> {
    fn after(start: &[u8], bytes: &'a [u8]) -> io::Result<Self> {
        bytes.starts_with(start).then(|| Self(Cursor::new(bytes))).ok_or_else(unknown)
    }

    fn at(&mut self, position: u64) -> &mut Self {
        self.0.set_position(position);
        self
    }

    fn bytes<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.0.read_exact(&mut bytes).map(|()| bytes)
    }

    fn word(&mut self) -> io::Result<u64> {
        Ok(u32::from_le_bytes(self.bytes()?).into())
    }

    fn numbers<const N: usize>(&mut self) -> io::Result<[u32; N]> {
        let mut numbers = [0; N];
        for number in &mut numbers {
            *number = leb128::read::unsigned(&mut self.0).map_err(io::Error::other)? as u32;
        }
        Ok(numbers)
    }

    fn text(&mut self) -> io::Result<String> {
        let [length] = self.numbers()?;
        io::read_to_string((&mut self.0).take(length.into()))
    }
}

fn unknown() -> io::Error {
    io::Error::other("this Go writes its coverage in a format that testwright does not know")
}
