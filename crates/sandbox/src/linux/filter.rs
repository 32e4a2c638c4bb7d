//! Seccomp filters, in classic BPF. (`seccompiler` cannot express user notification.)

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::fd::RawFd;

use libc::{
    BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, SECCOMP_RET_ALLOW,
    SECCOMP_RET_ERRNO, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_USER_NOTIF, c_long, c_ulong,
    sock_filter,
};

use super::calls;
use super::sys::{self, checked};

/// `AUDIT_ARCH_*`. A call made by another architecture's convention has other numbers.
const ARCHITECTURE: u32 = if cfg!(target_arch = "x86_64") { 0xC000_003E } else { 0xC000_00B7 };

// Offsets in `seccomp_data`.
const CALL_OFFSET: u32 = 0;
const ARCHITECTURE_OFFSET: u32 = 4;
const ARGUMENTS_OFFSET: u32 = 16;

/// A filter that is ready to install.
pub struct Filter {
    instructions: Vec<sock_filter>,
    flags: c_ulong,
}

impl Filter {
    /// Lets harmless calls through and hands all others to the supervisor.
    ///
    /// The `execve` that starts the program comes before anyone supervises. It passes by carrying
    /// the returned random ticket in its unused fourth argument.
    pub fn supervised(has_loopback: bool) -> (Self, u32) {
        let ticket = RandomState::new().hash_one(()) as u32;
        let mut filter = Self::new(libc::SECCOMP_FILTER_FLAG_NEW_LISTENER);
        if has_loopback {
            // These can then name a destination.
            filter.allow_with(libc::SYS_sendto, 5, u32::MAX, &[0]);
            filter.on(libc::SYS_sendmsg, &[answer(SECCOMP_RET_USER_NOTIF)]);
            let levels = [libc::SOL_SOCKET as u32, libc::IPPROTO_TCP as u32];
            filter.allow_with(libc::SYS_setsockopt, 1, u32::MAX, &levels);
        }
        let of_sockets = calls::ON_LOOPBACK.iter().filter(|_| has_loopback);
        for &call in calls::HARMLESS.iter().chain(calls::HARMLESS_LEGACY).chain(of_sockets) {
            filter.on(call, &[answer(SECCOMP_RET_ALLOW)]);
        }
        for &(call, argument, values) in calls::HARMLESS_WITH {
            filter.allow_with(call, argument, u32::MAX, values);
        }
        filter.allow_with(libc::SYS_execve, 3, u32::MAX, &[ticket]);
        let thread = libc::CLONE_THREAD as u32;
        filter.allow_with(libc::SYS_clone, 0, thread, &[thread]);
        // A datagram socket can send to any address, even if it was made as one of a pair.
        let connected = [libc::SOCK_STREAM as u32, libc::SOCK_SEQPACKET as u32];
        let kind = !(libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK) as u32;
        filter.allow_with(libc::SYS_socketpair, 1, kind, &connected);
        // A filter cannot see the flags of `clone3`. On this error libc falls back to `clone`.
        filter.on(libc::SYS_clone3, &[fail(libc::ENOSYS)]);
        filter.instructions.push(answer(SECCOMP_RET_USER_NOTIF));
        (filter, ticket)
    }

    /// Hands over the making of every socket that could leave this machine, and every call that
    /// names a destination. Netlink is how a program lists the network's devices.
    pub fn on_loopback() -> Self {
        let mut filter = Self::new(libc::SECCOMP_FILTER_FLAG_NEW_LISTENER);
        let local = [libc::AF_UNIX as u32, libc::AF_NETLINK as u32];
        filter.allow_with(libc::SYS_socket, 0, u32::MAX, &local);
        filter.allow_with(libc::SYS_sendto, 5, u32::MAX, &[0]);
        for call in [libc::SYS_connect, libc::SYS_sendmsg, libc::SYS_sendmmsg] {
            filter.on(call, &[answer(SECCOMP_RET_USER_NOTIF)]);
        }
        filter.on(libc::SYS_io_uring_setup, &[fail(libc::ENOSYS)]);
        filter.instructions.push(answer(SECCOMP_RET_ALLOW));
        filter
    }

    /// Refuses every socket but Unix ones, and lets all other calls through.
    pub fn without_internet() -> Self {
        let mut filter = Self::new(0);
        let refuse = fail(libc::ENETUNREACH);
        filter.on(libc::SYS_socket, &choose(0, u32::MAX, &[libc::AF_UNIX as u32], refuse));
        filter.on(libc::SYS_io_uring_setup, &[fail(libc::ENOSYS)]);
        filter.instructions.push(answer(SECCOMP_RET_ALLOW));
        filter
    }

    /// Binds the calling thread and what it starts, and returns the listener if there is one. Does not allocate.
    pub fn install(&self) -> io::Result<RawFd> {
        sys::prctl(libc::PR_SET_NO_NEW_PRIVS, 1)?;
        let program = libc::sock_fprog {
            len: self.instructions.len() as u16,
            filter: self.instructions.as_ptr().cast_mut(),
        };
        let mode = libc::SECCOMP_SET_MODE_FILTER;
        // SAFETY: `program` points to `len` instructions, which the kernel copies.
        checked(unsafe { libc::syscall(libc::SYS_seccomp, mode, self.flags, &raw const program) })
            .map(|listener| listener as RawFd)
    }

    fn new(flags: c_ulong) -> Self {
        let instructions = vec![
            load(ARCHITECTURE_OFFSET),
            skip(ARCHITECTURE, 1, 0),
            answer(SECCOMP_RET_KILL_PROCESS),
            load(CALL_OFFSET),
        ];
        Self { instructions, flags }
    }

    /// Runs `body`, which must end in an answer, for one call.
    fn on(&mut self, call: c_long, body: &[sock_filter]) {
        self.instructions.push(skip(call as u32, 0, body.len()));
        self.instructions.extend_from_slice(body);
    }

    fn allow_with(&mut self, call: c_long, argument: u32, mask: u32, values: &[u32]) {
        self.on(call, &choose(argument, mask, values, answer(SECCOMP_RET_USER_NOTIF)));
    }
}

/// Allows a call if the low half of an argument, masked, is one of `values`.
fn choose(argument: u32, mask: u32, values: &[u32], otherwise: sock_filter) -> Vec<sock_filter> {
    let mut body =
        vec![load(ARGUMENTS_OFFSET + 8 * argument), statement(BPF_ALU | BPF_AND | BPF_K, mask)];
    body.extend(
        values.iter().enumerate().map(|(index, &value)| skip(value, values.len() - index, 0)),
    );
    body.extend([otherwise, answer(SECCOMP_RET_ALLOW)]);
    body
}

fn load(offset: u32) -> sock_filter {
    statement(BPF_LD | BPF_W | BPF_ABS, offset)
}

fn answer(action: u32) -> sock_filter {
    statement(BPF_RET | BPF_K, action)
}

fn fail(error: i32) -> sock_filter {
    answer(SECCOMP_RET_ERRNO | error as u32)
}

fn skip(value: u32, if_equal: usize, otherwise: usize) -> sock_filter {
    let distance = |count| u8::try_from(count).expect("a rule is shorter than 256 instructions");
    let code = (BPF_JMP | BPF_JEQ | BPF_K) as u16;
    sock_filter { code, jt: distance(if_equal), jf: distance(otherwise), k: value }
}

fn statement(code: u32, operand: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k: operand }
}
