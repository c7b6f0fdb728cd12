//! Types without inner fields, their synonyms, and which changes between them lose nothing.

use std::fmt;

use crate::core::base::time;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Primitive {
    Integer {
        bits: u8,
    },
    Float,
    Double,
    Decimal {
        precision: u32,
        scale: u32,
    },
    String,
    Varchar(Option<u32>),
    Char(Option<u32>),
    Boolean,
    Binary,
    Date,
    /// A type of dates and times other than `date`, by its name.
    Temporal(&'static str, Precision),
    /// Known to Spark or Iceberg, and like nothing else.
    Other(&'static str),
}

/// The digits after the second, as in `timestamp(6)`. Hive and Glue mostly leave them out, whatever the
/// files hold, so a precision that is not stated differs from no other.
#[derive(Debug, Clone, Copy, Eq)]
pub struct Precision(Option<u8>);

impl Precision {
    const UNSTATED: Self = Self(None);
}

impl PartialEq for Precision {
    fn eq(&self, other: &Self) -> bool {
        self.0.zip(other.0).is_none_or(|(own, other)| own == other)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TypeFamily {
    Number,
    Text,
    Temporal,
}

/// Of several words for one type, the first is how it prints.
const WORDS: &[(&str, Primitive)] = &[
    ("string", Primitive::String),
    ("bigint", Primitive::Integer { bits: 64 }),
    ("int", Primitive::Integer { bits: 32 }),
    ("double", Primitive::Double),
    ("boolean", Primitive::Boolean),
    ("timestamp", Primitive::Temporal("timestamp", Precision::UNSTATED)),
    ("date", Primitive::Date),
    ("float", Primitive::Float),
    ("smallint", Primitive::Integer { bits: 16 }),
    ("tinyint", Primitive::Integer { bits: 8 }),
    ("binary", Primitive::Binary),
    ("varchar", Primitive::Varchar(None)),
    ("char", Primitive::Char(None)),
    ("decimal", Primitive::Decimal { precision: 10, scale: 0 }),
    ("numeric", Primitive::Decimal { precision: 10, scale: 0 }),
    ("dec", Primitive::Decimal { precision: 10, scale: 0 }),
    ("integer", Primitive::Integer { bits: 32 }),
    ("long", Primitive::Integer { bits: 64 }),
    ("short", Primitive::Integer { bits: 16 }),
    ("byte", Primitive::Integer { bits: 8 }),
    ("real", Primitive::Float),
    ("double precision", Primitive::Double),
    ("time", Primitive::Temporal("time", Precision::UNSTATED)),
    ("timestamp_ntz", Primitive::Temporal("timestamp_ntz", Precision::UNSTATED)),
    ("timestamp with time zone", Primitive::Temporal("timestamp with time zone", Precision::UNSTATED)),
    ("timestamptz", Primitive::Temporal("timestamp with time zone", Precision::UNSTATED)),
    (
        "timestamp with local time zone",
        Primitive::Temporal("timestamp with local time zone", Precision::UNSTATED),
    ),
    ("timestamp without time zone", Primitive::Temporal("timestamp", Precision::UNSTATED)),
    ("uuid", Primitive::Other("uuid")),
    ("variant", Primitive::Other("variant")),
    ("void", Primitive::Other("void")),
];

impl Primitive {
    pub fn words() -> impl Iterator<Item = &'static str> {
        WORDS.iter().map(|(word, _)| *word)
    }

    pub fn parse(text: &str) -> Option<Self> {
        // Nearly every type is one of these words as it stands, which is quicker to find than a parenthesis.
        if let Some((_, primitive)) = WORDS.iter().find(|(word, _)| *word == text) {
            return Some(*primitive);
        }
        let Some((word, arguments)) = text.split_once('(') else { return Self::from_word(text) };
        if let Some((digits, zone)) = arguments.split_once(')')
            && let Ok(digits) = digits.trim().parse()
            && let Some(Self::Temporal(name, _)) = Self::from_word(&format!("{word} {zone}"))
        {
            return Some(Self::Temporal(name, Precision(Some(digits))));
        }
        let numbers: Option<Vec<u32>> =
            arguments.strip_suffix(')')?.split(',').map(|number| number.trim().parse().ok()).collect();
        match (Self::from_word(word)?, numbers?.as_slice()) {
            (Self::Decimal { .. }, &[precision]) => Some(Self::Decimal { precision, scale: 0 }),
            (Self::Decimal { .. }, &[precision, scale]) => Some(Self::Decimal { precision, scale }),
            (Self::Varchar(_), &[length]) => Some(Self::Varchar(Some(length))),
            (Self::Char(_), &[length]) => Some(Self::Char(Some(length))),
            _ => None,
        }
    }

    fn from_word(text: &str) -> Option<Self> {
        let find =
            |text: &str| WORDS.iter().find(|(word, _)| word.eq_ignore_ascii_case(text)).map(|entry| entry.1);
        find(text).or_else(|| find(&text.split_whitespace().collect::<Vec<_>>().join(" ")))
    }

    pub fn family(self) -> Option<TypeFamily> {
        match self {
            Self::Integer { .. } | Self::Float | Self::Double | Self::Decimal { .. } => {
                Some(TypeFamily::Number)
            }
            Self::String | Self::Varchar(_) | Self::Char(_) => Some(TypeFamily::Text),
            Self::Date | Self::Temporal(..) => Some(TypeFamily::Temporal),
            Self::Boolean | Self::Binary | Self::Other(_) => None,
        }
    }

    pub fn widens_to(self, wider: Self) -> bool {
        match (self, wider) {
            (Self::Integer { bits }, Self::Integer { bits: more }) => bits < more,
            (Self::Decimal { precision, scale }, Self::Decimal { precision: more, scale: same }) => {
                precision < more && scale == same
            }
            (Self::Varchar(Some(length)), Self::Varchar(longer)) => {
                longer.is_none_or(|longer| length < longer)
            }
            (Self::Temporal(name, Precision(Some(digits))), Self::Temporal(same, Precision(Some(more)))) => {
                name == same && digits < more
            }
            (Self::Float, Self::Double) | (Self::Varchar(_) | Self::Char(_), Self::String) => true,
            _ => false,
        }
    }

    /// `value` in one spelling per value (`07` and `7` are one integer), or nothing if it does not fit.
    pub fn normalise(self, value: &str) -> Option<String> {
        match self {
            Self::Integer { bits } => {
                let limit = 1_i128 << (bits - 1);
                value
                    .parse::<i128>()
                    .ok()
                    .filter(|number| (-limit..limit).contains(number))
                    .map(|n| n.to_string())
            }
            Self::Float | Self::Double => {
                value.parse::<f64>().ok().filter(|n| n.is_finite()).map(|n| n.to_string())
            }
            Self::Decimal { precision, scale } => normalise_decimal(value, precision, scale),
            Self::Varchar(Some(most)) | Self::Char(Some(most)) => {
                (value.chars().count() <= most as usize).then(|| value.to_owned())
            }
            Self::Boolean => value.to_ascii_lowercase().parse::<bool>().ok().map(|truth| truth.to_string()),
            Self::Date => time::parse_date(value).ok().map(|date| date.to_string()),
            Self::Temporal(name, _) if name.starts_with("timestamp") => {
                time::parse_start(value).ok().map(|_| value.to_owned())
            }
            _ => Some(value.to_owned()),
        }
    }
}

fn normalise_decimal(value: &str, precision: u32, scale: u32) -> Option<String> {
    let digits = value.strip_prefix(['-', '+']).unwrap_or(value);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.len() + fraction.len() == 0 || !whole.bytes().chain(fraction.bytes()).all(|b| b.is_ascii_digit())
    {
        return None;
    }
    let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
    let sign = if value.starts_with('-') && whole.len() + fraction.len() > 0 { "-" } else { "" };
    let point = if fraction.is_empty() { "" } else { "." };
    let fits = whole.len() <= precision.saturating_sub(scale) as usize && fraction.len() <= scale as usize;
    fits.then(|| format!("{sign}{whole:0>1}{point}{fraction}"))
}

impl fmt::Display for Primitive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decimal { precision, scale } => write!(f, "decimal({precision},{scale})"),
            Self::Varchar(Some(length)) => write!(f, "varchar({length})"),
            Self::Char(Some(length)) => write!(f, "char({length})"),
            Self::Temporal(name, Precision(Some(digits))) => match name.split_once(' ') {
                Some((word, zone)) => write!(f, "{word}({digits}) {zone}"),
                None => write!(f, "{name}({digits})"),
            },
            _ => f.write_str(
                WORDS.iter().find(|(_, primitive)| primitive == self).map_or("", |(word, _)| word),
            ),
        }
    }
}
