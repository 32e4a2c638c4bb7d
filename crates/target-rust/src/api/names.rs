//! The best path to each definition, the scope in which it is valid, and the spelling of types.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use testwright_model::{Api, Scope, ScopeId};

use super::ty::{Head, Name, Ty, is_built_in, last_segment};
use super::world::{Entry, Visibility, World};
use crate::catalog::ScopeSyntax;
use crate::code::Code;

const PRELUDE: &str = "Option Result Vec String Box Clone Copy Default Drop Eq Ord PartialEq \
    PartialOrd From Into AsRef AsMut Iterator IntoIterator DoubleEndedIterator ExactSizeIterator \
    Extend ToOwned ToString Send Sync Sized Fn FnMut FnOnce Unpin";

const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub \
    ref return static struct trait true try type typeof unsafe unsized use virtual where while yield";

/// The scope of the crate's root module.
pub const ROOT: ScopeId = ScopeId(1);

pub struct Names {
    pub dialect: Dialect,
    pub scopes: Vec<ScopeSyntax>,
    /// Only its scopes are filled in.
    tree: Api,
    routes: BTreeMap<Name, Route>,
    /// The scope of each path that is not public.
    path_scopes: BTreeMap<String, ScopeId>,
    /// Types of dependencies for which the subject has a name of its own.
    aliases: BTreeMap<Ty, Name>,
    /// The trailing arguments that each type may leave out.
    defaults: BTreeMap<Name, Vec<Option<Ty>>>,
}

/// What the subject's manifest says about the code that tests may use.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub is_binary: bool,
    pub edition: u16,
    pub rust_version: Option<(u32, u32)>,
}

/// Where a test may stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    Public,
    Inside,
}

#[derive(Clone)]
struct Route {
    path: String,
    visibility: Visibility,
}

impl Names {
    /// `dependencies` pairs the name of each direct dependency's crate with its name in paths.
    pub fn new(world: &World, dialect: Dialect, dependencies: &[(String, String)]) -> Self {
        let root =
            if dialect.is_binary { Visibility::Within("crate".into()) } else { Visibility::Public };
        let mut roots = vec![("crate".into(), Route { path: "crate".into(), visibility: root })];
        for (key, path) in dependencies {
            let route = Route { path: path.clone(), visibility: Visibility::Public };
            roots.push((key.as_str().into(), route));
        }
        let defaults = world.types.iter().map(|(key, def)| {
            (key.clone(), def.generics.params.iter().map(|param| param.default.clone()).collect())
        });
        let mut names = Self {
            dialect,
            scopes: vec![ScopeSyntax::default()],
            tree: Api { scopes: vec![Scope { parent: None }], ..Api::default() },
            routes: find_routes(world, roots),
            path_scopes: BTreeMap::new(),
            aliases: BTreeMap::new(),
            defaults: defaults.collect(),
        };
        names.add_scopes(world);
        names.add_aliases(world);
        names
    }

    pub fn scope_tree(&self) -> Vec<Scope> {
        self.tree.scopes.clone()
    }

    pub fn join(&self, a: ScopeId, b: ScopeId) -> Option<ScopeId> {
        self.tree.joint_scope(a, b)
    }

    pub fn lies_within(&self, inner: ScopeId, outer: ScopeId) -> bool {
        self.tree.lies_within(inner, outer)
    }

    /// `None` if only an inline module sees it.
    pub fn scope_of(&self, visibility: &Visibility) -> Option<ScopeId> {
        let Visibility::Within(key) = visibility else { return Some(ScopeId::PUBLIC) };
        let module = if &**key == "crate" { "" } else { key.strip_prefix("crate::")? };
        let is_it = |scope: &ScopeSyntax| scope.module.replace("r#", "") == module;
        self.scopes[1..].iter().position(is_it).map(|index| ScopeId::new(index + 1))
    }

    /// The widest scope in which all the paths of `text` are valid.
    pub fn scope_of_text(&self, text: &str) -> Option<ScopeId> {
        let code = Code::new(text);
        let mut scopes = code.paths().filter_map(|path| self.path_scopes.get(path));
        scopes.try_fold(ScopeId::PUBLIC, |joint, scope| self.join(joint, *scope))
    }

    pub fn scope_of_type(&self, ty: &Ty) -> Option<ScopeId> {
        self.scope_of_text(&self.spell(ty)?)
    }

    /// Records that a support's definition is valid in `scope` only.
    pub fn confine_support(&mut self, name: &str, scope: ScopeId) {
        self.path_scopes.insert(format!("self::{name}"), scope);
    }

    pub fn can_name(&self, ty: &Ty, reach: Reach) -> bool {
        reach.allows(self.scope_of_type(ty))
    }

    pub fn can_name_key(&self, key: &str, reach: Reach) -> bool {
        reach.allows(self.mark(key).and_then(|path| self.scope_of_text(&path)))
    }

    /// Whether a trait's methods can be called without an import.
    pub fn is_in_scope(&self, key: &str) -> bool {
        let is_newer = matches!(last_segment(key), "TryFrom" | "TryInto" | "FromIterator");
        is_in_prelude(key) || (is_newer && is_built_in(key) && self.dialect.edition >= 2021)
    }

    /// Whether a path leads to it, even if only from an inline module.
    pub fn has_route(&self, key: &str) -> bool {
        is_built_in(key) || self.routes.contains_key(key)
    }

    /// The path of a definition as it stands in [`Code`].
    pub fn mark(&self, key: &str) -> Option<String> {
        if is_built_in(key) {
            let is_bare = !key.contains("::") || is_in_prelude(key);
            return Some(if is_bare { last_segment(key).to_owned() } else { format!("«{key}»") });
        }
        let route = self.routes.get(key)?;
        self.scope_of(&route.visibility).map(|_| format!("«{}»", route.path))
    }

    pub fn spell(&self, ty: &Ty) -> Option<String> {
        self.spell_with(ty, None)
    }

    /// Leaves what has no name to inference.
    pub fn spell_loosely(&self, ty: &Ty) -> String {
        self.spell_with(ty, Some("_")).unwrap_or_default()
    }

    /// The type or trait as it stands before `::` in an expression.
    pub fn spell_in_expression(&self, ty: &Ty) -> Option<String> {
        if ty.key().is_empty() {
            return Some(format!("<{}>", self.spell(ty)?));
        }
        let spelled = self.spell_with(ty, Some("_")).filter(|text| text != "_")?;
        // A default that cannot be spelled applies only where a type is expected.
        let hides_default = matches!(ty.head, Head::Named(_))
            && !is_built_in(ty.key())
            && ty.args.first().is_some_and(|first| matches!(first.head, Head::Unsupported(_)))
            && !spelled.contains('<');
        Some(if hides_default { format!("<{spelled}>") } else { spelled.replacen('<', "::<", 1) })
    }

    fn spell_with(&self, ty: &Ty, blank: Option<&str>) -> Option<String> {
        self.spell_head(ty, blank).or(blank.map(str::to_owned))
    }

    fn spell_head(&self, ty: &Ty, blank: Option<&str>) -> Option<String> {
        let list = |types: &[Ty], separator: &str| {
            let spelled = types.iter().map(|ty| self.spell_with(ty, blank));
            Some(spelled.collect::<Option<Vec<_>>>()?.join(separator))
        };
        let signature = |inputs: &Ty, output: Option<&Ty>| {
            let inputs = list(&inputs.args, ", ")?;
            Some(match output.filter(|output| !output.is_unit()) {
                Some(output) => format!("({inputs}) -> {}", self.spell_with(output, blank)?),
                None => format!("({inputs})"),
            })
        };
        if let Some(alias) = self.aliases.get(ty) {
            return self.mark(alias);
        }
        Some(match &ty.head {
            Head::Bound(key) if ty.is_call_bound() => {
                self.mark(key)? + &signature(ty.args.first()?, ty.bound_to("Output"))?
            }
            Head::Named(key) | Head::Bound(key) => match self.without_defaults(ty) {
                [] => self.mark(key)?,
                args => format!("{}<{}>", self.mark(key)?, list(args, ", ")?),
            },
            Head::Shared | Head::Exclusive => {
                let borrow = if ty.head == Head::Shared { "&" } else { "&mut " };
                let target = list(&ty.args, "")?;
                let is_sum = ty.args[0].head == Head::Dyn && ty.args[0].args.len() > 1;
                if is_sum { format!("{borrow}({target})") } else { format!("{borrow}{target}") }
            }
            Head::Tuple if ty.args.len() == 1 => format!("({},)", list(&ty.args, "")?),
            Head::Tuple => format!("({})", list(&ty.args, ", ")?),
            Head::Slice | Head::Array => format!("[{}]", list(&ty.args, "; ")?),
            Head::Const(text) => text.to_string(),
            Head::Binding(name) => format!("{name} = {}", list(&ty.args, "")?),
            Head::Dyn => format!("dyn {}", list(&ty.args, " + ")?),
            Head::FunctionPointer => format!("fn{}", signature(&ty.args[0], ty.args.get(1))?),
            _ => return None,
        })
    }

    fn without_defaults<'a>(&self, ty: &'a Ty) -> &'a [Ty] {
        let defaults = self.defaults.get(ty.key()).map_or(&[][..], Vec::as_slice);
        let is_default = |index: usize| {
            // An expression with no argument at all infers them, which only std's constructors settle.
            let is_settled = index > 0
                || is_built_in(ty.key())
                || matches!(ty.args[index].head, Head::Unsupported(_));
            is_settled && defaults.get(index).is_some_and(|d| d.as_ref() == Some(&ty.args[index]))
        };
        let needed = (0..ty.args.len()).rfind(|index| !is_default(*index));
        &ty.args[..needed.map_or(0, |index| index + 1)]
    }

    fn add_scopes(&mut self, world: &World) {
        let mut files = BTreeSet::new();
        // Keys sort parents first, so a file belongs to the outermost module that names it.
        for (key, module) in &world.modules {
            let Some(path) = key.strip_prefix("crate::").or((&**key == "crate").then_some(""))
            else {
                continue;
            };
            if (path.is_empty() || !module.file.is_empty()) && files.insert(&module.file) {
                let ancestors = key.rmatch_indices("::").map(|(at, _)| key[..at].into());
                let parent = ancestors.map(Visibility::Within).find_map(|it| self.scope_of(&it));
                self.tree.scopes.push(Scope { parent: parent.or(Some(ScopeId::PUBLIC)) });
                let path = path.split("::").map(escape).collect::<Vec<_>>().join("::");
                self.scopes.push(ScopeSyntax { module: path, file: Some(module.file.clone()) });
            }
        }
        for route in self.routes.values() {
            if let Some(scope) = self.scope_of(&route.visibility).filter(|s| *s != ScopeId::PUBLIC)
            {
                self.path_scopes.insert(route.path.clone(), scope);
            }
        }
    }

    fn add_aliases(&mut self, world: &World) {
        for (key, alias) in &world.aliases {
            let is_foreign = !is_built_in(alias.ty.key()) && !super::ty::is_subject(alias.ty.key());
            let is_wanted = if key.starts_with("std::num::") {
                true
            } else {
                is_foreign && !alias.ty.args.is_empty() && self.can_name_key(key, Reach::Public)
            };
            if is_wanted && alias.params.is_empty() {
                self.aliases.entry(alias.ty.erased()).or_insert(key.clone());
            }
        }
    }
}

impl Reach {
    pub fn allows(self, scope: Option<ScopeId>) -> bool {
        scope.is_some_and(|scope| self == Self::Inside || scope == ScopeId::PUBLIC)
    }
}

/// rustdoc strips the `r#` of raw identifiers.
pub fn escape(identifier: &str) -> String {
    let is_keyword = KEYWORDS.split_whitespace().any(|keyword| keyword == identifier);
    if is_keyword { format!("r#{identifier}") } else { identifier.to_owned() }
}

pub fn is_in_prelude(key: &str) -> bool {
    let is_namesake = matches!(key, "std::fmt::Result" | "std::io::Result");
    key.starts_with("std::")
        && !is_namesake
        && PRELUDE.split_whitespace().any(|name| name == last_segment(key))
}

/// For each definition the path that the widest scope sees, and of those the shortest.
fn find_routes(world: &World, roots: Vec<(Name, Route)>) -> BTreeMap<Name, Route> {
    let rank = |route: &Route| (narrowness(&route.visibility), route.path.matches("::").count());
    let mut routes: BTreeMap<Name, Route> = BTreeMap::new();
    let mut queue = VecDeque::from(roots);
    while let Some((key, route)) = queue.pop_front() {
        if routes.get(&key).is_some_and(|known| rank(known) <= rank(&route)) {
            continue;
        }
        for Entry { name, target, visibility } in exports(world, &key, &mut BTreeSet::new()) {
            let is_foreign_secret = matches!(&visibility, Visibility::Within(module)
                if super::ty::crate_of(module) != "crate");
            if let Some(name) = name.filter(|name| &**name != "_" && !is_foreign_secret) {
                let path = format!("{}::{}", route.path, escape(&name));
                let visibility = narrower(&route.visibility, &visibility);
                queue.push_back((target, Route { path, visibility }));
            }
        }
        routes.insert(key, route);
    }
    routes
}

/// A module's entries, with those that its globs bring in and it does not shadow.
fn exports(world: &World, key: &Name, visited: &mut BTreeSet<Name>) -> Vec<Entry> {
    let Some(module) = world.modules.get(key).filter(|_| visited.insert(key.clone())) else {
        return Vec::new();
    };
    let (mut entries, globs): (Vec<Entry>, Vec<Entry>) =
        module.entries.iter().cloned().partition(|entry| entry.name.is_some());
    let namespaced = |entry: &Entry| (entry.name.clone(), entry.target.ends_with("()"));
    let mut taken: BTreeSet<_> = entries.iter().map(namespaced).collect();
    for glob in globs {
        for entry in exports(world, &glob.target, visited) {
            let is_seen = match &entry.visibility {
                Visibility::Public => true,
                Visibility::Within(module) => {
                    format!("{key}::").starts_with(&format!("{module}::"))
                }
            };
            if is_seen && taken.insert(namespaced(&entry)) {
                entries.push(Entry {
                    visibility: narrower(&glob.visibility, &entry.visibility),
                    ..entry
                });
            }
        }
    }
    entries
}

fn narrowness(visibility: &Visibility) -> usize {
    match visibility {
        Visibility::Public => 0,
        Visibility::Within(module) => module.split("::").count(),
    }
}

pub fn narrower(a: &Visibility, b: &Visibility) -> Visibility {
    if narrowness(a) > narrowness(b) { a.clone() } else { b.clone() }
}
