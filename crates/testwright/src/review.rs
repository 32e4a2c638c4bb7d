//! `review`: `diff` and `generate --since` in one, with a comment for a pull request as the result.

use std::path::Path;
use std::{env, fs};

use testwright_forge::{Forge, LONGEST_TEXT};
use testwright_languages::Language;
use testwright_model::report::{Finding, Report, Status};
use testwright_pipeline::{Error, Observer, Settings};

use crate::exit::Exit;
use crate::markdown::{self, fenced, inline};
use crate::text::{WIDTH, count, join, one_line};
use crate::{coverage, differences, findings, summary};

const COMMENT: &str = "comment.md";
const PATCH: &str = "tests.patch";

/// For each half of the comment. The rest is for a link that a job adds.
const LONGEST_HALF: usize = LONGEST_TEXT / 2 - 1000;

const MOST_FINDINGS: usize = 10;
const MOST_UNTESTED: usize = 10;

/// Either half may have failed without the other, as when only the base does not build.
pub(crate) struct Review {
    language: Language,
    compared: Result<Report, Error>,
    generated: Result<Report, Error>,
}

/// Refuses a job that holds a forge's token. It comes first, so that such a job writes nothing.
pub(crate) fn refuse_tokens() -> Result<(), Error> {
    let mut tokens = Forge::ALL.map(Forge::token_variable).into_iter();
    if let Some(variable) = tokens.find(|name| env::var_os(name).is_some_and(|it| !it.is_empty())) {
        return Err(Error::Usage(format!(
            "{variable} is set, so the project's build and tests could read it; give it to \
                 `testwright comment` alone"
        )));
    }
    Ok(())
}

impl Review {
    /// Changes nothing in the project. Each half leaves its report below `folder`.
    pub(crate) fn run(
        settings: &Settings,
        revision: &str,
        folder: &Path,
        observer: Observer,
    ) -> Result<Self, Error> {
        let base = testwright_pipeline::where_head_parts(revision, &settings.path)?;
        let half = |name: &str, since| Settings {
            since,
            report_dir: Some(folder.join(name)),
            dry_run: true,
            update: false,
            ..settings.clone()
        };
        let compared = testwright_pipeline::diff(&half("diff", None), &base, false, observer);
        if observer.interrupted.load(std::sync::atomic::Ordering::Relaxed) {
            return Err(Error::Interrupted);
        }
        let generated = testwright_pipeline::generate(&half("generate", Some(base)), observer);
        Ok(Self { language: Language::of_project(&settings.path), compared, generated })
    }

    /// Also after a failure, so that the comment never shows the result of an earlier commit.
    pub(crate) fn write(&self, folder: &Path) -> Result<(), Error> {
        let patch = self.generated.as_ref().map(patch).unwrap_or_default();
        write(folder, &self.comment(), &patch)
    }

    /// For the job's log.
    pub(crate) fn text(&self, folder: &Path) -> String {
        let compared = match &self.compared {
            Ok(report) => differences::text(report, &report.comparison.clone().unwrap_or_default()),
            Err(error) => format!("Nothing was compared: {error}\n"),
        };
        let taking = format!("take the tests, with `git apply {}`", folder.join(PATCH).display());
        let generated =
            self.generated.as_ref().map(|it| summary::of_proposal(it, self.language, &taking));
        format!("{compared}\n{}", generated.unwrap_or_default())
    }

    /// A difference is no failure, since most pull requests mean to make one.
    pub(crate) fn exit(self, fail_on_findings: bool) -> Result<Exit, Error> {
        let report = self.generated?;
        match (self.compared, Exit::of_report(&report, fail_on_findings)) {
            (Err(bug @ Error::Bug(_)), _) => Err(bug),
            (_, Exit::NothingTested) => Ok(Exit::Done),
            (_, exit) => Ok(exit),
        }
    }

    fn comment(&self) -> String {
        let compared = self.compared.as_ref().map(|report| {
            let comparison = report.comparison.clone().unwrap_or_default();
            differences::markdown(report, &comparison, self.language)
        });
        let generated = self.generated.as_ref().map(|report| proposal(report, self.language));
        let halves = [
            compared.unwrap_or_else(|error| failure("Nothing was compared", error)),
            generated.unwrap_or_else(|error| failure("No tests were proposed", error)),
        ];
        join(&halves.map(fitting).concat())
    }
}

/// The comment for a run that could not even begin.
pub(crate) fn write_failure(error: &Error, folder: &Path) -> Result<(), Error> {
    write(folder, &join(&failure("Nothing was reviewed", error)), "")
}

fn write(folder: &Path, comment: &str, patch: &str) -> Result<(), Error> {
    let write = || {
        fs::create_dir_all(folder)?;
        fs::write(folder.join(COMMENT), comment)?;
        fs::write(folder.join(PATCH), patch)
    };
    write().map_err(|error| Error::Usage(format!("cannot write to {}: {error}", folder.display())))
}

/// The whole message may quote what only the log masks.
fn failure(title: &str, error: &Error) -> Vec<Vec<String>> {
    let cause = inline(&one_line(&error.to_string(), 2 * WIDTH));
    vec![vec![format!("## {title}")], vec![format!("{cause}\n\nThe job's log has the rest.")]]
}

fn proposal(report: &Report, language: Language) -> Vec<Vec<String>> {
    let changed = coverage::selected(report);
    let title = match (report.tests.len(), count(changed.len(), "changed function")) {
        _ if changed.is_empty() => "## No function has changed".to_owned(),
        (0, changed) => format!("## No new test for {changed}"),
        (tests, changed) => format!("## {} for {changed}", count(tests, "new test")),
    };
    let gain = coverage::in_words(coverage::sum(&changed), language);
    let gain = (!gain.is_empty()).then(|| format!("Coverage of the changed functions: {gain}."));
    let mut blocks = vec![vec![title], Vec::from_iter(gain)];
    let open = findings::ranked(report);
    blocks.extend(open.iter().take(MOST_FINDINGS).map(|it| finding(it, language)));
    let rest = open.get(MOST_FINDINGS..).filter(|rest| !rest.is_empty());
    blocks.push(Vec::from_iter(rest.map(|it| format!("And {} more in the report.", it.len()))));
    let untested = changed.iter().filter(|function| function.status == Status::Untested);
    let untested = untested.take(MOST_UNTESTED).map(|function| {
        let remedy = function.remedy.as_deref().unwrap_or_default();
        format!("- {} has no test: {remedy}.", inline(&function.definition.name))
    });
    blocks.push(untested.collect());
    if !report.files.is_empty() {
        blocks.push(vec![format!(
            "The tests record what the code does now. To take them, run `git apply {PATCH}` in the \
             project's folder."
        )]);
        let patch = fenced(&patch(report), "diff");
        blocks.push(vec![format!("<details><summary>{PATCH}</summary>\n\n{patch}\n\n</details>")]);
    }
    blocks.push(markdown::notes(&report.notes));
    blocks
}

fn finding(finding: &Finding, language: Language) -> Vec<String> {
    let place = finding.location.as_ref().map(|at| format!(" at {}", inline(at)));
    vec![
        format!("### Finding {} in {}\n", inline(&finding.id), inline(&finding.function)),
        format!(
            "{}{}\n",
            inline(&one_line(&finding.message, 2 * WIDTH)),
            place.unwrap_or_default()
        ),
        fenced(&finding.reproducer, &language.key()),
    ]
}

fn patch(report: &Report) -> String {
    report.files.iter().filter_map(|file| file.diff.as_deref()).collect()
}

/// Leaves out whole blocks, since half of one could leave its code open.
fn fitting(mut blocks: Vec<Vec<String>>) -> Vec<Vec<String>> {
    let (mut room, all) = (LONGEST_HALF, blocks.len());
    blocks.retain(|block| {
        let length: usize = block.iter().map(|line| line.len() + 2).sum();
        room.checked_sub(length).map(|left| room = left).is_some()
    });
    if blocks.len() < all {
        blocks.push(vec!["What is too long for a comment is among the job's files.".to_owned()]);
    }
    blocks
}

#[cfg(test)]
mod tests {
    use testwright_model::report::ChangedFile;

    use super::*;

    #[test]
    fn a_failed_comparison_and_a_long_patch_still_give_a_comment_that_a_forge_takes() {
        let diff = Some("+a\n".repeat(LONGEST_TEXT));
        let files = vec![ChangedFile { file: "a_test.go".into(), created: true, diff }];
        let review = Review {
            language: Language::Go,
            compared: Err(Error::DoesNotBuild("at main, it does not build:\nkey = 1".into())),
            generated: Ok(Report { files, notes: vec!["@all <b>".into()], ..Report::default() }),
        };
        let comment = review.comment();
        for words in ["`at main, it does not build:`", "too long for a comment", "`@all <b>`"] {
            assert!(comment.contains(words), "{comment}");
        }
        assert!(comment.len() < 1000 && !comment.contains("key"), "{comment}");
        assert_eq!(review.exit(true).unwrap(), Exit::Done);
    }
}
