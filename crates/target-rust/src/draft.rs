//! A rendered test that has not yet been verified or placed in a file.

use testwright_model::ScopeId;

use crate::code::Code;

#[derive(Clone, Debug, PartialEq)]
pub struct Draft {
    /// Unique within its file.
    pub name: String,
    /// Where it must stand: under `tests/` if public, else in a child of the scope's module.
    pub scope: ScopeId,
    /// The module that defines the function under test, empty for the root.
    pub module: String,
    /// Whole attributes besides `#[test]` and `#[allow]`, such as `#[should_panic(…)]`.
    pub attributes: Vec<String>,
    /// Lints to allow on this test.
    pub allows: Vec<String>,
    /// The statements, unformatted and without holes. In literals, `«` and `$` are escaped.
    pub body: Code,
    /// Paths of the traits that must be in scope.
    pub traits: Vec<String>,
    /// The positions, in the engine's list, of the cases that it holds.
    pub cases: Vec<usize>,
}

impl From<Draft> for testwright_suite::Draft {
    fn from(draft: Draft) -> Self {
        let has_mocks = crate::mock::is_used_by(&draft);
        let Draft { name, scope, module, attributes, allows, body, traits: imports, cases } = draft;
        Self {
            scope,
            attributes,
            allows,
            imports,
            cases,
            has_mocks,
            ..Self::new(name, module, body.0)
        }
    }
}

impl From<&testwright_suite::Draft> for Draft {
    fn from(draft: &testwright_suite::Draft) -> Self {
        let testwright_suite::Draft {
            name,
            scope,
            module,
            attributes,
            allows,
            body,
            imports,
            cases,
            ..
        } = draft.clone();
        Self { name, scope, module, attributes, allows, body: Code(body), traits: imports, cases }
    }
}
