//! A package that has been built.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use testwright_model::target::{TargetError, Token};
use testwright_model::{Secrets, Span};
use testwright_seam::{Subject, Unit};
use testwright_target_common::files;

use super::subject::GoSubject;
use crate::package::{Listing, Package};
use crate::suite;

#[derive(Clone)]
pub struct GoUnit {
    pub package: Arc<Package>,
}

impl Unit for GoUnit {
    fn name(&self) -> String {
        self.package.listing.import_path.clone()
    }

    fn folder(&self) -> &Path {
        &self.package.listing.dir
    }

    fn secrets(&self) -> &Secrets {
        &self.package.privacy.secrets
    }

    fn tokens(&self) -> Vec<Token> {
        #[derive(Deserialize)]
        struct Scanned {
            text: String,
            span: Span,
        }
        let listing = &self.package.listing;
        let scanned = self.package.as_searched(|copies| {
            let copies = copies.map(|copies| copies.replace).unwrap_or_default();
            let paths = listing.sources().map(|name| listing.dir.join(name));
            let paths = paths.map(|path| copies.get(&path).cloned().unwrap_or(path));
            self.package.ask("tokens", &Vec::from_iter(paths))
        });
        let scanned: Vec<Scanned> = scanned.unwrap_or_default();
        scanned.into_iter().map(|Scanned { text, span }| Token { text, span }).collect()
    }

    fn read(&self, private: bool) -> Result<Box<dyn Subject>, TargetError> {
        let files = suite::read(&self.package).files;
        let ours = Vec::from_iter(files.keys().filter_map(|path| path.file_name()?.to_str()));
        let mut subject = GoSubject::new(self);
        subject.catalog_request =
            json!({ "private": private, "ours": ours, "ignored": self.package.ignored_files() });
        subject.is_read_whole = private || self.package.listing.name == "main";
        subject.read_catalog()?;
        Ok(Box::new(subject))
    }

    fn is_of_an_application(&self) -> bool {
        let Listing { module, dir, .. } = &self.package.listing;
        let is_main = |file: &PathBuf| {
            files::read(file).is_ok_and(|it| it.lines().any(|it| it.trim_end() == "package main"))
        };
        // Nobody imports a module whose root is a program, or the inner parts of one with commands.
        let mut folders = dir.strip_prefix(&module.dir).into_iter().flatten();
        let is_inner = folders.any(|folder| folder == "internal" || folder == "cmd");
        is_main(&module.dir.join("main.go")) || is_inner && module.dir.join("cmd").is_dir()
    }

    fn unread(&self) -> Box<dyn Subject> {
        Box::new(GoSubject::new(self))
    }

    fn command(&self) -> Option<Box<dyn testwright_seam::Command>> {
        let main = || Box::new(crate::command::Main(Arc::clone(&self.package))) as _;
        (self.package.listing.name == "main").then(main)
    }
}
