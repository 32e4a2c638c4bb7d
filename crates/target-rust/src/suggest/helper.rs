//! Adds a function to the catalog that makes a value as an answer does, from any literals.

use std::collections::BTreeSet;

use heck::ToSnakeCase;
use quote::ToTokens;
use syn::Lit;
use testwright_model::{
    Arg, Call, Function, FunctionId, Mode, Param, Returns, ScopeId, TypeId, Value,
};

use super::lift::{Hole, Lifted};
use super::resolve::Resolved;
use super::trial::Trial;
use super::{Setback, values};
use crate::catalog::{CallSyntax, Catalog, Support};
use crate::code::Code;
use crate::project::{Unit, files};
use crate::render::without_paths;
use crate::template::unique;

/// More than any plain way of making a value costs, so that an answer serves only where none does.
const COST: u32 = 4;

/// A wider expression gets a function of its own, which all tests in a file share.
const MOST_INLINE_WIDTH: usize = 60;

pub struct Maker<'a> {
    pub unit: &'a Unit,
    pub catalog: &'a mut Catalog,
    pub ty: TypeId,
}

/// The type and the value of each hole.
type Literals = Vec<(TypeId, Value)>;

impl Maker<'_> {
    /// Gives the call with the answer's own literals.
    pub fn add(&mut self, answer: &Resolved) -> Result<Call, Setback> {
        let name = self.catalog.types[self.ty.index()].name.clone();
        let name = name.ok_or("Its type has no name.".to_owned())?;
        let (mut lifted, literals) = self.lift(answer, &name)?;
        let inline = lifted.expression();
        let key = format!("answer {}: {} {literals:?}", name.0, inline.0);
        let key = format!("answer {}", files::digest([key]));
        let args = literals.iter().map(|(_, value)| Arg::Literal(value.clone())).collect();
        if let Some(known) = self.catalog.api.functions.iter().position(|it| it.key == key) {
            return Ok(Call { function: FunctionId::new(known), args });
        }

        let mut params = self.params(&lifted, &literals);
        let mut syntax = CallSyntax { label: self.label(), ..CallSyntax::default() };
        // Anything else, such as `text.parse().unwrap()`, may not tell its own type.
        let shows_type =
            !name.0.contains('<') && inline.0.starts_with(&name.0) && !inline.0.contains("into()");
        let is_plain = shows_type && without_paths(&inline.0).chars().count() <= MOST_INLINE_WIDTH;
        // A function would have to name the lifetime of a type that borrows.
        if is_plain || self.catalog.api[self.ty].borrows {
            let typed = format!("«std::convert::identity»::<{}>({})", name.0, inline.0);
            syntax.expression = if shows_type { inline } else { Code::new(typed) };
            syntax.inferred = lifted.holes.iter().map(|hole| !hole.is_suffixed).collect();
            syntax.traits = answer.traits.clone();
        } else {
            for (hole, name) in lifted.take_named_holes() {
                params[hole].name = name;
            }
            syntax.inferred = vec![true; params.len()];
            syntax.expression = self.add_support(&lifted, &params, &name);
        }
        Ok(Call { function: enter(self.catalog, key, params, self.ty, answer.scope, syntax), args })
    }

    /// A literal that goes to a function of the subject is named as that function names it.
    fn params(&self, lifted: &Lifted, literals: &Literals) -> Vec<Param> {
        let (api, mut taken) = (&self.catalog.api, lifted.words());
        let declared = |(callee, position): &(String, usize)| {
            let is_named = |it: &&Function| {
                let (owner, name) =
                    it.item.and_then(|item| api[item].name.rsplit_once("::")).unzip();
                let mut paths = lifted.answer.paths.iter();
                name == Some(callee) && owner.is_some_and(|it| paths.any(|path| path.ends_with(it)))
            };
            Some(&*api.functions.iter().find(is_named)?.params.get(*position)?.name)
        };
        let param = |(hole, (ty, value)): (&Hole, &(TypeId, Value))| {
            let declared = hole.argument_of.as_ref().and_then(declared).unwrap_or_default();
            Param::new(unique(&mut taken, &[declared, &hole.name, noun(value)]), *ty, Mode::Owned)
        };
        lifted.holes.iter().zip(literals).map(param).collect()
    }

    /// Makes holes of as many literals as the compiler allows.
    fn lift(&mut self, answer: &Resolved, name: &Code) -> Result<(Lifted, Literals), Setback> {
        let all = Lifted::new(answer, |_| true);
        if let Some(literals) = self.try_with_holes(&all, name)? {
            return Ok((all, literals));
        }
        // Only now does a failure say something about the answer itself.
        try_as_written(self.unit, self.catalog, answer, name)?;
        // A byte string may have to be an array, and a borrowed number a constant.
        for is_kind in
            [|it: &Lit| !matches!(it, Lit::ByteStr(_)), |it: &Lit| matches!(it, Lit::Str(_))]
        {
            let some = Lifted::new(answer, is_kind);
            if (1..all.holes.len()).contains(&some.holes.len())
                && let Some(literals) = self.try_with_holes(&some, name)?
            {
                return Ok((some, literals));
            }
        }
        Ok((Lifted::new(answer, |_| false), Vec::new()))
    }

    /// Each hole is a call that tells its type and is no constant, just as a parameter is none.
    fn try_with_holes(
        &mut self,
        lifted: &Lifted,
        name: &Code,
    ) -> Result<Option<Literals>, Setback> {
        let probe = |index: usize| {
            let literal = lifted.holes[index].literal.to_token_stream().to_string();
            let slice = if literal.starts_with("b\"") { " as &[u8]" } else { "" };
            format!(
                "__typed({index}, {}{slice})",
                literal.replace('«', "\\u{ab}").replace('$', "$$")
            )
        };
        let Resolved { scope, traits, .. } = &lifted.answer;
        let trial = Trial { unit: self.unit, catalog: self.catalog, scope: *scope, traits };
        let Ok(notes) = trial.run(&owned_value(&lifted.filled(probe), name))? else {
            return Ok(None);
        };
        let literal = |(index, hole): (usize, &Hole)| {
            let ty = values::literal_type(self.catalog, notes.get(&index)?)?;
            Some((ty, values::read(&self.catalog.api, ty, &hole.literal)?))
        };
        Ok(lifted.holes.iter().enumerate().map(literal).collect())
    }

    /// Gives its call.
    fn add_support(&mut self, lifted: &Lifted, params: &[Param], returned: &Code) -> Code {
        let mut taken = BTreeSet::from_iter(self.catalog.supports.iter().map(|it| it.name.clone()));
        let name = unique(&mut taken, &[&format!("make_{}", self.label())]);
        let declare = |it: &Param| format!("{}: {}", it.name, self.catalog.api[it.ty].name);
        let declared = Vec::from_iter(params.iter().map(declare)).join(", ");
        let Resolved { paths, traits, scope, .. } = &lifted.answer;
        // An import that it never names may be there for a trait's methods.
        let unnamed = traits.iter().filter(|it| !paths.contains(it));
        let import = |path| format!("#[allow(unused_imports)]\nuse «{path}» as _;\n");
        let imports: String = unnamed.map(import).collect();
        let body = lifted.filled(|at| params[at].name.clone());
        let text = format!("fn {name}({declared}) -> {} {{\n{imports}{body}\n}}", returned.0);
        let definition = Code::new(text);
        let call = call_of(&name, params);
        self.catalog.supports.push(Support { name, definition, scope: *scope });
        call
    }

    fn label(&self) -> String {
        self.catalog.api[self.ty].name.to_snake_case()
    }
}

pub fn try_as_written(
    unit: &Unit,
    catalog: &Catalog,
    answer: &Resolved,
    ty: &Code,
) -> Result<(), Setback> {
    let trial = Trial { unit, catalog, scope: answer.scope, traits: &answer.traits };
    trial.run(&owned_value(&Lifted::new(answer, |_| false).code().0, ty))??;
    Ok(())
}

/// The harness erases lifetimes, so a value may borrow nothing but literals.
fn owned_value(statements: &str, ty: &Code) -> Code {
    Code::new(format!("let value: {} = {{\n{statements}\n}};\n__owned(value);", ty.0))
}

/// Enters a function that makes a value of the type.
pub fn enter(
    catalog: &mut Catalog,
    key: String,
    params: Vec<Param>,
    ty: TypeId,
    scope: ScopeId,
    syntax: CallSyntax,
) -> FunctionId {
    catalog.functions.push(syntax);
    catalog.api.functions.push(Function {
        key,
        item: None,
        params,
        returns: Returns::plain(ty),
        scope,
        observer: None,
        role: None,
        cost: COST,
        usable: true,
    });
    FunctionId::new(catalog.functions.len() - 1)
}

/// The call of a helper that has a function of its own.
pub fn call_of(name: &str, params: &[Param]) -> Code {
    let holes = Vec::from_iter((0..params.len()).map(|index| format!("${index}")));
    Code::new(format!("«self::{name}»({})", holes.join(", ")))
}

fn noun(value: &Value) -> &'static str {
    match value {
        Value::Text(_) => "text",
        Value::Bytes(_) => "bytes",
        Value::Bool(_) => "flag",
        Value::Char(_) => "character",
        _ => "number",
    }
}
