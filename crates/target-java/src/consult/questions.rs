//! What a language model is told of the types, and of the calls whose arguments it is to write.

use std::collections::BTreeSet;

use heck::ToLowerCamelCase;
use testwright_model::consult::{Briefing, Sheet};
use testwright_model::{FunctionId, TypeId};

use crate::catalog::{Catalog, Function, Type};
use crate::module::Module;
use crate::render::is_reserved;

/// So many makers of a type are shown, and the first few of those with their source.
const MOST_MAKERS: usize = 10;
const MOST_SOURCES: usize = 3;
const MOST_LINES: usize = 40;

/// Something that an answer must make.
pub struct Wanted {
    /// Of its variable. Empty for the answer's last value.
    pub name: String,
    pub ty: TypeId,
}

/// Each type has the sheet at its own position.
pub fn brief(module: &Module, catalog: &Catalog) -> Briefing {
    let jars = module.listing.class_path.iter().filter_map(|it| it.file_stem()?.to_str());
    let rules = format!(
        "Write plain statements of Java {}, as inside a test; do not write the method. You may use \
         the project's public classes, its dependencies ({}) and the parts of the JDK that only \
         compute. Exceptions are checked for you, and no value that is asked for may be null. Not \
         allowed: `var`, definitions of classes, `if`, `switch`, `try`, `throw`, `while`, \
         assignments to static fields, unordered `Set.of` and `Map.of`, chance, reflection, and any use of files, the environment, the \
         clock, threads, the network or processes.",
        module.release,
        Vec::from_iter(jars.take(30)).join(", "),
    );
    let sheets = (0..).map(TypeId).zip(&catalog.types).map(|it| sheet(module, catalog, it));
    Briefing { language: "java".to_owned(), rules, sheets: sheets.collect() }
}

/// The declarations that an answer has to complete, and the call that follows them.
pub fn describe_call(catalog: &Catalog, id: FunctionId) -> Option<String> {
    let (function, wanted) = (&catalog[id], arguments(catalog, id));
    let is_plain = !function.is_router && !function.role.is_some_and(|it| it.is_a_check());
    let blanks = wanted.iter().map(|it| format!("{} {} = ...;\n", catalog[it.ty].name, it.name));
    let call = filled(function, |at| wanted[at].name.clone());
    (is_plain && !wanted.is_empty())
        .then(|| format!("{}// Then testwright calls: {call}", String::from_iter(blanks)))
}

pub fn arguments(catalog: &Catalog, id: FunctionId) -> Vec<Wanted> {
    let mut taken = BTreeSet::new();
    let wanted = catalog[id].params.iter().map(|param| {
        let names = [param.name.clone(), catalog[param.ty].noun.to_lower_camel_case()];
        let mut names = names.into_iter().chain((1..).map(|number| format!("value{number}")));
        let is_free = |it: &String| {
            !["", "self"].contains(&&**it) && !is_reserved(it) && taken.insert(it.clone())
        };
        Wanted { name: names.find(is_free).unwrap_or_default(), ty: param.ty }
    });
    wanted.collect()
}

fn sheet(module: &Module, catalog: &Catalog, (id, ty): (TypeId, &Type)) -> Sheet {
    let gives_it = |it: &&Function| {
        (it.value == id || catalog[it.value].supertypes.contains(&id))
            && it.params.iter().all(|param| param.ty != id)
            && it.role.is_none()
            && !ty.is_literal
    };
    let makers = Vec::from_iter(catalog.functions.iter().filter(gives_it).take(MOST_MAKERS));
    let shown = |(at, maker): (usize, &&Function)| {
        let call = filled(maker, |at| format!("/* {} */", catalog[maker.params[at].ty].name));
        let item = maker.item.filter(|_| at < MOST_SOURCES).map(|it| &catalog.items[it]);
        let lines = item.into_iter().flat_map(|it| {
            let all = module.sources.get(&it.file).map_or("", String::as_str).lines();
            all.take(it.end_line as usize).skip(it.line as usize - 1).take(MOST_LINES)
        });
        format!("// {call}\n{}", String::from_iter(lines.map(|line| format!("{line}\n"))))
    };
    let needs = makers.iter().flat_map(|it| &it.params).filter(|it| !catalog[it.ty].is_literal);
    let class = ty.name.split(['<', '.', '[']).next().unwrap_or_default();
    Sheet {
        name: ty.name.clone(),
        ty: Some(id),
        source: makers.iter().enumerate().map(shown).collect(),
        description: format!("It is a `{}`.", catalog.imports.get(class).unwrap_or(&ty.name)),
        needs: Vec::from_iter(BTreeSet::from_iter(needs.map(|it| it.ty.index()))),
    }
}

/// The later holes come first, since `$1` starts as `$10` does.
fn filled(function: &Function, argument: impl Fn(usize) -> String) -> String {
    let fill = |text: String, at: usize| text.replace(&format!("${at}"), &argument(at));
    (0..function.params.len()).rev().fold(function.template.clone(), fill)
}
