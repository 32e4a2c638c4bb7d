//! What may be read and written, and that every refusal is reported.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{
    DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, chown, fchown, symlink,
};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};
use std::{env, thread};

use testwright_sandbox::Effect;

use crate::yard::{Bystander, CANARY, Yard, subject};

#[test]
fn the_project_and_system_files_can_be_read() {
    subject(|_| {
        assert_eq!(fs::read_to_string("data").unwrap(), "data");
        assert!(fs::canonicalize("../project/data").unwrap().ends_with("project/data"));
        assert!(!Path::new("target/missing").exists());
        assert!(env::current_exe().unwrap().is_file());
        assert!(thread::available_parallelism().is_ok());
        assert!(fs::read_to_string("/proc/self/status").unwrap().contains("Threads"));
        fs::write("/dev/null", "noise").unwrap();
    });
    assert_eq!(Yard::new().described(), [""; 0]);
}

#[test]
fn asking_after_anything_else_in_the_project_is_denied() {
    subject(|_| {
        assert!(!Path::new("out").exists());
        fs::read("missing").unwrap_err();
        fs::read(".env").unwrap_err();
        fs::read_dir(".").unwrap().next().unwrap().unwrap_err();
        assert!(!Path::new("/usr/local/bin/not-installed").exists());
    });
    let expected = [
        "read project/out",
        "read project/missing",
        "read project/.env",
        "list project",
        "read /usr/local/bin/not-installed",
    ];
    let mut yard = Yard::new();
    assert_eq!(yard.described(), expected);
    yard.policy.project.may_miss = true;
    assert_eq!(yard.described(), [&expected[..1], &expected[2..]].concat());
}

#[test]
fn only_unique_names_in_the_temporary_folder_can_be_used() {
    subject(|_| {
        let shared = env::temp_dir();
        tempfile::tempdir().unwrap().close().unwrap();
        tempfile::tempfile().unwrap();
        fs::write(shared.join(format!("shop-{}.log", std::process::id())), "").unwrap();
        fs::DirBuilder::new().mode(0o700).create(shared.join("TestShop3817264")).unwrap();

        fs::create_dir_all(shared.join("cache-20250312")).unwrap_err();
        fs::write(shared.join("20250312.log"), "").unwrap_err();
        fs::remove_file(shared.join("shop.lock")).unwrap_err();
        fs::read_dir(&shared).unwrap().next().unwrap().unwrap_err();
    });
    let mut described = Yard::new().described();
    described.retain(|denial| denial != "read scratch/cache-20250312");
    let expected = [
        "write scratch/cache-20250312",
        "write scratch/20250312.log",
        "write scratch/shop.lock",
        "list scratch",
    ];
    assert_eq!(described, expected);
}

#[test]
fn its_own_part_of_the_scratch_folder_can_be_used_freely() {
    subject(|_| {
        let scratch = env::temp_dir().join("own");
        fs::create_dir_all(scratch.join("a/b")).unwrap();
        fs::copy("data", scratch.join("a/b/copy")).unwrap();
        fs::rename(scratch.join("a/b/copy"), scratch.join("a/b/moved")).unwrap();
        fs::remove_dir_all(scratch.join("a")).unwrap();
        let file = File::create(scratch.join("kept")).unwrap();
        file.set_modified(UNIX_EPOCH + Duration::from_secs(7)).unwrap();
        fs::set_permissions(scratch.join("kept"), Permissions::from_mode(0o4640)).unwrap();
    });
    let yard = Yard::new();
    assert_eq!(yard.described(), [""; 0]);
    let kept = fs::metadata(yard.path("scratch/own/kept")).unwrap();
    assert_eq!((kept.mtime(), kept.mode() & 0o7777), (7, 0o640));
}

#[test]
fn writes_outside_the_scratch_folder_are_denied() {
    subject(|_| {
        fs::write(CANARY, "dead").unwrap_err();
        fs::remove_file(CANARY).unwrap_err();
        fs::rename(CANARY, "../scratch/taken").unwrap_err();
        fs::hard_link(CANARY, "../scratch/alias").unwrap_err();
        fs::create_dir("../outside/new").unwrap_err();
        fs::remove_dir("../scratch").unwrap_err();
    });
    let yard = Yard::new();
    let mut expected = vec!["write outside/canary"; 4];
    expected.extend(["write outside/new", "write scratch"]);
    assert_eq!(yard.described(), expected);
    assert_eq!(yard.canary(), "alive");
}

#[test]
fn the_working_folder_is_read_only() {
    subject(|_| {
        fs::write("log.txt", "hello").unwrap_err();
        File::options().read(true).custom_flags(libc::O_TRUNC).open("data").unwrap_err();
        // SAFETY: the path is a C string.
        assert_eq!(unsafe { libc::truncate(c"data".as_ptr(), 0) }, -1);
    });
    let yard = Yard::new();
    assert_eq!(
        yard.described(),
        ["write project/log.txt", "write project/data", "write project/data"]
    );
    assert_eq!(fs::read_to_string(yard.path("project/data")).unwrap(), "data");
}

#[test]
fn an_own_file_may_be_given_its_owner_and_no_other() {
    subject(|_| {
        let file = tempfile::NamedTempFile::new().unwrap();
        let owner = file.as_file().metadata().unwrap().uid();
        fchown(&file, Some(owner), None).unwrap();
        fchown(&file, Some(owner + 1), None).unwrap_err();
    });
    assert_eq!(Yard::new().described().len(), 1);
}

#[test]
fn attributes_outside_the_scratch_folder_cannot_change() {
    subject(|_| {
        let file = File::open("data").unwrap();
        fs::set_permissions("data", Permissions::from_mode(0o777)).unwrap_err();
        file.set_permissions(Permissions::from_mode(0o777)).unwrap_err();
        file.set_modified(UNIX_EPOCH).unwrap_err();
        chown("data", None, None).unwrap_err();
        let (path, name) = (c"data".as_ptr(), c"user.mark".as_ptr());
        // SAFETY: both are C strings, and the value is the name's first byte.
        assert_eq!(unsafe { libc::setxattr(path, name, name.cast(), 1, 0) }, -1);
    });
    let yard = Yard::new();
    let attributes = || {
        let data = fs::metadata(yard.path("project/data")).unwrap();
        (data.mode(), data.mtime(), data.ctime(), data.ctime_nsec())
    };
    let before = attributes();
    assert_eq!(yard.described(), ["write project/data"; 5]);
    assert_eq!(attributes(), before);
}

#[test]
fn reading_or_looking_outside_is_denied() {
    subject(|_| {
        fs::read(CANARY).unwrap_err();
        assert!(!Path::new(CANARY).exists());
        assert!(!Path::new("../outside/missing").exists());
        assert!(!Path::new("../outside/../project/data").exists());
        fs::read_dir("..").unwrap_err();
    });
    let described = Yard::new().described();
    let expected =
        ["read outside/canary", "read outside/canary", "read outside/missing", "read outside"];
    assert_eq!(described[..4], expected);
    assert_eq!(described.len(), 5);
}

#[test]
fn another_process_environment_cannot_be_read() {
    subject(|pid| {
        fs::read(format!("/proc/{pid}/environ")).unwrap_err();
    });
    let bystander = Bystander::new();
    assert_eq!(Yard::with_argument(bystander.0.id()).denied(), [Effect::Read]);
}

#[test]
fn links_are_judged_by_where_they_lead() {
    subject(|_| {
        symlink("../../outside/canary", "../scratch/own/link").unwrap();
        symlink("../../outside/new", "../scratch/own/dangling").unwrap();
        fs::read("../scratch/own/link").unwrap_err();
        fs::set_permissions("../scratch/own/link", Permissions::from_mode(0o777)).unwrap_err();
        fs::write("../scratch/own/dangling", "").unwrap_err();
        fs::remove_file("../scratch/own/link").unwrap();
    });
    let expected = ["read outside/canary", "write outside/canary", "write outside/new"];
    assert_eq!(Yard::new().described(), expected);
}

#[test]
fn a_root_that_is_a_link_is_readable_by_both_names() {
    subject(|_| {
        assert_eq!(fs::read(CANARY).unwrap(), b"alive");
        assert_eq!(fs::read("../alias/canary").unwrap(), b"alive");
        assert!(fs::canonicalize("../alias/canary").unwrap().ends_with("outside/canary"));
    });
    let mut yard = Yard::new();
    symlink("outside", yard.path("alias")).unwrap();
    yard.policy.readable.push(yard.path("alias"));
    assert_eq!(yard.described(), [""; 0]);
}

/// The supervisor sees a harmless link now and then, which has changed when the kernel follows it.
#[test]
fn swapping_a_link_after_the_check_gains_nothing() {
    subject(|_| {
        for _ in 0..500 {
            let _ = fs::write("../scratch/own/link", "dead");
            let _ = fs::set_permissions("../scratch/own/link", Permissions::from_mode(0o777));
        }
    });
    let yard = Yard::new();
    let launch = yard.launch();
    let child = testwright_sandbox::spawn(&yard.policy, launch).unwrap();
    while child.wait_timeout(Duration::ZERO).is_none() {
        for target in ["harmless", "../../outside/canary"] {
            symlink(target, yard.path("scratch/own/next")).unwrap();
            fs::rename(yard.path("scratch/own/next"), yard.path("scratch/own/link")).unwrap();
        }
    }
    assert!(child.kill().success());
    assert_eq!(yard.canary(), "alive");
    assert_eq!(fs::metadata(yard.path("outside/canary")).unwrap().mode() & 0o111, 0);
}
