//! Goes on from a request that has found something.

use rand::Rng;
use testwright_model::{Outcome, Program};

use super::Island;
use crate::graph::Taker;
use crate::routes::Told;
use crate::search::Entry;
use crate::{edit, ownership};

/// After a request that has found something, so many others are sent to the router as it then is.
const FOLLOWING_REQUESTS: usize = 48;
const ECHOES: usize = 8;

impl Island<'_> {
    /// If the entry ends in a request, repeats in that what replies have told, and sends others after it.
    pub(super) fn follow_request(&mut self, entry: &Entry, outcome: &Outcome) {
        let (api, last) = (self.context.api, &entry.program.calls[entry.program.calls.len() - 1]);
        if !api.routes.requests.contains_key(&last.function) {
            return;
        }
        let route = api.routes.requests.get(&last.function);
        for twin in self.context.graph.twins(last.function) {
            // The same request, with one of its route's limits.
            let count = usize::from(api.routes.requests.get(&twin) == route);
            self.add(count, Some(entry), |_, mut copy| {
                copy.calls.last_mut()?.function = twin;
                Some(copy)
            });
        }
        let router = ownership::type_of(api, &entry.program, &last.args[0]);
        let changers = router.map_or(&[][..], |ty| self.context.graph.changers(ty));
        for &taker in changers.iter().filter(|it| !api.routes.requests.contains_key(&it.function)) {
            // The same request, after a change to the router or to what stands behind it.
            self.add(1, Some(entry), |builder, mut copy| {
                let change = |front: &mut Program| builder.take(front, taker, last.args[0].clone());
                edit::insert(&mut copy, entry.program.calls.len() - 1, change)?;
                Some(copy)
            });
        }
        let told = Told::by(outcome);
        self.add(ECHOES, Some(entry), |builder, copy| told.echo(api, copy, builder.random));
        for &function in api.routes.requests.keys().filter(|it| self.context.graph.may_call(**it)) {
            let count = FOLLOWING_REQUESTS.div_ceil(api.routes.requests.len());
            self.add(count, Some(entry), |builder, mut copy| {
                builder.take(&mut copy, Taker { function, param: 0 }, last.args[0].clone())?;
                if builder.random.random() {
                    told.echo(api, copy, builder.random)
                } else {
                    Some(copy)
                }
            });
        }
    }
}
