//! Realistic values for parameters, going by the words of their names.
//!
//! Addresses are loopback ones and hosts end in `.test`, so that no test names a real machine.

use heck::ToSnakeCase;

pub struct Realistic {
    words: &'static [&'static str],
    /// The most usual first.
    pub texts: &'static [&'static str],
    pub integers: &'static [i128],
}

/// The values for the last word of the name that has any: `file_name` is a file, `host_port` a port.
/// Where the subject serves HTTP, a path is that of a request.
pub fn find(name: &str, serves_http: bool) -> Option<&'static Realistic> {
    let words = Vec::from_iter(name.to_snake_case().split('_').map(str::to_owned));
    let is_route = serves_http && words.last()? == "path" && !words.iter().any(|it| it == "file");
    let words = if is_route { vec!["route".to_owned()] } else { words };
    let named = |word: &String| {
        let singular = word.strip_suffix('s').unwrap_or(word);
        TABLE.iter().find(|row| row.words.contains(&word.as_str()) || row.words.contains(&singular))
    };
    let specific = words.iter().rev().filter(|word| *word != "name").find_map(named);
    specific.or_else(|| words.iter().find_map(named))
}

const fn texts(words: &'static [&'static str], texts: &'static [&'static str]) -> Realistic {
    Realistic { words, texts, integers: &[] }
}

const fn integers(words: &'static [&'static str], integers: &'static [i128]) -> Realistic {
    Realistic { words, texts: &[], integers }
}

static TABLE: &[Realistic] = &[
    texts(&["ip", "ipv4"], &["127.0.0.1", "127.0.0.2", "::1"]),
    texts(&["ipv6"], &["::1"]),
    texts(&["addr", "address"], &["127.0.0.1:8080", "127.0.0.1", "[::1]:8080"]),
    texts(&["listen", "bind"], &["127.0.0.1:0"]),
    texts(&["forwarded"], &["127.0.0.1", "https"]),
    texts(&["cookie"], &["name=value"]),
    texts(&["host", "hostname", "domain"], &["example.test", "api.example.test"]),
    texts(
        &["url", "uri", "endpoint", "href", "link", "origin", "referer"],
        &["https://example.test/", "http://example.test:8080/a/b?c=1#d"],
    ),
    // The capital shows whether the address is kept as it is.
    texts(&["email", "mail"], &["User@example.test", "first.last+tag@mail.example.test"]),
    texts(
        &["path", "file", "filename", "filepath"],
        &["notes.txt", "docs/notes.txt", "archive.tar.gz"],
    ),
    texts(&["dir", "directory", "folder"], &["docs", "docs/guide"]),
    texts(
        &["uuid", "guid"],
        &["3f2b8c1e-7a4d-4e9b-9c55-0d6e1f2a3b4c", "00000000-0000-0000-0000-000000000000"],
    ),
    texts(&["date"], &["2020-01-31", "2020-02-29", "1970-01-01"]),
    texts(&["time"], &["12:30:45", "00:00:00", "23:59:59"]),
    Realistic {
        words: &["timestamp", "datetime"],
        texts: &["2020-01-31T12:30:45Z", "2020-01-31T12:30:45.5+01:00"],
        integers: &[1_600_000_000, 0, 86_400],
    },
    texts(&["timeout", "ttl", "interval", "duration"], &["30s", "1h"]),
    texts(&["version"], &["1.2.3", "0.1.0", "1.0.0-alpha.1"]),
    texts(&["json"], &[r#"{"a":1}"#, r#"[1,"a",null,true]"#]),
    texts(&["mime"], &["text/plain", "application/json; charset=utf-8"]),
    texts(&["route"], &["/users", "/", "/users/42", "/users/42/?page=2&q=abc"]),
    texts(&["method"], &["GET", "POST", "PUT", "DELETE", "HEAD", "OPTIONS"]),
    texts(&["color", "colour"], &["#ff8800", "red"]),
    texts(&["phone"], &["+1-202-555-0100"]),
    texts(&["locale", "lang", "language"], &["en", "en-US", "de_DE"]),
    texts(&["currency"], &["EUR", "USD"]),
    texts(&["hex"], &["ff00", "0A1b"]),
    texts(&["indent", "prefix"], &["> ", "  "]),
    texts(&["separator", "sep", "delimiter", "gap"], &[",", " | "]),
    texts(&["key"], &["key", "other"]),
    texts(&["name", "user", "username"], &["name", "Two Words"]),
    Realistic { words: &["port"], texts: &["8080"], integers: &[8080, 80, 443, 65_535] },
    // What a service calls its first records, in the path of a request.
    Realistic { words: &["pathid"], texts: &["1"], integers: &[1, 1, 1, 2] },
    integers(&["year"], &[2020, 2021, 2000, 1970, 1900, 9999]),
    integers(&["month"], &[3, 1, 2, 12]),
    integers(&["day"], &[14, 1, 28, 29, 31]),
    integers(&["hour"], &[9, 0, 12, 23]),
    integers(&["minute"], &[30, 0, 59]),
    integers(&["percent", "percentage"], &[50, 0, 100]),
    integers(&["radix"], &[10, 2, 8, 16, 36]),
    integers(&["status"], &[200, 301, 404, 500]),
    integers(&["width", "column"], &[10, 20, 80]),
];

#[cfg(test)]
mod tests {
    use super::find;

    fn first_text(name: &str) -> Option<&'static str> {
        find(name, false).and_then(|values| values.texts.first().copied())
    }

    #[test]
    fn matches_whole_words_only() {
        assert_eq!(first_text("client_ip"), Some("127.0.0.1"));
        assert_eq!(first_text("baseUrl"), Some("https://example.test/"));
        assert_eq!(first_text("emails"), Some("User@example.test"));
        for name in ["zip", "description", "report", "update"] {
            assert!(find(name, false).is_none(), "{name}");
        }
    }

    #[test]
    fn prefers_the_most_specific_word() {
        assert_eq!(first_text("host_name"), Some("example.test"));
        assert_eq!(first_text("host_port"), Some("8080"));
    }
}
