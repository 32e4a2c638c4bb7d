//! A running child, and the thread that starts, supervises and reaps it.
//!
//! The kernel kills the child when the thread that started it ends. So each child gets a thread of
//! its own that lasts exactly as long, and the caller's threads are free to come and go.

use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use libc::pid_t;

use super::group::Group;
use super::supervisor::Supervisor;
use super::{start, sys};
use crate::{Confinement, Denial, Error, Exit, Launch, Policy};

/// Keeps a child that retries a denied call for ever from using up our memory.
const MOST_DENIALS_KEPT: usize = 1024;

/// Starts a program under `policy`.
pub fn spawn(policy: &Policy, launch: Launch) -> Result<Child, Error> {
    let shared = Arc::new(Shared::default());
    let (started, start) = mpsc::sync_channel(1);
    let (policy, for_thread) = (policy.clone(), Arc::clone(&shared));
    thread::Builder::new()
        .name("supervisor".into())
        .spawn(move || {
            if let Err(error) = look_after(&policy, launch, &for_thread, &started) {
                let _ = started.send(Err(error));
            }
        })
        .map_err(Error::during("start a thread"))?;
    let pid = start.recv().expect("the supervisor tells how the start went")?;
    Ok(Child { pid, shared })
}

/// A started program. It is killed when this is dropped, and when this process dies.
#[derive(Debug)]
pub struct Child {
    pid: pid_t,
    shared: Arc<Shared>,
}

impl Child {
    /// The process id.
    pub fn id(&self) -> u32 {
        self.pid as u32
    }

    /// How the child ended, or `None` if it still runs after `timeout`.
    pub fn wait_timeout(&self, timeout: Duration) -> Option<Exit> {
        let running = |state: &mut State| state.exit.is_none();
        let waited = self.shared.ended.wait_timeout_while(self.shared.lock(), timeout, running);
        waited.unwrap_or_else(PoisonError::into_inner).0.exit
    }

    /// Kills the child unless it has ended already, and returns how it ended.
    pub fn kill(&self) -> Exit {
        let mut state = self.shared.lock();
        loop {
            if let Some(exit) = state.exit {
                return exit;
            }
            sys::kill(self.pid);
            state = self.shared.ended.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
    }

    /// Takes the denials since the last call, oldest first; of very many, only the first thousand.
    pub fn denials(&self) -> Vec<Denial> {
        std::mem::take(&mut self.shared.lock().denials)
    }

    /// See [`Finished::missed`](crate::Finished::missed). It is empty until the child has ended.
    pub fn missed(&self) -> Vec<PathBuf> {
        self.shared.lock().missed.clone()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
    }
}

#[derive(Debug, Default)]
struct Shared {
    state: Mutex<State>,
    ended: Condvar,
}

#[derive(Debug, Default)]
struct State {
    exit: Option<Exit>,
    denials: Vec<Denial>,
    missed: Vec<PathBuf>,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The whole life of a child's thread. An error means that the child did not start.
fn look_after(
    policy: &Policy,
    mut launch: Launch,
    shared: &Shared,
    started: &mpsc::SyncSender<Result<pid_t, Error>>,
) -> Result<(), Error> {
    let on_denial = launch.on_denial.take();
    let may_have_children =
        policy.confinement == Confinement::Unconfined || policy.freedoms.allow_children();
    let group = may_have_children.then(Group::new).transpose()?;
    let (pid, handover) = start::start(policy, launch, group.as_ref().map(Group::id))?;
    let _reaper = Reaper { pid, group, shared };
    let supervisor = handover.map(|handover| Supervisor::new(pid, handover)).transpose()?;
    let _ = started.send(Ok(pid));
    if let Some(supervisor) = &supervisor {
        supervisor.serve(|denial| {
            if let Some(on_denial) = &on_denial {
                on_denial(&denial);
            }
            let denials = &mut shared.lock().denials;
            if denials.len() < MOST_DENIALS_KEPT {
                denials.push(denial);
            }
        });
        shared.lock().missed = supervisor.missed();
    }
    sys::wait(pid, libc::WNOWAIT);
    Ok(())
}

/// Ends the child and publishes its exit, even if a denial handler panics.
struct Reaper<'a> {
    pid: pid_t,
    group: Option<Group>,
    shared: &'a Shared,
}

impl Drop for Reaper<'_> {
    fn drop(&mut self) {
        sys::kill(self.pid);
        self.group = None;
        // Reaping frees the id for reuse. Under the lock, `Child::kill` cannot hit its next owner.
        let mut state = self.shared.lock();
        state.exit = Some(sys::wait(self.pid, 0));
        self.shared.ended.notify_all();
    }
}
