//! A network namespace that holds nothing but loopback.

use std::ffi::CStr;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use super::group::SHELL;
use super::sys::checked;

/// A way to get one. It takes a privilege, or a user namespace, which many containers forbid.
#[derive(Clone)]
pub struct Network {
    /// The maps of user and group, for a way through a user namespace.
    identity: Option<[String; 2]>,
}

impl Network {
    /// The first way that works on this system.
    pub fn possible() -> Option<&'static Self> {
        static BEST: OnceLock<Option<Network>> = OnceLock::new();
        // SAFETY: neither call takes pointers.
        let ids = unsafe { [libc::geteuid(), libc::getegid()] };
        let identities = || [None, Some(ids.map(|id| format!("{id} {id} 1")))].into_iter();
        BEST.get_or_init(|| identities().map(|identity| Self { identity }).find(Self::works))
            .as_ref()
    }

    /// Moves the calling process into a new one. Does not allocate.
    pub fn enter(&self) -> io::Result<()> {
        enter_network(if self.identity.is_some() { libc::CLONE_NEWUSER } else { 0 })?;
        if let Some([user, group]) = &self.identity {
            write(c"/proc/self/setgroups", "deny")?;
            write(c"/proc/self/uid_map", user)?;
            write(c"/proc/self/gid_map", group)?;
        }
        // Closed connections would use up all ports in seconds. A container may not let us say so.
        let _ = write(c"/proc/sys/net/ipv4/tcp_max_tw_buckets", "0");
        Ok(())
    }

    fn works(&self) -> bool {
        let (mut probe, network) = (Command::new(SHELL), self.clone());
        probe.args(["-c", ":"]).stdin(Stdio::null()).process_group(0);
        // SAFETY: the closure only makes system calls; it neither allocates nor locks.
        unsafe { probe.pre_exec(move || network.enter()) };
        probe.status().is_ok_and(|status| status.success())
    }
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
