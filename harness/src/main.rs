fn main() -> std::process::ExitCode {
    unkind::cli::main()
}
