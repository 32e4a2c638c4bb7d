//! The Landlock ruleset, which is what enforces the readable and writable sets.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};

use landlock::{
    ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
    Scope, path_beneath_rules,
};

use super::paths::{NULL_DEVICE, Paths};
use super::sys::checked;
use crate::Error;

/// The newest Landlock whose rights are used. An older kernel ignores those that it lacks, and the
/// seccomp filter denies the same things: truncation, TCP, device ioctls and signals.
const NEWEST: ABI = ABI::V6;

/// The version of Landlock that the kernel offers.
pub fn version() -> Result<i64, Error> {
    const ASK_VERSION: u32 = 1;
    // SAFETY: with this flag the call reads no attributes.
    let answer =
        unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0_u64, 0_u64, ASK_VERSION) };
    checked(answer).map_err(|cause| Error::CannotConfine {
        reason: match cause.raw_os_error() {
            Some(libc::EOPNOTSUPP) => {
                "Landlock is switched off; add it to the kernel's `lsm=` boot parameter".into()
            }
            _ => format!(
                "Landlock is not available ({cause}); it needs Linux 5.13 or later built with \
                 CONFIG_SECURITY_LANDLOCK, and a container that lets its system calls through"
            ),
        },
    })
}

/// A network of its own takes the place of the rules on TCP.
pub fn create(paths: &Paths, has_loopback: bool) -> Result<OwnedFd, Error> {
    let reason = match build(paths, has_loopback) {
        Ok(Some(ruleset)) => return Ok(ruleset),
        Ok(None) => "the kernel created no Landlock ruleset".into(),
        Err(error) => format!("Landlock refused a rule: {error}"),
    };
    Err(Error::CannotConfine { reason })
}

/// Lets the calling process read `own_folder` too, and binds it to the ruleset. Does not allocate.
pub fn enforce(ruleset: &OwnedFd, own_folder: RawFd) -> io::Result<()> {
    const RULE_PATH_BENEATH: u32 = 1;
    #[repr(C, packed)]
    struct PathBeneath {
        allowed_access: u64,
        parent: RawFd,
    }
    let allowed_access = (AccessFs::ReadFile | AccessFs::ReadDir).bits();
    let rule = PathBeneath { allowed_access, parent: own_folder };
    let ruleset = ruleset.as_raw_fd();
    // SAFETY: `rule` has the layout of `landlock_path_beneath_attr`; the rest are plain numbers.
    unsafe {
        checked(libc::syscall(
            libc::SYS_landlock_add_rule,
            ruleset,
            RULE_PATH_BENEATH,
            &raw const rule,
            0,
        ))?;
        checked(libc::syscall(libc::SYS_landlock_restrict_self, ruleset, 0)).map(drop)
    }
}

fn build(paths: &Paths, has_loopback: bool) -> Result<Option<OwnedFd>, RulesetError> {
    let devices = AccessFs::MakeChar | AccessFs::MakeBlock | AccessFs::IoctlDev;
    let mut ruleset = Ruleset::default().handle_access(AccessFs::from_all(NEWEST))?;
    if !has_loopback {
        ruleset = ruleset.handle_access(AccessNet::from_all(NEWEST))?;
    }
    let ruleset = ruleset
        .scope(Scope::from_all(NEWEST))?
        .create()?
        .add_rules(path_beneath_rules(paths.readable(), AccessFs::from_read(NEWEST)))?
        .add_rules(path_beneath_rules([NULL_DEVICE], AccessFs::from_file(NEWEST)))?
        .add_rules(path_beneath_rules(
            [paths.scratch.folder()],
            AccessFs::from_all(NEWEST) & !devices,
        ))?;
    Ok(ruleset.into())
}
