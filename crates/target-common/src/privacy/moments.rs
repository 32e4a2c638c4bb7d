//! Tells the values that hold the time of this run, or of this checkout.
//!
//! No stand-in for the clock reaches the time stamp of a file, or a clock that a Go module reads for the subject.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use testwright_model::Value;

/// Covers every time zone, and the length of a run.
const MARGIN_SECONDS: u128 = 2 * 24 * 3600;

const YEAR_SECONDS: u128 = 31_556_952;

/// How many of each unit of a time stamp make a second.
const UNITS: [u128; 4] = [1, 1_000, 1_000_000, 1_000_000_000];

/// In seconds since 1970.
#[derive(Clone, Debug, Default)]
pub struct Moments {
    now: Option<u128>,
    of_files: BTreeSet<u128>,
}

impl Moments {
    pub fn new<'a>(files: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let seconds =
            |time: SystemTime| Some(time.duration_since(UNIX_EPOCH).ok()?.as_secs().into());
        let saved = |file: &PathBuf| seconds(file.metadata().ok()?.modified().ok()?);
        // Packaging gives all files one time, which is the same everywhere and may be near zero.
        let of_files =
            files.into_iter().filter_map(saved).filter(|it| *it > YEAR_SECONDS).collect();
        Self { now: seconds(SystemTime::now()), of_files }
    }

    /// Makes the parts unknown that hold one, and says whether there were any.
    pub fn withhold(&self, value: &mut Value, heeds_today: bool) -> bool {
        let now = self.now.filter(|_| heeds_today);
        let is_dated = match value {
            Value::Signed(number) => self.is_stamp(number.unsigned_abs(), now),
            Value::Unsigned(number) => self.is_stamp(*number, now),
            Value::Float(number) => self.is_stamp(number.get() as u128, now),
            Value::Text(text) => self.are_in(text, now),
            Value::Bytes(bytes) => self.are_in(&String::from_utf8_lossy(bytes), now),
            _ => {
                let parts = value.parts_mut().iter_mut();
                return parts.fold(false, |any, part| self.withhold(part, heeds_today) | any);
            }
        };
        if is_dated {
            *value = Value::Unknown;
        }
        is_dated
    }

    fn is_stamp(&self, number: u128, now: Option<u128>) -> bool {
        now.is_some_and(|now| years(now).contains(&number))
            || UNITS.iter().map(|unit| number / unit).any(|seconds| {
                self.of_files.contains(&seconds)
                    || now.is_some_and(|now| now.abs_diff(seconds) < MARGIN_SECONDS)
            })
    }

    fn are_in(&self, text: &str, now: Option<u128>) -> bool {
        let numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|digits| digits.len() >= 4);
        let numbers = Vec::from_iter(numbers.filter_map(|digits| digits.parse::<u128>().ok()));
        let has_year_of = |moment: u128| years(moment).iter().any(|year| numbers.contains(year));
        let shows = |moment: &u128| {
            has_year_of(*moment)
                && text.contains(&format!(":{:02}:{:02}", moment / 60 % 60, moment % 60))
        };
        !numbers.is_empty()
            && (numbers.iter().any(|it| self.is_stamp(*it, now)) || self.of_files.iter().any(shows))
    }
}

/// Around the new year there are two.
fn years(moment: u128) -> [u128; 2] {
    [moment - MARGIN_SECONDS, moment + MARGIN_SECONDS].map(|it| 1970 + it / YEAR_SECONDS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn today_and_the_times_of_files_are_withheld_in_any_unit_or_format() {
        // 1 July 2030, and 9 September 2001 at 01:46:40.
        let moments = Moments { now: Some(1_909_094_400), of_files: [1_000_000_000].into() };
        let text = |text: &str| Value::Text(text.to_owned());
        for (value, is_dated) in [
            (Value::Signed(1_909_094_407), true),
            (Value::Unsigned(1_000_000_000_123), true),
            (Value::Signed(2030), true),
            (Value::Unsigned(1_809_094_400), false),
            (text("issued on 1 July 2030"), true),
            (text("seconds:1909094412"), true),
            (text("Sun, 09 Sep 2001 01:46:40 GMT"), true),
            (text("Sun, 09 Sep 2001 09:30:00 GMT"), false),
            (text("order 20301"), false),
        ] {
            let mut record = Value::List(vec![Value::Bool(true), value.clone()]);
            assert_eq!(moments.withhold(&mut record, true), is_dated, "{value:?}");
            assert_eq!(
                record.parts(),
                [Value::Bool(true), if is_dated { Value::Unknown } else { value }]
            );
        }
        assert!(!moments.withhold(&mut text("1 July 2030"), false));
    }
}
