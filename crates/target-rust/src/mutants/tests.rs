use std::path::Path;

use super::*;

fn plant(text: &str) -> Planting {
    plant_in_lines(text, (1..100).collect())
}

fn plant_in_lines(text: &str, lines: BTreeSet<u32>) -> Planting {
    let original = Original { name: "lib.rs", path: "lib.rs".into(), text: text.to_owned(), lines };
    Planting::of(vec![original], "m".to_owned())
}

fn text(planting: &Planting) -> &str {
    &planting.sources[0].rewritten.text
}

fn changes(planting: &Planting) -> Vec<String> {
    planting.mutants().into_iter().map(|mutant| mutant.change).collect()
}

/// The changes within a function that has no replaced results.
fn changes_in(body: &str) -> Vec<String> {
    changes(&plant(&format!("fn f() -> impl Sized {{ {body} }}")))
}

/// Reports an error at the first occurrence of `words` in a file of one line.
fn refuse(planting: &mut Planting, words: &str) -> bool {
    let before = text(planting).split_once(words).unwrap().0;
    let location = Location { file: "lib.rs".into(), line: 1, column: before.chars().count() + 1 };
    planting
        .weed(&[Diagnostic { locations: vec![location], ..Diagnostic::default() }], Path::to_owned)
}

#[test]
fn every_form_leaves_a_file_that_parses_with_its_lines_in_place() {
    let original = "\u{feff}fn f(é: i8) -> Option<(bool, Vec<u8>)> {
        #![allow(unused)]
        for _ in 0..é {}
        while é<-1 && !g(é
            + 2 * -é) { total += é << 1; h()?; }
        if let Some(x) = y && x == 0.5 { write!(out, \"{}\", x % 3)?; }
        if w { return v.trim().min(u); }
        match é { 1 | 2 => true, n if n >= 3 || z => false, _ => return None };
        last
    }";
    let planting = plant(original);
    syn::parse_file(text(&planting)).unwrap();
    assert_eq!(text(&planting).lines().position(|line| line.trim() == "last"), Some(8));
    assert_eq!(planting.mutants().len(), 48);
}

#[test]
fn code_that_runs_at_compile_time_or_is_not_compiled_stays() {
    let original = "const A: u8 = 1 + 2; static B: bool = !true; const D: u8 = f(1); enum E { V = 1 << 2 }
        const fn f(a: u8) -> u8 { a + 1 }
        fn g() -> impl Sized { const C: u8 = 3; h::<4>([x; 5], const { 6 }, &[7], 8 as char, |9: [u8; 1]| x) }";
    assert_eq!(text(&plant(original)), original);
    assert_eq!(plant_in_lines("fn f() {}\nfn g() -> u8 { 1 + 2 }", [1].into()).mutants(), []);
}

#[test]
fn each_kind_of_place_has_its_mutants() {
    assert_eq!(changes_in("a <= b"), ["replace `<=` with `<`", "replace `<=` with `>`"]);
    assert_eq!(changes_in("a <<= b"), ["replace `<<=` with `>>=`"]);
    assert_eq!(
        changes_in("if a { 0xffu16 }"),
        ["negate the condition", "replace `0xffu16` with `256u16`"]
    );
    assert_eq!(changes_in("let a; a = b; c = d; c.reserve(1);"), ["delete the statement"]);
    assert_eq!(changes_in("match a { A => b, _ => c }"), ["delete the match arm"]);
    assert_eq!(changes_in("match a { A => b, B => c }"), [""; 0]);
    assert_eq!(
        changes(&plant("fn f() -> bool { true }")),
        ["return `false` from `f` at once", "replace `true` with `false`"]
    );
}

#[test]
fn operands_guards_and_calls_are_dropped() {
    let (and, or) = ("delete this operand of `&&`", "delete this operand of `||`");
    assert_eq!(changes_in("a || b"), ["replace `||` with `&&`", or, or]);
    assert_eq!(changes_in("if let A = a && b && c {}"), [and, and]);
    assert_eq!(changes_in("if a { return b; }"), ["delete the `if`", "negate the condition"]);
    assert_eq!(
        changes_in("a.trim().len().min(b); c.iter().min()")[1..],
        ["delete the call of `min`", "delete the call of `trim`"]
    );
    let setter = plant("impl A { fn with(mut self, b: B) -> Self { Self { b, ..self } } }");
    assert_eq!(changes(&setter), ["return `self` from `with` at once"]);
    assert!(setter.mutants()[0].empties);
}

#[test]
fn the_crates_signatures_tell_which_calls_have_mutants() {
    let declared = "trait T { fn span(a: &str, b: u8, c: u8); fn tidy(a: &str) -> &str; fn two(a: u8, b: u8); }
        trait U { fn two(a: u8, b: i8); }";
    let planting = plant(&format!(
        "{declared} fn f() -> impl Sized {{ (T::span(a, b.c, d), tidy(a), two(a, b), span(a, b, b)) }}"
    ));
    assert_eq!(
        changes(&planting),
        ["swap the arguments `b.c` and `d`", "delete the call of `tidy`"]
    );
    assert!(
        text(&planting)
            .contains("span(a, if !m::on(0) { b.c } else { d }, if !m::on(0) { d } else { b.c })")
    );
}

#[test]
fn a_const_function_has_mutants_until_the_compiler_needs_it() {
    let original =
        "const fn outer() { inner() } const fn inner() { step() } const fn other() { step() }";
    let mut planting = plant(original);
    assert_eq!((planting.mutants().len(), text(&planting).contains("const")), (3, false));
    let error = Diagnostic {
        code: Some(NOT_CONST.to_owned()),
        message: "cannot call non-const function `a::outer` in constants".to_owned(),
        ..Diagnostic::default()
    };
    assert!(planting.weed(std::slice::from_ref(&error), Path::to_owned));
    assert_eq!(changes(&planting), ["return `()` from `other` at once"]);
    assert!(text(&planting).starts_with(original.split_once(" const fn other").unwrap().0));
    assert!(!planting.weed(&[error], Path::to_owned));
}

#[test]
fn a_mutant_that_does_not_compile_is_dropped_alone() {
    let mut planting = plant("fn f() -> impl Sized { é + b }");
    assert!(refuse(&mut planting, "- __r"));
    assert_eq!(changes(&planting), ["replace `+` with `*`"]);
    assert!(text(&planting).contains("choose(0, &[43, 42]"));
}

#[test]
fn an_error_in_the_users_code_costs_the_likeliest_mutants_first() {
    let original = "fn f() -> impl Sized { quit(); -a; end }";
    let mut planting = plant(original);
    assert!(refuse(&mut planting, "end"));
    assert_eq!(changes(&planting), ["delete `-`"]);
    assert!(refuse(&mut planting, "end"));
    assert_eq!(text(&planting), original);
    assert!(!refuse(&mut planting, "end"));
}
