//! Hands discoveries from one job to the others.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};

use super::Island;
use crate::search::{Entry, Mishap};

/// One job's connection to another.
pub struct Link {
    pub outbox: Sender<News>,
    pub inbox: Receiver<News>,
}

#[derive(Clone, Default)]
pub struct News {
    pub(super) entries: Vec<Arc<Entry>>,
    /// Those that cost a wait, which no other job should pay again.
    pub(super) stalls: Vec<Mishap>,
}

impl Island<'_> {
    /// A reproducible run takes exactly one message from each job that is still running.
    pub(super) fn trade(&mut self, links: &[Link]) {
        let in_step = self.context.schedule.is_reproducible();
        let news = std::mem::take(&mut self.news);
        if in_step || !news.entries.is_empty() || !news.stalls.is_empty() {
            for link in links {
                // A job that has ended no longer listens.
                link.outbox.send(news.clone()).ok();
            }
        }
        let mut received = Vec::new();
        for link in links {
            if in_step {
                received.extend(link.inbox.recv());
            } else {
                received.extend(link.inbox.try_iter());
            }
        }
        for news in received {
            news.entries.into_iter().for_each(|entry| self.admit(entry, false));
            for stall in news.stalls {
                self.mishaps.record(stall);
            }
        }
    }
}
