//! Prints the calls of one case as statements, each followed by its assertions.

use std::collections::{BTreeMap, BTreeSet};

use testwright_model::{Arg, Case, Value};

use super::claims::{self, Place};
use super::lines::{Body, Cell, Line};
use super::plan::{Plan, Use};
use super::values::{Spelled, Speller, elide};
use crate::catalog::{Catalog, Form, Kind};
use crate::source;

/// A longer expression gets a variable, and a longer composite literal a line for each field.
const LONGEST_INLINE: usize = 60;
const LONGEST_MOCK: usize = 80;

/// Tests and their tables use these themselves.
const OWN_NAMES: [&str; 6] = ["t", "tt", "tests", "want", "ok", "err"];

pub struct Writer<'a> {
    pub plan: Plan<'a>,
    pub body: Body,
    /// What stands for the results of each call so far.
    pub made: BTreeMap<usize, Vec<Made>>,
    pub errors: BTreeMap<usize, String>,
    /// What was passed for each parameter so far.
    pub passed: BTreeMap<Use, Place>,
    /// The fields of the composite literals that still wait for a setter.
    fields: BTreeMap<usize, Vec<String>>,
    names: BTreeSet<String>,
    pub has_err: bool,
    /// How many assertions stand at or behind the call under test.
    pub assertions: usize,
    /// One of them pins down its result.
    pub shows_value: bool,
}

#[derive(Clone, Default)]
pub struct Made {
    pub place: Place,
    /// It is only assignable to its type.
    pub is_loose: bool,
}

/// The body, and whether it asserts anything about the call under test.
pub fn write(catalog: &Catalog, case: &Case, checks_all: bool) -> (Body, bool) {
    let mut writer = Writer {
        plan: Plan::new(catalog, case, checks_all),
        body: Body::default(),
        made: BTreeMap::new(),
        errors: BTreeMap::new(),
        passed: BTreeMap::new(),
        fields: BTreeMap::new(),
        names: OWN_NAMES.map(String::from).into(),
        has_err: false,
        assertions: 0,
        shows_value: false,
    };
    for position in 0..case.program.calls.len() {
        if writer.plan.is_live[position] {
            writer.call(position);
            writer.inspect_arguments(position);
        }
    }
    (writer.body, writer.assertions > 0)
}

impl Writer<'_> {
    pub fn statement(&mut self, text: String) {
        self.body.lines.push(Line::Statement(text));
    }

    /// A name for a variable that hides nothing.
    pub fn name(&mut self, wanted: &str) -> String {
        let is_free = |name: &String| {
            !self.names.contains(name)
                && !self.plan.catalog.reserved.contains(name)
                && !source::is_keyword(name)
                && !source::is_predeclared(name)
        };
        let is_ours = self.names.contains(wanted) && !OWN_NAMES.contains(&wanted);
        // As a receiver would be called.
        let initials =
            wanted.chars().take(1).chain(wanted.chars().filter(char::is_ascii_uppercase));
        let others = [
            initials.collect::<String>().to_lowercase(),
            format!("the{}", source::upper_first(wanted)),
        ];
        let other = others.into_iter().filter(|_| !is_ours);
        let numbered = (2..).map(|number| format!("{wanted}{number}"));
        let mut candidates = [wanted.to_owned()].into_iter().chain(other).chain(numbered);
        let name = candidates.find(is_free).unwrap_or_default();
        self.names.insert(name.clone());
        name
    }

    /// The type's own name, unless that says less than the parameter that takes the value.
    pub fn noun(&self, position: usize, ty: usize) -> String {
        let ty = &self.plan.catalog.types[ty];
        let is_vague = ty.noun.starts_with("value")
            || self.plan.catalog.reserved.contains(&ty.noun)
            || self.names.contains(&ty.noun);
        let taken_as = self
            .plan
            .uses(position)
            .into_iter()
            .filter(|(user, _)| !self.plan.is_transparent(*user))
            .map(|(user, index)| &self.plan.function(user).params[index].name);
        let better = { taken_as }.find(|name| {
            is_vague && !name.is_empty() && *name != "self" && !self.names.contains(*name)
        });
        better.unwrap_or(&ty.noun).clone()
    }

    fn call(&mut self, position: usize) {
        let function = self.plan.function(position);
        if let Some(literal) = self.plan.folded[position] {
            let field = format!("{}: {}", function.label, self.argument((position, 1)));
            self.fields.entry(literal).or_default().push(field);
            return self.finish_literal(literal, position);
        }
        match function.form {
            Form::Variable => self.settle(position, Place::of(&function.template), false),
            Form::Constant if self.is_cell(position) => {}
            Form::Part => {
                let tuple = self.plan.call(position).args[0].source().unwrap_or_default();
                let text = self.made[&tuple][function.part].place.text.clone();
                self.settle(position, Place { text, is_pointer: function.pointer }, false);
            }
            Form::Composite => self.start_literal(position),
            _ if function.gives_mock() => self.step_of_mock(position),
            _ => {
                let code = self.code(position);
                if position + 1 == self.plan.is_live.len() {
                    self.expect_panic();
                }
                self.place(position, Place { text: code, is_pointer: function.pointer });
            }
        }
    }

    fn code(&mut self, position: usize) -> String {
        let function = self.plan.function(position);
        let arguments: Vec<_> =
            (0..function.params.len()).map(|index| self.argument((position, index))).collect();
        let types = &self.plan.catalog.types;
        let collection = Some(&types[function.value])
            .filter(|ty| function.form == Form::Pure && matches!(ty.kind, Kind::List | Kind::Map));
        let code = function.fill(|index| match collection {
            Some(map) if map.kind == Kind::Map && index == 0 => {
                elide(&types[map.key], &arguments[0])
            }
            Some(list) => elide(&types[list.elem], &arguments[index]),
            None => arguments[index].clone(),
        });
        // A spread literal has become the arguments themselves, which may be none.
        code.replace(", \0...", "").replace("\0...", "")
    }

    /// A mock and its answers are one statement, with a line for each answer if it is long.
    fn step_of_mock(&mut self, position: usize) {
        let mut code = self.code(position);
        if let Some(receiver) = self.passed.get(&(position, 0)).map(|it| it.text.len()) {
            code.insert(receiver + ".".len(), '\n');
        }
        let uses = self.plan.uses(position);
        if uses.iter().any(|(user, _)| self.plan.function(*user).gives_mock()) {
            return self.settle(position, Place::of(code), false);
        }
        if self.length(&code) <= LONGEST_MOCK || code.matches(".\n").count() == 1 {
            code = code.replace(".\n", ".");
        }
        if uses.is_empty() {
            return self.statement(code);
        }
        let name = self.name(&self.plan.catalog.types[self.plan.function(position).value].noun);
        self.statement(format!("{name} := {code}"));
        self.settle(position, Place::of(name), false);
    }

    fn start_literal(&mut self, position: usize) {
        let function = self.plan.function(position);
        let name = &self.plan.catalog.types[function.value].name;
        let list = function.template[name.len()..].trim_matches(['{', '}']);
        let labels =
            list.split(", ").filter_map(|field| field.split_once(':')).map(|(label, _)| label);
        let fields = labels
            .enumerate()
            .map(|(index, label)| format!("{label}: {}", self.argument((position, index))));
        let fields = fields.collect();
        self.fields.insert(position, fields);
        self.finish_literal(position, position);
    }

    fn finish_literal(&mut self, literal: usize, position: usize) {
        if self.plan.folded[position + 1..].contains(&Some(literal)) || !self.plan.is_live[literal]
        {
            return;
        }
        let fields = self.fields.remove(&literal).unwrap_or_default();
        let mut list = fields.join(", ");
        if fields.len() > 1 && self.length(&list) > LONGEST_INLINE {
            list = format!("\n\t{},\n", fields.join(",\n\t"));
        }
        let takes_pointer = |&(user, index): &Use| self.plan.param((user, index)).pointer;
        let is_pointer = self.plan.uses(literal).iter().any(takes_pointer);
        let name = &self.plan.catalog.types[self.plan.function(literal).value].name;
        let text = format!("{}{name}{{{list}}}", if is_pointer { "&" } else { "" });
        self.place(literal, Place { text, is_pointer });
    }

    /// Keeps the expression for its one use, or else prints it.
    fn place(&mut self, position: usize, code: Place) {
        let function = self.plan.function(position);
        let is_addressed = |&(user, index): &Use| {
            self.plan.is_inspected((user, index))
                || self.plan.param((user, index)).pointer && !code.is_pointer
        };
        let is_operand = |&(user, index): &Use| {
            let rest = self.plan.function(user).after_hole(index);
            rest.starts_with(['.', '[']) && !rest.starts_with("...")
        };
        let is_compound = function.form.is_timeless() && function.form != Form::Constant;
        let needs_variable = self.plan.uses(position).iter().any(is_addressed)
            || is_compound && self.plan.final_uses(position).iter().any(is_operand);
        let is_free = match function.form.is_timeless() {
            true => {
                self.plan.final_uses(position).len() == 1
                    && self.length(&code.text) <= LONGEST_INLINE
            }
            false => self.plan.runs_inside_its_user(position),
        };
        let stays = is_free && !needs_variable && !self.plan.is_checked(position);
        if stays || self.plan.is_transparent(position) {
            self.settle(position, code, function.loose);
        } else {
            self.bind(position, code);
        }
    }

    fn settle(&mut self, position: usize, place: Place, is_loose: bool) {
        self.made.insert(position, vec![Made { place, is_loose }]);
    }

    fn length(&self, text: &str) -> usize {
        self.body.expand(text, &|_| None).len()
    }

    /// A named constant is as good as a literal, and can stand in a table.
    fn is_cell(&self, position: usize) -> bool {
        let function = self.plan.function(position);
        function.form == Form::Constant
            && !function.pointer
            && !self.plan.is_checked(position)
            && self.plan.catalog.types[function.value].kind.is_scalar()
            && self
                .plan
                .uses(position)
                .iter()
                .all(|&(user, index)| !self.plan.param((user, index)).pointer)
    }

    fn argument(&mut self, (position, index): Use) -> String {
        let function = self.plan.function(position);
        let (param, rest) = (&self.plan.param((position, index)), function.after_hole(index));
        let is_spread = rest.starts_with("...");
        let is_receiver = rest.starts_with('.') && !is_spread;
        let needs_type =
            is_receiver || function.form == Form::Convert || param.ty != function.params[index].ty;
        let made = match &self.plan.call(position).args[index] {
            Arg::Literal(Value::List(elements)) if is_spread => {
                return self.spread((position, index), elements);
            }
            Arg::Literal(value) => self.literal((position, index), value, needs_type),
            Arg::Error(source) => Made { place: Place::of(&self.errors[source]), is_loose: false },
            Arg::Value(source) if self.is_cell(*source) => {
                let name = self.plan.function(*source).template.clone();
                let text = self.cell(
                    (position, index),
                    param.ty,
                    Spelled { plain: name.clone(), typed: name },
                    false,
                );
                Made { place: Place::of(text), is_loose: false }
            }
            Arg::Value(source) => self.made[source][0].clone(),
        };
        self.passed.insert((position, index), made.place.clone());
        let (ty, place) = (&self.plan.catalog.types[param.ty], &made.place);
        match () {
            () if made.is_loose && needs_type && ty.kind == Kind::Handle => {
                format!("{}({})", ty.name, place.text)
            }
            () if is_receiver && !place.is_pointer && place.text.starts_with('*') => {
                place.operand()
            }
            () if is_receiver
                && !(place.is_pointer && matches!(ty.kind, Kind::Interface | Kind::Error)) =>
            {
                place.text.trim_start_matches('&').to_owned()
            }
            () if param.pointer && place.is_pointer => place.text.clone(),
            () if param.pointer => format!("&{}", place.text),
            () if is_receiver || rest.starts_with('[') => place.operand(),
            () => place.value(),
        }
    }

    fn spread(&mut self, usage: Use, elements: &[Value]) -> String {
        let list = &self.plan.catalog.types[self.plan.function(usage.0).params[usage.1].ty];
        let texts: Vec<_> = elements
            .iter()
            .map(|element| self.cell(usage, list.elem, self.spell(list.elem, element), false))
            .collect();
        texts.join(", ") + "\0"
    }

    fn literal(&mut self, usage: Use, value: &Value, needs_type: bool) -> Made {
        let param = &self.plan.function(usage.0).params[usage.1];
        let is_shared =
            self.plan.is_transparent(usage.0) && param.changes && self.plan.uses(usage.0).len() > 1;
        let needs_variable = param.pointer || is_shared || self.plan.is_inspected(usage);
        let spelled = self.spell(param.ty, value);
        // An `if` cannot start with a composite literal.
        let needs_variable =
            needs_variable || needs_type && self.is_receiver(usage) && spelled.typed.ends_with('}');
        let mut text = self.cell(usage, param.ty, spelled, needs_type || needs_variable);
        if needs_variable {
            let name = self.name(&self.column(usage));
            self.statement(format!("{name} := {text}"));
            text = name;
        }
        Made { place: Place::of(text), is_loose: false }
    }

    fn is_receiver(&self, (position, index): Use) -> bool {
        match self.plan.is_transparent(position) {
            true => self.plan.final_uses(position).into_iter().any(|usage| self.is_receiver(usage)),
            false => self.plan.function(position).params[index].name == "self",
        }
    }

    fn spell(&self, ty: usize, value: &Value) -> Spelled {
        let speller = Speller { catalog: self.plan.catalog, takes_any_float: true };
        // The compiler then drops the test, with a message that says why.
        speller.spell(ty, value).unwrap_or(claims::text("a value without a spelling"))
    }

    fn cell(&mut self, usage: Use, ty: usize, value: Spelled, needs_type: bool) -> String {
        let (column, ty) = (self.column(usage), self.plan.catalog.types[ty].name.clone());
        Body::mark(self.body.add_cell(Cell { column, ty, value, needs_type, is_expected: false }))
    }

    fn column(&self, (position, index): Use) -> String {
        let param = &self.plan.function(position).params[index];
        match self.plan.final_uses(position).first() {
            Some(usage) if self.plan.is_transparent(position) => self.column(*usage),
            _ if param.name.is_empty() || param.name == "self" => {
                self.plan.catalog.types[param.ty].noun.clone()
            }
            _ => param.name.clone(),
        }
    }

    fn expect_panic(&mut self) {
        let Some(panic) = &self.plan.case.panic else { return };
        let cell =
            panic.message.as_ref().map(|it| self.expectation("want", "string", claims::text(it)));
        self.body.lines.push(Line::Panics(cell));
        self.assertions += 1;
    }

    pub fn expectation(&mut self, column: &str, ty: &str, value: Spelled) -> usize {
        let (column, ty) = (column.to_owned(), ty.to_owned());
        self.body.add_cell(Cell { column, ty, value, needs_type: false, is_expected: true })
    }
}
