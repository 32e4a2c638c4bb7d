//! What Gradle is asked, and how it answers.

use std::path::{Path, PathBuf};
use std::process::Command;

use testwright_target_common::files;

use super::{Build, Listing};
use crate::{Error, junit};

/// The folder of the settings that hold this one, if it is part of a Gradle build.
pub fn root(folder: &Path) -> Option<PathBuf> {
    let has = |folder: &Path, stem: &str| {
        ["gradle", "gradle.kts"].iter().any(|it| folder.join(format!("{stem}.{it}")).is_file())
    };
    (has(folder, "build") || has(folder, "settings")).then_some(())?;
    Some(folder.ancestors().find(|it| has(it, "settings")).unwrap_or(folder).to_owned())
}

pub fn describe(build: &Build, with_tests: bool) -> Result<Result<Vec<Listing>, String>, Error> {
    let folder = build.cache.join("described");
    files::empty_folder(&folder)?;
    let mut command = command(build, &folder)?;
    command.args([&format!("-Dtestwright.tests={with_tests}"), "testwrightDescribe"]);
    match build.run(command)? {
        Err(said) if said.contains("'testwrightDescribe' not found") => {
            let why =
                "no project of this build applies Gradle's Java plugin; Android is not supported";
            return Err(Error::Usage(why.to_owned()));
        }
        Err(said) => return Ok(Err(said)),
        Ok(()) => {}
    }
    let listing = |file: &PathBuf| {
        let malformed =
            |error| Error::Internal(format!("Gradle's description is malformed: {error}"));
        serde_json::from_str(&files::read(file)?).map_err(malformed)
    };
    files::entries(&folder).iter().map(listing).collect::<Result<_, _>>().map(Ok)
}

pub fn fetch(build: &Build, coordinates: &[&String], folder: &Path) -> Result<Command, Error> {
    let wanted = Vec::from_iter(coordinates.iter().map(|it| it.as_str())).join(",");
    let mut command = command(build, folder)?;
    // The project's checksums cannot know our libraries.
    command.args(["-Dorg.gradle.dependency.verification=off", "--max-workers=1"]);
    command.args([&format!("-Dtestwright.libraries={wanted}"), "testwrightFetch"]);
    Ok(command)
}

pub fn lines_for_junit() -> String {
    format!(
        "to its build file:\n  dependencies {{\n    \
         testImplementation(\"org.junit.jupiter:junit-jupiter:{}\")\n    \
         testRuntimeOnly(\"org.junit.platform:junit-platform-launcher\")\n  }}\n  \
         tasks.test {{ useJUnitPlatform() }}\n",
        junit::VERSION
    )
}

fn command(build: &Build, output: &Path) -> Result<Command, Error> {
    let script = build.cache.join("init.gradle");
    files::write(&script, include_str!("init.gradle"))?;
    let mut command = build.command("gradlew", "gradle")?;
    command.args(["--no-daemon", "--quiet", "--console=plain", "--init-script"]).arg(script);
    command.arg("-Dorg.gradle.configuration-cache=false");
    command.arg("-Dorg.gradle.unsafe.isolated-projects=false");
    command.arg(format!("-Dtestwright.output={}", output.display()));
    Ok(command)
}
