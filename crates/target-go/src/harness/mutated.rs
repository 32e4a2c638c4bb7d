//! A second build of the harness, around a package that holds mutants.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;
use testwright_host::Image as _;
use testwright_model::target::TargetError;
use testwright_model::{Mutant, MutantHarness};

use super::{Image, MOST_BUILDS, TABLES_FILE, runtime_path, tables, with_runtime};
use crate::Error;
use crate::catalog::Catalog;
use crate::package::Package;

pub struct Mutated {
    mutants: Vec<Mutant>,
    image: Arc<Image>,
}

#[derive(Deserialize)]
struct Planted {
    overlay: BTreeMap<PathBuf, PathBuf>,
    mutants: Vec<Mutant>,
}

/// As in `go/tool/mutants.go`.
#[derive(Serialize)]
struct RefusedLine {
    file: String,
    line: usize,
    again: bool,
}

/// Has the functions of the `ordinary` harness. The mutants that the compiler refuses are left out.
pub fn mutate(
    package: &Arc<Package>,
    catalog: &Catalog,
    ordinary: &Image,
) -> Result<Mutated, Error> {
    let (listing, api) = (&package.listing, &ordinary.description().api);
    let runtime = runtime_path(listing);
    let tables =
        package.tidy(&tables::source(listing, &runtime, catalog, api), &catalog.imports)?;
    let (mut refused, mut output) = (Vec::<RefusedLine>::new(), String::new());
    for _ in 0..MOST_BUILDS {
        let mut overlay = with_runtime(package, catalog, "mutated", &ordinary.tests)?;
        let request = json!({ "harness": runtime, "folder": overlay.folder, "refused": refused, "tests": ordinary.tests });
        let Planted { overlay: copies, mutants } = package.examine("mutate", request)?;
        overlay.replace.extend(copies);
        overlay.put(listing.dir.join(TABLES_FILE), &tables)?;
        let refusal = match package.compile(&overlay, false)? {
            Ok(binary) => {
                let image =
                    Arc::new(Image::new(package, api, binary, Vec::new(), ordinary.tests.clone()));
                image.start()?;
                return Ok(Mutated { mutants, image });
            }
            Err(refusal) => refusal,
        };
        output = refusal.output;
        let lines =
            BTreeSet::from_iter(refusal.complaints.into_iter().map(|it| (it.file, it.line)));
        if lines.is_empty() {
            break;
        }
        for (file, line) in lines {
            let again = refused.iter().any(|known| known.file == file && known.line == line);
            refused.push(RefusedLine { file, line, again });
        }
    }
    Err(Error::replay("go", &listing.import_path, "build with mutants", &output))
}

impl testwright_seam::Mutated for Mutated {
    fn mutants(&self) -> &[Mutant] {
        &self.mutants
    }

    fn start(&self) -> Result<Box<dyn MutantHarness>, TargetError> {
        Ok(Box::new(self.image.start()?))
    }
}
