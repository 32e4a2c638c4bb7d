//! Compares the two versions of a program through its command line.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use testwright_command as command;
use testwright_engine::Budget;
use testwright_model::report::{Difference, Technique, Version};
use testwright_model::target::TargetError;
use testwright_seam::Subject;
use testwright_suite::verify_drafts;

use super::{Pass, Run};
use crate::package::Part;
use crate::programs::{self, Built, EXECUTIONS_PER_RUN, Ground};
use crate::{Error, Stage, verify};

impl Run<'_> {
    /// Gives the time and the executions that it has spent.
    pub(super) fn command_line(
        &mut self,
        pass: &mut Pass,
        part: &Part,
        old: &dyn Subject,
        budget: Budget,
    ) -> Result<(Duration, u64), Error> {
        let (observer, notes) = (self.observer, &mut self.report.notes);
        let (Some(old), Some(new)) =
            (Built::new(old, observer, notes)?, Built::new(&*part.subject, observer, notes)?)
        else {
            return Ok(Default::default());
        };
        let (name, root, started) =
            (programs::title(&part.name()), pass.projects.new.root(), Instant::now());
        observer.begin(Stage::Searching, &name);
        let ground = Ground::new(&new, part, root, &pass.excluded, pass.settings);
        let (progress, is_interrupted) =
            (ground.progress(&name, observer), || observer.is_interrupted());
        let task = ground.task(budget, pass.settings, &is_interrupted, &progress);
        let compared =
            command::compare(&old.program, &new.program, &task).map_err(TargetError::from)?;
        self.report.search.executions += compared.runs;
        self.report.search.seconds += started.elapsed().as_secs_f64();

        let main = part.subject.api().items.iter().find(|item| item.name == "main");
        let mut drafts = Vec::new();
        for found in compared.differences {
            let draft = new.draft(&found.transcript);
            if self.report.differences.iter().all(|known| known.test != draft.body) {
                self.report.differences.push(Difference {
                    function: "main".to_owned(),
                    package: part.package().to_owned(),
                    file: main.map(|item| part.report_path(&item.span.file)),
                    line: main.map(|item| item.span.line),
                    test: draft.body.clone(),
                    passes: Some(if found.passes_in_new {
                        Version::After
                    } else {
                        Version::Before
                    }),
                    argument: None,
                    before: found.before,
                    after: found.after,
                    feature_sets: Vec::from_iter(self.set.clone()),
                });
                drafts.extend(found.passes_in_new.then_some(draft));
            }
        }
        let spent = (started.elapsed(), compared.runs * EXECUTIONS_PER_RUN);
        if self.keeps_tests && !drafts.is_empty() {
            observer.begin(Stage::Verifying, &name);
            let verified =
                verify_drafts(&*new.command.writer(), drafts, Vec::new(), &[], &BTreeSet::new())?;
            pass.changes
                .extend(verify::note(&mut self.report, root, verified, |_| Technique::Search));
        }
        Ok(spent)
    }
}
