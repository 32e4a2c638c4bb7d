//! Builds the program that finds the call graph, runs it, and marks the callees that the user allows.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use testwright_model::mock::Request;
use testwright_target_common::tool;

use crate::package::Package;
use crate::{Error, embedded, toolchain};

/// A release of golang.org/x/tools, with the checksums of its files and of its go.mod.
struct Release {
    /// The oldest Go that builds it.
    minor: u32,
    version: &'static str,
    sums: [&'static str; 2],
}

/// A release cannot read syntax that came after it, so each Go gets a late one. The newest first.
const RELEASES: [Release; 5] = [
    Release {
        minor: 26,
        version: "v0.54.0",
        sums: [
            "tT+OZzQ57B3lzu8qJEP7Wuw9EENlPGHJp/r5wQk2JYY=",
            "yM00D0osYal/XCryfZXls84vNTsvWhi1iUF433evBo8=",
        ],
    },
    Release {
        minor: 25,
        version: "v0.49.0",
        sums: [
            "3NI7VXzL9+1WZD52Dx2ttoPwD5DWrFGpl9mFZDlmisI=",
            "SJNXV9DBKT0UbdttsQjbfJlAE/q+y36++zo3uL3N0Oo=",
        ],
    },
    Release {
        minor: 24,
        version: "v0.42.0",
        sums: [
            "uNgphsn75Tdz5Ji2q36v/nsFSfR/9BRFvqhGBaJGd5k=",
            "Ma6lCIwGZvHK6XtgbswSoWroEkhugApmsXyrUmBhfr0=",
        ],
    },
    Release {
        minor: 23,
        version: "v0.36.0",
        sums: [
            "kWS0uv/zsvHEle1LbV5LE8QujrxB3wfQyxHfhOk0Qkg=",
            "WBDiHKJK8YgLHlcQPYQzNCkUxUypCaa5ZegCVutKm+s=",
        ],
    },
    Release {
        minor: 22,
        version: "v0.30.0",
        sums: [
            "BgcpHewrV5AUp2G9MebG4XPFI1E2W41zU1SaqVA9vJY=",
            "c347cR/OJfw5TI+GfX7RUPNMdDRRbjvYTS0jPyvsVtY=",
        ],
    },
];

/// The nodes as the catalog's request takes them, or none if no callee is allowed.
pub fn allowed_callees(package: &Package, request: &Request) -> Result<Vec<Value>, Error> {
    let mut nodes = read(package)?;
    let called: BTreeSet<_> = nodes.iter().flat_map(callees_of).map(|(node, _)| node).collect();
    let mut has_any = false;
    for (_, node) in (0..).zip(&mut nodes).filter(|(at, _)| called.contains(at)) {
        let Some(name) = node["Name"].as_str().filter(|name| !name.is_empty()) else { continue };
        let is_named = (request.is_named)(name);
        let is_allowed = is_named || request.effectful && node["Effectful"] == true;
        (node["Named"], node["Allowed"]) = (json!(is_named), json!(is_allowed));
        has_any |= is_allowed;
    }
    Ok(if has_any { nodes } else { Vec::new() })
}

/// For each node, those that it calls and in how many places.
pub fn calls(nodes: &Value) -> Vec<Vec<(usize, u32)>> {
    nodes.as_array().into_iter().flatten().map(callees_of).collect()
}

fn callees_of(node: &Value) -> Vec<(usize, u32)> {
    let edge = |it: &Value| Some((it["Node"].as_u64()? as usize, it["Sites"].as_u64()? as u32));
    node["Calls"].as_array().into_iter().flatten().filter_map(edge).collect()
}

fn read(package: &Package) -> Result<Vec<Value>, Error> {
    let (toolchain, listing) = (&package.toolchain, &package.listing);
    let suits = |release: &&Release| release.minor <= toolchain.minor;
    let Release { minor, version, sums: [files, manifest] } =
        RELEASES.iter().find(suits).expect("an older Go was refused");
    let module = format!("golang.org/x/tools {version}");
    let go_mod = format!("module graph\n\ngo 1.{minor}.0\n\nrequire {module}\n");
    let go_sum = format!("{module} h1:{files}\n{module}/go.mod h1:{manifest}\n");
    let sources = [embedded::GRAPH, &[("go.mod", &go_mod), ("go.sum", &go_sum)]].concat();
    let program = toolchain.program("graph", &sources, |words| {
        Error::Unsupported(format!(
            "the call graph needs {module}, which go cannot get or build: {}",
            words.trim()
        ))
    })?;

    let mut command = toolchain.command(&listing.dir, "list");
    command.args(["-export", "-deps", "-compiled"]);
    command.arg("-json=ImportPath,Dir,Export,Standard,Module,CompiledGoFiles");
    command.arg(&listing.import_path);
    let text = tool::stdout(command, Error::Build)?;
    let stream = serde_json::Deserializer::from_str(&text).into_iter();
    let listings: Vec<Value> = stream.collect::<Result<_, _>>().map_err(toolchain::unreadable)?;
    let request = json!({ "package": listing.import_path, "listings": listings });
    toolchain.exchange(toolchain.start(&program, &listing.dir), &request, |words| {
        Error::Unsupported(format!("{module} cannot read it: {words}"))
    })
}
