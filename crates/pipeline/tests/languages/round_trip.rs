//! Printing a test and reading it back gives the same program, for random programs.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::process::Command;
use std::rc::Rc;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use testwright_author::{Author, Register};
use testwright_model::{
    Api, Arg, Call, Case, Check, Float, FunctionId, Param, Place, Program, ScopeId, Shape, TypeId,
    Value,
};
use testwright_sandbox::Confinement::Confined;
use testwright_seam::{Project, Subject};
use testwright_suite::{Family, Format, Parsed, Part, Revision, Support, Written};
use testwright_target_common::files;
use testwright_target_go::{self as go, GoProject};
use testwright_target_java::{self as java, JavaProject};
use testwright_target_rust::project::Selection;
use testwright_target_rust::stages::CargoProject;

const CASES: usize = 400;
const MOST_CALLS: usize = 8;

const TEXTS: [&str; 7] = [
    "",
    "tea",
    "a \"b\"",
    "\\`\n\t\0",
    "é€\u{10ffff}",
    "{$0}",
    "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
];
const FLOATS: [f64; 8] =
    [0.0, -0.0, 1.5, -0.25, 65536.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY];

#[test]
fn in_rust() {
    let folder = tempfile::tempdir().unwrap();
    let manifest = "[package]\nname = \"shop\"\nedition = \"2021\"\n";
    files::write(&folder.path().join("Cargo.toml"), manifest).unwrap();
    files::write(&folder.path().join("src/lib.rs"), include_str!("shop.rs.in")).unwrap();
    let target_folder = Some(folder.path().join("target"));
    let selection = Selection { target_folder, ..Selection::at(folder.path()) };
    let project = CargoProject::open(&selection, &[], Confined, 1).unwrap();
    check(&*project.build(0).unwrap()[0].read(false).unwrap());
}

#[test]
fn in_go() {
    if Command::new("go").arg("version").output().is_err() {
        // This goes past the test runner's capture. `.ci/run` fails on it.
        return io::stderr().write_all(b"test skipped: go is not installed\n").unwrap();
    }
    // Each folder gets a cache, so it stays the same from run to run.
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("round-trip");
    files::write(&path.join("go.mod"), "module example.test/shop\n\ngo 1.22\n").unwrap();
    files::write(&path.join("shop.go"), include_str!("shop.go.in")).unwrap();
    let (packages, tags) = Default::default();
    let selection = go::Selection {
        path,
        packages,
        workspace: false,
        tags,
        offline: true,
        confinement: Confined,
        jobs: 1,
    };
    let project = GoProject::open(&selection).unwrap();
    let subject = project.build(0).unwrap()[0].read(false).unwrap();
    check(&*subject);

    let fixture = "func fullCart(t *testing.T) *Cart { t.Helper(); cart := NewCart(); cart.Add(\"tea\"); return cart }";
    let support = Support {
        name: "fullCart".into(),
        source: fixture.into(),
        is_named: true,
        is_broken: false,
    };
    let read = |body: &str| {
        let file =
            Rc::new(go::Go.split(&format!("func TestIt(t *testing.T) {{ {body} }}")).unwrap());
        let test = Written {
            part: file.parts[0].clone(),
            file,
            supports: vec![support.clone()],
            ..Written::default()
        };
        subject.suite().parse(&[test]).unwrap()[0]
            .iter()
            .flat_map(Parsed::programs)
            .collect::<Vec<_>>()
    };
    let spelled_out = read("cart := NewCart(); cart.Add(\"tea\"); cart.Add(\"more\")");
    assert_eq!(spelled_out[0].calls.len(), 3);
    assert_eq!(read("cart := fullCart(t); cart.Add(\"more\")"), spelled_out);
    for changed in [
        "cart := NewCart(); cart.Clear()",
        "Price(\"3\", true)",
        "Price(-3, true)",
        "Price(256, true)",
        "Price(3)",
    ] {
        assert_eq!(read(changed), [], "{changed}");
    }
}

#[test]
fn in_java() {
    if ["javac", "mvn"].iter().any(|it| Command::new(it).arg("--version").output().is_err()) {
        return io::stderr().write_all(b"test skipped: a JDK or Maven is not installed\n").unwrap();
    }
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("round-trip-java");
    let pom = include_str!("../../../../examples/parcels/pom.xml");
    files::write(&path.join("pom.xml"), pom).unwrap();
    files::write(&path.join("src/main/java/shop/Shop.java"), include_str!("Shop.java.in")).unwrap();
    let (modules, profiles) = Default::default();
    let selection = java::Selection {
        classes: Vec::new(),
        path,
        modules,
        workspace: false,
        profiles,
        offline: false,
        confinement: Confined,
        jobs: 1,
    };
    let project = JavaProject::open(&selection).unwrap();
    check(&*project.build(0).unwrap()[0].read(false).unwrap());
}

fn check(subject: &dyn Subject) {
    let (api, suite, printer) = (subject.api(), subject.suite(), subject.printer());
    let mut inventor = Inventor { api, random: SmallRng::seed_from_u64(16), calls: Vec::new() };
    let cases = Vec::from_iter((0..100 * CASES).filter_map(|_| inventor.case()).take(CASES));
    let tests = Author::new(&*printer.dialect()).tests(
        &Vec::from_iter((0..).zip(&cases)),
        testwright_author::Packing::Loose,
        &mut Register::default(),
    );
    let called = BTreeSet::from_iter(
        tests.iter().flat_map(|it| it.functions()).filter_map(|it| api[it].item),
    );
    assert_eq!(called.len(), api.items.len(), "some function is never tried");
    assert!(tests.iter().any(|test| test.table.is_some()));

    let drafts = Vec::from_iter(tests.iter().map(|test| suite.draft(test).unwrap()));
    let writer = suite.writer(Family::Generated);
    let path = writer.place(&drafts[0]).unwrap();
    let texts = writer.print(&path, &[], &Vec::from_iter(&drafts), &Revision::default());
    let file = Rc::new(writer.format().split(&texts.unwrap().unwrap()[&path]).unwrap());
    let helpers = |test: &Part| {
        let used = file.parts.iter().filter(|it| it.name.starts_with("check"));
        let support = |it: &Part| Support {
            name: it.name.clone(),
            source: file.source(it).to_owned(),
            is_named: true,
            is_broken: false,
        };
        used.filter(|it| test.words.contains(&it.name)).map(support).collect()
    };
    let written = file.tests().map(|part| Written {
        file: Rc::clone(&file),
        part: part.clone(),
        supports: helpers(part),
        ..Written::default()
    });
    let written = Vec::from_iter(written);
    let parsed = suite.parse(&written).unwrap();
    assert_eq!(parsed.len(), tests.len());

    let mut failures = Vec::new();
    for ((test, written), parsed) in tests.iter().zip(&written).zip(parsed) {
        let read = Vec::from_iter(parsed.iter().flat_map(Parsed::programs));
        let originals = Vec::from_iter(test.cases.iter().map(|at| &cases[*at].program));
        // Two programs may have one spelling: a map's entries in any order, or a field set by either of two functions.
        let is_same = |(read, original): (&Program, &&Program)| {
            meaning(api, read) == meaning(api, original)
                || printer.reproducer(read) == printer.reproducer(original)
        };
        if read.len() != originals.len() || !read.iter().zip(&originals).all(is_same) {
            let shown = Vec::from_iter(read.iter().map(|program| printer.reproducer(program)));
            failures.push(format!("{}\nreads as\n{}\n", written.source(), shown.join("\n--\n")));
        }
    }
    failures.sort_by_key(String::len);
    assert!(failures.is_empty(), "{} of {}:\n{}", failures.len(), tests.len(), failures.join("\n"));
}

/// The calls of the subject's own functions, in order and with their arguments written out. It
/// does not say when a record is made, which has no effect and moves to where the record is used.
fn meaning(api: &Api, program: &Program) -> Vec<String> {
    let (mut terms, mut effects) = (Vec::<String>::new(), Vec::new());
    for Call { function, args } in &program.calls {
        let spell = |arg: &Arg| match arg {
            Arg::Value(at) => terms[*at].clone(),
            Arg::Error(at) => format!("error of {}", terms[*at]),
            _ => format!("{arg:?}"),
        };
        let mut term =
            format!("{function:?}({})", Vec::from_iter(args.iter().map(spell)).join(", "));
        if api[*function].item.is_some() {
            effects.push(std::mem::replace(&mut term, format!("result {}", effects.len())));
        } else if api.is_unit(api[*function].returns.whole)
            && let Some(record) = args.first().and_then(Arg::source)
        {
            terms[record] = term.clone();
        }
        terms.push(term);
    }
    effects
}

/// Makes up cases. Nothing runs them, so what they expect is as random as what they pass.
struct Inventor<'a> {
    api: &'a Api,
    random: SmallRng,
    calls: Vec<Call>,
}

impl Inventor<'_> {
    fn case(&mut self) -> Option<Case> {
        let api = self.api;
        self.calls.clear();
        let focus = self.call(|it| {
            it.item.is_some() && !it.returns.is_fallible() && api[it.returns.value].literal
        })?;
        let expected = self.literal(api[self.calls[focus].function].returns.value);
        let program = Program { calls: self.calls.clone() };
        let has_failed = |at| program.calls.iter().any(|call| call.args.contains(&Arg::Error(at)));
        let (failed, checks) = (
            (0..=focus).map(has_failed).collect(),
            vec![Check { call: focus, place: Place::Result, expected }],
        );
        let is_valid = testwright_engine::can_run(api, &program)
            && program.scope(api) == Some(ScopeId::PUBLIC);
        is_valid.then_some(Case { program, focus, failed, checks, ..Case::default() })
    }

    fn call(&mut self, suits: impl Fn(&testwright_model::Function) -> bool) -> Option<usize> {
        let function = self.choose(suits)?;
        self.finish(function, Vec::new(), 0)
    }

    fn choose(
        &mut self,
        suits: impl Fn(&testwright_model::Function) -> bool,
    ) -> Option<FunctionId> {
        let suited = self.api.usable_functions().filter(|(_, it)| suits(it) && it.role.is_none());
        Vec::from_iter(suited.map(|(id, _)| id)).choose(&mut self.random).copied()
    }

    /// Adds the call, with the arguments that it still lacks.
    fn finish(&mut self, function: FunctionId, mut args: Vec<Arg>, depth: usize) -> Option<usize> {
        (self.calls.len() + depth < MOST_CALLS).then_some(())?;
        for param in &self.api[function].params[args.len()..] {
            args.push(self.argument(param, depth + 1)?);
        }
        self.calls.push(Call { function, args });
        Some(self.calls.len() - 1)
    }

    fn argument(&mut self, param: &Param, depth: usize) -> Option<Arg> {
        let api = self.api;
        if param.nullable && self.random.random() {
            return Some(Arg::Null);
        }
        if api[param.ty].literal {
            return Some(Arg::Literal(self.literal(param.ty)));
        }
        let maker = self.choose(|it| {
            api.serves(it.returns.value, param)
                || it.item.is_some() && it.returns.error == Some(param.ty)
        })?;
        let (position, ty) = (self.finish(maker, Vec::new(), depth)?, api[maker].returns.value);
        if !api.serves(ty, param) {
            return Some(Arg::Error(position));
        }
        let changer = self.choose(|it| {
            it.params.first().is_some_and(|first| first.ty == ty) && api.is_unit(it.returns.whole)
        });
        if let Some(changer) = changer.filter(|_| self.random.random()) {
            self.finish(changer, vec![Arg::Value(position)], depth)?;
        }
        Some(Arg::Value(position))
    }

    fn literal(&mut self, ty: TypeId) -> Value {
        let (api, random) = (self.api, &mut self.random);
        let count = random.random_range(0..4);
        match api[ty].shape {
            Shape::Bool => Value::Bool(random.random()),
            Shape::Int { signed, bits, pointer_sized } => {
                let most =
                    u128::MAX >> (128 - if pointer_sized { 32 } else { bits } + u8::from(signed));
                let number = *[0, 1, 97, most / 3, most - 1, most].choose(random).unwrap();
                match signed {
                    true => Value::Signed(if random.random() {
                        number as i128
                    } else {
                        !(number as i128)
                    }),
                    false => Value::Unsigned(number),
                }
            }
            Shape::Float { .. } => Value::Float(Float::new(*FLOATS.choose(random).unwrap())),
            Shape::Char => Value::Char(*['a', '\'', '\n', 'é', '\0'].choose(random).unwrap()),
            Shape::Text => Value::Text((*TEXTS.choose(random).unwrap()).to_owned()),
            Shape::Bytes { length } => Value::Bytes(
                (0..length.unwrap_or(count))
                    .map(|_| *b"ab\"\0\xff".choose(random).unwrap())
                    .collect(),
            ),
            Shape::List { element, length } => {
                Value::List((0..length.unwrap_or(count)).map(|_| self.literal(element)).collect())
            }
            Shape::Variants(ref variants) => {
                let index = random.random_range(0..variants.len());
                Value::Variant(
                    index as u32,
                    variants[index].fields.iter().map(|it| self.literal(it.ty)).collect(),
                )
            }
            Shape::Reference { target, .. } => self.literal(target),
            Shape::Abstract(_) | Shape::Opaque => panic!("{} has no literals", api[ty].name),
        }
    }
}
