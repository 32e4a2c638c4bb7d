//! Files for a program to work on: plain ones of the usual formats, and those that its docs show.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

/// A longer one would bury a test.
const MOST_LINES: usize = 12;

/// A format that the project names less often than this is none of its own.
const LEAST_MENTIONS: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Sample {
    pub name: String,
    pub content: Vec<u8>,
}

/// The first of each format is the one that tests should have.
const STOCK: &[(&str, &[u8])] = &[
    ("notes.txt", b"pear 12\napple 3\npear 12\n"),
    ("people.csv", b"name,age,city\nBea,31,Oslo\nAl,7,Rome\nCy,31,Oslo\n"),
    ("cities.csv", b"city,area\nOslo,454.5\nBern,\n"),
    ("people.tsv", b"name\tage\nBea\t31\nAl\t7\n"),
    ("item.json", b"{\"name\": \"pear\", \"count\": 3, \"tags\": [\"green\"]}\n"),
    ("item.yaml", b"name:   pear\ntags:\n    - 'green'\n\n# In stock.\ncount: 3\n"),
    ("tidy.yaml", b"name: pear\ncount: 3\n"),
    ("item.toml", b"name = \"pear\"\n\n[stock]\ncount = 3\n"),
    ("item.xml", b"<item name=\"pear\"><count>3</count></item>\n"),
    ("item.ini", b"[stock]\nname = pear\n"),
    ("page.html", b"<h1>Stock</h1>\n<p>Three <a href=\"pears.html\">pears</a></p>\n"),
    ("guide.md", b"# Stock\n\nThree *pears*.\n\n- green\n"),
    ("data.bin", b"AB \x00\x01\n\x7f\x80\xff"),
    ("zeros.bin", &[0; 64]),
];

/// For a program that walks through folders. A path without content is a folder.
pub(crate) const TREE: [(&str, Option<&str>); 6] = [
    ("notes.txt", Some("pear 12\napple 3\npear 12\n")),
    ("docs/Guide.md", Some("")),
    ("docs/old/notes.md", Some("")),
    (".hidden", Some("")),
    ("photos", None),
    ("docs", None),
];

/// Those of the formats that the project names most come first. `names` are those of its code.
pub(super) fn gather<'a>(
    documents: &[String],
    help: &str,
    names: impl Iterator<Item = &'a str>,
) -> Vec<Sample> {
    let (names, help) = (Vec::from_iter(names), help.to_lowercase());
    let mentions = |sample: &Sample| match sample.extension() {
        "txt" => LEAST_MENTIONS + 1,
        "bin" | "md" => LEAST_MENTIONS,
        format => {
            let in_help = help.split(|it: char| !it.is_alphanumeric()).filter(|it| *it == format);
            in_help.count() * LEAST_MENTIONS + names.iter().filter(|it| **it == format).count()
        }
    };
    let stock =
        STOCK.iter().map(|(name, it)| Sample { name: name.to_string(), content: it.to_vec() });
    let mut samples = Vec::from_iter(stock.chain(documents.iter().flat_map(|it| shown_in(it))));
    samples.retain(|sample| mentions(sample) >= LEAST_MENTIONS);
    samples.sort_by_cached_key(|sample| std::cmp::Reverse(mentions(sample)));
    samples
}

fn shown_in(markdown: &str) -> Vec<Sample> {
    let (mut samples, mut open) = (Vec::new(), None);
    for event in Parser::new(markdown) {
        match (event, &mut open) {
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))), _) => {
                let name = format!("example.{}", language.replace("yml", "yaml"));
                open = Some(Sample { name, content: Vec::new() });
            }
            (Event::Text(text), Some(sample)) => sample.content.extend(text.bytes()),
            (Event::End(TagEnd::CodeBlock), _) => samples.extend(open.take()),
            _ => {}
        }
    }
    samples.retain(|sample| {
        STOCK.iter().any(|(name, _)| name.ends_with(&format!(".{}", sample.extension())))
            && (2..=MOST_LINES + 1).contains(&sample.content.split(|it| *it == b'\n').count())
    });
    samples
}

impl Sample {
    pub fn extension(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or_default()
    }

    pub fn is_stock(content: &[u8]) -> bool {
        STOCK.iter().any(|(_, stock)| *stock == content)
    }

    /// Whether it is a plain file of one format under a name for another.
    pub fn is_misplaced(path: &str, content: &[u8]) -> bool {
        let own = STOCK.iter().find(|(_, stock)| *stock == content);
        own.is_some_and(|(name, _)| {
            !Self { name: name.to_string(), content: Vec::new() }.suits(path)
        })
    }

    /// Whether a file of this name would be in its format.
    pub fn suits(&self, file: &str) -> bool {
        file.replace(".yml", ".yaml").ends_with(&format!(".{}", self.extension()))
    }
}
