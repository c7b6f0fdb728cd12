//! One claim as a line of text: the value of a `set`, or a cell of a spreadsheet.

use serde_json::Value;

use crate::core::base::name::{Name, Text};
use crate::core::base::subject::Subject;
use crate::core::base::time::parse_date;
use crate::core::base::words::{joined, shortened};
use crate::core::schema::attribute::Attribute;
use crate::core::schema::dataset::Claims;
use crate::yaml::read::load;
use crate::yaml::read::values::{FromScalar, Reason, Scalar};
use crate::yaml::syntax::emit::{Context, inline};

/// Reads yes and no as people tick them in a sheet.
pub fn read_flag(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "x" | "y" | "1" => Ok(true),
        "n" | "0" => Ok(false),
        _ => bool::read(text).map_err(|_| format!("`{}` is neither yes nor no", shortened(text, 60))),
    }
}

/// Items with commas or line breaks between them, or in YAML's `[…]` form.
fn read_list(text: &str) -> Result<Vec<Text>, String> {
    if text.starts_with('[') {
        let items = load::<Vec<Scalar<Text>>>("", text).map_err(|_| {
            format!("`{}` is not a list; write `a, b`, or `[\"a, b\", \"c\"]`", shortened(text, 60))
        })?;
        return Ok(items.into_iter().map(|item| item.0).collect());
    }
    if text.contains([';', '"']) {
        return Err(format!(
            "`{}` can be read in more than one way; write `a, b`, or `[\"a; b\", \"c\"]`",
            shortened(text, 60)
        ));
    }
    Ok(text.split([',', '\n']).map(str::trim).filter(|item| !item.is_empty()).map(Text::from).collect())
}

/// Gives `claims` the value that `text` spells. `text` is trimmed, and not empty.
pub fn read_claim(claims: &mut Claims, attribute: Attribute, text: &str) -> Result<(), String> {
    match attribute {
        Attribute::Definition => claims.definition = Some(text.into()),
        Attribute::Owner => claims.owner = Some(text.into()),
        Attribute::Sensitivity => claims.sensitivity = Some(text.into()),
        Attribute::Tags => claims.tags = read_list(text)?,
        Attribute::PrimaryKey => {
            claims.primary_key = read_list(text)?.iter().map(|it| Name::new(it)).collect()
        }
        Attribute::Required => claims.required = Some(read_flag(text)?),
        Attribute::AllowedValues => claims.allowed_values = Some(read_list(text)?),
        Attribute::References => claims.references = Some(Subject::read(text)?),
        Attribute::DerivedFrom => {
            claims.derived_from =
                read_list(text)?.iter().map(|it| Subject::read(it)).collect::<Result<_, _>>()?
        }
        Attribute::Formerly => claims.formerly = read_list(text)?,
        Attribute::Planned => claims.planned = Some(parse_date(text)?),
        Attribute::Deprecated => claims.deprecated = Some(Reason::read(text)?.0),
        Attribute::Unconfirmed => claims.unconfirmed = Some(Reason::read(text)?.0),
        _ => return Err("it can only be written in the type's file".to_owned()),
    }
    Ok(())
}

/// The text that `read_claim` reads as this value. It is empty for null.
pub fn claim_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Bool(flag) => if *flag { "yes" } else { "no" }.to_owned(),
        Value::String(text) => text.trim().to_owned(),
        Value::Array(items) if !items.is_empty() && items.iter().all(can_stand_bare) => {
            joined(items.iter().filter_map(Value::as_str))
        }
        _ => inline(value, Context::Flow),
    }
}

/// As in `A = active, B = blocked` and `DHL / UPS`, which people write for other lists than commas would make of them.
pub fn may_be_code_list(text: &str) -> bool {
    !text.starts_with('[') && [" = ", " / ", " | "].iter().any(|mark| text.contains(mark))
}

fn can_stand_bare(item: &Value) -> bool {
    item.as_str().is_some_and(|text| {
        !text.is_empty()
            && text.trim() == text
            && !may_be_code_list(text)
            && !text.contains(|c: char| c.is_control() || ",;[\"".contains(c))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_list_is_read_in_either_form() {
        assert_eq!(read_list("a, b ,\nc,").unwrap(), ["a", "b", "c"]);
        assert_eq!(read_list("[007, no, \"a, b\", '']").unwrap(), ["007", "no", "a, b", ""]);
        assert!(read_list("[a, b").unwrap_err().contains("is not a list"));
    }

    #[test]
    fn brackets_are_written_only_where_commas_would_not_do() {
        assert_eq!(claim_text(&json!(["007", "it's"])), "007, it's");
        assert_eq!(claim_text(&json!(["a, b", " c"])), r#"["a, b", " c"]"#);
    }
}
