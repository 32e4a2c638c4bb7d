//! Turns what the engine has inferred into a report's laws and findings.

use testwright_model::law::Inferred;
use testwright_model::report::{Finding, Law, Report};
use testwright_model::{Api, Case, FaultKind, Role, Span};

use super::findings::{digest, is_accepted};
use testwright_seam::Extent;

use crate::Settings;
use crate::package::Part;

/// Adds the laws to the report, and each breach of a contract as a finding.
pub(crate) fn note(report: &mut Report, part: &Part, laws: &[Inferred], settings: &Settings) {
    let (printer, api) = (part.subject.printer(), part.subject.api());
    for inferred in laws {
        let items = inferred.law.items(api);
        let functions: Vec<_> = items.iter().map(|item| api[*item].name.clone()).collect();
        let statement = printer.statement(&inferred.law);
        if let Some(case) = inferred.counterexample.as_ref().filter(|_| inferred.is_breach()) {
            let paths: Vec<_> = items.iter().map(|item| api[*item].key()).collect();
            let place = format!("{}\n{}", inferred.law.template, paths.join("\n"));
            let id = format!("contract-{}", digest(part, &place));
            let (function, span) = blamed(api, inferred).unzip();
            let function = function.unwrap_or_default();
            // The search reports a panic by its site, which says more.
            let is_known = |known: &Finding| {
                let is_its_panic = known.kind != FaultKind::Contract && known.function == function;
                known.id == id || case.panic.is_some() && is_its_panic
            };
            if !report.findings.iter().any(is_known) {
                report.findings.push(Finding {
                    accepted: is_accepted(&id, &settings.accept),
                    id,
                    kind: FaultKind::Contract,
                    other_sites: Vec::new(),
                    function,
                    message: format!("breaks the contract that {}", inferred.law.wording),
                    location: span
                        .map(|span| format!("{}:{}", part.report_path(&span.file), span.line)),
                    file: span.map(|span| part.report_path(&span.file)),
                    line: span.map(|span| span.line),
                    reproducer: printer.refutation(case),
                });
            }
        }
        let (common, special) = inferred.common_and_special();
        let test = |case: &Case| printer.test(case, Extent::Statements);
        report.laws.push(Law {
            statement,
            functions,
            class: inferred.class,
            held: inferred.held,
            violated: inferred.violated,
            template: inferred.law.template.to_owned(),
            contract: inferred.law.contract,
            common_test: common.map(test),
            special_test: special.map(test),
        });
    }
}

/// The last function of a contract, unless it is only what the others are held against.
fn blamed<'a>(api: &'a Api, inferred: &Inferred) -> Option<(String, &'a Span)> {
    let functions = inferred.law.steps.iter().map(|step| &api[step.function]);
    let with_items = functions.filter_map(|function| Some((function.role, &api[function.item?])));
    let is_yardstick = |role| matches!(role, Some(Role::Items | Role::Equality));
    let (role, item) = with_items.max_by_key(|(role, _)| (!is_yardstick(*role), role.is_some()))?;
    // No one method is to blame for what becomes of a whole value.
    let owner = item.name.rsplit_once(item.separator()).filter(|_| role == Some(Role::Reserialize));
    Some((owner.map_or(&*item.name, |(owner, _)| owner).to_owned(), &item.span))
}
