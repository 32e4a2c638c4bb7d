//! Shows a run's events on standard error: a bar on a terminal, plain lines elsewhere.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use console::style;
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use testwright_pipeline::{Event, Stage};

const BAR_STEPS: u64 = 1000;
const REDRAW_EVERY: Duration = Duration::from_millis(200);

/// Often enough to show life in a CI log, and not so often as to fill it.
const PLAIN_LINE_EVERY: Duration = Duration::from_secs(10);

const WAITING: &str = "{prefix:>13.green.bold} {wide_msg}";
const SEARCHING: &str = "{prefix:>13.green.bold} [{bar:12}] {wide_msg}";

#[derive(Clone)]
pub(crate) struct Progress {
    /// Hidden unless standard error is a terminal.
    bar: ProgressBar,
    /// When the running search last had a plain line.
    last_line: Arc<Mutex<Option<Instant>>>,
}

impl Progress {
    pub(crate) fn new() -> Self {
        let bar = ProgressBar::new(BAR_STEPS).with_style(template(WAITING));
        if !bar.is_hidden() {
            bar.enable_steady_tick(REDRAW_EVERY);
        }
        Self { bar, last_line: Arc::default() }
    }

    pub(crate) fn show(&self, event: Event) {
        match event {
            Event::Began { stage, subject } => {
                let (verb, object) = words(stage);
                let message = format!("{object}{subject}");
                let is_search = stage == Stage::Searching;
                if self.bar.is_hidden() {
                    *self.last_line() = None;
                    // The first figures of a search announce it.
                    if !is_search {
                        self.say(verb, &message);
                    }
                    return;
                }
                self.bar.set_style(template(if is_search { SEARCHING } else { WAITING }));
                self.bar.set_position(0);
                self.bar.set_prefix(verb);
                self.bar.set_message(message);
            }
            Event::Searched { subject, executions, reached, wanted, spent } => {
                let executions = HumanCount(executions);
                let message =
                    format!("{subject}: {reached} of {wanted} regions, {executions} executions");
                if !self.bar.is_hidden() {
                    self.bar.set_position((spent * BAR_STEPS as f64) as u64);
                    self.bar.set_message(message);
                } else if self.last_line().is_none_or(|at| at.elapsed() >= PLAIN_LINE_EVERY) {
                    *self.last_line() = Some(Instant::now());
                    self.say("Searching", &message);
                }
            }
        }
    }

    /// Prints a line that stays.
    pub(crate) fn say(&self, verb: &str, message: &str) {
        let verb = style(verb).for_stderr().green().bold();
        // Progress that cannot be shown must not stop the work.
        let _ = self.bar.suspend(|| writeln!(io::stderr(), "{verb:>13} {message}"));
    }

    pub(crate) fn clear(&self) {
        self.bar.finish_and_clear();
    }

    fn last_line(&self) -> MutexGuard<'_, Option<Instant>> {
        self.last_line.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn template(text: &str) -> ProgressStyle {
    ProgressStyle::with_template(text).expect("the templates are valid").progress_chars("=> ")
}

fn words(stage: Stage) -> (&'static str, &'static str) {
    match stage {
        Stage::Building => ("Building", ""),
        Stage::Reading => ("Reading", "the API of "),
        Stage::Measuring => ("Measuring", "the existing tests of "),
        Stage::Instrumenting => ("Instrumenting", ""),
        Stage::Mutating => ("Mutating", ""),
        Stage::Searching => ("Searching", ""),
        Stage::Shrinking => ("Shrinking", "the tests of "),
        Stage::Inferring => ("Inferring", "the laws of "),
        Stage::Verifying => ("Verifying", "the tests of "),
    }
}
