//! Text for the user's terminal.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::Write;

/// Prints `copresent: ` and the message to standard error in one write, so that the lines of
/// threads and ranks do not mix.
pub fn say(message: impl Display) {
    say_as("copresent", message);
}

/// Like [`say`], with another name before the colon.
pub fn say_as(speaker: &str, message: impl Display) {
    // There is nowhere left to report a failure.
    let _ = std::io::stderr().write_all(format!("{speaker}: {message}\n").as_bytes());
}

/// A user's text as one line that a terminal only displays. Whatever else it holds is written as
/// an escape, such as `\n` or `\u{1b}`.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(steers_the_terminal) {
        return text.into();
    }
    let mut line = String::new();
    for character in text.chars() {
        if steers_the_terminal(character) {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line.into()
}

/// Control characters, Unicode's line separators, and its overrides of the direction of writing.
fn steers_the_terminal(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_steers_a_terminal_is_escaped() {
        for (text, expected) in [
            ("grid%ρ(1:n) \"a\\b\"", "grid%ρ(1:n) \"a\\b\""),
            ("a\r\nb\t", r"a\r\nb\t"),
            ("\x1b[2J\x7f\u{9b}", r"\u{1b}[2J\u{7f}\u{9b}"),
            ("a\u{2028}\u{202e}", r"a\u{2028}\u{202e}"),
        ] {
            assert_eq!(printable(text), expected);
        }
    }
}
