//! Which JUnit a module has, and so what its tests may use.

use std::path::PathBuf;

use crate::build::Listing;

pub const VERSION: &str = "5.14.5";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    /// JUnit 4.
    Vintage,
    /// JUnit 5 and 6.
    Jupiter,
}

#[derive(Clone, Copy, Debug)]
pub struct JUnit {
    pub generation: Generation,
    /// Its first two numbers.
    version: (u32, u32),
    pub has_parameterized_tests: bool,
}

impl JUnit {
    /// For what is only shown, where a module has none.
    pub const USUAL: Self =
        Self { generation: Generation::Jupiter, version: (5, 14), has_parameterized_tests: false };

    /// The newest whose tests the build runs.
    pub fn of(listing: &Listing) -> Option<Self> {
        let has = |artifact| version_of(&listing.class_path, artifact);
        let jupiter = has("junit-jupiter-api").filter(|_| listing.runs_jupiter);
        let generation = if jupiter.is_some() { Generation::Jupiter } else { Generation::Vintage };
        let version = jupiter.or_else(|| has("junit"))?;
        let mut numbers = version.split(['.', '-']).map(|number| number.parse().unwrap_or(0));
        let version = (numbers.next()?, numbers.next()?);
        let has_parameterized_tests = version.0 > 4 && has("junit-jupiter-params").is_some();
        (version.0 >= 4).then_some(Self { generation, version, has_parameterized_tests })
    }

    pub fn has_assert_throws(self) -> bool {
        self.version >= (4, 13)
    }

    pub fn has_assert_does_not_throw(self) -> bool {
        self.version >= (5, 2)
    }

    /// The annotation that switches a test off.
    pub fn disabling(self) -> &'static str {
        if self.generation == Generation::Jupiter { "Disabled" } else { "Ignore" }
    }

    /// The annotations of a test, changed so that it runs on a thread of its own.
    pub fn on_own_thread(self, annotations: &str) -> Option<String> {
        match self.generation {
            Generation::Vintage => Some(annotations.replace("@Test", "@Test(timeout = 60_000)")),
            Generation::Jupiter => (self.version >= (5, 9)).then(|| {
                format!("{annotations}\n@Timeout(value = 60, threadMode = SEPARATE_THREAD)")
            }),
        }
    }

    /// Whether `assertEquals` takes a primitive beside a box.
    pub fn compares_boxes(self) -> bool {
        self.version >= (5, 4)
    }

    /// The field that gives each test a folder, and the expression for its path.
    pub fn temporary_folder(self) -> &'static [&'static str] {
        match self.generation {
            Generation::Jupiter if self.version >= (5, 8) => &["@TempDir Path folder;", "folder"],
            // An earlier one looks around in the shared folder, which the sandbox denies.
            Generation::Vintage if self.version >= (4, 13) => &[
                "@Rule public final TemporaryFolder folder = new TemporaryFolder();",
                "folder.getRoot().toPath()",
            ],
            _ => &[],
        }
    }

    /// What has to be imported for a word of a test, if it is one of JUnit's.
    pub fn import(self, word: &str) -> Option<String> {
        let is_jupiter = self.generation == Generation::Jupiter;
        let own = if is_jupiter { "org.junit.jupiter.api" } else { "org.junit" };
        let claims = "Equals NotEquals ArrayEquals True False Null NotNull Throws DoesNotThrow";
        let is_claim = |claim: &str| claims.split(' ').any(|it| it == claim);
        Some(match word {
            "Test" => format!("{own}.Test"),
            _ if word == self.disabling() => format!("{own}.{word}"),
            "Timeout" => format!("{own}.Timeout"),
            "SEPARATE_THREAD" => format!("static {own}.Timeout.ThreadMode.{word}"),
            "Rule" => "org.junit.Rule".to_owned(),
            "TemporaryFolder" => "org.junit.rules.TemporaryFolder".to_owned(),
            "TempDir" => "org.junit.jupiter.api.io.TempDir".to_owned(),
            "ParameterizedTest" => "org.junit.jupiter.params.ParameterizedTest".to_owned(),
            "CsvSource" => "org.junit.jupiter.params.provider.CsvSource".to_owned(),
            _ if word.strip_prefix("assert").is_some_and(is_claim)
                || word == "fail" && !self.has_assert_throws() =>
            {
                format!("static {own}.{}.{word}", if is_jupiter { "Assertions" } else { "Assert" })
            }
            _ => return None,
        })
    }
}

/// By the names of the jars.
pub fn version_of(class_path: &[PathBuf], artifact: &str) -> Option<String> {
    class_path.iter().find_map(|jar| {
        let name = jar.file_name()?.to_str()?.strip_suffix(".jar")?;
        let version = name.strip_prefix(artifact)?.strip_prefix('-')?;
        version.starts_with(|it: char| it.is_ascii_digit()).then(|| version.to_owned())
    })
}

/// The coordinates of what it takes to launch tests of JUnit 5 or 6, and the class path lacks.
pub fn missing_launcher(class_path: &[PathBuf]) -> Vec<String> {
    let parts = [
        ("platform", "junit-platform-launcher", "junit-platform-commons"),
        ("platform", "junit-platform-engine", "junit-platform-commons"),
        ("jupiter", "junit-jupiter-engine", "junit-jupiter-api"),
    ];
    let missing =
        parts.iter().filter(|(_, artifact, _)| version_of(class_path, artifact).is_none());
    let coordinates = |(group, artifact, like): &(_, _, &str)| {
        Some(format!("org.junit.{group}:{artifact}:{}", version_of(class_path, like)?))
    };
    missing.filter_map(coordinates).collect()
}
