//! Writes to the terminal. Whatever is drawn here is escaped.

use std::fmt::Write as _;
use std::io::{self, Write as _};

use anyhow::Result;
use serde::Serialize;

use crate::escape::{escaped, is_hidden, one_line, printable};
use crate::view::sheet::{Block, Fields, Table};

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Yaml,
}

#[derive(clap::Args)]
pub struct Output {
    /// The form of the output
    #[arg(
        short = 'o',
        long = "output",
        value_enum,
        default_value_t,
        value_name = "FORMAT"
    )]
    pub format: Format,
}

impl Format {
    pub fn show(self, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        print(&match self {
            Format::Text => text(),
            Format::Json => json(value)?,
            Format::Yaml => yaml(value)?,
        })
    }
}

/// A document with a character that must be escaped is written in YAML's JSON form, which has a place for escapes
/// in every string.
fn yaml(value: &impl Serialize) -> Result<String> {
    let text = serde_saphyr::to_string(&serde_json::to_value(value)?)?;
    if !text.contains(is_hidden) {
        return Ok(text);
    }
    json(value)
}

fn json(value: &impl Serialize) -> Result<String> {
    Ok(escaped(&serde_json::to_string_pretty(value)?, |c| {
        format!("\\u{:04x}", u32::from(c))
    }) + "\n")
}

/// Unlike `print!`, it fails with an error when the reader has gone.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    Ok(stdout.flush()?)
}

/// A remark that is not part of the output.
pub fn remark(text: &str) {
    let _ = writeln!(io::stderr(), "{}", one_line(text));
}

/// Empty cells get a dash, so that `awk` counts columns as people do.
pub fn table(table: &Table) -> String {
    let mut drawn = comfy_table::Table::new();
    drawn.load_style(comfy_table::presets::NOTHING);
    drawn.set_header(
        table
            .headers
            .iter()
            .map(|header| one_line(header).to_uppercase()),
    );
    for row in &table.rows {
        drawn.add_row(row.iter().map(|cell| {
            if cell.text.is_empty() {
                "-".into()
            } else {
                one_line(&cell.text)
            }
        }));
    }
    for column in drawn.column_iter_mut() {
        column.set_padding((0, 2));
    }
    drawn.trim_fmt() + "\n"
}

/// YARN's form: a title, and then a tab before each `Label : value`.
pub fn fields(title: &str, fields: &Fields) -> String {
    let mut text = format!("{title} :\n");
    for (label, cell) in fields.iter().filter(|(_, cell)| !cell.text.is_empty()) {
        let _ = writeln!(text, "\t{label} : {}", one_line(&cell.text));
    }
    text
}

pub fn blocks(blocks: &[Block]) -> String {
    let indented = |text: &str, margin: &str| {
        text.lines()
            .map(|line| format!("{margin}{line}\n"))
            .collect::<String>()
    };
    let mut text = String::new();
    let mut follows_table = false;
    for block in blocks {
        text += &match block {
            Block::Heading(heading) => format!("\n{}\n", one_line(heading)),
            Block::Text(sentences) => indented(&printable(sentences), "  "),
            Block::Table(rows) => format!(
                "{}{}",
                if follows_table { "\n" } else { "" },
                indented(&table(rows), "  ")
            ),
            Block::Log(lines) => indented(&printable(&lines.join("\n")), "  | "),
        };
        follows_table = matches!(block, Block::Table(_));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOSTILE: &str = "a\u{1b}[2J\r\u{9b}\u{7f}\u{202e}é";

    #[test]
    fn json_and_yaml_hold_no_control_character_and_lose_none() {
        for original in [HOSTILE, "\u{202e}", "two\nlines\u{9b}\n", "a: b"] {
            let value = serde_json::json!({"text": original});
            for text in [json(&value).unwrap(), yaml(&value).unwrap()] {
                assert!(!text.contains(is_hidden), "{text:?}");
                assert_eq!(
                    serde_saphyr::from_str::<serde_json::Value>(&text).unwrap(),
                    value
                );
            }
        }
    }
}
