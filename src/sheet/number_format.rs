//! What a cell shows of its number.

/// Whether a format code shows every number as it is.
pub fn is_plain(code: &str) -> bool {
    code.is_empty() || code == "@" || code.eq_ignore_ascii_case("general")
}

pub fn shows_whole_date(code: &str) -> bool {
    code.contains(['y', 'Y']) && code.contains(['d', 'D'])
}

/// `007` for 7 in the format `000`. Returns `None` where the cell may mean its value or what it shows, as with
/// `50%`, `1,000` or a number that is shown rounded.
pub fn as_shown(number: f64, code: &str) -> Option<String> {
    // These only leave room beside the number.
    let code = code.trim_end_matches("_)").trim_end_matches("_ ");
    let code = if number.abs() < 1000.0 {
        code.trim_start_matches(['#', ','])
    } else {
        code.trim_start_matches('#')
    };
    let (whole, fraction) = code.split_once('.').unwrap_or((code, ""));
    if whole.is_empty() || whole.chars().chain(fraction.chars()).any(|c| c != '0') || code.len() > 100 {
        return None;
    }
    let (width, decimals, sign) = (code.len(), fraction.len(), if number < 0.0 { "-" } else { "" });
    let shown = format!("{sign}{:0width$.decimals$}", number.abs());
    (shown.parse() == Ok(number)).then_some(shown)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_must_show_its_year_and_its_day() {
        assert!(shows_whole_date("dd/mm/yyyy"));
        assert!(!["d-mmm", "mmm-yy", "yyyy"].into_iter().any(shows_whole_date));
    }

    #[test]
    fn zeros_are_kept_and_what_could_mean_two_things_is_not_read() {
        for (number, code, expected) in [
            (7.0, "000", Some("007")),
            (7.0, "000_)", Some("007")),
            (-7.0, "00", Some("-07")),
            (1234.0, "000", Some("1234")),
            (1.1, "0.00", Some("1.10")),
            (12.0, "#,##0", Some("12")),
            (1200.0, "#,##0", None),
            (1.234, "0.00", None),
            (0.5, "0%", None),
        ] {
            assert_eq!(as_shown(number, code).as_deref(), expected, "{number} as {code}");
        }
    }
}
