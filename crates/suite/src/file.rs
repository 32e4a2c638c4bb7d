//! A test file as its top-level parts, and the checksums that tell our parts from edited ones.

use std::collections::BTreeSet;
use std::ops::Range;

use sha2::{Digest, Sha256};

/// The first line of every generated file, behind the sign of a comment.
pub const MARK: &str =
    "Written by testwright (format 1): these tests record what the code does today.";

/// Starts the line that holds the checksum of each part as we wrote it.
pub const CHECKSUMS: &str = "// testwright's checksums, to tell edited tests: ";

/// 24 bits: an edit goes unnoticed once in 160,000 times in a file of 100 tests.
const CHECKSUM_LENGTH: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct TestFile {
    pub text: String,
    pub parts: Vec<Part>,
    /// Where the header and whatever else holds for the whole file end.
    pub preamble_end: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Part {
    pub kind: Kind,
    /// What it defines, or for a method its type. Parts of one name come and go together.
    pub name: String,
    /// With the comment right above it, and without its last line break.
    pub range: Range<usize>,
    /// Unchanged by reformatting.
    pub checksum: String,
    /// Equal for two tests that do the same, or would if neither were switched off.
    pub behaviour: String,
    /// It is a test that is switched off.
    pub is_ignored: bool,
    /// Every name in it.
    pub words: BTreeSet<String>,
    /// The names of a test's rows, if they have any.
    pub rows: Vec<String>,
    pub imports: Vec<Import>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    Test,
    /// A stub, a helper or anything else that tests may use.
    #[default]
    Support,
    /// It brings in other code, and has no checksum in the file.
    Import,
}

/// One of the names that a part brings in.
#[derive(Clone, Debug)]
pub struct Import {
    pub name: String,
    pub path: String,
    /// What to cut out of its part to be rid of it.
    pub range: Range<usize>,
}

/// Whether testwright wrote the file, in whatever version of the format.
pub fn is_generated(text: &str) -> bool {
    let comments =
        text.lines().filter_map(|it| it.trim_start_matches('\u{feff}').strip_prefix("//"));
    { comments }.any(|it| it.trim_start_matches('!').starts_with(" Written by testwright"))
}

/// Whether this version of testwright may change the file.
pub fn is_current_format(text: &str) -> bool {
    is_generated(text) && text.contains("by testwright (format 1)")
}

/// `content` holds only what the language's formatter never changes.
pub fn checksum(content: &str) -> String {
    const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let digest = Sha256::digest(content);
    let digit = |byte: &u8| char::from(DIGITS[usize::from(byte % 64)]);
    digest[..CHECKSUM_LENGTH].iter().map(digit).collect()
}

/// `name`, `name_2`, `name_3` and so on.
pub fn numbered(name: String) -> impl Iterator<Item = String> {
    (1..).map(move |number| if number == 1 { name.clone() } else { format!("{name}_{number}") })
}

pub fn with_line_ending(text: String, is_crlf: bool) -> String {
    if is_crlf { text.replace('\n', "\r\n") } else { text }
}

impl Part {
    pub fn is_test(&self) -> bool {
        self.kind == Kind::Test
    }
}

impl TestFile {
    pub fn tests(&self) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(|part| part.is_test())
    }

    pub fn imports(&self) -> impl Iterator<Item = &Import> {
        self.parts.iter().flat_map(|part| &part.imports)
    }

    pub fn source(&self, part: &Part) -> &str {
        &self.text[part.range.clone()]
    }

    /// Whether the part still is as testwright wrote it.
    pub fn is_unedited(&self, part: &Part) -> bool {
        let lines = self.text.lines().filter_map(|line| line.strip_prefix(CHECKSUMS));
        let mut listed = lines.flat_map(|line| line.as_bytes().chunks(CHECKSUM_LENGTH));
        listed.any(|listed| listed == part.checksum.as_bytes())
    }

    /// The text with what `edit` gives in the place of a part. An empty text removes its lines.
    pub fn with_edits(&self, mut edit: impl FnMut(&Part) -> Option<String>) -> String {
        self.spliced(self.parts.iter().filter_map(|part| {
            let new = edit(part)?;
            Some((if new.is_empty() { self.lines_of(part) } else { part.range.clone() }, new))
        }))
    }

    pub fn without_parts(&self, is_removed: impl Fn(&Part) -> bool) -> String {
        self.with_edits(|part| is_removed(part).then(String::new))
    }

    pub fn without_imports(&self, is_removed: impl Fn(&Import) -> bool) -> String {
        let ranges = |part: &Part| {
            let removed = part.imports.iter().filter(|import| is_removed(import));
            match Vec::from_iter(removed.map(|import| import.range.clone())) {
                all if all.len() == part.imports.len().max(1) => vec![self.lines_of(part)],
                some => some,
            }
        };
        self.spliced(self.parts.iter().flat_map(ranges).map(|range| (range, String::new())))
    }

    /// The text, ended by the checksums of the parts that are new or were unedited in `earlier`.
    pub fn stamped(&self, earlier: &Self) -> String {
        let is_ours = |part: &&Part| {
            let old = earlier.parts.iter().find(|old| old.checksum == part.checksum);
            part.kind != Kind::Import && old.is_none_or(|old| earlier.is_unedited(old))
        };
        let checksums: String = self.parts.iter().filter(is_ours).map(|it| &*it.checksum).collect();
        match without_checksums(&self.text) {
            text if checksums.is_empty() => text,
            text => format!("{text}\n{CHECKSUMS}{checksums}\n"),
        }
    }

    fn spliced(&self, edits: impl Iterator<Item = (Range<usize>, String)>) -> String {
        let (mut text, mut kept_from) = (String::new(), 0);
        for (range, new) in edits {
            text.extend([&self.text[kept_from..range.start.max(kept_from)], &new]);
            kept_from = range.end;
            if text.ends_with("\n\n") && self.text[kept_from..].starts_with('\n') {
                kept_from += 1;
            }
        }
        text + &self.text[kept_from..]
    }

    fn lines_of(&self, Part { range, .. }: &Part) -> Range<usize> {
        range.start..range.end + usize::from(self.text[range.end..].starts_with('\n'))
    }
}

/// It ends in one line break.
pub(crate) fn without_checksums(whole: &str) -> String {
    let mut text = String::new();
    let mut lines = whole.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        if !line.starts_with(CHECKSUMS) {
            text += line;
        } else if text.ends_with("\n\n") {
            lines.next_if_eq(&"\n");
        }
    }
    format!("{}\n", text.trim_end())
}

/// `names`, and all that the parts of those names use, however indirectly.
pub fn reached<'a>(parts: &[&'a Part], mut names: BTreeSet<&'a str>) -> BTreeSet<&'a str> {
    let mut waiting = Vec::from_iter(parts.iter().filter(|part| part.kind != Kind::Import));
    loop {
        let used = Vec::from_iter(waiting.extract_if(.., |part| names.contains(&*part.name)));
        if used.is_empty() {
            return names;
        }
        names.extend(used.into_iter().flat_map(|part| &part.words).map(String::as_str));
    }
}

/// Whether the part has to stay even if nothing names it.
pub(crate) fn is_root(file: &TestFile, part: &Part) -> bool {
    part.kind != Kind::Support || part.name.is_empty() || !file.is_unedited(part)
}
