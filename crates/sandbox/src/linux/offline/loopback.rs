//! Keeps a trusted command on loopback where it cannot have a network of its own.
//!
//! Its internet sockets are made here and tied to the loopback device, so the kernel carries nothing
//! else for them, in or out. Its destinations are checked too: a call then fails at once, as it would
//! in a namespace, and reaches no proxy, resolver or database of this machine.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::net::SocketAddr;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd};
use std::os::unix::fs::MetadataExt;

use libc::{c_int, c_long, seccomp_notif};

use crate::system::listener::Listener;
use crate::system::sockets::destinations;
use crate::system::sys::checked;

/// Docker redirects this port of a loopback address, so no table of sockets shows its resolver.
const RESOLVER_PORT: u16 = 53;

/// The state of a listening socket, in the kernel's tables.
const LISTENING: &str = "0A";

#[derive(Clone, Copy, PartialEq)]
enum Transport {
    Tcp,
    Udp,
}

/// Answers the calls of [`Filter::on_loopback`](crate::system::filter::Filter::on_loopback) until `ended`.
pub fn serve(listener: &Listener, ended: BorrowedFd) {
    // The inodes of the command's sockets, for each transport.
    let mut own = [BTreeSet::new(), BTreeSet::new()];
    while let Some(call) = listener.next(ended) {
        if c_long::from(call.data.nr) == libc::SYS_socket {
            match give_socket(listener, &call) {
                Ok((transport, inode)) => drop(own[transport as usize].insert(inode)),
                Err(error) => listener.finish(&call, error.raw_os_error().unwrap_or(libc::EIO)),
            }
            continue;
        }
        let socket = fs::metadata(format!("/proc/{}/fd/{}", call.pid, call.data.args[0] as c_int));
        let is_udp = socket.is_ok_and(|it| own[Transport::Udp as usize].contains(&it.ino()));
        let transport = if is_udp { Transport::Udp } else { Transport::Tcp };
        let refuse = |to| refusal(to, &own[transport as usize], |port| holders(transport, port));
        // Where they cannot be read, the device still holds.
        let memory = File::open(format!("/proc/{}/mem", call.pid));
        let named = memory.map(|it| destinations(&it, call.data.nr.into(), call.data.args));
        match named.unwrap_or_default().into_iter().flatten().find_map(refuse) {
            Some(error) => listener.finish(&call, error),
            None => listener.resume(&call),
        }
    }
}

/// The error with which a call to this address fails. `holders` gives the sockets on a port.
fn refusal(
    to: SocketAddr,
    own: &BTreeSet<u64>,
    holders: impl FnOnce(u16) -> Vec<u64>,
) -> Option<c_int> {
    let address = to.ip().to_canonical();
    // As a destination, the unspecified address stands for loopback.
    if !address.is_loopback() && !address.is_unspecified() {
        return Some(libc::ENETUNREACH);
    }
    let holders = holders(to.port());
    let is_free = holders.is_empty() && to.port() != RESOLVER_PORT;
    let is_own = holders.iter().any(|socket| own.contains(socket));
    (!is_free && !is_own).then_some(libc::ECONNREFUSED)
}

/// Makes the socket that the call asks for, and gives its inode.
fn give_socket(listener: &Listener, call: &seccomp_notif) -> io::Result<(Transport, u64)> {
    let [family, kind, protocol, ..] = call.data.args.map(|argument| argument as c_int);
    if ![libc::AF_INET, libc::AF_INET6].contains(&family) {
        return Err(io::Error::from_raw_os_error(libc::EAFNOSUPPORT));
    }
    let transport = match (kind & !(libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK), protocol) {
        (libc::SOCK_STREAM, 0 | libc::IPPROTO_TCP) => Transport::Tcp,
        (libc::SOCK_DGRAM, 0 | libc::IPPROTO_UDP) => Transport::Udp,
        _ => return Err(io::Error::from_raw_os_error(libc::EPROTONOSUPPORT)),
    };
    // SAFETY: the descriptor is new, and the device's name is valid for the length given.
    let socket = unsafe {
        let socket = checked(libc::socket(family, kind | libc::SOCK_CLOEXEC, protocol))?;
        let socket = File::from_raw_fd(socket);
        let (level, option) = (libc::SOL_SOCKET, libc::SO_BINDTODEVICE);
        checked(libc::setsockopt(socket.as_raw_fd(), level, option, c"lo".as_ptr().cast(), 2))?;
        socket
    };
    let inode = socket.metadata()?.ino();
    listener.give(call, socket.as_fd(), kind & libc::SOCK_CLOEXEC)?;
    Ok((transport, inode))
}

/// The inodes of the sockets of this machine that take in what comes to a port.
fn holders(transport: Transport, port: u16) -> Vec<u64> {
    let name = if transport == Transport::Tcp { "tcp" } else { "udp" };
    let tables = ["", "6"].map(|version| fs::read_to_string(format!("/proc/net/{name}{version}")));
    let ending = format!(":{port:04X}");
    let holder = |line: &str| {
        let columns: Vec<&str> = line.split_whitespace().collect();
        let [_, local, _, state, _, _, _, _, _, inode, ..] = columns[..] else { return None };
        let takes_in = transport == Transport::Udp || state == LISTENING;
        inode.parse().ok().filter(|_| takes_in && local.ends_with(&ending))
    };
    tables.iter().flatten().flat_map(|table| table.lines()).filter_map(holder).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_ports_that_are_free_or_the_commands_own_may_be_called() {
        let (unreachable, refused) = (Some(libc::ENETUNREACH), Some(libc::ECONNREFUSED));
        for (to, holders, expected) in [
            ("127.0.0.1:80", vec![1], None),
            ("127.8.8.8:80", vec![], None),
            ("0.0.0.0:80", vec![1], None),
            ("[::1]:80", vec![2, 1], None),
            ("[::ffff:127.0.0.1]:80", vec![1], None),
            ("127.0.0.1:80", vec![2], refused),
            ("127.0.0.11:53", vec![], refused),
            ("192.0.2.1:80", vec![1], unreachable),
            ("224.0.0.1:80", vec![], unreachable),
            ("[::ffff:192.0.2.1]:80", vec![1], unreachable),
            ("[2001:db8::1]:80", vec![], unreachable),
        ] {
            assert_eq!(refusal(to.parse().unwrap(), &[1].into(), |_| holders), expected, "{to}");
        }
    }
}
