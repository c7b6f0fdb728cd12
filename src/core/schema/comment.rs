//! A definition as a comment or a description in Glue.

const COMMENT_BYTES: usize = 255;
const DESCRIPTION_BYTES: usize = 2048;
const CUT: &str = "...";

/// On one line, and cut to Glue's limit for a column or else for a table.
pub fn as_comment(definition: &str, is_of_column: bool) -> String {
    let words = definition
        .split(|c: char| c.is_whitespace() || c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'));
    let text = itertools::join(words.filter(|word| !word.is_empty()), " ");
    let most = if is_of_column { COMMENT_BYTES } else { DESCRIPTION_BYTES };
    if text.len() <= most {
        return text;
    }
    format!("{}{CUT}", text[..text.floor_char_boundary(most - CUT.len())].trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_is_one_line_and_is_cut_by_bytes_between_characters() {
        assert_eq!(as_comment(" Two\n  lines\t\u{7}here\n", true), "Two lines here");
        assert_eq!(as_comment(&"x".repeat(255), true).len(), 255);
        assert_eq!(as_comment(&"語".repeat(100), true), "語".repeat(84) + "...");
        assert_eq!(as_comment(&"語".repeat(100), false), "語".repeat(100));
    }
}
