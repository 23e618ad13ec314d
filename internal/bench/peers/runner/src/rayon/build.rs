//! Passes the versions of Rayon and of the compiler to the runner, which reports them.
use std::{env, fs, process::Command};

fn main() {
    let lock = fs::read_to_string("Cargo.lock").unwrap();
    let entry = lock.split("name = \"rayon\"\n").nth(1).unwrap();
    let rayon = entry.split('"').nth(1).unwrap();
    let rustc = Command::new(env::var("RUSTC").unwrap()).arg("--version").output().unwrap();
    let rustc = String::from_utf8(rustc.stdout).unwrap();
    let rustc = rustc.split_whitespace().nth(1).unwrap();
    println!("cargo:rustc-env=VERSIONS={rayon} (rustc {rustc})");
}
