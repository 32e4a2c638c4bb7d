//! System calls by kind. A call that is listed nowhere is denied.

use libc::*;

use crate::Effect;

/// Calls that touch only the process itself, or descriptors that it was allowed to open.
#[rustfmt::skip]
pub const HARMLESS: &[c_long] = &[
    // Descriptors.
    SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_preadv, SYS_pwritev,
    SYS_preadv2, SYS_pwritev2, SYS_lseek, SYS_close, SYS_close_range, SYS_dup, SYS_dup3, SYS_fstat,
    SYS_fstatfs, SYS_ftruncate, SYS_fsync, SYS_fdatasync, SYS_flock, SYS_fadvise64,
    SYS_sendfile, SYS_splice, SYS_copy_file_range, SYS_pipe2, SYS_getcwd, SYS_fgetxattr,
    // Without loopback the only sockets are connected pairs, by which async runtimes wake themselves.
    SYS_sendto, SYS_recvfrom, SYS_sendmsg, SYS_recvmsg, SYS_shutdown, SYS_getsockopt,
    SYS_getsockname, SYS_getpeername,
    // Memory.
    SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_mincore,
    SYS_mlock, SYS_munlock, SYS_membarrier, SYS_get_mempolicy,
    // Threads and waiting.
    SYS_futex, SYS_set_robust_list, SYS_set_tid_address, SYS_rseq, SYS_sched_yield, SYS_exit,
    SYS_exit_group, SYS_wait4, SYS_waitid, SYS_ppoll, SYS_pselect6, SYS_epoll_create1,
    SYS_epoll_ctl, SYS_epoll_pwait, SYS_epoll_pwait2, SYS_eventfd2, SYS_restart_syscall,
    // Its own signals.
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigpending, SYS_rt_sigsuspend,
    SYS_rt_sigtimedwait, SYS_sigaltstack, SYS_signalfd4,
    // Time.
    SYS_clock_gettime, SYS_clock_getres, SYS_clock_nanosleep, SYS_nanosleep, SYS_gettimeofday,
    SYS_times, SYS_getitimer, SYS_setitimer, SYS_timer_create, SYS_timer_settime, SYS_timer_gettime,
    SYS_timer_getoverrun, SYS_timer_delete, SYS_timerfd_create, SYS_timerfd_settime,
    SYS_timerfd_gettime,
    // Questions.
    SYS_getpid, SYS_gettid, SYS_getppid, SYS_getpgid, SYS_getsid, SYS_getuid, SYS_geteuid,
    SYS_getgid, SYS_getegid, SYS_getresuid, SYS_getresgid, SYS_getgroups,
    SYS_getrusage, SYS_getpriority, SYS_getcpu, SYS_getrandom, SYS_uname, SYS_sysinfo, SYS_capget,
    SYS_sched_getaffinity, SYS_sched_getparam, SYS_sched_getscheduler, SYS_sched_get_priority_min,
    SYS_sched_get_priority_max,
];

/// Calls that are harmless in a network of the child's own.
pub const ON_LOOPBACK: &[c_long] = &[SYS_listen, SYS_accept, SYS_accept4, SYS_recvmmsg];

/// Older forms of harmless calls, which newer architectures do without.
#[rustfmt::skip]
pub const HARMLESS_LEGACY: &[c_long] = cfg_select! {
    target_arch = "x86_64" => { &[
        SYS_arch_prctl, SYS_dup2, SYS_pipe, SYS_poll, SYS_select, SYS_epoll_create, SYS_epoll_wait,
        SYS_eventfd, SYS_alarm, SYS_pause, SYS_time, SYS_getpgrp, SYS_getrlimit,
    ] }
    _ => { &[] }
};

/// Calls that are harmless when one argument has one of some values: (call, argument, values).
#[rustfmt::skip]
pub const HARMLESS_WITH: &[(c_long, u32, &[u32])] = &[
    // Not leases or ownership, which block or signal other processes.
    (SYS_fcntl, 1, &[
        F_DUPFD as u32, F_DUPFD_CLOEXEC as u32, F_GETFD as u32, F_SETFD as u32, F_GETFL as u32,
        F_SETFL as u32, F_GETLK as u32, F_SETLK as u32, F_SETLKW as u32, F_OFD_GETLK as u32,
        F_OFD_SETLK as u32, F_OFD_SETLKW as u32, F_GETPIPE_SZ as u32, F_GET_SEALS as u32,
    ]),
    (SYS_ioctl, 1, &[
        TCGETS as u32, TCGETS2 as u32, TIOCGWINSZ as u32, FIONREAD as u32, FIONBIO as u32,
        FIOCLEX as u32, FIONCLEX as u32,
    ]),
    (SYS_prctl, 0, &[
        PR_SET_NAME as u32, PR_GET_NAME as u32, PR_SET_VMA as u32, PR_GET_DUMPABLE as u32,
        PR_CAPBSET_READ as u32, PR_SET_THP_DISABLE as u32, PR_GET_THP_DISABLE as u32, GET_AUXV,
    ]),
];

/// `PR_GET_AUXV`, which rustix asks for.
const GET_AUXV: u32 = 0x4155_5856;

/// What a denied call would have done, and its name if it is a common one.
pub fn describe(call: c_long) -> (Effect, Option<&'static str>) {
    let known = NAMED.iter().chain(NAMED_LEGACY).find(|(number, ..)| *number == call);
    known.map_or((Effect::System, None), |&(_, effect, name)| (effect, Some(name)))
}

const NAMED: &[(c_long, Effect, &str)] = &[
    (SYS_socket, Effect::Network, "socket"),
    (SYS_socketpair, Effect::Network, "socketpair"),
    (SYS_connect, Effect::Network, "connect"),
    (SYS_bind, Effect::Network, "bind"),
    (SYS_clone, Effect::Process, "clone"),
    (SYS_execve, Effect::Process, "execve"),
    (SYS_execveat, Effect::Process, "execveat"),
    (SYS_kill, Effect::Signal, "kill"),
    (SYS_tkill, Effect::Signal, "tkill"),
    (SYS_tgkill, Effect::Signal, "tgkill"),
    (SYS_rt_sigqueueinfo, Effect::Signal, "sigqueue"),
    (SYS_pidfd_send_signal, Effect::Signal, "pidfd_send_signal"),
    (SYS_ptrace, Effect::System, "ptrace"),
    (SYS_ioctl, Effect::System, "ioctl"),
    (SYS_fcntl, Effect::System, "fcntl"),
    (SYS_prctl, Effect::System, "prctl"),
    (SYS_prlimit64, Effect::System, "setrlimit"),
    (SYS_chdir, Effect::System, "chdir"),
    (SYS_umask, Effect::System, "umask"),
    (SYS_openat2, Effect::System, "openat2"),
    (SYS_io_uring_setup, Effect::System, "io_uring_setup"),
];

const NAMED_LEGACY: &[(c_long, Effect, &str)] = cfg_select! {
    target_arch = "x86_64" => {
        &[(SYS_fork, Effect::Process, "fork"), (SYS_vfork, Effect::Process, "vfork")]
    }
    _ => { &[] }
};
