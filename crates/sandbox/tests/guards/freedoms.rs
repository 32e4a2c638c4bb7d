//! What a child may do where its policy says so, and what stays denied even then.

use std::io::{ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixDatagram, UnixListener, UnixStream};
use std::process::Command;
use std::{env, fs};

use testwright_sandbox::{Effect, run};

use crate::yard::{PATIENCE, Yard, role, subject};

fn can_make_a_network() -> bool {
    let works = Command::new("unshare").args(["-rn", "true"]).status().is_ok_and(|it| it.success());
    if !works {
        eprintln!("test skipped: this system makes no network namespace");
    }
    works
}

#[test]
fn loopback_serves_on_ports_that_the_system_chooses() {
    subject(|_| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        TcpStream::connect(listener.local_addr().unwrap()).unwrap().write_all(b"ping").unwrap();
        let mut text = String::new();
        listener.accept().unwrap().0.read_to_string(&mut text).unwrap();
        assert_eq!(text, "ping");

        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.send_to(b"ping", socket.local_addr().unwrap()).unwrap();
        assert_eq!(socket.recv(&mut [0; 8]).unwrap(), 4);
    });
    let mut yard = Yard::new();
    yard.policy.freedoms.loopback = true;
    if can_make_a_network() {
        assert_eq!(yard.denied(), []);
    }
}

#[test]
fn loopback_reaches_no_port_of_the_machine_and_takes_no_fixed_one() {
    subject(|addresses| {
        let (tcp, udp) = addresses.split_once(' ').unwrap();
        TcpStream::connect(tcp).unwrap_err();
        TcpListener::bind(tcp).unwrap_err();
        UdpSocket::bind("127.0.0.1:0").and_then(|it| it.send_to(b"ping", udp)).unwrap_err();
        UnixStream::connect("../scratch/own/socket").unwrap_err();
        TcpListener::bind("0.0.0.0:0").unwrap_err();
    });
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0"), UdpSocket::bind("127.0.0.1:0"));
    let (tcp, udp) = (tcp.unwrap(), udp.unwrap());
    let addresses = format!("{} {}", tcp.local_addr().unwrap(), udp.local_addr().unwrap());
    let mut yard = Yard::with_argument(addresses);
    yard.policy.freedoms.loopback = true;
    assert_eq!(yard.denied(), [Effect::Network; 5]);
    tcp.set_nonblocking(true).and(udp.set_nonblocking(true)).unwrap();
    assert_eq!(tcp.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(udp.recv(&mut [0; 8]).unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_unix_socket_is_bound_only_in_a_folder_of_its_own_and_reaches_no_other() {
    subject(|_| {
        UnixListener::bind("../scratch/own/socket").unwrap();
        UnixListener::bind("../outside/other").unwrap_err();
        UnixStream::connect("../outside/stream").unwrap_err();
        UnixDatagram::unbound().unwrap().send_to(b"ping", "../outside/datagram").unwrap_err();
    });
    let mut yard = Yard::new();
    yard.policy.freedoms.loopback = true;
    let listener = UnixListener::bind(yard.path("outside/stream")).unwrap();
    let datagram = UnixDatagram::bind(yard.path("outside/datagram")).unwrap();
    if can_make_a_network() {
        assert_eq!(yard.denied(), [Effect::Write, Effect::Network, Effect::Network]);
    }
    listener.set_nonblocking(true).and(datagram.set_nonblocking(true)).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(datagram.recv(&mut [0; 8]).unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_started_program_is_confined_too_and_no_other_starts() {
    role("program", |_| {
        fs::write("made", "text").unwrap();
        fs::write("../../outside/canary", "dead").unwrap_err();
    });
    subject(|_| {
        let mut program = Command::new(env::current_exe().unwrap());
        program.args(env::args().skip(1)).env("SANDBOX_TEST_ROLE", "program");
        assert!(program.current_dir("../scratch/own").status().unwrap().success());
        Command::new("/bin/sh").status().unwrap_err();
        env::set_current_dir("../scratch/own").unwrap_err();
    });
    let mut yard = Yard::new();
    yard.policy.freedoms.programs = vec![env::current_exe().unwrap()];
    assert_eq!(yard.denied(), [Effect::Write, Effect::Process, Effect::System]);
    assert_eq!((yard.canary(), yard.path("scratch/own/made").exists()), ("alive".into(), true));
}

#[test]
fn a_whole_program_may_search_upwards_but_not_look_at_a_fixed_path() {
    subject(|_| {
        for folder in env::current_dir().unwrap().ancestors().take(3) {
            assert_eq!(fs::read(folder.join(".apprc")).unwrap_err().kind(), ErrorKind::NotFound);
        }
        fs::metadata("../../shop-cache").unwrap_err();
    });
    let mut yard = Yard::new();
    yard.policy.freedoms.is_whole_program = true;
    let mut launch = yard.launch();
    launch.cwd = yard.path("scratch/own");
    let finished = run(&yard.policy, launch, PATIENCE).unwrap();
    assert!(finished.exit.success(), "{finished:?}");
    assert_eq!(finished.missed[0], yard.path("scratch/own/.apprc"));
    assert!(finished.missed.contains(&yard.path(".apprc")), "{finished:?}");
    let denied = Vec::from_iter(finished.denials.iter().map(|it| it.detail.clone()));
    assert_eq!(denied, [yard.path("shop-cache").display().to_string()]);
}

#[test]
fn a_script_of_its_own_is_confined_too_and_the_shell_starts_no_other_way() {
    subject(|_| {
        assert!(!Command::new("../scratch/own/script").status().unwrap().success());
        Command::new("/bin/sh").status().unwrap_err();
    });
    let mut yard = Yard::new();
    let script = yard.path("scratch/own/script");
    fs::write(&script, "#!/bin/sh\necho text >\"$0.made\"\necho dead >../outside/canary\n")
        .unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
    yard.policy.freedoms.scripts = true;
    assert_eq!(yard.denied(), [Effect::Write, Effect::Process]);
    assert_eq!((yard.canary(), script.with_extension("made").exists()), ("alive".into(), true));
}
