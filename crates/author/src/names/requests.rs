//! Names the test of a request after its route and its reply.

use heck::ToSnakeCase;
use testwright_model::{Limit, Place, Route, Value};

use super::conditions::Condition;
use super::{Description, words};
use crate::flow::Flow;

/// The members of a body in which services say what went wrong.
const COMPLAINTS: [&str; 4] = ["error", "message", "detail", "title"];

/// A request of a case.
struct Request<'a> {
    route: &'a Route,
    line: &'a str,
    body: &'a str,
    headers: &'a [Value],
}

/// `None` unless the call under test is a request.
pub fn describe(flow: &Flow) -> Option<Description> {
    let focus = flow.case.focus;
    let request = Request::at(flow, focus)?;
    let (status, body) = match flow.expected(focus, Place::Result)?.parts() {
        [Value::Signed(status), body, ..] => (*status, body),
        [Value::Unsigned(status), body, ..] => (*status as i128, body),
        _ => return None,
    };
    let plain = words::of_status(status).map(|words| format!("responds_{words}"));
    let plain = plain.unwrap_or(if status == 200 {
        "succeeds".into()
    } else {
        format!("responds_{status}")
    });
    let (has_failed, is_malformed) = (status >= 400, request.body == "not json");
    let cause = match body {
        _ if has_failed && is_malformed => Some("rejects_malformed_json".to_owned()),
        Value::Text(body) if has_failed && ![401, 404].contains(&status) => cause(body),
        _ => None,
    };
    let ending = if has_failed { "fails" } else { "succeeds" };

    let earlier = Vec::from_iter((0..focus).filter_map(|at| Request::at(flow, at)));
    let after = earlier.last().map(|last| match last.route == request.route {
        true => ("when_repeated".to_owned(), true),
        false => (format!("after_{}", title(last.route)), false),
    });
    let keys = request.line.split(['?', '&']).skip(1).filter_map(|it| it.split('=').next());
    let names = request.headers.iter().filter_map(|it| text(it)?.split(':').next());
    let is_refused = [401, 403].contains(&status);
    let wrong = if is_refused { "wrong_" } else { "" };
    let names = names.map(|name| (format!("with_{wrong}{name}"), !has_failed || is_refused));
    let given = keys.map(|name| (format!("with_{name}"), !has_failed)).chain(names);
    let limit = request.limit(!has_failed).map(|it| (it.words.clone(), true));
    let cause = cause.filter(|_| limit.is_none());
    let conditions = limit.into_iter().chain(given).chain(after);
    let conditions = conditions.chain(request.oddities().map(|words| (words, false)));
    Some(Description {
        subject: flow.call(focus).function,
        title: Some(title(request.route)),
        ending: ending.to_owned(),
        is_single: true,
        outcomes: cause
            .into_iter()
            .chain([plain])
            .chain(has_failed.then(|| "rejects_bad_requests".into()))
            .collect(),
        last_resort: None,
        summary: None,
        question: None,
        conditions: conditions
            .map(|(words, is_telling)| Condition::new(words, is_telling))
            .collect(),
    })
}

impl<'a> Request<'a> {
    /// What sets its values apart from those of a request with the same outcome.
    fn oddities(&self) -> impl Iterator<Item = String> {
        let (path, query) = self.line.split_once('?').unwrap_or((self.line, ""));
        let parts = self.route.parts().zip(path.split('/'));
        let mut values = Vec::from_iter(parts.filter_map(|(own, it)| Some((own.err()?, it))));
        values.extend(query.split('&').filter_map(|it| it.split_once('=')));
        let members: serde_json::Map<_, _> = serde_json::from_str(self.body).unwrap_or_default();
        let members = members.into_iter().map(|(name, it)| (name, it.to_string().replace('"', "")));
        let values = values.into_iter().map(|(name, it)| (name.to_owned(), it.to_owned()));
        let oddity = |(name, value): (String, String)| {
            let kind = match value.parse::<f64>() {
                _ if value.is_empty() || value == "[]" => "empty",
                Ok(0.0) => "zero",
                Ok(..0.0) => "negative",
                _ => return None,
            };
            Some(format!("when_{}_is_{kind}", name.to_snake_case()))
        };
        let slash = path.ends_with('/').then(|| "with_a_trailing_slash".to_owned());
        values.chain(members).filter_map(oddity).chain(slash)
    }

    fn at(flow: &Flow<'a>, position: usize) -> Option<Self> {
        let (routes, call) = (&flow.api.routes, flow.call(position));
        let [_, line, body, headers] = &call.args[..] else { return None };
        let line = text(line.literal()?).filter(|_| routes.senders.contains(&call.function))?;
        Some(Self {
            route: routes.find(line)?,
            line,
            body: text(body.literal()?)?,
            headers: headers.literal()?.parts(),
        })
    }

    /// The first of its route's limits on this side that its body has.
    fn limit(&self, is_allowed: bool) -> Option<&'a Limit> {
        let read = |json: &str| serde_json::from_str::<serde_json::Value>(json).ok();
        let body = read(self.body)?;
        let mut limits = self.route.limits.iter().filter(|it| it.is_allowed == is_allowed);
        limits.find(|it| body.get(&it.member) == it.value.as_deref().and_then(read).as_ref())
    }
}

/// As in `post_orders_pay` and `get_orders_by_id`.
fn title(route: &Route) -> String {
    let fixed = Vec::from_iter(route.parts().flatten().filter(|it| !it.is_empty() && *it != "api"));
    let last = route.parts().last().and_then(Result::err).map(|name| format!("by_{name}"));
    let path = if fixed.is_empty() { "root".to_owned() } else { fixed.join("_") };
    let words = format!("{}_{path}_{}", route.method.to_lowercase(), last.unwrap_or_default());
    words.replace(|it: char| !it.is_ascii(), "").to_snake_case()
}

/// From the last clause of the complaint that makes a phrase, which is the most precise.
fn cause(body: &str) -> Option<String> {
    let document = serde_json::from_str::<serde_json::Value>(body).unwrap_or_default();
    let complaint = COMPLAINTS.iter().rev().find_map(|it| document[it].as_str());
    let complaint = complaint.or((!document.is_object()).then_some(body))?;
    let clauses = Vec::from_iter(complaint.split(": "));
    let phrase = |clause: &&str| {
        words::of_failure(&words::of_message(clause).filter(|it| it.0.contains('_'))?.0)
    };
    // What follows `invalid seed` is only the complaint of some parser.
    let is_of_a_parser = complaint.contains("pars") || complaint.contains('"');
    let naming = clauses.iter().filter(|it| is_of_a_parser && it.starts_with("invalid ")).take(1);
    naming.chain(clauses.iter().rev()).find_map(phrase).map(|phrase| format!("fails_{phrase}"))
}

fn text(value: &Value) -> Option<&str> {
    if let Value::Text(text) = value { Some(text) } else { None }
}
