//! The tokens and passwords of this process, and keeping them out of logs and builds.

use std::env;
use std::ffi::OsString;

use percent_encoding::percent_decode_str;
use url::Url;

use crate::forge::Forge;
use crate::{Error, token};

pub(crate) const ACCESS_VARIABLE: &str = "TESTWRIGHT_TOKEN";

/// What a toolchain needs to find itself, its caches and its downloads.
const BUILD_VARIABLES: &str = "PATH HOME USER LOGNAME LANG LC_ALL TZ CC CXX AR PKG_CONFIG_PATH \
    LD_LIBRARY_PATH SSL_CERT_FILE SSL_CERT_DIR HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy \
    https_proxy no_proxy CARGO_HOME CARGO_NET_OFFLINE CARGO_BUILD_JOBS RUSTUP_HOME \
    RUSTUP_AUTO_INSTALL GOROOT GOPATH GOCACHE GOMODCACHE GOPROXY GOPRIVATE GOSUMDB GONOSUMDB \
    GOTOOLCHAIN CGO_ENABLED JAVA_HOME GRADLE_USER_HOME MAVEN_USER_HOME";

/// Hiding anything shorter would garble the text and give the value away by its gaps.
const SHORTEST_HIDDEN: usize = 6;

pub(crate) struct Secrets {
    hidden: Vec<String>,
}

impl Secrets {
    /// Reads them from the environment, the token's file and the database's URL.
    pub(crate) fn take(database: Option<&str>) -> Result<Self, Error> {
        // Otherwise a build could read our environment in /proc.
        #[cfg(target_os = "linux")]
        rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)
            .map_err(|error| Error::during("hide this process from builds")(error.into()))?;
        let names = [ACCESS_VARIABLE, "PGPASSWORD"].into_iter();
        let names = names.chain(Forge::ALL.map(Forge::token_variable));
        let mut hidden: Vec<String> = names.filter_map(variable).collect();
        hidden.extend(database.into_iter().flat_map(passwords_in));
        hidden.extend(token::kept());
        hidden.retain(|secret| secret.len() >= SHORTEST_HIDDEN);
        Ok(Self { hidden })
    }

    pub(crate) fn hide(&self, text: &str) -> String {
        self.hidden.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "[hidden]"))
    }
}

/// A token that was pasted or read from a file often ends in a line break.
pub(crate) fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub(crate) fn is_own_secret(name: &str) -> bool {
    name.starts_with("TESTWRIGHT_") || name == "PGPASSWORD"
}

/// All that a process sees which runs a repository's code. `extra` is the operator's choice.
pub(crate) fn build_environment(extra: &[String]) -> Vec<(String, OsString)> {
    let with_value = |name: &str| Some((name.to_owned(), env::var_os(name)?));
    let usual = BUILD_VARIABLES.split_whitespace().filter_map(with_value);
    let usual = usual.filter(|(name, value)| !has_login(name, &value.to_string_lossy()));
    usual.chain(extra.iter().filter_map(|name| with_value(name))).collect()
}

/// A proxy's address may hold a password.
fn has_login(name: &str, value: &str) -> bool {
    name.to_uppercase().ends_with("PROXY") && value.contains('@')
}

/// As written and as meant.
fn passwords_in(database: &str) -> Vec<String> {
    let Ok(url) = Url::parse(database) else { return Vec::new() };
    let in_query = url.query_pairs().filter(|(key, _)| key == "password");
    let decoded = url.password().map(|text| percent_decode_str(text).decode_utf8_lossy());
    let all = in_query.map(|(_, value)| value).chain(decoded).chain(url.password().map(Into::into));
    all.map(Into::into).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_database_password_is_hidden_in_every_spelling() {
        let hidden = passwords_in("postgres://ann:open%20sesame@db.example/x?password=swordfish");
        let secrets = Secrets { hidden };
        let text = secrets.hide("open sesame, open%20sesame, swordfish, ann");
        assert_eq!(text, "[hidden], [hidden], [hidden], ann");
    }
}
