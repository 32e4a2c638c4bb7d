//! A dish and what goes into it.

use std::collections::BTreeMap;

use crate::Weight;

/// A named list of ingredients that feeds some number of people.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipe {
    name: String,
    servings: u32,
    ingredients: BTreeMap<String, Weight>,
}

impl Recipe {
    /// A recipe with no ingredients yet.
    ///
    /// # Panics
    ///
    /// If `name` is empty.
    pub fn new(name: &str, servings: u32) -> Self {
        assert!(!name.is_empty(), "a recipe needs a name");
        Self { name: name.to_owned(), servings, ingredients: BTreeMap::new() }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Adds an ingredient, or more of one that is there already.
    pub fn add(&mut self, ingredient: &str, weight: Weight) {
        match self.ingredients.get_mut(ingredient) {
            Some(present) => *present = present.plus(weight),
            None => {
                self.ingredients.insert(ingredient.to_owned(), weight);
            }
        }
    }

    /// Takes an ingredient out, and returns how much of it there was.
    pub fn remove(&mut self, ingredient: &str) -> Option<Weight> {
        self.ingredients.remove(ingredient)
    }

    /// The ingredient that there is most of.
    pub fn main_ingredient(&self) -> Option<&str> {
        let (name, _) = self.ingredients.iter().max_by_key(|(_, weight)| **weight)?;
        Some(name)
    }

    /// The weight of the whole dish.
    pub fn total(&self) -> Weight {
        self.ingredients.values().copied().fold(Weight::default(), Weight::plus)
    }

    /// The weight of one serving.
    pub fn portion(&self) -> Weight {
        Weight::from_grams(self.total().grams() / self.servings)
    }
}
