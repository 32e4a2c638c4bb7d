//! The definitions of the subject, of the dependencies that it mentions, and of std.

use std::collections::{BTreeMap, BTreeSet};

use testwright_model::{Observer, Span};

use super::ty::{Head, Name, Ty};

/// An alias that is still unexpanded at this depth refers to itself.
const DEEPEST_ALIAS: usize = 200;

#[derive(Default)]
pub struct World {
    /// The one in which the subject serves HTTP.
    pub framework: Option<super::routes::Framework>,
    pub types: BTreeMap<Name, TypeDef>,
    pub aliases: BTreeMap<Name, Alias>,
    pub traits: BTreeMap<Name, TraitDef>,
    pub impls: Vec<Impl>,
    /// Free functions and constants. Their keys end in `()`, which keeps them apart from modules.
    pub values: BTreeMap<Name, Function>,
    pub modules: BTreeMap<Name, Module>,
    /// The types and traits that take a lifetime, whether or not their definition is known.
    pub with_lifetime: BTreeSet<Name>,
    /// How often the subject's examples import each name.
    pub example_imports: BTreeMap<String, usize>,
    /// Ways to make values of std types and supports.
    pub makers: Vec<Function>,
    /// The types to try for a parameter with a certain bound, best first.
    pub preferred: BTreeMap<Name, Vec<Ty>>,
    /// The source text of each support, by its name.
    pub supports: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Public,
    /// In the module with this key, and below.
    Within(Name),
}

#[derive(Clone, Default)]
pub struct Generics {
    /// Types and constants.
    pub params: Vec<Parameter>,
    pub predicates: Vec<Predicate>,
    /// Pairs of lifetimes or parameters of which one outlives the other.
    pub outlives: Vec<(Name, Name)>,
}

#[derive(Clone)]
pub struct Parameter {
    pub name: Name,
    pub default: Option<Ty>,
    /// The type of a const parameter.
    pub constant: Option<Ty>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Predicate {
    pub ty: Ty,
    pub bound: Ty,
}

#[derive(Default)]
pub struct TypeDef {
    pub generics: Generics,
    pub is_enum: bool,
    /// One for a struct, none if nothing is known of the inside.
    pub variants: Vec<VariantDef>,
    pub deprecated: bool,
    pub must_use: bool,
}

pub struct VariantDef {
    pub name: Name,
    pub style: Style,
    pub fields: Vec<FieldDef>,
    /// It is `non_exhaustive`, or has fields that rustdoc left out.
    pub open: bool,
    pub hidden: bool,
    pub deprecated: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Unit,
    Tuple,
    Record,
}

pub struct FieldDef {
    pub name: Name,
    pub ty: Ty,
    pub visibility: Visibility,
}

#[derive(Clone)]
pub struct Alias {
    pub span: Span,
    pub params: Vec<Parameter>,
    pub ty: Ty,
}

#[derive(Default)]
pub struct TraitDef {
    /// Supertraits are predicates on `Self`.
    pub generics: Generics,
    /// Each associated type with its bounds.
    pub associated: Vec<(Name, Vec<Ty>)>,
    pub functions: Vec<Function>,
    pub is_unsafe: bool,
}

pub struct Impl {
    pub generics: Generics,
    pub of_trait: Option<Ty>,
    pub owner: Ty,
    pub associated: Vec<(Name, Ty)>,
    pub functions: Vec<Function>,
    pub derived: bool,
    pub in_subject: bool,
}

/// A function, or a constant seen as a function without inputs.
#[derive(Clone)]
pub struct Function {
    pub name: Name,
    pub generics: Generics,
    pub inputs: Vec<(Name, Ty)>,
    pub output: Ty,
    pub visibility: Visibility,
    pub facts: Facts,
    /// How to write the call, for what the std table describes.
    pub template: Option<Template>,
}

#[derive(Clone, Default)]
pub struct Facts {
    pub span: Span,
    pub has_body: bool,
    pub is_constant: bool,
    pub is_unsafe: bool,
    pub is_async: bool,
    pub hidden: bool,
    pub deprecated: bool,
    pub documents_panic: bool,
    pub must_use: bool,
    /// It is one of the project's own helpers, under `cfg(test)`.
    pub is_for_tests: bool,
}

/// An expression in which `$0` is an argument, `$0.` a receiver, `*$0` an operand, and `?T` the
/// type for which the parameter `T` stands. `?Self` is `Self` in an expression, `?Whole` in a type,
/// and `?Bare` its path alone.
#[derive(Clone, Default)]
pub struct Template {
    pub text: String,
    pub extra_cost: u32,
    pub label: Option<String>,
    pub observer: Option<Observer>,
    /// The keys of the traits that must be in scope.
    pub traits: Vec<Name>,
}

#[derive(Default)]
pub struct Module {
    pub entries: Vec<Entry>,
    pub file: String,
}

/// A definition or an import in a module.
#[derive(Clone)]
pub struct Entry {
    /// `None` for a glob.
    pub name: Option<Name>,
    pub target: Name,
    pub visibility: Visibility,
}

impl World {
    /// Expands every alias and fills in every default, so that equal types have equal trees.
    pub fn canonicalise(&mut self) {
        let of_types = self.types.iter().map(|(key, def)| (key, &def.generics));
        let of_traits = self.traits.iter().map(|(key, def)| (key, &def.generics));
        let params = of_types.chain(of_traits).map(|(key, of)| (key.clone(), of.params.clone()));
        let expander = Expander { aliases: self.aliases.clone(), params: params.collect() };
        for def in self.types.values_mut() {
            expander.generics(&mut def.generics);
            let fields = def.variants.iter_mut().flat_map(|variant| &mut variant.fields);
            fields.for_each(|field| expander.ty(&mut field.ty));
        }
        for def in self.traits.values_mut() {
            expander.generics(&mut def.generics);
            def.functions.iter_mut().for_each(|function| expander.function(function));
        }
        for block in &mut self.impls {
            expander.generics(&mut block.generics);
            expander.ty(&mut block.owner);
            block.of_trait.iter_mut().for_each(|bound| expander.bound(bound, &block.owner));
            block.associated.iter_mut().for_each(|(_, ty)| expander.ty(ty));
            block.functions.iter_mut().for_each(|function| expander.function(function));
        }
        self.values.values_mut().chain(&mut self.makers).for_each(|f| expander.function(f));
        self.preferred.values_mut().flatten().for_each(|ty| expander.ty(ty));
        self.aliases.values_mut().for_each(|alias| expander.ty(&mut alias.ty));
    }

    /// Whether a value of this concrete type may hold loans.
    pub fn borrows(&self, ty: &Ty) -> bool {
        match &ty.head {
            Head::Shared if !ty.lifetimes.is_empty() => false,
            Head::Shared | Head::Exclusive | Head::Dyn | Head::Impl | Head::Closure(_) => true,
            Head::Unsupported(_) => true,
            Head::FunctionPointer | Head::FunctionItem(_) => false,
            Head::Named(key) if self.with_lifetime.contains(key) => true,
            _ => ty.args.iter().any(|arg| self.borrows(arg)),
        }
    }

    /// Unlike [`Ty::is_unsized`], it knows the structs that end in such a field.
    pub fn is_unsized(&self, ty: &Ty) -> bool {
        let def = self.types.get(ty.key()).filter(|def| !def.is_enum);
        let last = def.and_then(|def| {
            Some(def.variants.first()?.fields.last()?.ty.substitute(&def.generics.bind(&ty.args)))
        });
        ty.is_unsized() || last.is_some_and(|last| self.is_unsized(&last))
    }

    /// The supertraits that `bound` names directly, as bounds on `ty`.
    pub fn supertraits(&self, ty: &Ty, bound: &Ty) -> Vec<Ty> {
        let Some(def) = self.traits.get(bound.key()) else { return Vec::new() };
        let mut arguments = def.generics.bind(bound.trait_args());
        arguments.push(("Self".into(), ty.clone()));
        let on_self = def.generics.bounds_on("Self");
        on_self.map(|parent| parent.substitute(&arguments)).collect()
    }
}

impl Generics {
    pub fn bind(&self, args: &[Ty]) -> Vec<(Name, Ty)> {
        self.params.iter().map(|param| param.name.clone()).zip(args.iter().cloned()).collect()
    }

    pub fn as_args(&self) -> Vec<Ty> {
        self.params.iter().map(|param| Ty::param(&param.name)).collect()
    }

    pub fn bounds_on<'a>(&'a self, param: &'a str) -> impl Iterator<Item = &'a Ty> {
        let is_on = move |ty: &Ty| matches!(&ty.head, Head::Param(name) if &**name == param);
        self.predicates.iter().filter(move |each| is_on(&each.ty)).map(|each| &each.bound)
    }

    pub fn extend(&mut self, other: &Generics) {
        self.params.extend(other.params.iter().cloned());
        self.predicates.extend(other.predicates.iter().cloned());
        self.outlives.extend(other.outlives.iter().cloned());
    }
}

impl Parameter {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), default: None, constant: None }
    }
}

impl Function {
    pub fn has_receiver(&self) -> bool {
        self.inputs.first().is_some_and(|(name, _)| &**name == "self")
    }
}

impl Template {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

struct Expander {
    aliases: BTreeMap<Name, Alias>,
    params: BTreeMap<Name, Vec<Parameter>>,
}

impl Expander {
    fn function(&self, function: &mut Function) {
        self.generics(&mut function.generics);
        function.inputs.iter_mut().for_each(|(_, ty)| self.ty(ty));
        self.ty(&mut function.output);
    }

    fn generics(&self, generics: &mut Generics) {
        generics.params.iter_mut().flat_map(|param| &mut param.default).for_each(|ty| self.ty(ty));
        for predicate in &mut generics.predicates {
            self.ty(&mut predicate.ty);
            self.bound(&mut predicate.bound, &predicate.ty);
        }
    }

    fn bound(&self, bound: &mut Ty, on: &Ty) {
        if let Some(params) = self.params.get(bound.key()) {
            let given = bound.trait_args();
            let arguments = with_defaults(params, given, vec![("Self".into(), on.clone())]);
            let filled = arguments.into_iter().skip(1 + given.len()).map(|(_, ty)| ty);
            let bindings = bound.args[given.len()..].iter().cloned();
            let args = given.iter().cloned().chain(filled).chain(bindings).collect();
            *bound = Ty::with_lifetimes(bound.head.clone(), args, bound.lifetimes.clone());
        }
        self.ty(bound);
    }

    fn ty(&self, ty: &mut Ty) {
        *ty = self.expanded(ty, 0);
    }

    fn expanded(&self, ty: &Ty, depth: usize) -> Ty {
        if depth > DEEPEST_ALIAS {
            return Ty::unsupported("a recursive alias");
        }
        let deeper = |ty: &Ty| self.expanded(ty, depth + 1);
        let Head::Named(key) = &ty.head else { return ty.map_args(deeper) };
        if let Some(alias) = self.aliases.get(key) {
            // Which lifetime goes where does not matter to the analysis of loans.
            let given = |own: &[Name]| {
                let is_kept = own.iter().all(|name| &**name == super::ty::STATIC);
                if is_kept { own.to_vec() } else { ty.lifetimes.clone() }
            };
            let arguments = with_defaults(&alias.params, &ty.args, Vec::new());
            return deeper(&alias.ty.map_lifetimes(&given).substitute(&arguments));
        }
        match self.params.get(key) {
            Some(params) if params.len() > ty.args.len() => {
                let arguments = with_defaults(params, &ty.args, Vec::new());
                let args = arguments.iter().map(|(_, arg)| deeper(arg)).collect();
                Ty::with_lifetimes(ty.head.clone(), args, ty.lifetimes.clone())
            }
            _ => ty.map_args(deeper),
        }
    }
}

fn with_defaults(
    params: &[Parameter],
    given: &[Ty],
    mut known: Vec<(Name, Ty)>,
) -> Vec<(Name, Ty)> {
    for (index, param) in params.iter().enumerate() {
        let default = || param.default.as_ref().map(|ty| ty.substitute(&known));
        let Some(ty) = given.get(index).cloned().or_else(default) else { break };
        known.push((param.name.clone(), ty));
    }
    known
}
