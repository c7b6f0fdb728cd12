//! Times, dates and ages as people type them. Everything is UTC, to the second.

use std::fmt;
use std::str::FromStr;

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat, SubsecRound, TimeDelta, Utc};

use super::words::count;

pub type Time = DateTime<Utc>;
pub type Date = NaiveDate;

pub fn parse_date(text: &str) -> Result<Date, String> {
    NaiveDate::parse_from_str(text, "%Y-%m-%d")
        .ok()
        .filter(|_| starts_with_year(text))
        .ok_or_else(|| format!("`{text}` is not a date; write it as 2026-03-31"))
}

/// chrono reads `26-03-01` as the year 26.
fn starts_with_year(text: &str) -> bool {
    text.split('-').next().is_some_and(|year| year.len() == 4 && year.bytes().all(|b| b.is_ascii_digit()))
}

pub fn start_of_day(date: Date) -> Time {
    date.and_time(NaiveTime::MIN).and_utc()
}

/// A time, or a date standing for its first second.
pub fn parse_start(text: &str) -> Result<Time, String> {
    if let Ok(date) = parse_date(text) {
        return Ok(start_of_day(date));
    }
    let spaced = text.replacen(['T', 't'], " ", 1);
    let zoned = ["%Y-%m-%d %H:%M:%S%.f%#z", "%Y-%m-%d %H:%M%#z"]
        .iter()
        .find_map(|format| DateTime::parse_from_str(&spaced, format).ok().map(|time| time.to_utc()));
    let zoneless = || {
        ["%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M"]
            .iter()
            .find_map(|format| NaiveDateTime::parse_from_str(&spaced, format).ok().map(|time| time.and_utc()))
    };
    zoned
        .or_else(zoneless)
        .filter(|_| starts_with_year(text))
        .map(|time| time.trunc_subsecs(0))
        .ok_or_else(|| format!("`{text}` is not a date or time; write 2026-03-31 or 2026-03-31T06:00:00Z"))
}

/// A time, or a date standing for its last second.
pub fn parse_end(text: &str) -> Result<Time, String> {
    let rest_of_day = if parse_date(text).is_ok() { TimeDelta::seconds(86_399) } else { TimeDelta::zero() };
    Ok(parse_start(text)? + rest_of_day)
}

/// Epoch seconds, as version 1 of the AWS CLI writes a time, or text, as version 2 and boto3 do.
pub fn parse_aws_time(text: &str) -> Option<Time> {
    match text.parse::<f64>() {
        Ok(seconds) => Time::from_timestamp(seconds as i64, 0).filter(|_| seconds.is_finite()),
        Err(_) => Time::from_timestamp(parse_start(text).ok()?.timestamp(), 0),
    }
}

pub fn rfc3339(time: Time) -> String {
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}

pub fn to_minute(time: Time) -> String {
    time.format("%Y-%m-%d %H:%M").to_string()
}

/// A length of time in the largest unit that still says something: `3 days`, `5 hours`.
pub fn roughly(length: TimeDelta) -> String {
    let whole = |number: i64| usize::try_from(number).unwrap_or(0);
    match length {
        _ if length.num_days() >= 2 => count(whole(length.num_days()), "day"),
        _ if length.num_hours() >= 1 => count(whole(length.num_hours()), "hour"),
        _ => count(whole(length.num_minutes()), "minute"),
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Age {
    number: u32,
    unit: (&'static str, i64),
}

const DAY: i64 = 86_400;
/// There is no `m`: some would mean minutes by it and others months.
const UNITS: [(&str, i64); 7] =
    [("s", 1), ("min", 60), ("h", 3_600), ("d", DAY), ("w", 7 * DAY), ("mo", 30 * DAY), ("y", 365 * DAY)];

impl Age {
    /// The time so long before `now`, and no earlier than 1970.
    pub fn before(self, now: Time) -> Time {
        now.checked_sub_signed(self.length()).unwrap_or_default().max(Time::default())
    }

    pub const fn days(number: u32) -> Self {
        Self { number, unit: ("d", DAY) }
    }

    pub fn length(self) -> TimeDelta {
        TimeDelta::try_seconds(i64::from(self.number) * self.unit.1).unwrap_or(TimeDelta::MAX)
    }
}

impl FromStr for Age {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let unit = text.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = text[..text.len() - unit.len()].parse().ok();
        let unit = UNITS.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(unit.trim()));
        number.zip(unit).map(|(number, unit)| Self { number, unit }).ok_or_else(|| {
            format!(
                "`{text}` is not an age; write a whole number and one of s, min, h, d, w, mo, y, as in 7d"
            )
        })
    }
}

impl fmt::Display for Age {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.number, self.unit.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_time_is_read_as_utc() {
        for text in
            ["2026-03-01T06:00:00Z", "2026-03-01 08:00:00.5+02:00", "2026-03-01 06:00", "2026-03-01T06:00Z"]
        {
            assert_eq!(parse_end(text).map(rfc3339).as_deref(), Ok("2026-03-01T06:00:00Z"), "{text}");
        }
        assert_eq!(parse_end("2026-03-01").map(rfc3339).as_deref(), Ok("2026-03-01T23:59:59Z"));
    }

    #[test]
    fn ambiguous_dates_and_ages_are_refused() {
        for text in ["26-03-01", "01/03/2026", "2026-02-30", "+262142-12-31"] {
            assert!(parse_end(text).is_err(), "{text}");
        }
        assert!("6m".parse::<Age>().is_err());
        assert_eq!("4000000000y".parse::<Age>().map(Age::length), Ok(TimeDelta::MAX));
    }
}
