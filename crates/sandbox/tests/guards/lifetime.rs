//! A child lives as long as its owner, and no longer.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use testwright_sandbox::{Confinement, Launch, Output, run_trusted, spawn, tether};

use crate::yard::{Bystander, PATIENCE, Yard, role, subject};

/// A shell with a child of its own. Both hold standard output open for as long as they live.
const TREE: [&str; 2] = ["-c", "sleep 600 & echo ready; wait"];

#[test]
fn a_child_outlives_the_thread_that_started_it() {
    subject(|_| thread::sleep(Duration::from_secs(600)));
    let yard = Yard::new();
    let (policy, launch) = (yard.policy.clone(), yard.launch());
    let child = thread::spawn(move || spawn(&policy, launch).unwrap()).join().unwrap();
    assert_eq!(child.wait_timeout(Duration::from_millis(100)), None);
}

#[test]
fn dropping_a_child_kills_and_reaps_it() {
    subject(|_| thread::sleep(Duration::from_secs(600)));
    let yard = Yard::new();
    let child = spawn(&yard.policy, yard.launch()).unwrap();
    let folder = format!("/proc/{}", child.id());
    assert!(fs::exists(&folder).unwrap());
    drop(child);
    assert!(!fs::exists(&folder).unwrap());
}

#[test]
fn what_a_trusted_command_leaves_running_is_killed() {
    let yard = Yard::new();
    let lock = File::create(yard.path("scratch/lock")).unwrap();
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", "exec 9<lock && flock 9 && { sleep 600 & }"])
        .current_dir(yard.path("scratch"));
    assert!(run_trusted(command, PATIENCE).unwrap().exit.success());
    assert!(finishes(move || lock.lock().unwrap()));
}

#[test]
fn no_child_survives_kill_9_of_its_owner() {
    subject(|_| wait_ready());
    role("owner", own_children);
    for kind in ["confined", "unconfined", "tethered"] {
        let yard = Yard::with_argument(kind);
        let (mut owner, mut output) = start_owner(&yard);
        owner.0.kill().unwrap();
        assert!(finishes(move || drop(io::copy(&mut output, &mut io::sink()))), "{kind}");
    }
}

/// A terminal sends Ctrl-C to one process group, so it is enough to be in another.
#[test]
fn children_leave_the_foreground_process_group() {
    subject(|_| wait_ready());
    // SAFETY: the call takes no pointers.
    let group_of = |pid: u32| unsafe { libc::getpgid(pid as libc::pid_t) };
    let mut yard = Yard::new();
    for confinement in [Confinement::Confined, Confinement::Unconfined] {
        yard.policy.confinement = confinement;
        let child = spawn(&yard.policy, yard.launch()).unwrap();
        assert!(![-1, group_of(0)].contains(&group_of(child.id())));
    }
    let mut command = yard.command("subject");
    tether(command.stdout(Stdio::null())).unwrap();
    let tool = Bystander(command.spawn().unwrap());
    assert!(![-1, group_of(0)].contains(&group_of(tool.0.id())));
}

fn wait_ready() {
    println!("ready");
    thread::sleep(Duration::from_secs(600));
}

/// Starts a child of the given kind that shares our standard output, and waits to be killed.
fn own_children(kind: String) {
    let mut yard = Yard::new();
    let mut launch = yard.launch();
    if kind == "tethered" {
        let mut command = Command::new("/bin/sh");
        tether(command.args(TREE)).unwrap();
        command.status().unwrap();
        return;
    }
    if kind == "unconfined" {
        yard.policy.confinement = Confinement::Unconfined;
        launch = Launch { args: TREE.map(Into::into).into(), ..Launch::new("/bin/sh", "/") };
    }
    let stdout = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned().unwrap();
    launch.stdout = Output::File(stdout.into());
    spawn(&yard.policy, launch).unwrap().wait_timeout(Duration::MAX);
}

/// Returns once the owner's child runs, with the pipe that they all hold open.
fn start_owner(yard: &Yard) -> (Bystander, BufReader<File>) {
    let mut command = yard.command("owner");
    command.env("TMPDIR", yard.path("scratch")).stdout(Stdio::piped()).process_group(0);
    let mut owner = Bystander(command.spawn().unwrap());
    let mut output = BufReader::new(File::from(OwnedFd::from(owner.0.stdout.take().unwrap())));
    assert!((&mut output).lines().any(|line| line.unwrap().ends_with("ready")));
    (owner, output)
}

fn finishes(wait: impl FnOnce() + Send + 'static) -> bool {
    let (done, finished) = mpsc::channel();
    thread::spawn(move || {
        wait();
        done.send(())
    });
    finished.recv_timeout(PATIENCE).is_ok()
}
