//! Writes objects, and makes them durable before any branch points at them: gix never syncs.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufReader, BufWriter, Seek, Write as _};
use std::path::Path;
use std::sync::atomic::AtomicBool;

use gix::objs::{Kind, Write as _, WriteTo, tree};
use gix::zlib::Compression;
use gix_pack::data::output;
use itertools::Itertools;
use rayon::prelude::*;

use super::convert::{Doing, to_gix};
use super::repo::Repo;
use crate::core::base::error::Result;
use crate::core::base::name::ObjectId;

/// From this many objects on, writing one pack is faster than syncing a file for each.
const SMALLEST_PACK: usize = 32;
const COMPRESSED_AT_ONCE: usize = 1024;

pub struct Batch<'a> {
    repo: &'a Repo,
    objects: Vec<(Kind, ObjectId, Content<'a>)>,
    added: HashSet<ObjectId>,
}

/// Reads a blob when it is written, so that a large import is never in memory.
pub type ReadBlob<'a> = &'a (dyn Fn(ObjectId) -> Result<Vec<u8>> + Sync);

enum Content<'a> {
    Bytes(Vec<u8>),
    Later(ReadBlob<'a>),
}

impl Content<'_> {
    fn bytes(&self, id: ObjectId) -> Result<Cow<'_, [u8]>> {
        match self {
            Self::Bytes(bytes) => Ok(bytes.into()),
            Self::Later(read) => read(id).map(Cow::Owned),
        }
    }
}

/// The fastest level of compression, which loose objects have, would make such a file larger than it is.
fn is_large_binary(kind: Kind, content: &Content<'_>) -> bool {
    kind == Kind::Blob
        && matches!(content, Content::Bytes(bytes) if bytes.len() > 1 << 20 && std::str::from_utf8(bytes).is_err())
}

impl<'a> Batch<'a> {
    pub fn new(repo: &'a Repo) -> Self {
        Self { repo, objects: Vec::new(), added: HashSet::new() }
    }

    fn add(&mut self, kind: Kind, id: ObjectId, bytes: Content<'a>) -> ObjectId {
        if self.added.insert(id) {
            self.objects.push((kind, id, bytes));
        }
        id
    }

    /// Adds a blob whose id was computed already.
    pub fn hashed_blob(&mut self, id: ObjectId, read: ReadBlob<'a>) {
        self.add(Kind::Blob, id, Content::Later(read));
    }

    pub fn blob(&mut self, bytes: Vec<u8>) -> Result<ObjectId> {
        Ok(self.add(Kind::Blob, self.repo.blob_id(&bytes)?, Content::Bytes(bytes)))
    }

    pub fn tree(&mut self, mut entries: Vec<tree::Entry>) -> Result<ObjectId> {
        entries.sort();
        let mut bytes = Vec::new();
        gix::objs::Tree { entries }.write_to(&mut bytes).doing("write a tree")?;
        Ok(self.add(Kind::Tree, self.repo.hash(Kind::Tree, &bytes)?, Content::Bytes(bytes)))
    }

    pub fn write(mut self) -> Result<()> {
        // Without `refresh_never`, gix lists the pack folder again for each object that it does not find.
        let mut known = self.repo.git().objects.clone();
        known.refresh_never();
        self.repo.note_pending(self.added.iter().copied());
        self.objects.retain(|(_, id, _)| !gix::objs::Exists::exists(&known, &to_gix(*id)));
        let has_binary = self.objects.iter().any(|(kind, _, content)| is_large_binary(*kind, content));
        let written = if self.objects.len() < SMALLEST_PACK && !has_binary {
            self.write_loose()
        } else {
            self.write_pack()
        };
        written.map_err(|error| {
            error.next("nothing was recorded; check the disk's free space and the repository's permissions")
        })
    }

    fn write_loose(&self) -> Result<()> {
        self.objects.iter().try_for_each(|(kind, id, bytes)| {
            self.repo
                .git()
                .objects
                .write_buf_with_known_id(*kind, &bytes.bytes(*id)?, to_gix(*id))
                .doing("write an object")?;
            self.repo.sync_loose(*id)
        })
    }

    fn write_pack(&self) -> Result<()> {
        let (git, doing) = (self.repo.git(), "write a pack");
        let (object_hash, folder) = (git.object_hash(), git.objects.store_ref().path().join("pack"));
        gix_fs::dir::create::all(&folder, Default::default(), self.repo.sharing()).doing(doing)?;
        let compress = |(kind, id, content): &(Kind, ObjectId, Content<'_>)| {
            let data = &*content.bytes(*id)?;
            let (count, data) = (
                output::Count::from_data(to_gix(*id), None),
                gix::objs::Data { kind: *kind, object_hash, data },
            );
            let level =
                if is_large_binary(*kind, content) { Compression::DEFAULT } else { Compression::BEST_SPEED };
            output::Entry::from_data(&count, &data, level).doing(doing)
        };
        let chunks = self
            .objects
            .chunks(COMPRESSED_AT_ONCE)
            .map(|chunk| chunk.par_iter().map(compress).collect::<Result<Vec<_>>>());
        let mut stream = tempfile::tempfile_in(&folder).doing(doing)?;
        let (mut writer, count) =
            (BufWriter::new(&mut stream), u32::try_from(self.objects.len()).doing(doing)?);
        chunks
            .process_results(|entries| {
                output::bytes::FromEntriesIter::new(
                    entries.map(Ok),
                    &mut writer,
                    count,
                    gix_pack::data::Version::V2,
                    object_hash,
                )
                .try_for_each(|written| written.map(drop))
            })?
            .doing(doing)?;
        writer.flush().doing(doing)?;
        drop(writer);
        stream.rewind().doing(doing)?;
        let options = gix_pack::bundle::write::Options {
            iteration_mode: gix_pack::data::input::Mode::AsIs,
            shared_repository_permissions: self.repo.sharing(),
            ..Default::default()
        };
        let (progress, no_bases) = (&mut gix::utils::progress::Discard, None::<gix::objs::find::Never>);
        let (stream, interrupt) = (&mut BufReader::new(stream), &AtomicBool::new(false));
        let pack = gix_pack::Bundle::write_to_directory(
            stream,
            Some(&folder),
            progress,
            interrupt,
            no_bases,
            object_hash,
            options,
        )
        .doing(doing)?;
        [pack.data_path, pack.index_path].iter().flatten().try_for_each(|path| sync(path))?;
        // Git would never repack a pack that is marked to be kept.
        pack.keep_path.iter().try_for_each(fs::remove_file).doing(doing)
    }
}

impl Repo {
    pub(super) fn sync_loose(&self, id: ObjectId) -> Result<()> {
        let (name, objects) = (id.to_string(), self.git().objects.store_ref().path());
        let folder = objects.join(&name[..2]);
        let file = folder.join(&name[2..]);
        // An object that was in a pack already has no file.
        if file.exists() { sync(&file).and_then(|()| sync(&folder)) } else { Ok(()) }
    }
}

/// Flushes a file and its folder to disk. Does nothing on Windows, which cannot flush a read-only file.
pub fn sync(path: &Path) -> Result<()> {
    let paths = path.ancestors().take(if cfg!(unix) { 2 } else { 0 });
    paths
        .into_iter()
        .try_for_each(|path| match File::open(path) {
            // A `git gc` has packed or pruned it. Moving the branch finds out which.
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
            opened => opened?.sync_all(),
        })
        .doing(&format!("sync {}", path.display()))
}
