//! Runs, patches and merge requests through the JSON API.

use std::fs;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use serde_json::json;

use crate::forge::{GITHUB_TOKEN, Mishap};
use crate::process::{output_of, skip, wait_for_death};
use crate::world::{Server, World};

const MERGE_REQUEST: &str = "/api/runs/1/merge-request";

#[test]
fn a_build_sees_no_secret_and_cancelling_kills_it() {
    let mut world = World::new();
    let proxy = world.forge.url.replace("//", "//ann:secret@");
    let variables = [("CLOUD_KEY", "secret"), ("https_proxy", &proxy), ("CHOSEN", "yes")];
    world.variables.extend(variables.map(|(name, value)| (name, value.to_owned())));
    let (url, server) = (world.gated_recipes(), world.serve(&["--build-env=CHOSEN"]));
    server.start_run(json!({"url": url}), json!({}));
    let builder = world.builder();
    let seen = fs::read_to_string(world.path("environment")).unwrap();
    assert!(seen.contains("CHOSEN") && !seen.contains("secret"), "{seen}");

    assert_eq!(server.post("/api/runs/1/cancel", json!(null)).expect(200)["status"], "cancelled");
    wait_for_death(&builder);
    server.post("/api/runs/1/cancel", json!(null)).expect_error(409, "over");
    fs::remove_file(world.path("builder")).unwrap();
    server.post("/api/repositories/1/runs", json!({})).expect(201);
    let builder = world.builder();
    server.send("DELETE", "/api/repositories/1", &[], json!(null)).expect(204);
    wait_for_death(&builder);
}

#[test]
fn a_broken_build_fails_the_run_with_the_compilers_words_as_text_and_no_token() {
    let world = World::new();
    let source = format!("compile_error!(\"<b>{GITHUB_TOKEN}</b>\");\n#[test]\nfn old() {{}}\n");
    let (url, server) = (world.recipes(&[("src/lib.rs", &source)]), world.serve(&[]));
    server.start_run(json!({"url": url}), json!({}));
    let run = server.settled("/api/runs/1", "failed");
    assert!(run["error"].as_str().unwrap().contains("<b>[hidden]</b>"), "{run}");
    assert!(server.get("/api/runs/1/log").text.contains("<b>[hidden]</b>"));
    assert!(server.get("/runs/1").text.contains("&lt;b&gt;[hidden]"));
    assert_eq!(server.get("/api/repositories/1").expect(200)["existing_tests"], 1);
}

#[test]
fn a_private_repository_gets_one_new_branch_and_one_request_despite_refusals() {
    let world = World::new();
    let (bare, server) = (world.recipes(&[]), world.serve(&[]));
    server.start_run(json!({"url": format!("{}/team/recipes.git", world.forge.url)}), json!({}));
    let tested = server.settled("/api/runs/1", "finished")["commit"].clone();
    world.git("recipes", &["push", &bare, "main:taken"]);
    world.git("recipes", &["commit", "--allow-empty", "--message=Move on"]);
    world.git("recipes", &["push", &bare, "main"]);
    let commit = |name: &str| world.git("team/recipes.git", &["rev-parse", name]).trim().to_owned();

    // The tests would be a fast-forward of this branch.
    server.post(MERGE_REQUEST, json!({"branch": "taken"})).expect(202);
    let failed = server.settled(MERGE_REQUEST, "failed");
    assert!(failed["error"].as_str().unwrap().contains("taken exists"), "{failed}");
    assert_eq!(commit("taken"), tested);

    world.forge.state().mishap = Some(Mishap::BadGateway);
    server.post(MERGE_REQUEST, json!({"branch": "free", "title": "--Test more"})).expect(202);
    assert_eq!(server.settled(MERGE_REQUEST, "opened")["commit"], commit("free"));
    assert_eq!(commit("free^"), tested);
    let titles: Vec<_> =
        world.forge.state().requests.iter().map(|it| it["title"].clone()).collect();
    assert_eq!(titles, ["--Test more"]);
}

#[test]
fn any_choice_of_tests_compiles_without_a_warning_and_keeps_its_stamp() {
    let world = World::new();
    let library = include_str!("../fixtures/stand_ins/src/lib.rs").to_owned()
        + "\npub trait Loud {\n    fn volume(&self, louder: bool) -> u8;\n}\n\n\
           impl Loud for Printer<'_> {\n    fn volume(&self, louder: bool) -> u8 {\n        10 + u8::from(louder)\n    }\n}\n\n\
           #[allow(dead_code)]\nfn hidden(number: u8) -> u8 {\n    number / 2\n}\n";
    let files = [
        ("deep/Cargo.toml", "[package]\nname = \"deep\"\nedition = \"2021\"\nautotests = false\n"),
        ("deep/src/lib.rs", &library),
        (
            "deep/testwright.toml",
            "executions = 20000\nwithout = [\"mutants\", \"solver\"]\ndry-run = true\n",
        ),
        (".gitattributes", "*.toml text eol=crlf\n"),
    ];
    let (url, server) = (world.repository("outer", &files), world.serve(&[]));
    server.start_run(json!({"url": url, "folder": "deep"}), json!({"private": true}));
    let count =
        server.settled("/api/runs/1", "finished")["summary"]["tests"].as_u64().unwrap() as usize;

    let mut random = SmallRng::seed_from_u64(1);
    for share in [0.2, 0.5, 0.5, 0.8] {
        let kept = random.random_range(0..count);
        let without: Vec<usize> =
            (0..count).filter(|at| *at != kept && random.random_bool(share)).collect();
        apply(&world, &server, &without);
        assert_eq!(world.passing_tests("outer/deep"), server.tests_without(&without));
        output_of(
            world.command("cargo").current_dir(world.path("outer/deep")).args(["fmt", "--check"]),
        );
    }

    // Only a test with a valid checksum is recorded again.
    let report = server.get("/api/runs/1/report").expect(200);
    let is_other = |at: &usize| !report["tests"][at]["name"].as_str().unwrap().contains("volume");
    let others: Vec<usize> = (0..count).filter(is_other).collect();
    apply(&world, &server, &others);
    let changed = world.git("outer", &["diff", "--cached", "--name-only"]);
    assert_eq!(
        changed,
        "deep/Cargo.toml\ndeep/tests/generated/main.rs\ndeep/tests/generated/root.rs\n"
    );
    fs::write(world.path("outer/deep/src/lib.rs"), library.replace("10 +", "20 +")).unwrap();
    let mut update = world.command(env!("CARGO_BIN_EXE_testwright"));
    let said = output_of(update.args(["generate", "outer/deep", "--update", "--only=volume"]));
    assert!(said.lines().any(|line| line.starts_with('-') && line.contains("volume")), "{said}");

    server.post(MERGE_REQUEST, json!({"without": others})).expect(202);
    server.settled(MERGE_REQUEST, "pushed");
    assert_eq!(
        world.git("team/outer.git", &["diff", "--name-only", "main", "testwright/run-1"]),
        changed
    );
}

#[test]
fn a_choice_of_java_tests_passes_under_maven() {
    let world = World::new();
    if ["javac", "mvn"].iter().any(|it| world.command(it).arg("--version").output().is_err()) {
        return skip("a JDK or Maven is not installed");
    }
    let files = [
        ("pom.xml", include_str!("../../../../examples/parcels/pom.xml")),
        (
            "src/main/java/shop/Weight.java",
            include_str!("../java/fixtures/plain/src/main/java/shop/Weight.java"),
        ),
        ("testwright.toml", "executions = 20000\n"),
    ];
    let (url, server) = (world.repository("outer", &files), world.serve(&[]));
    server.start_run(json!({"url": url}), json!({}));
    server.settled("/api/runs/1", "finished");
    let report = server.get("/api/runs/1/report").expect(200);
    let tests = report["tests"].as_array().unwrap();
    let throws = |at: &usize| tests[*at]["source"].as_str().unwrap().contains("assertThrows");
    let without = Vec::from_iter((0..tests.len()).filter(throws));
    apply(&world, &server, &without);
    let written = world.git("outer", &["diff", "--cached"]);
    assert!(!without.is_empty() && !written.contains("assertThrows"), "{written}");
    let mut maven = world.command("mvn");
    let said = output_of(maven.args(["-B", "test"]).current_dir(world.path("outer")));
    assert!(said.contains("in shop.WeightGeneratedTest"), "{said}");
}

fn apply(world: &World, server: &Server, without: &[usize]) {
    let without: Vec<String> = without.iter().map(usize::to_string).collect();
    let patch = server.get(&format!("/api/runs/1/patch?without={}", without.join(",")));
    patch.expect(200);
    fs::write(world.path("chosen.patch"), patch.text).unwrap();
    world.git("outer", &["reset", "--hard"]);
    world.git("outer", &["apply", "--index", "../chosen.patch"]);
}
