//! Names the test of a request after its route and its reply.

use heck::ToSnakeCase;
use testwright_model::{Limit, Place, Route, Value};

use super::conditions::{self, Condition};
use super::{Clues, Description, resources, words};
use crate::flow::Flow;

/// The members of a body in which services say what went wrong.
const COMPLAINTS: [&str; 4] = ["error", "message", "detail", "title"];

/// A request of a case.
pub(super) struct Request<'a> {
    pub route: &'a Route,
    pub line: &'a str,
    body: &'a str,
    headers: &'a [Value],
}

/// A longer value of a member does not go into a name.
const LONGEST_VALUE: usize = 12;

/// `None` unless the call under test is a request.
pub fn describe(flow: &Flow, clues: Option<&Clues>) -> Option<Description> {
    let focus = flow.case.focus;
    let (status, body) = match flow.expected(focus, Place::Result)?.parts() {
        [Value::Signed(status), body, ..] => (*status, text(body)),
        [Value::Unsigned(status), body, ..] => (*status as i128, text(body)),
        _ => return None,
    };
    flow.api.routes.senders.contains(&flow.call(focus).function).then_some(())?;
    let described =
        |title: String, outcomes: Vec<String>, conditions: Vec<Condition>| Description {
            subject: flow.call(focus).function,
            title: Some(title),
            ending: if status >= 400 { "fails" } else { "succeeds" }.to_owned(),
            is_single: true,
            outcomes,
            last_resort: None,
            summary: None,
            question: None,
            conditions,
        };
    let Some(request) = Request::at(flow, focus) else {
        let outcomes = vec!["refuses_other_methods".to_owned()];
        return (status == 405).then(|| described("router".to_owned(), outcomes, Vec::new()));
    };
    let earlier = Vec::from_iter((0..focus).filter_map(|at| Request::at(flow, at)));
    let plain = words::of_status(status).map(|words| format!("responds_{words}"));
    let plain = plain.or((status == 200).then(|| "succeeds".to_owned()));
    let (has_failed, limit) = (status >= 400, request.limit(status < 400));
    let precise = match body {
        _ if request.body == "not json" && blames_the_syntax(status, body) => {
            Some("rejects_malformed_json".to_owned())
        }
        Some(body) if has_failed && ![401, 404].contains(&status) && limit.is_none() => {
            cause(&request.without_echoes(body))
        }
        Some(body) if !has_failed => resources::deed(&request, &earlier, status, body),
        _ => None,
    };
    let outcomes = precise.into_iter().chain([plain.unwrap_or(format!("responds_{status}"))]);
    let outcomes = outcomes.chain(has_failed.then(|| "rejects_bad_requests".to_owned()));

    let mut conditions = Vec::from_iter(conditions::failing_mock(flow, focus));
    conditions.extend(limit.map(|it| Condition::new(it.words.clone(), true)));
    conditions.extend(request.given(status));
    conditions.extend(resources::history(&request, &earlier, has_failed));
    conditions.extend(request.oddities().map(|words| Condition::new(words, false)));
    conditions.extend(conditions::of_guards(flow, clues));
    conditions.extend(request.values().filter_map(|(name, value)| {
        let is_plain =
            value.len() <= LONGEST_VALUE && value.chars().all(|it| it.is_ascii_alphanumeric());
        (is_plain && value != name).then(|| Condition::far_fetched(format!("with_{value}_{name}")))
    }));
    Some(described(title(request.route), outcomes.collect(), conditions))
}

impl<'a> Request<'a> {
    /// The names and values of the parts of its path, its query and its body.
    pub fn values(&self) -> impl Iterator<Item = (String, String)> + use<> {
        let (path, query) = self.line.split_once('?').unwrap_or((self.line, ""));
        let parts = self.route.parts().zip(path.split('/'));
        let named = parts.filter_map(|(own, it)| Some((own.err()?, it)));
        let named = named.chain(query.split('&').filter_map(|it| it.split_once('=')));
        let mut values = Vec::from_iter(named.map(|(name, it)| (name.to_owned(), it.to_owned())));
        add_members("", &serde_json::from_str(self.body).unwrap_or_default(), &mut values);
        values.into_iter()
    }

    fn without_echoes(&self, reply: &str) -> String {
        let values = Vec::from_iter(self.values().filter(|(name, value)| name != value));
        let complaint = complaint(reply).unwrap_or_default();
        words::without_echoes(&complaint, &Vec::from_iter(values.iter().map(|it| &*it.1)))
    }

    /// The keys of its query and its headers.
    fn given(&self, status: i128) -> Vec<Condition> {
        let keys = self.line.split(['?', '&']).skip(1).filter_map(|it| it.split('=').next());
        let mut all =
            Vec::from_iter(keys.map(|it| Condition::new(format!("with_{it}"), status < 400)));
        let names = self.headers.iter().filter_map(|it| text(it)?.split(':').next());
        all.extend(names.map(|name| match status {
            401 | 403 => Condition::new(format!("with_wrong_{name}"), true),
            _ => {
                Condition::new(format!("with_{name}"), status < 400 && !Route::is_credential(name))
            }
        }));
        let is_anonymous = status == 401 && self.headers.is_empty();
        all.extend(is_anonymous.then(|| Condition::new("without_credentials".to_owned(), true)));
        all
    }

    /// What sets its values apart from those of a request with the same outcome.
    fn oddities(&self) -> impl Iterator<Item = String> {
        let oddity = |(name, value): (String, String)| {
            let kind = match value.parse::<f64>() {
                _ if value.is_empty() || value == "[]" => "empty",
                Ok(0.0) => "zero",
                Ok(..0.0) => "negative",
                _ => return None,
            };
            Some(format!("when_{}_is_{kind}", name.to_snake_case()))
        };
        let has_slash = self.line.split('?').next().is_some_and(|path| path.ends_with('/'));
        let slash = has_slash.then(|| "with_a_trailing_slash".to_owned());
        self.values().filter_map(oddity).chain(slash)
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
pub(super) fn title(route: &Route) -> String {
    let fixed = Vec::from_iter(route.parts().flatten().filter(|it| !it.is_empty() && *it != "api"));
    let last = route.parts().last().and_then(Result::err).map(|name| format!("by_{name}"));
    let path = if fixed.is_empty() { "root".to_owned() } else { fixed.join("_") };
    let words = format!("{}_{path}_{}", route.method.to_lowercase(), last.unwrap_or_default());
    words.replace(|it: char| !it.is_ascii(), "").to_snake_case()
}

/// Also those of the records within it.
fn add_members(name: &str, value: &serde_json::Value, all: &mut Vec<(String, String)>) {
    match value {
        serde_json::Value::Object(members) => {
            members.iter().for_each(|(name, it)| add_members(name, it, all));
        }
        serde_json::Value::Array(elements) if !elements.is_empty() => {
            elements.iter().for_each(|it| add_members(name, it, all));
        }
        _ if name.is_empty() => {}
        _ => all.push((name.to_owned(), value.to_string().replace('"', ""))),
    }
}

fn complaint(body: &str) -> Option<String> {
    let document = serde_json::from_str::<serde_json::Value>(body).unwrap_or_default();
    let complaint = COMPLAINTS.iter().rev().find_map(|it| document[it].as_str());
    complaint.or((!document.is_object()).then_some(body)).map(str::to_owned)
}

/// From the last clause of the complaint that makes a phrase, which is the most precise.
fn cause(complaint: &str) -> Option<String> {
    let clauses = Vec::from_iter(complaint.split(": "));
    let phrase = |clause: &&str| {
        words::of_failure(&words::of_message(clause).filter(|it| it.0.contains('_'))?.0)
    };
    // What follows `invalid seed` is only the complaint of some parser.
    let is_of_a_parser = complaint.contains("pars") || complaint.contains('"');
    let naming = clauses.iter().filter(|it| is_of_a_parser && it.starts_with("invalid ")).take(1);
    naming.chain(clauses.iter().rev()).find_map(phrase).map(|phrase| format!("fails_{phrase}"))
}

/// A request may be refused before its body is parsed.
fn blames_the_syntax(status: i128, reply: Option<&str>) -> bool {
    [400, 422].contains(&status) && reply.is_none_or(|it| !it.contains("too large"))
}

fn text(value: &Value) -> Option<&str> {
    if let Value::Text(text) = value { Some(text) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_malformed_body_is_not_the_cause_of_every_refusal() {
        assert!(
            blames_the_syntax(400, Some("invalid character 'o'")) && blames_the_syntax(422, None)
        );
        assert!(!blames_the_syntax(404, Some("proxy not found")));
        assert!(!blames_the_syntax(400, Some("http: request body too large")));
    }
}
