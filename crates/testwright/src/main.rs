//! The `testwright` command.

fn main() -> std::process::ExitCode {
    testwright::main()
}
