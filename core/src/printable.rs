//! Users' text on a terminal.

/// Escapes control characters. A name may hold anything, and must neither break the line nor drive the terminal.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|letter| {
            if letter.is_control() {
                letter.escape_default().collect()
            } else {
                letter.to_string()
            }
        })
        .collect()
}
