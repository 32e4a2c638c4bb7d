//! The command line of testwright and its display.
//!
//! This library only serves the binary and has no stable API.

#![cfg(target_os = "linux")]

mod arguments;
mod check;
mod comment;
mod coverage;
mod differences;
mod exit;
mod findings;
mod laws;
mod listing;
mod llm;
mod markdown;
mod progress;
mod review;
mod summary;
mod template;
mod text;

use std::io::{self, ErrorKind, Write};
use std::panic;
use std::process::{self, ExitCode};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use clap::CommandFactory;
use console::style;
use signal_hook::consts::SIGINT;
use signal_hook::iterator::Signals;
use testwright_languages::Language;
use testwright_model::report::Report;
use testwright_pipeline::{Error, Event, Observer, Settings, without_tests};

use crate::arguments::{Arguments, Command, DiffFlags, LawFlags, ReviewFlags};
use crate::exit::Exit;
use crate::progress::Progress;
use crate::review::Review;

pub fn main() -> ExitCode {
    let outcome = panic::catch_unwind(|| run(Arguments::read().command));
    let exit = outcome.unwrap_or_else(|_| Err(Error::Bug("it panicked, as shown above".into())));
    exit.unwrap_or_else(|error| complain(&error)).into()
}

fn run(command: Command) -> Result<Exit, Error> {
    match command {
        Command::Generate(flags) => {
            let llm = flags.llm.read()?;
            generate(&settings_of_generate(Settings { llm, ..flags.into() })?)
        }
        Command::Diff(flags) => diff(flags),
        Command::Review(flags) => review(flags),
        Command::Comment(flags) => print(comment::post(&flags)?).map(|()| Exit::Done),
        Command::Laws(flags) => laws(flags),
        Command::Template(flags) => template(&testwright_pipeline::configure(flags.into())?),
        Command::List(flags) => list(&testwright_pipeline::configure(flags.into())?),
        Command::Lsp { worker: true, .. } => testwright_lsp::work().map(|()| Exit::Done),
        // The protocol asks for 1 if the editor leaves without a shutdown.
        Command::Lsp { .. } => {
            testwright_lsp::serve().map(|orderly| if orderly { Exit::Done } else { Exit::Findings })
        }
        Command::Serve(flags) => platform(testwright_server::serve(flags, without_tests)),
        Command::Worker(flags) => platform(testwright_server::work(flags)),
        Command::CheckSelection(flags) => check::run(flags),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "testwright", &mut script);
            print(&String::from_utf8_lossy(&script)).map(|()| Exit::Done)
        }
        Command::Schema => print(&json(&schemars::schema_for!(Report))).map(|()| Exit::Done),
    }
}

fn settings_of_generate(flags: Settings) -> Result<Settings, Error> {
    let unconfined = flags.unconfined;
    let settings = testwright_pipeline::configure(flags)?;
    // On a worker, the repository's configuration does not decide these.
    Ok(match progress::worker() {
        Some(_) => Settings { unconfined, dry_run: false, open: false, ..settings },
        None => settings,
    })
}

fn platform(outcome: Result<(), testwright_server::Error>) -> Result<Exit, Error> {
    outcome.map(|()| Exit::Done).map_err(|error| Error::Usage(error.to_string()))
}

fn generate(settings: &Settings) -> Result<Exit, Error> {
    let report = observe(|observer| testwright_pipeline::generate(settings, observer))?;
    let language = Language::of_project(&settings.path);
    print(&if settings.json { json(&report) } else { summary::of_report(&report, language) })?;
    open_page(&report, settings);
    let judge = if settings.update { Exit::of_update } else { Exit::of_report };
    let exit = judge(&report, settings.fail_on_findings);
    if exit == Exit::StillStale {
        let tests = report.stale_tests.join("\n  ");
        print_error(&format!("--update leaves generated tests that do not pass:\n  {tests}"));
    }
    if exit == Exit::NothingTested {
        print_error("no function could be tested");
    }
    Ok(exit)
}

fn diff(flags: DiffFlags) -> Result<Exit, Error> {
    let DiffFlags { revision, write, markdown, search, common } = flags;
    let settings = testwright_pipeline::configure(search.over(common.into()))?;
    let report =
        observe(|observer| testwright_pipeline::diff(&settings, &revision, write, observer))?;
    let comparison = report.comparison.clone().unwrap_or_default();
    print(&match (markdown, settings.json) {
        (true, _) => {
            let language = Language::of_project(&settings.path);
            text::join(&differences::markdown(&report, &comparison, language))
        }
        (false, true) => json(&report),
        (false, false) => differences::text(&report, &comparison),
    })?;
    open_page(&report, &settings);
    Ok(Exit::of_comparison(&report, &comparison))
}

fn review(flags: ReviewFlags) -> Result<Exit, Error> {
    review::refuse_tokens()?;
    let ReviewFlags { revision, mock, fail_on_findings, search, common } = flags;
    let flags = Settings { mock, fail_on_findings, ..search.over(common.into()) };
    let folder = &flags.report_dir.clone().expect("the flag is required");
    // The failure is the news, and one in writing it down would only hide that.
    let tell = |error: &Error| drop(review::write_failure(error, folder));
    let settings = testwright_pipeline::configure(flags).inspect_err(tell)?;
    let review = observe(|observer| Review::run(&settings, &revision, folder, observer))
        .inspect_err(tell)?;
    review.write(folder)?;
    print(&review.text(folder))?;
    review.exit(settings.fail_on_findings)
}

fn laws(flags: LawFlags) -> Result<Exit, Error> {
    let (all, options) = (flags.all, flags.options());
    let settings = testwright_pipeline::configure(flags.into())?;
    let report = observe(|observer| testwright_pipeline::laws(&settings, &options, observer))?;
    let text = || laws::of_report(&report, all, options.compare.is_some());
    print(&if settings.json { json(&report) } else { text() })?;
    open_page(&report, &settings);
    Ok(Exit::of_laws(&report, settings.fail_on_findings))
}

fn template(settings: &Settings) -> Result<Exit, Error> {
    let report = observe(|observer| testwright_pipeline::template(settings, observer))?;
    print(&if settings.json { json(&report) } else { template::of_report(&report) })?;
    Ok(template::exit(&report))
}

fn list(settings: &Settings) -> Result<Exit, Error> {
    let listing = observe(|observer| testwright_pipeline::list(settings, observer))?;
    print(&if settings.json { json(&listing) } else { listing::table(&listing) })?;
    Ok(Exit::Done)
}

/// The run has done its work by now, so a missing browser changes no exit code.
fn open_page(report: &Report, settings: &Settings) {
    if let Some(page) = report.page.as_ref().filter(|_| settings.open)
        && let Err(error) = opener::open_browser(page)
    {
        print_error(&format!("cannot show {page}: {error}; set BROWSER to a browser's command"));
    }
}

/// Does the work with its progress on show and Ctrl-C handled.
fn observe<T>(work: impl FnOnce(Observer) -> Result<T, Error>) -> Result<T, Error> {
    let progress = Progress::new();
    let interrupted = Arc::new(AtomicBool::new(false));
    let mut signals = Signals::new([SIGINT])
        .map_err(|error| Error::Bug(format!("cannot listen for Ctrl-C: {error}")))?;
    let (flag, display) = (interrupted.clone(), progress.clone());
    thread::spawn(move || {
        for _ in signals.forever() {
            if flag.swap(true, Ordering::Relaxed) {
                display.clear();
                process::exit(Exit::Interrupted as i32);
            }
            display.say("Interrupted", "finishing with what was found; Ctrl-C again quits at once");
        }
    });
    let on_event = |event: Event| progress.show(event);
    let result = work(Observer { on_event: &on_event, interrupted: &interrupted });
    progress.clear();
    result
}

fn complain(error: &Error) -> Exit {
    print_error(&error.to_string());
    Exit::of_error(error)
}

fn print_error(message: &str) {
    let label = style("error:").for_stderr().red().bold();
    // With standard error gone there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{label} {}", message.trim_end());
}

/// A reader that has had enough, such as `head`, is no failure.
fn print(text: &str) -> Result<(), Error> {
    let mut output = io::stdout().lock();
    match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Usage(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("a report has only string keys") + "\n"
}
