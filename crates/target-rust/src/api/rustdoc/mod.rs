//! Converts rustdoc's JSON into our definitions. No other module knows rustdoc's types.

mod format;
mod keys;
mod types;

use std::collections::BTreeSet;
use std::path::Path;

use rustdoc_types as doc;
use testwright_model::Span;

pub use self::keys::importable_in_std;
use super::ty::{ELIDED, Head, Name, Ty};
use super::world::{
    Alias, Entry, Facts, FieldDef, Function, Generics, Impl, Module, Style, TraitDef, TypeDef,
    VariantDef, Visibility, World,
};
use crate::project::TestCode;

/// Adds one crate to `world`. Its keys start with `name`, which is `crate` for the subject.
pub fn add_crate(
    world: &mut World,
    json: &[u8],
    name: &str,
    locate: &dyn Fn(&Path) -> String,
    test_code: &TestCode,
) -> Result<(), String> {
    let json = format::parse(json)?;
    let mut items: Vec<&doc::Item> = json.index.values().filter(|i| i.crate_id == 0).collect();
    items.sort_by_key(|item| (item.span.as_ref().map(|at| (&at.filename, at.begin)), item.id));
    let const_params = BTreeSet::new();
    let mut converter = Converter { json: &json, name, locate, test_code, world, const_params };
    items.into_iter().for_each(|item| converter.add_item(item));
    Ok(())
}

struct Converter<'a> {
    json: &'a doc::Crate,
    name: &'a str,
    locate: &'a dyn Fn(&Path) -> String,
    test_code: &'a TestCode,
    world: &'a mut World,
    /// rustdoc gives a constant argument as text, in which only these names are parameters.
    const_params: BTreeSet<String>,
}

impl<'a> Converter<'a> {
    fn add_item(&mut self, item: &'a doc::Item) {
        let key = self.key(item.id);
        if self.test_code.is_own_to_tests(&self.span(item)) {
            return;
        }
        if self.name == "crate" {
            self.count_imports(item.docs.as_deref().unwrap_or_default());
        }
        match &item.inner {
            doc::ItemEnum::Module(module) => self.add_module(key, item, module),
            doc::ItemEnum::Struct(def) => self.add_struct(key, item, def),
            doc::ItemEnum::Enum(def) => self.add_enum(key, item, def),
            doc::ItemEnum::Trait(def) => self.add_trait(key, def),
            doc::ItemEnum::Impl(block) => self.add_impl(item, block),
            doc::ItemEnum::TypeAlias(alias) => {
                let params = self.generics(&alias.generics).params;
                let ty = self.ty(&alias.type_);
                self.world.aliases.insert(key, Alias { span: self.span(item), params, ty });
            }
            _ => {}
        }
    }

    fn count_imports(&mut self, docs: &str) {
        let lines = docs
            .lines()
            .filter_map(|line| line.trim_start_matches(['#', ' ']).strip_prefix("use "));
        for name in lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_')) {
            *self.world.example_imports.entry(name.to_owned()).or_default() += 1;
        }
    }

    fn add_module(&mut self, key: Name, item: &doc::Item, module: &doc::Module) {
        let mut entries = Vec::new();
        for child in self.items(&module.items) {
            let (name, target) = match &child.inner {
                doc::ItemEnum::Use(doc::Use { id: Some(id), name, is_glob, .. }) => {
                    ((!is_glob).then(|| name.as_str().into()), self.key(*id))
                }
                doc::ItemEnum::Use(_) | doc::ItemEnum::Macro(_) | doc::ItemEnum::Impl(_) => {
                    continue;
                }
                doc::ItemEnum::ExternCrate { name, rename } => {
                    (Some(rename.as_ref().unwrap_or(name).as_str().into()), name.as_str().into())
                }
                _ => (Some(name_of(child)), self.key(child.id)),
            };
            // A dependency's private modules are left out, though what they define may be exported.
            let defined = match &child.inner {
                doc::ItemEnum::Use(doc::Use { id: Some(id), .. }) if self.name != "crate" => {
                    self.json.index.get(id).filter(|item| item.crate_id == 0)
                }
                _ => Some(child),
            };
            if let Some(function) = defined.and_then(|item| self.function(item)) {
                self.world.values.insert(target.clone(), function);
            }
            entries.push(Entry { name, target, visibility: self.visibility(child) });
        }
        self.world.modules.insert(key, Module { entries, file: self.span(item).file });
    }

    fn add_struct(&mut self, key: Name, item: &doc::Item, def: &doc::Struct) {
        let generics = self.type_generics(&key, &def.generics);
        let variant = match &def.kind {
            doc::StructKind::Unit => self.variant(item, Style::Unit, &[], false),
            doc::StructKind::Tuple(fields) => self.tuple_variant(item, fields),
            doc::StructKind::Plain { fields, has_stripped_fields } => {
                self.variant(item, Style::Record, fields, *has_stripped_fields)
            }
        };
        let variants = vec![VariantDef { hidden: false, ..variant }];
        self.world.types.insert(key, type_def(item, generics, variants));
    }

    fn add_enum(&mut self, key: Name, item: &doc::Item, def: &doc::Enum) {
        let generics = self.type_generics(&key, &def.generics);
        let mut variants = Vec::new();
        for child in self.items(&def.variants) {
            let doc::ItemEnum::Variant(variant) = &child.inner else { continue };
            variants.push(match &variant.kind {
                doc::VariantKind::Plain => self.variant(child, Style::Unit, &[], false),
                doc::VariantKind::Tuple(fields) => self.tuple_variant(child, fields),
                doc::VariantKind::Struct { fields, has_stripped_fields } => {
                    self.variant(child, Style::Record, fields, *has_stripped_fields)
                }
            });
        }
        self.world.types.insert(key, type_def(item, generics, variants));
    }

    fn type_generics(&mut self, key: &Name, generics: &doc::Generics) -> Generics {
        if generics.params.iter().any(|param| param.name.starts_with('\'')) {
            self.world.with_lifetime.insert(key.clone());
        }
        self.generics(generics)
    }

    fn tuple_variant(&mut self, item: &doc::Item, fields: &[Option<doc::Id>]) -> VariantDef {
        let shown: Vec<doc::Id> = fields.iter().map_while(|field| *field).collect();
        self.variant(item, Style::Tuple, &shown, shown.len() < fields.len())
    }

    fn variant(
        &mut self,
        item: &doc::Item,
        style: Style,
        ids: &[doc::Id],
        cut: bool,
    ) -> VariantDef {
        let mut fields = Vec::new();
        for field in self.items(ids) {
            let doc::ItemEnum::StructField(ty) = &field.inner else { continue };
            let visibility = self.visibility(field);
            fields.push(FieldDef { name: name_of(field), ty: self.ty(ty), visibility });
        }
        VariantDef {
            name: name_of(item),
            style,
            fields,
            open: cut || item.attrs.contains(&doc::Attribute::NonExhaustive),
            hidden: is_hidden(item),
            deprecated: item.deprecation.is_some(),
        }
    }

    fn add_trait(&mut self, key: Name, def: &doc::Trait) {
        let mut generics = self.type_generics(&key, &def.generics);
        self.add_bounds(&Ty::param("Self"), &def.bounds, &mut generics);
        let mut converted = TraitDef { generics, is_unsafe: def.is_unsafe, ..TraitDef::default() };
        for child in self.items(&def.items) {
            if let doc::ItemEnum::AssocType { bounds, .. } = &child.inner {
                converted.associated.push((name_of(child), self.bounds(bounds)));
            }
            converted.functions.extend(self.function(child));
        }
        self.world.traits.insert(key, converted);
    }

    fn add_impl(&mut self, item: &doc::Item, block: &doc::Impl) {
        if block.is_synthetic || block.is_negative || block.blanket_impl.is_some() {
            return;
        }
        let generics = self.generics(&block.generics);
        let (mut associated, mut functions) = (Vec::new(), Vec::new());
        for child in self.items(&block.items) {
            if let doc::ItemEnum::AssocType { type_: Some(ty), .. } = &child.inner {
                associated.push((name_of(child), self.ty(ty)));
            }
            functions.extend(self.function(child));
        }
        if is_hidden(item) {
            functions.iter_mut().for_each(|function| function.facts.hidden = true);
        }
        let block = Impl {
            generics,
            of_trait: block.trait_.as_ref().map(|path| name_elided(&self.bound(path))),
            owner: name_elided(&self.ty(&block.for_)),
            associated,
            functions,
            derived: item.attrs.contains(&doc::Attribute::AutomaticallyDerived),
            in_subject: self.name == "crate",
        };
        self.world.impls.push(block);
    }

    fn function(&mut self, item: &doc::Item) -> Option<Function> {
        let mut facts = Facts {
            span: self.span(item),
            hidden: is_hidden(item),
            deprecated: item.deprecation.is_some(),
            documents_panic: item.docs.as_deref().is_some_and(documents_panic),
            must_use: is_must_use(item),
            is_for_tests: self.test_code.holds(&self.span(item)),
            ..Facts::default()
        };
        let (generics, inputs, output) = match &item.inner {
            doc::ItemEnum::Function(function) => {
                facts.has_body = function.has_body;
                facts.is_unsafe = function.header.is_unsafe;
                facts.is_async = function.header.is_async;
                let generics = self.generics(&function.generics);
                let inputs = function.sig.inputs.iter();
                // `#[async_trait]` gives such names to parameters that are patterns.
                let own = |name: &str| if name.starts_with("__arg") { "_" } else { name }.into();
                let inputs = inputs.map(|(name, ty)| (own(name), self.ty(ty))).collect();
                (generics, inputs, self.output(function.sig.output.as_ref()))
            }
            doc::ItemEnum::Constant { type_, .. } | doc::ItemEnum::AssocConst { type_, .. } => {
                facts.is_constant = true;
                (Generics::default(), Vec::new(), self.ty(type_))
            }
            _ => return None,
        };
        let (name, visibility) = (name_of(item), self.visibility(item));
        Some(Function { name, generics, inputs, output, visibility, facts, template: None })
    }

    /// What the documentation hides, or only tests have, is no part of the public API.
    fn visibility(&self, item: &doc::Item) -> Visibility {
        let is_shown = !is_hidden(item) && !self.test_code.holds(&self.span(item));
        match &item.visibility {
            doc::Visibility::Restricted { parent, .. } => Visibility::Within(self.key(*parent)),
            doc::Visibility::Public | doc::Visibility::Default if is_shown => Visibility::Public,
            _ => Visibility::Within(self.name.into()),
        }
    }

    fn span(&self, item: &doc::Item) -> Span {
        item.span.as_ref().map_or_else(Span::default, |span| Span {
            file: (self.locate)(&span.filename),
            line: span.begin.0 as u32,
            column: span.begin.1 as u32,
            end_line: span.end.0 as u32,
            end_column: span.end.1 as u32,
            ordinal: 0,
        })
    }

    fn items(&self, ids: &[doc::Id]) -> Vec<&'a doc::Item> {
        ids.iter().filter_map(|id| self.json.index.get(id)).collect()
    }

    fn key(&self, id: doc::Id) -> Name {
        keys::key_of(self.json, self.name, id)
    }
}

fn name_of(item: &doc::Item) -> Name {
    item.name.as_deref().unwrap_or("_").into()
}

fn type_def(item: &doc::Item, generics: Generics, variants: Vec<VariantDef>) -> TypeDef {
    TypeDef {
        generics,
        is_enum: matches!(item.inner, doc::ItemEnum::Enum(_)),
        variants,
        deprecated: item.deprecation.is_some(),
        must_use: is_must_use(item),
    }
}

fn is_must_use(item: &doc::Item) -> bool {
    item.attrs.iter().any(|attribute| matches!(attribute, doc::Attribute::MustUse { .. }))
}

fn is_hidden(item: &doc::Item) -> bool {
    let hides = |text: &str| text.contains("doc(hidden)");
    item.attrs
        .iter()
        .any(|attribute| matches!(attribute, doc::Attribute::Other(text) if hides(text)))
}

/// A lifetime elided in the head of an impl is a parameter, unlike one elided in a signature.
fn name_elided(ty: &Ty) -> Ty {
    let rename = |name: &Name| if &**name == ELIDED { "'impl".into() } else { name.clone() };
    match ty.head {
        Head::Param(_) => ty.clone(),
        _ => ty.map_lifetimes(&|names| names.iter().map(rename).collect()),
    }
}

/// A `Panics` heading, or a sentence outside the examples that says so without denying it.
fn documents_panic(docs: &str) -> bool {
    let prose = docs.split("```").step_by(2).collect::<String>().to_lowercase();
    prose.split(['.', '#']).any(|sentence| {
        let Some((before, _)) = sentence.split_once("panic") else { return false };
        let denies = |word: &str| {
            matches!(word, "not" | "never" | "no" | "without" | "cannot" | "instead" | "than")
                || word.ends_with("n't")
        };
        !before.split_whitespace().rev().take(3).any(denies) && !before.ends_with("non-")
    })
}

#[cfg(test)]
mod tests {
    use super::documents_panic;

    #[test]
    fn finds_documented_panics_in_prose_only() {
        assert!(documents_panic("Divides.\n\n# Panics\n\nIf `b` is zero."));
        assert!(documents_panic("Makes a date. Panics on an invalid day."));
        assert!(!documents_panic("This never panics."));
        assert!(!documents_panic("Returns `None` instead of panicking."));
        assert!(!documents_panic("Parses.\n```\npanic!()\n```"));
    }
}
