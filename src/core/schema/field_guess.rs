//! Whether a field looks like an identifier, a date or personal data: by its type, which is proof, or by its name.

use std::str::FromStr;

use crate::core::base::keywords::keywords;
use crate::core::base::subject::Subject;
use crate::core::base::words::words_of;
use crate::core::schema::hive::{HiveType, Primitive, TypeFamily};
use crate::core::schema::personal_names::why_personal;

keywords! {
    pub enum FieldKind {
        Identifier = "identifier",
        Date = "date",
        Personal = "personal",
    }
}

impl FromStr for FieldKind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = [Self::Identifier, Self::Date, Self::Personal]
            .into_iter()
            .find(|like| like.word().eq_ignore_ascii_case(text.trim()));
        known.ok_or_else(|| "write identifier, date or personal, or several with commas between".to_owned())
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FieldGuess {
    pub like: FieldKind,
    pub is_guess: bool,
    pub reason: String,
}

struct Signs {
    /// Any word of the name.
    words: &'static [&'static str],
    /// The last word of a name that has several.
    last_words: &'static [&'static str],
    /// Glue lower-cases names, which runs `userId` together.
    endings: &'static [&'static str],
    /// Ordinary words that happen to end that way.
    innocent: &'static [&'static str],
}

const IDENTIFIER: Signs = Signs {
    words: &["id", "ids", "identifier", "uuid", "guid", "oid", "arn", "ssn", "iban", "isbn", "imei", "sku"],
    last_words: &["key", "pk", "fk", "ref", "no"],
    endings: &["identifier", "uuid", "guid", "ids", "id"],
    innocent: &[
        "valid", "paid", "said", "grid", "droid", "void", "liquid", "fluid", "solid", "hybrid", "rapid",
        "humid", "acid", "lipid", "covid", "pyramid", "medicaid", "madrid", "bid", "bids", "kid", "kids",
        "mid", "aid", "did",
    ],
};

const DATE: Signs = Signs {
    words: &["date", "dates", "datetime", "timestamp", "dob", "birthday", "dt", "ts"],
    last_words: &["at", "on", "time", "day", "since", "until"],
    endings: &["timestamp", "date", "time", "createdat", "updatedat", "deletedat", "ofbirth"],
    innocent: &[
        "update",
        "validate",
        "candidate",
        "mandate",
        "consolidate",
        "runtime",
        "uptime",
        "downtime",
        "lifetime",
        "overtime",
        "realtime",
    ],
};

impl Signs {
    fn reason(&self, name: &str) -> Option<String> {
        let words = Vec::from_iter(
            words_of(name).filter(|word| !word.starts_with(char::is_numeric)).map(str::to_lowercase),
        );
        let last = words.last()?;
        let whole = words.iter().find(|word| self.words.contains(&word.as_str()));
        if let Some(word) = whole
            .or_else(|| Some(last).filter(|last| words.len() > 1 && self.last_words.contains(&last.as_str())))
        {
            return Some(format!("its name has the word `{word}`"));
        }
        // A short innocent word spares only itself: `bid` is no id, and `jobid` is.
        let is_innocent =
            self.innocent.iter().any(|word| last == word || (word.len() > 3 && last.ends_with(word)));
        let ending = self.endings.iter().find(|ending| last.ends_with(*ending) && !is_innocent)?;
        Some(format!("its name ends in `{ending}`"))
    }
}

pub fn guess(like: FieldKind, field: &Subject, hive_type: &HiveType) -> Option<FieldGuess> {
    if like != FieldKind::Personal {
        return guess_by_name(like, field.last_name()?.as_str(), hive_type);
    }
    let reason =
        why_personal(field.table()?.table.as_str(), field.column()?.as_str(), field.inner(), hive_type)?;
    Some(FieldGuess { like, is_guess: true, reason })
}

fn guess_by_name(like: FieldKind, name: &str, hive_type: &HiveType) -> Option<FieldGuess> {
    let family = match hive_type {
        HiveType::Array(items) | HiveType::Set(items) | HiveType::Map(_, items) => {
            return guess_by_name(like, name, items);
        }
        HiveType::Struct(_) | HiveType::Primitive(Primitive::Boolean) => return None,
        _ => hive_type.primitive().and_then(Primitive::family),
    };
    let (is_proved, signs) = match like {
        FieldKind::Identifier if family == Some(TypeFamily::Temporal) => return None,
        FieldKind::Identifier => (hive_type.primitive() == Some(Primitive::Other("uuid")), IDENTIFIER),
        FieldKind::Date => (family == Some(TypeFamily::Temporal), DATE),
        FieldKind::Personal => return None,
    };
    let reason = if is_proved { format!("its type is {hive_type}") } else { signs.reason(name)? };
    Some(FieldGuess { like, is_guess: !is_proved, reason })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn guessed(like: FieldKind, name: &str) -> bool {
        guess_by_name(like, name, &HiveType::parse("string")).is_some_and(|found| found.is_guess)
    }

    #[test]
    fn names_are_guessed_by_their_words() {
        for name in ["id", "userId", "USER_ID", "participantid", "jobid", "order_key", "$oid", "tag_ids"] {
            assert!(guessed(FieldKind::Identifier, name), "{name}");
        }
        for name in ["created_at", "signupDate", "appdownloaddate", "dateofbirth", "ts", "start_time"] {
            assert!(guessed(FieldKind::Date, name), "{name}");
        }
    }

    #[test]
    fn ordinary_words_are_not_guessed() {
        for name in ["valid", "isvalid", "paid", "android", "width", "idle", "bid", "key"] {
            assert!(!guessed(FieldKind::Identifier, name), "{name}");
        }
        for name in ["update", "candidate", "format", "lat", "runtime", "at"] {
            assert!(!guessed(FieldKind::Date, name), "{name}");
        }
    }

    #[test]
    fn a_type_is_proof_and_rules_names_out() {
        let by_type = guess_by_name(FieldKind::Date, "x", &HiveType::parse("array<timestamp>"));
        assert_eq!(
            by_type.map(|found| (found.is_guess, found.reason)),
            Some((false, "its type is timestamp".into()))
        );
        assert_eq!(guess_by_name(FieldKind::Identifier, "has_id", &HiveType::parse("boolean")), None);
    }
}
