//! The files of the evidence branch. A batch is what one `prove` or `trace` recorded.
//!
//! No file is ever changed, and each name holds its batch's id, so any two branches merge without conflict.

use chrono::NaiveDateTime;

use crate::core::base::file_name::stem;
use crate::core::base::name::TableId;
use crate::core::base::time::Time;

pub const FORMAT: u64 = 1;
pub const FORMAT_FILE: &str = "evidence.json";
pub const TABLES: &str = "tables";
pub const BATCHES: &str = "batches";
/// For each batch of `trace`: which edges each job had when.
pub const RUNS: &str = "runs";
/// Named by their content, since most runs of a job have the same.
pub const EDGES: &str = "edges";
pub const USAGE: &str = "usage";
pub const RETRACTED: &str = "retracted";
const EXTENSION: &str = ".json";
const TIME: &str = "%Y%m%dT%H%M%SZ";
/// Ends a commit's message, and names the batch that it added.
const TRAILER: &str = "Purport-Batch: ";

/// `newest` is the time of the batch's newest record.
pub fn batch_id(newest: Time, hash: &[u8]) -> String {
    format!("{}-{}", newest.format(TIME), hex::encode(&hash[..6]))
}

pub fn time_of(batch: &str) -> Option<Time> {
    Some(NaiveDateTime::parse_from_str(batch.split_once('-')?.0, TIME).ok()?.and_utc())
}

pub fn table_folder(id: &TableId) -> String {
    format!("{}/{}", stem(&id.database), stem(&id.table))
}

pub fn file_of(folder: &str, batch: &str) -> String {
    format!("{folder}/{batch}{EXTENSION}")
}

/// Returns `None` for a file that a person added.
pub fn batch_of_file(name: &[u8]) -> Option<&str> {
    str::from_utf8(name).ok()?.strip_suffix(EXTENSION).filter(|batch| time_of(batch).is_some())
}

pub fn with_trailer(message: &str, batch: &str) -> String {
    format!("{}\n\n{TRAILER}{batch}\n", message.trim_end())
}

pub fn batch_of_message(message: &str) -> Option<&str> {
    message.lines().filter_map(|line| line.strip_prefix(TRAILER)).next_back()
}
