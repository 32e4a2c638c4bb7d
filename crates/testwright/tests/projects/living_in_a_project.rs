//! Repeated, interrupted and concurrent runs leave the user's work whole.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use testwright_model::report::Lines;
use testwright_model::report::Status::{Covered, Tested};

use crate::fixture::{BUDGET, Finished, Fixture, Snapshot, TESTWRIGHT, assert_status, skip};
use crate::{processes, rerun};

#[test]
fn an_existing_suite_is_measured_and_only_added_to() {
    let fixture = Fixture::copy("existing_suite");
    let report = fixture.generate(&[]);
    assert_status(&report, Covered, &["half"]);
    assert_status(&report, Tested, &["sign"]);
    assert!(report.failing_tests.concat().contains("known_to_fail"), "{report:#?}");
    let [test] = &report.tests[..] else { panic!("{:#?}", report.tests) };
    assert_eq!(test.new_lines, [Lines { file: "src/lib.rs".into(), first: 7, last: 7 }]);
    assert_eq!(report.coverage.before + test.new_regions, report.coverage.total);
    fixture.assert_passes(&report, &["--", "--skip", "known_to_fail"]);

    let fresh = fixture.generate(&["--fresh", "--dry-run"]);
    assert_status(&fresh, Tested, &["half"]);
    assert_eq!(fresh.coverage.before, 0);
}

#[test]
fn the_same_seed_gives_the_same_bytes() {
    let [first, second] = ["here", "somewhere_else"].map(|folder| {
        let fixture = Fixture::copy_as("stand_ins", folder);
        assert!(!fixture.generate(&["--seed", "5"]).tests.is_empty());
        fixture.snapshot()
    });
    assert_eq!(first, second);
}

#[test]
fn a_second_run_changes_nothing() {
    let fixture = Fixture::copy("private_functions");
    let first = fixture.generate(&["--private"]);
    let before = fixture.snapshot();
    let second = fixture.generate(&["--private"]);
    assert_eq!((second.tests, second.files), (vec![], vec![]));
    assert_eq!(second.coverage.before, first.coverage.after);
    assert_eq!(fixture.snapshot(), before);
}

#[test]
fn a_rerun_searches_only_after_a_change() {
    let fixture = Fixture::copy("plain");
    let start =
        |text: &str| fixture.write("src/lib.rs", text.to_owned() + &fixture.read("src/lib.rs"));
    start("pub fn share(a: u8, b: u8) -> u8 {\n    a / b\n}\n");
    start("#[allow(dead_code)]\nfn hidden(a: u8) -> u8 {\n    a / 3\n}\n");
    rerun::assert_only_changes_are_searched(&fixture, "added", || {
        start("pub fn added(a: u8) -> u8 {\n    a / 2\n}\n");
    });
}

#[test]
fn hand_edits_are_kept() {
    const EDIT: &str = r#"concat!("ze", "ro")"#;
    let fixture = Fixture::copy("plain");
    let file = fixture.generate(&["--only", "sign"]).tests[0].file.clone();
    fixture.replace(&file, "\"zero\"", EDIT);
    let own_test =
        "#[test]\nfn mine() {\n    assert_eq!(plain::sign(7), \"positive\"); // Kept.\n}\n";
    fixture.write(&file, format!("{}\n{own_test}", fixture.read(&file)));

    let assert_kept = || {
        let text = fixture.read(&file);
        assert!(text.contains(EDIT) && text.contains(own_test), "{text}");
    };
    assert_status(&fixture.generate_and_test(&[]), Tested, &["is_short"]);
    assert_kept();
    fixture.replace("src/lib.rs", "\"zero\"", "\"nought\"");
    fixture.try_generate(&["--update"]).expect_error(5, "(edited, so --update leaves it)");
    assert_kept();
}

#[test]
fn stale_tests_are_listed_and_rerecorded_only_with_update() {
    let fixture = Fixture::copy("plain");
    let file = fixture.generate(&[]).tests[0].file.clone();
    let recorded = fixture.read(&file);
    fixture.replace("src/lib.rs", "\"negative\"", "\"minus\"");
    let stale = fixture.generate(&[]).stale_tests;
    assert!(stale.len() == 1 && stale[0].contains("sign"), "{stale:?}");
    assert_eq!(fixture.read(&file), recorded);

    fixture.replace("src/lib.rs", "is_short", "is_brief");
    let report = fixture.generate_and_test(&["--update"]);
    assert_eq!((report.stale_tests, report.dropped_tests), (vec![], vec![]));
    let diff: String = report.files.into_iter().flat_map(|changed| changed.diff).collect();
    let has = |sign, word| diff.lines().any(|line| line.starts_with(sign) && line.contains(word));
    assert!(has('-', "\"negative\"") && has('+', "\"minus\"") && has('-', "is_short"), "{diff}");
}

#[test]
fn update_renews_a_stand_in_whose_trait_has_grown() {
    let fixture = Fixture::copy("stand_ins");
    let only = ["--only", "load_or_zero"];
    fixture.generate(&only);
    fixture.replace(
        "src/lib.rs",
        "pub trait Store {",
        "pub trait Store {\n    fn size(&self) -> u8;",
    );
    let report = fixture.generate_and_test(&[&only[..], &["--update"]].concat());
    assert_eq!((report.stale_tests, report.dropped_tests), (vec![], vec![]));
}

fn start(fixture: &Fixture, flags: &[&str]) -> Child {
    let mut command = fixture.command(
        TESTWRIGHT,
        &[&["generate", "--json", "--without=mutants", "--without=solver"], flags].concat(),
    );
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn two_runs_at_once_leave_one_whole_suite() {
    let fixture = Fixture::copy("plain");
    let children = [start(&fixture, &BUDGET), start(&fixture, &BUDGET)];
    let mut runs = children.map(|child| Finished::from(child.wait_with_output().unwrap()));
    runs.sort_by_key(|run| (run.code, !run.stdout.contains("new_regions")));
    let [winner, other] = runs;
    fixture.assert_passes(&winner.expect(0).report(), &[]);
    match other.code {
        Some(0) => assert_eq!(other.report().files, []),
        _ => other.expect_error(2, "another testwright"),
    }
}

/// The search persists for longer the more regions it lacks, so this adds many that cannot run.
fn with_endless_search() -> Fixture {
    let fixture = Fixture::copy("plain");
    let dead = "if black_box(true) { black_box(1); }".repeat(500);
    let function =
        format!("pub fn stuck(a: u8) -> u8 {{ if black_box(false) {{ {dead} }} a / 2 }}");
    let source = fixture.read("src/lib.rs");
    fixture.write("src/lib.rs", format!("use std::hint::black_box;\n{source}{function}"));
    fixture
}

fn start_endless_search(fixture: &Fixture) -> (Child, impl Iterator<Item = String> + use<>) {
    let mut child = start(fixture, &["--executions", "1000000000000"]);
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(progress.any(|line| line.contains("Searching")));
    (child, progress)
}

fn press_ctrl_c(child: &Child) {
    let kill = format!("kill -INT {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

#[test]
fn ctrl_c_writes_what_was_found() {
    let fixture = with_endless_search();
    let (child, _progress) = start_endless_search(&fixture);
    press_ctrl_c(&child);
    let report = Finished::from(child.wait_with_output().unwrap()).expect(130).report();
    assert!(report.interrupted);
    fixture.assert_passes(&report, &[]);
}

#[test]
fn ctrl_c_ends_a_build_or_a_test_that_would_never_end() {
    for (file, attribute) in [("build.rs", ""), ("tests/own.rs", "#[test]")] {
        let fixture = Fixture::copy("plain");
        let sign = fixture.outside().join("has started");
        let body =
            format!("std::fs::write({sign:?}, \"\").unwrap(); loop {{ std::thread::park() }}");
        fixture.write(file, format!("{attribute} fn main() {{ {body} }}"));
        let (before, mut child) = (fixture.snapshot(), start(&fixture, &BUDGET));
        while !sign.exists() {
            assert!(child.try_wait().unwrap().is_none());
            thread::sleep(Duration::from_millis(20));
        }
        press_ctrl_c(&child);
        let finished = Finished::from(child.wait_with_output().unwrap()).expect(130);
        assert!(!finished.stdout.contains("own.rs"), "{}", finished.stdout);
        processes::assert_none_left(&fixture);
        assert_eq!(fixture.snapshot(), before);
    }
}

#[test]
fn a_second_ctrl_c_quits() {
    let fixture = with_endless_search();
    let before = fixture.snapshot();
    let (child, mut progress) = start_endless_search(&fixture);
    press_ctrl_c(&child);
    assert!(progress.any(|line| line.contains("Interrupted")));
    press_ctrl_c(&child);
    assert_eq!(Finished::from(child.wait_with_output().unwrap()).expect(130).stdout, "");
    processes::assert_none_left(&fixture);
    assert_eq!(fixture.snapshot(), before);
}

#[test]
fn kill_at_any_moment_damages_no_file_and_leaves_no_child() {
    let fixture = Fixture::copy("private_functions");
    let flags = [&BUDGET[..], &["--private"]].concat();
    let before = fixture.snapshot();
    let started = Instant::now();
    fixture.generate(&["--private"]);
    let (duration, after) = (started.elapsed(), fixture.snapshot());

    let mut random = SmallRng::seed_from_u64(0);
    for _ in 0..20 {
        restore(&fixture, &before);
        let mut child = start(&fixture, &flags);
        thread::sleep(duration.mul_f64(random.random()));
        child.kill().unwrap();
        child.wait().unwrap();
        processes::assert_none_left(&fixture);
        let now = fixture.snapshot();
        assert!(before.keys().all(|file| now.contains_key(file)));
        for (file, contents) in now.iter().filter(|(file, _)| !is_staged(file)) {
            let is_whole = [&before, &after].iter().any(|all| all.get(file) == Some(contents));
            assert!(is_whole, "{file}: {}", String::from_utf8_lossy(contents));
        }
    }
    restore(&fixture, &before);
    fixture.generate(&["--private"]);
    assert_eq!(fixture.snapshot(), after);
}

/// A kill just before the rename leaves such a file, which the next run must take away.
fn is_staged(file: &str) -> bool {
    file.ends_with(".testwright-new")
}

/// Leaves the cache and any staged file as the killed run left them.
fn restore(fixture: &Fixture, files: &Snapshot) {
    for file in
        fixture.snapshot().keys().filter(|file| !files.contains_key(*file) && !is_staged(file))
    {
        std::fs::remove_file(fixture.root.join(file)).unwrap();
    }
    for (file, contents) in files {
        fixture.write(file, contents);
    }
}

#[test]
fn a_full_disk_gets_a_clear_error_and_no_half_written_file() {
    let fixture = Fixture::copy("plain");
    let in_namespace = |script: &str| {
        let args = [&["-rm", "sh", "-c", script, TESTWRIGHT, "generate"], &BUDGET[..]].concat();
        fixture.command("unshare", &args).output().map(Finished::from)
    };
    let fill = "mkdir -p tests && mount -t tmpfs -o size=4k full tests && echo full > tests/filler";
    if !in_namespace(fill).is_ok_and(|run| run.code == Some(0)) {
        return skip("this system lets no ordinary user mount a small disk");
    }
    let script = format!(r#"{fill}; "$0" "$@"; code=$?; find tests -type f; exit $code"#);
    let run = in_namespace(&script).unwrap();
    assert_eq!(run.stdout, "tests/filler\n");
    run.expect_error(2, "No space left on device");
    fixture.generate_and_test(&[]);
}

#[test]
fn a_huge_project_is_refused_before_a_harness_is_built() {
    let fixture = Fixture::copy("plain");
    let functions: String =
        (0..20_001).map(|number| format!("pub fn f{number}() {{}}\n")).collect();
    fixture.write("src/lib.rs", functions);
    let run = fixture.try_generate(&[]).expect(4);
    assert!(run.report().notes.concat().contains("the limit is 20000"), "{}", run.stdout);
    assert!(!run.stderr.contains("Instrumenting"));
}

#[test]
fn a_project_that_is_moved_with_its_builds_gives_the_same_tests() {
    let mut fixture = Fixture::copy("plain");
    let before = fixture.generate(&["--dry-run"]);
    let elsewhere = fixture.root.with_file_name("moved");
    std::fs::rename(&fixture.root, &elsewhere).unwrap();
    fixture.root = elsewhere;
    assert_eq!(fixture.generate(&["--dry-run"]).tests, before.tests);
}

#[test]
fn the_existing_tests_run_again_after_an_edit_but_not_after_a_mere_save() {
    let fixture = Fixture::copy("plain");
    let library = "pub fn one() -> u8 {\n    1\n}\n";
    let counting = r#"#[test]
fn notes_each_run() {
    let runs = std::fs::read_to_string("runs").unwrap_or_default();
    std::fs::write("runs", runs + &plain::one().to_string()).unwrap();
}
"#;
    fixture.write("tests/own.rs", counting);
    let runs_after = |text: &str| {
        fixture.write("src/lib.rs", text);
        assert!(fixture.try_generate(&["--dry-run"]).report().coverage.before > 0);
        fixture.read("runs")
    };
    assert_eq!([library, library, &library.replace('1', "2")].map(runs_after), ["1", "1", "12"]);
}
