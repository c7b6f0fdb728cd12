//! Writes one JSON document.

use std::io;
use std::io::Write;

use serde::Serialize;

use crate::render::Out;

pub(super) const FORMAT: u32 = 1;

pub fn document(out: Out<'_>, body: impl Serialize) -> io::Result<()> {
    #[derive(Serialize)]
    struct Document<T> {
        format: u32,
        #[serde(flatten)]
        body: T,
    }
    write(out, &Document { format: FORMAT, body })
}

pub fn write(out: Out<'_>, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(EscapeControls(out), value)?;
    writeln!(out)
}

/// JSON lets DEL and the C1 controls stand raw in a string, and a terminal would obey them.
pub(super) struct EscapeControls<'a>(Out<'a>);

impl Write for EscapeControls<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match bytes
            .iter()
            .any(|byte| matches!(byte, 0x7F | 0xC2))
            .then(|| str::from_utf8(bytes).ok())
            .flatten()
        {
            Some(text) => text.chars().try_for_each(|c| match c {
                '\u{7f}'..='\u{9f}' => write!(self.0, "\\u{:04x}", u32::from(c)),
                _ => write!(self.0, "{c}"),
            })?,
            None => self.0.write_all(bytes)?,
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
