//! `unkind completions`

use clap::CommandFactory;

use super::{Cli, Exit, Stop, output};

/// Print completions for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(unkind completions bash)")]
pub struct Args {
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

pub fn run(args: &Args) -> Result<Exit, Stop> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "unkind", &mut script);
    output::out(String::from_utf8_lossy(&script));
    Ok(Exit::Ok)
}
