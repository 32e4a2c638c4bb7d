//! Answers a confined child's seccomp notifications until it ends.

use std::cell::OnceCell;
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use libc::{pid_t, seccomp_notif};

use super::caller::Caller;
use super::listener::Listener;
use super::lookups::Lookups;
use super::paths::Paths;
use super::programs::Programs;
use super::verdict::{Request, Verdict};
use super::{sockets, sys};
use crate::{Denial, Effect, Error};

/// Writes to an open file pass the filter, so the scratch folder is measured this often instead.
const MEASURING_INTERVAL: Duration = Duration::from_millis(100);

/// What starting a confined child leaves for its supervisor.
pub struct Handover {
    pub listener: Listener,
    /// The child's folder in `/proc`. Were it closed, the kernel could rebuild it as a new inode
    /// that Landlock has no rule for.
    pub _process_folder: OwnedFd,
    pub paths: Paths,
    pub landlock_version: i64,
    pub programs: Programs,
    pub is_whole_program: bool,
    /// It has a network of its own.
    pub has_loopback: bool,
}

pub struct Supervisor {
    handover: Handover,
    process: pid_t,
    ended: OwnedFd,
    /// Opened at the first call. Until `execve` is over, the child's memory is still ours.
    memory: OnceCell<io::Result<File>>,
    lookups: Lookups,
}

impl Supervisor {
    pub fn new(process: pid_t, mut handover: Handover) -> Result<Self, Error> {
        handover.paths.add_process(process);
        let ended = sys::watch_process(process).map_err(Error::during("watch a child"))?;
        Ok(Self { handover, process, ended, memory: OnceCell::new(), lookups: Lookups::default() })
    }

    /// Returns when the child has ended. Each denial is reported before its call returns, and a
    /// child that overfills its scratch folder is killed.
    pub fn serve(&self, report: impl Fn(Denial)) {
        self.answer_all(&report);
        self.lookups.denials().into_iter().for_each(report);
    }

    /// See [`Finished::missed`](crate::Finished::missed).
    pub fn missed(&self) -> Vec<PathBuf> {
        self.lookups.missed()
    }

    fn answer_all(&self, report: &impl Fn(Denial)) {
        let mut measured = Instant::now();
        loop {
            if measured.elapsed() >= MEASURING_INTERVAL {
                if let Some(detail) = self.handover.paths.scratch.excess() {
                    report(Denial { effect: Effect::Write, detail });
                    return sys::kill(self.process);
                }
                measured = Instant::now();
            }
            let watched = [self.handover.listener.0.as_fd(), self.ended.as_fd()];
            match sys::poll(watched, MEASURING_INTERVAL) {
                [0, 0] => continue,
                [calls, _] if calls & libc::POLLIN == 0 => return,
                _ => {}
            }
            if let Some(call) = self.handover.listener.receive() {
                self.answer(&call, report);
            }
        }
    }

    fn answer(&self, call: &seccomp_notif, report: &impl Fn(Denial)) {
        let listener = &self.handover.listener;
        match self.decide(call) {
            Verdict::Continue => listener.resume(call),
            Verdict::Return(error) => listener.finish(call, error),
            Verdict::Deny(denial) => {
                let about_a_file =
                    matches!(denial.effect, Effect::Read | Effect::List | Effect::Write);
                report(denial);
                listener.finish(call, if about_a_file { libc::EACCES } else { libc::EPERM });
            }
        }
    }

    fn decide(&self, notification: &seccomp_notif) -> Verdict {
        let thread = notification.pid as pid_t;
        let Handover { paths, programs, has_loopback, .. } = &self.handover;
        let is_first = !programs.are_several()
            || Path::new(&format!("/proc/{}/task/{thread}", self.process)).exists();
        // The memory of a further process is another after each `execve`.
        let passing = OnceCell::new();
        let memory = if is_first { &self.memory } else { &passing };
        let memory = match memory.get_or_init(|| File::open(format!("/proc/{thread}/mem"))) {
            Ok(memory) => memory,
            Err(cause) => {
                let detail = format!(
                    "one whose arguments cannot be read, as when kernel.yama.ptrace_scope is \
                     above 1: {cause}"
                );
                return Verdict::Deny(Denial { effect: Effect::System, detail });
            }
        };
        let process = if is_first { self.process } else { process_of(thread).unwrap_or(thread) };
        let is_whole_program = self.handover.is_whole_program || !is_first;
        let request = Request {
            caller: Caller { process, thread, memory, paths, is_whole_program },
            lookups: &self.lookups,
            starts_programs: programs.are_several(),
            call: notification.data.nr.into(),
            arguments: notification.data.args,
            landlock_version: self.handover.landlock_version,
        };
        let of_sockets = has_loopback.then(|| sockets::decide(&request)).flatten();
        of_sockets.or_else(|| programs.decide(&request)).unwrap_or_else(|| request.decide())
    }
}

fn process_of(thread: pid_t) -> Option<pid_t> {
    let status = fs::read_to_string(format!("/proc/{thread}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix("Tgid:"))?.trim().parse().ok()
}
