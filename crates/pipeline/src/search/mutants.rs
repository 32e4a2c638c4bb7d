//! Builds the mutants by which the engine chooses assertions, once it is clear that they will be used.

use std::sync::{Arc, OnceLock};

use testwright_engine::{Mutation, Routed};
use testwright_model::target::TargetError;
use testwright_seam::{Image, Mutated};

use super::builds::for_each_job;
use crate::Error;

pub(super) struct Mutants<'a> {
    image: &'a dyn Image,
    built: OnceLock<Result<Option<Box<dyn Mutated>>, TargetError>>,
}

impl<'a> Mutants<'a> {
    pub(super) fn of(image: &'a dyn Image) -> Self {
        Self { image, built: OnceLock::new() }
    }

    pub(super) fn are_built(&self) -> bool {
        self.built.get().is_some()
    }

    /// The first call builds them. `None` if there are none.
    pub(super) fn get(&self) -> Option<&dyn Mutated> {
        let built = self.built.get_or_init(|| self.image.mutate()).as_ref().ok()?;
        built.as_deref().filter(|mutated| !mutated.mutants().is_empty())
    }

    /// Waits for their build, and starts a harness for each job.
    pub(super) fn start(
        &self,
        jobs: usize,
        routed: &Arc<Routed>,
    ) -> Result<Option<Mutation<'_>>, Error> {
        let Some(mutated) = self.get() else { return Ok(None) };
        let harnesses = for_each_job(jobs, || Ok(routed.with_mutants(mutated.start()?)))?;
        Ok(Some(Mutation { mutants: mutated.mutants(), harnesses }))
    }

    /// A subject whose mutants do not build still gets its tests.
    pub(super) fn finish(
        self,
        subject: &str,
        notes: &mut Vec<String>,
    ) -> Result<Option<Box<dyn Mutated>>, Error> {
        match self.built.into_inner().transpose() {
            Err(TargetError::Unsupported(reason)) => {
                notes.push(format!("{subject} was tested without mutants: {reason}"));
                Ok(None)
            }
            built => Ok(built?.flatten()),
        }
    }
}
