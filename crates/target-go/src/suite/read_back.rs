//! Says what the nodes mean into which `go/tool/parse.go` has parsed a test.

use std::rc::Rc;

use serde::Deserialize;
use serde_json::json;
use testwright_model::{Api, Float, FunctionId, TypeId, Value};
use testwright_suite::{Grammar, Handed, Node, Parsed, Script, Template, Wrapper, Written};

use crate::Error;
use crate::catalog::{Catalog, Form, Function, Kind, Type};
use crate::package::Package;
use crate::source::unquote;

struct GoGrammar<'a> {
    catalog: &'a Catalog,
    api: &'a Api,
}

pub fn parse<'a>(
    package: &Package,
    catalog: &'a Catalog,
    api: &'a Api,
    tests: &[Written],
) -> Result<Vec<Option<Parsed<'a>>>, Error> {
    #[derive(Deserialize)]
    struct Response {
        functions: Vec<Option<Script>>,
        templates: Vec<Option<Node>>,
    }
    let sources = tests
        .iter()
        .flat_map(|it| [it.source()].into_iter().chain(it.supports.iter().map(|it| &*it.source)));
    let templates = Vec::from_iter(catalog.functions.iter().map(|function| &function.template));
    let request = json!({ "functions": Vec::from_iter(sources), "templates": templates, "settings": [&catalog.restorer, &catalog.unsetter] });
    let Response { functions, mut templates } = package.ask("parse", &request)?;
    let template = |(function, _): (FunctionId, _)| {
        let own = Some(&catalog[function]).filter(|it| it.form != Form::Part)?;
        Some(Template {
            function,
            node: templates[function.index()].take()?,
            is_lazy: own.form.is_timeless() && !own.gives_mock(),
        })
    };
    let templates: Rc<[Template]> = api.usable_functions().filter_map(template).collect();
    let (grammar, mut scripts) = (Rc::new(GoGrammar { catalog, api }), functions.into_iter());
    let parsed = |test: &Written| {
        let (script, mut fixtures) = (scripts.next().flatten(), Vec::new());
        for (support, script) in test.supports.iter().zip(&mut scripts) {
            let calls = [&[&*support.name][..], &[&support.name, "t"]]
                .map(|it| Node::new("()", it.iter().copied().map(Node::leaf).collect()));
            fixtures.extend(calls.into_iter().filter_map(|call| Some((call, script.clone()?))));
        }
        Some(Parsed {
            grammar: grammar.clone(),
            templates: Rc::clone(&templates),
            script: script?,
            fixtures,
        })
    };
    Ok(tests.iter().map(parsed).collect())
}

impl Grammar for GoGrammar<'_> {
    fn api(&self) -> &Api {
        self.api
    }

    fn literal(&self, ty: TypeId, node: &Node, is_exact: bool) -> Option<Value> {
        self.value(self.catalog.types.get(ty.index())?, node, is_exact)
    }

    fn null(&self) -> Option<&str> {
        Some("nil")
    }

    fn peel<'a>(&self, node: &'a Node) -> Option<(Wrapper, &'a Node)> {
        let (name, inner) = conversion(node)?;
        let ty = self.catalog.types.iter().position(|ty| ty.name == name)?;
        Some((Wrapper::Typed(TypeId::new(ty)), inner))
    }

    fn record<'a>(&self, node: &'a Node, wanted: TypeId) -> Vec<(FunctionId, Vec<&'a Node>)> {
        let ("{}", [name, fields @ ..]) = (&*node.head, &node.children[..]) else {
            return Vec::new();
        };
        let is_named = |ty: usize| {
            self.catalog.types[ty].name == name.head || name.head.is_empty() && ty == wanted.index()
        };
        let find = |is_it: &dyn Fn(&Function) -> bool| {
            self.api.usable_functions().map(|it| it.0).find(|id| is_it(&self.catalog[*id]))
        };
        let empty =
            find(&|it| it.form == Form::Composite && it.params.is_empty() && is_named(it.value));
        let setter = |field: &'a Node| {
            let (":", [key, value]) = (&*field.head, &field.children[..]) else { return None };
            Some((
                find(&|it| {
                    it.form == Form::Setter && it.label == key.head && is_named(it.params[0].ty)
                })?,
                vec![value],
            ))
        };
        let steps = [empty.map(|it| (it, Vec::new()))].into_iter().chain(fields.iter().map(setter));
        steps.collect::<Option<_>>().unwrap_or_default()
    }

    fn result(&self, function: FunctionId, position: usize) -> Option<Handed> {
        let own = &self.catalog[function];
        let is_part = |it: &Function| {
            it.form == Form::Part && (it.params[0].ty, it.part) == (own.value, position)
        };
        match own.results.len() {
            count if own.errs && position == count => Some(Handed::Error),
            0 | 1 => Some(Handed::Value),
            _ => self
                .catalog
                .functions
                .iter()
                .position(is_part)
                .map(|at| Handed::Part(FunctionId::new(at))),
        }
    }

    /// A value and a pointer to it have one type here, but differ as the value of an interface.
    fn admits(
        &self,
        (function, at): (FunctionId, usize),
        maker: FunctionId,
        is_address: Option<bool>,
    ) -> bool {
        let (function, maker) = (&self.catalog[function], &self.catalog[maker]);
        let param = self.catalog.taking(&function.params[at], maker.value);
        let is_converted = function.form == Form::Convert || param.ty != function.params[at].ty;
        !is_converted
            || self.catalog.types[param.ty].kind == Kind::Interface
            || param.pointer == is_address.unwrap_or(maker.pointer)
    }
}

impl GoGrammar<'_> {
    fn value(&self, ty: &Type, node: &Node, is_exact: bool) -> Option<Value> {
        if let Some((_, inner)) = conversion(node).filter(|(name, _)| *name == ty.name) {
            return self.value(ty, inner, false);
        }
        let spelled = text(node);
        let elements = match (&*node.head, &node.children[..]) {
            _ if let Some(known) = ty.constants.iter().find(|it| it.name == spelled) => {
                return Some(known.value.clone());
            }
            ("{}", [name, elements @ ..]) if name.head.is_empty() || name.head == ty.name => {
                elements
            }
            (Node::LIST, elements) => elements,
            ("nil", _) if !is_exact && ty.kind != Kind::Map => &[],
            _ => {
                return self
                    .scalar(ty, &spelled)
                    .filter(|(_, usual)| !is_exact || *usual == ty.name)
                    .map(|it| it.0);
            }
        };
        let part = |ty: usize, node: &Node| self.value(&self.catalog.types[ty], node, false);
        let element = |node: &Node| match (ty.kind, node) {
            (Kind::Map, Node { head, children, .. }) if head == ":" => Some(Value::Variant(
                0,
                vec![part(ty.key, &children[0])?, part(ty.elem, &children[1])?],
            )),
            (Kind::Map, _) => None,
            _ => part(ty.elem, node),
        };
        let values = elements.iter().map(element).collect::<Option<Vec<_>>>()?;
        let byte =
            |value| if let Value::Unsigned(byte) = value { u8::try_from(byte).ok() } else { None };
        match ty.kind {
            _ if ty.length.is_some_and(|length| length != values.len()) => None,
            Kind::Bytes => values.into_iter().map(byte).collect::<Option<_>>().map(Value::Bytes),
            Kind::List | Kind::Map => Some(Value::List(values)),
            _ => None,
        }
    }

    /// With the type that it has where nothing gives it one.
    fn scalar(&self, ty: &Type, text: &str) -> Option<(Value, &'static str)> {
        let named = text.strip_prefix(self.catalog.import("math")).unwrap_or_default();
        let quoted = text.starts_with(['"', '`']).then(|| unquote(text)).flatten();
        let character = text
            .starts_with('\'')
            .then(|| String::from_utf8(unquote(text)?).ok()?.chars().next())
            .flatten();
        let integer = match named.trim_end_matches("64") {
            ".MaxInt" => Some(i64::MAX.into()),
            ".MinInt" => Some(i64::MIN.into()),
            ".MaxUint" => Some(u64::MAX.into()),
            _ => text
                .strip_prefix("0x")
                .map_or(text.parse(), |digits| i128::from_str_radix(digits, 16))
                .ok(),
        };
        let usual = if character.is_some() {
            "rune"
        } else if integer.is_some() {
            "int"
        } else {
            "float64"
        };
        let (integer, bits) = (
            integer.or(character.map(|it| u32::from(it).into())),
            if ty.bits == 0 { 64 } else { ty.bits },
        );
        let value = match ty.kind {
            Kind::Bool => return Some((Value::Bool(text.parse().ok()?), "bool")),
            Kind::Text => {
                return Some((
                    String::from_utf8(quoted?)
                        .map_or_else(|it| Value::Bytes(it.into_bytes()), Value::Text),
                    "string",
                ));
            }
            Kind::Bytes if ty.length.is_none() => return Some((Value::Bytes(quoted?), "string")),
            Kind::Char => Value::Char(char::from_u32(u32::try_from(integer?).ok()?)?),
            Kind::Int => Value::Signed(integer.filter(|it| matches!(it >> (bits - 1), 0 | -1))?),
            Kind::Uint => {
                Value::Unsigned(u128::try_from(integer?).ok().filter(|it| it >> bits == 0)?)
            }
            Kind::Float => Value::Float(Float::new(match named {
                ".NaN()" => f64::NAN,
                ".Inf(1)" => f64::INFINITY,
                ".Inf(-1)" => f64::NEG_INFINITY,
                ".Copysign(0, -1)" => -0.0,
                _ if text.starts_with(char::is_alphabetic) => return None,
                _ if bits == 32 => text.parse::<f32>().ok()?.into(),
                _ => text.parse().ok()?,
            })),
            _ => return None,
        };
        Some((value, usual))
    }
}

/// The name of the type and what gets it, if the node is a cell of a table or may be a conversion.
fn conversion(node: &Node) -> Option<(String, &Node)> {
    let ("()" | "cell", [ty, inner]) = (&*node.head, &node.children[..]) else { return None };
    Some((text(ty), inner))
}

/// As it was written, if it is a name, a type, a number or a call of those.
fn text(node: &Node) -> String {
    let star = if node.is_address == Some(false) { "*" } else { "" };
    let parts = Vec::from_iter(node.children.iter().map(text));
    match (&*node.head, &parts[..]) {
        ("()" | "[]", [first, rest @ ..]) => {
            format!("{star}{first}{}{}{}", &node.head[..1], rest.join(", "), &node.head[1..])
        }
        (head, [owner]) if head.starts_with('.') => format!("{star}{owner}{head}"),
        (head, parts) => format!("{star}{head}{}", parts.concat()),
    }
}
