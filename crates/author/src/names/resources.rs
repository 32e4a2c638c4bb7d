//! Words for what a request does to the resource that its path names, as REST has it.

use heck::ToSnakeCase;
use serde_json::Value as Json;
use testwright_model::Route;

use super::conditions::Condition;
use super::requests::{Request, title};

/// What a path leads to.
#[derive(Debug, PartialEq)]
enum Target {
    /// `/orders`
    Collection,
    /// `/orders/{id}`
    Member,
    /// `/orders/{id}/pay`
    Action(String),
}

/// As in `creates_the_order`, if the reply shows that much.
pub fn deed(request: &Request, earlier: &[Request], status: i128, body: &str) -> Option<String> {
    let ((noun, target), reply) =
        (resource(request.route)?, serde_json::from_str::<Json>(body).ok()?);
    let is_empty = reply.as_array().is_some_and(Vec::is_empty) || body == "{}";
    let is_record = reply.is_object() && !is_empty;
    let state = ["status", "state"].iter().find_map(|it| reply[it].as_str());
    let state = state.filter(|it| it.chars().all(|it| it.is_ascii_alphabetic() || it == '_'));
    let is_repeated = earlier.iter().any(|it| it.route == request.route);
    let is_created = earlier.iter().any(|it| {
        it.route.method == "POST" && resource(it.route) == Some((noun.clone(), Target::Collection))
    });
    let id = reply["id"].as_str().map_or(reply["id"].to_string(), str::to_owned);
    let is_itself = request.line.split(['/', '?']).any(|part| part == id)
        && ["id", "Id", "_id", "ID"].iter().all(|end| reply[format!("{noun}{end}")].is_null());
    Some(match (&*request.route.method, target) {
        ("POST", Target::Collection) if status == 201 && is_repeated => {
            format!("creates_another_{noun}")
        }
        ("POST", Target::Collection) if status == 201 => format!("creates_the_{noun}"),
        ("GET", Target::Collection) if is_empty && !is_created => {
            "lists_nothing_at_first".to_owned()
        }
        ("GET", Target::Collection) if is_empty => format!("leaves_out_the_{noun}"),
        ("GET", Target::Collection) if reply.is_array() => format!("lists_the_{noun}"),
        ("GET", Target::Member) if is_record && !earlier.is_empty() => {
            format!("returns_the_{noun}")
        }
        ("PUT" | "PATCH", Target::Member) if is_record => format!("returns_the_updated_{noun}"),
        ("POST" | "PUT" | "PATCH", Target::Action(_)) if is_itself && let Some(state) = state => {
            format!("marks_the_{noun}_{}", state.to_snake_case())
        }
        ("POST" | "PUT" | "PATCH", Target::Action(_)) if is_itself => {
            format!("returns_the_updated_{noun}")
        }
        _ => return None,
    })
}

/// What the requests before it have done, the latest first. Creating the resource goes without saying.
pub fn history(request: &Request, earlier: &[Request], has_failed: bool) -> Vec<Condition> {
    let condition = |(at, other): (usize, &Request)| {
        let (words, is_telling) = match (&*other.route.method, resource(other.route)) {
            ("POST", Some((noun, Target::Collection))) => {
                let is_cause = has_failed && other.route == request.route;
                (format!("with_existing_{noun}"), is_cause)
            }
            _ if other.route == request.route => ("when_repeated".to_owned(), true),
            ("DELETE", Some((_, Target::Member))) => ("after_delete".to_owned(), true),
            ("PUT" | "PATCH", Some((_, Target::Member))) => ("after_update".to_owned(), true),
            (_, Some((_, Target::Action(verb)))) => (format!("after_{verb}"), true),
            _ => (format!("after_{}", title(other.route)), false),
        };
        Condition::new(words, is_telling && at + 1 == earlier.len())
    };
    earlier.iter().enumerate().rev().map(condition).collect()
}

/// The word for one of the things that the route is about, if its path has one in the plural.
fn resource(route: &Route) -> Option<(String, Target)> {
    let parts = Vec::from_iter(route.parts().filter(|it| *it != Ok("")));
    let (collection, target) = match parts[..] {
        [.., Ok(last)] if singular(last).is_some() => (last, Target::Collection),
        [.., Ok(collection), Err(_)] => (collection, Target::Member),
        [.., Ok(collection), Err(_), Ok(verb)] => {
            (collection, Target::Action(verb.to_snake_case()))
        }
        _ => return None,
    };
    Some((singular(collection)?, target))
}

fn singular(word: &str) -> Option<String> {
    let is_plural = word.is_ascii() && !["ss", "us", "is"].iter().any(|end| word.ends_with(end));
    let ends = [("ies", "y"), ("sses", "ss"), ("xes", "x"), ("ches", "ch"), ("s", "")];
    let stem = ends.iter().find_map(|(end, own)| Some(format!("{}{own}", word.strip_suffix(end)?)));
    stem.filter(|it| is_plural && it.len() > 2).map(|it| it.to_snake_case())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_path_with_a_plural_names_a_resource() {
        let of = |path: &str| resource(&Route { path: path.to_owned(), ..Route::default() });
        let named = |noun: &str, target| Some((noun.to_owned(), target));
        assert_eq!(of("/api/proxies/"), named("proxy", Target::Collection));
        assert_eq!(of("/users/{id}/addresses/{n}"), named("address", Target::Member));
        assert_eq!(
            of("/rooms/{id}/check-in"),
            named("room", Target::Action("check_in".to_owned()))
        );
        assert_eq!([of("/status"), of("/status/{code}"), of("/")], [None, None, None]);
    }
}
