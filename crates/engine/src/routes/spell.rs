//! Writes the parts of a request as the texts that a sender takes.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use testwright_model::{Api, Arg, Call, Document, Route, Value};

use super::Routed;
use super::functions::{BEARER, EARLIER, Flaw, NUMBER, Part, Request, TEXT};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b',').remove(b':').remove(b'@');

/// A sender shows this for an id that is new in each run, and may put that id in its place.
pub(crate) const RANDOM_ID: &str = "<uuid>";

const MALFORMED: &str = "not json";

/// Stands for a part of a path that would lead to another route.
const SOME_SEGMENT: &str = "abc";

/// A member with one of these at the end of its name is likely to be how its record is found again.
const IDENTIFIERS: [&str; 6] = ["name", "id", "key", "slug", "code", "sku"];

/// What a request can repeat of the calls before it.
#[derive(Default)]
pub(super) struct Earlier<'a> {
    credentials: Vec<&'a str>,
    identifiers: Vec<&'a str>,
}

impl<'a> Earlier<'a> {
    pub fn of(routed: &Routed, calls: &'a [Call]) -> Self {
        let requests = calls.iter().filter_map(|it| Some((routed.requests.get(&it.function)?, it)));
        let parts = requests.flat_map(|(request, call)| request.parts.iter().zip(&call.args[1..]));
        let identifier =
            |(part, arg): (&Part, &'a Arg)| match (part, arg.literal()?.leaves().pop()?) {
                (Part::Member(name, _), Value::Text(text)) => IDENTIFIERS
                    .iter()
                    .any(|it| name.to_lowercase().ends_with(it))
                    .then_some(&**text),
                _ => None,
            };
        Self {
            credentials: given(&routed.api, calls),
            identifiers: parts.filter_map(identifier).collect(),
        }
    }
}

/// The texts that these calls give to a router: its credentials, if their names tell them.
fn given<'a>(api: &Api, calls: &'a [Call]) -> Vec<&'a str> {
    let set_up = calls.iter().filter(|call| !api.routes.requests.contains_key(&call.function));
    let args = set_up.flat_map(|call| call.args.iter().zip(&api[call.function].params));
    let mut texts = Vec::new();
    for (literal, name) in
        args.filter_map(|(arg, param)| Some((arg.literal()?, param.name.to_lowercase())))
    {
        let is_credential = Route::CREDENTIALS.iter().any(|it| name.contains(it));
        texts.extend(literal.leaves().into_iter().filter_map(|leaf| match leaf {
            Value::Text(text) => Some((is_credential, &**text)),
            _ => None,
        }));
    }
    let has_credentials = texts.iter().any(|it| it.0);
    texts.into_iter().filter(|it| it.0 == has_credentials).map(|it| it.1).collect()
}

pub(super) fn call(request: &Request, call: &Call, earlier: &Earlier) -> Call {
    let (mut segments, mut members, mut query, mut headers) = (vec![], vec![], vec![], vec![]);
    let (method, mut body) = match request.flaw {
        Some(Flaw::Method) => ("GET", Some(String::new())),
        Some(Flaw::Body) => (&*request.route.method, Some(MALFORMED.to_owned())),
        None => (&*request.route.method, None),
    };
    let text = |name: &String, word: &Value, earlier: &[&str]| match (
        request.route.choices.get(name),
        word,
    ) {
        (Some(texts), Value::Variant(at, _)) => texts[*at as usize].clone(),
        _ => spelled(word, earlier),
    };
    let escaped = |text: &str| match text {
        RANDOM_ID => text.to_owned(),
        _ => utf8_percent_encode(text, ESCAPED).to_string(),
    };
    let limit = request.limit.map(|(at, _)| &request.route.limits[at]);
    for (part, value) in request.parts.iter().zip(call.args[1..].iter().filter_map(Arg::literal)) {
        match (part, value.parts()) {
            // Some routers take even an escaped slash for the end of a part.
            (Part::Segment(name), _) => {
                segments.push(escaped(&text(name, value, &earlier.identifiers).replace('/', "")));
            }
            (Part::Member(name, _), _) if let Some(it) = limit.filter(|it| it.member == *name) => {
                members.extend(it.value.iter().map(|value| named(name, value)));
            }
            (Part::Member(name, document), _) => members.extend(member(name, document, value)),
            (Part::Body(document), _) => body = json(document, value),
            (Part::Query(key), [word]) => {
                query.push(format!("{}={}", escaped(key), escaped(&text(key, word, &[]))));
            }
            (Part::Header(name), [word]) => {
                let text = text(name, word, &earlier.credentials)
                    .replace(|it| !matches!(it, ' '..='~'), "");
                headers.push(Value::Text(format!("{name}: {}", text.trim())));
            }
            _ => {}
        }
    }
    let is_object = matches!(request.route.body, Some(Document::Object(_)));
    let body = body.or_else(|| is_object.then(|| format!("{{{}}}", members.join(","))));
    let mut segments =
        segments.iter().map(|it| if it.trim_matches('.').is_empty() { SOME_SEGMENT } else { it });
    let path =
        Vec::from_iter(request.route.parts().filter_map(|it| it.ok().or_else(|| segments.next())));
    let mark = if query.is_empty() { "" } else { "?" };
    let line = format!("{method} {}{mark}{}", path.join("/"), query.join("&"));
    let texts = [Value::Text(line), Value::Text(body.unwrap_or_default()), Value::List(headers)];
    let args = [call.args[0].clone()].into_iter().chain(texts.map(Arg::Literal));
    Call { function: request.sender, args: args.collect() }
}

fn spelled(word: &Value, earlier: &[&str]) -> String {
    let Value::Variant(kind, fields) = word else { return String::new() };
    match (*kind, &fields[..]) {
        (TEXT, [Value::Text(text)]) => text.clone(),
        (NUMBER, [Value::Signed(number)]) => number.to_string(),
        (EARLIER | BEARER, [Value::Unsigned(index)]) => {
            let text = earlier.get(*index as usize % earlier.len().max(1)).unwrap_or(&"");
            format!("{}{text}", if *kind == BEARER { "Bearer " } else { "" })
        }
        _ => String::new(),
    }
}

fn member(name: &str, document: &Document, value: &Value) -> Option<String> {
    Some(named(name, &json(document, value)?))
}

fn named(name: &str, json: &str) -> String {
    format!("{}:{json}", serde_json::Value::from(name))
}

/// Members keep the order of their declaration. `None` for what is left out.
fn json(document: &Document, value: &Value) -> Option<String> {
    let scalar = |value: serde_json::Value| value.to_string();
    Some(match (document, value) {
        (Document::Raw, Value::Text(text)) => text.clone(),
        (Document::OneOf(names), Value::Variant(index, _)) => {
            scalar(names[*index as usize].clone().into())
        }
        (Document::Optional(inner), _) => json(inner, value.parts().first()?)?,
        (Document::List(element), _) => {
            let elements = value.parts().iter().filter_map(|it| json(element, it));
            format!("[{}]", Vec::from_iter(elements).join(","))
        }
        (Document::Object(members), _) => {
            let members = members.iter().zip(value.parts());
            let members = members.filter_map(|((name, document), it)| member(name, document, it));
            format!("{{{}}}", Vec::from_iter(members).join(","))
        }
        (_, Value::Text(text)) => scalar(text.clone().into()),
        (_, Value::Float(number)) => scalar(number.get().into()),
        (_, Value::Signed(number)) => number.to_string(),
        (_, Value::Unsigned(number)) => number.to_string(),
        (_, Value::Bool(flag)) => flag.to_string(),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use testwright_model::FunctionId;

    use super::*;

    #[test]
    fn text_stays_text_in_each_part_of_a_request() {
        let text = |text: &str| Value::Text(text.to_owned());
        let word = |kind, value| Value::Variant(kind, vec![value]);
        let present = |value| Value::Variant(1, vec![value]);
        let body = Some(Document::Object(Vec::new()));
        let route =
            Route { method: "PUT".into(), path: "/a/{id}/b".into(), body, ..Route::default() };
        let (parts, values): (Vec<_>, Vec<_>) = [
            (Part::Segment("id".into()), word(TEXT, text("x/y z"))),
            (Part::Member("name".into(), Document::Text), text("\"\n")),
            (
                Part::Member("gone".into(), Document::Optional(Document::Flag.into())),
                Value::Variant(0, vec![]),
            ),
            (Part::Query("q".into()), present(word(TEXT, text("a&b")))),
            (Part::Header("A".into()), present(word(TEXT, text("1\r\nB: 2")))),
            (Part::Header("Authorization".into()), present(word(BEARER, Value::Unsigned(5)))),
        ]
        .into_iter()
        .unzip();
        let function = FunctionId::new(0);
        let request = Request { sender: function, route, parts, flaw: None, limit: None };
        let args =
            [Arg::Value(0)].into_iter().chain(values.into_iter().map(Arg::Literal)).collect();

        let spelled = call(
            &request,
            &Call { function, args },
            &Earlier { credentials: vec!["key"], ..Earlier::default() },
        );
        let headers = Value::List(vec![text("A: 1B: 2"), text("Authorization: Bearer key")]);
        let expected = [text("PUT /a/xy%20z/b?q=a%26b"), text(r#"{"name":"\"\n"}"#), headers];
        assert_eq!(spelled.args[1..], expected.map(Arg::Literal));
    }
}
