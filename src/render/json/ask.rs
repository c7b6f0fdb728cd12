//! `search` and `check-sql`.

use super::output::{List, list, output, text, texts};
use crate::core::query_check::{Problem, QueryCheck};
use crate::core::search::{Found, Hit};

output! {
    /// `search`.
    SearchResult<'a>(it: &'a Found) {
        results: List<'a, HitObject<'a>> = list(&it.hits, HitObject::of),
        more: usize = it.more,
        /// No result has all of the words.
        partial: bool = it.is_partial,
    }
    HitObject<'a>(it: &'a Hit) {
        subject: String = it.subject.to_string(),
        kind: &'static str = it.kind.map_or("field", |kind| kind.word()),
        hive_type: Option<&'a str> = it.hive_type.as_deref(),
        definition: Option<&'a str> = it.definition.as_deref(),
        owner: Option<&'a str> = it.owner.as_deref(),
        matched: &'a [String] = &it.matched,
    }
    /// `check-sql`.
    CheckedSql<'a>(it: &'a QueryCheck) {
        reads: Vec<String> = texts(&it.reads),
        problems: List<'a, ProblemObject<'a>> = list(&it.problems, ProblemObject::of),
    }
    ProblemObject<'a>(it: &'a Problem) {
        kind: &'static str = it.kind.word(),
        severity: &'static str = it.kind.severity().word(),
        subject: Option<String> = text(it.subject.as_ref()),
        message: &'a str = &it.message,
        line: usize = it.place.line,
        column: usize = it.place.column,
    }
}
