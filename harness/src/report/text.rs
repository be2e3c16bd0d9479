//! Cleaning users' text, for every output: what steps print and what suites name can hold any character.

use unkind_core::evidence::without_url_passwords;

/// Without terminal escapes or the passwords of URLs, and with U+FFFD for what a terminal would obey or XML forbids. Tabs and lines stay.
pub fn plain(text: &str) -> String {
    printable(&without_url_passwords(&console::strip_ansi_codes(text)))
}

/// [`plain`], but one character for another: of a terminal escape, only the first is replaced.
pub fn printable(text: &str) -> String {
    let visible = |character| match character {
        '\n' | '\t' => character,
        '\r' | '\u{2028}' | '\u{2029}' => '\n',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    text.replace("\r\n", "\n").chars().map(visible).collect()
}

/// [`plain`], on one line.
pub fn line(text: &str) -> String {
    plain(text).replace(['\n', '\t'], " ")
}

/// At most `bytes` from the start, with an ellipsis after them if there was more.
pub fn start(text: &str, bytes: usize) -> String {
    if text.len() <= bytes { text.into() } else { format!("{}…", &text[..text.floor_char_boundary(bytes)]) }
}

/// At most `bytes` from the end, with an ellipsis before them if there was more.
pub fn end(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        text.into()
    } else {
        format!("…{}", &text[text.ceil_char_boundary(text.len() - bytes)..])
    }
}

/// `1 attempt`, `3 attempts`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `seed 7`, `seeds 7, 8`. Of very many, the first.
pub fn seeds(seeds: &[u64]) -> String {
    const SHOWN: usize = 12;
    let shown: Vec<_> = seeds.iter().take(SHOWN).map(u64::to_string).collect();
    let more = if seeds.len() > SHOWN { format!(" and {} more", seeds.len() - SHOWN) } else { String::new() };
    format!("{} {}{more}", if seeds.len() == 1 { "seed" } else { "seeds" }, shown.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_go_and_control_characters_become_visible() {
        assert_eq!(plain("\x1b[31mred\x1b[0m\tx\r\ny\rz\0\u{ffff}\u{202e}"), "red\tx\ny\nz���");
        assert_eq!(line("a\nb\tc"), "a b c");
    }

    #[test]
    fn cutting_never_splits_a_character() {
        assert_eq!((start("ééé", 3).as_str(), end("ééé", 3).as_str()), ("é…", "…é"));
    }
}
