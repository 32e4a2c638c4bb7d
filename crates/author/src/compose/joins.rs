//! Lets functions that are too small for tests of their own share one.

use std::collections::BTreeSet;

use heck::ToSnakeCase;
use testwright_model::{Api, Call, Case, Check, Mode, Observer, Param};

use super::{Author, Gathering, Group, MOST_STATEMENTS, Member, chunks, common, gather};
use crate::flow::Flow;
use crate::layout::lay_out;
use crate::names::Description;
use crate::{Expr, Step};

/// Fewer functions of one name are more likely to have it by chance.
const LEAST_NAMESAKES: usize = 3;

/// How many steps a case may have that follows another in a test, and how many all may have.
const MOST_STEPS_OF_A_BLOCK: usize = 3;
const MOST_STEPS: usize = 9;

/// Methods whose names start with one of these do the same to different parts or types.
const FAMILIES: [&str; 14] = [
    "as",
    "checked",
    "from",
    "get",
    "has",
    "into",
    "is",
    "overflowing",
    "saturating",
    "serialize",
    "set",
    "to",
    "with",
    "wrapping",
];

/// A wider check is no one-liner.
const WIDEST_LINE: usize = 100;

impl Author<'_> {
    /// Accessors that look at the same value are checked side by side.
    pub(super) fn join_accessors<'c>(&self, groups: Vec<Group<'c>>) -> Vec<Group<'c>> {
        let is_look =
            |group: &Group| matches!(&group.members[..], [only] if self.only_looks(only.case));
        let (looks, mut groups): (Vec<_>, Vec<_>) = groups.into_iter().partition(is_look);
        let members = looks.into_iter().flat_map(|group| group.members).collect();
        let same = gather(members, |one: &Member, other| {
            set_up(one.case) == set_up(other.case)
                && one.case.program.calls[one.case.focus].args
                    == other.case.program.calls[other.case.focus].args
                && one.case.traces.is_within(&other.case.traces)
                && other.case.traces.is_within(&one.case.traces)
                && self.is_beside(one, other)
        });
        for members in same.into_iter().flat_map(|members| chunks(members, MOST_STATEMENTS)) {
            let form =
                if members.len() > 1 { self.joint_look(&members) } else { Gathering::Sequence };
            groups.push(Group { members, form });
        }
        groups
    }

    /// Short tests of methods that have one name, as a macro makes them for several types.
    pub(super) fn join_namesakes<'c>(&self, groups: Vec<Group<'c>>) -> Vec<Group<'c>> {
        let are_namesakes = |one: &Member, other: &Member| self.method(one) == self.method(other);
        self.join_lines(groups, LEAST_NAMESAKES, &are_namesakes, &|members| {
            common(members).of_namesakes(self.method(&members[0]).unwrap_or_default())
        })
    }

    /// Short tests of a type's methods whose names start alike, such as `as_bool` and `as_str`.
    pub(super) fn join_relatives<'c>(&self, groups: Vec<Group<'c>>) -> Vec<Group<'c>> {
        let are_relatives = |one: &Member, other: &Member| self.are_relatives(one, other);
        self.join_lines(groups, 2, &are_relatives, &|members| self.describe_relatives(members))
    }

    /// Short cases of one function that end alike, or in yes and no, follow each other in one test, where the language
    /// allows it.
    pub(super) fn join_blocks<'c>(&self, groups: Vec<Group<'c>>) -> Vec<Group<'c>> {
        let api = self.dialect.api();
        let is_block = |member: &Member| {
            let mut calls = member.case.program.calls.iter();
            member.steps.len() <= MOST_STEPS_OF_A_BLOCK
                && member.steps.iter().all(|step| self.width(step) <= WIDEST_LINE)
                && member.case.panic.is_none()
                && !calls.any(|it| api[it.function].is_step_of_replacement())
        };
        let is_short = |it: &Group| {
            self.dialect.habits().shadows
                && matches!(it.form, Gathering::Sequence)
                && it.members.iter().all(is_block)
        };
        let (short, mut groups): (Vec<_>, Vec<_>) = groups.into_iter().partition(is_short);
        let item = |it: &Member| api[it.description.subject].item;
        let count = |members: &[Member]| members.iter().map(|it| it.steps.len()).sum::<usize>();
        let mut joined: Vec<Group> = Vec::new();
        for group in short {
            let first = &group.members[0];
            let takes = |host: &&mut Group| {
                let mut all = host.members.iter().chain(&group.members);
                item(&host.members[0]) == item(first)
                    && host.members[0].description.title == first.description.title
                    && self.is_beside(&host.members[0], first)
                    && all.all(|it| it.description.is_comparable_with(&first.description))
                    && count(&host.members) + count(&group.members) <= MOST_STEPS
            };
            match joined.iter_mut().find(takes) {
                Some(host) => host.members.extend(group.members),
                None => joined.push(group),
            }
        }
        groups.extend(joined);
        groups
    }

    fn width(&self, step: &Step) -> usize {
        step.expressions().iter().map(|it| self.dialect.write(it).chars().count()).sum()
    }

    /// The words for a method's type, and the first of its own.
    fn family(&self, member: &Member) -> Option<(String, String)> {
        let api = self.dialect.api();
        let item = &api[api[member.description.subject].item?];
        let (owner, method) = item.name.rsplit_once(item.separator())?;
        let start = method.to_snake_case().split_once('_')?.0.to_owned();
        FAMILIES.contains(&&*start).then_some((owner.split('<').next()?.to_snake_case(), start))
    }

    fn are_relatives(&self, one: &Member, other: &Member) -> bool {
        self.family(one).is_some_and(|it| Some(it) == self.family(other))
    }

    fn describe_relatives(&self, members: &[Member]) -> Description {
        let (owner, start) = self.family(&members[0]).unwrap_or_default();
        common(members).of_relatives(&owner, &start)
    }

    /// Joins the tests that are one check for each case, after the same set-up or none.
    fn join_lines<'c>(
        &self,
        groups: Vec<Group<'c>>,
        least_functions: usize,
        belong: &dyn Fn(&Member, &Member) -> bool,
        describe: &dyn Fn(&[Member]) -> Description,
    ) -> Vec<Group<'c>> {
        let is_short = |it: &Group| {
            matches!(it.form, Gathering::Sequence)
                && it
                    .members
                    .iter()
                    .all(|it| self.line(it).is_some() && it.description.title.is_none())
        };
        let (short, mut groups): (Vec<_>, Vec<_>) = groups.into_iter().partition(is_short);
        let set_up = |member: &Member| self.line(member).map(|it| it.0.to_vec());
        let families = gather(short, |one: &Group, other| {
            let mut others = one.members.iter().chain(&other.members);
            let first = &one.members[0];
            belong(first, &other.members[0])
                && self.is_beside(first, &other.members[0])
                && others.all(|it| {
                    it.description.ends_as(&first.description) && set_up(it) == set_up(first)
                })
        });
        for family in families.into_iter().flat_map(|it| chunks(it, MOST_STATEMENTS)) {
            let item = |it: &Group| self.dialect.api()[it.members[0].description.subject].item;
            if BTreeSet::from_iter(family.iter().map(item)).len() < least_functions {
                groups.extend(family);
                continue;
            }
            let members = Vec::from_iter(family.into_iter().flat_map(|group| group.members));
            let checks = members.iter().filter_map(|it| self.line(it)).map(|it| it.1.clone());
            let steps = set_up(&members[0]).into_iter().flatten().chain(checks).collect();
            groups.push(Group { form: Gathering::Joint(steps, describe(&members)), members });
        }
        groups
    }

    /// Its set-up and its one check, if that leaves the set-up fit for further checks.
    fn line<'m>(&self, member: &'m Member) -> Option<(&'m [Step], &'m Step)> {
        let (api, case) = (self.dialect.api(), member.case);
        let (check @ Step::Check(actual, _), set_up) = member.dense.split_last()? else {
            return None;
        };
        let keeps = |expr: &&Expr| {
            let Expr::Call(function, args) = expr else { return true };
            args.iter().zip(&api[*function].params).all(|(arg, param)| {
                !matches!(arg, Expr::Variable(..)) || api.aliasing || is_only_read(api, param)
            })
        };
        (set_up.iter().all(|it| !matches!(it, Step::Check(..)))
            && actual.walk().iter().all(keeps)
            && self.width(check) <= WIDEST_LINE
            && (set_up.is_empty() || case.focus + 1 == case.program.calls.len())
            && !case.program.calls.iter().any(|call| api[call.function].is_step_of_replacement()))
        .then_some((set_up, check))
    }

    fn only_looks(&self, case: &Case) -> bool {
        let api = self.dialect.api();
        let [look] = &case.program.calls[case.focus..] else { return false };
        let function = &api[look.function];
        function.observer == Some(Observer::Getter)
            && (api.aliasing || function.params.iter().all(|it| is_only_read(api, it)))
            && look.args.iter().all(|arg| arg.source().is_some())
            && case.checks.iter().all(|check| check.place == testwright_model::Place::Result)
            && case.panic.is_none()
            && !case.program.calls.iter().any(|call| api[call.function].is_step_of_replacement())
    }

    /// Whether their tests would stand in one file.
    fn is_beside(&self, one: &Member, other: &Member) -> bool {
        let api = self.dialect.api();
        let place = |it: &Member| {
            let item = api[it.description.subject].item;
            (it.case.program.scope(api), item.map(|item| self.dialect.file_of(item)))
        };
        place(one) == place(other)
    }

    fn method(&self, member: &Member) -> Option<&str> {
        let api = self.dialect.api();
        Some(api[api[member.description.subject].item?].own_name())
    }

    fn joint_look(&self, members: &[Member]) -> Gathering {
        let mut joint = members[0].case.clone();
        for Member { case, .. } in &members[1..] {
            let own = case.checks.iter().filter(|check| check.call == case.focus);
            let call = joint.program.calls.len();
            joint.checks.extend(own.map(|check| Check { call, ..check.clone() }));
            joint.program.calls.push(case.program.calls[case.focus].clone());
            joint.failed.push(case.failed[case.focus]);
        }
        let flow = Flow::of(self.dialect, &joint);
        let labels: Vec<_> =
            members.iter().map(|it| self.method(it).unwrap_or_default().to_owned()).collect();
        let noun = self.dialect.nature(flow.function(joint.focus).params[0].ty).noun;
        let noun = if noun.is_empty() { "value" } else { &noun };
        Gathering::Joint(
            lay_out(&flow, &[], &|_| None).steps,
            common(members).of_accessors(noun, &labels),
        )
    }
}

fn is_only_read(api: &Api, param: &Param) -> bool {
    param.mode == Mode::Shared || param.mode == Mode::Owned && api[param.ty].copied
}

fn set_up(case: &Case) -> &[Call] {
    &case.program.calls[..case.focus]
}
