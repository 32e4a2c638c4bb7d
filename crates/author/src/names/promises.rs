//! Reads from a doc comment what a function gives, and under which condition.

use std::sync::LazyLock;

use heck::ToSnakeCase;
use regex::Regex;

use super::words;

/// A clause ends at any of these.
const CLAUSE: &str = r"([^.,;:(]+)";

static MARKUP: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\{@\w+ +(?:[^} ]*#)?([^}]*)\}|</?(?:code|tt|b|i|em|strong|p)>|`"));
static TRUTH: LazyLock<Regex> = LazyLock::new(|| {
    let asks = "(?:check|test|determine|return|indicate|report|tell)s? (?:to see )?";
    let lead = format!(r"\btrue,? (?:if and only if|iff?|when)|^(?:\w+ )?{asks}(?:if|whether)");
    pattern(&format!("(?i)(?:{lead})(?: or not)? {CLAUSE}"))
});
static COPY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^Returns a copy (?:of [\w ]+? )?(with \w+(?: \w+){1,4})[.,]"));
static ABSENCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"\b(?:null|None|nil),? (?:if|when) {CLAUSE}")));
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r"(?i)^(?:throws|exception) \S*?(\w+) (?:thrown )?(?:if|when) {CLAUSE}"))
});

/// Words in snake case.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Promises {
    /// What the usual call does.
    pub summary: Option<String>,
    /// When it gives `true`, and when nothing.
    pub truth: Option<String>,
    pub absence: Option<String>,
    /// The class of each exception, and when it is thrown.
    pub failures: Vec<(String, String)>,
}

impl Promises {
    /// Paragraphs are divided by empty lines, and tags start a line.
    pub fn of(comment: &str, function: &str) -> Self {
        let comment = format!("\n{}", MARKUP.replace_all(comment, "$1"));
        let on_one_line = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
        let first = comment.trim_start().split("\n\n").next().unwrap_or_default();
        let first = on_one_line(first.split("\n@").next().unwrap_or_default());
        let sections = Vec::from_iter(comment.split("\n@").map(on_one_line));
        let result = sections[1..].iter().find(|it| it.starts_with("return "));
        let clause = |pattern: &Regex| {
            let texts = result.into_iter().chain([&first]);
            texts.filter_map(|it| pattern.captures(it)).find_map(|it| words::of_clause(&it[1]))
        };
        let failure = |section: &String| {
            let found = FAILURE.captures(section)?;
            Some((found[1].to_snake_case(), words::of_clause(&found[2])?))
        };
        let of_result = || words::of_summary(&result?.replacen("return", "Returns", 1), function);
        let of_copy =
            || Some(format!("returns_copy_{}", words::of_clause(&COPY.captures(&first)?[1])?));
        Self {
            summary: of_copy().or_else(|| words::of_summary(&first, function)).or_else(of_result),
            truth: clause(&TRUTH),
            absence: clause(&ABSENCE),
            failures: sections.iter().filter_map(failure).collect(),
        }
    }

    /// The one clause that is given for this class, or that shares most words with this message.
    pub fn cause(&self, class: Option<&str>, message: Option<&str>) -> Option<&str> {
        let said = message.unwrap_or_default().to_snake_case();
        let weight = |(own, clause): &(String, String)| {
            let shared = clause.split('_').filter(|it| it.len() > 3 && said.contains(it));
            shared.count() + 2 * usize::from(Some(&**own) == class)
        };
        let most = self.failures.iter().map(weight).max().filter(|most| *most > 1)?;
        match Vec::from_iter(self.failures.iter().filter(|it| weight(it) == most))[..] {
            [(_, clause)] => Some(clause),
            _ => None,
        }
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

#[cfg(test)]
mod tests {
    use super::Promises;

    #[test]
    fn tags_and_sentences_give_conditions() {
        let found = Promises::of(
            "Finds a parcel.\n@param name the name, or null if any will do\n\
             @return the heaviest parcel, or {@code null} if the van\nis empty\n\
             @throws java.io.IOException if the given label is torn\n\
             @throws IllegalStateException when this is locked or the engine runs",
            "Van.find",
        );
        assert_eq!(found.summary.as_deref(), Some("returns_heaviest_parcel"));
        assert_eq!(found.absence.as_deref(), Some("van_is_empty"));
        assert_eq!(found.cause(Some("io_exception"), None), Some("label_is_torn"));
        assert_eq!(found.cause(None, Some("Locked engine")), Some("it_is_locked_or_engine_runs"));
        assert_eq!(found.cause(None, Some("the label is long")), None);

        let truth = |comment| Promises::of(comment, "Van.isFull").truth;
        assert_eq!(truth("Returns `true` if no parcel fits.").unwrap(), "no_parcel_fits");
        assert_eq!(truth("IsFull reports whether the van is full.").unwrap(), "van_is_full");
        assert_eq!(truth("Loads it.\n@param rush true if it is late"), None);
        let summary = Promises::of("@return the <b>total</b> weight", "Van.grams").summary;
        assert_eq!(summary.unwrap(), "returns_total_weight");
    }
}
