//! `export`: the model in another tool's format, in a folder where other files may live too.
//!
//! A receipt in that folder lists each exported file with its hash. Only a file that still matches
//! the receipt is ever replaced or removed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::audit::Question;
use super::model_source::ModelSource;
use super::{Point, Workspace};
use crate::core::audit::Inputs;
use crate::core::dataset::Dataset;
use crate::core::error::{Error, Result};
use crate::core::model::{MODEL_FOLDER, Model};
use crate::core::progress::Unwatched;
use crate::core::publication::{Contents, Document, Exported, Format, Publication};
use crate::core::selector::{Scope, Selector};
use crate::core::words::did_you_mean;
use crate::files::{self, FileChange};
use crate::yaml;

/// So many tables' files are in memory at once.
const BATCH: usize = 512;

type Hash = [u8; 32];

impl Workspace<'_> {
    pub fn export(&self, question: &Question, format: &Format, output: &Path) -> Result<Exported> {
        let console = self.context.console;
        let folder = Folder::open(&self.context.folder.join(output), self.root().ok(), format)?;
        let source = self.existing_model_at(question.model.as_ref())?;
        let model = source.load(&question.scope, console)?;
        let has_snapshot = format.reads_catalog
            && (question.catalog.is_some()
                || (self.repo().is_ok() && self.catalog_branch()?.tip().is_some()));
        let at = has_snapshot.then(|| self.catalog_at(question.catalog.as_ref())).transpose()?;
        let asked = if let Some(Point::Time(time)) = question.catalog { Some(time) } else { None };
        let then = at.as_ref().and_then(|at| at.time).or(asked);
        let now = self.context.pinned_now.or(then).unwrap_or_else(self.context.clock);
        let (tables, scope) = (&self.tables(), &Scope::default());
        let publication = Publication {
            model: &model,
            tables: selected(&model, &question.scope, &source)?,
            today: now.date_naive(),
            audit: at.as_ref().map(|at| Inputs { model: &model, catalog: &at.catalog, tables, scope, now }),
        };
        let render = |dataset| {
            let entry = publication.entry(dataset)?;
            let mut omissions = entry.faults();
            let file = (format.table)(&entry, &mut omissions).map(File::from);
            console.step();
            Ok::<_, Error>((file, omissions, entry.standing))
        };

        // Everything is rendered once to see what is in the way, and what changed again to be written.
        console.stage("Comparing files", Some(publication.tables.len()));
        let mut exported =
            Exported { lacks_snapshot: format.reads_catalog && !has_snapshot, ..Exported::default() };
        let (mut plan, mut changed, mut listed) = (Plan::default(), Vec::new(), Vec::new());
        for batch in publication.tables.chunks(BATCH) {
            let rendered: Vec<_> = batch.par_iter().map(|dataset| render(dataset)).collect();
            for (dataset, rendered) in batch.iter().zip(rendered) {
                let (file, omissions, standing) = rendered?;
                changed.extend(file.filter(|file| plan.add(&folder, file)).map(|_| *dataset));
                listed.push((*dataset, standing));
                for omission in omissions {
                    exported
                        .omissions
                        .entry((omission.attribute, omission.why))
                        .or_default()
                        .push(omission.subject);
                }
            }
        }
        let version = if format.reads_catalog { self.version_of(&source)? } else { Default::default() };
        let contents =
            Contents { model: version, catalog: at.as_ref().map(|at| at.version.clone()), tables: listed };
        let indexes = (format.indexes)(&contents).into_iter().map(File::from);
        let indexes: Vec<_> = indexes.filter(|file| plan.add(&folder, file)).collect();
        Error::all(std::mem::take(&mut plan.obstacles))?;

        // Until the end the receipt vouches for old and new files alike, so a run that is cut short can be repeated.
        folder.write_receipt(folder.receipt.union(&plan.receipt))?;
        console.stage("Writing files", Some(changed.len()));
        for batch in changed.chunks(BATCH) {
            let files =
                batch.par_iter().filter_map(|dataset| render(dataset).map(|(file, ..)| file).transpose());
            folder.write(&files.collect::<Result<Vec<_>>>()?)?;
        }
        folder.write(&indexes)?;
        exported.removed = folder.remove_stale(&plan.receipt, &|message| console.warn(message))?;
        folder.write_receipt(plan.receipt.iter())?;
        let written = changed.len() + indexes.len();
        Ok(Exported { tables: contents.tables.len(), files: plan.receipt.len(), written, ..exported })
    }
}

/// A table is exported whole, also where a selector names only a field of it.
fn selected<'m>(model: &'m Model, scope: &Scope, source: &ModelSource<'_>) -> Result<Vec<&'m Dataset>> {
    let selects = |selector: &Selector, dataset: &Dataset| {
        selector.reaches_table(&dataset.id)
            && (selector.covers(&dataset.subject())
                || dataset.subjects().iter().any(|subject| selector.covers(subject)))
    };
    if let Some(idle) =
        scope.0.iter().find(|selector| !model.datasets().any(|dataset| selects(selector, dataset)))
    {
        let whole = source.load_all(&Unwatched)?;
        let names = whole.ids().flat_map(|id| [id.database.to_string(), id.to_string()]);
        let hint = did_you_mean(&idle.to_string(), names);
        return Err(Error::new(format!("`{idle}` matches nothing in the model")).next(
            hint.as_deref()
                .unwrap_or("only governed tables are exported; `purport adopt` writes their types"),
        ));
    }
    let is_wanted =
        |dataset: &&Dataset| scope.is_everything() || scope.0.iter().any(|it| selects(it, dataset));
    let tables: Vec<_> = model.datasets().filter(is_wanted).collect();
    if tables.is_empty() {
        return Err(Error::new("the model has no types to export").next("`purport adopt` writes them"));
    }
    Ok(tables)
}

struct File {
    path: String,
    text: String,
}

impl From<Document> for File {
    fn from(Document { path, text, yaml }: Document) -> Self {
        Self {
            path,
            text: text + &yaml.map(|data| yaml::Style::default().block(&data, 0)).unwrap_or_default(),
        }
    }
}

/// Git may check an exported file out with other line ends, which is no edit.
fn hash(bytes: &[u8]) -> Hash {
    let mut hash = Sha256::new();
    bytes.split(|byte| *byte == b'\r').for_each(|part| hash.update(part));
    hash.finalize().into()
}

#[derive(Default)]
struct Plan {
    receipt: BTreeSet<(String, Hash)>,
    obstacles: Vec<Error>,
}

impl Plan {
    /// Whether the file needs writing.
    fn add(&mut self, folder: &Folder, file: &File) -> bool {
        let wanted = hash(file.text.as_bytes());
        self.receipt.insert((file.path.clone(), wanted));
        let obstacle = match folder.found(&file.path) {
            Ok(Some(found)) if found == wanted => return false,
            Ok(Some(found)) if !folder.receipt.contains(&(file.path.clone(), found)) => {
                Error::new("is in the way: purport did not write it, or it was edited since")
                    .at(folder.path.join(&file.path).display())
                    .next("nothing was written; move or delete that file, or choose another --output")
            }
            Ok(_) => return true,
            Err(error) => error,
        };
        self.obstacles.push(obstacle);
        false
    }
}

struct Folder {
    /// Absolute, and free of links.
    path: PathBuf,
    /// In lower case, since a disk may ignore case.
    model: Option<PathBuf>,
    receipt_name: String,
    receipt: BTreeSet<(String, Hash)>,
}

/// Where `path` leads, though its end may not exist yet.
fn resolved(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut so_far, part| {
        if part == Component::ParentDir {
            so_far.pop();
        } else {
            so_far.push(part);
        }
        so_far.canonicalize().unwrap_or(so_far)
    })
}

fn lower(path: &Path) -> PathBuf {
    path.to_string_lossy().to_lowercase().into()
}

impl Folder {
    fn open(path: &Path, root: Option<&Path>, format: &Format) -> Result<Self> {
        let model = root.map(|root| lower(&resolved(&root.join(MODEL_FOLDER))));
        let receipt_name = format!(".purport-export-{}", format.word);
        let mut folder = Self { path: resolved(path), model, receipt_name, receipt: BTreeSet::new() };
        if folder.path.exists() && !folder.path.is_dir() {
            return Err(Error::new("is not a folder").at(path.display()).next("give --output a folder"));
        }
        let bytes = folder.read(&folder.receipt_name)?.unwrap_or_default();
        for (line, number) in String::from_utf8_lossy(&bytes).lines().zip(1..) {
            let stays_inside =
                |path: &str| Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
            let item =
                line.split_once("  ").filter(|(_, path)| stays_inside(path)).and_then(|(hash, path)| {
                    Some((path.to_owned(), Hash::try_from(hex::decode(hash).ok()?).ok()?))
                });
            folder.receipt.insert(item.ok_or_else(|| {
                Error::new("is not a hash and a path inside the folder")
                    .at(format!("{}:{number}", folder.path.join(&folder.receipt_name).display()))
                    .next("restore the file, or delete it along with the exported files")
            })?);
        }
        Ok(folder)
    }

    /// Nothing if there is no such file; an error if it is no place for an exported one.
    fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let path = self.path.join(name);
        let refuse = |why: &str| Err(Error::new(why).at(path.display()).next("choose another --output"));
        if self.model.as_ref().is_some_and(|model| lower(&path).starts_with(model)) {
            return refuse("would be inside the model, which an export never writes to");
        }
        if path.ancestors().take_while(|part| *part != self.path).any(Path::is_symlink) {
            return refuse("is behind a symbolic link, and purport writes through none");
        }
        if path.exists() && !path.is_file() {
            return refuse("is in the way, and is not a regular file");
        }
        match fs::read(&path) {
            Ok(bytes) => Ok(Some(bytes)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => refuse(&format!("could not be read: {error}")),
        }
    }

    fn found(&self, name: &str) -> Result<Option<Hash>> {
        Ok(self.read(name)?.as_deref().map(hash))
    }

    fn write(&self, files: &[File]) -> Result<()> {
        let changes = files.iter().map(|File { path, text }| FileChange {
            path,
            bytes: Some(text.as_bytes()),
            is_new: !self.path.join(path).exists(),
        });
        files::write_all(&self.path, &changes.collect::<Vec<_>>(), &Unwatched)
            .map_err(|error| error.at(self.path.display()))
    }

    fn write_receipt<'r>(&self, items: impl Iterator<Item = &'r (String, Hash)>) -> Result<()> {
        let text: String = items.map(|(path, hash)| format!("{}  {path}\n", hex::encode(hash))).collect();
        if self.found(&self.receipt_name)? == Some(hash(text.as_bytes())) {
            return Ok(());
        }
        self.write(&[File { path: self.receipt_name.clone(), text }])
    }

    /// Removes what an earlier run wrote and this one does not, and counts it.
    fn remove_stale(&self, wanted: &BTreeSet<(String, Hash)>, warn: &dyn Fn(&str)) -> Result<usize> {
        let wanted: BTreeSet<_> = wanted.iter().map(|(path, _)| path).collect();
        let mut stale: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (path, hash) in self.receipt.iter().filter(|(path, _)| !wanted.contains(path)) {
            stale.entry(path).or_default().push(*hash);
        }
        let mut removals = Vec::new();
        for (path, hashes) in stale {
            match self.found(path) {
                Ok(None) => {}
                Ok(Some(found)) if hashes.contains(&found) => {
                    removals.push(FileChange { path, bytes: None, is_new: false })
                }
                _ => warn(&format!("{path} is no longer exported, but it was changed since, so it stays")),
            }
        }
        files::write_all(&self.path, &removals, &Unwatched).map_err(|error| error.at(self.path.display()))?;
        for (folder, _) in removals.iter().filter_map(|removal| removal.path.rsplit_once('/')) {
            // This fails for a folder that still holds something, as it should.
            let _ = fs::remove_dir(self.path.join(folder));
        }
        Ok(removals.len())
    }
}
