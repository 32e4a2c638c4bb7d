//! Go source for reports and questions.

use testwright_author::{Dialect, Step, Test};
use testwright_model::FunctionId;
use testwright_seam::{Extent, Printer};

use super::subject::GoSubject;
use crate::{consult, render};

impl Printer for GoSubject {
    fn dialect(&self) -> Box<dyn Dialect + '_> {
        Box::new(render::Printer { catalog: &self.catalog, api: &self.api })
    }

    fn show(&self, test: &Test, extent: Extent) -> String {
        let printer = render::Printer { catalog: &self.catalog, api: &self.api };
        // Calls alone can be pasted anywhere, and the editor adds their imports.
        let needs_test =
            test.steps.iter().any(|it| matches!(it, Step::Check(..) | Step::Raises(..)));
        if extent == Extent::Statements || extent == Extent::Snippet && !needs_test {
            return printer.body(test);
        }
        let (package, function) = (&self.unit.package, printer.function(test));
        let supports: Vec<_> = self.catalog.supports_of(&function).into_values().collect();
        let file =
            format!("package {}\n\n{function}\n{}", package.listing.name, supports.join("\n"));
        package.tidy(&file, &self.catalog.imports).unwrap_or(file)
    }

    fn describe_call(&self, function: FunctionId) -> Option<String> {
        consult::describe_call(&self.catalog, function)
    }
}
