//! Gives out the names of one test's variables and columns.

use std::collections::BTreeSet;

use heck::ToSnakeCase;

use crate::{Dialect, Named};

#[derive(Clone)]
pub struct Variables<'a> {
    dialect: &'a dyn Dialect,
    taken: BTreeSet<String>,
}

impl<'a> Variables<'a> {
    pub fn new(dialect: &'a dyn Dialect, taken: impl IntoIterator<Item = String>) -> Self {
        Self { dialect, taken: taken.into_iter().collect() }
    }

    /// The first of the wishes that is a free name, or else one that is made from the first.
    pub fn declare(&mut self, wishes: &[&str]) -> String {
        let words = wishes.iter().map(|wish| wish.to_snake_case());
        let words: Vec<_> = words.filter(|wish| !["", "self"].contains(&&**wish)).collect();
        let is_name = |wish: &&String| self.dialect.identifier(Named::Variable, wish).is_some();
        let stem = words.iter().find(is_name).cloned();
        // As a receiver would be called, where the word itself is reserved.
        let initials = words.first().filter(|_| stem.is_none()).map(|first| {
            first.split('_').filter_map(|word| word.chars().next()).collect::<String>()
        });
        let stem = stem.unwrap_or_else(|| "value".to_owned());
        let others = ["", "other_", "third_"].map(|prefix| format!("{prefix}{stem}"));
        self.first_free(Named::Variable, words.into_iter().chain(initials).chain(others), &stem)
    }

    /// For a column of a skeleton, which is called as its parameter is, however short that is.
    pub fn column(&mut self, wishes: &[&str]) -> String {
        let words = wishes.iter().map(|wish| wish.to_snake_case());
        let words: Vec<_> = words.filter(|wish| !["", "self"].contains(&&**wish)).collect();
        let first = words.first().map_or("value", String::as_str);
        self.first_free(
            Named::Column,
            [first.to_owned(), format!("given_{first}")].into_iter(),
            "value",
        )
    }

    /// For a column of expected values.
    pub(crate) fn expect(&mut self, wishes: &[&str]) -> String {
        let words = wishes.iter().map(|wish| wish.to_snake_case());
        self.first_free(Named::Expectation, words, "value")
    }

    fn first_free(
        &mut self,
        named: Named,
        wishes: impl Iterator<Item = String>,
        stem: &str,
    ) -> String {
        let candidates = wishes.chain((2..).map(|count| format!("{stem}_{count}")));
        let mut names = candidates.filter_map(|words| self.dialect.identifier(named, &words));
        names.find(|name| self.taken.insert(name.clone())).unwrap_or_default()
    }
}
