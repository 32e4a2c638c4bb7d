//! Joins the parts of the Java target behind the traits of the seam.

use std::path::Path;
use std::sync::Arc;

use crate::harness::Aim;
use serde_json::{Value as Json, json};
use testwright_author::skeleton::Skeleton;
use testwright_author::{Dialect, Test};
use testwright_lexer::{JAVA, Kind};
use testwright_model::consult::{Briefing, Goal, Verdict};
use testwright_model::target::{Census, TargetError, Token};
use testwright_model::{Api, Dictionary, FunctionId, Harness, Reason, Secrets, Span, Value};
use testwright_seam::{
    Abilities, Adviser, Coverage, Extent, Image, Purpose, Subject, Templater, Unit,
};
use testwright_suite::{Draft, Family, Measured, Parsed, Sketch, Suite, Writer, Written};
use testwright_target_common::answers;
use testwright_target_common::dictionary::{self, Found, Limits};

use crate::catalog::Catalog;
use crate::junit::JUnit;
use crate::module::Module;
use crate::render::{Printer, Style};
use crate::suite::{self, Files};
use crate::{Error, api, consult, harness, patterns, verify};

#[derive(Clone)]
pub struct JavaUnit(pub Arc<Module>);

struct JavaSubject {
    unit: JavaUnit,
    catalog: Catalog,
    api: Api,
    style: Style,
    aim: Aim,
}

/// Stands for the harness of a module whose tests could not be run.
struct Refused(String);

impl JavaUnit {
    fn subject(&self, catalog: Catalog) -> Box<dyn Subject> {
        let style =
            Style::new(&self.0.sources, self.0.junit.unwrap_or(JUnit::USUAL), self.0.release);
        Box::new(JavaSubject {
            unit: self.clone(),
            api: api::describe(&catalog),
            catalog,
            style,
            aim: Aim::Tests,
        })
    }
}

impl Unit for JavaUnit {
    fn name(&self) -> String {
        self.0.listing.name.clone()
    }

    fn folder(&self) -> &Path {
        &self.0.folder
    }

    fn secrets(&self) -> &Secrets {
        &self.0.privacy.secrets
    }

    fn tokens(&self) -> Vec<Token> {
        let mut tokens = Vec::new();
        for (file, source) in &self.0.sources {
            let (mut line, mut start_of_line) = (1, 0);
            for (kind, at, text) in JAVA.tokens(source) {
                let (first, column) = (line, (at - start_of_line) as u32 + 1);
                line += text.matches('\n').count() as u32;
                start_of_line = text.rfind('\n').map_or(start_of_line, |last| at + last + 1);
                let end_column = (at + text.len() - start_of_line) as u32 + 1;
                let span = Span {
                    file: file.clone(),
                    line: first,
                    column,
                    end_line: line,
                    end_column,
                    ordinal: 0,
                };
                if !matches!(kind, Kind::Space | Kind::Comment) {
                    tokens.push(Token { text: text.replace('\r', ""), span });
                }
            }
        }
        tokens
    }

    /// A test stands in its class's package, and can call no more with `private` than without.
    fn read(&self, _private: bool) -> Result<Box<dyn Subject>, TargetError> {
        Ok(self.subject(self.0.ask("catalog", Json::Null)?))
    }

    fn unread(&self) -> Box<dyn Subject> {
        self.subject(Catalog::default())
    }
}

impl JavaSubject {
    fn writing(&self) -> Printer<'_> {
        Printer { catalog: &self.catalog, api: &self.api, style: &self.style }
    }
}

impl Subject for JavaSubject {
    fn unit(&self) -> &dyn Unit {
        &self.unit
    }

    fn api(&self) -> &Api {
        &self.api
    }

    fn dictionary(&self, use_tests: bool) -> Dictionary {
        let samples = self.catalog.patterns.iter().flat_map(|it| patterns::samples(it));
        let matching = Found { mentioned: samples.map(Value::Text).collect(), ..Found::default() };
        let found = [&self.catalog.dictionaries[..], &[matching]].concat();
        let limits = Limits { entries: 8000, example_bytes: 200, token_bytes: 200 };
        dictionary::join(&found, use_tests, limits, self.unit.secrets())
    }

    fn coverage(&self) -> &dyn Coverage {
        self
    }

    fn suite(&self) -> &dyn Suite {
        self
    }

    fn printer(&self) -> &dyn testwright_seam::Printer {
        self
    }

    fn abilities(&mut self) -> &mut dyn Abilities {
        self
    }

    fn instrument(&mut self) -> Result<Box<dyn Image>, TargetError> {
        let module = &self.unit.0;
        if module.junit.is_some() || self.aim != Aim::Tests {
            return Ok(Box::new(harness::build(
                module,
                &mut self.catalog,
                &mut self.api,
                self.aim,
            )?));
        }
        let why = suite::lack_of_junit(module);
        if !module.shared.has_junit {
            return Err(TargetError::Usage(why));
        }
        // The project's other modules still get their tests.
        self.api.functions.iter_mut().for_each(|function| function.usable = false);
        for item in &mut self.api.items {
            item.uncallable.get_or_insert(Reason::new("unsupported", "its module has no JUnit"));
        }
        Ok(Box::new(Refused(why)))
    }
}

impl Abilities for JavaSubject {
    fn aim(&mut self, purpose: Purpose) {
        self.aim = match purpose {
            Purpose::Laws => Aim::Laws,
            Purpose::Comparison { other, with_optional_dependencies } => {
                api::align(&mut self.catalog, &mut self.api, other);
                if with_optional_dependencies { Aim::Comparison } else { Aim::BareComparison }
            }
        };
    }

    fn has_optional_dependencies(&self) -> Result<bool, TargetError> {
        let listing = &self.unit.0.listing;
        let jars =
            Vec::from_iter(listing.optional.iter().filter(|it| listing.class_path.contains(it)));
        Ok(self.unit.0.ask("uses", json!(jars))?)
    }

    fn templater(&mut self) -> Option<&mut dyn Templater> {
        Some(self)
    }

    fn adviser(&mut self) -> Option<&mut dyn Adviser> {
        Some(self)
    }
}

impl Templater for JavaSubject {
    fn sketches(&self, skeletons: &[Skeleton]) -> Vec<Sketch> {
        skeletons.iter().map(|it| self.writing().sketch(it)).collect()
    }
}

impl Adviser for JavaSubject {
    fn adopt_helpers(&mut self, tests: &[Written]) -> Result<(), TargetError> {
        consult::adopt(&mut self.catalog, tests);
        api::extend(&mut self.api, &self.catalog);
        answers::revive_items(&mut self.api);
        Ok(())
    }

    fn brief(&mut self, _: &[Written]) -> Result<Briefing, TargetError> {
        Ok(consult::brief(&self.unit.0, &self.catalog))
    }

    fn accept(&mut self, goal: Goal, code: &str) -> Result<Verdict, TargetError> {
        Ok(consult::accept(&self.unit.0, &mut self.catalog, &mut self.api, goal, code)?)
    }
}

impl Coverage for JavaSubject {
    fn census(&self) -> Result<Census, TargetError> {
        let regions = self.unit.0.regions()?.spans.iter().map(|span| (span.clone(), 1)).collect();
        Ok(Census { regions, ..Census::default() })
    }

    fn fingerprint(&self) -> Option<String> {
        Some(self.unit.0.fingerprint())
    }

    /// The harness has the class path of the tests.
    fn fingerprint_of_tests(&self) -> Option<String> {
        self.fingerprint()
    }
}

impl Suite for JavaSubject {
    fn draft(&self, test: &Test) -> Option<Draft> {
        self.writing().draft(test)
    }

    fn is_worth_keeping(&self, test: &Test) -> bool {
        self.writing().is_worth_keeping(test)
    }

    fn writer(&self, family: Family) -> Box<dyn Writer + '_> {
        Box::new(Files { module: &self.unit.0, printer: self.writing(), family })
    }

    fn measure(&self, _update: bool) -> Result<Measured, Error> {
        verify::measure(&self.unit.0)
    }

    fn has_laws(&self) -> bool {
        suite::files(&self.unit.0, Family::Generated).values().any(|text| text.contains("// Law: "))
    }

    fn parse(&self, tests: &[Written]) -> Result<Vec<Option<Parsed<'_>>>, Error> {
        suite::parse(&self.unit.0, &self.catalog, &self.api, tests)
    }
}

impl testwright_seam::Printer for JavaSubject {
    fn dialect(&self) -> Box<dyn Dialect + '_> {
        Box::new(self.writing())
    }

    fn show(&self, test: &Test, extent: Extent) -> String {
        // Statements can be pasted anywhere, and the editor adds their imports.
        let statements = self.writing().statements(test);
        let needs_members =
            JAVA.tokens(&statements).any(|it| self.catalog.supports.contains_key(it.2))
                || test.functions().any(|it| !self.catalog[it].members.is_empty());
        if extent == Extent::Statements || extent == Extent::Snippet && !needs_members {
            return statements;
        }
        let (module, printer) = (&*self.unit.0, self.writing());
        Files { module, printer, family: Family::Generated }.show(&printer.print(test))
    }

    fn describe_call(&self, function: FunctionId) -> Option<String> {
        consult::describe_call(&self.catalog, function)
    }
}

impl Image for Refused {
    fn regions(&self) -> &[Span] {
        &[]
    }

    fn start(&self) -> Result<Box<dyn Harness>, TargetError> {
        Err(TargetError::Unsupported(self.0.clone()))
    }
}
