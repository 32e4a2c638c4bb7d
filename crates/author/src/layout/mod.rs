//! Lays out one case as steps: what gets a variable, what is inlined, and where checks go.

mod checks;

use std::collections::BTreeMap;

use testwright_model::{Arg, FunctionId, Mode, Place, Role, Shape, Traces, TypeId, Value};

use crate::flow::{Flow, Use};
use crate::{Expr, Form, Literal, Selector, Setting, Step, Variables};

/// Formatters break a longer call, and readers lose their way in it.
pub const CALL_WIDTH: usize = 60;

const WIDEST_FIELD: usize = 44;

/// About the width of a variable's name. Nothing is gained by naming a shorter value.
const NAME_WIDTH: usize = 12;

/// A value of such a kind is better called as the parameter that takes it.
const VAGUE_NOUNS: [&str; 8] =
    ["result", "text", "items", "number", "bytes", "value", "values", "entries"];

/// A test that changes more static variables than this restores none, and is left to verification.
/// Restoring only some might leave a value gone, and the guard of its one initialisation spent.
/// Of more than these, only those are restored that the test itself names.
const MOST_RESTORED: usize = 6;

/// A literal or an expected value, which a table could list.
#[derive(Clone, Debug)]
pub struct Cell {
    pub value: Expr,
    pub ty: TypeId,
    /// Unless it is an expected value.
    pub taken_by: Option<Use>,
    /// Words for its column, best first.
    pub wishes: Vec<String>,
}

/// For each cell, by its position, the name of the column that stands for it.
pub type Columns<'a> = &'a dyn Fn(usize) -> Option<String>;

pub struct Layout<'a> {
    pub flow: &'a Flow<'a>,
    pub steps: Vec<Step>,
    pub cells: Vec<Cell>,
    pub variables: Variables<'a>,
    columns: Columns<'a>,
    /// The calls that must get a variable even if they are used once.
    pinned: Vec<bool>,
    /// The calls that are part of a `Let` whose value may hold loans of temporaries.
    escapes: Vec<bool>,
    /// How later calls refer to what each call left.
    values: BTreeMap<usize, Left>,
    /// The records that still wait for a setter.
    records: BTreeMap<usize, (Left, Vec<(FunctionId, Expr)>)>,
    /// A check has pinned down the result of the call under test.
    shows_result: bool,
}

#[derive(Clone)]
struct Left {
    expr: Expr,
    is_inlined: bool,
    mobility: Mobility,
}

/// Where else an expression could be evaluated.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Mobility {
    has_calls: bool,
    has_variables: bool,
}

/// Runs `write` on a fresh layout until its choices settle. Whether a temporary may be lent depends
/// on where its borrower ends up, which depends on what is inlined. Both only ever grow.
pub fn settle<'a, T>(
    flow: &'a Flow<'a>,
    reserved: &[String],
    columns: Columns<'a>,
    write: impl Fn(&mut Layout<'a>) -> T,
) -> (Layout<'a>, T) {
    let count = flow.manners.len();
    let mentioned = flow.manners.iter().flat_map(|manner| &manner.mentions);
    let variables = Variables::new(flow.dialect, mentioned.chain(reserved).cloned());
    let (mut pinned, mut escapes) = (vec![false; count], vec![false; count]);
    loop {
        let mut layout = Layout {
            flow,
            steps: Vec::new(),
            cells: Vec::new(),
            variables: variables.clone(),
            columns,
            pinned: pinned.clone(),
            escapes: escapes.clone(),
            values: BTreeMap::new(),
            records: BTreeMap::new(),
            shows_result: false,
        };
        let written = write(&mut layout);
        layout.pin_lenders();
        if (&layout.pinned, &layout.escapes) == (&pinned, &escapes) {
            return (layout, written);
        }
        (pinned, escapes) = (layout.pinned, layout.escapes);
    }
}

/// The whole case, with what it has to put back.
pub fn lay_out<'a>(flow: &'a Flow<'a>, reserved: &[String], columns: Columns<'a>) -> Layout<'a> {
    let (mut layout, ()) = settle(flow, reserved, columns, Layout::calls);
    let traces = &flow.case.traces;
    let mut restored: Vec<_> = traces.variables.iter().filter(|path| !path.is_empty()).collect();
    restored.sort();
    restored.dedup();
    if restored.len() > MOST_RESTORED {
        restored.retain(|path| flow.manners.iter().any(|it| it.label == **path));
    }
    let is_name = |name: &&String| !name.is_empty() && !name.contains(['=', '\0']);
    let setting = |name: &String| match traces.absent.contains(name) {
        true => Setting::Unset(name.clone()),
        false => Setting::Empty(name.clone()),
    };
    let unset = traces.environment.iter().filter(is_name).map(setting);
    let settings = restored.into_iter().cloned().map(Setting::Restored).chain(unset);
    let settings = settings.chain(traces.arguments.then_some(Setting::Arguments(Traces::PROGRAM)));
    layout.steps.splice(0..0, settings.map(Step::Given));
    layout
}

impl Layout<'_> {
    /// Writes all the calls that the flow includes.
    pub fn calls(&mut self) {
        let flow = self.flow;
        (0..flow.manners.len()).filter(|at| flow.is_written[*at]).for_each(|at| self.call(at));
    }

    /// What is passed for a parameter, after any step that it needs.
    pub fn pass(&mut self, usage: Use) -> Expr {
        self.argument(usage).expr
    }

    /// Has later calls refer to what a call left by a variable that is declared elsewhere.
    pub fn assume(&mut self, position: usize, variable: Expr) {
        self.values.insert(position, Left::variable(variable));
    }

    /// Keeps, checks or discards a call's whole result, which a variable from elsewhere holds.
    pub fn receive(&mut self, position: usize, variable: Expr) {
        self.place(position, Left::variable(variable));
    }

    fn call(&mut self, position: usize) {
        let (flow, function) = (self.flow, self.flow.call(position).function);
        if let Some(record) = flow.folded[position] {
            let field = self.argument((position, 1));
            if let Some((start, fields)) = self.records.get_mut(&record) {
                start.mobility = start.mobility.and(field.mobility);
                fields.push((function, field.expr));
            }
            return self.finish_record(record, position);
        }
        let count = flow.call(position).args.len();
        let args: Vec<_> = (0..count).map(|index| self.argument((position, index))).collect();
        let own = Mobility { has_calls: !flow.manners[position].form.is_pure(), ..Mobility::FREE };
        let mobility = args.iter().fold(own, |all, arg| all.and(arg.mobility));
        let args: Vec<_> = args.into_iter().map(|arg| arg.expr).collect();
        let call = Left { expr: Expr::Call(function, args.clone()), is_inlined: true, mobility };
        if flow.folded.contains(&Some(position)) {
            return drop(self.records.insert(position, (call, Vec::new())));
        }
        self.shorten(position, &call.expr);
        self.place(position, call);
        for (index, arg) in args.iter().enumerate() {
            self.check_argument((position, index), arg);
        }
    }

    fn finish_record(&mut self, record: usize, position: usize) {
        if !self.flow.folded[position + 1..].contains(&Some(record))
            && let Some((start, fields)) = self.records.remove(&record)
        {
            self.place(record, Left { expr: Expr::Record(Box::new(start.expr), fields), ..start });
        }
    }

    fn place(&mut self, position: usize, call: Left) {
        let flow = self.flow;
        let is_last = position + 1 == flow.manners.len();
        if let Some(panic) = flow.case.panic.as_ref().filter(|_| is_last) {
            return self.steps.push(Step::Raises(call.expr, panic.clone()));
        }
        let is_alias = flow.manners[position].form == Form::Alias;
        let left = match flow.uses(position).first() {
            Some(_) if is_alias && !flow.is_checked(position) => call,
            Some((user, _)) if flow.gives_mock(position) && flow.gives_mock(*user) => call,
            // It stays active for as long as its variable lives.
            _ if flow.gives_mock(position) => {
                let label = &flow.manners[flow.installer(position)].label;
                self.declare(&[label, &format!("{label}_mock")], false, call.expr)
            }
            Some(&first) => self.keep(position, call, first),
            // A lock stays taken for as long as its guard lives, as it did in the harness.
            None if !is_last
                && !flow.is_checked(position)
                && flow.api[flow.function(position).returns.whole].holds_loans_until_dropped =>
            {
                self.escapes[position] = true;
                self.declare(
                    &[&flow.dialect.nature(flow.function(position).returns.value).noun, "guard"],
                    false,
                    call.expr,
                )
            }
            None => return self.check_result(position, call.expr),
        };
        self.values.insert(position, left);
    }

    fn argument(&mut self, usage @ (position, index): Use) -> Left {
        let (flow, call) = (self.flow, self.flow.call(position));
        let param = &flow.function(position).params[index];
        let value = match &call.args[index] {
            Arg::Literal(value) => value,
            Arg::Null => {
                let expr = Expr::expected(param.ty, &Value::Null);
                return Left { expr, is_inlined: true, mobility: Mobility::FREE };
            }
            Arg::Value(source) | Arg::Error(source) => return self.made(*source, usage),
        };
        let is_kept = param.kept_by_argument || param.kept_by_result && self.escapes[position];
        let hole = Some((call.function, index));
        let literal = Expr::Literal(Literal { ty: param.ty, value: value.clone(), hole, is_kept });
        let expr = self.input(literal, param.ty, usage);
        let is_checked = |&(user, at): &Use| flow.expected(user, Place::Argument(at)).is_some();
        let is_alias = flow.manners[position].form == Form::Alias && param.mode == Mode::Exclusive;
        let uses = if is_alias { flow.final_uses(position) } else { vec![usage] };
        let is_seen = is_kept || uses.len() > 1 || uses.iter().any(is_checked);
        if param.mode == Mode::Owned || !is_seen || matches!(expr, Expr::Column(..)) {
            return Left { expr, is_inlined: true, mobility: Mobility::FREE };
        }
        let noun = flow.dialect.nature(param.ty).noun;
        self.declare(&[&param.name, &noun], param.mode == Mode::Exclusive, expr)
    }

    fn made(&mut self, source: usize, usage @ (position, index): Use) -> Left {
        let (flow, mut left) = (self.flow, self.values[&source].clone());
        let (wanted, given) = (flow.function(position).params[index].ty, left.expr.ty(flow.api));
        let Some(given) = given else { return left };
        if left.is_inlined && flow.manners[source].form == Form::Constant {
            left.expr = self.input(left.expr, given, usage);
        }
        if matches!(flow.api[given].shape, Shape::Reference { target, .. } if target == wanted) {
            left.expr = Expr::Part(Box::new(left.expr), Selector::Referent, wanted);
        }
        left
    }

    fn input(&mut self, value: Expr, ty: TypeId, usage: Use) -> Expr {
        let flow = self.flow;
        let passed_on = flow.final_uses(usage.0).first().copied();
        let names = [usage].into_iter().chain(passed_on);
        let names = names.map(|(user, index)| flow.function(user).params[index].name.clone());
        let wishes = names.chain([flow.dialect.nature(ty).noun, "input".to_owned()]).collect();
        self.cell(Cell { value, ty, taken_by: Some(usage), wishes })
    }

    fn cell(&mut self, cell: Cell) -> Expr {
        let column = (self.columns)(self.cells.len()).map(|name| Expr::Column(name, cell.ty));
        let expr = column.unwrap_or_else(|| cell.value.clone());
        self.cells.push(cell);
        expr
    }

    /// Makes the result of a call available to later ones, and checks it if that is asked for.
    fn keep(&mut self, position: usize, call: Left, (user, index): Use) -> Left {
        let (flow, failed) = (self.flow, self.flow.is_error_used(position));
        let is_named = matches!(call.expr, Expr::Variable(..));
        let value = Left { expr: self.payload(position, call.expr, failed), ..call };
        let ty = value.expr.ty(flow.api).unwrap_or(flow.function(position).returns.value);
        let mut facts = self.facts_of_payload(position);
        // Beside the looks that follow, a field that nothing has set tells nothing.
        if facts.iter().all(|fact| fact.is_unset && !fact.path.is_empty()) {
            facts.clear();
        }
        let is_loose = facts.is_empty() && !self.pinned[position];
        if let ([only], true) = (&flow.final_uses(position)[..], is_loose)
            && !self.has_checked_arguments(position)
            && self.can_inline(position, *only, &value)
        {
            return value;
        }
        let taken_as = &flow.function(user).params[index].name;
        let noun = if failed { "error".to_owned() } else { flow.dialect.nature(ty).noun };
        let says_little =
            VAGUE_NOUNS.contains(&&*noun) || flow.function(position).role == Some(Role::Holder);
        let result = if position == flow.case.focus { flow.dialect.habits().result } else { "" };
        let wishes =
            if says_little { [&**taken_as, &noun, result] } else { [&*noun, result, taken_as] };
        let left = match value.expr {
            Expr::Variable(..) if is_named => value,
            _ => self.declare(&wishes, flow.is_changed(position, ty), value.expr),
        };
        self.escapes[position] = true;
        self.assert(position, &left.expr, facts);
        left
    }

    fn payload(&self, position: usize, whole: Expr, failed: bool) -> Expr {
        let function = self.flow.call(position).function;
        match (self.flow.api[function].returns.is_fallible(), failed) {
            (false, _) => whole,
            (true, false) => Expr::Success(Box::new(whole), function),
            (true, true) => Expr::Failure(Box::new(whole), function),
        }
    }

    fn can_inline(&self, position: usize, (user, index): Use, value: &Left) -> bool {
        let flow = self.flow;
        let sources = flow.call(user).args.iter().filter_map(Arg::source);
        let is_pure = |at: &usize| flow.manners[*at].form.is_pure();
        let others: Vec<_> = sources.filter(|at| *at != position && !is_pure(at)).collect();
        let mut between = (position + 1..user).filter(|at| flow.is_written[*at]);
        let keeps_order = match value.mobility {
            Mobility { has_calls: false, .. } => self.width(&value.expr) <= CALL_WIDTH,
            Mobility { has_variables: false, .. } => !between.any(|at| flow.acts_on_the_world(at)),
            // Calls on literals alone can run before or after it.
            _ => {
                (others.is_empty() || index == 0 && others.iter().all(|at| flow.is_free(*at)))
                    && between.all(|at| is_pure(&at) || others.contains(&at))
                    && flow.folded[user].is_none()
            }
        };
        let param = &flow.function(user).params[index];
        let is_seen_later = flow.expected(user, Place::Argument(index)).is_some()
            || param.kept_by_argument && param.mode != Mode::Owned;
        // A lent temporary reads well as a receiver only, and a record as anything else.
        let is_lent = param.mode == Mode::Exclusive && flow.manners[user].form != Form::Setter;
        let is_awkward = is_lent && index > 0 && value.mobility.has_calls
            || index == 0
                && flow.manners[user].is_method
                && matches!(flow.manners[position].form, Form::Record | Form::Pure);
        keeps_order && !is_seen_later && !is_awkward && !flow.manners[position].needs_variable
    }

    /// Gives the widest inlined argument of a call a variable, if that saves breaking its line.
    fn shorten(&mut self, position: usize, call: &Expr) {
        let flow = self.flow;
        let sources = flow.call(position).args.iter().skip(self.continues_chain(position).into());
        let inlined = sources.filter_map(Arg::source).filter_map(|source| {
            let left = self.values.get(&source).filter(|left| left.is_inlined)?;
            (!matches!(flow.manners[source].form, Form::Alias | Form::Constant)).then_some(())?;
            Some((self.width(&left.expr).checked_sub(NAME_WIDTH)?, source))
        });
        let widest = inlined.max().filter(|_| !flow.function(position).is_step_of_replacement());
        let Some((saved, widest)) = widest else { return };
        // Formatters give each field of a record a line, where a variable would only add one.
        if saved + NAME_WIDTH <= WIDEST_FIELD && flow.dialect.write(call).ends_with('}') {
            return;
        }
        let beside = self.width_of_expected(position);
        let taken = self.payload(position, call.clone(), false);
        let (alone, total) =
            (self.width(if beside == 0 { &taken } else { call }), self.width(call));
        if alone > CALL_WIDTH || (CALL_WIDTH + 1..=CALL_WIDTH + saved).contains(&(total + beside)) {
            self.pinned[widest] = true;
        }
    }

    /// Whether it is a step of a builder, whose chain reads well over several lines.
    fn continues_chain(&self, position: usize) -> bool {
        let flow = self.flow;
        let keeps_type = |at: usize| {
            let function = flow.function(at);
            let receiver = function.params.first().filter(|param| param.name == "self");
            receiver.is_some_and(|param| param.ty == flow.api.referent(function.returns.value))
        };
        let source = flow.call(position).args.first().and_then(Arg::source);
        flow.case.program.is_used(position)
            && flow.manners[position].is_method
            && (keeps_type(position) || source.is_some_and(keeps_type))
    }

    /// A temporary cannot be lent to something that outlives its statement.
    fn pin_lenders(&mut self) {
        for position in (0..self.pinned.len()).rev().filter(|at| self.flow.is_written[*at]) {
            let params = &self.flow.function(position).params;
            for (arg, param) in self.flow.call(position).args.iter().zip(params) {
                let outlives =
                    param.kept_by_argument || param.kept_by_result && self.escapes[position];
                let is_inlined = |at: &usize| self.values.get(at).is_some_and(|it| it.is_inlined);
                if let Some(source) = arg.source().filter(is_inlined).filter(|_| outlives) {
                    self.escapes[source] = true;
                    self.pinned[source] |= param.mode != Mode::Owned;
                }
            }
        }
    }

    fn declare(&mut self, wishes: &[&str], is_changed: bool, value: Expr) -> Left {
        let (name, ty) = (self.variables.declare(wishes), value.ty(self.flow.api));
        self.steps.push(Step::Let { name: name.clone(), is_changed, value });
        Left::variable(Expr::Variable(name, ty.expect("a plain string is only ever expected")))
    }

    fn width(&self, expr: &Expr) -> usize {
        if self.flow.is_dense { 0 } else { self.flow.dialect.write(expr).chars().count() }
    }
}

impl Left {
    fn variable(expr: Expr) -> Self {
        Self {
            expr,
            is_inlined: false,
            mobility: Mobility { has_variables: true, ..Mobility::FREE },
        }
    }
}

impl Mobility {
    const FREE: Self = Self { has_calls: false, has_variables: false };

    fn and(self, other: Self) -> Self {
        Self {
            has_calls: self.has_calls || other.has_calls,
            has_variables: self.has_variables || other.has_variables,
        }
    }
}
