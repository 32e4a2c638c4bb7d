//! Prints a request and its reply in the fluent style of Spring's `MockMvc`, and what mocks received.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use testwright_author::{Claim, Expr, Literal};
use testwright_model::Value;

use super::expressions::Place;
use super::statements::Writer;
use super::values::quote;

/// What the runtime's `Served` puts for a part that differs from run to run.
const VARYING: &str = "<varies>";

static VARYING_MEMBER: LazyLock<Regex> = LazyLock::new(|| {
    let member = format!(r#""[^"]*":({VARYING}|"[^"]*{VARYING}[^"]*")"#);
    Regex::new(&format!("{member},|,?{member}")).expect("the pattern is valid")
});

/// With more quotes to escape, a text block is easier to read.
const MOST_QUOTES: usize = 4;

const STATUSES: [(i128, &str); 17] = [
    (200, "Ok"),
    (201, "Created"),
    (202, "Accepted"),
    (204, "NoContent"),
    (302, "Found"),
    (304, "NotModified"),
    (400, "BadRequest"),
    (401, "Unauthorized"),
    (402, "PaymentRequired"),
    (403, "Forbidden"),
    (404, "NotFound"),
    (405, "MethodNotAllowed"),
    (409, "Conflict"),
    (410, "Gone"),
    (429, "TooManyRequests"),
    (500, "InternalServerError"),
    (503, "ServiceUnavailable"),
];

impl Writer<'_> {
    pub(super) fn is_request(&self, expr: &Expr) -> bool {
        matches!(expr, Expr::Call(id, _) if self.printer.api.routes.senders.contains(id))
    }

    /// A reply has a status, a body, headers and the calls of mocks, any of which may be unknown.
    pub(super) fn request(&mut self, request: &Expr, claim: Option<&Claim>) {
        let Expr::Call(function, args) = request else { return };
        self.note(*function);
        let (status, [body, headers, calls]) = match claim {
            Some(Claim::Matches(reply)) => {
                (reply.parts().first(), [1, 2, 3].map(|at| reply.parts().get(at).map_or("", text)))
            }
            _ => (None, [""; 3]),
        };
        self.forget_earlier_calls(calls);
        let mut links = vec![self.perform(args)];
        let status = if let Some(Value::Signed(code)) = status { Some(*code) } else { None };
        let matchers =
            status.map(of_status).into_iter().chain(headers.lines().filter_map(of_header));
        let matchers = matchers.chain(self.of_body(body));
        links.extend(matchers.map(|matcher| format!(".andExpect({matcher})")));
        let is_short = links.len() < 3 && self.fits_on_a_line(&links.concat(), 1);
        self.lines.push(links.join(if is_short { "" } else { "\n\t\t" }) + ";");
        self.verify(calls);
        self.has_sent = true;
    }

    fn perform(&mut self, args: &[Expr]) -> String {
        let literal = |at: usize| match &args[at] {
            Expr::Literal(Literal { value, .. }) => value,
            _ => &Value::Unknown,
        };
        let standard = &self.printer.catalog.standard;
        let (method, target) = text(literal(1)).split_once(' ').unwrap_or_default();
        // A plain text would be taken for a template, and be encoded again.
        let target = match target.contains('%') {
            true => format!("{}.create({})", standard["URI"], quote(target)),
            false => quote(target),
        };
        let router = self.value(&args[0], Place::Receiver);
        let mut links = vec![format!("{router}.perform({}({target})", method.to_lowercase())];
        let headers = literal(3).parts().iter().filter_map(|it| text(it).split_once(": "));
        links.extend(headers.map(|(name, it)| format!(".header({}, {})", quote(name), quote(it))));
        let body = text(literal(2));
        if body.is_empty() {
            let is_short = self.fits_on_a_line(&links.concat(), 1);
            return links.join(if is_short { "" } else { "\n\t\t\t\t" }) + ")";
        }
        links.push(format!(".contentType({}.APPLICATION_JSON)", standard["MediaType"]));
        let joint = format!("{}.content({}))", links.concat(), self.document(body, 4));
        if self.fits_on_a_line(joint.lines().next().unwrap_or_default(), 1) {
            return joint;
        }
        links.push(format!(".content({}))", self.document(body, 6)));
        links.join("\n\t\t\t\t")
    }

    /// The comparison of JSON allows further members, but also any order in an array.
    fn of_body(&self, body: &str) -> Option<String> {
        let steady = VARYING_MEMBER.replace_all(body, "").replace(",}", "}");
        let json = document(&steady).filter(|_| self.printer.catalog.compares_json);
        let is_whole = steady == body;
        let method = match json {
            _ if body.is_empty() || steady.contains(VARYING) => return None,
            Some(json) if !is_whole || !has_order(&json) => "json",
            _ if is_whole => "string",
            _ => return None,
        };
        let expected = if method == "json" { self.document(&steady, 4) } else { quote(body) };
        Some(format!("content().{method}({expected})"))
    }

    /// In a text block, whose lines stand so many steps within the statement, or else in quotes.
    fn document(&self, json: &str, depth: usize) -> String {
        let (closed, mut lines) = (format!("{json}\"\"\"))"), vec![String::new()]);
        for piece in pieces(&closed) {
            match lines.last_mut() {
                Some(line) if self.fits_on_a_line(&format!("{line}{piece}."), depth + 1) => {
                    line.push_str(piece);
                }
                _ => lines.push(format!(" {piece}")),
            }
        }
        let is_plain = json.bytes().all(|it| matches!(it, b' '..=b'~') && it != b'\\');
        let is_block = self.printer.style.has_text_blocks()
            && is_plain
            && document(json).is_some()
            && json.matches('"').count() > MOST_QUOTES
            && lines.iter().all(|it| self.fits_on_a_line(it, depth + 1));
        let start = format!("\n{}", "\t".repeat(depth));
        let block = format!("\"\"\"{start}{}", lines.join(&start).trim_end_matches(')'));
        if is_block { block } else { quote(json) }
    }

    /// Mockito counts from the start of the test, and the runtime from that of the request.
    fn forget_earlier_calls(&mut self, calls: &str) {
        let mocks = BTreeSet::from_iter(calls.lines().filter_map(|it| it.split('.').next()));
        if self.has_sent && !mocks.is_empty() {
            self.lines.push(format!("clearInvocations({});", Vec::from_iter(mocks).join(", ")));
        }
    }

    /// The mock and the calls that it has received, if that is what a check is about.
    pub(super) fn verification<'e>(
        &self,
        actual: &'e Expr,
        claim: &'e Claim,
    ) -> Option<(&'e Expr, &'e str)> {
        let Expr::Call(function, args) = actual else { return None };
        let record = match claim {
            Claim::Matches(value) | Claim::Equals(Expr::Literal(Literal { value, .. })) => {
                value.parts()
            }
            _ => &[],
        };
        self.printer.catalog[*function]
            .verifies
            .then(|| (&args[0], record.first().map_or("", text)))
    }

    /// The runtime calls it `mock`.
    pub(super) fn verify_mock(&mut self, mock: &Expr, calls: &str) {
        let name = self.value(mock, Place::Alone);
        self.verify(&String::from_iter(
            calls.lines().map(|it| it.replacen("mock", &name, 1) + "\n"),
        ));
    }

    fn verify(&mut self, calls: &str) {
        let (all, mut idle) = (Vec::from_iter(calls.lines()), Vec::new());
        for (_, line) in all.iter().enumerate().filter(|(at, it)| !all[..*at].contains(it)) {
            let Some((mock, call)) = line.split_once('.') else {
                idle.push(*line);
                continue;
            };
            let count = all.iter().filter(|it| *it == line).count();
            let times = if count > 1 { format!(", times({count})") } else { String::new() };
            let imports = self.printer.catalog.imports.iter();
            let call = imports.fold(call.to_owned(), |call, (name, full)| {
                ["(", "."].iter().fold(call, |it, end| {
                    it.replace(&format!("{full}{end}"), &format!("{name}{end}"))
                })
            });
            self.lines.push(format!("verify({mock}{times}).{call};"));
        }
        if !idle.is_empty() {
            self.lines.push(format!("verifyNoInteractions({});", idle.join(", ")));
        }
    }

    fn fits_on_a_line(&self, text: &str, depth: usize) -> bool {
        !text.contains('\n') && self.printer.style.fits(&format!("{text};"), depth)
    }
}

fn of_status(code: i128) -> String {
    let name = STATUSES.iter().find(|it| it.0 == code);
    name.map_or(format!("status().is({code})"), |(_, name)| format!("status().is{name}()"))
}

fn of_header(line: &str) -> Option<String> {
    Some(match line.split_once(": ").filter(|_| !line.contains(VARYING))? {
        ("", view) => format!("view().name({})", quote(view)),
        (name, value) => format!("header().string({}, {})", quote(name), quote(value)),
    })
}

/// An object or an array.
fn document(text: &str) -> Option<serde_json::Value> {
    serde_json::from_str(text).ok().filter(|_| text.starts_with(['{', '[']))
}

fn has_order(json: &serde_json::Value) -> bool {
    match json {
        serde_json::Value::Array(all) => all.len() > 1 || all.iter().any(has_order),
        serde_json::Value::Object(members) => members.values().any(has_order),
        _ => false,
    }
}

/// It is cut after each comma that stands in no text.
fn pieces(json: &str) -> impl Iterator<Item = &str> {
    let mut is_text = false;
    json.split_inclusive(move |it| {
        is_text ^= it == '"';
        it == ',' && !is_text
    })
}

fn text(value: &Value) -> &str {
    if let Value::Text(text) = value { text } else { "" }
}
