//! A whole target, for a language that needs no compiler. `docs/architecture.md` walks through it.
//!
//! A project is a folder with `shop.toy`, which has a function on each line. A result is `x`, a
//! number, or `tested`, which is 1 in a test and 0 in the search, as `cfg!(test)` would be.
//! `fee'` is an overload of `fee`.
//!
//! ```text
//! fee(x) = x > 1000 ? 900 : 400        func fee_returns_400() {
//! cap(x) = x > 100 ? 100 : x               capped = cap(3)
//!                                          fee(capped) == 400
//!                                      }
//! ```

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use testwright_author::skeleton::Skeleton;
use testwright_author::{Claim, Dialect, Expr, Manner, Named, Nature, Step, Test};
use testwright_model::target::{Census, Sources, TargetError};
use testwright_model::*;
use testwright_pipeline::Settings;
use testwright_seam::{
    Abilities, Coverage, Extent, Image, Printer, Project, Subject, Templater, Unit,
};
use testwright_suite::*;
use testwright_target_common::privacy::Privacy;
use testwright_target_common::{Error, Snapshot, files};

const SOURCE: &str = "shop.toy";
const SKELETONS: &str = "// Fill these in.";

/// It stands for every stage, from the project to the executable.
#[derive(Clone, Default)]
struct Toy {
    root: PathBuf,
    api: Api,
    /// For each function its limit, and its results up to that and above it.
    bodies: Vec<(u128, [String; 2])>,
    /// One for each of those results.
    regions: Vec<Span>,
    privacy: Privacy,
    writes_skeletons: bool,
    /// What an executable was built from.
    texts: Texts,
}

struct ToyFormat;

pub fn open(settings: &Settings) -> Result<Box<dyn Project>, TargetError> {
    let mut toy = Toy { root: settings.path.clone(), ..Toy::default() };
    let (shape, number) = (Shape::Int { signed: false, bits: 16, pointer_sized: false }, TypeId(0));
    toy.api.types.push(Type {
        name: "number".into(),
        shape,
        literal: true,
        copied: true,
        ..Type::default()
    });
    toy.api.scopes.push(Scope { parent: None });
    for (line, text) in (1..).zip(files::read(&toy.root.join(SOURCE))?.lines()) {
        let malformed = || TargetError::DoesNotBuild(format!("{SOURCE}:{line} is no function"));
        let words = Vec::from_iter(text.split(' '));
        let [head, "=", "x", ">", limit, "?", above, ":", below] = words[..] else {
            return Err(malformed());
        };
        // Like bytecode, it knows only lines.
        let whole = Span { file: SOURCE.into(), line, end_line: line, ..Span::default() };
        let key = head.replace("(x)", "");
        let (name, signature) = key.split_at(key.trim_end_matches('\'').len());
        toy.api.functions.push(Function {
            key: key.clone(),
            item: Some(ItemId::new(toy.bodies.len())),
            params: vec![Param::new("x", number, Mode::Owned)],
            returns: Returns::plain(number),
            scope: ScopeId::PUBLIC,
            observer: None,
            role: None,
            cost: 1,
            usable: true,
        });
        toy.regions.extend([0, 1].map(|ordinal| Span { ordinal, ..whole.clone() }));
        let (name, signature) = (name.into(), signature.into());
        toy.api.items.push(Item { name, signature, span: whole, public: true, ..Item::default() });
        toy.bodies.push((limit.parse().map_err(|_| malformed())?, [below.into(), above.into()]));
    }
    Ok(Box::new(toy))
}

impl Project for Toy {
    fn root(&self) -> &Path {
        &self.root
    }

    fn packages(&self) -> Vec<String> {
        vec![self.name()]
    }

    fn build(&self, _: usize) -> Result<Vec<Box<dyn Unit>>, TargetError> {
        Ok(vec![Box::new(self.clone())])
    }

    fn sources(&self) -> Arc<dyn Sources> {
        Arc::new(Snapshot::default())
    }

    fn cache(&self) -> &Path {
        &self.root
    }
}

impl Unit for Toy {
    fn name(&self) -> String {
        SOURCE.to_owned()
    }

    fn folder(&self) -> &Path {
        &self.root
    }

    fn secrets(&self) -> &Secrets {
        &self.privacy.secrets
    }

    fn read(&self, _: bool) -> Result<Box<dyn Subject>, TargetError> {
        Ok(self.unread())
    }

    fn unread(&self) -> Box<dyn Subject> {
        Box::new(self.clone())
    }
}

impl Subject for Toy {
    fn unit(&self) -> &dyn Unit {
        self
    }

    fn api(&self) -> &Api {
        &self.api
    }

    fn coverage(&self) -> &dyn Coverage {
        self
    }

    fn suite(&self) -> &dyn Suite {
        self
    }

    fn printer(&self) -> &dyn Printer {
        self
    }

    fn abilities(&mut self) -> &mut dyn Abilities {
        self
    }

    fn instrument(&mut self) -> Result<Box<dyn Image>, TargetError> {
        Ok(Box::new(self.clone()))
    }
}

impl Coverage for Toy {
    fn census(&self) -> Result<Census, TargetError> {
        let regions = self.regions.iter().map(|it| (it.clone(), 1)).collect();
        Ok(Census { regions, ..Census::default() })
    }
}

impl Image for Toy {
    fn regions(&self) -> &[Span] {
        &self.regions
    }

    fn start(&self) -> Result<Box<dyn Harness>, TargetError> {
        Ok(Box::new(self.clone()))
    }
}

impl Harness for Toy {
    fn run(&mut self, programs: &[Program], _: Detail) -> Result<Batch, HarnessError> {
        let mut outcomes = Vec::new();
        for (position, program) in programs.iter().enumerate() {
            let (mut calls, mut regions) = (Vec::<CallRecord>::new(), BTreeSet::new());
            for Call { function, args } in &program.calls {
                let given = args[0].source().map(|at| &calls[at].result).or(args[0].literal());
                let Some(&Value::Unsigned(x)) = given else { panic!("{given:?} is no number") };
                let result = Value::Unsigned(self.call(function.index(), x, 0, &mut regions));
                calls.push(CallRecord { failed: false, result, changed: Vec::new() });
            }
            let outcome = Outcome { calls, regions: Vec::from_iter(regions), ..Outcome::default() };
            outcomes.push((position, outcome));
        }
        Ok(Batch { executed: programs.len(), outcomes })
    }

    fn restart(&mut self, _: u32) -> Result<(), HarnessError> {
        Ok(())
    }
}

impl Printer for Toy {
    fn dialect(&self) -> Box<dyn Dialect + '_> {
        Box::new(self.clone())
    }

    /// The language has no loops, so the steps of a table come once for each row.
    fn show(&self, test: &Test, _: Extent) -> String {
        let Some(table) = &test.table else { return self.lines(&test.steps) };
        let row = |cells: &[Expr]| {
            let fill = |text: String, (column, cell): (&String, _)| {
                text.replace(&format!("<{column}>"), &self.write(cell))
            };
            table.columns.iter().map(|it| &it.name).zip(cells).fold(self.lines(&test.steps), fill)
        };
        table.rows.iter().map(|it| row(&it.cells)).collect()
    }
}

impl Dialect for Toy {
    fn api(&self) -> &Api {
        &self.api
    }

    fn manner(&self, function: FunctionId) -> Manner {
        Manner { label: self.api[function].key.clone(), ..Manner::default() }
    }

    fn nature(&self, _: TypeId) -> Nature {
        Nature { has_name: true, is_comparable: true, ..Nature::default() }
    }

    fn claim(&self, ty: TypeId, value: &Value) -> Option<Claim> {
        Some(Claim::Equals(Expr::expected(ty, value)))
    }

    fn write(&self, expr: &Expr) -> String {
        match expr {
            Expr::Literal(it) if let Value::Unsigned(number) = it.value => number.to_string(),
            Expr::Variable(name, _) => name.clone(),
            Expr::Column(name, _) => format!("<{name}>"),
            Expr::Call(id, args) => format!("{}({})", self.api[*id].key, self.write(&args[0])),
            _ => panic!("the language has no {expr:?}"),
        }
    }

    fn identifier(&self, named: Named, words: &str) -> Option<String> {
        let (start, words) = match named {
            Named::Test(id) => (&*self.api[id].key, words),
            Named::Skeleton(item) => (&*self.api.functions[item.index()].key, "cases"),
            Named::Expectation => ("expected", words),
            _ => ("", words),
        };
        Some(format!("{start}_{words}").trim_matches('_').to_owned()).filter(|it| !it.is_empty())
    }
}

impl Abilities for Toy {
    fn templater(&mut self) -> Option<&mut dyn Templater> {
        Some(self)
    }
}

impl Templater for Toy {
    fn sketches(&self, skeletons: &[Skeleton]) -> Vec<Sketch> {
        let sketch = |Skeleton { item, name, examples, .. }: &Skeleton| {
            let draft = |lines: &str| draft(name, lines);
            let is_flat =
                |it: &&Test| !it.expressions().iter().any(|it| matches!(it, Expr::Block(..)));
            let example = examples.iter().find(is_flat).map(|it| self.show(it, Extent::Statements));
            let form = |row: Option<String>| Form {
                draft: draft(&format!("    skip\n{}", row.as_deref().unwrap_or_default())),
                example: row.as_deref().map(draft),
            };
            let forms = [example, None].map(form).into();
            Sketch { item: *item, forms, obstacle: String::new() }
        };
        skeletons.iter().map(sketch).collect()
    }
}

impl Suite for Toy {
    fn draft(&self, test: &Test) -> Option<Draft> {
        Some(draft(&test.name, &self.show(test, Extent::Statements)))
    }

    fn writer(&self, family: Family) -> Box<dyn Writer + '_> {
        Box::new(Self { writes_skeletons: family == Family::Templates, ..self.clone() })
    }

    fn measure(&self, _: bool) -> Result<Measured, Error> {
        Built::new(self, &ToyFormat)?.run(&self.root)
    }

    fn parse(&self, tests: &[Written]) -> Result<Vec<Option<Parsed<'_>>>, Error> {
        let template = |(function, it): (_, &Function)| Template {
            function,
            node: node(&format!("{}($0)", it.key)),
            is_lazy: false,
        };
        let parsed = |test: &Written| Parsed {
            grammar: Rc::new(self.clone()),
            templates: self.api.usable_functions().map(template).collect(),
            script: Script {
                statements: test.source().lines().filter_map(statement).collect(),
                ..Script::default()
            },
            fixtures: Vec::new(),
        };
        Ok(tests.iter().map(parsed).map(Some).collect())
    }
}

impl Grammar for Toy {
    fn api(&self) -> &Api {
        &self.api
    }

    fn literal(&self, _: TypeId, node: &Node, _: bool) -> Option<Value> {
        node.head.parse().ok().map(Value::Unsigned)
    }
}

impl Format for ToyFormat {
    fn split(&self, text: &str) -> Option<TestFile> {
        let part = |(start, _): (usize, &str)| {
            let source = &text[start..=start + text[start..].find('}')?];
            let (name, behaviour) = source["func ".len()..].split_once("() {")?;
            let (name, behaviour, range) =
                (name.into(), behaviour.into(), start..start + source.len());
            Some(Part {
                kind: Kind::Test,
                name,
                behaviour,
                range,
                checksum: checksum(source),
                ..Part::default()
            })
        };
        let parts = text.match_indices("func ").map(part).collect::<Option<_>>()?;
        Some(TestFile { text: text.to_owned(), parts, preamble_end: 0 })
    }

    fn is_test_file(&self, path: &Path) -> bool {
        path.extension().is_some_and(|it| it == "test")
    }

    fn is_template(&self, text: &str) -> bool {
        text.starts_with(SKELETONS)
    }
}

impl Writer for Toy {
    fn format(&self) -> &'static dyn Format {
        &ToyFormat
    }

    fn place(&self, _: &Draft) -> Result<PathBuf, String> {
        Ok(self.root.join(if self.writes_skeletons { "cases.test" } else { "generated.test" }))
    }

    fn preamble(&self, _: &Path) -> Result<String, Error> {
        Ok(if self.writes_skeletons { format!("{SKELETONS}\n") } else { format!("// {MARK}\n") })
    }

    fn toolchains(&self) -> Vec<Box<dyn Toolchain + '_>> {
        vec![Box::new(self.clone())]
    }
}

impl Toolchain for Toy {
    fn folder(&self) -> &Path {
        &self.root
    }

    fn files(&self) -> Result<Texts, Error> {
        let path = self.root.join("generated.test");
        Ok(Texts::from_iter(files::read_if_present(&path)?.map(|text| (path, text))))
    }

    fn build(&self, changed: &Texts) -> Result<Compiled<'_>, Error> {
        let (texts, mut errors) =
            (Texts::from_iter(self.files()?.into_iter().chain(changed.clone())), Vec::new());
        for (file, text) in &texts {
            for (line, text) in (1..).zip(text.lines()).filter(|(_, it)| statement(it).is_some()) {
                let callees = text.split(' ').flat_map(|word| word.split('(').rev().skip(1));
                errors.extend(callees.filter(|name| self.find(name).is_none()).map(|name| {
                    Complaint {
                        message: format!("there is no function {name}"),
                        places: vec![Location { file: file.clone(), line, column: 0 }],
                        ..Complaint::default()
                    }
                }));
            }
        }
        Ok(if errors.is_empty() {
            Ok(Box::new(Self { texts, ..self.clone() }))
        } else {
            Err(errors)
        })
    }
}

impl Executable for Toy {
    fn conditions(&self) -> Conditions<'_> {
        Conditions {
            alone: vec![Trial::usual()],
            together: Vec::new(),
            privacy: &self.privacy,
            jobs: 1,
        }
    }

    fn run(&self, tests: &[TestId], _: &Trial) -> Result<Ran, Error> {
        let (mut ran, mut regions) = (Ran::default(), BTreeSet::new());
        for test in tests {
            let (file, mut variables) =
                (ToyFormat.split(&self.texts[&test.file]).unwrap_or_default(), BTreeMap::new());
            let own = file.tests().filter(|part| part.name == test.name);
            for line in own.flat_map(|part| file.source(part).lines()) {
                let mut value = |text: &str| self.value(&node(text), &variables, &mut regions);
                match Vec::from_iter(line.split_whitespace())[..] {
                    [name, "=", text] => {
                        let value = value(text);
                        variables.insert(name.to_owned(), value);
                    }
                    [got, "==", want] if value(got) != value(want) => {
                        drop(ran.failures.insert(test.clone(), line.trim().to_owned()))
                    }
                    _ => {}
                }
            }
        }
        Ok(Ran {
            covered: regions.iter().map(|it| self.regions[it.index()].clone()).collect(),
            ..ran
        })
    }
}

impl Toy {
    fn find(&self, name: &str) -> Option<usize> {
        self.api.functions.iter().position(|function| function.key == name)
    }

    fn call(&self, at: usize, x: u128, tested: u128, regions: &mut BTreeSet<RegionId>) -> u128 {
        let side = usize::from(x > self.bodies[at].0);
        regions.insert(RegionId::new(2 * at + side));
        let result = &self.bodies[at].1[side];
        result.parse().unwrap_or(if result == "x" { x } else { tested })
    }

    fn value(
        &self,
        node: &Node,
        variables: &BTreeMap<String, u128>,
        regions: &mut BTreeSet<RegionId>,
    ) -> u128 {
        match self.find(&node.head).zip(node.children.first()) {
            Some((at, x)) => self.call(at, self.value(x, variables, regions), 1, regions),
            None => node.head.parse().unwrap_or_else(|_| variables[&node.head]),
        }
    }

    fn lines(&self, steps: &[Step]) -> String {
        let line = |step: &Step| match step {
            Step::Let { name, value, .. } => format!("    {name} = {}\n", self.write(value)),
            Step::Do(call) => format!("    _ = {}\n", self.write(call)),
            Step::Check(got, Claim::Equals(want)) => {
                format!("    {} == {}\n", self.write(got), self.write(want))
            }
            _ => panic!("the language has no {step:?}"),
        };
        steps.iter().map(line).collect()
    }
}

fn draft(name: &str, lines: &str) -> Draft {
    Draft::new(name.to_owned(), String::new(), format!("func {name}() {{\n{lines}}}\n"))
}

fn statement(line: &str) -> Option<Statement> {
    match Vec::from_iter(line.split_whitespace())[..] {
        [name, "=", value] => Some(Statement::Let(vec![name.to_owned()], node(value))),
        [got, "==", _] => Some(Statement::Check(vec![node(got)])),
        _ => None,
    }
}

fn node(text: &str) -> Node {
    let call = text.strip_suffix(')').and_then(|call| call.split_once('('));
    call.map_or(Node::leaf(text), |(name, x)| Node::new(name, vec![node(x)]))
}
