//! Gives a table the answers of each callee that it replaces, and the calls that each should get.

use std::collections::BTreeSet;

use testwright_model::ScopeId;
use testwright_model::mock::Replacement;

use super::outline::{BLANK, Column, Outline, Role, unique};
use crate::mock::GUARD;
use crate::render::Printer;

impl Outline {
    /// `taken` has the names of the variables so far.
    pub fn add_mock(
        &mut self,
        printer: &Printer,
        position: usize,
        taken: &mut BTreeSet<String>,
    ) -> Option<()> {
        let (catalog, api) = (printer.catalog, &printer.catalog.api);
        let Replacement { install, answers, calls, .. } = &api.mocks.replacements[position];
        let syntax = &catalog.functions[install.index()];
        self.scope =
            Some(api.joint_scope(self.scope.unwrap_or(ScopeId::PUBLIC), api[*install].scope)?);
        self.preamble = format!("«self::{GUARD}»();\n");
        let guard = unique(taken, &[&syntax.label, "mock"]);
        let mut column = |suffix: &str, ty: String, field_type: String, blank: String, role| {
            let name = unique(taken, &[&format!("{guard}_{suffix}")]);
            let field_type = Some(field_type);
            let column =
                Column { name: name.clone(), ty, field_type, is_changed: false, blank, role };
            self.columns.push(column);
            name
        };

        let mut installed = syntax.expression.0.clone();
        if !answers.is_empty() {
            let guard_type = &catalog.types[api[*install].returns.value.index()].name.as_ref()?.0;
            let list = guard_type.replacen("«self::Mock»", "Vec", 1);
            let name = column(
                "returns",
                list.clone(),
                list,
                format!("vec![{BLANK}]"),
                Role::Answers(position),
            );
            installed = format!("{name}.into_iter().fold({installed}, «self::Mock»::returns)");
        }
        let asked = catalog.functions[calls.index()].expression.0.replace("$0", &guard);
        let [ty, field_type] =
            if asked.ends_with("count()") { ["usize"; 2] } else { ["Vec<&str>", "Vec<&'a str>"] };
        let expected =
            column("calls", ty.into(), field_type.into(), BLANK.into(), Role::Calls(position));
        self.statements.insert(0, format!("let {guard} = {installed};"));
        self.statements
            .push(format!("assert_eq!({asked}, {expected}, {});", super::outline::label(printer)));
        Some(())
    }
}
