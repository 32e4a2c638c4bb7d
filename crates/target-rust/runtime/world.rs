//! What a program has around it until it ends, where its test has a thread or a process of its own.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::{c_char, CStr, CString};
use std::os::unix::ffi::OsStrExt;
use std::rc::Rc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

struct World {
    /// Once these are given, the test is sure to have no others.
    variables: Option<Vec<(CString, CString)>>,
    /// The working folder that goes with them.
    folder: Option<CString>,
    has_runtime: bool,
}

thread_local! {
    static KEPT: RefCell<Option<Rc<dyn Any>>> = const { RefCell::new(None) };
}

static WORLD: Mutex<World> =
    Mutex::new(World { variables: None, folder: None, has_runtime: false });

/// Spares the programs that have no world the lock at their end.
static IS_USED: AtomicBool = AtomicBool::new(false);

/// The harness's side of the support of that name.
pub fn has_variables(given: &[(&str, Option<&str>)]) -> bool {
    let folder = std::env::temp_dir().join(format!("test-{}-variables", std::process::id()));
    let _ = std::fs::create_dir(&folder);
    let _ = std::fs::write(folder.join(".env"), "");
    // A test could set no value with a zero byte, and verification drops it.
    let entry = |(name, value): &(&str, Option<&str>)| {
        CString::new(*name).ok().zip(CString::new((*value)?).ok())
    };
    let (variables, folder) =
        (given.iter().filter_map(entry).collect(), CString::new(folder.as_os_str().as_bytes()));
    IS_USED.store(true, Relaxed);
    let mut world = world();
    (world.variables, world.folder) = (Some(variables), folder.ok());
    true
}

/// Gives the program's one async runtime.
pub fn kept<T: Any>(make: impl FnOnce() -> T) -> Rc<T> {
    let known = KEPT.with_borrow(Clone::clone).and_then(|kept| kept.downcast().ok());
    let value = known.unwrap_or_else(|| Rc::new(crate::surroundings::unnoted(make)));
    IS_USED.store(true, Relaxed);
    KEPT.set(Some(value.clone()));
    world().has_runtime = true;
    value
}

/// `None` unless variables were given. The pointer is null for one that is not set.
pub fn variable(name: &CStr) -> Option<*const c_char> {
    let world = world();
    let found = world.variables.as_ref()?.iter().find(|(known, _)| **known == *name);
    Some(found.map_or(std::ptr::null(), |(_, value)| value.as_ptr()))
}

pub fn has_runtime() -> bool {
    world().has_runtime
}

pub fn folder() -> Option<CString> {
    world().folder.clone()
}

pub fn end() {
    if !IS_USED.load(Relaxed) {
        return;
    }
    // What it drops may ask for a variable.
    drop(KEPT.take());
    *world() = World { variables: None, folder: None, has_runtime: false };
    IS_USED.store(false, Relaxed);
}

fn world() -> MutexGuard<'static, World> {
    WORLD.lock().unwrap_or_else(PoisonError::into_inner)
}
