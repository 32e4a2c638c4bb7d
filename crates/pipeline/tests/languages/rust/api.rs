//! Reads the API of small sources, and has the compiler confirm every expression.

use std::fs;

use testwright_model::{Function, ScopeId};
use testwright_target_rust::catalog::Catalog;
use testwright_target_rust::project::{Selection, Workspace};
use testwright_target_rust::{api, harness};

struct Read(Catalog);

impl Read {
    fn new(source: &str, private: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let manifest = "[package]\nname = \"shop\"\nedition = \"2021\"\n[workspace]\n";
        fs::write(folder.path().join("Cargo.toml"), manifest).unwrap();
        fs::create_dir(folder.path().join("src")).unwrap();
        fs::write(folder.path().join("src/lib.rs"), source).unwrap();
        let workspace = Workspace::open(&Selection::at(folder.path())).unwrap();
        let unit = &workspace.build(&workspace.packages[0]).unwrap()[0];
        let mut catalog = api::read(unit, &api::Options { private }).unwrap();
        harness::build(unit, &mut catalog).unwrap();
        for (function, syntax) in catalog.api.functions.iter().zip(&catalog.functions) {
            assert!(function.usable, "the compiler refused {}", syntax.expression.0);
        }
        Self(catalog)
    }

    fn function(&self, expression: &str) -> &Function {
        let plain = |text: &str| text.replace(['«', '»'], "");
        let all: Vec<String> = self.0.functions.iter().map(|it| plain(&it.expression.0)).collect();
        let position = all.iter().position(|it| it == expression);
        &self.0.api.functions[position.unwrap_or_else(|| panic!("no {expression} in {all:#?}"))]
    }

    fn result_of(&self, expression: &str) -> &str {
        &self.0.api[self.function(expression).returns.whole].name
    }

    fn reason(&self, name: &str) -> String {
        let item = self.0.api.items.iter().find(|item| item.name == name).unwrap();
        item.uncallable.as_ref().map(ToString::to_string).unwrap_or_default()
    }
}

#[test]
fn calls_are_written_as_a_maintainer_would() {
    let read = Read::new(
        "mod inner {
            #[derive(Clone, Copy, Debug, PartialEq)]
            pub struct Gram(pub u32);
            pub fn r#type(_: &mut [u8]) {}
        }
        pub use inner::{Gram as Weight, *};
        pub type Outcome<T> = Result<T, std::num::ParseIntError>;
        impl std::str::FromStr for Weight {
            type Err = std::num::ParseIntError;
            fn from_str(text: &str) -> Outcome<Self> { text.parse().map(Self) }
        }
        impl std::ops::Add<u8> for Weight {
            type Output = u64;
            fn add(self, _: u8) -> Self::Output { 0 }
        }
        pub fn zero<T: Default>() -> T { T::default() }
        pub fn first<I: IntoIterator>(items: I) -> Option<I::Item> { items.into_iter().next() }
        pub fn words(text: &str) -> impl Iterator<Item = &str> { text.split(' ') }
        pub fn adder(n: u8) -> impl Fn(u8) -> u8 { move |m| m | n }
        pub async fn later() -> bool { true }",
        false,
    );
    assert_eq!(read.result_of("$0.parse::<crate::Weight>()"), "Result<Gram, ParseIntError>");
    assert_eq!(read.result_of("$0 + $1"), "u64");
    assert_eq!(read.result_of("crate::r#type(&mut $0)"), "()");
    assert_eq!(read.result_of("crate::zero::<i32>()"), "i32");
    assert_eq!(read.result_of("crate::first($0)"), "Option<i32>");
    assert_eq!(read.result_of("crate::words($0).take(32).collect::<Vec<_>>()"), "Vec<&str>");
    assert_eq!(read.result_of("crate::adder($0)($1)"), "u8");
    assert_eq!(read.result_of("self::block_on(crate::later())"), "bool");
}

#[test]
fn bounds_get_implementors_closures_and_stubs() {
    let read = Read::new(
        "pub trait Store {
            fn load(&self, key: &str) -> std::io::Result<u8>;
            fn has(&self, key: &str) -> bool { self.load(key).is_ok() }
        }
        pub fn count(stores: Vec<Box<dyn Store>>) -> usize { stores.len() }
        pub fn find(text: &str, wanted: impl Fn(char) -> bool) -> Option<usize> { text.find(wanted) }
        pub fn greet(mut to: impl std::io::Write) -> std::io::Result<()> { to.write_all(b\"hi\") }
        pub struct Ticket(u8);
        pub enum Draw { Won(Ticket), Lost }
        pub fn draw() -> (u8, Draw) { (1, Draw::Won(Ticket(1))) }
        pub fn redeem(ticket: Ticket) -> u8 { ticket.0 }",
        false,
    );
    assert_eq!(read.result_of("self::SpyStore { load: $0, calls: $1 }"), "SpyStore");
    assert_eq!(read.result_of("$0.has($1)"), "bool");
    assert_eq!(read.result_of("Box::new($0) as Box<dyn crate::Store>"), "Box<dyn Store>");
    assert_eq!(read.result_of("crate::find($0, |c| c == $1)"), "Option<usize>");
    assert_eq!(read.result_of("self::FailingWriter::after($0)"), "FailingWriter");
    assert_eq!(read.result_of("$0.1"), "Draw");
    assert_eq!(read.reason("redeem"), "");
}

#[test]
fn loans_follow_the_lifetimes() {
    let read = Read::new(
        "pub struct Shelf<'a>(Vec<&'a str>);
        pub struct Guard<'a>(&'a str);
        impl Drop for Guard<'_> { fn drop(&mut self) {} }
        impl<'a> Shelf<'a> {
            pub fn new() -> Self { Shelf(Vec::new()) }
            pub fn put(&mut self, kept: &'a str, _: &str) { self.0.push(kept) }
            pub fn get(&self, _: &str) -> &str { self.0[0] }
        }
        pub fn guard<'a>(kept: &'a str, _: &str) -> Guard<'a> { Guard(kept) }
        pub fn name(_: &str) -> &'static str { \"\" }",
        false,
    );
    let kept = |expression| {
        let params = read.function(expression).params.iter();
        params.map(|param| (param.kept_by_result, param.kept_by_argument)).collect::<Vec<_>>()
    };
    assert_eq!(kept("$0.put($1, $2)"), [(false, false), (false, true), (false, false)]);
    assert_eq!(kept("$0.get($1)"), [(true, false), (false, false)]);
    assert_eq!(kept("crate::guard($0, $1)"), [(true, false), (false, false)]);
    assert_eq!(kept("crate::name($0)"), [(false, false)]);
    let holds =
        |expression| read.0.api[read.function(expression).returns.whole].holds_loans_until_dropped;
    assert!(holds("crate::guard($0, $1)"));
    assert!(!holds("crate::Shelf::new()"));
}

const UNCALLABLE: &str = "
    pub struct Key(());
    pub struct Door(());
    pub fn door(_: Key) -> Door { Door(()) }
    pub fn open(_door: &Door) {}
    pub unsafe trait Magic {}
    pub fn cast<T: Magic>(_: T) {}
    pub unsafe fn peek() {}
    pub fn poke(_at: *const u8) {}
    fn helper() {}
    mod inline { fn hidden() {} }";

#[test]
fn each_uncallable_function_has_a_reason() {
    let read = Read::new(UNCALLABLE, false);
    assert_eq!(
        read.reason("open"),
        "no-value: `_door` needs `&Door`; `Door` comes from `door`, which needs `Key`; \
         no public function makes `Key`"
    );
    assert_eq!(read.reason("cast"), "no-instance: no type was found for `T: Magic`");
    assert_eq!(read.reason("poke"), "unsupported: `_at` is a raw pointer");
    assert!(read.reason("peek").starts_with("unsafe:"));
    assert!(read.reason("helper").starts_with("private:"));
}

#[test]
fn private_functions_are_called_from_inside() {
    let read = Read::new(UNCALLABLE, true);
    assert_ne!(read.function("crate::helper()").scope, ScopeId::PUBLIC);
    assert_eq!(read.reason("open"), "");
    assert!(read.reason("hidden").starts_with("inline-module:"));
}
