//! Decides the socket calls of a child that has a network of its own.
//!
//! The namespace keeps the machine out of reach. A written test will run without it, so the child
//! may use only ports that the system has chosen for it, and that it still holds.

use std::fs::{self, File};
use std::mem::offset_of;
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::fs::FileExt;

use libc::{c_int, c_long, pid_t};

use super::sys::{self, checked};
use super::verdict::{Request, Verdict};
use crate::{Denial, Effect};

/// The kernel's own limit on the messages of one `sendmmsg`.
const MOST_MESSAGES: u64 = 1024;

/// The levels and options that join a multicast group, which a test would announce to its network.
const JOINING: [(c_int, c_int); 7] = [
    (libc::IPPROTO_IP, libc::IP_ADD_MEMBERSHIP),
    (libc::IPPROTO_IP, libc::IP_ADD_SOURCE_MEMBERSHIP),
    (libc::IPPROTO_IP, libc::MCAST_JOIN_GROUP),
    (libc::IPPROTO_IP, libc::MCAST_JOIN_SOURCE_GROUP),
    (libc::IPPROTO_IPV6, libc::IPV6_ADD_MEMBERSHIP),
    (libc::IPPROTO_IPV6, libc::MCAST_JOIN_GROUP),
    (libc::IPPROTO_IPV6, libc::MCAST_JOIN_SOURCE_GROUP),
];

/// `None` if the call is none of those.
pub fn decide(request: &Request) -> Option<Verdict> {
    let Request { caller, call, arguments, .. } = request;
    let is_allowed = |to: SocketAddr| match *call {
        // A test must not listen on the network of its machine.
        libc::SYS_bind => to.port() == 0 && !to.ip().is_unspecified(),
        _ => holds_port(caller.process, to.port()),
    };
    let is_local = |ip: IpAddr| ip.to_canonical().is_loopback() || ip.is_unspecified();
    match *call {
        libc::SYS_socket => open(arguments.map(|argument| argument as c_int)),
        // Each call that names a destination comes here, so even a pair for datagrams reaches no other.
        libc::SYS_socketpair if arguments[0] as c_int == libc::AF_UNIX => Some(Verdict::Continue),
        libc::SYS_setsockopt => {
            Some(match JOINING.contains(&(arguments[1] as c_int, arguments[2] as c_int)) {
                true => Verdict::Deny(Denial {
                    effect: Effect::Network,
                    detail: "a multicast group".to_owned(),
                }),
                false => Verdict::Continue,
            })
        }
        libc::SYS_bind if let Some(path) = path_in(caller.memory, arguments[1], arguments[2]) => {
            Some(request.make_socket(path))
        }
        libc::SYS_bind
        | libc::SYS_connect
        | libc::SYS_sendto
        | libc::SYS_sendmsg
        | libc::SYS_sendmmsg => {
            let mut named = destinations(caller.memory, *call, *arguments).into_iter();
            let refused =
                named.find(|to| !to.is_some_and(|to| is_local(to.ip()) && is_allowed(to)));
            Some(refused.map_or(Verdict::Continue, |to| {
                let detail = to.map_or("a named socket".to_owned(), |to| to.to_string());
                Verdict::Deny(Denial { effect: Effect::Network, detail })
            }))
        }
        _ => None,
    }
}

/// The addresses that a call names. One that is no internet address is `None`.
pub fn destinations(memory: &File, call: c_long, arguments: [u64; 6]) -> Vec<Option<SocketAddr>> {
    let name_in = |header: u64| {
        read(memory, header.wrapping_add(offset_of!(libc::msghdr, msg_name) as u64))
            .map(u64::from_ne_bytes)
    };
    let [_, second, third, _, fifth, _] = arguments;
    let places: Vec<u64> = match call {
        libc::SYS_bind | libc::SYS_connect => vec![second],
        libc::SYS_sendto => vec![fifth],
        libc::SYS_sendmsg => Vec::from_iter(name_in(second)),
        _ => (0..third.min(MOST_MESSAGES))
            .filter_map(|at| name_in(second.wrapping_add(at * size_of::<libc::mmsghdr>() as u64)))
            .collect(),
    };
    places.into_iter().filter(|place| *place != 0).map(|place| address_at(memory, place)).collect()
}

/// Where the path starts, if the address is that of a Unix socket in the file system.
fn path_in(memory: &File, address: u64, length: u64) -> Option<u64> {
    let start = offset_of!(libc::sockaddr_un, sun_path) as u64;
    let is_unix = c_int::from(u16::from_ne_bytes(read(memory, address)?)) == libc::AF_UNIX;
    let path = address.wrapping_add(start);
    (is_unix && length > start && read(memory, path)? != [0]).then_some(path)
}

fn open([family, kind, protocol, ..]: [c_int; 6]) -> Option<Verdict> {
    // It can be bound, which Landlock checks, but it can reach no other.
    if family == libc::AF_UNIX {
        return Some(Verdict::Continue);
    }
    [libc::AF_INET, libc::AF_INET6].contains(&family).then_some(())?;
    match (kind & !(libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK), protocol) {
        (libc::SOCK_STREAM, 0 | libc::IPPROTO_TCP) | (libc::SOCK_DGRAM, 0 | libc::IPPROTO_UDP) => {
            Some(Verdict::Continue)
        }
        // Go tries this first, and does without it.
        (libc::SOCK_STREAM, libc::IPPROTO_MPTCP) => Some(Verdict::Return(libc::EPROTONOSUPPORT)),
        _ => None,
    }
}

fn holds_port(process: pid_t, port: u16) -> bool {
    let Ok(handle) = sys::watch_process(process) else { return false };
    let port_of = |entry: fs::DirEntry| {
        let number: RawFd = entry.file_name().to_str()?.parse().ok()?;
        // SAFETY: the call takes no pointers, and gives a descriptor that nothing else owns. It is
        // only asked for its address, which fails for any but an internet socket.
        let socket = unsafe {
            let copy = checked(libc::syscall(libc::SYS_pidfd_getfd, handle.as_raw_fd(), number, 0));
            UdpSocket::from_raw_fd(copy.ok()? as RawFd)
        };
        Some(socket.local_addr().ok()?.port())
    };
    let open = fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
    port != 0 && open.filter_map(port_of).any(|own| own == port)
}

fn address_at(memory: &File, place: u64) -> Option<SocketAddr> {
    let field = |offset: usize| place.wrapping_add(offset as u64);
    let address = match c_int::from(u16::from_ne_bytes(read(memory, place)?)) {
        libc::AF_INET => {
            IpAddr::from(read::<4>(memory, field(offset_of!(libc::sockaddr_in, sin_addr)))?)
        }
        libc::AF_INET6 => {
            IpAddr::from(read::<16>(memory, field(offset_of!(libc::sockaddr_in6, sin6_addr)))?)
        }
        _ => return None,
    };
    let port = read(memory, field(offset_of!(libc::sockaddr_in, sin_port)))?;
    Some(SocketAddr::new(address, u16::from_be_bytes(port)))
}

fn read<const N: usize>(memory: &File, place: u64) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    memory.read_exact_at(&mut bytes, place).ok().map(|()| bytes)
}
