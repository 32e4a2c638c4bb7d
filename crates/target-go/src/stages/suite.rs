//! The tests of a package: those that it has, and the files for new ones.

use serde::Deserialize;
use testwright_model::{Arg, Call, FunctionId, Program, Role, Value};
use testwright_suite::{Family, Measured, Suite, Writer, Written};

use super::subject::GoSubject;
use crate::suite::Files;
use crate::{Error, mock, verify};

impl Suite for GoSubject {
    fn writer(&self, family: Family) -> Result<Box<dyn Writer + '_>, Error> {
        Ok(Box::new(Files::new(family, &self.unit.package, &self.catalog)))
    }

    fn measure(&self, update: bool) -> Result<Measured, Error> {
        verify::measure(&self.unit.package, update)
    }

    fn has_private(&self) -> bool {
        self.is_read_whole
    }

    fn programs(&self, tests: &[Written]) -> Result<Vec<Vec<Program>>, Error> {
        #[derive(Deserialize)]
        struct ReadCall {
            function: FunctionId,
            args: Vec<ReadArg>,
        }
        #[derive(Deserialize)]
        enum ReadArg {
            Literal(Value),
            Value(usize),
            Error(usize),
        }
        let mut request = self.catalog_request.clone();
        request["tests"] = tests
            .iter()
            .map(|it| if it.part.is_test() { it.source() } else { "func _() {}" })
            .collect();
        let read: Vec<Vec<Vec<ReadCall>>> = self.unit.package.examine("read-back", request)?;
        let arg = |arg| match arg {
            ReadArg::Literal(value) => Arg::Literal(value),
            ReadArg::Value(position) => Arg::Value(position),
            ReadArg::Error(position) => Arg::Error(position),
        };
        let call = |ReadCall { function, args }| Call {
            function,
            args: args.into_iter().map(arg).collect(),
        };
        let program =
            |calls: Vec<ReadCall>| Program { calls: calls.into_iter().map(call).collect() };
        let is_usable =
            |program: &Program| program.calls.iter().all(|call| self.api[call.function].usable);
        let programs = |(rows, test): (Vec<_>, &Written)| {
            let mocks = mock::count_in_test(test.source());
            let has_its_mocks =
                |it: &Program| mock::count_in(&self.catalog, it, Role::Replace) == mocks;
            rows.into_iter().map(program).filter(is_usable).filter(has_its_mocks).collect()
        };
        Ok(read.into_iter().zip(tests).map(programs).collect())
    }
}
