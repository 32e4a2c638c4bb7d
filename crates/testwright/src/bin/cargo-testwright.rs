//! The same command under the name by which cargo finds `cargo testwright`.

fn main() -> std::process::ExitCode {
    testwright::main()
}
