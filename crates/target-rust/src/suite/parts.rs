//! Divides a file of Rust into its parts.

use std::ops::Range;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Item, UseTree};
use testwright_suite::{self as suite, CHECKSUMS, Import, Kind, Part, TestFile};

/// Divides the text into its top-level items. `None` if it is not Rust.
pub fn split(text: &str) -> Option<TestFile> {
    // The parser would drop a byte order mark and a shebang, and count from behind them.
    let rest = text.strip_prefix('\u{feff}').unwrap_or(text);
    let has_shebang =
        rest.strip_prefix("#!").is_some_and(|after| !after.trim_start().starts_with('['));
    let rest = if has_shebang { rest.trim_start_matches(|c| c != '\n') } else { rest };
    let file = syn::parse_file(&(" ".repeat(text.len() - rest.len()) + rest)).ok()?;
    let last_attribute = file.attrs.last().map(|attribute| attribute.span().byte_range().end);
    Some(TestFile {
        text: text.to_owned(),
        parts: file.items.iter().map(|item| part(item, text)).collect(),
        preamble_end: last_attribute.unwrap_or(0),
    })
}

fn part(item: &Item, text: &str) -> Part {
    let range = item.span().byte_range();
    // An import may be removed although the user has commented on it.
    let range = if matches!(item, Item::Use(_)) { range } else { with_comments(text, range) };
    let mut tokens = Vec::new();
    flatten(item.to_token_stream(), &mut tokens);
    let mut part = Part {
        name: name_of(item).unwrap_or_default(),
        checksum: checksum(&text[range.clone()], &tokens),
        words: tokens.into_iter().collect(),
        range,
        ..Part::default()
    };
    match item {
        Item::Use(item) => {
            part.kind = Kind::Import;
            collect_imports(&item.tree, "", part.range.clone(), &mut part.imports);
        }
        Item::ExternCrate(_) | Item::Mod(syn::ItemMod { content: None, .. }) => {
            part.kind = Kind::Import
        }
        Item::Fn(function) if function.attrs.iter().any(|a| a.path().is_ident("test")) => {
            let mut tokens = Vec::new();
            let panics = function.attrs.iter().filter(|a| a.path().is_ident("should_panic"));
            panics.for_each(|attribute| flatten(attribute.to_token_stream(), &mut tokens));
            flatten(function.block.to_token_stream(), &mut tokens);
            (part.kind, part.behaviour) = (Kind::Test, tokens.join(" "));
            part.is_ignored = function.attrs.iter().any(|a| a.path().is_ident("ignore"));
        }
        _ => {}
    }
    part
}

fn name_of(item: &Item) -> Option<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::ExternCrate(item) => item.rename.as_ref().map_or(&item.ident, |(_, name)| name),
        Item::Fn(item) => &item.sig.ident,
        Item::Impl(item) => match &*item.self_ty {
            syn::Type::Path(ty) => &ty.path.segments.last()?.ident,
            _ => return None,
        },
        Item::Macro(item) => item.ident.as_ref()?,
        Item::Mod(item) => &item.ident,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        _ => return None,
    };
    Some(name.to_string())
}

/// Widens an item's range by the comments right above it and behind it on its last line.
fn with_comments(text: &str, Range { mut start, mut end }: Range<usize>) -> Range<usize> {
    while let Some(above) = text[..start].strip_suffix('\n') {
        let line = above.rsplit('\n').next().unwrap_or(above);
        if !line.starts_with("//") || line.starts_with("//!") || line.starts_with(CHECKSUMS) {
            break;
        }
        start = above.len() - line.len();
    }
    let rest = text[end..].lines().next().unwrap_or_default();
    if rest.trim_start().starts_with("//") {
        end += rest.len();
    }
    start..end
}

/// Commas are left out, since a formatter adds and removes trailing ones.
fn flatten(stream: TokenStream, tokens: &mut Vec<String>) {
    for tree in stream {
        match tree {
            TokenTree::Group(group) => flatten(group.stream(), tokens),
            TokenTree::Punct(punct) if punct.as_char() == ',' => {}
            other => tokens.push(other.to_string().replace("\r\n", "\n")),
        }
    }
}

/// The text supplies comments and brackets; the tokens supply the spaces inside literals. Braces
/// are left out, since a formatter adds and removes those of a closure.
fn checksum(text: &str, tokens: &[String]) -> String {
    let dense: String =
        text.chars().filter(|c| !c.is_whitespace() && !",{}".contains(*c)).collect();
    suite::checksum(&(dense + &tokens.join(" ")))
}

fn collect_imports(tree: &UseTree, prefix: &str, range: Range<usize>, imports: &mut Vec<Import>) {
    let (name, last) = match tree {
        UseTree::Path(path) => {
            return collect_imports(
                &path.tree,
                &format!("{prefix}{}::", path.ident),
                range,
                imports,
            );
        }
        UseTree::Group(group) => {
            for pair in group.items.pairs() {
                collect_imports(pair.value(), prefix, pair.span().byte_range(), imports);
            }
            return;
        }
        UseTree::Name(leaf) if leaf.ident == "self" => {
            (prefix.rsplit("::").nth(1).unwrap_or_default().to_owned(), "self".to_owned())
        }
        UseTree::Name(leaf) => (leaf.ident.to_string(), leaf.ident.to_string()),
        UseTree::Rename(leaf) => {
            (leaf.rename.to_string(), format!("{} as {}", leaf.ident, leaf.rename))
        }
        UseTree::Glob(_) => ("*".to_owned(), "*".to_owned()),
    };
    let path = format!("{prefix}{last}");
    imports.push(Import { name, path: path.trim_end_matches("::self").to_owned(), range });
}

#[cfg(test)]
mod tests {
    use super::*;

    fn checksum_of(text: &str) -> String {
        split(text).unwrap().parts[0].checksum.clone()
    }

    #[test]
    fn checksum_ignores_layout_and_nothing_else() {
        let original = checksum_of("#[test]\nfn a() { f(\"x y\", 1); }");
        assert_eq!(
            original,
            checksum_of("#[test]\r\nfn a() {\r\n\tf(\r\n\"x y\",\r\n1,\r\n);\r\n}")
        );
        for edited in [
            "#[test]\nfn a() { f(\"x  y\", 1); }",
            "#[test]\nfn a() { f(\"x, y\", 1); }",
            "#[test]\nfn b() { f(\"x y\", 1); }",
            "#[test]\nfn a() { f(\"x y\", 1); /* checked */ }",
            "// Checked.\n#[test]\nfn a() { f(\"x y\", 1); }",
            "#[test]\nfn a() { f(\"x y\", 1); } // Checked.",
        ] {
            assert_ne!(original, checksum_of(edited), "{edited}");
        }
    }

    #[test]
    fn checksum_ignores_the_braces_of_a_closure() {
        assert_eq!(checksum_of("fn a() { f(|x| x); }"), checksum_of("fn a() { f(|x| { x }); }"));
    }

    #[test]
    fn parts_keep_their_places_behind_a_shebang() {
        let file = split("#!/usr/bin/env run\n/* ééééééééé */ fn a() {}\n").unwrap();
        assert_eq!(&file.text[file.parts[0].range.clone()], "fn a() {}");
    }

    #[test]
    fn removes_single_imports_and_whole_lines() {
        let file = split("use a::{B, c::D as _, E};\nuse f::G;\n\nfn h() {}\n").unwrap();
        let text = file.without_imports(|import| ["a::c::D as _", "f::G"].contains(&&*import.path));
        assert_eq!(text, "use a::{B,  E};\n\nfn h() {}\n");
    }

    #[test]
    fn imports_keep_their_places_behind_a_byte_order_mark() {
        let file = split("\u{feff}//! é\nuse é::{Ä, B};\n").unwrap();
        let import = file.imports().last().unwrap();
        assert_eq!((&*import.path, &file.text[import.range.clone()]), ("é::B", "B"));
    }
}
