//! Generates the runtime's copy of the protocol.

use std::path::Path;

use testwright_host::protocol::{Constant, GROUPS};

use super::conformance::assert_current;

const HEADER: &str = "\
package testwright.runtime;

/** Generated from the host's protocol.rs by src/harness/tests/protocol.rs. */
final class Protocol {
";

#[test]
fn the_runtimes_copy_is_current() {
    let mut text = HEADER.to_owned();
    for group in GROUPS {
        for Constant { name, value, .. } in group.constants {
            let (group, value) = (group.name.to_uppercase(), *value as i32);
            text += &format!("  static final int {group}_{name} = {value};\n");
        }
        text += "\n";
    }
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("java/testwright/runtime/Protocol.java");
    assert_current(&file, &(text + "  private Protocol() {}\n}\n"));
}
