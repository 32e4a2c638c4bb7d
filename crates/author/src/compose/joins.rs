//! Lets functions that are too small for tests of their own share one.

use std::collections::BTreeSet;

use testwright_model::{Call, Case, Check, Mode, Observer};

use super::{Author, Group, MOST_STATEMENTS, Member, chunks, gather};
use crate::Step;
use crate::flow::Flow;
use crate::layout::lay_out;
use crate::names::Description;

/// Fewer functions of one name are more likely to have it by chance.
const LEAST_NAMESAKES: usize = 3;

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
                && one.case.traces == other.case.traces
                && self.is_beside(one, other)
        });
        for members in same.into_iter().flat_map(|members| chunks(members, MOST_STATEMENTS)) {
            let joint = (members.len() > 1).then(|| self.joint_look(&members));
            groups.push(Group { members, is_table: false, joint });
        }
        groups
    }

    /// One-line tests of methods that have one name, as a macro makes them for several types.
    pub(super) fn join_namesakes<'c>(&self, groups: Vec<Group<'c>>) -> Vec<Group<'c>> {
        let is_line = |member: &Member| {
            matches!(member.steps[..], [Step::Check(..)]) && member.case.program.calls.len() == 1
        };
        let is_short = |it: &Group| !it.is_table && it.members.iter().all(is_line);
        let (lines, mut groups): (Vec<_>, Vec<_>) = groups.into_iter().partition(is_short);
        let members = lines.into_iter().flat_map(|group| group.members).collect();
        let namesakes = gather(members, |one: &Member, other| {
            self.method(one) == self.method(other)
                && one.description.ends_as(&other.description)
                && self.is_beside(one, other)
        });
        for members in namesakes.into_iter().flat_map(|it| chunks(it, 2 * MOST_STATEMENTS)) {
            let item = |member: &Member| self.dialect.api()[member.description.subject].item;
            if BTreeSet::from_iter(members.iter().map(item)).len() < LEAST_NAMESAKES {
                let own = gather(members, |one, other| item(one) == item(other)).into_iter();
                groups.extend(own.map(|members| Group { members, is_table: false, joint: None }));
                continue;
            }
            let common =
                Description::common(&Vec::from_iter(members.iter().map(|it| &it.description)));
            let description = common.of_namesakes(self.method(&members[0]).unwrap_or_default());
            let steps = members.iter().flat_map(|member| member.steps.clone()).collect();
            groups.push(Group { members, is_table: false, joint: Some((steps, description)) });
        }
        groups
    }

    fn only_looks(&self, case: &Case) -> bool {
        let api = self.dialect.api();
        let [look] = &case.program.calls[case.focus..] else { return false };
        let function = &api[look.function];
        let keeps = |it: &testwright_model::Param| it.mode != Mode::Owned || api[it.ty].copied;
        let is_pure = api.aliasing || function.params.iter().all(|it| it.mode != Mode::Exclusive);
        function.observer == Some(Observer::Getter)
            && is_pure
            && function.params.iter().all(keeps)
            && look.args.iter().all(|arg| arg.source().is_some())
            && case.checks.iter().all(|check| check.place == testwright_model::Place::Result)
            && case.panic.is_none()
            && !case.program.calls.iter().any(|call| api[call.function].is_step_of_replacement())
    }

    /// Whether their tests would stand in one file.
    fn is_beside(&self, one: &Member, other: &Member) -> bool {
        let api = self.dialect.api();
        let place = |it: &Member| {
            let item = api[it.description.subject].item.map(|item| &api[item]);
            (it.case.program.scope(api), item.map(|item| (&item.module, &item.span.file)))
        };
        place(one) == place(other)
    }

    fn method(&self, member: &Member) -> Option<&str> {
        let api = self.dialect.api();
        let item = &api[api[member.description.subject].item?];
        item.name.rsplit(item.separator()).next()
    }

    fn joint_look(&self, members: &[Member]) -> (Vec<Step>, Description) {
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
        let common = Description::common(&Vec::from_iter(members.iter().map(|it| &it.description)));
        let noun = if noun.is_empty() { "value" } else { &noun };
        (lay_out(&flow, &[], &|_| None).steps, common.of_accessors(noun, &labels))
    }
}

fn set_up(case: &Case) -> &[Call] {
    &case.program.calls[..case.focus]
}
