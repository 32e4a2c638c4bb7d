//! Asks a language model where a short search is stuck, before the real search begins.
//!
//! The model only proposes: its answers become helper functions and first programs, and the usual
//! stages do the rest. If none is accepted, they run as they would have without it.

mod branches;
mod probe;
mod types;

use std::collections::BTreeSet;

use testwright_llm::{Client, Conversation, Patience, Usage};
use testwright_model::consult::{Briefing, Consultation, Goal, Question, QuestionKind, Verdict};
use testwright_model::report::Report;
use testwright_model::target::TargetError;
use testwright_model::{Program, RegionId, Span};
use testwright_seam::{Adviser, Image, Project};

use crate::package::stale::StaleTests;
use crate::package::{Package, Part};
use crate::{Error, Llm, Observer, Settings, Stage};
use probe::Probe;

const MOST_REPAIRS: usize = 3;

/// How many code blocks of one reply are tried.
const MOST_BLOCKS: usize = 3;

/// The shares of the budget, on top of it, for finding the types and then the branches to ask about.
const FIRST_PROBE: f64 = 0.5;
const SECOND_PROBE: f64 = 0.25;

pub(crate) struct Consultant<'a> {
    settings: &'a Settings,
    observer: Observer<'a>,
    client: Client<'a>,
    model: String,
    questions: Vec<Question>,
}

/// One question, with all that is needed to ask it.
struct Inquiry<'a> {
    goal: Goal,
    about: String,
    /// What must be the same for an earlier run's replies to serve.
    topic: String,
    text: String,
    briefing: &'a Briefing,
}

pub(crate) fn check(settings: &Settings) -> Result<(), Error> {
    if settings.llm.is_some() && settings.unconfined {
        let message = "a model's code runs only in the sandbox, so --llm does not go with \
                       --unconfined, or with `unconfined` in testwright.toml";
        return Err(Error::Usage(message.to_owned()));
    }
    Ok(())
}

impl<'a> Consultant<'a> {
    /// Has each subject describe its types. Nothing is sent yet.
    pub(crate) fn open(
        project: &dyn Project,
        packages: &mut [Package],
        settings: &'a Settings,
        observer: Observer<'a>,
        notes: &mut Vec<String>,
    ) -> Result<Option<Self>, Error> {
        let Some(Llm { endpoint, tokens }) = settings.llm.clone() else { return Ok(None) };
        for Package { parts, stale, .. } in packages {
            for part in parts.iter_mut().filter(|part| part.selected_count() > 0) {
                observer.stop_if_interrupted()?;
                observer.begin(Stage::Reading, &part.name());
                let adopted = testwright_suite::written(part.subject.suite(), &stale.of(part))?;
                match adviser(part).and_then(|adviser| adviser.brief(&adopted)) {
                    Err(TargetError::Unsupported(why)) => notes.push(why),
                    other => part.advice.briefing = Some(other?),
                }
            }
        }
        let (model, cache) = (endpoint.model.clone(), project.cache().join("llm"));
        let client =
            Client::new(endpoint, cache, tokens, Patience::default(), observer.interrupted);
        Ok(Some(Self { settings, observer, client, model, questions: Vec::new() }))
    }

    /// Gives the image that has the answers in it. `settled` regions need no test.
    pub(crate) fn advise(
        &mut self,
        part: &mut Part,
        mut image: Box<dyn Image>,
        stale: &StaleTests,
        settled: &BTreeSet<Span>,
    ) -> Result<Box<dyn Image>, Error> {
        let Some(briefing) = part.advice.briefing.take() else { return Ok(image) };
        let first_helper = part.subject.api().functions.len();
        let mut probe = Probe::run(self, part, &*image, stale, settled, FIRST_PROBE)?;
        let values = types::ask(self, part, &briefing, &probe)?;
        if !part.advice.programs.is_empty() {
            self.rebuild(part, &mut image, first_helper)?;
            let settled = settled.union(&probe.reached).cloned().collect();
            probe.add(Probe::run(self, part, &*image, stale, &settled, SECOND_PROBE)?);
        }
        let built = part.subject.api().functions.len();
        let proposed = branches::ask(self, part, &briefing, &probe, &values)?;
        self.rebuild(part, &mut image, built)?;
        part.advice.helpers = first_helper..part.subject.api().functions.len();
        for (program, reached) in proposed.iter().zip(probe::regions_of(part, &*image, &proposed)?)
        {
            let is_new =
                |region: &RegionId| probe.missing.contains(&image.regions()[region.index()]);
            let new: Vec<RegionId> = reached.into_iter().filter(is_new).collect();
            if !new.is_empty() {
                part.advice.programs.push(program.clone());
                part.advice.regions.extend(new);
            }
        }
        Ok(image)
    }

    pub(crate) fn close(self, report: &mut Report) {
        let Usage { requests, cached_replies, input_tokens, output_tokens } = self.client.usage();
        let stopped = self.client.stopped().map(ToString::to_string);
        let note = |why| format!("the model was not asked all questions: {why}");
        report.notes.extend(stopped.as_ref().map(note));
        let Self { model, questions, .. } = self;
        report.llm = Some(Consultation {
            model,
            requests,
            cached_replies,
            input_tokens,
            output_tokens,
            questions,
            stopped,
        });
    }

    /// If the API has grown beyond the `built` functions.
    fn rebuild(
        &self,
        part: &mut Part,
        image: &mut Box<dyn Image>,
        built: usize,
    ) -> Result<(), Error> {
        if part.subject.api().functions.len() > built {
            *image = part.instrument(self.observer)?;
        }
        Ok(())
    }

    /// The accepted code blocks of the first reply that has any, each with its program.
    fn ask(&mut self, part: &mut Part, inquiry: Inquiry) -> Result<Vec<(String, Program)>, Error> {
        let Inquiry { goal, about, topic, mut text, briefing } = inquiry;
        part.subject.unit().secrets().withhold(&mut text);
        let instructions = format!(
            "You write inputs for unit tests, never expected values. Answer with code in a ```{} \
             block, and with nothing else. {}",
            briefing.language, briefing.rules
        );
        let mut conversation = Conversation::new(topic, instructions, text);
        let is_value = matches!(goal, Goal::Value(_));
        let kind = if is_value { QuestionKind::Type } else { QuestionKind::Branch };
        let mut question = Question { kind, about, replies: 0, rejected: None };
        let mut accepted = Vec::new();
        while accepted.is_empty() && question.replies <= MOST_REPAIRS {
            if self.observer.is_interrupted() {
                break;
            }
            if question.replies == 0 && self.client.stopped().is_none() {
                self.observer.begin(Stage::Asking, &question.about);
            }
            let reply = match self.client.reply(&mut conversation) {
                Ok(reply) => reply,
                Err(testwright_llm::Error::Refused(why)) if self.client.stopped().is_none() => {
                    question.rejected = Some(why);
                    break;
                }
                Err(_) => break,
            };
            question.replies += 1;
            let mut complaint = None;
            for code in reply.code().into_iter().take(MOST_BLOCKS) {
                match adviser(part)?.accept(goal, &code)? {
                    Verdict::Accepted(program) => accepted.push((code, program)),
                    Verdict::Rejected(why) => complaint = complaint.or(Some(why)),
                }
                if is_value && !accepted.is_empty() {
                    break;
                }
            }
            let lack =
                if reply.is_cut_off { "It was cut off; be brief." } else { "It has no code." };
            let mut complaint = complaint.unwrap_or_else(|| lack.to_owned());
            part.subject.unit().secrets().withhold(&mut complaint);
            conversation
                .complain(format!("{complaint}\n\nWrite the whole answer again, corrected."));
            question.rejected = accepted.is_empty().then_some(complaint);
        }
        if question.replies > 0 || question.rejected.is_some() {
            self.questions.push(question);
        }
        Ok(accepted)
    }
}

fn adviser(part: &mut Part) -> Result<&mut dyn Adviser, TargetError> {
    let lacking = TargetError::Unsupported(format!("--llm does not support {}", part.name()));
    part.subject.abilities().adviser().ok_or(lacking)
}

fn fenced(briefing: &Briefing, code: &str) -> String {
    format!("```{}\n{}\n```", briefing.language, code.trim_end())
}
