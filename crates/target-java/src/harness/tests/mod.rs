//! The conformance suite, on a small class and the real toolchain.

#[path = "../../../../host/conformance/mod.rs"]
mod conformance;
mod protocol;

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::mpsc::{self, Sender};
use std::thread;

use testwright_model::{Api, Harness, Span};
use testwright_sandbox::Confinement;
use testwright_seam::Project;
use testwright_target_common::files;

use crate::jdk::on_path;
use crate::{JavaProject, Selection};
use conformance::Specimen;

const FILE: &str = "src/main/java/shop/Shop.java";

struct Built {
    folder: PathBuf,
    api: Api,
    regions: Vec<Span>,
    /// A subject cannot leave its thread, which starts a harness for whoever asks here.
    orders: Sender<Sender<Box<dyn Harness>>>,
}

static BUILT: LazyLock<Built> = LazyLock::new(|| {
    let (done, built) = mpsc::channel();
    thread::spawn(move || {
        let folder = env::current_exe().unwrap().with_file_name("java-specimen");
        let pom = include_str!("../../../../../examples/parcels/pom.xml");
        files::write(&folder.join("pom.xml"), pom).unwrap();
        files::write(&folder.join(FILE), include_str!("Shop.java.in")).unwrap();
        let selection = Selection {
            classes: Vec::new(),
            path: folder.clone(),
            modules: Vec::new(),
            workspace: false,
            profiles: Vec::new(),
            offline: false,
            confinement: Confinement::Confined,
            jobs: 1,
        };
        let project = JavaProject::open(&selection).unwrap();
        let mut subject = project.build(0).unwrap()[0].read(false).unwrap();
        let image = subject.instrument().unwrap();
        let regions = image.regions().to_vec();
        let (orders, incoming) = mpsc::channel();
        done.send(Built { folder, api: subject.api().clone(), regions, orders }).unwrap();
        incoming.iter().for_each(|reply| reply.send(image.start().unwrap()).unwrap());
    });
    built.recv().unwrap()
});

fn specimen() -> Option<Specimen> {
    if on_path("javac").and(on_path("mvn")).is_none() {
        // This goes past the test runner's capture. `.ci/run` fails on it.
        io::stderr().write_all(b"test skipped: a JDK or Maven is not installed\n").unwrap();
        return None;
    }
    let start = || {
        let (reply, harness) = mpsc::channel();
        BUILT.orders.send(reply).unwrap();
        harness.recv().unwrap()
    };
    Some(Specimen {
        folder: BUILT.folder.clone(),
        file: FILE,
        api: BUILT.api.clone(),
        regions: BUILT.regions.clone(),
        start: Box::new(start),
        throws: true,
    })
}
