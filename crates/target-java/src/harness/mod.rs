//! Builds a module's harness, and tells the host how to start it.

#[cfg(test)]
mod tests;
mod tracer;

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use testwright_host::{Description, Runner, Start};
use testwright_model::target::TargetError;
use testwright_model::{Api, Harness, Mutant, MutantHarness, Reason, RegionId, Role, Span, TypeId};
use testwright_sandbox::{Confinement, Output, Policy};
use testwright_target_common::files;
use testwright_target_common::privacy::discreet;
use testwright_trace::Tracer;

use crate::catalog::{Catalog, Function};
use crate::module::{Line, Module};
use crate::{Error, api};

/// Without settings of its own, Logback would write several lines for each request.
const NO_LOGS: &str = "-Dslf4j.provider=org.slf4j.helpers.NOP_FallbackServiceProvider";

const TRACED: &str = "traced";

/// What a harness is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aim {
    Tests,
    Laws,
    Comparison,
    /// The same, without the module's optional dependencies.
    BareComparison,
}

/// The classes with probes, those with mutants, or those that are traced.
struct Classes {
    module: Arc<Module>,
    /// Their folder in the cache.
    name: &'static str,
    /// What the project's own classes need, and any of its tests that lend helpers.
    class_path: Vec<PathBuf>,
    description: Description,
}

pub struct Image {
    classes: Arc<Classes>,
    regions: Vec<Span>,
}

struct Mutated {
    classes: Arc<Classes>,
    mutants: Vec<Mutant>,
}

/// The functions that the compiler refuses become unusable, and the others learn their lints.
pub fn build(
    module: &Arc<Module>,
    catalog: &mut Catalog,
    api: &mut Api,
    aim: Aim,
) -> Result<Image, Error> {
    #[derive(Deserialize)]
    struct Verdicts {
        refused: BTreeMap<usize, String>,
        allows: BTreeMap<usize, BTreeSet<String>>,
    }
    let regions = module.regions()?.spans.clone();
    api.conditions.clone_from(&module.regions()?.conditions);
    let left_out = if aim == Aim::BareComparison { &module.listing.optional[..] } else { &[] };
    let Verdicts { refused, allows } = module.ask("thunks", amendments(catalog, left_out, aim))?;
    allows.into_iter().for_each(|(function, lints)| catalog.functions[function].allows = lints);
    catalog
        .functions
        .iter_mut()
        .filter(|it| it.role.is_some_and(Role::is_a_check) && it.template.contains('<'))
        .for_each(|it| _ = it.allows.insert("unchecked".to_owned()));
    refused.keys().for_each(|function| api.functions[*function].usable = false);
    let called = BTreeSet::from_iter(api.usable_functions().filter_map(|(_, it)| it.item));
    for (function, message) in refused {
        if let Some(item) = api.functions[function].item.filter(|item| !called.contains(item)) {
            api.items[item.index()].uncallable = Some(Reason::new("refused", message));
        }
    }
    api::explain_missing_values(api);
    let mut class_path = module.class_path(&[]);
    class_path.retain(|jar| !left_out.contains(jar));
    class_path
        .extend(module.listing.test_classes.iter().filter(|_| catalog.borrows_helpers).cloned());
    Ok(Image { classes: Classes::new(module, "probed", class_path, api, regions.len())?, regions })
}

/// As the tool's `Amendments` has them.
fn amendments(catalog: &Catalog, left_out: &[PathBuf], aim: Aim) -> Value {
    let changed = |function: &Function| {
        let changing = (0..u64::BITS - 1).zip(&function.params).filter(|(_, it)| it.changes);
        changing.fold(0u64, |bits, (at, _)| bits | 1 << at)
    };
    let mode = match aim {
        Aim::Tests => None,
        Aim::Laws => Some("goes-on"),
        Aim::Comparison | Aim::BareComparison => Some("strict"),
    };
    json!({
        "added": catalog.functions[catalog.functions.len() - catalog.added..],
        "supports": catalog.supports, "imports": catalog.imports,
        "changed": Vec::from_iter(catalog.functions.iter().map(changed)),
        "left_out": left_out, "modes": Vec::from_iter(mode),
    })
}

impl Classes {
    fn new(
        module: &Arc<Module>,
        name: &'static str,
        class_path: Vec<PathBuf>,
        api: &Api,
        regions: usize,
    ) -> Result<Arc<Self>, Error> {
        let types = api.types.iter().enumerate();
        let description = Description {
            name: module.listing.name.clone(),
            api: api.clone(),
            region_count: regions,
            blocks: (0..regions).map(|at| vec![RegionId::new(at)]).collect(),
            table: Vec::new(),
            // As the runtime's `Novelty` uses it.
            room: 8 * regions
                + 2 * api.functions.len()
                + if name == TRACED { tracer::BYTES } else { 0 },
            survives_denials: true,
            changes_surroundings: true,
            dynamic_types: types.rev().map(|(at, ty)| (ty.name.clone(), TypeId::new(at))).collect(),
            restart_cost: 50_000,
            sifts: false,
        };
        // Each look into a folder is a trip to the sandbox's supervisor, and a framework loads
        // thousands of classes. So the folders come last, for the resources in them.
        let mut paths = [vec![module.ask("pack", name.into())?], class_path.clone()].concat();
        paths.sort_by_key(|path| path.is_dir());
        let lines =
            String::from_iter(paths.iter().map(|path| format!("path\t{}\n", path.display())));
        files::write(&module.cache.join(format!("{name}.paths")), lines)?;
        Ok(Arc::new(Self { module: Arc::clone(module), name, class_path, description }))
    }

    fn start(self: &Arc<Self>) -> Result<Runner, Error> {
        Runner::start(self.clone(), self.module.shared.confinement)
    }
}

impl testwright_host::Image for Classes {
    fn description(&self) -> &Description {
        &self.description
    }

    /// The runtime takes the surroundings from each request.
    fn launch(&self, _: u32, confinement: Confinement) -> Result<Start, Error> {
        let Self { module, name, .. } = self;
        let (policy, mut launch, scratch) = module.confine(0, &self.class_path)?;
        launch
            .args
            .extend((!self.description.api.routes.routes.is_empty()).then(|| NO_LOGS.into()));
        // The optimising compiler would take a core from a job for longer than the search lasts.
        launch.args.extend(
            ["-XX:TieredStopAtLevel=1", "-XX:-DontCompileHugeMethods", "-cp"].map(Into::into),
        );
        launch
            .args
            .extend([module.shared.kit.runtime.clone().into(), "testwright.runtime.Server".into()]);
        let tables =
            ["functions.table".to_owned(), format!("{name}.table"), format!("{name}.paths")];
        launch.args.extend(tables.map(|file| module.cache.join(file).into()));
        let file = tempfile::tempfile().map_err(Error::io("write in", env::temp_dir()))?;
        launch.stdout =
            Output::File(file.try_clone().map_err(Error::io("write in", env::temp_dir()))?);
        launch.stderr = Output::File(file);
        Ok(Start { policy: Policy { confinement, ..policy }, launch, scratch })
    }

    /// The runtime names a file behind the folders of its package.
    fn locate(&self, file: &str, line: u32) -> Option<String> {
        let mut names = self.module.sources.keys().filter(|_| !file.is_empty());
        names
            .find(|name| std::path::Path::new(name).ends_with(file))
            .map(|it| format!("{it}:{line}"))
    }

    /// An object without a text of its own shows its identity, as in `Shop@1b6d3586`.
    fn is_portable(&self, text: &str) -> bool {
        let is_identity = |(at, _): (usize, &str)| {
            let digits =
                text[at + 1..].bytes().take_while(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'));
            at > 0 && (6..=8).contains(&digits.count())
        };
        let folders =
            [&self.module.shared.build.root, &self.module.cache, &env::temp_dir().join(".tmp")];
        let has_path = || {
            folders.iter().any(|it| text.contains(&*it.to_string_lossy()))
                || text.contains("/junit")
        };
        !(text.match_indices('@').any(is_identity)
            || text.contains("$$Lambda")
            || text.contains('/') && has_path())
    }

    fn last_words(&self, stderr: &str) -> Option<String> {
        stderr.lines().find(|line| !line.trim().is_empty()).map(str::to_owned)
    }
}

impl testwright_seam::Image for Image {
    fn regions(&self) -> &[Span] {
        &self.regions
    }

    fn start(&self) -> Result<Box<dyn Harness>, TargetError> {
        Ok(discreet(Box::new(self.classes.start()?), &self.classes.module.privacy))
    }

    fn mutate(&self) -> Result<Option<Box<dyn testwright_seam::Mutated>>, TargetError> {
        #[derive(Deserialize)]
        struct Planted {
            #[serde(flatten)]
            line: Line,
            change: String,
            empties: bool,
        }
        let Classes { module, class_path, description, .. } = &*self.classes;
        let planted: Vec<Planted> = module.ask("mutate", Value::Null)?;
        let spans = module.spans(planted.iter().map(|it| &it.line));
        let mutant = |(span, Planted { change, empties, .. })| Mutant { span, change, empties };
        let mutants = spans.into_iter().zip(planted).map(mutant).collect();
        let classes = Classes::new(module, "mutated", class_path.clone(), &description.api, 0)?;
        Ok(Some(Box::new(Mutated { classes, mutants })))
    }

    fn has_tracer(&self) -> bool {
        true
    }

    fn start_tracers(&self, count: usize) -> Result<Vec<Box<dyn Tracer>>, TargetError> {
        let Classes { module, class_path, description, .. } = &*self.classes;
        module.ask::<bool>("trace", Value::Null)?;
        let (api, regions) = (&description.api, self.regions.len());
        let classes = Classes::new(module, TRACED, class_path.clone(), api, regions)?;
        let start = |_| {
            let tracer = tracer::Tracer { runner: classes.start()?, classes: Arc::clone(&classes) };
            Ok(Box::new(tracer) as Box<dyn Tracer>)
        };
        (0..count).map(start).collect()
    }
}

impl testwright_seam::Mutated for Mutated {
    fn mutants(&self) -> &[Mutant] {
        &self.mutants
    }

    fn start(&self) -> Result<Box<dyn MutantHarness>, TargetError> {
        Ok(Box::new(self.classes.start()?))
    }
}
