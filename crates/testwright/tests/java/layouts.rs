//! Builds of several modules, Gradle, old releases and old JUnits, and files as people save them.

use std::fs;

use testwright_model::report::Status::Tested;

use crate::fixture::{Finished, Fixture, assert_status};
use crate::project::{self, POM, WEIGHT, WEIGHT_TESTS, assert_passes};

const COUNTER: &str = "package shop.app;\n\nimport shop.Weight;\n\npublic final class Counter {\n\
    \tprivate Counter() {}\n\n\tpublic static boolean isHeavy(Weight weight) {\n\
    \t\treturn weight.grams() > 1000;\n\t}\n}\n";

/// Moves the fixture's code into `core`, and has `app` use it.
fn split_in_two(fixture: &Fixture) {
    fs::create_dir(fixture.root.join("core")).unwrap();
    fs::rename(fixture.root.join("src"), fixture.root.join("core/src")).unwrap();
    fixture.write("app/src/main/java/shop/app/Counter.java", COUNTER);
}

#[test]
fn a_module_is_chosen_by_name_or_by_folder_and_uses_its_sibling() {
    let Some(mut fixture) = project::copy("plain") else { return };
    split_in_two(&fixture);
    let modules =
        "<packaging>pom</packaging><modules><module>core</module><module>app</module></modules>";
    fixture.replace("pom.xml", "<properties>", &format!("{modules}<properties>"));
    let of = |name: &str| {
        format!("<groupId>example</groupId><artifactId>{name}</artifactId><version>1</version>")
    };
    let pom = |name: &str, rest: &str| {
        format!(
            "<project><modelVersion>4.0.0</modelVersion><parent>{}</parent>\
             <artifactId>{name}</artifactId>{rest}</project>",
            of("parcels")
        )
    };
    fixture.write("core/pom.xml", pom("core", ""));
    let needs_core =
        format!("<dependencies><dependency>{}</dependency></dependencies>", of("core"));
    fixture.write("app/pom.xml", pom("app", &needs_core));

    let report = fixture.generate(&["-p", "app"]);
    assert_eq!(report.packages, ["app"]);
    assert_status(&report, Tested, &["Counter.isHeavy"]);
    assert!(fixture.written(&report).contains("\n\t\tassert"));
    assert_passes(&fixture, &report);
    fixture.testwright(&["list", "-p", "none"]).expect_error(2, "none");

    fixture.root.push("core");
    let listed = fixture.testwright(&["list"]).expect(0).stdout;
    assert!(listed.contains("Weight.parse") && !listed.contains("isHeavy"), "{listed}");
}

#[test]
fn a_gradle_build_gets_tests_of_junit_6() {
    let Some(fixture) = project::copy("plain").filter(|_| project::has("gradle")) else { return };
    split_in_two(&fixture);
    fs::remove_file(fixture.root.join("pom.xml")).unwrap();
    fixture.write("settings.gradle", "include 'core', 'app'\n");
    let build = "plugins { id 'java' }\nrepositories { mavenCentral() }\ndependencies {\n\
        testImplementation 'org.junit.jupiter:junit-jupiter:6.0.3'\n\
        testRuntimeOnly 'org.junit.platform:junit-platform-launcher'\n}\n\
        test { useJUnitPlatform() }\n";
    let optional = "dependencies { compileOnly 'com.google.code.gson:gson:2.13.2' }\n";
    fixture.write("core/build.gradle", format!("{build}{optional}"));
    let json = "package shop;\npublic final class Json {\n  public static String of(String text) {\n    \
        return new com.google.gson.Gson().toJson(text);\n  }\n}\n";
    fixture.write("core/src/main/java/shop/Json.java", json);
    fixture.write(
        "app/build.gradle",
        format!("{build}dependencies {{ implementation project(':core') }}\n"),
    );

    let report = fixture.generate(&[]);
    assert_eq!(report.packages, ["app", "core"]);
    assert!(report.findings.is_empty() && !fixture.written(&report).contains("Json.of"));
    assert_status(&report, Tested, &["Counter.isHeavy", "Weight.parse"]);
    assert!(!fixture.root.join("core/build").exists() && !fixture.root.join(".gradle").exists());
    Finished::from(fixture.command("gradle", &["--no-daemon", "test"]).output().unwrap()).expect(0);
    let results = fixture.read("core/build/test-results/test/TEST-shop.WeightGeneratedTest.xml");
    assert!(results.contains("failures=\"0\"") && results.contains("<testcase"));
}

#[test]
fn an_old_project_in_an_odd_folder_gets_tests_in_its_own_manner() {
    let Some(fixture) = project::copy_as("plain", "my café") else { return };
    let junit = "<groupId>junit</groupId><artifactId>junit</artifactId><version>4.12</version>";
    let (start, rest) = POM.split_once("<groupId>org.junit.jupiter").unwrap();
    let rest = rest.split_once("</version>").unwrap().1;
    fixture.write("pom.xml", [start, junit, rest].concat().replace(">17<", ">8<"));
    let source = format!("/* Copyright Shop */\n{}", fixture.read(WEIGHT).trim_end());
    fixture.write(WEIGHT, source.replace("label", "étiquette").replace('\n', "\r\n"));

    // Kotlin's compiler is large, so this class only says that it comes from there.
    fs::write(fixture.outside().join("Legacy.java"), "public class Legacy {}").unwrap();
    let compile = ["--release", "8", "-d", "src/main/resources", "../Legacy.java"];
    Finished::from(fixture.command("javac", &compile).output().unwrap()).expect(0);
    let mut class = fs::read(fixture.root.join("src/main/resources/Legacy.class")).unwrap();
    let at = class.windows(5).position(|it| it == b".java").unwrap();
    class[at..at + 5].copy_from_slice(b"Kt.kt");
    fixture.write("src/main/resources/Legacy.class", class);

    let report = fixture.generate(&[]);
    assert_eq!(report.notes, ["the Kotlin classes of parcels get no tests"]);
    assert_status(&report, Tested, &["Weight.étiquette", "Weight.parse"]);
    let written = fixture.read(WEIGHT_TESTS);
    assert!(
        written.starts_with("/* Copyright Shop */\r\n")
            && written.contains("import org.junit.Test;")
    );
    assert!(!written.replace("\r\n", "").contains('\n') && written.contains("} catch ("));
    assert_passes(&fixture, &report);
}
