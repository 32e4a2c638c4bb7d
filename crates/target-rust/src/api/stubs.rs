//! Small local types that implement a trait, with a field for the answer of each method.
//!
//! One whose methods are told something is a *spy*, and also lists the calls that it gets.

use std::collections::BTreeSet;

use super::analysis::Analysis;
use super::async_trait;
use super::fakes::{PREFIX as FAKE, ROWS, Store, is_in_memory};
use super::graph::is_literal;
use super::names::{Names, Reach, escape};
use super::solve::STRUCTURAL;
use super::ty::{
    BOX, CLONE, COPY, DEBUG, DEFAULT, DISPLAY, Head, Name, OPTION, RESULT, STATIC, STRING, Ty, VEC,
    is_built_in, is_subject, last_segment, lookup,
};
use super::world::{
    FieldDef, Function, Generics, Impl, Style, Template, TraitDef, TypeDef, VariantDef, Visibility,
    World,
};

/// A stub with more methods than this is no longer small.
const MOST_METHODS: usize = 12;

/// Beyond this many methods, a trait is a protocol such as a visitor's, whose calls few would list.
const MOST_METHODS_OF_A_SPY: usize = 8;

/// The list that a spy shares with its test.
pub const CALLS: &str = "self::Calls";

const PREFIXES: [&str; 2] = ["self::Spy", "self::Stub"];

/// What a trait's parameters and associated types may stand for, best first.
const FILLERS: [&str; 5] = ["i32", STRING, "u8", "f64", "std::fmt::Error"];

pub struct Stub {
    ty: Ty,
    fields: Vec<FieldDef>,
    /// The keys of the traits that it derives.
    derives: BTreeSet<Name>,
    impls: Vec<Impl>,
    impl_texts: Vec<String>,
}

/// A stub for each trait that is simple enough, and a fake for each that stores records.
pub fn design(analysis: &Analysis) -> Vec<Stub> {
    let mut taken = BTreeSet::new();
    let all = analysis.world.traits.iter().filter(|(key, _)| !is_built_in(key));
    let mut traits: Vec<(&Name, &TraitDef)> = all.collect();
    traits.sort_by_key(|(key, _)| !is_subject(key));
    let design_one = |(key, def): (&Name, &TraitDef)| {
        taken.insert(last_segment(key).to_owned()).then_some(())?;
        let [spy, plain] = stub_types(key);
        let is_small =
            def.functions.iter().filter(|it| !it.facts.has_body).count() <= MOST_METHODS_OF_A_SPY;
        let design = |ty, kind| Designer::design(analysis, (key, def), ty, kind);
        let spy = is_small.then(|| design(spy, Kind::Spy)).flatten();
        let needs_fake =
            is_subject(key) && !analysis.impls_of(key).any(|it| is_in_memory(&it.owner));
        let fake = Store::of(analysis, def).filter(|_| needs_fake).and_then(|store| {
            design(Ty::plain(&format!("{FAKE}{}", last_segment(key))), Kind::Fake(store))
        });
        Some([fake, spy.filter(Stub::records).or_else(|| design(plain, Kind::Plain))])
    };
    traits.into_iter().filter_map(design_one).flatten().flatten().collect()
}

/// `None` if the trait has no stub.
pub fn stub_type(world: &World, trait_key: &str) -> Option<Ty> {
    stub_types(trait_key).into_iter().find(|ty| world.types.contains_key(ty.key()))
}

/// Whether a path, or a text with marked paths, names a stub.
pub fn names_a_stub(text: &str) -> bool {
    PREFIXES.iter().any(|prefix| text.contains(prefix))
}

fn stub_types(trait_key: &str) -> [Ty; 2] {
    PREFIXES.map(|prefix| Ty::plain(&format!("{prefix}{}", last_segment(trait_key))))
}

impl Stub {
    pub fn install(self, world: &mut World, names: &mut Names) {
        let name = last_segment(self.ty.key()).to_owned();
        let Some(definition) = self.definition(names) else { return };
        let Some(scope) = names.scope_of_text(&definition) else { return };
        names.confine_support(&name, scope);
        let style = if self.fields.is_empty() { Style::Unit } else { Style::Record };
        let (fields, variant_name) = (self.fields, name.as_str().into());
        let variant = VariantDef {
            name: variant_name,
            style,
            fields,
            open: false,
            hidden: false,
            deprecated: false,
        };
        world.types.insert(
            self.ty.key().into(),
            TypeDef { variants: vec![variant], ..TypeDef::default() },
        );
        world.supports.insert(name, definition);
        world.makers.extend(self.ty.key().starts_with(FAKE).then(|| Function {
            name: "default".into(),
            generics: Generics::default(),
            inputs: Vec::new(),
            output: self.ty.clone(),
            visibility: Visibility::Public,
            facts: Default::default(),
            template: Some(Template::new("?Self::default()")),
        }));
        for key in &self.derives {
            let params = world.traits.get(key).map_or(0, |def| def.generics.params.len());
            world.impls.push(plain_impl(&self.ty, Ty::bound(key, vec![self.ty.clone(); params])));
        }
        world.impls.extend(self.impls);
    }

    fn records(&self) -> bool {
        self.fields.iter().any(|field| field.ty.key() == CALLS)
    }

    fn definition(&self, names: &Names) -> Option<String> {
        let name = last_segment(self.ty.key());
        let field = |field: &FieldDef| {
            Some(format!("{}: {}", escape(&field.name), spell(names, &field.ty)?))
        };
        let body = match self.fields.iter().map(field).collect::<Option<Vec<_>>>()? {
            fields if fields.is_empty() => ";".to_owned(),
            fields => format!(" {{ {} }}", fields.join(", ")),
        };
        let derives = |short: &&str| self.derives.iter().any(|key| last_segment(key) == *short);
        let derives = STRUCTURAL.into_iter().filter(derives).collect::<Vec<_>>().join(", ");
        let text = format!(
            "#[derive({derives})]\nstruct {name}{body}\n\n{}",
            self.impl_texts.join("\n\n")
        );
        Some(text.replace(&format!("«{}»", self.ty.key()), name))
    }
}

struct Designer<'a> {
    analysis: &'a Analysis,
    stub: Stub,
    kind: Kind<'a>,
}

enum Kind<'a> {
    Plain,
    Spy,
    Fake(Store<'a>),
}

impl<'a> Designer<'a> {
    fn design(
        analysis: &'a Analysis,
        (key, def): (&Name, &TraitDef),
        ty: Ty,
        kind: Kind<'a>,
    ) -> Option<Stub> {
        let (fields, derives, impls, impl_texts) = Default::default();
        let mut stub = Stub { ty: ty.clone(), fields, derives, impls, impl_texts };
        if let Kind::Fake(store) = &kind {
            let ty =
                Ty::named("std::sync::Mutex", vec![Ty::named(VEC, vec![store.record.clone()])]);
            stub.fields.push(FieldDef { name: ROWS.into(), ty, visibility: Visibility::Public });
            stub.derives.insert(DEFAULT.into());
        }
        let mut designer = Designer { analysis, stub, kind };
        let fill = |param: &super::world::Parameter| match &param.default {
            Some(default) => Some(default.substitute(&[("Self".into(), ty.clone())])),
            None if param.constant.is_some() => {
                let values = param.constant.as_ref().map(super::candidates::usual_constants)?;
                Some(Ty::leaf(Head::Const(values[0].into())))
            }
            None => designer.filler(&Vec::from_iter(def.generics.bounds_on(&param.name).cloned())),
        };
        let args = def.generics.params.iter().map(fill).collect::<Option<_>>()?;
        designer.implement(&Ty::bound(key, args))?;
        designer.finish()
    }

    fn finish(mut self) -> Option<Stub> {
        self.stub.fields.sort_by_key(|field| field.ty.key() == CALLS);
        let names = BTreeSet::from_iter(self.stub.fields.iter().map(|field| &field.name));
        (names.len() == self.stub.fields.len()).then_some(())?;
        let fits = |key: &str| {
            self.stub.fields.iter().all(|it| self.analysis.implements(&it.ty.erased(), key))
        };
        let usual =
            [CLONE, DEBUG].into_iter().filter(|key| fits(key)).map(Name::from).collect::<Vec<_>>();
        self.stub.derives.iter().all(|key| fits(key)).then_some(())?;
        self.stub.derives.extend(usual);
        Some(self.stub)
    }

    fn implement(&mut self, bound: &Ty) -> Option<()> {
        let Analysis { world, names, .. } = self.analysis;
        let is_done = self.stub.impls.iter().any(|it| it.of_trait.as_ref() == Some(bound));
        if is_done || self.analysis.holds(&self.stub.ty, bound) {
            return Some(());
        }
        if is_built_in(bound.key()) {
            return self.implement_std(bound);
        }
        let def = world.traits.get(bound.key())?;
        let required: Vec<&Function> =
            def.functions.iter().filter(|it| !it.facts.has_body).collect();
        if def.is_unsafe
            || required.len() > MOST_METHODS
            || world.with_lifetime.contains(bound.key())
        {
            return None;
        }
        let mut block = plain_impl(&self.stub.ty, bound.clone());
        let mut members = Vec::new();
        for (name, bounds) in &def.associated {
            let ty = bound.bound_to(name).cloned().or_else(|| self.filler(bounds))?;
            members.push(format!("type {name} = {};", names.spell(&ty)?));
            block.associated.push((name.clone(), ty));
        }
        let mut arguments = def.generics.bind(bound.trait_args());
        arguments.push(("Self".into(), self.stub.ty.clone()));
        let concrete = |ty: &Ty| {
            ty.substitute(&arguments).rewrite(&mut |part| match &part.head {
                Head::Projection(name) => lookup(&block.associated, name).cloned(),
                _ => None,
            })
        };
        let mut attribute = String::new();
        for method in required {
            if let Some(written) = async_trait::as_written(method) {
                attribute = written.attribute(names)?;
            }
            members.push(self.method(&async_trait::awaited_or_plain(method), &concrete)?);
        }
        self.add_impl(block, &attribute, &members.join("\n\n"))?;
        world
            .supertraits(&self.stub.ty, bound)
            .iter()
            .try_for_each(|it| self.implement(&it.erased()))
    }

    fn implement_std(&mut self, bound: &Ty) -> Option<()> {
        let implied: &[&str] = match last_segment(bound.key()) {
            "Copy" => &[CLONE],
            "Eq" | "PartialOrd" => &[super::ty::PARTIAL_EQ],
            "Ord" => &[super::ty::PARTIAL_EQ, "std::cmp::Eq", "std::cmp::PartialOrd"],
            "Sized" | "Send" | "Sync" | "Unpin" | "Any" => return Some(()),
            "Display" => {
                let method =
                    "fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result";
                let members = format!("{method} {{ formatter.write_str(\"stub\") }}");
                return self.add_impl(plain_impl(&self.stub.ty, bound.clone()), "", &members);
            }
            "Error" => {
                self.implement(&Ty::bound(DISPLAY, Vec::new()))?;
                self.add_impl(plain_impl(&self.stub.ty, bound.clone()), "", "")?;
                self.stub.derives.insert(DEBUG.into());
                return Some(());
            }
            name if STRUCTURAL.contains(&name) => &[],
            _ => return None,
        };
        self.stub.derives.extend(implied.iter().copied().chain([bound.key()]).map(Name::from));
        Some(())
    }

    fn add_impl(&mut self, block: Impl, attribute: &str, members: &str) -> Option<()> {
        let bound = block.of_trait.as_ref()?;
        let bound =
            self.analysis.names.spell(&Ty::bound(bound.key(), bound.trait_args().to_vec()))?;
        let name = last_segment(self.stub.ty.key());
        self.stub.impl_texts.push(format!("{attribute}impl {bound} for {name} {{\n{members}\n}}"));
        self.stub.impls.push(block);
        Some(())
    }

    fn filler(&self, bounds: &[Ty]) -> Option<Ty> {
        let fits = |ty: &Ty| {
            bounds.iter().all(|it| !it.is_generic() && self.analysis.holds(ty, &it.erased()))
        };
        FILLERS.into_iter().map(Ty::plain).find(fits)
    }

    fn method(&mut self, method: &Function, concrete: &impl Fn(&Ty) -> Ty) -> Option<String> {
        let names = &self.analysis.names;
        if method.facts.is_constant || method.facts.is_unsafe {
            return None;
        }
        let shown = self.shown_arguments(method, concrete);
        let input = |(name, ty): &(Name, Ty)| match (&**name, &ty.head) {
            ("self", Head::Shared) => Some("&self".to_owned()),
            ("self", Head::Exclusive) => Some("&mut self".to_owned()),
            ("self", Head::Param(_)) => Some("self".to_owned()),
            ("self", _) => Some(format!("self: {}", spell(names, &concrete(ty))?)),
            _ if shown.contains(name) || matches!(self.kind, Kind::Fake(_)) => {
                Some(format!("{}: {}", escape(name), spell(names, &concrete(ty))?))
            }
            _ => Some(format!("_: {}", spell(names, &concrete(ty))?)),
        };
        let inputs = method.inputs.iter().map(input).collect::<Option<Vec<_>>>()?.join(", ");
        // An impl may ask less of a parameter than its trait does.
        let param = |param: &super::world::Parameter| {
            let is_moved = |ty: &Ty| ty.referent().is_none() && ty.mentions(&param.name);
            let is_moved = method.inputs.iter().any(|(_, ty)| is_moved(ty));
            format!("{}{}", param.name, if is_moved { "" } else { ": ?Sized" })
        };
        let params = match method.generics.params.iter().map(param).collect::<Vec<_>>() {
            params if params.is_empty() => String::new(),
            params => format!("<{}>", params.join(", ")),
        };
        let output = concrete(&method.output);
        let arrow = if output.is_unit() {
            String::new()
        } else {
            format!(" -> {}", spell(names, &output)?)
        };
        let body = match &self.kind {
            Kind::Fake(store) => store.body(method)?,
            _ => self.record(method, &shown, &output) + &self.answer(method, &output)?,
        };
        let qualifier = if method.facts.is_async { "async " } else { "" };
        Some(format!(
            "{qualifier}fn {}{params}({inputs}){arrow} {{ {body} }}",
            escape(&method.name)
        ))
    }

    /// The parameters whose Debug text is steady: plain data, and the subject's own types.
    fn shown_arguments(&self, method: &Function, concrete: &impl Fn(&Ty) -> Ty) -> Vec<Name> {
        let is_shown = |(name, ty): &&(Name, Ty)| {
            let ty = concrete(ty);
            let is_foreign = |part: &Ty| {
                !matches!(part.head, Head::Shared | Head::Slice | Head::Tuple)
                    && !["str", OPTION, VEC].contains(&part.key())
                    && !is_subject(part.key())
                    && !is_literal(part)
            };
            **name != *"self"
                && name.starts_with(char::is_alphabetic)
                && name.chars().all(|c| c.is_alphanumeric() || c == '_')
                && !ty.contains(&|part| part.head == Head::Exclusive || is_foreign(part))
                && self.analysis.implements(&ty.referent().unwrap_or(&ty).erased(), DEBUG)
        };
        let inputs = method
            .inputs
            .iter()
            .filter(|_| matches!(self.kind, Kind::Spy) && method.has_receiver());
        inputs.filter(is_shown).map(|(name, _)| name.clone()).collect()
    }

    /// The statement that lists a call, unless that only asks a question without arguments.
    fn record(&mut self, method: &Function, shown: &[Name], output: &Ty) -> String {
        let is_command = output.is_unit() || output.key() == RESULT && output.args[0].is_unit();
        if !matches!(self.kind, Kind::Spy)
            || !method.has_receiver()
            || shown.is_empty() && !is_command
        {
            return String::new();
        }
        if !self.stub.records() {
            let (name, ty) = ("calls".into(), Ty::plain(CALLS));
            self.stub.fields.push(FieldDef { name, ty, visibility: Visibility::Public });
        }
        let arguments = Vec::from_iter(shown.iter().map(|name| format!("&{}", escape(name))));
        format!("self.calls.add({:?}, &[{}]);", method.name, arguments.join(", "))
    }

    /// The body of a method. It adds the field that the body reads.
    fn answer(&mut self, method: &Function, output: &Ty) -> Option<String> {
        if output.is_unit() {
            return Some(String::new());
        }
        let is_own = output.contains(&|part| *part == self.stub.ty);
        if !method.has_receiver() || is_own || output.is_generic() {
            let has_default =
                output.key() == OPTION || self.analysis.implements(&output.erased(), DEFAULT);
            let is_copy = method.has_receiver() && *output == self.stub.ty;
            return is_copy
                .then_some("self.clone()")
                .or(has_default.then_some("Default::default()"))
                .map(String::from);
        }
        let field = format!("self.{}", escape(&method.name));
        let (ty, body) = match (output.referent(), &output.args[..]) {
            (Some(target), _) if !output.lifetimes.contains(&STATIC.into()) => {
                let owned = match target.head {
                    Head::Slice => Ty::named(VEC, target.args.clone()),
                    _ if target.key() == "str" => Ty::plain(STRING),
                    _ => target.clone(),
                };
                (
                    owned,
                    format!("&{}{field}", if output.head == Head::Shared { "" } else { "mut " }),
                )
            }
            (_, [value, error]) if output.key() == RESULT && self.copy_of(output, "").is_none() => {
                let ty = Ty::named(OPTION, vec![value.clone()]);
                let body = format!("{}.{}", self.copy_of(&ty, &field)?, self.failure(error)?);
                (ty, body)
            }
            _ => (output.clone(), self.copy_of(output, &field)?),
        };
        let is_lasting = |part: &Ty| part.lifetimes.iter().all(|name| &**name == STATIC);
        let is_storable = !ty.is_unsized() && !ty.contains(&|part| !is_lasting(part));
        let name = method.name.clone();
        is_storable.then(|| {
            self.stub.fields.push(FieldDef { name, ty, visibility: Visibility::Public })
        })?;
        Some(body)
    }

    fn copy_of(&self, ty: &Ty, place: &str) -> Option<String> {
        let ty = ty.erased();
        match self.analysis.implements(&ty, COPY) {
            true => Some(place.to_owned()),
            false => self.analysis.implements(&ty, CLONE).then(|| format!("{place}.clone()")),
        }
    }

    /// Turns `None` into an error of a type that cannot be cloned.
    fn failure(&self, error: &Ty) -> Option<String> {
        let Analysis { world, names, .. } = self.analysis;
        match error.key() {
            "std::io::Error" => Some("ok_or_else(|| std::io::ErrorKind::Other.into())".to_owned()),
            BOX => Some("ok_or_else(|| \"stub\".into())".to_owned()),
            key => {
                let def =
                    world.types.get(key).filter(|_| names.can_name_key(key, Reach::Inside))?;
                let cause = |variant: &VariantDef| match (variant.style, &variant.fields[..]) {
                    _ if variant.hidden || variant.open => None,
                    (Style::Unit, _) => Some(""),
                    (Style::Tuple, [only]) if def.is_enum && only.ty.key() == STRING => {
                        Some("(\"stub\".into())")
                    }
                    (Style::Tuple, [only]) if def.is_enum && only.ty.key() == "std::io::Error" => {
                        Some("(std::io::ErrorKind::Other.into())")
                    }
                    _ => None,
                };
                let causes = def.variants.iter().filter_map(|it| Some((it, cause(it)?)));
                let (plain, cause) = causes.min_by_key(|it| it.1.len())?;
                let variant =
                    if def.is_enum { format!("::{}", escape(&plain.name)) } else { String::new() };
                let method = if cause.is_empty() { "ok_or(" } else { "ok_or_else(|| " };
                Some(format!("{method}{}{variant}{cause})", names.mark(key)?))
            }
        }
    }
}

/// A type as it stands in an item, where parameters and `'static` are written out.
fn spell(names: &Names, ty: &Ty) -> Option<String> {
    let verbatim = |text: String| Ty::leaf(Head::Const(text.into()));
    names.spell(&ty.rewrite(&mut |part| match &part.head {
        Head::Param(name) => Some(verbatim(name.to_string())),
        Head::Shared if part.lifetimes.contains(&STATIC.into()) => {
            Some(verbatim(format!("&'static {}", spell(names, &part.args[0])?)))
        }
        _ => None,
    }))
}

pub fn plain_impl(owner: &Ty, bound: Ty) -> Impl {
    Impl {
        generics: Generics::default(),
        of_trait: Some(bound),
        owner: owner.clone(),
        associated: Vec::new(),
        functions: Vec::new(),
        derived: false,
        in_subject: false,
    }
}
