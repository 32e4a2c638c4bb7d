//! Weights, as a cookbook writes them.

use std::fmt;
use std::str::FromStr;

/// A weight in whole grams, written like `250g` or `2kg`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Weight {
    grams: u32,
}

impl Weight {
    pub fn from_grams(grams: u32) -> Self {
        Self { grams }
    }

    pub fn grams(self) -> u32 {
        self.grams
    }

    /// Both weights together, or the largest weight if that is too much.
    pub fn plus(self, other: Self) -> Self {
        Self::from_grams(self.grams.saturating_add(other.grams))
    }
}

impl FromStr for Weight {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let digits = text.bytes().take_while(u8::is_ascii_digit).count();
        let (number, unit) = text.split_at(digits);
        if number.is_empty() {
            return Err(ParseError::MissingNumber);
        }
        let factor = match unit.trim() {
            "g" => 1,
            "kg" => 1000,
            _ => return Err(ParseError::UnknownUnit),
        };
        let grams = number.parse::<u32>().ok().and_then(|number| number.checked_mul(factor));
        grams.map(Self::from_grams).ok_or(ParseError::TooHeavy)
    }
}

impl fmt::Display for Weight {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.grams >= 1000 && self.grams.is_multiple_of(1000) {
            write!(formatter, "{}kg", self.grams / 1000)
        } else {
            write!(formatter, "{}g", self.grams)
        }
    }
}

/// Why a text is not a weight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParseError {
    MissingNumber,
    UnknownUnit,
    TooHeavy,
}

impl fmt::Display for ParseError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::MissingNumber => "a weight starts with a number",
            Self::UnknownUnit => "the unit must be g or kg",
            Self::TooHeavy => "too heavy for any kitchen",
        })
    }
}

impl std::error::Error for ParseError {}
