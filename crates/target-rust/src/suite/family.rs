//! What the two families of test file are called, and how each starts.

use testwright_suite::{Family, MARK, is_current_format, is_generated};

const TEMPLATE_HEADER: &str =
    "//! Skeletons from `testwright template`. They are yours: a later run only adds to this file.";
const TEMPLATE_HEADER_START: &str = "//! Skeletons from `testwright template`";

/// Below `tests/`.
pub fn folder(family: Family) -> &'static str {
    match family {
        Family::Generated => "generated",
        Family::Templates => "templates",
    }
}

/// Of the tests inside a crate.
pub fn module(family: Family) -> &'static str {
    match family {
        Family::Generated => "generated_tests",
        Family::Templates => "template_tests",
    }
}

pub fn header(family: Family) -> String {
    match family {
        Family::Generated => format!("//! {MARK}\n"),
        Family::Templates => format!("{TEMPLATE_HEADER}\n"),
    }
}

/// Whether the file with this text is of the family.
pub fn holds(family: Family, text: &str) -> bool {
    match family {
        Family::Generated => is_generated(text),
        Family::Templates => text.contains(TEMPLATE_HEADER_START) && !is_generated(text),
    }
}

/// Whether this version of testwright may add to it.
pub fn may_change(family: Family, text: &str) -> bool {
    holds(family, text) && (family == Family::Templates || is_current_format(text))
}
