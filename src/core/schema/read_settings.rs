//! The settings that decide what a query returns from a table's files, such as a CSV's delimiter.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use itertools::Itertools;
use serde_json::Value;

use super::format::normal_location;
use crate::core::base::name::Text;
use crate::core::base::secrets::{MASK, mask_parameter};
use crate::core::base::words::{near_difference, shortened};

#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
pub struct ReadSettings(BTreeMap<Text, Text>);

/// One setting that was changed, added or lost.
#[derive(Debug, PartialEq)]
pub struct SettingChange<'a> {
    pub key: &'a str,
    pub before: Option<&'a str>,
    pub after: Option<&'a str>,
}

impl FromIterator<(Text, Text)> for ReadSettings {
    fn from_iter<I: IntoIterator<Item = (Text, Text)>>(settings: I) -> Self {
        Self(settings.into_iter().collect())
    }
}

impl ReadSettings {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(Text::as_str)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    pub fn changes_to<'a>(&'a self, other: &'a Self) -> Vec<SettingChange<'a>> {
        let keys = itertools::merge(self.0.keys(), other.0.keys()).dedup();
        let mut changes: Vec<_> =
            keys.map(|key| SettingChange { key, before: self.get(key), after: other.get(key) }).collect();
        changes.retain(|change| {
            !change.before.zip(change.after).is_some_and(|(a, b)| is_same(change.key, a, b))
        });
        changes
    }

    /// Whether the only changes are projections that now cover more partitions, so that every query
    /// still finds the rows that it found.
    pub fn only_grows_to(&self, other: &Self) -> bool {
        self.changes_to(other).iter().all(|change| {
            match (projected(change.key), change.before, change.after) {
                (Some((_, "values")), Some(before), Some(after)) => values(before).is_subset(&values(after)),
                (Some((column, "range")), Some(before), Some(after)) => {
                    range_grows(before, after, other.get(&format!("projection.{column}.format")))
                        == Some(true)
                }
                _ => false,
            }
        })
    }

    /// `observed`, in this side's spelling wherever the two say the same. A value that is masked on
    /// one side is taken from the other.
    pub fn updated_to(&self, observed: &Self) -> Self {
        let value = |key: &str, new: &str| {
            self.get(key).filter(|own| *own != MASK && is_same(key, own, new)).unwrap_or(new).into()
        };
        observed.iter().map(|(key, new)| (key.into(), value(key, new))).collect()
    }

    /// These settings, with the masked values that `observed` shows filled in.
    pub fn unmasked_by(&self, observed: &Self) -> Self {
        let value = |key: &str, own: &str| observed.get(key).filter(|_| own == MASK).unwrap_or(own).into();
        self.iter().map(|(key, own)| (key.into(), value(key, own))).collect()
    }

    pub fn insert(&mut self, key: &str, value: &str) {
        self.0.insert(key.into(), value.into());
    }

    pub fn remove(&mut self, key: &str) {
        self.0.remove(key);
    }
}

impl SettingChange<'_> {
    /// `field.delim: ","`. The quotes show a value that is blank or a control character.
    pub fn describe_side(&self, value: Option<&str>) -> String {
        format!("{}: {}", self.key, quoted(value))
    }
}

impl fmt::Display for SettingChange<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.key, describe_values(self.before, self.after))
    }
}

/// `"," → ";"`, with long values cut to where they differ.
pub fn describe_values(before: Option<&str>, after: Option<&str>) -> String {
    const LONGEST: usize = 100;
    let [old, new] = near_difference([before, after].map(Option::unwrap_or_default))
        .map(|text| shortened(&text, 2 * LONGEST));
    format!("{} → {}", quoted(before.and(Some(&old))), quoted(after.and(Some(&new))))
}

fn quoted(value: Option<&str>) -> String {
    value.map_or_else(|| "none".to_owned(), |value| Value::from(value).to_string())
}

fn is_same(key: &str, a: &str, b: &str) -> bool {
    let is_truth = |value: &str| ["true", "false"].iter().any(|word| word.eq_ignore_ascii_case(value));
    match (key, projected(key)) {
        _ if a == b || a == MASK || b == MASK || mask_parameter(key, a) == mask_parameter(key, b) => true,
        (_, Some((_, "values"))) => values(a) == values(b),
        (_, Some((_, "range"))) => a.split(',').map(str::trim).eq(b.split(',').map(str::trim)),
        (_, Some((_, "type" | "unit"))) | ("BucketColumns", _) => a.eq_ignore_ascii_case(b),
        ("storage.location.template" | "avro.schema.url", _) => normal_location(a) == normal_location(b),
        // These name a field of the data, which may be called `true` in any case.
        _ if key.starts_with("mapping.") || key == "serialization.null.format" => false,
        _ => is_truth(a) && a.eq_ignore_ascii_case(b),
    }
}

/// The column and the property in a key such as `projection.day.range`.
fn projected(key: &str) -> Option<(&str, &str)> {
    key.strip_prefix("projection.")?.rsplit_once('.')
}

/// Athena takes a space as part of the value.
fn values(list: &str) -> BTreeSet<&str> {
    list.split(',').collect()
}

/// One end of a projection's range.
enum Bound {
    /// An integer, or the parts of a date from the year down.
    Fixed(Vec<i128>),
    /// Seconds from now, with months and years at their usual length.
    Now(i128),
}

/// `format` is the Java pattern of a date projection. Returns `None` if a bound cannot be read.
fn range_grows(before: &str, after: &str, format: Option<&str>) -> Option<bool> {
    let (before, after) = (before.split_once(',')?, after.split_once(',')?);
    let order = |old: &str, new: &str| match (bound(old, format)?, bound(new, format)?) {
        (Bound::Fixed(old), Bound::Fixed(new)) => Some(new.cmp(&old)),
        (Bound::Now(old), Bound::Now(new)) => Some(new.cmp(&old)),
        // Data is written in the present, so a range that follows the clock reaches further than a fixed one.
        (Bound::Fixed(_), Bound::Now(offset)) if offset >= 0 => Some(Ordering::Greater),
        _ => None,
    };
    let moves =
        |old: &str, new: &str| if old.trim() == new.trim() { Some(Ordering::Equal) } else { order(old, new) };
    Some(moves(before.0, after.0)?.is_le() && moves(before.1, after.1)?.is_ge())
}

fn bound(text: &str, format: Option<&str>) -> Option<Bound> {
    let upper: String = text.split_whitespace().collect::<String>().to_ascii_uppercase();
    let Some(offset) = upper.strip_prefix("NOW") else {
        return match format {
            Some(format) => date_parts(text.trim(), format).map(Bound::Fixed),
            None => text.trim().parse().ok().map(|number| Bound::Fixed(vec![number])),
        };
    };
    let Some(unit_start) = offset.find(|c: char| c.is_ascii_alphabetic()) else {
        return offset.is_empty().then_some(Bound::Now(0));
    };
    const DAY: i128 = 86_400;
    let seconds = match offset[unit_start..].trim_end_matches('S') {
        "SECOND" => 1,
        "MINUTE" => 60,
        "HOUR" => 3_600,
        "DAY" => DAY,
        "WEEK" => 7 * DAY,
        "MONTH" => 365 * DAY / 12,
        "YEAR" => 365 * DAY,
        _ => return None,
    };
    Some(Bound::Now(i128::from(offset[..unit_start].parse::<i64>().ok()?) * seconds))
}

/// Reads the digits that stand under the pattern's `y`, `M`, `d`, `H`, `m` and `s`.
fn date_parts(date: &str, format: &str) -> Option<Vec<i128>> {
    let (mut digits, mut is_literal) = (String::new(), false);
    let mut letters = String::new();
    for c in format.chars() {
        is_literal ^= c == '\'';
        if c != '\'' {
            letters.push(if is_literal { ' ' } else { c });
        }
    }
    if letters.chars().count() != date.chars().count() {
        return None;
    }
    let mut parts = Vec::new();
    for part in ['y', 'M', 'd', 'H', 'm', 's'] {
        digits.clear();
        digits
            .extend(letters.chars().zip(date.chars()).filter(|(letter, _)| *letter == part).map(|(_, c)| c));
        if !digits.is_empty() {
            parts.push(digits.parse().ok()?);
        }
    }
    (!parts.is_empty()).then_some(parts)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(pairs: &[(&str, &str)]) -> ReadSettings {
        pairs.iter().map(|(key, value)| (Text::from(*key), Text::from(*value))).collect()
    }

    #[test]
    fn respellings_and_masked_values_are_no_change() {
        for (key, a, b) in [
            ("case.insensitive", "FALSE", "false"),
            ("projection.kind.values", "a,b", "b,a"),
            ("storage.location.template", "s3://lake/${day}/", "s3a://lake/${day}"),
            ("mapping.token", MASK, "anything"),
        ] {
            assert_eq!(settings(&[(key, a)]).changes_to(&settings(&[(key, b)])), [], "{key}");
        }
        let (tab, space) = (settings(&[("field.delim", "\t")]), settings(&[("field.delim", " ")]));
        assert_eq!(tab.changes_to(&space)[0].to_string(), r#"field.delim: "\t" → " ""#);
        assert_eq!(settings(&[("mapping.token", MASK)]).changes_to(&settings(&[])).len(), 1);
    }

    #[test]
    fn a_range_grows_only_if_neither_end_moves_in() {
        for (before, after, format, expected) in [
            ("1,9", "0,10", None, true),
            ("1,9", "2,10", None, false),
            ("2024-01-01,NOW", "2023-12-31,NOW+1DAY", Some("yyyy-MM-dd"), true),
            ("02-01-2024,NOW", "31-12-2023,NOW", Some("dd-MM-yyyy"), true),
            ("31-12-2023,NOW", "02-01-2024,NOW", Some("dd-MM-yyyy"), false),
            ("2024/01/01,2025/01/01", "2024/01/01,NOW", Some("yyyy/MM/dd"), true),
            ("2024/01/01,NOW", "2024/01/01,2025/01/01", Some("yyyy/MM/dd"), false),
            ("NOW-1YEARS,NOW", "NOW - 18 MONTHS,NOW", Some("yyyy"), true),
            ("NOW-3YEARS,NOW", "NOW-30DAYS,NOW", Some("yyyy"), false),
            ("2020,NOW", "NOW-1YEAR,NOW", Some("yyyy"), false),
        ] {
            assert_eq!(range_grows(before, after, format) == Some(true), expected, "{before} to {after}");
        }
    }
}
