//! Builds harnesses while the existing tests are measured, since a compiler seldom fills the cores.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;

use testwright_seam::Preparation;

use crate::package::Part;
use crate::{Observer, Stage};

/// The builds for the parts that will be searched, in their order.
pub(super) struct Ahead(Vec<(String, Preparation)>);

impl Ahead {
    pub(super) fn of<'a>(parts: impl Iterator<Item = &'a Part>) -> Self {
        let searched = parts.filter(|part| part.weight() > 0);
        Self(searched.filter_map(|part| Some((part.name(), part.subject.preparation()?))).collect())
    }

    /// Makes one after another for as long as the work lasts, and then finishes the one at hand.
    pub(super) fn beside<T>(self, observer: Observer, work: impl FnOnce() -> T) -> T {
        let (is_done, at_hand) = (AtomicBool::new(false), Mutex::new(None));
        let replace = |name| {
            std::mem::replace(&mut *at_hand.lock().unwrap_or_else(PoisonError::into_inner), name)
        };
        thread::scope(|scope| {
            scope.spawn(|| {
                let goes_on =
                    |_: &_| !is_done.load(Ordering::Relaxed) && !observer.is_interrupted();
                for (name, preparation) in self.0.into_iter().take_while(goes_on) {
                    replace(Some(name));
                    drop(observer.until_interrupted(preparation));
                    replace(None);
                }
            });
            let result = work();
            is_done.store(true, Ordering::Relaxed);
            if let Some(name) = replace(None) {
                observer.begin(Stage::Instrumenting, &name);
            }
            result
        })
    }
}
