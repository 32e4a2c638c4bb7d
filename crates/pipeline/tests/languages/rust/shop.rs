//! A small catalog and cases for it, made without a compiler.

use testwright_model::{
    Arg, Call, Case, Check, Field, Float, Function, FunctionId, Item, ItemId, Mode, Observer,
    Param, Place, Program, Returns, ScopeId, Shape, Type, TypeId, Value, Variant,
};

use testwright_target_rust::catalog::{
    CallSyntax, Catalog, Form, ListKind, Support, TypeSyntax, VariantSyntax,
};
use testwright_target_rust::code::Code;

/// Label, expression, parameters and result. A type is borrowed by `&` or `&mut`, and needs its
/// literals' types stated if it ends in `!`. Labels in capitals are helpers.
const FUNCTIONS: &str = "
    parse | $0.parse::<«crate::Weight»>() | text: str | Result
    grams | $0.grams() | self: &Weight | u32
    Text | $0.to_string() | self: &ParseError | String
    weight_hash | «self::hash_of»(&$0) == «self::hash_of»(&$1) | self: &Weight, other: &Weight | bool
    weight_display | «self::propagates_write_errors»(&$0) | self: &Weight | bool
    root | «crate::root»($0) | number: f64 | f64
    width | «crate::width»($0) | number: u8! | u32
    width_32 | «crate::width»($0) | number: u32! | u32
    checksum | «crate::checksum»($0) | bytes: [u8] | u32
    queue_with_capacity | «crate::Queue»::with_capacity($0) | capacity: u32 | Queue
    push | $0.push($1) | self: &mut Queue, grams: u32 | u32
    Stub | «self::StubScale» { reading: $0 } | reading: u32 | StubScale
    weigh | «crate::weigh»(&$0) | scale: &StubScale | u32
    old_price | «crate::old::price»($0) | grams: u32 | u32
    price | «crate::price»($0) | grams: u32 | u32";

const SUPPORTS: [(&str, &str); 3] = [
    ("StubScale", "struct StubScale { reading: u32 } impl «crate::Scale» for StubScale {}"),
    ("hash_of", "fn hash_of() {}"),
    ("propagates_write_errors", "fn propagates_write_errors() {}"),
];

pub struct Shop(pub Catalog);

impl Shop {
    pub fn new() -> Self {
        let mut shop = Self(Catalog::default());
        for (name, bits) in [("u8", 8), ("u32", 32)] {
            shop.add_type(
                name,
                Shape::Int { signed: false, bits, pointer_sized: false },
                Form::Scalar,
            );
        }
        shop.add_type("bool", Shape::Bool, Form::Scalar);
        shop.add_type("f64", Shape::Float { bits: 64 }, Form::Scalar);
        for (name, spelling) in [("str", "$0"), ("String", "String::from($0)")] {
            let (spelling, as_str) = (Code::new(spelling), Code::new("$0"));
            shop.add_type(name, Shape::Text, Form::Text { spelling, as_str, equals_literal: true });
        }
        let slice = Form::List { spelling: Code::new("&$0"), kind: ListKind::Slice };
        shop.add_type("[u8]", Shape::Bytes { length: None }, slice);
        for name in ["Weight", "Queue", "StubScale"] {
            shop.add_type(name, Shape::Opaque, Form::Opaque);
        }
        let errors = [("Empty", None), ("UnknownUnit", None)];
        shop.add_enum("ParseError", "«crate::ParseError»::", errors);
        shop.add_enum("Result", "", [("Ok", Some("Weight")), ("Err", Some("ParseError"))]);
        FUNCTIONS.trim().lines().for_each(|line| shop.add_function(line.trim()));
        shop.0.supports.extend(SUPPORTS.map(|(name, text)| Support {
            name: name.into(),
            definition: Code::new(text),
            scope: ScopeId::PUBLIC,
        }));
        shop
    }

    /// Each step is a label, the arguments, and the result, which is `Unknown` if it is not checked.
    pub fn case(&self, steps: &[(&str, &[Arg], Value)]) -> Case {
        let call = |(label, args, _): &(&str, &[Arg], Value)| {
            let position = self.0.functions.iter().position(|it| it.label == *label).unwrap();
            Call { function: FunctionId::new(position), args: args.to_vec() }
        };
        let calls: Vec<Call> = steps.iter().map(call).collect();
        let results = steps.iter().map(|(.., result)| result.clone());
        let checks = results.clone().enumerate().filter(|(_, result)| *result != Value::Unknown);
        Case {
            focus: calls.iter().rposition(|it| self.0.api[it.function].observer.is_none()).unwrap(),
            program: Program { calls },
            failed: results.map(|result| matches!(result, Value::Variant(1, _))).collect(),
            checks: checks
                .map(|(call, expected)| Check { call, place: Place::Result, expected })
                .collect(),
            panic: None,
            traces: Default::default(),
            new_regions: Vec::new(),
        }
    }

    /// A case of one call with one literal.
    pub fn simple(&self, label: &str, input: Value, result: Value) -> Case {
        self.case(&[(label, &[Arg::Literal(input)], result)])
    }

    fn add_type(&mut self, name: &str, shape: Shape, form: Form) {
        let literal = !matches!(shape, Shape::Opaque | Shape::Variants(_));
        let (scope, comparable) = (ScopeId::PUBLIC, shape != Shape::Opaque && name != "Result");
        let syntax =
            TypeSyntax { name: Some(Code::new(name)), scope, comparable, debug: true, form };
        self.0.types.push(syntax);
        self.0.api.types.push(Type {
            name: name.into(),
            shape,
            literal,
            copied: literal && name != "String",
            borrows: false,
            nullable: false,
            supertypes: Vec::new(),
            holds_loans_until_dropped: false,
            sharing: Default::default(),
        });
    }

    fn add_enum(&mut self, name: &str, path: &str, variants: [(&str, Option<&str>); 2]) {
        let variant = |(name, payload): (&str, Option<&str>)| {
            let text = Some(Code(format!("{path}{name}{}", payload.map_or("", |_| "($0)"))));
            let fields =
                Vec::from_iter(payload.map(|ty| Field { name: "0".into(), ty: self.ty(ty) }));
            let syntax =
                VariantSyntax { spelling: text.clone(), pattern: text, ..VariantSyntax::default() };
            (Variant { name: name.into(), fields, complete: true }, syntax)
        };
        let (shapes, syntaxes) = variants.into_iter().map(variant).unzip();
        self.add_type(name, Shape::Variants(shapes), Form::Variants(syntaxes));
    }

    fn add_function(&mut self, line: &str) {
        let [label, expression, params, result] = line.split(" | ").collect::<Vec<_>>()[..] else {
            panic!("not a function: {line}")
        };
        let param = |text: &str| {
            let (name, ty) = text.trim_end_matches('!').split_once(": ").unwrap();
            let modes = [("&mut ", Mode::Exclusive), ("&", Mode::Shared), ("", Mode::Owned)];
            let (borrow, mode) = modes.into_iter().find(|(it, _)| ty.starts_with(it)).unwrap();
            let ty = self.ty(&ty[borrow.len()..]);
            Param {
                name: name.into(),
                ty,
                mode,
                exact: false,
                nullable: false,
                kept_by_result: false,
                kept_by_argument: false,
            }
        };
        let mut returns = Returns::plain(self.ty(result));
        if result == "Result" {
            (returns.value, returns.error) = (self.ty("Weight"), Some(self.ty("ParseError")));
        }
        let function = Function {
            key: label.into(),
            item: label
                .starts_with(char::is_lowercase)
                .then(|| ItemId::new(self.0.api.items.len())),
            params: params.split(", ").map(param).collect(),
            returns,
            scope: ScopeId::PUBLIC,
            observer: ["Text", "grams"].contains(&label).then_some(Observer::Text),
            role: None,
            cost: 1,
            usable: true,
        };
        self.0.api.functions.push(function);
        self.0.api.items.push(Item::default());
        self.0.functions.push(CallSyntax {
            expression: Code::new(expression),
            inferred: params.split(", ").map(|param| !param.ends_with('!')).collect(),
            label: label.into(),
            discardable: result != "Result",
            ..CallSyntax::default()
        });
    }

    fn ty(&self, name: &str) -> TypeId {
        TypeId::new(self.0.api.types.iter().position(|ty| ty.name == name).unwrap())
    }
}

pub fn number(number: u32) -> Value {
    Value::Unsigned(number.into())
}

pub fn float(number: f64) -> Value {
    Value::Float(Float::new(number))
}

pub fn text(text: &str) -> Value {
    Value::Text(text.into())
}
