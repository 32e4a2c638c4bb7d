//! Takes plain words out of messages and doc comments.

use heck::ToSnakeCase;

const MOST_OF_A_MESSAGE: usize = 6;
const MOST_OF_A_SUMMARY: usize = 6;

const CONDITIONAL: [&str; 6] = ["if", "when", "unless", "whether", "true", "error"];

const ARTICLES: [&str; 3] = ["a", "an", "the"];

/// Each starts a part that the words before it can do without.
const LINKS: [&str; 24] = [
    "while",
    "when",
    "in",
    "at",
    "after",
    "before",
    "for",
    "on",
    "from",
    "with",
    "by",
    "as",
    "if",
    "that",
    "which",
    "using",
    "where",
    "but",
    "and",
    "or",
    "so",
    "into",
    "based",
    "according",
];

/// A name does not end in one of these, nor in a link.
const LOOSE_ENDS: [&str; 24] = [
    "can",
    "only",
    "per",
    "exactly",
    "expected",
    "called",
    "associated",
    "of",
    "to",
    "is",
    "was",
    "be",
    "are",
    "must",
    "line",
    "column",
    "than",
    "it",
    "not",
    "this",
    "its",
    "given",
    "new",
    "specified",
];

/// A summary that starts with one of these names no more than a type.
const MAKING: [&str; 4] = ["creates", "makes", "constructs", "builds"];

/// Verbs with which a summary in the imperative starts.
const COMMANDS: &str = "add append calculate clear compare compute convert count decode divide \
    encode fill find format get insert merge parse print read remove render replace reset return \
    round set split subtract take update wrap write";

const SIGNS: &[(&str, &str)] = &[
    ("\r\n", "crlf"),
    ("\n", "newline"),
    ("\t", "tab"),
    ("\\", "backslash"),
    ("*", "star"),
    ("~", "tilde"),
    ("^", "caret"),
    ("+", "plus"),
    (">", "greater_than_sign"),
    ("<", "less_than_sign"),
    ("=", "equals_sign"),
    ("%", "percent_sign"),
    ("$", "dollar_sign"),
    ("@", "at_sign"),
    ("#", "hash_sign"),
    ("{", "brace"),
    ("[", "bracket"),
    ("(", "parenthesis"),
    ("\"", "quote"),
    ("'", "apostrophe"),
    (",", "comma"),
    ("/", "slash"),
    ("-", "hyphen"),
    (":", "colon"),
    (";", "semicolon"),
    ("_", "underscore"),
    (" ", "space"),
    (".", "dot"),
];

/// The words for the signs that a text holds.
pub fn signs(text: &str) -> impl Iterator<Item = &'static str> {
    SIGNS.iter().filter(move |(sign, _)| text.contains(sign)).map(|(_, word)| *word)
}

/// What a message says is wrong, and then where. What it quotes from the input is left out.
pub fn of_message(message: &str) -> Option<(String, String)> {
    // The standard words of a failed unwrapping say nothing of the subject.
    (!message.starts_with("called `")).then_some(())?;
    let mut lines = message.lines();
    let line = lines.rfind(|line| line.starts_with(char::is_alphabetic)).unwrap_or(message);
    // Debug text often wraps the whole message: `Error("…")`.
    let wrapped = line.split_once("(\"").filter(|(wrapper, _)| !wrapper.contains(' '));
    let line = wrapped.map_or(line, |(_, inner)| inner);
    let unquoted = line.split(['"', '`']).step_by(2).collect::<Vec<_>>().join(" ");
    // One word before a colon is the name of a package or a function.
    let mut clauses = unquoted.split([':', ',', ';', '(']).map(plain).filter(|it| !it.is_empty());
    let first = clauses.next()?;
    let words = if first.len() > 1 { first } else { clauses.next().unwrap_or(first) };
    let (head, tail) = cut(&words, 2, MOST_OF_A_MESSAGE);
    let tail = trimmed(&tail[..tail.len().min(MOST_OF_A_MESSAGE)]);
    let head = trimmed(head);
    (!head.is_empty()).then_some((head, tail))
}

/// What the first sentence of a doc comment says that a function does, if that fits in a name.
pub fn of_summary(comment: &str, function: &str) -> Option<String> {
    let sentence = comment.split(". ").next()?.split([',', ';', '(', ':']).next()?;
    let mut words = plain(&sentence.replace(['`', '[', ']'], ""));
    let own_name = function.rsplit(['.', ':']).next()?.to_snake_case();
    let is_verb = |word: &String| {
        word.ends_with('s') && !word.contains('_') && !["this", "is", "as"].contains(&&**word)
    };
    if words.first() == Some(&own_name) && words.get(1).is_some_and(is_verb) {
        words.remove(0);
    }
    if let Some(command) =
        words.first_mut().filter(|first| COMMANDS.split(' ').any(|it| it == *first))
    {
        command.push('s');
    }
    let first = words.first().filter(|word| is_verb(word) && !MAKING.contains(&&***word))?;
    // What holds only under a condition may be false of the case at hand.
    let is_conditional = words.iter().any(|word| CONDITIONAL.contains(&&**word));
    if is_conditional || first == "returns" && words.get(1).is_some_and(|it| it == "new") {
        return None;
    }
    let (head, tail) = cut(&words, 3, MOST_OF_A_SUMMARY);
    let is_whole = tail.first().is_none_or(|next| LINKS.contains(&&**next) || next == "of");
    // "Executes the command" adds nothing to the name `Command.Execute`.
    let name = function.to_snake_case();
    let is_in_name =
        |word: &String| name.split('_').any(|own| own.len() > 2 && word.starts_with(own));
    let is_news =
        !head.iter().filter(|word| !["returns", "gets"].contains(&&***word)).all(is_in_name);
    Some(trimmed(head)).filter(|head| is_news && is_whole && head.matches('_').count() >= 1)
}

fn plain(text: &str) -> Vec<String> {
    let words = text.split_whitespace().map(|word| word.trim_matches(['.', '!', ')']));
    let is_plain = |word: &&str| {
        word.len() > 1
            && word.starts_with(char::is_alphabetic)
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-'_".contains(c))
    };
    let words = words.filter(is_plain).map(|word| word.replace('\'', "").to_snake_case());
    words.filter(|word| !ARTICLES.contains(&&**word)).collect()
}

/// Before the first link that leaves `least` words, and after `most` at the latest.
fn cut(words: &[String], least: usize, most: usize) -> (&[String], &[String]) {
    let link = (least..words.len()).find(|at| LINKS.contains(&&*words[*at]));
    words.split_at(link.unwrap_or(words.len()).min(most))
}

fn trimmed(words: &[String]) -> String {
    let is_loose = |word: &String| LOOSE_ENDS.contains(&&**word) || LINKS.contains(&&**word);
    words[..words.iter().rposition(|word| !is_loose(word)).map_or(0, |at| at + 1)].join("_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_gives_what_is_wrong_and_where() {
        let words = |message| of_message(message).map(|(head, tail)| format!("{head} {tail}"));
        assert_eq!(
            words("unexpected character 'x' after minor number").unwrap(),
            "unexpected_character after_minor_number"
        );
        assert_eq!(words("unknown unit \"k g\", expected one of").unwrap(), "unknown_unit ");
        assert_eq!(words("http: named cookie not present").unwrap(), "named_cookie_not_present ");
        assert_eq!(words("42"), None);
    }

    #[test]
    fn a_summary_counts_if_it_says_what_the_function_does() {
        let words = |comment| of_summary(comment, "Stack.Drain");
        assert_eq!(
            words("Drain removes all parcels from the stack.").unwrap(),
            "removes_all_parcels"
        );
        assert_eq!(
            words("Returns the number of days. It is fast.").unwrap(),
            "returns_number_of_days"
        );
        assert_eq!(words("Take every parcel out.").unwrap(), "takes_every_parcel_out");
        assert_eq!(words("Drain drains the stack."), None);
        assert_eq!(words("Creates a `Stack`."), None);
        assert_eq!(words("Returns `true` if it is full."), None);
        assert_eq!(words("The oldest parcel."), None);
    }
}
