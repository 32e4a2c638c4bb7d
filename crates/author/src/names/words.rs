//! Takes plain words out of messages and doc comments.

use heck::ToSnakeCase;

const MOST_OF_A_MESSAGE: usize = 6;
const MOST_OF_A_SUMMARY: usize = 6;
const MOST_OF_A_CLAUSE: usize = 8;

const FILLERS: [&str; 5] = ["this", "given", "specified", "provided", "supplied"];

/// A phrase with none of these, and no word with a prefix that denies, does not say what is wrong.
const COMPLAINTS: &str = "already bad broken closed conflict conflicting duplicate empty end eof \
    error exceeded extra failure full leading malformed many missing negative no non not null out \
    over overflow premature short syntax too trailing truncated wrong zero";
const DENIALS: [&str; 8] = ["dis", "illeg", "imp", "inc", "ins", "inv", "mis", "un"];

const CONDITIONAL: [&str; 6] = ["if", "when", "unless", "whether", "true", "error"];

/// For the error that testwright's own closures and mocks give.
pub const STAND_IN_FAILS: &str = "when_its_callback_fails";

/// With one of these after its first word, a message is a clause.
const VERBS: [&str; 19] = [
    "exists",
    "could",
    "did",
    "differ",
    "is",
    "are",
    "was",
    "does",
    "has",
    "have",
    "must",
    "should",
    "can",
    "cannot",
    "cant",
    "contains",
    "exceeds",
    "conflicts",
    "failed",
];

/// A message that starts with one of these does not say what is wrong in a few words.
const NO_SUBJECTS: [&str; 12] = [
    "accepts", "requires", "expected", "wanted", "trying", "did", "do", "you", "there", "is",
    "please", "only",
];

/// A summary with one of these tells of the function's making, or hedges.
const NO_OUTCOMES: [&str; 8] =
    ["is", "either", "that", "tries", "implements", "conforms", "allows", "this"];

const ARTICLES: [&str; 3] = ["a", "an", "the"];

/// Each starts a part that the words before it can do without.
const LINKS: [&str; 25] = [
    "such",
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
const LOOSE_ENDS: [&str; 29] = [
    "no",
    "between",
    "starting",
    "looking",
    "identified",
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
const MAKING: [&str; 5] = ["obtains", "creates", "makes", "constructs", "builds"];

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
    let line = [(" >= 0", " non-negative"), (" > 0", " positive"), (" < 0", " is negative")]
        .iter()
        .fold(line.to_owned(), |line, (signs, words)| line.replace(signs, words));
    let is_number = |text: &str| text.starts_with(|it: char| it.is_ascii_digit());
    let line = match (line.split_once(" must be "), line.strip_prefix("expected ")) {
        (Some((subject, range)), _)
            if is_number(range) && range.contains(" to ") || range.starts_with("between") =>
        {
            format!("{subject} is out of range")
        }
        (_, Some(amount)) if is_number(amount) && amount.contains(", got") => {
            format!("wrong {amount}")
        }
        _ => line,
    };
    let unquoted = line.split(['"', '`']).step_by(2).collect::<Vec<_>>().join(" ");
    // One word before a colon is the name of a package or a function.
    let mut clauses = unquoted.split([':', ',', ';', '(']).map(plain).filter(|it| !it.is_empty());
    let first = clauses.next()?;
    let words = if first.len() > 1 { first } else { clauses.next().unwrap_or(first) };
    let (head, tail) = cut(&words, 2 + usize::from(words[0] == "cannot"), MOST_OF_A_MESSAGE);
    let tail = trimmed(&tail[..tail.len().min(MOST_OF_A_MESSAGE)]);
    let head = trimmed(head);
    (!head.is_empty()).then_some((head, tail))
}

/// A word of the input that a message repeats says nothing about the error.
pub fn without_echoes(message: &str, given: &[&str]) -> String {
    let is_own = |word: &&str| !given.contains(&word.trim_end_matches([':', ',', '.']));
    let mark = |word: &str| word.chars().last().filter(|it| ":,".contains(*it)).map(String::from);
    let words =
        message.split(' ').filter_map(|it| if is_own(&it) { Some(it.into()) } else { mark(it) });
    Vec::from_iter(words).join(" ")
}

/// How the words of a message go on after `fails` or `panics`, if they make a phrase.
pub fn of_failure(head: &str) -> Option<String> {
    let words = Vec::from_iter(head.split('_'));
    let phrase = |lead: &str, rest: &[&str]| {
        (!rest.is_empty()).then(|| format!("{lead}_{}", rest.join("_")))
    };
    let clause = |subject: &[&str]| {
        let subject = subject.join("_");
        let is_plural =
            subject.ends_with('s') && !subject.ends_with("ss") && !subject.ends_with("us");
        format!("when_{subject}_{}", if is_plural { "are" } else { "is" })
    };
    let verb = words.iter().skip(1).position(|word| VERBS.contains(word)).map(|at| at + 1);
    match (&words[..], verb.map(|at| words.split_at(at))) {
        (["failed"], _) => Some(STAND_IN_FAILS.to_owned()),
        ([_] | [_, _], _) if head.contains("overflow") => Some("on_overflow".to_owned()),
        (["failed" | "unable", "to", rest @ ..] | ["could" | "can", "not", rest @ ..], _)
        | (["cannot" | "cant" | "couldnt", rest @ ..], _) => phrase("to", rest),
        (["must", "specify" | "provide" | "supply" | "have", rest @ ..], _) => {
            phrase("without", rest)
        }
        _ if words.contains(&"only") => None,
        // The noun after it was a part of the input.
        ([_, "of", "type" | "class", ..], _) => {
            Some("with_unsupported_type".to_owned()).filter(|_| words.contains(&"cannot"))
        }
        (_, Some((subject, ["must" | "should", "be", "non", rest @ ..]))) => {
            phrase(&clause(subject), rest)
        }
        (["expected" | "requires", rest @ ..], _) if !rest.starts_with(&["at"]) => {
            phrase("without", rest)
        }
        (["must" | "should", ..], _) => None,
        ([first, ..], _) if LINKS.contains(first) || NO_SUBJECTS.contains(first) => None,
        (_, Some((subject, ["cannot" | "cant", "be", rest @ ..])))
        | (_, Some((subject, ["can" | "must", "not", "be", rest @ ..]))) => {
            phrase(&clause(subject), rest)
        }
        (_, Some((subject, ["must" | "should", "be", rest @ ..]))) => {
            phrase(&format!("{}_not", clause(subject)), rest)
        }
        (_, Some((_, ["must" | "should" | "can" | "cannot" | "cant", ..]))) => None,
        (_, Some(_)) => phrase("when", &words),
        (_, None) => phrase("with", &words).filter(|_| words.iter().any(|it| complains(it))),
    }
}

fn complains(word: &str) -> bool {
    COMPLAINTS.split(' ').any(|it| it == word) || DENIALS.iter().any(|it| word.starts_with(it))
}

/// The heading of some output, if it starts with one.
pub fn of_output(text: &str) -> Option<String> {
    let line = text.lines().next().filter(|it| it.starts_with(char::is_uppercase))?;
    let words = plain(line.split([':', ',', '.', '(', '[', '"', '`']).next()?);
    Some(trimmed(cut(&words, 1, 3).0)).filter(|it| it.len() > 4)
}

pub fn of_status(status: i128) -> Option<&'static str> {
    Some(match status {
        201 => "created",
        202 => "accepted",
        204 => "without_content",
        301 | 302 | 303 | 307 | 308 => "with_a_redirect",
        400 => "bad_request",
        401 => "unauthorized",
        402 => "payment_required",
        403 => "forbidden",
        404 => "not_found",
        405 => "method_not_allowed",
        406 => "not_acceptable",
        409 => "with_a_conflict",
        422 => "unprocessable",
        429 => "too_many_requests",
        500..600 => "with_a_server_error",
        _ => return None,
    })
}

/// A condition from a doc comment, if all of it fits in a name.
pub fn of_clause(text: &str) -> Option<String> {
    let text = [" or not", " and false", " false otherwise", " otherwise", " else "]
        .iter()
        .fold(text, |text, end| text.split(end).next().unwrap_or(text));
    let is_filler = |word: &&str| ARTICLES.contains(word) || FILLERS.contains(word);
    let text = format!(" {text}").replace(" this is ", " it is ").replace(" this has ", " it has ");
    let kept = Vec::from_iter(text.split_whitespace().filter(|word| !is_filler(word)));
    let words = plain(&kept.join(" "));
    (words.len() == kept.len() && (2..=MOST_OF_A_CLAUSE).contains(&words.len()))
        .then(|| words.join("_"))
}

/// What the first sentence of a doc comment says that a function does, if that fits in a name.
pub fn of_summary(comment: &str, function: &str) -> Option<String> {
    let sentence = comment.split(". ").next()?.split([',', ';', '(', ':']).next()?;
    let sentence = sentence.replace(['`', '[', ']'], "");
    // Without a word that cannot go into a name, the rest would not read.
    let is_gap = |word: &&str| plain(word).is_empty() && !ARTICLES.contains(&&*word.to_lowercase());
    let readable = Vec::from_iter(sentence.split_whitespace().take_while(|word| !is_gap(word)));
    let is_cut = readable.len() < sentence.split_whitespace().count();
    let mut words = plain(&readable.join(" "));
    words.retain(|word| word == "this" || !FILLERS.contains(&&**word));
    let own_name = function.rsplit(['.', ':']).next()?.to_snake_case();
    let is_verb = |word: &String| {
        let is_other = ["us", "is", "ss"].iter().any(|end| word.ends_with(end));
        word.ends_with('s') && !word.contains('_') && !is_other && word != "as"
    };
    if words.first() == Some(&own_name) && words.get(1).is_some_and(is_verb) {
        words.remove(0);
    }
    if let Some(command) =
        words.first_mut().filter(|first| COMMANDS.split(' ').any(|it| it == *first))
    {
        command.push('s');
    }
    if let Some(first) = words.first_mut().filter(|first| *first == "gets") {
        "returns".clone_into(first);
    }
    let first = words.first().filter(|word| is_verb(word) && !MAKING.contains(&&***word))?;
    // What holds only under a condition may be false of the case at hand.
    let is_conditional = plain(&sentence).iter().any(|word| CONDITIONAL.contains(&&**word));
    let names_an_input = first == "takes" && !words.iter().any(|word| word == "out");
    if is_conditional
        || names_an_input
        || first == "returns" && words.get(1).is_some_and(|it| it == "new")
    {
        return None;
    }
    let (head, tail) = cut(&words, 3, MOST_OF_A_SUMMARY);
    let is_whole = tail.first().map_or(!is_cut, |next| LINKS.contains(&&**next) || next == "of")
        && !head.iter().any(|word| NO_OUTCOMES.contains(&&**word));
    // "Executes the command" adds nothing to the name `Command.Execute`.
    let name = function.to_snake_case();
    let is_in_name =
        |word: &String| name.split('_').any(|own| own.len() > 2 && word.starts_with(own));
    let stutters = first.strip_suffix('s') == Some(&own_name) && head.len() < 3;
    let is_news = !stutters && !head.iter().filter(|word| *word != "returns").all(is_in_name);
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
    // What follows `is` completes it, as in "is in the past".
    let is_link = |at: &usize| {
        LINKS.contains(&&*words[*at]) && !["is", "are", "was"].contains(&&*words[*at - 1])
    };
    let link = (least..words.len()).find(is_link);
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
        let words =
            |message: &str| of_message(message).map(|(head, tail)| format!("{head} {tail}"));
        assert_eq!(
            words("unexpected character 'x' after minor number").unwrap(),
            "unexpected_character after_minor_number"
        );
        assert_eq!(words("unknown unit \"k g\", expected one of").unwrap(), "unknown_unit ");
        assert_eq!(words("http: named cookie not present").unwrap(), "named_cookie_not_present ");
        assert_eq!(words("expected 541 cents, got 9").unwrap(), "wrong_cents ");
        assert_eq!(words("quantity must be 1 to 100").unwrap(), "quantity_is_out_of_range ");
        assert_eq!(words("cannot go from Paid to Paid").unwrap(), "cannot_go_from_paid_to_paid ");
        assert_eq!(words("arrival is in the past").unwrap(), "arrival_is_in_past ");
        assert_eq!(words(&without_echoes("no van abc: gone", &["abc"])).unwrap(), "no_van ");
        assert_eq!(words("42"), None);
    }

    #[test]
    fn the_words_of_a_failure_make_a_phrase_or_are_left_out() {
        for (head, expected) in [
            ("unknown_unit", Some("with_unknown_unit")),
            ("input_is_out_of_range", Some("when_input_is_out_of_range")),
            ("failed_to_parse_datetime", Some("to_parse_datetime")),
            ("method_can_not_be_empty", Some("when_method_is_empty")),
            ("wildcards_must_be_named", Some("when_wildcards_are_not_named")),
            ("expected_comma", Some("without_comma")),
            ("overflowed", Some("on_overflow")),
            ("accepts_at_most", None),
            ("in_new_path", None),
            ("must_specify_name", Some("without_name")),
            ("size_must_be_non_negative", Some("when_size_is_negative")),
            ("comment_start_character", None),
        ] {
            assert_eq!(of_failure(head).as_deref(), expected, "{head}");
        }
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
        assert_eq!(words("Returns a `Vec<T>` holding all parcels."), None);
        assert_eq!(words("Takes a list of parcels."), None);
        assert_eq!(words("Drain is a shortcut for Take."), None);
    }
}
