//! Turns a command line as `yarn` and `kubectl` take it into one that clap does.

use std::ffi::OsString;
use std::path::Path;

use clap::{Arg, Command};

const LIKE_YARN: &str = "--like-yarn";

/// Flags that may come before the command, and that take a value.
const LEADING_WITH_VALUE: [&str; 6] = [
    "-n",
    "--namespace",
    "-o",
    "--output",
    "--context",
    "--kubeconfig",
];

/// Gives `-appStates` its second dash, and moves flags such as `-n etl` from before the command to after it.
pub fn with_long_flags(root: &Command, args: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut args: Vec<_> = args.collect();
    let found =
        command_position(&args).and_then(|at| Some((at, root.find_subcommand(args.get(at)?)?)));
    if let Some(leading) = found.and_then(|(at, _)| args.get_mut(1..=at)) {
        leading.rotate_right(1);
    }
    let command = found.map_or(root, |(_, command)| command);
    for arg in args.iter_mut().skip(1).take_while(|arg| *arg != "--") {
        if let Some(text) = arg
            .to_str()
            .filter(|text| is_single_dash_word(text, command))
        {
            *arg = format!("-{text}").into();
        }
    }
    let is_yarn = args
        .first()
        .is_some_and(|it| Path::new(it).ends_with("yarn"));
    let has_style = command.get_arguments().any(|it| it.get_id() == "like_yarn");
    if is_yarn && has_style && !args.iter().any(|it| it == LIKE_YARN) {
        args.insert(2, LIKE_YARN.into());
    }
    args
}

fn command_position(args: &[OsString]) -> Option<usize> {
    let mut at = 1;
    loop {
        match args.get(at)?.to_str()? {
            flag if LEADING_WITH_VALUE.contains(&flag) => at += 2,
            flag if flag.starts_with('-') => at += 1,
            _ => return Some(at),
        }
    }
}

/// `-ojson` and `-netl` are short flags with their values. A misspelt word is rewritten too, so that clap can
/// suggest the right one.
fn is_single_dash_word(text: &str, command: &Command) -> bool {
    let Some(word) = text
        .strip_prefix('-')
        .and_then(|flag| flag.split('=').next())
    else {
        return false;
    };
    let Some(first) = word
        .chars()
        .next()
        .filter(|first| first.is_ascii_alphabetic() && word.len() > 1)
    else {
        return false;
    };
    let is_named = |arg: &Arg| {
        arg.get_long() == Some(word) || arg.get_all_aliases().unwrap_or_default().contains(&word)
    };
    command.get_arguments().any(is_named)
        || command
            .get_arguments()
            .all(|arg| arg.get_short() != Some(first))
}

#[cfg(test)]
mod tests {
    use clap::Subcommand;

    use super::*;

    fn rewritten(line: &str) -> String {
        let root = crate::cli::Command::augment_subcommands(Command::new("kyarn"));
        let args = with_long_flags(&root, line.split(' ').map(OsString::from));
        args.join(" ".as_ref()).into_string().unwrap()
    }

    #[test]
    fn words_get_a_second_dash_and_nothing_else_does() {
        assert_eq!(
            rewritten("kyarn app -list -appStates ALL -ojson"),
            "kyarn app --list --appStates ALL -ojson"
        );
        assert_eq!(
            rewritten("kyarn logs -applicationId a -am -1 -netl"),
            "kyarn logs --applicationId a --am -1 -netl"
        );
        assert_eq!(
            rewritten("kyarn submit -image i -- ls -list"),
            "kyarn submit --image i -- ls -list"
        );
        assert_eq!(rewritten("kyarn -help"), "kyarn --help");
    }

    #[test]
    fn flags_may_come_before_the_command() {
        assert_eq!(
            rewritten("kyarn -n queue -A app -list"),
            "kyarn app -n queue -A --list"
        );
    }
}
