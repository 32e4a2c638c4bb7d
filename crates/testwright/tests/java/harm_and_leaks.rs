//! No test touches a file of the user's, and nothing that a run leaves holds a secret.

use std::fs;

use testwright_model::report::Status::Tested;

use crate::fixture::{assert_reason, assert_status};
use crate::project::{self, assert_passes};

#[test]
fn a_test_deletes_only_what_is_in_its_own_folder() {
    let Some(mut fixture) = project::copy("deletes") else { return };
    let temporary = fixture.outside().join("tmp");
    fs::create_dir_all(temporary.join("shop-cache")).unwrap();
    fixture.variables.push(("TMPDIR", temporary.display().to_string()));
    fixture.write("uploads/photo.jpg", "mine");

    let report = fixture.generate(&[]);
    let denied = ["clearUploads", "resetCache", "writeLog", "spawn"];
    assert_reason(
        &report,
        "denied",
        &denied.map(|it| format!("Cleaner.{it}")).each_ref().map(|it| &**it),
    );
    assert_status(&report, Tested, &["Cleaner.save"]);
    // Loopback is allowed only where the system gives the harness a network of its own.
    if !fixture.written(&report).contains("Cleaner.listen()") {
        assert_reason(&report, "denied", &["Cleaner.listen"]);
    }
    assert!(fixture.written(&report).contains("@TempDir"));
    assert_passes(&fixture, &report);
    assert_eq!(fixture.read("uploads/photo.jpg"), "mine");
    assert!(temporary.join("shop-cache").exists() && !fixture.root.join("shop.log").exists());
}

#[test]
fn no_secret_is_copied_and_ignored_inputs_still_build() {
    let Some(mut fixture) = project::copy("plain") else { return };
    fixture.variables.push(("SHOP_PIN", "madeup-FILTERED".to_owned()));
    let filtered =
        "<resource><directory>src/main/resources</directory><filtering>true</filtering></resource>";
    fixture.replace("pom.xml", "<build>", &format!("<build><resources>{filtered}</resources>"));
    fixture.write("src/main/resources/shop.properties", "pin=${env.SHOP_PIN}\n");
    fixture.write(".gitignore", "local.*\nLocal.*\n");
    fixture.write(".env", "API_KEY=madeup-DOTENV\n");
    fixture.write("src/main/resources/local.properties", "token=madeup-IGNORED\n");
    let local = r#"package shop;
        public final class Local {
          private Local() {}
          public static String password() { return "madeup-SOURCE"; }
          public static String token() throws java.io.IOException {
            return new String(Local.class.getResourceAsStream("/local.properties").readAllBytes(), "UTF-8");
          }
          public static String pin() throws java.io.IOException {
            return new String(Local.class.getResourceAsStream("/shop.properties").readAllBytes(), "UTF-8");
          }
          public static String key() throws java.io.IOException {
            return java.nio.file.Files.readString(java.nio.file.Path.of(".env"));
          }
          public static int twice(byte number) { return 2 * number; }
        }"#;
    fixture.write("src/main/java/shop/Local.java", local);

    let run = fixture.try_generate(&["--report-dir=out"]).expect(0);
    let report = run.report();
    let all = [fixture.read("out/index.html"), fixture.written(&report), run.stdout, run.stderr];
    assert!(!all.concat().contains("madeup-"));
    assert_reason(&report, "denied", &["Local.password", "Local.token", "Local.pin", "Local.key"]);
    assert_status(&report, Tested, &["Local.twice", "Weight.postage"]);
}
