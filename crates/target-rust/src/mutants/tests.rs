use std::path::Path;

use super::*;

fn plant(text: &str) -> Planting {
    let sites = sites::find("lib.rs", text, &(1..100).collect());
    let (path, text) = ("lib.rs".into(), text.to_owned());
    let source = Source { path, text, sites, rewritten: Rewritten::default() };
    let mut planting = Planting { sources: vec![source], switches: "m".to_owned(), rounds: 0 };
    planting.rewrite();
    planting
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
        match é { 1 | 2 => true, n if n >= 3 || z => false, _ => return None };
        last
    }";
    let planting = plant(original);
    syn::parse_file(text(&planting)).unwrap();
    assert_eq!(text(&planting).lines().position(|line| line.trim() == "last"), Some(7));
    assert_eq!(planting.mutants().len(), 38);
}

#[test]
fn code_that_runs_at_compile_time_or_is_not_compiled_stays() {
    let original = "const A: u8 = 1 + 2; static B: bool = !true; enum E { V = 1 << 2 }
        const fn f(a: u8) -> u8 { a + 1 }
        fn g() -> impl Sized { const C: u8 = 3; h::<4>([x; 5], const { 6 }, &[7], 8 as char, |9: [u8; 1]| x) }";
    assert_eq!(text(&plant(original)), original);
    assert!(sites::find("lib.rs", "fn f() {}\nfn g() -> u8 { 1 + 2 }", &[1].into()).is_empty());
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
