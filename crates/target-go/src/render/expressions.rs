//! Prints expressions. What Go does not allow within one gets a statement before it.

use testwright_author::{Dialect, Expr, Literal, Selector};
use testwright_model::{FunctionId, Role, Value};

use super::Printer;
use super::statements::Writer;
use super::values::{Spelled, Speller, elide};
use crate::catalog::{Form, Function, Kind, Param};
use crate::source::quote;

/// A longer composite literal gets a line for each field.
const LONGEST_INLINE: usize = 60;

/// An expression for a value, or for a pointer to it.
#[derive(Clone, Debug, Default)]
pub struct Place {
    pub text: String,
    pub is_pointer: bool,
    /// As it is written where nothing else gives its type, if that differs.
    pub typed: Option<String>,
    /// It is a variable or a part of one.
    pub has_address: bool,
}

impl Place {
    pub fn variable(name: impl Into<String>, is_pointer: bool) -> Self {
        Self { text: name.into(), is_pointer, typed: None, has_address: true }
    }

    pub fn value(&self) -> String {
        match self.text.strip_prefix('&') {
            _ if !self.is_pointer => self.text.clone(),
            Some(addressed) => addressed.to_owned(),
            None => format!("*{}", self.text),
        }
    }

    /// The value in a form that can be indexed or called.
    fn operand(&self) -> String {
        let value = self.value();
        if value.starts_with('*') { format!("({value})") } else { value }
    }

    pub fn with_type(self) -> Self {
        Self { text: self.typed.unwrap_or(self.text), typed: None, ..self }
    }

    fn of(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    /// Of a composite literal.
    pub fn addressed(self) -> Self {
        Self { text: format!("&{}", self.text), is_pointer: true, ..self }
    }
}

impl Printer<'_> {
    /// The fields that a composite literal's own holes fill.
    pub(super) fn fields<'f>(&self, function: &'f Function) -> impl Iterator<Item = &'f str> {
        let name = &self.catalog.types[function.value].name;
        let list =
            function.template.strip_prefix(&**name).filter(|_| function.form == Form::Composite);
        let fields = list.unwrap_or_default().trim_matches(['{', '}']).split(", ");
        fields.filter_map(|field| Some(field.split_once(':')?.0))
    }

    pub(super) fn spell(&self, Literal { ty, value, hole, .. }: &Literal) -> Spelled {
        let takes_any_float = hole.is_some() || matches!(value, Value::Float(_));
        let spelled = Speller { catalog: self.catalog, takes_any_float }.spell(ty.index(), value);
        // The compiler then drops the test, with a message that says why.
        let blank = quote("a value without a spelling");
        spelled.unwrap_or(Spelled { plain: blank.clone(), typed: blank })
    }

    pub(super) fn kind(&self, expr: &Expr) -> Kind {
        let ty = expr.ty(self.api).and_then(|ty| self.catalog.types.get(ty.index()));
        ty.map_or(Kind::Text, |ty| ty.kind)
    }

    pub(super) fn is_composite(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Call(function, _) => self.catalog[*function].form == Form::Composite,
            other => matches!(other, Expr::Record(..)),
        }
    }

    /// The parameter as it takes this argument, which may be of a subtype.
    pub(super) fn taking(&self, param: &Param, arg: &Expr) -> Param {
        let given = arg.ty(self.api).map_or(param.ty, |ty| ty.index());
        self.catalog.taking(param, given)
    }
}

impl Writer<'_> {
    pub fn value(&mut self, expr: &Expr) -> Place {
        let catalog = self.printer.catalog;
        match expr {
            Expr::Literal(literal) => {
                let Spelled { plain, typed } = self.printer.spell(literal);
                Place { typed: Some(typed), ..Place::of(plain) }
            }
            Expr::Text(text) => Place::of(quote(text)),
            Expr::Column(name, _) => Place::variable(format!("tt.{name}"), false),
            Expr::Fixture(fixture) => self.printer.fixture(fixture).call,
            Expr::Call(id, args) if catalog[*id].form == Form::Part => {
                let part = self.result(&args[0], catalog[*id].part);
                Place { is_pointer: catalog[*id].pointer, ..part }
            }
            Expr::Call(id, args) if !self.printer.manner(*id).needs_variable => {
                self.call(*id, args, &[])
            }
            Expr::Record(call, fields) if let Expr::Call(id, args) = &**call => {
                self.call(*id, args, fields)
            }
            Expr::Success(call, id) if !catalog[*id].errs => self.value(call),
            Expr::Part(whole, Selector::Field(at), _)
                if self.printer.kind(whole) == Kind::Tuple =>
            {
                self.result(whole, *at)
            }
            Expr::Part(whole, selector, _) => {
                let place = self.value(whole);
                self.select(place, whole, selector)
            }
            _ => self.result(expr, 0),
        }
    }

    /// The call as it stands, whatever the number of its results.
    pub fn call(&mut self, id: FunctionId, args: &[Expr], fields: &[(FunctionId, Expr)]) -> Place {
        let (catalog, function) = (self.printer.catalog, &self.printer.catalog[id]);
        if function.form == Form::Variable && !function.gives_mock() {
            return Place::variable(&function.template, false);
        }
        let texts: Vec<_> =
            (0..args.len()).map(|at| self.argument(function, at, &args[at])).collect();
        let ty = &catalog.types[function.value];
        if function.form == Form::Composite {
            let own = self
                .printer
                .fields(function)
                .zip(texts)
                .map(|(name, text)| format!("{name}: {text}"));
            let mut all: Vec<_> = own.collect();
            for (setter, value) in fields.iter().map(|(setter, value)| (&catalog[*setter], value)) {
                all.push(format!("{}: {}", setter.label, self.argument(setter, 1, value)));
            }
            let list = match all.join(", ") {
                list if all.len() < 2 || list.len() <= LONGEST_INLINE => list,
                _ => format!("\n\t{},\n", all.join(",\n\t")),
            };
            return Place::of(format!("{}{{{list}}}", ty.name));
        }
        let mut text = function.fill(|index| match (function.form, ty.kind) {
            (Form::Pure, Kind::Map) if index == 0 => elide(&catalog.types[ty.key], &texts[0]),
            (Form::Pure, Kind::Map | Kind::List) => elide(&catalog.types[ty.elem], &texts[index]),
            _ => texts[index].clone(),
        });
        // A spread literal has become the arguments themselves, which may be none.
        text = text.replace(", \0...", "").replace("\0...", "");
        if function.role == Some(Role::Answer) {
            text.insert(texts[0].len() + ".".len(), '\n');
        }
        let needs_type = function.loose && (text == "nil" || !ty.name.starts_with("func"));
        let typed = needs_type.then(|| match ty.name.contains(['(', ' ', '*']) {
            true => format!("({})({text})", ty.name),
            false => format!("{}({text})", ty.name),
        });
        Place { text, is_pointer: function.pointer, typed, has_address: false }
    }

    pub fn argument(&mut self, function: &Function, index: usize, arg: &Expr) -> String {
        let (declared, rest) = (&function.params[index], function.after_hole(index));
        if declared.hidden {
            return String::new();
        }
        match arg {
            Expr::Literal(Literal { value: Value::Null, .. }) => "nil".to_owned(),
            Expr::Literal(list)
                if rest.starts_with("...") && matches!(list.value, Value::List(_)) =>
            {
                let ty =
                    testwright_model::TypeId::new(self.printer.catalog.types[declared.ty].elem);
                let element = |value: &Value| Literal { ty, value: value.clone(), ..list.clone() };
                let texts =
                    list.value.parts().iter().map(|it| self.printer.spell(&element(it)).plain);
                texts.collect::<Vec<_>>().join(", ") + "\0"
            }
            // Go makes this conversion by itself.
            Expr::Call(id, inner)
                if let convert @ Function { form: Form::Convert, .. } =
                    &self.printer.catalog[*id]
                    && !declared.pointer
                    && function.form != Form::Assert =>
            {
                self.pass(&convert.params[0], rest, &inner[0], true)
            }
            _ => self.pass(declared, rest, arg, function.form == Form::Convert),
        }
    }

    /// `rest` is what follows the argument in its template.
    pub fn pass(&mut self, declared: &Param, rest: &str, arg: &Expr, is_converted: bool) -> String {
        let param = self.printer.taking(declared, arg);
        let is_receiver = rest.starts_with('.') && !rest.starts_with("...");
        let is_operand = is_receiver || rest.starts_with('[');
        let mut place = self.value(arg);
        if is_receiver || is_converted || param.ty != declared.ty {
            place = place.with_type();
        }
        if param.pointer && self.printer.is_composite(arg) {
            place = place.addressed();
        }
        // An `if` cannot start with a composite literal.
        let lacks_address = param.pointer && !place.is_pointer && !place.has_address;
        if lacks_address || is_operand && place.text.ends_with('}') {
            let noun = &self.printer.catalog.types[param.ty].noun;
            place = self.hoist(&[&param.name, noun], place);
        }
        let is_abstract =
            matches!(self.printer.catalog.types[param.ty].kind, Kind::Interface | Kind::Error);
        match () {
            () if is_receiver && !place.is_pointer && place.text.starts_with('*') => {
                place.operand()
            }
            () if is_receiver && !(place.is_pointer && is_abstract) => {
                place.text.trim_start_matches('&').to_owned()
            }
            () if param.pointer && place.is_pointer => place.text,
            () if param.pointer => format!("&{}", place.text),
            () if is_operand => place.operand(),
            () => place.value(),
        }
    }

    fn select(&mut self, place: Place, whole: &Expr, selector: &Selector) -> Place {
        let ty = whole.ty(self.printer.api).map(|ty| &self.printer.catalog.types[ty.index()]);
        let text = match (selector, ty) {
            (Selector::Referent, _) => return Place::variable(place.operand(), true),
            (Selector::Field(at), Some(ty)) if ty.kind == Kind::Struct => {
                format!("{}.{}", place.text.trim_start_matches('&'), ty.fields[*at].name)
            }
            (Selector::Field(_), _) => return place,
            (Selector::Element(at), _) => format!("{}[{at}]", place.operand()),
            (Selector::Entry(key), _) => self.look_up(&place, key),
        };
        Place::variable(text, false)
    }

    pub fn look_up(&self, map: &Place, key: &Literal) -> String {
        format!("{}[{}]", map.operand(), self.printer.spell(key).plain)
    }
}
