//! What a target tells the host about a harness that it has built.

use std::collections::BTreeMap;

use tempfile::TempDir;
use testwright_model::{Api, End, RegionId, Returns, TypeId, Value};
use testwright_sandbox::{Confinement, Launch, Policy};
use testwright_target_common::Error;

use crate::protocol::at;

/// A built harness, which can be started any number of times.
pub trait Image: Send + Sync {
    fn description(&self) -> &Description;

    /// Prepares one process. The host adds the descriptors and the handler of denials.
    fn launch(&self, surroundings: u32, confinement: Confinement) -> Result<Start, Error>;

    /// The location of a panic that the runtime puts at this line. `None` blames the called item.
    fn locate(&self, file: &str, line: u32) -> Option<String>;

    /// Whether a recorded text would be the same in another checkout. If not, it is unknown.
    fn is_portable(&self, _text: &str) -> bool {
        true
    }

    /// The whole result of a call that fails in band. A runtime records only its payload.
    fn whole_result(&self, _returns: Returns, _failed: bool, recorded: Value) -> Value {
        recorded
    }

    /// Finds why a process died in the end of its standard error, if the launch sent that to a file.
    fn last_words(&self, _stderr: &str) -> Option<String> {
        None
    }

    /// What those words mean. `is_patient` if the program had the generous limits.
    fn end_after(&self, last_words: String, _is_patient: bool) -> End {
        End::Aborted { message: last_words }
    }
}

#[derive(Debug, Default)]
pub struct Description {
    /// What is said to have failed if a process does not start.
    pub name: String,
    pub api: Api,
    pub region_count: usize,
    /// The regions of each block. A runtime reports only blocks.
    pub blocks: Vec<Vec<RegionId>>,
    /// The runtime finds these words at [`at::TABLE`].
    pub table: Vec<u32>,
    /// So many zeroed bytes follow the table, for what the runtime keeps across processes.
    pub room: usize,
    /// Its process goes on after a denied effect, so only the latest denial can be the present
    /// program's. Otherwise the first is to blame.
    pub survives_denials: bool,
    /// Its process is slow to start, and takes other surroundings from one request to the next.
    pub changes_surroundings: bool,
    /// The types that its runtime can name as those of dynamic values.
    pub dynamic_types: BTreeMap<String, TypeId>,
    /// How many programs could run in the time that a process takes to start.
    pub restart_cost: u64,
    /// Its runtime serves [`detail::SIFT`](crate::protocol::detail::SIFT).
    pub sifts: bool,
}

/// One process that is about to start, with its limits.
pub struct Start {
    pub policy: Policy,
    pub launch: Launch,
    /// It is removed when the process has ended.
    pub scratch: TempDir,
}

impl Description {
    pub(crate) fn memory_size(&self) -> usize {
        at::TABLE + size_of_val(&self.table[..]) + self.room
    }

    pub(crate) fn table_bytes(&self) -> Vec<u8> {
        self.table.iter().flat_map(|word| word.to_le_bytes()).collect()
    }
}
