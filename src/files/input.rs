//! Opens exports: files, folders and standard input, within limits.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::io_error::io_error;
use crate::core::base::encoding::{Encoding, decode};
use crate::core::base::error::{Error, Result};
use crate::core::base::time::Time;
use crate::core::base::words::grouped;

const STANDARD_INPUT: &str = "-";

const MIB: u64 = 1 << 20;
/// Larger JSON is streamed. YAML cannot be, so for YAML this is the limit.
const HELD_IN_MEMORY: u64 = 64 * MIB;
const LARGEST_UTF16: u64 = 512 * MIB;
/// For spreadsheets and manifests, which are read whole.
const LARGEST_WHOLE: u64 = 1024 * MIB;
const LARGEST_INPUT: u64 = 32 << 30;
/// Bounds what streaming holds at once.
const LARGEST_TABLE: u64 = 64 * MIB;

pub enum Input<'a> {
    Json(String),
    /// Anything but JSON.
    Text(String),
    JsonStream(BufReader<Box<dyn Read + 'a>>),
}

/// What a command expects, for choosing files in a folder and for messages.
pub struct InputKind {
    /// The two usual ones come first.
    pub extensions: &'static [&'static str],
    pub if_empty: &'static str,
}

/// `paths` with each folder replaced by the files of that kind in it, at any depth.
pub fn expand_inputs(base: &Path, paths: &[PathBuf], kind: &InputKind) -> Result<Vec<PathBuf>> {
    let mut inputs = Vec::new();
    for path in paths {
        let folder = base.join(path);
        if path.as_os_str() == STANDARD_INPUT || !folder.is_dir() {
            inputs.push(path.clone());
            continue;
        }
        let before = inputs.len();
        let walk = WalkDir::new(&folder).follow_links(true).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        }) {
            let entry = entry.map_err(|error| Error::new(error.to_string()).at(path.display()))?;
            let extension = entry.path().extension().unwrap_or_default();
            if entry.file_type().is_file()
                && kind.extensions.iter().any(|known| extension.eq_ignore_ascii_case(known))
            {
                inputs.push(path.join(entry.path().strip_prefix(&folder).unwrap_or(entry.path())));
            }
        }
        if inputs.len() == before {
            return Err(Error::new(format!(
                "the folder holds no .{} file",
                kind.extensions[..2].join(" or .")
            ))
            .at(path.display())
            .next("save the files there, or name them one by one"));
        }
    }
    Ok(inputs)
}

/// Returns the input and its name for messages. Streaming adds the bytes it reads to `since_last_table`,
/// which the caller must reset after each table.
pub fn open_input<'a>(
    base: &Path,
    path: &Path,
    kind: &InputKind,
    since_last_table: &'a Cell<u64>,
) -> Result<(String, Input<'a>)> {
    let (name, source, length) = open(base, path)?;
    since_last_table.set(0);
    let input = classify(source, length, kind, since_last_table).map_err(|error| error.at(&name))?;
    Ok((name, input))
}

/// A file or standard input, with its name for messages and its length if that is known.
fn open(base: &Path, path: &Path) -> Result<(String, Box<dyn Read>, u64)> {
    if path.as_os_str() == STANDARD_INPUT {
        return Ok(("standard input".to_owned(), Box::new(io::stdin()), 0));
    }
    let file = File::open(base.join(path))
        .map_err(|error| io_error("read", path.display(), &error).next("check the path"))?;
    let length = file.metadata().map_err(|error| io_error("read", path.display(), &error))?.len();
    Ok((path.display().to_string(), Box::new(file), length))
}

/// When a file was last written, also one that stands for standard input. Returns `None` for a pipe.
pub fn saved_at(base: &Path, path: &Path) -> Option<Time> {
    let path = if path.as_os_str() == STANDARD_INPUT { Path::new("/dev/stdin") } else { path };
    let file = base.join(path).metadata().ok().filter(|it| it.is_file())?;
    Time::from_timestamp(Time::from(file.modified().ok()?).timestamp(), 0)
}

/// The whole of a file or of standard input, and its name for messages.
pub fn read_input(base: &Path, path: &Path) -> Result<(String, Vec<u8>)> {
    let (name, source, length) = open(base, path)?;
    let mut bytes = Vec::new();
    if length <= LARGEST_WHOLE {
        let read = source.take(LARGEST_WHOLE + 1).read_to_end(&mut bytes);
        read.map_err(|error| io_error("read", &name, &error).next("check the path"))?;
    }
    if length.max(bytes.len() as u64) > LARGEST_WHOLE {
        let cause = format!("it is larger than the limit of {} MiB", grouped((LARGEST_WHOLE / MIB) as usize));
        return Err(Error::new(cause).at(name).next("split it"));
    }
    Ok((name, bytes))
}

fn too_large(what: &str, limit: u64) -> Error {
    Error::new(format!("it is larger than the limit of {} MiB for {what}", grouped((limit / MIB) as usize)))
        .next("export as UTF-8 JSON, one file a database")
}

fn classify<'a>(
    mut source: Box<dyn Read>,
    length: u64,
    kind: &InputKind,
    since_last_table: &'a Cell<u64>,
) -> Result<Input<'a>> {
    if length > LARGEST_INPUT {
        return Err(too_large("one input", LARGEST_INPUT));
    }
    let mut bytes = Vec::with_capacity(length.min(HELD_IN_MEMORY) as usize + 2);
    let mut read_up_to = |bytes: &mut Vec<u8>, limit: u64| {
        let read = source.by_ref().take(limit + 1 - bytes.len() as u64).read_to_end(bytes);
        read.map(|_| bytes.len() as u64 <= limit)
            .map_err(|error| Error::new(format!("could not be read: {error}")))
    };
    let fits_in_memory = read_up_to(&mut bytes, HELD_IN_MEMORY)?;
    if bytes.starts_with(&[0x1F, 0x8B]) || bytes.starts_with(b"PK\x03\x04") {
        return Err(Error::new("the file is compressed")
            .next("unpack it first, or pipe it in with `zcat FILE |` and name it as -"));
    }
    let encoding = Encoding::of(&bytes);
    if !fits_in_memory && encoding.is_utf8() {
        bytes.drain(..encoding.mark_length());
        if !is_json(&bytes) {
            return Err(too_large("anything but JSON", HELD_IN_MEMORY));
        }
        let limited = LimitedReader { source: Cursor::new(bytes).chain(source), total: 0, since_last_table };
        return Ok(Input::JsonStream(BufReader::with_capacity(1 << 16, Box::new(limited))));
    }
    if !fits_in_memory && (length > LARGEST_UTF16 || !read_up_to(&mut bytes, LARGEST_UTF16)?) {
        return Err(too_large("UTF-16", LARGEST_UTF16));
    }
    match decode(bytes)?.0 {
        text if text.trim().is_empty() => {
            Err(Error::new("it is empty, as a failed export leaves it").next(kind.if_empty))
        }
        text if is_json(text.as_bytes()) => Ok(Input::Json(text)),
        text if text.len() as u64 > HELD_IN_MEMORY => Err(too_large("anything but JSON", HELD_IN_MEMORY)),
        text => Ok(Input::Text(text)),
    }
}

fn is_json(text: &[u8]) -> bool {
    matches!(text.trim_ascii_start(), [b'{' | b'[', ..])
}

/// Counts the bytes read, and fails once one table or the whole input is too large.
struct LimitedReader<'a, R> {
    source: R,
    total: u64,
    since_last_table: &'a Cell<u64>,
}

impl<R: Read> Read for LimitedReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.source.read(buffer)?;
        self.total += read as u64;
        self.since_last_table.update(|bytes| bytes + read as u64);
        match (self.since_last_table.get() > LARGEST_TABLE, self.total > LARGEST_INPUT) {
            (true, _) => Err(io::Error::other(too_large("one table", LARGEST_TABLE).to_string())),
            (_, true) => Err(io::Error::other(too_large("one input", LARGEST_INPUT).to_string())),
            _ => Ok(read),
        }
    }
}
