//! The search: one island for each job, each with its own harness and archive, trading discoveries.

mod archive;
mod frontier;
mod island;
mod mishaps;
mod mutate;
mod propose;

use std::sync::atomic::AtomicU64;
use std::sync::mpsc;

use testwright_model::{Harness, HarnessError};

use crate::{Context, Control, jobs};
pub use archive::{Archive, Entry};
use island::{Island, Link};
pub use mishaps::{Mishap, Mishaps};

pub struct Found {
    pub archive: Archive,
    pub mishaps: Mishaps,
    pub executions: u64,
}

pub fn search(
    context: &Context,
    harnesses: &mut [Box<dyn Harness>],
    control: &Control,
) -> Result<Found, HarnessError> {
    let executions = AtomicU64::new(0);
    let links = links(harnesses.len());
    let results = jobs::run(harnesses.iter_mut().zip(links), |job, (harness, links)| {
        Island::new(context, job, harness.as_mut(), links).run(control, &executions)
    });
    let mut results = results.into_iter();
    let mut found = results.next().ok_or_else(|| HarnessError("there is no job".to_owned()))??;
    for other in results {
        let other = other?;
        for entry in other.archive.entries() {
            found.archive.admit(context, entry);
        }
        found.mishaps.merge(other.mishaps);
        found.executions += other.executions;
    }
    Ok(found)
}

/// For each job, its connections to all the others.
fn links(jobs: usize) -> Vec<Vec<Link>> {
    let mut links: Vec<Vec<Link>> = (0..jobs).map(|_| Vec::new()).collect();
    for first in 0..jobs {
        for second in first + 1..jobs {
            let (to_first, from_second) = mpsc::channel();
            let (to_second, from_first) = mpsc::channel();
            links[first].push(Link { outbox: to_second, inbox: from_second });
            links[second].push(Link { outbox: to_first, inbox: from_first });
        }
    }
    links
}
