//! Tells the host how to start a harness, and what its answers mean in Rust.

use std::path::PathBuf;

use tempfile::TempDir;
use testwright_host::{Description, Start};
use testwright_model::{Api, Returns, Value};
use testwright_sandbox::{Confinement, Launch};
use testwright_target_common::environment;

use super::conventions::{BLOCK_RECORD_SIZE, COUNTER_RECORD_SIZE};
use super::thunks::variant_named;
use super::{Blocks, Places};
use crate::Error;
use crate::project::{Unit, files};

/// The runtime stops single large allocations itself. This stops their sum.
const MEMORY_BYTES: u64 = 256 << 20;

/// What all running copies of one harness share.
#[derive(Debug)]
pub struct Image {
    pub unit: Unit,
    pub executable: PathBuf,
    pub description: Description,
    places: Places,
}

impl Image {
    pub fn new(
        unit: &Unit,
        api: &Api,
        executable: PathBuf,
        places: Places,
        blocks: Blocks,
        region_count: usize,
    ) -> Self {
        let description = Description {
            name: "the harness".to_owned(),
            api: api.clone(),
            region_count,
            room: blocks.regions.len() * BLOCK_RECORD_SIZE
                + blocks.counters() * COUNTER_RECORD_SIZE,
            sifts: !blocks.regions.is_empty(),
            blocks: blocks.regions,
            table: blocks.table,
            restart_cost: 1_000,
            ..Description::default()
        };
        Self { unit: unit.clone(), executable, description, places }
    }
}

impl testwright_host::Image for Image {
    fn description(&self) -> &Description {
        &self.description
    }

    fn launch(&self, surroundings: u32, confinement: Confinement) -> Result<Start, Error> {
        let folder = self.unit.scratch_parent("scratch");
        files::create_folder(&folder)?;
        // A value that depends on the length of a temporary path must come out unstable.
        let step = if self.unit.privacy.freedoms().loopback { 6 } else { 24 };
        let padding = "_".repeat(surroundings as usize % 8 * step);
        let scratch = TempDir::with_prefix_in(padding, &folder)
            .map_err(Error::io("create a folder in", &folder))?;
        let policy = self.unit.policy(scratch.path(), MEMORY_BYTES, confinement);
        let mut launch = Launch::new(&self.executable, &self.unit.package_root);
        let variables = environment::prepare(surroundings, scratch.path())?;
        let variables = variables.into_iter().chain(self.unit.disguised_environment());
        launch.env = variables.map(|(name, value)| (name.into(), value.into())).collect();
        // A test's process gets any of these from its runner.
        let arguments = ["--test-threads=1", "--exact", "a::test", "--nocapture"];
        launch.args =
            arguments.iter().rev().take(surroundings as usize % 5).map(Into::into).collect();
        launch.fixed_addresses = true;
        Ok(Start { policy, launch, scratch })
    }

    fn locate(&self, file: &str, line: u32) -> Option<String> {
        self.places.panic_file(&self.unit, file).map(|file| format!("{file}:{line}"))
    }

    fn is_portable(&self, text: &str) -> bool {
        // The Debug text of a file or a socket gives its descriptor, which other tests may take.
        !self.unit.is_located_by(text) && ![" fd: ", "Fd("].iter().any(|it| text.contains(it))
    }

    fn whole_result(&self, returns: Returns, failed: bool, payload: Value) -> Value {
        let names = if failed { ["Err", "None"] } else { ["Ok", "Some"] };
        match variant_named(&self.description.api, returns.whole, &names) {
            Some((index, fields)) => Value::Variant(index, vec![payload; fields]),
            None => Value::Unknown,
        }
    }
}
