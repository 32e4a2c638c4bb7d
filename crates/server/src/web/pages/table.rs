//! The front page: the table of repositories, and the dialog that adds one.

use axum::extract::{Query, State};
use maud::{Markup, html};

use super::parts::{UNKNOWN, ago, coverage, dialog_buttons, no_worker, pager, place, status};
use super::{Document, document};
use crate::store::{Overview, Run};
use crate::web::{Listing, Site};
use crate::{Error, queue};

pub(in crate::web) async fn table(
    State(site): State<Site>,
    Query(listing): Query<Listing>,
) -> Result<Document, Error> {
    let found = site.database.search(&listing.search, listing.page()).await?;
    let is_stalled =
        found.items.iter().any(is_waiting) && !queue::has_live_worker(&site.database).await?;
    let content = html! {
        div.heading {
            h1 { "Repositories " span #total .count data-live { (found.total) } }
            form role="search" action="/" {
                input #search type="search" name="search" value=(listing.search) autocomplete="off"
                    placeholder="Search by name, branch or language" aria-label="Search";
            }
            button #add .primary data-open="adding" { "Add repository" }
        }
        div #repositories data-live {
            @if is_stalled { (no_worker()) }
            @if found.items.is_empty() { (nothing(&listing.search)) } @else {
                div.card.scrolls { table {
                    thead { tr {
                        th { "Repository" } th { "Language" } th { "Branch" }
                        th.number { "Existing tests" } th.number { "Generated" }
                        th { "Coverage" } th { "Last run" } th aria-label="Action" {}
                    } }
                    tbody { @for overview in &found.items { (row(overview)) } }
                } }
            }
            (pager(&found, &listing.search))
        }
        (adding())
    };
    Ok(document("Repositories", html! {}, "", content))
}

fn is_waiting(overview: &Overview) -> bool {
    overview.repository.is_unread() || overview.last_run.as_ref().is_some_and(Run::is_active)
}

fn row(overview: &Overview) -> Markup {
    let Overview { repository, last_run, last_finished_run } = overview;
    let result = last_finished_run.as_ref().and_then(|run| Some((run.id, run.summary?)));
    let id = repository.id;
    html! {
        tr {
            td.name {
                a href={ "/repositories/" (id) } { (repository.name) }
                small { (place(repository)) }
            }
            td {
                @if let Some(language) = repository.language {
                    span class={ "language " (language.name()) } { (language.name()) }
                } @else if repository.is_unread() {
                    span.muted data-busy { "Reading…" }
                } @else {
                    a.status.warn href={ "/repositories/" (id) } title=[&repository.problem] { "Unknown" }
                }
            }
            td { code.branch { (repository.branch) } }
            td.number { @if let Some(count) = repository.existing_tests { (count) } @else { (UNKNOWN) } }
            @if let Some((run, summary)) = result {
                td.number { a href={ "/runs/" (run) } title="Review" { "+" (summary.tests) } }
                td { (coverage(summary.coverage)) }
            } @else {
                td.number.muted { (UNKNOWN) } td.muted { (UNKNOWN) }
            }
            td {
                @if let Some(run) = last_run {
                    a.last-run href={ "/runs/" (run.id) } { (status(run)) small { (ago(run.updated_at)) } }
                } @else { span.muted { "Never" } }
            }
            td.action {
                @if let Some(run) = last_run.as_ref().filter(|run| run.is_active()) {
                    form data-send={ "POST /api/runs/" (run.id) "/cancel" } data-then="stay" {
                        button id={ "action-" (id) } { "Cancel" }
                    }
                } @else {
                    form data-send={ "POST /api/repositories/" (id) "/runs" } data-then="stay" {
                        button id={ "action-" (id) } { "Generate" }
                    }
                }
            }
        }
    }
}

fn nothing(search: &str) -> Markup {
    html! {
        div.card.empty {
            @if search.trim().is_empty() {
                h2 { "No repositories yet" }
                p.muted {
                    "Add a Rust, Go or Java repository. testwright writes tests for what its own do \
                     not cover, and you choose which become a merge request."
                }
                button data-open="adding" { "Add repository" }
            } @else {
                h2 { "Nothing matches “" (search) "”" }
                p.muted { "Each word is looked for in the URL, the branch, the folder and the language." }
            }
        }
    }
}

fn adding() -> Markup {
    html! {
        dialog #adding aria-label="Add a repository" { form data-send="POST /api/repositories" data-then="/repositories/ID" {
            h2 { "Add a repository" }
            label {
                "Git URL"
                input name="url" required placeholder="https://github.com/owner/name" spellcheck="false";
                small { "HTTPS, SSH, or the absolute path of a repository on this machine." }
            }
            div.pair {
                label { "Branch" input name="branch" placeholder="The default branch"; }
                label { "Folder of the project" input name="folder" placeholder="The top"; }
            }
            details {
                summary { "Forge and project, if the URL does not tell them" }
                div.pair {
                    label { "Forge" select name="forge" {
                        option value="" { "As the URL says" }
                        option value="github" { "GitHub" }
                        option value="gitlab" { "GitLab" }
                    } }
                    label { "Project" input name="project" placeholder="owner/name"; }
                }
            }
            p.notice.warn {
                "Generating builds the repository, which runs its code on a worker. Add only repositories that you trust."
            }
            (dialog_buttons("primary", "Add repository"))
        } }
    }
}
