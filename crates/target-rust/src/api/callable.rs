//! One form for all that a test can call, before its type parameters are chosen.

use heck::ToSnakeCase;
use testwright_model::ItemId;

use super::ty::{Head, Name, STATIC, Ty, last_segment};
use super::world::{Facts, Function, Generics, Parameter, Predicate, Template, Visibility};

/// Starts a pretended type, whose values a support gives. That and the way to ask it follow.
pub const GIVEN: &str = "self::Given ";

const FOLDER: &str = "self::TempFolder";

#[derive(Clone)]
pub struct Callable {
    /// Tells it from every other callable, in every build.
    pub key: String,
    pub name: Name,
    pub label: String,
    pub role: Role,
    pub callee: Callee,
    /// Those of the impl and of the function together.
    pub generics: Generics,
    /// The parameters that a turbofish lists.
    pub own_params: Vec<Name>,
    /// What `Self` stands for, or the unit type.
    pub owner: Ty,
    pub of_trait: Option<Ty>,
    pub inputs: Vec<(Name, Ty)>,
    pub output: Ty,
    pub visibility: Visibility,
    pub facts: Facts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Item(ItemId),
    /// A constant, a variant, a struct literal, a derived `Default` or a constructor of std.
    Maker,
    /// A function of a dependency.
    Foreign,
    /// A way to a value that is used only if there is no other.
    LastResort,
    /// It looks at, or into, a value that is there already.
    Observer,
}

#[derive(Clone)]
pub enum Callee {
    /// A free function or constant, by its key.
    Free(Name),
    /// A function or constant of an impl.
    Associated,
    /// A trait's own body for a method, which `Self` must not override.
    Provided,
    Template(Template),
}

impl Callable {
    pub fn new(function: &Function, role: Role, callee: Callee) -> Self {
        let key = match &callee {
            Callee::Free(key) => key.to_string(),
            Callee::Template(template) => format!("{} {}", function.name, template.text),
            Callee::Associated | Callee::Provided => function.name.to_string(),
        };
        let mut callable = Self {
            key,
            name: function.name.clone(),
            label: function.name.to_snake_case(),
            role,
            callee,
            generics: function.generics.clone(),
            own_params: function.generics.params.iter().map(|param| param.name.clone()).collect(),
            owner: Ty::unit(),
            of_trait: None,
            inputs: function.inputs.clone(),
            output: function.output.clone(),
            visibility: function.visibility.clone(),
            facts: function.facts.clone(),
        };
        callable.lift_anonymous_parameters();
        callable.lend_writers();
        callable
    }

    /// A helper that is written as `template`, in which `?Self` is its output.
    pub fn helper(name: &str, template: Template, inputs: Vec<(Name, Ty)>, output: Ty) -> Self {
        let function = Function {
            name: name.into(),
            generics: Generics::default(),
            inputs,
            output: output.clone(),
            visibility: Visibility::Public,
            facts: Facts::default(),
            template: None,
        };
        Self { owner: output, ..Self::new(&function, Role::Maker, Callee::Template(template)) }
    }

    /// Places it in an impl or a trait.
    pub fn owned_by(mut self, owner: &Ty, of_trait: Option<&Ty>, generics: &Generics) -> Self {
        let own_type = [("Self".into(), owner.clone())];
        let mut all = generics.clone();
        all.extend(&self.generics);
        self.generics = all;
        self.of_trait = of_trait.cloned();
        self.change_types(&|ty| ty.substitute(&own_type));
        self.owner = owner.clone();
        self.key = match of_trait {
            Some(bound) => format!("<{owner:#} as {bound:#}>::{}", self.key),
            None => format!("{owner:#}::{}", self.key),
        };
        let chosen = self.template().and_then(|template| template.label.clone());
        let action = chosen.unwrap_or_else(|| self.label.clone());
        let is_plain_method = self.has_receiver() && of_trait.is_none();
        self.label = match short_name(owner).to_snake_case() {
            _ if is_plain_method || matches!(owner.head, Head::Param(_)) => action,
            word if word.is_empty() => action,
            word => format!("{word}_{action}"),
        };
        self
    }

    /// The same call with a temporary file for each text that its name shows to be a path.
    pub fn with_temporary_files(&self) -> Option<Self> {
        let mut changed = self.clone();
        for (name, ty) in &mut changed.inputs {
            let is_path = name
                .split('_')
                .any(|word| matches!(word, "path" | "file" | "filename" | "filepath"));
            if is_path && ty.head == Head::Shared && ty.args[0].key() == "str" {
                *ty = given_by(FOLDER, ".file().to_str().unwrap()");
            }
        }
        (changed.inputs != self.inputs).then_some(changed)
    }

    /// The ways to call it with a temporary folder, or a file in place of one, for each folder that it
    /// takes. There are none if it takes no folder.
    pub fn with_temporary_folders(&self) -> Vec<Self> {
        let with = |place: &str| {
            let mut changed = self.clone();
            for (name, ty) in &mut changed.inputs {
                let is_folder = names_a_folder(name);
                let conversion = match ty.referent().map_or(ty.key(), Ty::key) {
                    "std::path::Path" if ty.head == Head::Shared => Some(""),
                    "std::path::PathBuf" if ty.referent().is_none() => Some(".to_path_buf()"),
                    _ => None,
                };
                if let Some(conversion) = conversion.filter(|_| is_folder) {
                    *ty = given_by(FOLDER, &format!(".{place}(){conversion}"));
                }
            }
            (changed.inputs != self.inputs).then_some(changed)
        };
        ["root", "file"].into_iter().filter_map(with).collect()
    }

    pub fn change_types(&mut self, change: &impl Fn(&Ty) -> Ty) {
        let predicates = self.generics.predicates.iter_mut();
        let in_predicates = predicates.flat_map(|each| [&mut each.ty, &mut each.bound]);
        let inputs = self.inputs.iter_mut().map(|(_, ty)| ty);
        for ty in in_predicates.chain(inputs).chain([&mut self.output]).chain(&mut self.of_trait) {
            *ty = change(ty);
        }
    }

    pub fn has_receiver(&self) -> bool {
        self.inputs.first().is_some_and(|(name, _)| &**name == "self")
    }

    /// The keys of the definitions that a call must name.
    pub fn needed_keys(&self) -> impl Iterator<Item = &str> {
        let free = match &self.callee {
            Callee::Free(key) => Some(&**key),
            _ => None,
        };
        let owner = (!self.has_receiver()).then(|| self.owner.key());
        let keys = free.into_iter().chain(owner).chain(self.of_trait.as_ref().map(Ty::key));
        keys.filter(|key| !key.is_empty())
    }

    pub fn template(&self) -> Option<&Template> {
        match &self.callee {
            Callee::Template(template) => Some(template),
            _ => None,
        }
    }

    pub fn item(&self) -> Option<ItemId> {
        match self.role {
            Role::Item(item) => Some(item),
            _ => None,
        }
    }

    /// Turns each `impl Trait` input, and each pointer to a `dyn Trait`, into a type parameter.
    fn lift_anonymous_parameters(&mut self) {
        let generics = &mut self.generics;
        let mut lift = |bounds: &[Ty]| {
            let name = format!("{}{}", super::ty::ANONYMOUS, generics.params.len());
            generics.params.push(Parameter::new(&name));
            let on = |bound: &Ty| Predicate { ty: Ty::param(&name), bound: bound.clone() };
            generics.predicates.extend(bounds.iter().map(on));
            Ty::param(&name)
        };
        for (name, input) in &mut self.inputs {
            let is_owner = input.is_owned_object();
            let is_object =
                is_owner || input.referent().is_some_and(|target| target.head == Head::Dyn);
            if is_object && &**name != "self" {
                let mut bounds = input.args[0].args.clone();
                bounds.extend(is_owner.then(|| Ty::bound(STATIC, Vec::new())));
                *input = input.map_args(|_| lift(&bounds));
            }
            *input = input.rewrite(&mut |ty| (ty.head == Head::Impl).then(|| lift(&ty.args)));
        }
    }

    /// A writer that is lent rather than given away can be looked at afterwards.
    fn lend_writers(&mut self) {
        let is_writer = |bound: &Ty| matches!(bound.key(), "std::io::Write" | "std::fmt::Write");
        for (_, input) in &mut self.inputs {
            let Head::Param(name) = &input.head else { continue };
            let bounds: Vec<&Ty> = self.generics.bounds_on(name).collect();
            if matches!(bounds[..], [only] if is_writer(only)) && !self.output.mentions(name) {
                *input = Ty::reference(true, "'writer", input.clone());
            }
        }
    }
}

/// The type of what `calls` give on a value of a support.
pub fn given_by(support: &str, calls: &str) -> Ty {
    Ty::plain(&format!("{GIVEN}{support} {calls}"))
}

/// That of a text with the path of a temporary file, or of a folder if the name asks for one.
pub fn temporary_path(name: &str) -> Ty {
    let place = if names_a_folder(name) { "root" } else { "file" };
    given_by(FOLDER, &format!(".{place}().to_str().unwrap()"))
}

fn names_a_folder(name: &str) -> bool {
    name.split('_').any(|it| matches!(it, "dir" | "directory" | "folder" | "root"))
}

/// The name by which people know an impl's type: `Stack` for `&'a Stack<T>`.
pub fn short_name(owner: &Ty) -> String {
    let owner = owner.without_references();
    match &owner.head {
        Head::Named(key) => last_segment(key).to_owned(),
        _ => owner.to_string(),
    }
}
