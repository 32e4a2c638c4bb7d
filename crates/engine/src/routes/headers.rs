//! Keeps a check of the usual headers out of most tests.

use std::collections::BTreeSet;

use testwright_model::{Api, Case, Value};

/// A reply that has only its content type has that checked by the first success of its route, and by
/// the first failure of any route.
pub(crate) fn check_once(api: &Api, cases: &mut [Case]) {
    let mut seen = BTreeSet::new();
    for Case { program, checks, focus, .. } in cases {
        for check in checks {
            let function = program.calls[check.call].function;
            let route = api.routes.requests.get(&function);
            if route.is_none() && !api.routes.senders.contains(&function) {
                continue;
            }
            let [status, _, headers, ..] = check.expected.parts_mut() else { continue };
            let Value::Text(text) = headers else { continue };
            let is_usual = text.lines().all(|it| it.to_lowercase().starts_with("content-type:"));
            let succeeds = matches!(status, Value::Signed(..400) | Value::Unsigned(..400));
            let key = (succeeds.then_some(route), text.clone());
            if is_usual && (text.is_empty() || check.call != *focus || !seen.insert(key)) {
                *headers = Value::Unknown;
            }
        }
    }
}
