//! The index in `.git/purport/index`: a file for each kind of result that runs hand on to later runs.
//!
//! A file is replaced whole, by a rename, so runs need no lock. One that is damaged, unreadable or from another
//! build counts as empty, and one that cannot be written is left as it is.

use std::borrow::Cow;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::core::base::memo::Memo;

const BUILD: &str = env!("PURPORT_BUILD");
/// The build, and then a checksum of the rest.
const HEADER_BYTES: usize = BUILD.len() + 4;
const TEMPORARY: &str = ".tmp";

#[derive(Clone, Copy)]
pub enum Section {
    /// What the model's index needs of each type file.
    Types,
    /// Whether each stored table is a view.
    Views,
    Verdicts,
    /// Where in its type file each finding points.
    Lines,
}

const FILES: [&str; 4] = ["types", "views", "verdicts", "lines"];

pub struct DerivedIndex {
    folder: PathBuf,
    sharing: gix_fs::SharedPermissions,
    sections: [OnceLock<Memo>; FILES.len()],
    is_read_only: AtomicBool,
}

impl DerivedIndex {
    pub(super) fn new(git_folder: &Path, sharing: gix_fs::SharedPermissions) -> Self {
        let folder = git_folder.join("purport/index");
        Self { folder, sharing, sections: Default::default(), is_read_only: AtomicBool::new(false) }
    }

    pub fn section(&self, section: Section) -> &Memo {
        self.sections[section as usize].get_or_init(|| self.read(FILES[section as usize]).unwrap_or_default())
    }

    /// Nothing that this run works out is handed on.
    pub fn make_read_only(&self) {
        self.is_read_only.store(true, Ordering::Relaxed);
    }

    fn read(&self, file: &str) -> Option<Memo> {
        let bytes = fs::read(self.folder.join(file)).ok()?;
        let (found, rest) = bytes.split_at_checked(HEADER_BYTES)?;
        if found != header(&[rest.into()]) {
            return None;
        }
        Memo::from_bytes(bytes, HEADER_BYTES)
    }

    fn write(&self, file: &str, pieces: &[Cow<'_, [u8]>]) -> io::Result<()> {
        gix_fs::dir::create::all(&self.folder, Default::default(), self.sharing)?;
        self.remove_leftovers()?;
        let mut builder = tempfile::Builder::new();
        let mut temporary =
            builder.prefix(TEMPORARY).make_in(&self.folder, |path| fs::File::create_new(path))?;
        let mut out = BufWriter::with_capacity(1 << 18, &mut temporary);
        out.write_all(&header(pieces))?;
        pieces.iter().try_for_each(|piece| out.write_all(piece))?;
        out.into_inner()?;
        gix_fs::set_shared_repository_permissions(temporary.path(), self.sharing)?;
        temporary.persist(self.folder.join(file))?;
        Ok(())
    }

    /// Those of runs that were killed while they wrote.
    fn remove_leftovers(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.folder)?.flatten() {
            let age = entry.metadata().ok().and_then(|it| it.modified().ok()?.elapsed().ok());
            if entry.file_name().to_string_lossy().starts_with(TEMPORARY)
                && age > Some(Duration::from_secs(600))
            {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }
}

fn header(pieces: &[Cow<'_, [u8]>]) -> Vec<u8> {
    let mut checksum = crc32fast::Hasher::new();
    pieces.iter().for_each(|piece| checksum.update(piece));
    [BUILD.as_bytes(), &checksum.finalize().to_le_bytes()].concat()
}

impl Drop for DerivedIndex {
    fn drop(&mut self) {
        if *self.is_read_only.get_mut() {
            return;
        }
        for (file, section) in FILES.iter().zip(std::mem::take(&mut self.sections)) {
            if let Some(pieces) = section.into_inner().as_mut().and_then(Memo::pieces_to_store) {
                // The answer is given by now, and is right without the index.
                let _ = self.write(file, &pieces);
            }
        }
    }
}
