//! Runs a trusted command with no network beyond loopback.

use std::ffi::CStr;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::Duration;

use super::filter::Filter;
use super::group::{Group, SHELL};
use super::sys::{self, checked};
use crate::{Error, Exit};

pub fn run_offline(command: Command, timeout: Duration) -> Result<Exit, Error> {
    static BEST: OnceLock<Isolation> = OnceLock::new();
    run_isolated(command, timeout, *BEST.get_or_init(Isolation::best))
}

/// The ways to cut a command off from the network.
#[derive(Clone, Copy)]
enum Isolation {
    /// A network of its own with only loopback in it, which takes a privilege.
    Network,
    /// The same, with the privilege from a user namespace. Many containers forbid those.
    UserAndNetwork,
    /// No internet sockets at all, so tests that use loopback fail.
    Filter,
}

impl Isolation {
    fn best() -> Self {
        let works = |isolation: &Self| {
            let mut probe = Command::new(SHELL);
            probe.args(["-c", ":"]).stdin(Stdio::null()).process_group(0);
            isolation.apply(&mut probe);
            probe.status().is_ok_and(|status| status.success())
        };
        [Self::Network, Self::UserAndNetwork].into_iter().find(works).unwrap_or(Self::Filter)
    }

    fn apply(self, command: &mut Command) {
        // SAFETY: neither call takes pointers.
        let (user, group) = unsafe { (libc::geteuid(), libc::getegid()) };
        let (user_map, group_map) = (format!("{user} {user} 1"), format!("{group} {group} 1"));
        let filter = Filter::without_internet();
        let isolate = move || match self {
            Self::Network => enter_network(0),
            Self::UserAndNetwork => {
                enter_network(libc::CLONE_NEWUSER)?;
                write(c"/proc/self/setgroups", "deny")?;
                write(c"/proc/self/uid_map", &user_map)?;
                write(c"/proc/self/gid_map", &group_map)
            }
            Self::Filter => filter.install().map(drop),
        };
        // SAFETY: the closure only makes system calls; it neither allocates nor locks.
        unsafe { command.pre_exec(isolate) };
    }
}

fn run_isolated(
    mut command: Command,
    timeout: Duration,
    isolation: Isolation,
) -> Result<Exit, Error> {
    let group = Group::new()?;
    isolation.apply(command.process_group(group.id()));
    let program = command.get_program().into();
    let child =
        command.spawn().map_err(|cause| Error::Start { program, step: "executing it", cause });
    let pid = child?.id() as libc::pid_t;
    let (ended, end) = mpsc::channel();
    let exit = thread::scope(|scope| {
        scope.spawn(move || ended.send(sys::wait(pid, libc::WNOWAIT)));
        let exit = end.recv_timeout(timeout).unwrap_or(Exit::TimedOut);
        sys::kill(pid);
        exit
    });
    sys::wait(pid, 0);
    Ok(exit)
}

/// Enters a new network namespace, with any `other_namespaces`, and brings its loopback up.
fn enter_network(other_namespaces: libc::c_int) -> io::Result<()> {
    // SAFETY: the socket is new, and `request` is a valid `ifreq` whose name ends in a zero.
    unsafe {
        checked(libc::unshare(libc::CLONE_NEWNET | other_namespaces))?;
        let socket =
            checked(libc::socket(libc::AF_INET, libc::SOCK_DGRAM | libc::SOCK_CLOEXEC, 0))?;
        let socket = OwnedFd::from_raw_fd(socket);
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        checked(libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request)).map(drop)
    }
}

fn write(path: &CStr, text: &str) -> io::Result<()> {
    // SAFETY: `path` is a C string, the descriptor is new, and `text` is valid for its length.
    unsafe {
        let file = checked(libc::open(path.as_ptr(), libc::O_WRONLY | libc::O_CLOEXEC))?;
        let file = OwnedFd::from_raw_fd(file);
        checked(libc::write(file.as_raw_fd(), text.as_ptr().cast(), text.len()) as i64).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn without_namespaces_the_filter_refuses_connections() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let script =
            format!(": 2>/dev/null </dev/tcp/127.0.0.1/{}", listener.local_addr().unwrap().port());
        let connect = || {
            let mut command = Command::new("bash");
            command.args(["-c", &script]);
            command
        };
        assert!(connect().status().unwrap().success());
        let exit = run_isolated(connect(), Duration::from_secs(60), Isolation::Filter).unwrap();
        assert_eq!(exit, Exit::Code(1));
    }
}
