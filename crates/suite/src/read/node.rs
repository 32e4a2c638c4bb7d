//! Source as plain trees, in which a test and the template of a function can be compared.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;

/// An expression, or a statement that a template may be. Parentheses are left out.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Node {
    /// All of it but its children, in a notation of the language's own. A variable has its name
    /// here, and a hole of a template `$0`, `$1` and so on. If it is empty, the node fits any other.
    pub head: String,
    pub children: Vec<Node>,
    /// Whether its address is taken, or what it points to. Only types can tell if that matters.
    pub is_address: Option<bool>,
}

#[derive(Clone, Debug, Deserialize)]
pub enum Statement {
    /// With a name for each result.
    Let(Vec<String>, Node),
    Do(Node),
    /// An assertion about the first of these that is a variable or a call.
    Check(Vec<Node>),
    /// The same, unless the first node is a call of equality on more than a result and a literal.
    Compare(Node, Vec<Node>),
}

/// The body of a test or of a fixture, less its expected values and its housekeeping.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Script {
    pub statements: Vec<Statement>,
    /// With a table, the statements run once for each row. Each cell is a variable.
    pub rows: Vec<Vec<(String, Node)>>,
    /// What a fixture gives.
    pub result: Option<Node>,
}

/// What stands in each hole, by its number.
pub(super) type Holes<'a> = BTreeMap<usize, Cow<'a, Node>>;

impl Node {
    /// As the last child, it spreads its own child over the rest of the arguments.
    pub const SPREAD: &'static str = "...";

    /// It has as its children the arguments that a spread hole has taken.
    pub const LIST: &'static str = "[...]";

    pub fn new(head: impl Into<String>, children: Vec<Self>) -> Self {
        Self { head: head.into(), children, is_address: None }
    }

    pub fn leaf(head: impl Into<String>) -> Self {
        Self::new(head, Vec::new())
    }

    /// `None` unless the rest is equal to the template.
    pub fn holes(&self, template: &Self) -> Option<Holes<'_>> {
        let mut holes = Holes::new();
        self.unify(template, &mut holes).then_some(holes)
    }

    pub(super) fn is_hole(&self) -> bool {
        self.head.starts_with('$')
    }

    /// The heads of all nodes in it that have no children.
    pub(super) fn leaves(&self) -> Vec<&str> {
        match &self.children[..] {
            [] => vec![&self.head],
            children => children.iter().flat_map(Self::leaves).collect(),
        }
    }

    fn unify<'a>(&'a self, template: &Self, holes: &mut Holes<'a>) -> bool {
        if let Some(number) = template.number() {
            holes.insert(number, Cow::Borrowed(self));
            return true;
        }
        if self.head != template.head {
            return self.head.is_empty();
        }
        let (mut own, mut other) = (&self.children[..], &template.children[..]);
        if let [fixed @ .., last] = other
            && last.head == Self::SPREAD
            && own.last().is_none_or(|last| last.head != Self::SPREAD)
            && let (Some(number), Some(rest)) = (last.children[0].number(), own.get(fixed.len()..))
        {
            holes.insert(number, Cow::Owned(Self::new(Self::LIST, rest.to_vec())));
            (own, other) = (&own[..fixed.len()], fixed);
        }
        own.len() == other.len() && own.iter().zip(other).all(|(own, it)| own.unify(it, holes))
    }

    fn number(&self) -> Option<usize> {
        self.head.strip_prefix('$')?.parse().ok()
    }
}

impl Statement {
    pub(super) fn nodes(&self) -> Vec<&Node> {
        match self {
            Self::Let(_, node) | Self::Do(node) => vec![node],
            Self::Check(nodes) => nodes.iter().collect(),
            Self::Compare(first, nodes) => [first].into_iter().chain(nodes).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(heads: &[&str]) -> Node {
        let argument = |head: &&str| match head.strip_suffix("...") {
            Some(inner) => Node::new(Node::SPREAD, vec![Node::leaf(inner)]),
            None => Node::leaf(*head),
        };
        Node::new("call", heads.iter().map(argument).collect())
    }

    #[test]
    fn a_spread_hole_takes_the_rest_of_the_arguments_or_a_spread_one() {
        let filled = |heads: &[&str]| {
            let node = call(heads);
            let holes = node.holes(&call(&["sum", "$0", "$1..."]))?;
            Some(Vec::from_iter(holes.values().map(|it| it.leaves().join(" "))).join("|"))
        };
        assert_eq!(filled(&["sum", "1", "2", "3"]).unwrap(), "1|2 3");
        assert_eq!(filled(&["sum", "1"]).unwrap(), "1|[...]");
        assert_eq!(filled(&["sum", "1", "rest..."]).unwrap(), "1|rest");
        assert_eq!(filled(&["", "1", "2"]).unwrap(), "1|2");
        assert_eq!((filled(&["sum"]), filled(&["product", "1"])), (None, None));
    }
}
