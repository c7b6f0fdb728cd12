//! A revision, a date, a time or an age, as typed on the command line.

use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

use crate::core::base::error::{Error, Result};
use crate::core::base::name::ObjectId;
use crate::core::base::time::Age;
use crate::core::base::time::{Time, parse_end, rfc3339};
use crate::store::{DEEPEN, Repo};

#[derive(Debug, Clone, PartialEq)]
pub enum Point {
    Time(Time),
    Revision(String),
}

impl FromStr for Point {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(parse_end(text).map_or_else(|_| Self::Revision(text.to_owned()), Self::Time))
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time(time) => f.write_str(&rfc3339(*time)),
            Self::Revision(revision) => f.write_str(revision),
        }
    }
}

impl Point {
    /// For `--as-of`, which takes no revision. An age is kept as it was typed.
    pub fn time_or_age(text: &str) -> Result<Self, String> {
        if text.parse::<Age>().is_ok() {
            Ok(Self::Revision(format!("{text}{AGO}")))
        } else {
            parse_end(text).map(Self::Time)
        }
    }

    /// An age becomes the time so long before `now`, unless a revision has that name.
    pub fn settled(&self, repo: &Repo, now: Time) -> Result<Self> {
        if let Self::Revision(text) = self
            && let Ok(age) = text.trim_end_matches(AGO).parse::<Age>()
            && (text.ends_with(AGO) || repo.resolve(text)?.is_none())
        {
            return Ok(Self::Time(age.before(now)));
        }
        Ok(self.clone())
    }
}

/// No revision can end so, since git allows no space in a name.
const AGO: &str = " ago";

pub fn resolve(repo: &Repo, revision: &str) -> Result<ObjectId> {
    repo.resolve(revision)?.ok_or_else(|| {
        let error = Error::new(format!("`{revision}` is not a revision here, nor a date or time"));
        error.next(match repo.is_shallow() {
            true => format!("this clone is shallow: {DEEPEN}"),
            false => {
                "write a branch, a commit, 2026-03-31, 2026-03-31T06:00:00Z or an age such as 7d".to_owned()
            }
        })
    })
}
