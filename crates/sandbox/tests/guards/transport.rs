//! Shared memory, the doorbell and the denial handler, as a harness uses them.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::FromRawFd;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use testwright_sandbox::{Doorbell, SharedMemory, Wake, run, spawn};

use crate::yard::{CANARY, PATIENCE, Yard, subject};

fn passed(number: i32) -> File {
    // SAFETY: the launch passes this descriptor, and each is taken once.
    unsafe { File::from_raw_fd(number) }
}

#[test]
fn a_child_answers_through_shared_memory() {
    subject(|_| {
        let (memory, mut wait, mut ring) = (passed(3), passed(4), passed(5));
        wait.read_exact(&mut [0]).unwrap();
        let mut text = [0; 4];
        memory.read_exact_at(&mut text, 8).unwrap();
        memory.write_all_at(&text.to_ascii_uppercase(), 8).unwrap();
        memory.set_len(0).unwrap_err();
        ring.write_all(&[1]).unwrap();
    });
    let (yard, memory) = (Yard::new(), SharedMemory::new(4096).unwrap());
    let (doorbell, ends) = Doorbell::new().unwrap();
    let mut launch = yard.launch();
    launch.descriptors = vec![(3, memory.descriptor().unwrap()), (4, ends.wait), (5, ends.ring)];
    let child = spawn(&yard.policy, launch).unwrap();

    assert_eq!(doorbell.wait(Duration::from_millis(1)), Wake::TimedOut);
    memory.write(8, b"ping");
    doorbell.ring();
    assert_eq!(doorbell.wait(PATIENCE), Wake::Rung);
    let mut text = [0; 4];
    memory.read(8, &mut text);
    assert_eq!(&text, b"PING");
    assert_eq!(doorbell.wait(PATIENCE), Wake::Closed);
    assert!(child.wait_timeout(PATIENCE).unwrap().success());
}

#[test]
fn the_handler_runs_before_the_denied_call_returns() {
    subject(|_| {
        let memory = passed(3);
        for attempt in 1..=20_u64 {
            fs::read(CANARY).unwrap_err();
            let mut count = [0; 8];
            memory.read_exact_at(&mut count, 0).unwrap();
            assert_eq!(u64::from_ne_bytes(count), attempt);
        }
    });
    let (yard, memory) = (Yard::new(), Arc::new(SharedMemory::new(8).unwrap()));
    let mut launch = yard.launch();
    launch.descriptors = vec![(3, memory.descriptor().unwrap())];
    launch.on_denial = Some(Box::new(move |_| {
        memory.word(0).fetch_add(1, Ordering::SeqCst);
    }));
    let finished = run(&yard.policy, launch, PATIENCE).unwrap();
    assert!(finished.exit.success(), "{finished:?}");
    assert_eq!(finished.denials.len(), 20);
}

#[test]
#[should_panic(expected = "outside the shared memory")]
fn shared_memory_checks_its_bounds() {
    SharedMemory::new(8).unwrap().write(4, &[0; 5]);
}
