//! Says what the nodes mean into which the tool's `TestReader` has parsed a test.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Deserialize;
use serde_json::json;
use testwright_model::{Api, Float, FunctionId, TypeId, Value};
use testwright_suite::{Grammar, Node, Parsed, Script, Template, Written};

use crate::Error;
use crate::catalog::{Catalog, Form, Kind, Type};
use crate::module::Module;

struct JavaGrammar<'a> {
    catalog: &'a Catalog,
    api: &'a Api,
}

pub fn parse<'a>(
    module: &Module,
    catalog: &'a Catalog,
    api: &'a Api,
    tests: &[Written],
) -> Result<Vec<Option<Parsed<'a>>>, Error> {
    #[derive(Deserialize)]
    struct Test {
        script: Script,
        fixtures: BTreeMap<String, Script>,
    }
    #[derive(Deserialize)]
    struct Response {
        tests: Vec<Option<Test>>,
        templates: Vec<Node>,
    }
    let members = |test: &Written| {
        let supports = test.supports.iter().map(|it| &*it.source);
        Vec::from_iter([test.source()].into_iter().chain(supports).filter(|_| test.part.is_test()))
            .join("\n")
    };
    let all = api.usable_functions().flat_map(|(id, _)| {
        let texts = [&catalog[id].template].into_iter().chain(&catalog[id].when_empty);
        texts.map(move |text| (id, text))
    });
    let (functions, texts): (Vec<FunctionId>, Vec<&String>) = all.unzip();
    let request = json!({ "tests": Vec::from_iter(tests.iter().map(members)), "templates": texts });
    let Response { tests, templates } = module.ask("parse", request)?;
    let templates: Rc<[Template]> =
        functions.into_iter().zip(templates).flat_map(|it| spellings(catalog, it)).collect();
    let grammar = Rc::new(JavaGrammar { catalog, api });
    let parsed = |Test { script, fixtures }| Parsed {
        grammar: grammar.clone(),
        templates: Rc::clone(&templates),
        script,
        fixtures: fixtures
            .into_iter()
            .map(|(name, body)| (Node::leaf(name + "()"), body))
            .collect(),
    };
    Ok(tests.into_iter().map(|test| test.map(parsed)).collect())
}

/// The last argument may be spread or not.
fn spellings(catalog: &Catalog, (function, node): (FunctionId, Node)) -> Vec<Template> {
    let own = &catalog[function];
    let mut nodes = vec![node.clone()];
    if own.params.last().is_some_and(|it| it.spreads) {
        let mut spread = node;
        // The template for no elements has no hole, and so gets one that takes none.
        let hole =
            spread.children.pop_if(|it| it.head.starts_with('$')).unwrap_or(Node::leaf("$0"));
        spread.children.push(Node::new(Node::SPREAD, vec![hole]));
        nodes.insert(0, spread);
    }
    nodes
        .into_iter()
        .map(|node| Template { function, node, is_lazy: own.form != Form::Call })
        .collect()
}

impl Grammar for JavaGrammar<'_> {
    fn api(&self) -> &Api {
        self.api
    }

    fn literal(&self, ty: TypeId, node: &Node, _: bool) -> Option<Value> {
        let ty = self.catalog.types.get(ty.index())?;
        match (ty.kind, &*node.head, &node.children[..]) {
            (Kind::Chars, ".toCharArray()", [text]) => Some(Value::Text(text_of(text)?.to_owned())),
            (Kind::Bytes, ".getBytes()", [text, _]) => Some(Value::Bytes(text_of(text)?.into())),
            (Kind::Bytes, "new[]", _) => Some(Value::Bytes(Vec::new())),
            (Kind::Array, "new[]", _) => Some(Value::List(Vec::new())),
            (Kind::Bytes | Kind::Array, Node::LIST, parts) => self.array(ty, parts),
            (Kind::Enum, head, owner) => {
                let is_own =
                    |it: &Node| ty.name.rsplit('.').next() == Some(it.head.trim_start_matches('.'));
                let name = head
                    .strip_prefix("cell:")
                    .or(head.strip_prefix('.').filter(|_| owner.iter().all(is_own)))?;
                Some(Value::Variant(
                    ty.constants.iter().position(|it| it == name)? as u32,
                    Vec::new(),
                ))
            }
            (_, head, [class]) => constant(ty, &class.head, head.strip_prefix('.')?),
            (_, head, _) => scalar(ty, head.split_once(':')?),
        }
    }

    fn null(&self) -> Option<&str> {
        Some("null")
    }
}

impl JavaGrammar<'_> {
    /// Within its braces a small number has no cast.
    fn array(&self, ty: &Type, parts: &[Node]) -> Option<Value> {
        let element = &self.catalog[ty.element];
        let value = |part: &Node| {
            let number = part.head.strip_prefix("Integer:").filter(|_| element.bits < 32);
            number.map_or_else(
                || self.literal(ty.element, part, false),
                |it| scalar(element, ("cell", it)),
            )
        };
        let values: Vec<Value> = parts.iter().map(value).collect::<Option<_>>()?;
        let byte = |value: &Value| if let Value::Signed(byte) = value { *byte as u8 } else { 0 };
        Some(if ty.kind == Kind::Bytes {
            Value::Bytes(values.iter().map(byte).collect())
        } else {
            Value::List(values)
        })
    }
}

fn text_of(node: &Node) -> Option<&str> {
    node.head.strip_prefix("String:").or(node.head.strip_prefix("cell:"))
}

/// The class of a literal has to be that of the type, as it is in every call that we print.
fn scalar(ty: &Type, (class, text): (&str, &str)) -> Option<Value> {
    (class == "cell" || class.eq_ignore_ascii_case(box_of(ty)?)).then_some(())?;
    Some(match ty.kind {
        Kind::Bool => Value::Bool(text.parse().ok()?),
        Kind::Int => Value::Signed(
            text.parse().ok().filter(|it: &i128| matches!(it >> (ty.bits - 1), 0 | -1))?,
        ),
        Kind::Float if ty.bits == 32 => Value::Float(Float::new(text.parse::<f32>().ok()?.into())),
        Kind::Float => Value::Float(Float::new(text.parse().ok()?)),
        Kind::Char if class == "cell" => Value::Char(text.parse().ok()?),
        Kind::Char => Value::Char(char::from_u32(text.parse().ok()?)?),
        Kind::Text => Value::Text(text.to_owned()),
        _ => return None,
    })
}

fn constant(ty: &Type, class: &str, name: &str) -> Option<Value> {
    (box_of(ty)? == class).then_some(())?;
    Some(match (ty.kind, name) {
        (Kind::Int, "MAX_VALUE") => Value::Signed((1 << (ty.bits - 1)) - 1),
        (Kind::Int, "MIN_VALUE") => Value::Signed(-1 << (ty.bits - 1)),
        (Kind::Float, "NaN") => Value::Float(Float::new(f64::NAN)),
        (Kind::Float, "POSITIVE_INFINITY") => Value::Float(Float::new(f64::INFINITY)),
        (Kind::Float, "NEGATIVE_INFINITY") => Value::Float(Float::new(f64::NEG_INFINITY)),
        _ => return None,
    })
}

fn box_of(ty: &Type) -> Option<&'static str> {
    Some(match (ty.kind, ty.bits) {
        (Kind::Bool, _) => "Boolean",
        (Kind::Char, _) => "Character",
        (Kind::Text, _) => "String",
        (Kind::Int, 8) => "Byte",
        (Kind::Int, 16) => "Short",
        (Kind::Int, 32) => "Integer",
        (Kind::Int, _) => "Long",
        (Kind::Float, 32) => "Float",
        (Kind::Float, _) => "Double",
        _ => return None,
    })
}
