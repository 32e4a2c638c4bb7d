//! A subject on disk, and a short way to describe it.

use tempfile::TempDir;
use testwright_model::*;
use testwright_sandbox::Confinement;

use crate::catalog::*;
use crate::code::Code;
use crate::harness::{Built, build};
use crate::project::{Selection, Unit, Workspace, files};

pub struct Fixture {
    pub catalog: Catalog,
    /// Where the next functions, types and supports stand.
    pub scope: ScopeId,
    unit: Unit,
    _folder: TempDir,
}

impl Fixture {
    /// `manifest` continues the `[package]` table.
    pub fn new(manifest: &str, sources: &[(&str, &str)]) -> Self {
        let parent = std::env::current_exe().unwrap().with_file_name("");
        let folder = TempDir::new_in(parent).unwrap();
        let manifest =
            format!("[workspace]\n[package]\nname = \"shop\"\nversion = \"0.1.0\"\n{manifest}");
        for (name, text) in sources.iter().chain(&[("Cargo.toml", manifest.as_str())]) {
            files::write(&folder.path().join(name), text).unwrap();
        }
        let workspace = Workspace::open(&Selection::at(folder.path())).unwrap();
        let unit = workspace.build(&workspace.packages[0]).unwrap().remove(0);
        let mut catalog = Catalog::default();
        catalog.api.scopes.push(Scope { parent: None });
        catalog.scopes.push(ScopeSyntax::default());
        let mut fixture = Self { catalog, scope: ScopeId::PUBLIC, unit, _folder: folder };
        fixture.add_common_types();
        fixture
    }

    pub fn build(&mut self) -> Built {
        build(&self.unit, &mut self.catalog).unwrap_or_else(|error| panic!("{error}"))
    }

    pub fn enter_scope(&mut self, module: &str, file: &str) {
        self.catalog.api.scopes.push(Scope { parent: Some(self.scope) });
        self.scope = ScopeId::new(self.catalog.scopes.len());
        self.catalog.scopes.push(ScopeSyntax { module: module.into(), file: Some(file.into()) });
    }

    pub fn support(&mut self, name: &str, definition: &str) {
        let (name, definition) = (name.to_owned(), Code::new(definition));
        self.catalog.supports.push(Support { name, definition, scope: self.scope });
    }

    pub fn ty(&self, name: &str) -> TypeId {
        let position = self.catalog.api.types.iter().position(|ty| ty.name == name);
        TypeId::new(position.unwrap_or_else(|| panic!("no type {name}")))
    }

    /// A name that starts with `impl` cannot be written.
    pub fn add_type(&mut self, name: &str, shape: Shape, form: Form) {
        let parts = crate::harness::lines::parts_of(&shape);
        let literal =
            shape != Shape::Opaque && parts.iter().all(|ty| self.catalog.api[*ty].literal);
        let copied = matches!(form, Form::Scalar) || name == "&str";
        let (borrows, holds_loans_until_dropped) = (false, false);
        let ty = Type {
            name: name.into(),
            shape,
            literal,
            copied,
            borrows,
            nullable: false,
            supertypes: Vec::new(),
            holds_loans_until_dropped,
            sharing: Default::default(),
        };
        self.catalog.api.types.push(ty);
        let (name, scope) = ((!name.starts_with("impl")).then(|| Code::new(name)), self.scope);
        self.catalog.types.push(TypeSyntax { name, scope, comparable: true, debug: true, form });
    }

    pub fn opaque(&mut self, name: &str) {
        self.add_type(name, Shape::Opaque, Form::Opaque);
    }

    pub fn list(&mut self, name: &str, element: &str, length: Option<usize>, kind: ListKind) {
        let shape = match element {
            "u8" => Shape::Bytes { length },
            _ => Shape::List { element: self.ty(element), length },
        };
        self.add_type(name, shape, Form::List { spelling: Code::default(), kind });
    }

    /// Each variant is what both builds and matches it, and the types of its fields.
    pub fn variants(&mut self, name: &str, variants: &[(&str, &[&str])]) {
        let shape = |(code, fields): &(&str, &[&str])| Variant {
            name: code.split('(').next().unwrap().to_owned(),
            fields: fields
                .iter()
                .map(|ty| Field { name: String::new(), ty: self.ty(ty) })
                .collect(),
            complete: true,
        };
        let syntax = |(code, _): &(&str, &[&str])| VariantSyntax {
            spelling: Some(Code::new(*code)),
            pattern: Some(Code::new(*code)),
            ..VariantSyntax::default()
        };
        let shapes = Shape::Variants(variants.iter().map(shape).collect());
        self.add_type(name, shapes, Form::Variants(variants.iter().map(syntax).collect()));
    }

    /// A parameter is its type's name, behind `ref ` or `mut ` if it is lent.
    pub fn function(&mut self, name: &str, expression: &str, params: &[&str], result: &str) {
        let param = |text: &&str| {
            let (mode, ty) = match text.split_once(' ') {
                Some(("ref", ty)) => (Mode::Shared, ty),
                Some(("mut", ty)) => (Mode::Exclusive, ty),
                _ => (Mode::Owned, *text),
            };
            let (name, ty) = (String::new(), self.ty(ty));
            Param::new(name, ty, mode)
        };
        let whole = self.ty(result);
        let returns = match crate::harness::lines::parts_of(&self.catalog.api[whole].shape)[..] {
            [value, error] if result.starts_with("Result<") => {
                Returns { whole, error: Some(error), ..Returns::plain(value) }
            }
            [value] if result.starts_with("Option<") => Returns { whole, ..Returns::plain(value) },
            _ => Returns::plain(whole),
        };
        let function = Function {
            key: name.to_owned(),
            item: Some(ItemId::new(self.catalog.api.items.len())),
            params: params.iter().map(param).collect(),
            returns,
            scope: self.scope,
            observer: None,
            role: None,
            cost: 1,
            usable: true,
        };
        self.catalog.api.functions.push(function);
        let span = Span { file: name.to_owned(), line: 1, ..Span::default() };
        self.catalog.api.items.push(Item { name: name.to_owned(), span, ..Item::default() });
        let expression = Code::new(expression);
        self.catalog.functions.push(CallSyntax { expression, ..CallSyntax::default() });
    }

    pub fn program(&self, calls: &[(&str, &[Arg])]) -> Program {
        let call = |(name, args): &(&str, &[Arg])| {
            let position = self.catalog.api.functions.iter().position(|one| one.key == *name);
            Call { function: FunctionId::new(position.unwrap()), args: args.to_vec() }
        };
        Program { calls: calls.iter().map(call).collect() }
    }

    fn add_common_types(&mut self) {
        let integer = |signed, bits| Shape::Int { signed, bits, pointer_sized: false };
        self.add_type("u64", integer(false, 64), Form::Scalar);
        self.add_type("i8", integer(true, 8), Form::Scalar);
        self.add_type("f32", Shape::Float { bits: 32 }, Form::Scalar);
        self.add_type("char", Shape::Char, Form::Scalar);
        self.add_type("bool", Shape::Bool, Form::Scalar);
        for (name, spelling) in [("&str", "$0"), ("String", "String::from($0)")] {
            let (spelling, as_str) = (Code::new(spelling), Code::new("$0"));
            self.add_type(name, Shape::Text, Form::Text { spelling, as_str, equals_literal: true });
        }
        self.variants("()", &[("()", &[])]);
    }
}

pub fn start(built: &Built) -> Box<dyn Harness> {
    built.start(Confinement::Confined).unwrap_or_else(|error| panic!("{error}"))
}

pub fn run(harness: &mut dyn Harness, program: Program, detail: Detail) -> Outcome {
    harness.run(&[program], detail).unwrap().outcomes.remove(0).1
}

pub fn text(text: &str) -> Arg {
    Arg::Literal(Value::Text(text.to_owned()))
}

pub fn number(number: u128) -> Arg {
    Arg::Literal(Value::Unsigned(number))
}
