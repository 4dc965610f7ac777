//! The `copresent` command.

mod device;
mod diff;
mod doctor;
mod flags;
mod inspect;
mod install;
mod merge;
mod run;
mod toolchain;
mod wrapper;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::Parser;
use copresent_setup::{printable, say};

/// What a shell shows for a command that SIGPIPE has ended.
const READER_HAS_GONE: u8 = 141;

/// One device present table for OpenACC and OpenMP code from different compilers
#[derive(Parser)]
#[command(name = "copresent", version)]
enum Command {
    /// Run a program with one present table for all its runtimes
    Run(Box<run::Arguments>),
    /// Describe this machine, or find the faults in how a program was linked
    Doctor(doctor::Arguments),
    /// Merge the reports, or the traces, of several ranks into one file
    Merge(merge::Arguments),
    /// Say which kernel got slower between two reports, and which array began to move
    Diff(diff::Arguments),
    /// Compile and link as gfortran does, with flang for files that have OpenMP target directives
    Fc,
    /// The same for gcc and clang; with --whole-program, main itself runs on the device
    Cc,
    /// The same for g++ and clang
    #[command(name = "c++")]
    Cxx,
    /// Print the compile and link flags for build rules of your own
    Flags(flags::Arguments),
}

fn main() -> ExitCode {
    if let Some((language, words)) = wrapper::called() {
        return exit_code(wrapper::run(language, words), wrapper::FAILED);
    }
    let (result, failure) = match Command::parse() {
        Command::Run(arguments) => (run::run(*arguments), run::SETUP_FAILED),
        Command::Doctor(arguments) => (doctor::run(arguments), doctor::CANNOT_EXAMINE),
        Command::Merge(arguments) => (merge::run(arguments), merge::FAILED),
        Command::Diff(arguments) => (diff::run(arguments), diff::FAILED),
        Command::Flags(arguments) => (flags::run(arguments), flags::FAILED),
        Command::Fc | Command::Cc | Command::Cxx => {
            let error = anyhow::anyhow!("the wrapper's name must be the first argument");
            (Err(error), wrapper::FAILED)
        }
    };
    exit_code(result, failure)
}

fn exit_code(result: anyhow::Result<ExitCode>, failure: u8) -> ExitCode {
    result.unwrap_or_else(|error| {
        let cause = error.root_cause().downcast_ref::<io::Error>();
        if cause.is_some_and(|cause| cause.kind() == ErrorKind::BrokenPipe) {
            return ExitCode::from(READER_HAS_GONE);
        }
        say(printable(&format!("error: {error:#}")));
        ExitCode::from(failure)
    })
}
