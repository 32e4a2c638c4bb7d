//! Prints expressions, with the casts and type arguments that keep their meaning.

use testwright_author::{Expr, Literal, Selector};
use testwright_model::{FunctionId, TypeId, Value};

use super::statements::Writer;
use super::values::quote;
use crate::catalog::{Form, Function, Kind, Param};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// A variable or a parameter gives it its type.
    Typed,
    Alone,
    /// A dot follows.
    Receiver,
}

impl Writer<'_> {
    pub(super) fn value(&mut self, expr: &Expr, place: Place) -> String {
        let catalog = self.printer.catalog;
        match expr {
            Expr::Literal(Literal { ty, value, .. }) => {
                let spelled = self.printer.literal(*ty, value).unwrap_or_default();
                let is_number = matches!(
                    value,
                    Value::Signed(_) | Value::Float(_) | Value::Bool(_) | Value::Char(_)
                );
                if place == Place::Receiver && is_number {
                    format!("({})", cast(&catalog[*ty].name, &spelled))
                } else {
                    spelled
                }
            }
            Expr::Text(text) => quote(text),
            Expr::Variable(name, _) | Expr::Column(name, _) => name.clone(),
            Expr::Call(function, args) => self.call(*function, args, place),
            Expr::Success(inner, _)
            | Expr::Failure(inner, _)
            | Expr::Record(inner, _)
            | Expr::Block(_, inner) => self.value(inner, place),
            Expr::Part(whole, selector, _) => self.part(whole, selector),
            Expr::Fixture(fixture) => {
                fixture
                    .expressions()
                    .into_iter()
                    .flat_map(Expr::own_functions)
                    .for_each(|it| self.note(it));
                format!("{}()", fixture.name)
            }
            Expr::Blank => "null".to_owned(),
        }
    }

    /// The type of its value, whether or not its call could have failed.
    pub(super) fn type_of(&self, expr: &Expr) -> Option<TypeId> {
        expr.ty(self.printer.api)
    }

    fn part(&mut self, whole: &Expr, selector: &Selector) -> String {
        let ty = self.type_of(whole).and_then(|ty| self.printer.catalog.types.get(ty.index()));
        let is_array = ty.is_some_and(|ty| ty.kind.is_array());
        let whole = self.value(whole, Place::Receiver);
        match selector {
            Selector::Element(at) if is_array => format!("{whole}[{at}]"),
            Selector::Element(at) => format!("{whole}.get({at})"),
            Selector::Entry(key) => {
                format!("{whole}.get({})", self.value(&Expr::Literal(key.clone()), Place::Typed))
            }
            Selector::Field(at) if let Some(ty) = ty.filter(|it| it.kind == Kind::Record) => {
                format!("{whole}.{}", ty.constants[*at])
            }
            Selector::Field(_) | Selector::Referent => whole,
        }
    }

    fn call(&mut self, id: FunctionId, args: &[Expr], place: Place) -> String {
        let function = &self.printer.catalog[id];
        self.note(id);
        if function.form == Form::Conversion {
            return self.value(&args[0], place);
        }
        let is_inferred =
            place == Place::Typed || function.infers && args.iter().all(|it| self.has_own_type(it));
        let template = match (&function.when_empty, &function.exact) {
            (Some(empty), _) if is_inferred && self.is_empty_list(&args[0]) => empty,
            (_, Some(exact)) if !is_inferred => exact,
            _ => &function.template,
        };
        let text = self.fill(template, function, args);
        let needs_brackets =
            place == Place::Receiver && (template.contains(" == ") || template.starts_with('('));
        match function.form {
            Form::Lambda if place == Place::Receiver => {
                format!("({})", cast(&self.printer.catalog[function.value].name, &text))
            }
            _ if needs_brackets => format!("({text})"),
            _ => text,
        }
    }

    fn fill(&mut self, template: &str, function: &Function, args: &[Expr]) -> String {
        let mut pieces = template.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        // With an argument less, a null might fit another overload.
        let has_null =
            args.iter().any(|it| matches!(it, Expr::Literal(Literal { value: Value::Null, .. })));
        for piece in pieces {
            let rest = piece.trim_start_matches(|it: char| it.is_ascii_digit());
            let Ok(at) = piece[..piece.len() - rest.len()].parse::<usize>() else {
                text.extend(["$", piece]);
                continue;
            };
            let argument = match rest.starts_with(['.', '[']) {
                true => self.value(&args[at], Place::Receiver),
                false => {
                    let param = &function.params[at];
                    self.argument(
                        param,
                        &args[at],
                        function.when_empty.is_some() || param.spreads_nothing && !has_null,
                    )
                }
            };
            if argument.is_empty() && text.ends_with(", ") {
                text.truncate(text.len() - 2);
            }
            text.extend([&argument, rest]);
        }
        text
    }

    /// It is empty where it spreads an array without elements.
    fn argument(&mut self, param: &Param, arg: &Expr, may_be_empty: bool) -> String {
        let catalog = self.printer.catalog;
        let may_spread = |count: usize| param.spreads && (count > 0 || may_be_empty);
        let arg = self.unconverted(arg);
        // A parameter for any object gives a lambda no type.
        if let Expr::Call(id, _) = arg
            && self.is_lambda(arg)
            && (catalog[param.ty].name != param.declared
                || catalog[catalog[*id].value].name.split('<').next()
                    != param.declared.split('<').next())
        {
            return cast(&catalog[catalog[*id].value].name, &self.value(arg, Place::Typed));
        }
        let needs_cast = match arg {
            Expr::Literal(Literal { value: Value::Null, .. }) => {
                param.casts_null || catalog[param.ty].kind.is_array()
            }
            Expr::Literal(Literal { ty, value: Value::List(parts), .. })
                if may_spread(parts.len()) && *ty == param.ty =>
            {
                return self.printer.elements(&catalog[*ty], parts, false).unwrap_or_default();
            }
            Expr::Call(id, elements)
                if catalog[*id].label == "array"
                    && catalog[*id].item.is_none()
                    && may_spread(elements.len())
                    && !matches!(
                        elements[..],
                        [Expr::Literal(Literal { value: Value::Null, .. })]
                    ) =>
            {
                return Vec::from_iter(elements.iter().map(|it| self.value(it, Place::Typed)))
                    .join(", ");
            }
            Expr::Call(id, _) if catalog[*id].form == Form::Lambda => param.casts_null,
            _ => self.type_of(arg).is_some_and(|ty| {
                let is_declared_so =
                    catalog[ty].name == param.declared && !matches!(arg, Expr::Literal(_));
                param.cast_for.contains(&ty) && !is_declared_so
            }),
        };
        let is_open = catalog[param.ty].kind == Kind::Plain || needs_cast && !self.is_lambda(arg);
        let text = self.value(arg, if is_open { Place::Alone } else { Place::Typed });
        if needs_cast { cast(&param.declared, &text) } else { text }
    }

    fn unconverted<'e>(&self, expr: &'e Expr) -> &'e Expr {
        match expr {
            Expr::Call(id, args) if self.printer.catalog[*id].form == Form::Conversion => &args[0],
            other => other,
        }
    }

    /// Whether the compiler knows its type without looking at what takes it.
    fn has_own_type(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Literal(Literal { value, .. }) => {
                *value != Value::Null && !self.is_empty_list(expr)
            }
            Expr::Success(inner, _) => self.has_own_type(inner),
            Expr::Call(id, args) => {
                let function = &self.printer.catalog[*id];
                let are_known = || args.iter().all(|it| self.has_own_type(it));
                let is_known = match function.form {
                    Form::Lambda | Form::Conversion => false,
                    _ => function.exact.is_none() || function.infers && are_known(),
                };
                is_known && !(function.label == "array" && args.is_empty())
            }
            _ => true,
        }
    }

    fn is_lambda(&self, expr: &Expr) -> bool {
        matches!(expr, Expr::Call(id, _) if self.printer.catalog[*id].form == Form::Lambda)
    }

    fn is_empty_list(&self, expr: &Expr) -> bool {
        matches!(expr, Expr::Literal(Literal { value: Value::List(parts), .. }) if parts.is_empty())
    }
}

/// A minus after the cast to a class would be a subtraction.
fn cast(ty: &str, text: &str) -> String {
    if text.starts_with('-') { format!("({ty}) ({text})") } else { format!("({ty}) {text}") }
}
