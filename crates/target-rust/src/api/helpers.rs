//! Adds the makers, adapters and observers that the items' functions need.

use rustc_hash::FxHashSet;
use testwright_model::Observer;

use super::builder::Builder;
use super::callable::{Callable, Role};
use super::drive::COLLECT;
use super::graph::{DEEPEST_VALUE, Producer, Step, is_literal, parts};
use super::names::Reach;
use super::solve::{Instance, Request};
use super::ty::{CLONE, COPY, DEBUG, DISPLAY, Head, ITERATOR, OPTION, RESULT, STRING, Ty, VEC};
use super::world::Template;

/// Types further than this from an item get only the one maker that they cannot do without.
const RICH_GENERATIONS: usize = 4;

/// For one type: of constants and variants, of generic items, and of a dependency's functions.
const MOST_MAKERS: usize = 64;
const MOST_INSTANCES: usize = 4;

impl Builder<'_> {
    pub fn add_helpers(&mut self, private: bool) {
        while let Some((ty, reach, generation)) = self.wanted.pop_front() {
            self.generation = generation + 1;
            self.add_makers(&ty, reach, generation < RICH_GENERATIONS);
        }
        let mut observed = FxHashSet::default();
        for (ty, reach) in std::mem::take(&mut self.shown) {
            let payloads =
                if matches!(ty.key(), OPTION | RESULT) { ty.args.clone() } else { vec![ty] };
            for payload in payloads {
                let ty = payload
                    .referent()
                    .filter(|it| !self.analysis.world.is_unsized(it))
                    .unwrap_or(&payload);
                let is_public = self.analysis.names.can_name(ty, Reach::Public);
                if (is_public || (private && reach == Reach::Inside)) && observed.insert(ty.clone())
                {
                    self.add_observers(ty, if is_public { Reach::Public } else { Reach::Inside });
                }
            }
        }
    }

    /// Lets a test look at a value that something else has written to, such as a writer's buffer.
    pub fn add_lender(&mut self, ty: &Ty, reach: Reach) {
        if !is_literal(ty) {
            return self.shown.push((ty.clone(), reach));
        }
        let lent = Ty::new(Head::Shared, vec![ty.clone()]);
        let holder =
            self.add_plain("literal", Template::new("$0"), ty.clone(), ty.clone(), Reach::Public);
        holder
            .inspect(|holder| self.functions[*holder].role = Some(testwright_model::Role::Holder));
        let mut observe = |text: &str, output: Ty, observer| {
            let added = self.add_plain(
                "contents",
                Template::new(text),
                lent.clone(),
                output,
                Reach::Public,
            );
            added.inspect(|added| self.functions[*added].observer = Some(observer));
        };
        observe("$0", lent.clone(), Observer::DebugText);
        if *ty == Ty::named(VEC, vec![Ty::plain("u8")]) {
            let text = Ty::named("std::borrow::Cow", vec![Ty::plain("str")]);
            observe("String::from_utf8_lossy($0)", text, Observer::Text);
        }
    }

    /// Lets a test keep the list that it gives to a spy, and read it.
    pub fn add_list_of_calls(&mut self) {
        let (calls, reach) = (Ty::plain(super::stubs::CALLS), Reach::Public);
        let lent = Ty::new(Head::Shared, vec![calls.clone()]);
        let handle =
            self.add_plain("calls", Template::new("$0.clone()"), lent.clone(), calls, reach);
        handle.inspect(|it| self.functions[*it].role = Some(testwright_model::Role::Handle));
        let list = Template { observer: Some(Observer::Drain), ..Template::new("$0.list()") };
        self.add_plain("calls", list, lent, Ty::named(VEC, vec![Ty::plain(STRING)]), reach);
    }

    fn add_makers(&mut self, ty: &Ty, reach: Reach, is_rich: bool) {
        let analysis = self.analysis;
        let public = analysis.witness(ty, Reach::Public).map(|it| (it, Reach::Public));
        let Some((witness, widest)) = public.or(analysis.witness(ty, reach).map(|it| (it, reach)))
        else {
            return;
        };
        self.add_producer(witness, ty, &[widest]);
        let (mut makers, mut instances) = (0, 0);
        for producer in analysis.producers_of(ty).iter().filter(|_| is_rich) {
            let callable = &analysis.callables[producer.callable];
            // Items without type parameters are all there already.
            let is_there = callable.item().is_some() && callable.generics.params.is_empty();
            let (count, limit) = match callable.role {
                Role::LastResort if analysis.names.can_name(ty, Reach::Public) => continue,
                _ if producer.is_indirect() && !witness.is_indirect() => continue,
                // A conversion from a more deeply nested form of the type leads on without end.
                _ if callable
                    .inputs
                    .iter()
                    .any(|(_, it)| it.head == ty.head && it.size() > producer.gives.size()) =>
                {
                    continue;
                }
                _ if is_there && !producer.is_indirect() => continue,
                Role::Maker => (&mut makers, MOST_MAKERS),
                _ => (&mut instances, MOST_INSTANCES),
            };
            if *count < limit {
                *count +=
                    usize::from(self.add_producer(producer, ty, &[Reach::Public, reach]).is_some());
            }
        }
    }

    fn add_producer(&mut self, producer: &Producer, ty: &Ty, reaches: &[Reach]) -> Option<()> {
        let analysis = self.analysis;
        let produce =
            |reach: &Reach| Some((analysis.produce(producer, ty, *reach, DEEPEST_VALUE)?, *reach));
        let (instance, reach) = reaches.iter().find_map(produce)?;
        self.add(&analysis.callables[producer.callable], &instance, reach)?;
        let mut whole = instance.output;
        // A call hands on the payload of its own result.
        let mut is_result = true;
        for step in &producer.steps {
            let (_, part) =
                parts(&analysis.world, &whole).into_iter().find(|(it, _)| it == step)?;
            let part = analysis.normalise(&part)?;
            let is_free = is_result && matches!(step, Step::Value | Step::Error);
            is_result = !is_free && self.add_adapter(step, &whole, &part, reach)?;
            whole = part;
        }
        Some(())
    }

    /// Gives whether the part is the adapter's whole result.
    fn add_adapter(&mut self, step: &Step, whole: &Ty, part: &Ty, reach: Reach) -> Option<bool> {
        let optional = Ty::named(OPTION, vec![part.clone()]);
        let (text, output) = match step {
            Step::Field(name) => (format!("$0.{name}"), part.clone()),
            Step::Variant(name) => {
                let path = self.analysis.names.mark(whole.key())?;
                (
                    format!("if let {path}::{name}(inner) = $0 {{ Some(inner) }} else {{ None }}"),
                    optional,
                )
            }
            Step::Element => ("$0.into_iter().next()".to_owned(), optional),
            Step::Value | Step::Error => ("$0".to_owned(), whole.clone()),
            Step::Referent if self.analysis.implements(part, COPY) => {
                ("*$0".to_owned(), part.clone())
            }
            Step::Referent if self.analysis.implements(part, CLONE) => {
                ("$0.clone()".to_owned(), part.clone())
            }
            Step::Referent => return None,
        };
        let is_whole = output == *part;
        let position =
            self.add_plain("part", Template::new(&text), whole.clone(), output, reach)?;
        if matches!(step, Step::Field(_)) && self.has_several_owners(whole) {
            self.syntax[position].drops_the_rest = true;
            for (head, borrow) in [(Head::Shared, "&"), (Head::Exclusive, "&mut ")] {
                let [whole, part] = [whole, part].map(|ty| Ty::new(head.clone(), vec![ty.clone()]));
                self.add_plain(
                    "part",
                    Template::new(format!("{borrow}{text}")),
                    whole,
                    part,
                    reach,
                );
            }
        }
        Some(is_whole)
    }

    /// Such parts, as the two ends of a channel, may work only while the others live.
    fn has_several_owners(&self, whole: &Ty) -> bool {
        let is_owner = |ty: &Ty| !is_literal(ty) && !self.analysis.implements(ty, COPY);
        parts(&self.analysis.world, whole).iter().filter(|(_, part)| is_owner(part)).count() > 1
    }

    fn add_observers(&mut self, ty: &Ty, reach: Reach) {
        let analysis = self.analysis;
        let Some(scope) = analysis.names.scope_of_type(ty).filter(|_| !is_literal(ty)) else {
            return;
        };
        let id = self.shapes.intern(ty, scope);
        let is_error = ty.mentions_subject() && analysis.implements(ty, "std::error::Error");
        if self.shapes.is_transparent(id) && !is_error {
            return;
        }
        self.add_getters(ty, reach);
        let lent = Ty::new(Head::Shared, vec![ty.clone()]);
        let mut observe = |label: &str, text: &str, observer, input: &Ty, output: Ty| {
            let template = Template { observer: Some(observer), ..Template::new(text) };
            self.add_plain(label, template, input.clone(), output, reach);
        };
        if ty.key() == super::recipes::RESPONSE {
            return observe(
                "status",
                "$0.status().as_u16()",
                Observer::Getter,
                &lent,
                Ty::plain("u16"),
            );
        }
        if ty.key() == "std::io::Cursor" {
            observe("position", "$0.position()", Observer::Getter, &lent, Ty::plain("u64"));
            if ty.args[0].key() == VEC {
                let contents = Ty::new(Head::Shared, ty.args.clone());
                observe("contents", "$0.get_ref()", Observer::Getter, &lent, contents);
            }
        }
        if ty.key() == "std::io::BufWriter" && ty.args[0].key() == VEC {
            observe(
                "contents",
                "$0.into_inner().unwrap()",
                Observer::Drain,
                ty,
                ty.args[0].clone(),
            );
        }
        let item = analysis.associated_type(ty, ITERATOR, "Item");
        if let Some(item) = item.filter(|item| analysis.names.can_name(item, reach)) {
            observe(
                "collect",
                &format!("$0{COLLECT}"),
                Observer::Drain,
                ty,
                Ty::named(VEC, vec![item]),
            );
        }
        if analysis.implements(ty, DISPLAY) {
            observe("display", "$0.to_string()", Observer::Text, &lent, Ty::plain(STRING));
        }
        if analysis.implements(ty, DEBUG) {
            observe(
                "debug",
                "format!(\"{:?}\", *$0)",
                Observer::DebugText,
                &lent,
                Ty::plain(STRING),
            );
        }
    }

    /// The getters of a generic type, for this instance of it.
    fn add_getters(&mut self, ty: &Ty, reach: Reach) {
        let analysis = self.analysis;
        let of_items = analysis.callables.iter().take_while(|callable| callable.item().is_some());
        let getters = of_items
            .filter(|it| it.owner.head == ty.head && it.inputs.len() == 1 && it.has_receiver());
        let mut count = 0;
        for getter in getters.filter(|it| it.template().is_none() && !it.facts.is_unsafe) {
            let request = Request { equal: Some((&getter.owner, ty)), ..Request::new(reach, None) };
            let is_plain =
                |instance: &Instance| is_literal(&instance.output) && !instance.output.is_unit();
            let instance = analysis.instantiate(getter, &request).filter(is_plain);
            if let Some(instance) =
                instance.filter(|_| count < MOST_INSTANCES && analysis.is_visible(getter, reach))
            {
                count += usize::from(self.add(getter, &instance, reach).is_some());
            }
        }
    }

    /// A helper of one argument, whose result holds whatever that argument has borrowed.
    fn add_plain(
        &mut self,
        label: &str,
        template: Template,
        input: Ty,
        output: Ty,
        reach: Reach,
    ) -> Option<usize> {
        let declared =
            Ty::with_lifetimes(output.head.clone(), output.args.clone(), vec!["'*".into()]);
        let helper =
            Callable::helper(label, template, vec![("self".into(), input.clone())], declared);
        let (arguments, owner) = (Vec::new(), Ty::unit());
        let instance = Instance { arguments, owner, of_trait: None, inputs: vec![input], output };
        self.add(&Callable { role: Role::Observer, ..helper }, &instance, reach)
    }
}
