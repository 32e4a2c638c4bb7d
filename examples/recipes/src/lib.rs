//! Recipes and the weights of their ingredients.
//!
//! ```
//! use recipes::Recipe;
//!
//! let mut pancakes = Recipe::new("pancakes", 4);
//! pancakes.add("flour", "250g".parse().unwrap());
//! assert_eq!(pancakes.total().grams(), 250);
//! ```

mod recipe;
mod weight;

pub use recipe::Recipe;
pub use weight::{ParseError, Weight};
