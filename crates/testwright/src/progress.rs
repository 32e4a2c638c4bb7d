//! Shows a run's events on standard error: a bar on a terminal, plain lines elsewhere.
//!
//! A run that a worker of the web platform has started also gives each event as a line of JSON.

use std::io::{self, Write};
use std::os::unix::process::parent_id;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{env, process, thread};

use console::style;
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use testwright_pipeline::{Event, Stage};
use testwright_server::{Step, WORKER_VARIABLE};

use crate::exit::Exit;

const BAR_STEPS: u64 = 1000;
const REDRAW_EVERY: Duration = Duration::from_millis(200);

/// Often enough to show life in a CI log, and not so often as to fill it.
const PLAIN_LINE_EVERY: Duration = Duration::from_secs(10);

const WAITING: &str = "{prefix:>13.green.bold} {wide_msg} {elapsed:.dim}";
const ADVANCING: &str = "{prefix:>13.green.bold} [{bar:12}] {wide_msg}";

#[derive(Clone)]
pub(crate) struct Progress {
    /// Hidden unless standard error is a terminal.
    bar: ProgressBar,
    present: Arc<Mutex<Present>>,
    has_worker: bool,
}

/// What the next plain line would say.
#[derive(Default)]
struct Present {
    verb: &'static str,
    message: String,
    /// When the stage began, and when it last had a line. It has none before its first.
    times: Option<(Instant, Instant)>,
    has_bar: bool,
}

/// The process id of the worker that has started this run, if one has.
pub(crate) fn worker() -> Option<u32> {
    // The project's own tests inherit the variable, and may run testwright themselves.
    env::var(WORKER_VARIABLE).ok()?.parse().ok().filter(|worker| *worker == parent_id())
}

impl Progress {
    pub(crate) fn new() -> Self {
        let bar = ProgressBar::new(BAR_STEPS).with_style(template(WAITING));
        if !bar.is_hidden() {
            bar.enable_steady_tick(REDRAW_EVERY);
        }
        let has_worker = worker().inspect(|worker| end_with(*worker)).is_some();
        let progress = Self { bar, present: Arc::default(), has_worker };
        if progress.bar.is_hidden() {
            let own = progress.clone();
            thread::spawn(move || own.repeat_long_stages());
        }
        progress
    }

    pub(crate) fn show(&self, event: Event) {
        match event {
            Event::Began { stage, subject } => {
                let (verb, object) = words(stage);
                let message = format!("{object}{subject}");
                // A build that was begun ahead is announced again when its turn comes.
                if matches!(&*self.present(), it if it.verb == verb && it.message == message) {
                    return;
                }
                self.present().times = None;
                self.bar.reset_elapsed();
                // The first figures of a search announce it.
                self.set(verb, message, None, stage != Stage::Searching);
            }
            Event::Searched { subject, executions, reached, wanted, spent } => {
                let executions = HumanCount(executions);
                let message =
                    format!("{subject}: {reached} of {wanted} regions, {executions} executions");
                self.set("Searching", message, Some(spent), true);
            }
            Event::Shrunk { subject, done, reached } => {
                let (verb, object) = words(Stage::Shrinking);
                let message = format!("{object}{subject}: {done} of {reached} regions");
                self.set(verb, message, Some(done as f64 / reached.max(1) as f64), true);
            }
        }
    }

    fn set(&self, verb: &'static str, message: String, fraction: Option<f64>, is_news: bool) {
        self.tell_worker(verb, &message, fraction);
        if !self.bar.is_hidden() {
            if self.present().has_bar != fraction.is_some() {
                self.bar.set_style(template(if fraction.is_some() { ADVANCING } else { WAITING }));
            }
            self.present().has_bar = fraction.is_some();
            self.bar.set_position((fraction.unwrap_or_default() * BAR_STEPS as f64) as u64);
            self.bar.set_prefix(verb);
            return self.bar.set_message(message);
        }
        let mut present = self.present();
        if is_news && present.times.is_none() {
            self.say(verb, &message);
            present.times = Some((Instant::now(), Instant::now()));
        }
        (present.verb, present.message) = (verb, message);
    }

    fn repeat_long_stages(&self) {
        while !self.bar.is_finished() {
            if let Present { verb, message, times: Some((began, last)), .. } = &mut *self.present()
                && last.elapsed() >= PLAIN_LINE_EVERY
            {
                *last = Instant::now();
                self.say(verb, &format!("{message} ({} s)", began.elapsed().as_secs()));
            }
            thread::sleep(REDRAW_EVERY);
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

    fn tell_worker(&self, stage: &str, detail: &str, fraction: Option<f64>) {
        if self.has_worker {
            let step = Step { stage: stage.to_owned(), detail: detail.to_owned(), fraction };
            let _ = io::stderr().write_all(step.to_line().as_bytes());
        }
    }

    fn present(&self) -> MutexGuard<'_, Present> {
        self.present.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A worker that is killed cannot stop its run, which another worker then starts again.
fn end_with(worker: u32) {
    thread::spawn(move || {
        while parent_id() == worker {
            thread::sleep(REDRAW_EVERY);
        }
        process::exit(Exit::Interrupted as i32);
    });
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
        Stage::Asking => ("Asking", "the model about "),
        Stage::Mutating => ("Mutating", ""),
        Stage::Searching => ("Searching", ""),
        Stage::Shrinking => ("Shrinking", "the tests of "),
        Stage::Sharpening => ("Sharpening", "the checks of "),
        Stage::Inferring => ("Inferring", "the laws of "),
        Stage::Verifying => ("Verifying", "the tests of "),
    }
}
