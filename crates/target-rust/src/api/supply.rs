//! How an argument of each type is written: a hole, a loan of one, a closure or a nested call.

use testwright_model::Mode;

use super::analysis::Analysis;
use super::graph::{is_literal, is_scalar};
use super::names::Reach;
use super::ty::{CLONE, COPY, ClosureKind, DEFAULT, Head, Name, STATIC, Ty, VEC, is_built_in};

/// Stands for a hole until the whole expression is numbered.
pub const HOLE: char = '§';

/// The name under which a formatter is lent to a call.
pub const FORMATTER: &str = "formatter";

/// Text with its holes, in order.
#[derive(Clone, Default)]
pub struct Fragment {
    /// `&` or `&mut `, which a receiver or an operand leaves out.
    pub borrow: &'static str,
    pub text: String,
    pub holes: Vec<Hole>,
    /// The keys of the traits that must be in scope.
    pub traits: Vec<Name>,
    pub extra_cost: u32,
}

#[derive(Clone)]
pub struct Hole {
    pub name: Name,
    pub ty: Ty,
    pub mode: Mode,
    pub inferred: bool,
    /// The input of the callable that it belongs to. Those of a driving call have none.
    pub input: Option<usize>,
}

/// The circumstances of an argument.
#[derive(Clone)]
pub struct Place {
    pub name: Name,
    pub reach: Reach,
    pub depth: usize,
    /// The parameter has one type only, so the argument is inferred from it and coerced to it.
    pub is_fixed: bool,
    /// A closure here may outlive the call.
    pub escapes: bool,
    /// The parameter is a `&'static`.
    pub is_static: bool,
}

impl Place {
    pub fn anywhere(reach: Reach, depth: usize) -> Self {
        Self { name: "".into(), reach, depth, is_fixed: false, escapes: false, is_static: false }
    }

    pub fn part(&self, name: &str) -> Self {
        Self { name: name.into(), is_fixed: false, is_static: false, ..self.clone() }
    }
}

impl Fragment {
    pub fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Fills the `$0`, `$1`, … of a template's text.
    pub fn compose(template: &str, parts: &[Fragment]) -> Self {
        let mut whole = Self::default();
        let mut pieces = template.split('$');
        whole.text.extend(pieces.next());
        for piece in pieces {
            let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
            let Ok(index) = piece[..piece.len() - rest.len()].parse::<usize>() else { continue };
            let part = &parts[index];
            let is_receiver = rest.starts_with(['.', '[']) && !rest.starts_with("..");
            if whole.text.ends_with('*') && !part.borrow.is_empty() {
                whole.text.pop();
            } else if !is_receiver {
                whole.text.push_str(part.borrow);
            }
            match is_receiver && part.text.starts_with('&') {
                true => whole.text.push_str(&format!("({})", part.text)),
                false => whole.text.push_str(&part.text),
            }
            whole.text.push_str(rest);
            let placed =
                |hole: &Hole| Hole { inferred: hole.inferred && !is_receiver, ..hole.clone() };
            whole.holes.extend(part.holes.iter().map(placed));
            whole.traits.extend(part.traits.iter().cloned());
            whole.extra_cost += part.extra_cost;
        }
        whole
    }

    /// The fragment as the `$0` of a template.
    pub fn within(self, template: &str) -> Self {
        Self::compose(template, &[self])
    }

    fn hole(place: &Place, ty: Ty, mode: Mode) -> Self {
        let hole =
            Hole { name: place.name.clone(), ty, mode, inferred: place.is_fixed, input: None };
        Self { text: HOLE.into(), holes: vec![hole], ..Self::default() }
    }

    fn costing(self, extra: u32) -> Self {
        Self { extra_cost: self.extra_cost + extra, ..self }
    }
}

/// `$first, …` up to but without `$end`.
pub fn hole_list(first: usize, end: usize) -> String {
    (first..end).map(|index| format!("${index}")).collect::<Vec<_>>().join(", ")
}

pub fn is_formatter(ty: &Ty) -> bool {
    ty.head == Head::Exclusive && ty.args[0].key() == "std::fmt::Formatter"
}

impl Analysis {
    pub fn argument(&self, ty: &Ty, place: &Place) -> Option<Fragment> {
        match &ty.head {
            _ if is_formatter(ty) => Some(Fragment::plain(FORMATTER)),
            Head::Shared if place.is_static => self.static_reference(ty, place),
            _ if is_literal(ty) => Some(Fragment::hole(place, ty.clone(), Mode::Owned)),
            Head::Shared | Head::Exclusive => self.loan(ty, place),
            Head::Closure(kind) => self.closure(*kind, &ty.args[0].args, &ty.args[1], place),
            Head::FunctionItem(key) => Some(Fragment::plain(self.names.mark(key)?)),
            Head::FunctionPointer => self.function_pointer(&ty.args[0].args, &ty.args[1]),
            Head::Named(key) if &**key == "std::fmt::Arguments" => {
                let text = Ty::new(Head::Shared, vec![Ty::plain("str")]);
                Some(self.argument(&text, &place.part("text"))?.within("format_args!(\"{}\", $0)"))
            }
            Head::Named(key) if let Some(rest) = key.strip_prefix(super::callable::GIVEN) => {
                let (support, calls) = rest.split_once(' ')?;
                let giver = Fragment::hole(&place.part(""), Ty::plain(support), Mode::Shared);
                Some(giver.within(&format!("$0{calls}")))
            }
            Head::Tuple if ty.args.len() > 4 => self.tuple(ty, place),
            _ if self.world.is_unsized(ty) => None,
            _ if self.names.can_name(ty, place.reach) => {
                Some(Fragment::hole(place, ty.clone(), Mode::Owned))
            }
            _ => self.nested_call(ty, place),
        }
    }

    /// It gets a type of its own that no call returns, so only literals fit.
    fn static_reference(&self, ty: &Ty, place: &Place) -> Option<Fragment> {
        let target = &ty.args[0];
        if is_literal(ty) {
            return Some(Fragment::hole(
                place,
                Ty::reference(false, STATIC, target.clone()),
                Mode::Owned,
            ));
        }
        let (owned, leak) = match target.head {
            Head::Slice => (Ty::named(VEC, target.args.clone()), "$0.leak()"),
            _ => (target.clone(), "Box::leak(Box::new($0))"),
        };
        let value = self.argument(&owned, &place.part(&place.name))?;
        (!self.world.borrows(&owned)).then(|| value.within(leak).costing(3))
    }

    fn loan(&self, ty: &Ty, place: &Place) -> Option<Fragment> {
        let (target, is_shared) = (&ty.args[0], ty.head == Head::Shared);
        let (borrow, mode) =
            if is_shared { ("&", Mode::Shared) } else { ("&mut ", Mode::Exclusive) };
        let owner = match target.head {
            Head::Slice => Some((Ty::named(VEC, target.args.clone()), "slice")),
            _ => (target.key() == "str").then(|| (Ty::plain(super::ty::STRING), "str")),
        };
        if let Some((owner, view)) = owner {
            let hole = Fragment::hole(&place.part(&place.name), owner, mode);
            let method = format!("$0.as_{}{view}()", if is_shared { "" } else { "mut_" });
            return Some(if place.is_fixed {
                Fragment { borrow, ..hole }
            } else {
                hole.within(&method)
            });
        }
        if self.world.is_unsized(target) {
            return Some(Fragment::hole(place, ty.clone(), Mode::Owned));
        }
        let mut value = self.argument(target, place)?;
        if value.text.chars().eq([HOLE]) && value.borrow.is_empty() {
            value.holes[0].mode = mode;
        } else {
            value = value.within("$0");
        }
        Some(Fragment { borrow, ..value })
    }

    fn closure(
        &self,
        kind: ClosureKind,
        inputs: &[Ty],
        output: &Ty,
        place: &Place,
    ) -> Option<Fragment> {
        let answer = |name: &str| self.argument(output, &place.part(name));
        if kind == ClosureKind::Scripted {
            let script =
                Fragment::compose("«self::replies»($0, $1)", &[answer("first")?, answer("later")?]);
            return Some(script.costing(3));
        }
        let header = |used: Option<(usize, &str)>| {
            let name = |index| used.filter(|(at, _)| *at == index).map_or("_", |(_, name)| name);
            format!("|{}|", (0..inputs.len()).map(name).collect::<Vec<_>>().join(", "))
        };
        let capture = if place.escapes { "move " } else { "" };
        let tested = inputs.first().map(Ty::without_references).filter(|ty| is_scalar(ty.key()));
        let closure = if let (Some(tested), "bool", [input]) = (tested, output.key(), inputs) {
            let stars = std::iter::successors(input.referent(), |ty| ty.referent()).map(|_| '*');
            let stars: String = stars.collect();
            let name = if tested.key() == "char" { "c" } else { "item" };
            let test = format!("{capture}|{name}| {stars}{name} == $0");
            self.argument(tested, &place.part(name))?.within(&test)
        } else if output.is_unit() {
            Fragment::plain(format!("{} {{}}", header(None)))
        } else if let Some(index) = inputs.iter().position(|input| input == output) {
            Fragment::plain(format!("{} value", header(Some((index, "value")))))
        } else {
            let is_cloned = !self.implements(output, COPY) && self.implements(output, CLONE);
            let body = if is_cloned { "$0.clone()" } else { "$0" };
            answer("answer")?.within(&format!("{capture}{} {body}", header(None)))
        };
        let qualified =
            if kind == ClosureKind::Async { closure.within("async $0") } else { closure };
        Some(qualified.costing(1))
    }

    /// A pointer captures nothing, so it has no holes.
    fn function_pointer(&self, inputs: &[Ty], output: &Ty) -> Option<Fragment> {
        let echoed = inputs.iter().position(|input| input == output);
        let name = |index| if echoed == Some(index) { "value" } else { "_" };
        let names = (0..inputs.len()).map(name).collect::<Vec<_>>().join(", ");
        let body = match output.key() {
            _ if echoed.is_some() => "value",
            _ if output.is_unit() => "{}",
            "bool" => "true",
            super::ty::RESULT if self.implements(&output.args[0], DEFAULT) => {
                "Ok(Default::default())"
            }
            _ if self.implements(output, DEFAULT) => "Default::default()",
            _ => return None,
        };
        Some(Fragment::plain(format!("|{names}| {body}")).costing(2))
    }

    fn tuple(&self, ty: &Ty, place: &Place) -> Option<Fragment> {
        let parts = ty.args.iter().map(|part| self.argument(part, &place.part(&place.name)));
        let comma = if ty.args.len() == 1 { "," } else { "" };
        let template = format!("({}{comma})", hole_list(0, ty.args.len()));
        Some(Fragment::compose(&template, &parts.collect::<Option<Vec<_>>>()?))
    }

    /// A value whose type has no name cannot be kept, so it is made where it is needed.
    fn nested_call(&self, ty: &Ty, place: &Place) -> Option<Fragment> {
        let inner = Place { depth: place.depth.checked_sub(1)?, ..place.part(&place.name) };
        if ty.head == Head::Tuple {
            return self.tuple(ty, &inner);
        }
        if is_built_in(ty.key()) && !ty.contains(&Ty::is_closure) {
            return None;
        }
        let mut direct = self.producers_of(ty).iter().filter(|producer| producer.steps.is_empty());
        direct.find_map(|producer| {
            let callable = &self.callables[producer.callable];
            let feeds_on_itself =
                callable.inputs.iter().any(|(_, it)| it.without_references().head == ty.head);
            let instance = (!feeds_on_itself)
                .then(|| self.produce(producer, ty, inner.reach, inner.depth))??;
            let is_ready = !callable.facts.is_async && !instance.inputs.iter().any(is_formatter);
            is_ready.then(|| self.call(callable, &instance, &inner))?
        })
    }
}
