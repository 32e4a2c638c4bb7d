//! Keeps a check of the usual headers out of all tests of a route but one.

use std::collections::BTreeSet;

use testwright_model::{Api, Case, Value};

/// A reply that has only its content type has that checked by the first success of its route.
pub(super) fn check_once(api: &Api, cases: &mut [Case]) {
    let mut seen = BTreeSet::new();
    for Case { program, checks, .. } in cases {
        for check in checks {
            let route = api.routes.requests.get(&program.calls[check.call].function);
            let (Some(route), [status, _, headers, ..]) = (route, check.expected.parts_mut())
            else {
                continue;
            };
            let Value::Text(text) = headers else { continue };
            let is_usual = text.lines().all(|it| it.to_lowercase().starts_with("content-type:"));
            let succeeds = matches!(status, Value::Signed(..400) | Value::Unsigned(..400));
            if is_usual && !text.is_empty() && !(succeeds && seen.insert((*route, text.clone()))) {
                *headers = Value::Unknown;
            }
        }
    }
}
