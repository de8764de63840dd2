fn main() -> std::process::ExitCode {
    kyarn::command::main()
}
