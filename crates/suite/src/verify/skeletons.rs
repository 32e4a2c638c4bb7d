//! Tries skeletons with the real toolchain, each in ever plainer forms until one is clean.

use std::collections::{BTreeSet, VecDeque};
use std::path::PathBuf;

use testwright_model::ItemId;
use testwright_model::target::Change;
use testwright_target_common::files::read_if_present;

use super::bench::{Bench, Candidate};
use super::sources;
use crate::{Draft, Error, Revisions, Toolchain, Writer, merge};

/// The skeleton of one item, before it is tried.
pub struct Sketch {
    pub item: ItemId,
    /// Best first. The first that the toolchain takes is written. All have one name.
    pub forms: VecDeque<Form>,
    /// What stands in the way if none is left.
    pub obstacle: String,
}

pub struct Form {
    pub draft: Draft,
    /// The same with only its recorded row and not switched off, if it has such a row.
    pub example: Option<Draft>,
}

#[derive(Clone, Debug, Default)]
pub struct Skeletons {
    /// For each item that was asked for, its skeleton or why it has none.
    pub outcomes: Vec<(ItemId, Result<Skeleton, String>)>,
    /// What puts the new ones into the project.
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, Default)]
pub struct Skeleton {
    /// Of its test.
    pub name: String,
    pub file: PathBuf,
    /// Its text in that file. `None` if an earlier run wrote it, so that it is now the user's.
    pub source: Option<String>,
    /// It has a row that was recorded from the code, and that passes.
    pub has_example: bool,
}

struct Layout<'a> {
    writer: &'a dyn Writer,
    /// A candidate's rank is the position of its sketch, whose first form it is.
    sketches: Vec<Sketch>,
    waiting: Vec<Candidate>,
}

pub fn lay_out(writer: &dyn Writer, sketches: Vec<Sketch>) -> Result<Skeletons, Error> {
    let mut layout = Layout { writer, sketches, waiting: Vec::new() };
    let (taken, mut found) = (writer.neighbours().names, Vec::new());
    for rank in 0..layout.sketches.len() {
        let earlier = layout.earlier(rank, &taken)?;
        if earlier.is_none() {
            layout.enter(rank);
        }
        found.push(earlier);
    }
    let (mut kept, mut revisions) = (Vec::new(), Revisions::new());
    for toolchain in writer.toolchains() {
        if layout.waiting.iter().any(|it| toolchain.holds(&it.file)) {
            let bench = layout.try_program(&*toolchain)?;
            kept.extend(bench.candidates);
            revisions.extend(bench.revisions);
        }
    }
    let drafts = Vec::from_iter(kept.iter().map(|it| (&*it.file, &it.draft)));
    let declared = Vec::from_iter(found.iter().flatten().map(|it| it.file.clone()));
    let changes = merge::plan(writer, &drafts, &revisions, &declared)?.changes;
    let mut sources = sources(writer.format(), &changes);
    for candidate in kept {
        let (test, form) = (candidate.id(), &layout.sketches[candidate.rank].forms[0]);
        let (source, has_example) = (sources.remove(&test), form.example.is_some());
        found[candidate.rank] =
            Some(Skeleton { name: test.name, file: test.file, source, has_example });
    }
    let outcomes = layout
        .sketches
        .into_iter()
        .zip(found)
        .map(|(it, found)| (it.item, found.ok_or(it.obstacle)));
    Ok(Skeletons { outcomes: outcomes.collect(), changes })
}

impl<'a> Layout<'a> {
    /// Its skeleton from an earlier run, whatever the user has made of it since.
    fn earlier(&self, rank: usize, taken: &BTreeSet<String>) -> Result<Option<Skeleton>, Error> {
        let forms = self.sketches[rank].forms.iter().map(|form| &form.draft);
        let places = forms.filter_map(|it| Some((self.writer.place(it).ok()?, &it.name)));
        for (file, name) in BTreeSet::from_iter(places) {
            let parts = read_if_present(&file)?.and_then(|text| self.writer.format().split(&text));
            if taken.contains(name)
                || parts.is_some_and(|it| it.parts.iter().any(|part| part.name == *name))
            {
                return Ok(Some(Skeleton { name: name.clone(), file, ..Skeleton::default() }));
            }
        }
        Ok(None)
    }

    /// Queues the first form that has a place.
    fn enter(&mut self, rank: usize) {
        let sketch = &mut self.sketches[rank];
        while let Some(Form { draft, .. }) = sketch.forms.front() {
            match self.writer.place(draft) {
                Ok(file) => return self.waiting.push(Candidate::new(draft.clone(), file, rank)),
                Err(reason) => sketch.obstacle = reason,
            }
            sketch.forms.pop_front();
        }
    }

    /// A skeleton may fall back to a form for a later program, but never to one for an earlier.
    fn try_program<'t>(&mut self, toolchain: &'t dyn Toolchain) -> Result<Bench<'t>, Error>
    where
        'a: 't,
    {
        let mut bench = Bench::new(self.writer, toolchain, Revisions::new())?;
        loop {
            bench.admit(self.waiting.extract_if(.., |it| toolchain.holds(&it.file)).collect());
            let is_clean = bench.lint()?;
            let mut failed = bench.take_failed();
            if is_clean && failed.is_empty() {
                failed = self.run_examples(&bench)?;
                if failed.is_empty() {
                    return Ok(bench);
                }
                bench.retain(|it| failed.iter().all(|other| other.rank != it.rank));
            }
            for Candidate { rank, verdict, .. } in failed {
                let (sketch, verdict) = (&mut self.sketches[rank], verdict.unwrap_or_default());
                sketch.forms.drain(..if verdict.is_final { sketch.forms.len() } else { 1 });
                sketch.obstacle = verdict.reason;
                self.enter(rank);
            }
        }
    }

    /// Gives those whose example does not pass.
    fn run_examples(&self, bench: &Bench) -> Result<Vec<Candidate>, Error> {
        let example = |it: &Candidate| {
            Some(Candidate {
                draft: self.sketches[it.rank].forms[0].example.clone()?,
                ..it.clone()
            })
        };
        let mut examples = bench.fork()?;
        examples.admit(bench.candidates.iter().filter_map(example).collect());
        while !examples.candidates.is_empty() && !examples.build_and_run()? {}
        let mut failed = examples.take_failed();
        failed
            .iter_mut()
            .flat_map(|it| &mut it.verdict)
            .for_each(|verdict| verdict.is_final = false);
        Ok(failed)
    }
}
