//! Ends the tools and tests that some work waits for, when the user no longer wants that work.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::{Error, Exit, system};

const LOOK: Duration = Duration::from_millis(50);

/// It holds for the whole process, as does the signal that leads to it.
static IS_HALTING: AtomicBool = AtomicBool::new(false);

/// How many pieces of work are under way. A halt hits them all, and lasts until the last has ended.
static WORKS: AtomicUsize = AtomicUsize::new(0);

/// Does the work. Once `stop` is set, its [tethered](crate::tether) tools and whatever it [runs](crate::run)
/// are ended, and the result is `None`. What it has [spawned](crate::spawn) goes on.
pub fn until<T>(stop: &AtomicBool, work: impl FnOnce() -> T) -> Option<T> {
    let (working, done) = mpsc::channel::<()>();
    let watch = move || {
        while done.recv_timeout(LOOK) == Err(RecvTimeoutError::Timeout) {
            if stop.load(Ordering::Relaxed) {
                IS_HALTING.store(true, Ordering::SeqCst);
                system::end_tools();
            }
        }
    };
    WORKS.fetch_add(1, Ordering::SeqCst);
    let result = thread::scope(|scope| {
        let _working = working;
        scope.spawn(watch);
        work()
    });
    let has_halted = IS_HALTING.load(Ordering::SeqCst);
    if WORKS.fetch_sub(1, Ordering::SeqCst) == 1 {
        IS_HALTING.store(false, Ordering::SeqCst);
    }
    (!has_halted).then_some(result)
}

/// Fails during a halt, when the way in which a child has ended says nothing about that child.
pub fn check() -> Result<(), Error> {
    if IS_HALTING.load(Ordering::SeqCst) { Err(Error::Halted) } else { Ok(()) }
}

/// Asks how a child has ended, each time with how long the answer may take, until the time is up.
pub(crate) fn wait(timeout: Duration, mut ask: impl FnMut(Duration) -> Option<Exit>) -> Exit {
    let started = Instant::now();
    while started.elapsed() < timeout && check().is_ok() {
        if let Some(exit) = ask(LOOK.min(timeout.saturating_sub(started.elapsed()))) {
            return exit;
        }
    }
    Exit::TimedOut
}
