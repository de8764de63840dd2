//! Keeps users' text from driving a terminal.

/// Control characters, and the marks that turn the direction of text.
pub fn is_hidden(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn escaped(text: &str, escape: impl Fn(char) -> String) -> String {
    let mut result = String::with_capacity(text.len());
    for c in text.chars() {
        if is_hidden(c) {
            result.push_str(&escape(c))
        } else {
            result.push(c)
        }
    }
    result
}

pub fn printable(text: &str) -> String {
    escaped(text, |c| c.escape_default().to_string())
}

/// For where a line break or a tab could pass for another row or column.
pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n").replace('\t', "\\t")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelt_out() {
        assert_eq!(
            printable("a\u{1b}[2J\r\u{9b}\u{7f}\u{202e}é"),
            r"a\u{1b}[2J\r\u{9b}\u{7f}\u{202e}é"
        );
        assert_eq!(one_line("a\nb\tc"), r"a\nb\tc");
    }
}
