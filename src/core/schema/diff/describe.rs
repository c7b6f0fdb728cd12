//! A change in words, for people.

use std::collections::HashSet;

use super::change::Change;
use super::difference::Difference;
use crate::core::base::name::Text;
use crate::core::base::subject::Subject;
use crate::core::base::words::{joined, near_difference, shortened, some_of};
use crate::core::schema::attribute::{Attribute, shown_as};
use crate::core::schema::attribute_value::AttributeValue;
use crate::core::schema::dataset::sensitivity_rank;
use crate::core::schema::format::TableFormat;
use crate::core::schema::hive::HiveType;
use crate::core::schema::read_settings::describe_values;
use crate::core::schema::sql_text::{SqlEdit, sql_edits};

const LONGEST_VALUE: usize = 100;

fn brief(hive_type: &HiveType) -> String {
    Some(shortened(&hive_type.to_string(), LONGEST_VALUE))
        .filter(|text| !text.is_empty())
        .unwrap_or_else(|| "no type".into())
}

impl Change {
    /// What happened to the subject, which the sentence does not repeat. `sensitivities` are the team's
    /// levels, in rising order.
    pub fn describe(&self, sensitivities: &[Text]) -> String {
        let typed = |what: &str, hive_type: &Option<HiveType>| {
            let change = match (self.subject.column(), hive_type) {
                (None, _) => format!("table {what}"),
                (_, Some(hive_type)) => format!("{what} ({})", brief(hive_type)),
                (_, None) => what.to_owned(),
            };
            change + &self.personal_data()
        };
        match &self.what {
            Difference::Added { hive_type, inserted } if *inserted && self.subject.inner().is_empty() => {
                typed("inserted before other columns", hive_type)
            }
            Difference::Added { hive_type, .. } => typed("added", hive_type),
            Difference::Removed { hive_type } => typed("removed", hive_type),
            Difference::Renamed { to } if to.column().is_some() => format!("renamed to {}", to.field()),
            Difference::Renamed { to } => format!("renamed to {to}"),
            Difference::Retyped { before, after } => {
                format!(
                    "{} from {} to {}",
                    if before.widens_to(after) { "widened" } else { "retyped" },
                    brief(before),
                    brief(after)
                )
            }
            Difference::Reordered { after, .. } => {
                format!("the order is now {}", shortened(&joined(after), LONGEST_VALUE))
            }
            Difference::Set { attribute, before, after } => {
                describe_value(*attribute, before, after, sensitivities)
            }
            Difference::FieldId { before, after } => {
                format!(
                    "now Iceberg field {after}, was {before}: another column has this name, or the table was rebuilt"
                )
            }
            Difference::Duplicated(true) => {
                "its name now occurs twice, so Athena refuses to query the table".to_owned()
            }
            Difference::Duplicated(false) => "its name no longer occurs twice".to_owned(),
            Difference::HasMetadataLocation(true) => "it has a `metadata_location` again".to_owned(),
            Difference::HasMetadataLocation(false) => {
                "it lost its `metadata_location`, so no engine can read it".to_owned()
            }
            Difference::Unchecked(value) => format!(
                "{}: {}",
                value.label,
                describe_values(value.before.as_deref(), value.after.as_deref())
            ),
            Difference::Listed(true) => "now listed".to_owned(),
            Difference::Listed(false) => "no longer listed".to_owned(),
            Difference::CrawlerMark(true) => "a crawler marked it deprecated: its data is gone".to_owned(),
            Difference::CrawlerMark(false) => "no longer marked deprecated by a crawler".to_owned(),
            Difference::SchemaReadable(true) => "its schema can be read again".to_owned(),
            Difference::SchemaReadable(false) => "its schema can no longer be read".to_owned(),
        }
    }

    fn personal_data(&self) -> String {
        let labelled = self.sensitivity.as_ref().map(|level| format!(", with {level} data"));
        let guessed = match &*self.personal_looking {
            [] => String::new(),
            [only] if *only == self.subject => "; it looks personal, and has no sensitivity".to_owned(),
            fields => {
                let names = Vec::from_iter(fields.iter().map(Subject::field));
                format!("; personal by name, with no sensitivity: {}", some_of(&names, 5))
            }
        };
        labelled.unwrap_or_default() + &guessed
    }

    /// The two texts, where prose was reworded and a word diff helps.
    pub fn rewording(&self) -> Option<(&str, &str)> {
        match &self.what {
            Difference::Set { attribute: Attribute::Definition | Attribute::Description, before, after } => {
                before.as_text().zip(after.as_text())
            }
            _ => None,
        }
    }
}

fn items(list: &AttributeValue) -> Vec<String> {
    list.as_list().into_iter().flatten().map(|item| format!("`{}`", item.trim())).collect()
}

/// "`gained` a, b; `lost` c".
fn set_change(before: &AttributeValue, after: &AttributeValue, gained: &str, lost: &str) -> String {
    let (before, after) = (items(before), items(after));
    let only = |side: &[String], other: &[String]| {
        let other: HashSet<_> = other.iter().collect();
        joined(side.iter().filter(|item| !other.contains(item)))
    };
    let parts = [(lost, only(&before, &after)), (gained, only(&after, &before))];
    itertools::join(
        parts.iter().filter(|(_, items)| !items.is_empty()).map(|(verb, items)| format!("{verb} {items}")),
        "; ",
    )
}

fn describe_sql_edits(before: &str, after: &str) -> String {
    const MOST_EDITS: usize = 5;
    let describe = |SqlEdit { removed, added }: &SqlEdit| {
        let texts = near_difference([removed, added].map(|text| text.as_deref().unwrap_or_default()));
        let [old, new] = texts.map(|text| shortened(&text, 2 * LONGEST_VALUE));
        match (removed, added) {
            (None, _) => format!("added `{new}`"),
            (_, None) => format!("removed `{old}`"),
            _ => format!("`{old}` → `{new}`"),
        }
    };
    format!(
        "the query changed: {}",
        some_of(&Vec::from_iter(sql_edits(before, after).iter().map(describe)), MOST_EDITS)
    )
}

fn describe_value(
    attribute: Attribute,
    before: &AttributeValue,
    after: &AttributeValue,
    sensitivities: &[Text],
) -> String {
    if let (AttributeValue::Settings(before), AttributeValue::Settings(after)) = (before, after) {
        let changes = before.changes_to(after);
        return format!("read setting{} {}", if changes.len() == 1 { "" } else { "s" }, joined(changes));
    }
    if let (Attribute::ViewSql, Some(before), Some(after)) = (attribute, before.as_text(), after.as_text()) {
        return describe_sql_edits(before, after);
    }
    let format = |value: &AttributeValue| {
        TableFormat::from_word(value.as_text()?).filter(|_| attribute == Attribute::TableFormat)
    };
    if let Some((before, after)) = format(before).zip(format(after)) {
        return before.describe_change_to(after);
    }
    let [old, new] =
        [before, after].map(|value| shown_as(attribute, value).map(|text| shortened(&text, LONGEST_VALUE)));
    let tuple = |list: &AttributeValue| format!("({})", items(list).join(", "));
    match (attribute, old, new) {
        (Attribute::AllowedValues, Some(_), Some(_)) => {
            set_change(before, after, "now allows", "no longer allows")
        }
        (Attribute::AllowedValues, None, _) => format!("now allows only {}", items(after).join(", ")),
        (Attribute::AllowedValues, _, None) => "now allows any value".to_owned(),
        (Attribute::Tags, ..) => set_change(before, after, "tagged", "no longer tagged"),
        (Attribute::PrimaryKey, None, _) => format!("the key is now {}", tuple(after)),
        (Attribute::PrimaryKey, _, None) => format!("no longer has the key {}", tuple(before)),
        (Attribute::PrimaryKey, ..) => format!("the key is now {}, was {}", tuple(after), tuple(before)),
        (Attribute::PartitionKeys, Some(_), Some(_)) => {
            format!("now partitioned by {}, was {}", tuple(after), tuple(before))
        }
        (Attribute::Required, ..) if *after == AttributeValue::Flag(true) => "now required".to_owned(),
        (Attribute::Required, ..) if *before == AttributeValue::Flag(true) => "no longer required".to_owned(),
        (Attribute::References, None, Some(new)) => format!("now refers to {new}"),
        (Attribute::References, Some(old), None) => format!("no longer refers to {old}"),
        (Attribute::Sensitivity, Some(old), Some(new)) => {
            let verb = match sensitivity_rank(sensitivities, &old).zip(sensitivity_rank(sensitivities, &new))
            {
                Some((was, is)) if is < was => "lowered",
                Some((was, is)) if is > was => "raised",
                _ => "changed",
            };
            format!("sensitivity {verb} from {old} to {new}")
        }
        (Attribute::Unconfirmed, Some(_), None) => "meaning confirmed".to_owned(),
        (Attribute::Unconfirmed, _, Some(why)) => format!("marked unconfirmed: {why}"),
        (Attribute::Definition | Attribute::Description, Some(_), Some(_)) => format!("{attribute} reworded"),
        (_, Some(old), Some(new)) => format!("{attribute} changed from {old} to {new}"),
        (_, None, new) => format!("{attribute} set: {}", new.unwrap_or_default()),
        (_, Some(old), None) => format!("{attribute} removed, was: {old}"),
    }
}
