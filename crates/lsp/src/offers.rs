//! The lenses and code actions of a file, and the argument of their commands.

use lsp_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, CodeActionParams, CodeLens, Command, Position,
    Range, Uri,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use testwright_languages::Language;

use crate::documents::{Documents, real_path};
use crate::job::{Action, Scope};
use crate::outline::{Function, Outline};

pub(crate) const CANCEL: &str = "testwright.cancel";

/// The argument of a command. Without `line` and `name` it means the whole file.
#[derive(Serialize, Deserialize)]
pub(crate) struct Target {
    pub(crate) uri: Uri,
    /// Any line of the function, from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
    /// A lens may be older than the text, so with a name the nearest function of that name is meant.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    name: Option<String>,
}

impl Target {
    pub(crate) fn scope(&self, documents: &Documents) -> Result<Scope, String> {
        let (file, functions) = outline(&self.uri, documents)
            .ok_or("tests can be written for the sources of a cargo package, a Go module or a Java project, and this file is none")?;
        let mut functions = functions.into_iter();
        let function = match (&self.name, self.line) {
            (None, None) => None,
            (None, Some(line)) => Some(
                functions
                    .find(|it| it.spans(line))
                    .ok_or("there is no function here that a test can call")?,
            ),
            (Some(name), line) => {
                let named = functions.filter(|it| it.name == *name);
                let nearest = named.min_by_key(|it| it.line.abs_diff(line.unwrap_or(0)));
                Some(nearest.ok_or_else(|| format!("the file has no function {name}"))?)
            }
        };
        Ok(Scope { function, ..file })
    }
}

/// The lens of what is `running` cancels it.
pub(crate) fn lenses(uri: &Uri, documents: &Documents, running: Option<&Scope>) -> Vec<CodeLens> {
    let Some((file, functions)) = outline(uri, documents).filter(|(_, all)| !all.is_empty()) else {
        return Vec::new();
    };
    let mut lenses = Vec::new();
    for function in [None].into_iter().chain(functions.into_iter().map(Some)) {
        let scope = Scope { function, ..file.clone() };
        let suffix = if scope.function.is_some() { "" } else { " for the file" };
        let offer =
            |action: Action| command(action, format!("{}{suffix}", action.title()), uri, &scope);
        let commands = match running.filter(|it| it.holds(&scope) && scope.holds(it)) {
            Some(running) => vec![cancel(running)],
            None => Action::ALL.into_iter().map(offer).collect(),
        };
        let start = Position::new(scope.function.map_or(0, |function| function.line), 0);
        let lens = |command| CodeLens {
            range: Range::new(start, start),
            command: Some(command),
            data: None,
        };
        lenses.extend(commands.into_iter().map(lens));
    }
    lenses
}

/// While something is `running`, the one action cancels it: not every editor has a button for that.
pub(crate) fn actions(
    request: &CodeActionParams,
    documents: &Documents,
    running: Option<&Scope>,
    with_kinds: bool,
) -> Vec<CodeActionOrCommand> {
    let uri = &request.text_document.uri;
    let mut commands = Vec::from_iter(running.map(cancel));
    if let Some((file, functions)) =
        outline(uri, documents).filter(|(_, all)| running.is_none() && !all.is_empty())
    {
        let function = functions.into_iter().find(|it| it.spans(request.range.start.line));
        let here = function.is_some().then(|| Scope { function, ..file.clone() });
        for scope in here.into_iter().chain([file]) {
            let title = |action: Action| format!("{} for {}", action.title(), scope.name());
            commands.extend(
                Action::ALL.into_iter().map(|action| command(action, title(action), uri, &scope)),
            );
        }
    }
    let wrap = |command: Command| {
        let kind = format!("source.{}", command.command);
        let is_part = |wanted: &CodeActionKind| {
            format!("{kind}.").starts_with(&format!("{}.", wanted.as_str()))
        };
        request.context.only.as_ref().is_none_or(|only| only.iter().any(is_part)).then_some(())?;
        Some(match with_kinds {
            false => command.into(),
            true => CodeAction {
                title: command.title.clone(),
                kind: Some(kind.into()),
                command: Some(command),
                ..CodeAction::default()
            }
            .into(),
        })
    };
    commands.into_iter().filter_map(wrap).collect()
}

/// The scope of the whole file, and its functions.
fn outline(uri: &Uri, documents: &Documents) -> Option<(Scope, Vec<Function>)> {
    let file = real_path(uri)?;
    let language = Language::of(&file).filter(|language| language.is_subject(&file))?;
    let functions = language.functions(&documents.text(&file)?.plain);
    Some((Scope { file, function: None }, functions))
}

fn command(action: Action, title: String, uri: &Uri, scope: &Scope) -> Command {
    let (line, name) = scope.function.as_ref().map(|it| (it.line, it.name.clone())).unzip();
    let target = Target { uri: uri.clone(), line, name };
    Command::new(title, action.command().to_owned(), Some(vec![json!(target)]))
}

fn cancel(running: &Scope) -> Command {
    Command::new(format!("Cancel the tests for {}", running.name()), CANCEL.to_owned(), None)
}
