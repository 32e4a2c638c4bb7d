//! One confined harness process: its start, its progress and its end.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::sync::Arc;
use std::time::Duration;

use tempfile::TempDir;
use testwright_model::End;
use testwright_sandbox::{Child, Confinement, Doorbell, Exit, Output, Wake};
use testwright_target_common::Error;

use crate::memory::Memory;
use crate::protocol::{at, death, descriptor, limit};
use crate::{Image, Start};

/// Progress is looked at this often. Counting looks, not time, forgives a suspended machine.
const LOOK: Duration = Duration::from_millis(250);
const IDLE_LOOKS: u32 = 4;
const PATIENT_IDLE_LOOKS: u32 = 8;
const START_TIMEOUT: Duration = Duration::from_secs(30);

/// So much of standard error holds the cause of a death with the stack traces that follow it.
const STDERR_TAIL: i64 = 256 << 10;

pub struct Process {
    child: Child,
    doorbell: Doorbell,
    image: Arc<dyn Image>,
    memory: Memory,
    stderr: Option<File>,
    _scratch: TempDir,
}

/// How a request ended.
pub enum Answer {
    Served,
    /// The process has ended, and no program is to blame.
    Retired,
    /// The first unfinished program ended the process.
    Died(End),
}

impl Process {
    pub fn start(
        image: &Arc<dyn Image>,
        memory: &Memory,
        confinement: Confinement,
        surroundings: u32,
    ) -> Result<Self, Error> {
        let Start { policy, mut launch, scratch } = image.launch(surroundings, confinement)?;
        memory.set(at::SURROUNDINGS, surroundings);
        memory.set(at::DEATH, 0);

        let (doorbell, ends) = Doorbell::new()?;
        launch.descriptors = vec![
            (descriptor::MEMORY, memory.share()?),
            (descriptor::REQUESTS, ends.wait),
            (descriptor::RESPONSES, ends.ring),
        ];
        let stderr = match &launch.stderr {
            Output::File(file) => {
                Some(file.try_clone().map_err(Error::io("start", &launch.program))?)
            }
            Output::Discard => None,
        };
        let flag = memory.clone();
        launch.on_denial = Some(Box::new(move |_| flag.set(at::DENIED, 1)));
        let child = testwright_sandbox::spawn(&policy, launch)?;
        let (image, memory) = (Arc::clone(image), memory.clone());
        Self { child, doorbell, image, memory, stderr, _scratch: scratch }.when_ready()
    }

    /// Has the process serve the request that stands in the memory.
    pub fn serve(&self, is_patient: bool) -> Answer {
        for field in [at::FINISHED, at::RETURNED, at::RESPONSE_LENGTH] {
            self.memory.set(field, 0);
        }
        self.doorbell.ring();
        let (mut progress, mut idle_looks) = ([0, self.memory.get(at::PULSE)], 0);
        while idle_looks < if is_patient { PATIENT_IDLE_LOOKS } else { IDLE_LOOKS } {
            match self.doorbell.wait(LOOK) {
                Wake::Rung => return Answer::Served,
                Wake::Closed => return self.post_mortem(self.child.wait_timeout(LOOK), is_patient),
                Wake::TimedOut => {}
            }
            let now = [at::FINISHED, at::PULSE].map(|field| self.memory.get(field));
            idle_looks =
                if std::mem::replace(&mut progress, now) == now { idle_looks + 1 } else { 0 };
        }
        self.post_mortem(Some(Exit::TimedOut), is_patient)
    }

    /// Ends the process, and takes back what would mislead another that shares the memory.
    pub fn clear_away(self) {
        let memory = self.memory.clone();
        drop(self);
        [at::DEATH, at::DENIED].into_iter().for_each(|field| memory.set(field, 0));
    }

    /// The effect that is to blame among the denials since the last call.
    pub fn take_denial(&self) -> Option<String> {
        let denials = self.child.denials();
        let survives = self.image.description().survives_denials;
        (if survives { denials.last() } else { denials.first() }).map(ToString::to_string)
    }

    fn when_ready(self) -> Result<Self, Error> {
        if self.doorbell.wait(START_TIMEOUT) != Wake::Rung {
            let exit = self.child.wait_timeout(LOOK).unwrap_or(Exit::TimedOut);
            let cause = self.last_words().map(|words| format!(": {words}"));
            let denial = self.take_denial().map(|effect| format!("; it tried to {effect}"));
            return Err(Error::Unsupported(format!(
                "{} {exit} while it was initialised{}{}",
                self.image.description().name,
                cause.unwrap_or_default(),
                denial.unwrap_or_default()
            )));
        }
        // What the loader or an initialiser tried is no program's doing.
        self.child.denials();
        self.memory.set(at::DENIED, 0);
        Ok(self)
    }

    fn post_mortem(&self, exit: Option<Exit>, is_patient: bool) -> Answer {
        let killed = self.child.kill();
        // A runtime that survives denials clears the flag for each program.
        let is_earlier =
            self.image.description().survives_denials && self.memory.get(at::DENIED) == 0;
        if let Some(effect) = self.take_denial().filter(|_| !is_earlier) {
            return Answer::Died(End::Denied { effect });
        }
        let words = || {
            let length = self.memory.get(at::LAST_WORDS).min(limit::MESSAGE);
            String::from_utf8_lossy(&self.memory.read(at::LAST_WORDS + 4, length)).into_owned()
        };
        Answer::Died(match (self.memory.get(at::DEATH) as u32, exit.unwrap_or(killed)) {
            (death::RETIRED, _) => return Answer::Retired,
            (death::OUT_OF_STEPS, _) => End::Hung { waited: false },
            (death::OUT_OF_TIME, _) | (_, Exit::TimedOut) => End::Hung { waited: true },
            (death::OUT_OF_MEMORY, _) => End::OutOfMemory,
            (death::ABORTED, _) => End::Aborted { message: words() },
            (death::REFUSED, _) => End::Denied { effect: words() },
            (cause, exit) => match self.last_words() {
                Some(words) => self.image.end_after(words, is_patient),
                None if cause == death::ANNOUNCED => {
                    End::Denied { effect: "end the process, as it is meant to".to_owned() }
                }
                None => End::Aborted { message: exit.to_string() },
            },
        })
    }

    fn last_words(&self) -> Option<String> {
        let (mut file, mut bytes) = (self.stderr.as_ref()?, Vec::new());
        file.seek(SeekFrom::End(-STDERR_TAIL)).or_else(|_| file.seek(SeekFrom::Start(0))).ok()?;
        file.read_to_end(&mut bytes).ok()?;
        self.image.last_words(&String::from_utf8_lossy(&bytes))
    }
}
