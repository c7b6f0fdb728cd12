//! `demo`: four months of a team's work, done with the same code as a user's commands.

mod lake;
mod work;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::{NaiveTime, TimeDelta};

use self::lake::Day;
use crate::app::commands::adopt::{Adopt, adopt};
use crate::app::commands::import::{Import, import};
use crate::app::commands::init;
use crate::app::commands::propose::{Propose, propose};
use crate::app::commands::waive::waive;
use crate::app::context::{Console, Context};
use crate::app::edits::EditLock;
use crate::app::load::exports::Exports;
use crate::app::load::workspace::Workspace;
use crate::core::adopt::AdoptOptions;
use crate::core::base::error::{Error, Result};
use crate::core::base::progress::Unwatched;
use crate::core::base::scope::Scope;
use crate::core::base::time::Time;
use crate::core::model::edit::{ModelEditor, WaiverTerms};
use crate::core::model::files::POLICY_FILE;
use crate::core::outcome::Proved;
use crate::core::proof::claim::{Claim, Test};
use crate::core::proof::record::{Run, Source, TableRecord};
use crate::core::rules::field_type_drift;
use crate::core::schema::dataset::{Dataset, InnerField};
use crate::files;
use crate::store::Repo;
use crate::yaml;

const FIRST_DAY: Day = -126;
pub const PROPOSAL: &str = "purport/drift";

enum Action {
    Adopt(&'static str),
    ListInnerFields(&'static str),
    AcceptDrift(&'static str),
    /// Type files that hold only meaning, which is copied into the model's.
    Define(&'static str),
    SetPolicy,
    WaiveWidening(&'static str),
}

/// When, which team, the commit's message, and what it does.
#[rustfmt::skip]
const STORY: &[(Day, &str, &str, &[Action])] = &[
    (-126, "shop-data", "Adopt the sales tables", &[Action::Adopt("sales")]),
    (-118, "shop-data", "Say what orders, customers and products mean", &[Action::Define(include_str!("sales.yaml"))]),
    (-103, "finance-data", "Govern logistics and finance", &[Action::Adopt("logistics"), Action::Adopt("finance"), Action::Define(include_str!("operations.yaml"))]),
    (-96, "shop-data", "Adopt page views", &[Action::Adopt("web")]),
    (-80, "shop-data", "Accept the referrer column", &[Action::AcceptDrift("web")]),
    (-54, "crm-data", "Mark the personal data inside structs", &[Action::ListInnerFields("sales"), Action::ListInnerFields("logistics"), Action::Define(include_str!("nested.yaml"))]),
    (-47, "analytics", "Govern the reporting views", &[Action::Adopt("reporting"), Action::Define(include_str!("reporting.yaml"))]),
    (-40, "finance-data", "Follow the ledger's rename", &[Action::AcceptDrift("finance")]),
    (-26, "shop-data", "Ignore scratch tables, and fail on stale snapshots", &[Action::SetPolicy]),
    (-12, "finance-data", "Waive the wider exchange rate", &[Action::WaiveWidening("finance.fx_rates.rate")]),
];

/// Subjects, each with its number of violations.
type Faults = &'static [(&'static str, u64)];

/// When the checks of which tables ran, and what they found.
const CHECKS: &[(Day, &[&str], Faults)] = &[
    (-42, &["finance.ledger"], &[]),
    (-7, &["sales.customers", "sales.orders"], &[]),
    (-2, &["sales.products"], &[("sales.products.category", 12)]),
];

/// The demo's own commands have nothing to tell the user.
impl Console for Unwatched {
    fn warn(&self, _: &str) {}
}

fn empty_folder(context: &Context<'_>, folder: Option<&Path>) -> Result<PathBuf> {
    let made = match folder.map(|folder| context.folder.join(folder)) {
        Some(folder) if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) => {
            return Err(Error::new("the folder is not empty")
                .at(folder.display())
                .next("name a new folder, or none for a temporary one"));
        }
        Some(folder) => std::fs::create_dir_all(&folder).map(|()| folder),
        None => tempfile::Builder::new().prefix("purport-demo-").tempdir().map(tempfile::TempDir::keep),
    };
    made.and_then(|folder| folder.canonicalize()).map_err(|error| {
        Error::new(format!("could not make the demo's folder: {error}")).next("name another folder")
    })
}

/// Returns the folder, whose newest snapshot is from the last 06:00 UTC.
pub fn build(context: &Context<'_>, folder: Option<&Path>, program: &str) -> Result<PathBuf> {
    let (root, six_hours) = (empty_folder(context, folder)?, TimeDelta::hours(6));
    let today = (context.now() - six_hours).date_naive().and_time(NaiveTime::MIN).and_utc() + six_hours;
    let at = |time: Time| Context {
        folder: root.clone(),
        pinned_now: Some(time),
        catalog_branch: None,
        environment: None,
        console: &Unwatched,
        ..*context
    };
    // A repository of its own, even inside another one; and nobody's key should sign invented work.
    let repo = Repo::init(&root, "main")?;
    for (key, value) in
        [("commit.gpgSign", "false"), ("user.name", "export-job"), ("user.email", "export-job@example.com")]
    {
        repo.git_does(&["config", key, value])?;
    }
    init::init(&at(today), Path::new("."), program)?;
    context.console.stage("Building the demo", Some(FIRST_DAY.unsigned_abs() as usize));
    for day in FIRST_DAY..=0 {
        let morning = today + TimeDelta::days(day);
        if day % 7 == 0 || day > -4 {
            import_day(&Workspace::open(at(morning))?, day)?;
        }
        for (_, team, message, actions) in STORY.iter().filter(|(when, ..)| *when == day) {
            let workspace = Workspace::open(at(morning + six_hours))?;
            actions.iter().try_for_each(|action| action.carry_out(&workspace))?;
            repo.commit_all(message, team, morning + six_hours)?;
        }
        for (_, tables, faults) in CHECKS.iter().filter(|(when, ..)| *when == day) {
            record_checks(&Workspace::open(at(morning))?, tables, faults)?;
        }
        if day == 0 {
            work::record_work(&Workspace::open(at(morning))?)?;
        }
        context.console.step();
    }
    let options =
        Adopt { options: AdoptOptions { update: true, ..AdoptOptions::default() }, ..Adopt::default() };
    propose(
        &Workspace::open(at(today))?,
        &Propose { branch: PROPOSAL.to_owned(), adopt: options, breaking: false },
    )?;
    repo.git_does(&["config", "--remove-section", "user"]).map(|()| root)
}

fn import_day(workspace: &Workspace<'_>, day: Day) -> Result<()> {
    let path = "exports/catalog.json";
    let (root, export) =
        (workspace.models().root()?, format!("{}\n{}\n", lake::export(day), lake::crawlers()));
    let replaces = if day == FIRST_DAY { files::Replaces::Nothing } else { files::Replaces::AnyFile };
    let change = files::FileChange { path, bytes: Some(export.as_bytes()), replaces };
    files::write_all(root, &[change], &Unwatched)?;
    let exports = Exports { paths: vec![path.into()], complete: true, ..Exports::default() };
    import(&workspace.snapshots(), &exports, &Import::default()).map(drop)
}

/// Records what the exported checks would have returned.
fn record_checks(workspace: &Workspace<'_>, tables: &[&str], faults: Faults) -> Result<()> {
    let (model, now) = (workspace.models().load_for_editing()?, workspace.context.now());
    let mut records = BTreeMap::<_, TableRecord>::new();
    for dataset in model.loaded().datasets().filter(|it| tables.contains(&it.id.to_string().as_str())) {
        for claim in Claim::all_in(dataset) {
            let violations = faults
                .iter()
                .find(|(subject, _)| *subject == claim.subject.to_string())
                .map_or(0, |fault| fault.1);
            let run = |test: &Test| Run {
                rows: Some(4_180),
                ..Run::new(&claim, *test, Source::Query, now, violations)
            };
            records.entry(dataset.id.clone()).or_default().runs.extend(claim.tests().iter().map(run));
        }
    }
    workspace
        .snapshots()
        .evidence()?
        .record(&records, &format!("Evidence: {}", Proved::of(&records).extent()), now)
        .map(drop)
}

impl Action {
    fn carry_out(&self, workspace: &Workspace<'_>) -> Result<()> {
        let adopt_selected = |selector: &str, options: AdoptOptions| {
            adopt(
                workspace,
                &Adopt {
                    scope: Scope::Selected(vec![selector.parse().map_err(Error::new)?]),
                    options,
                    ..Adopt::default()
                },
            )
            .map(drop)
        };
        match self {
            Self::Adopt(selector) => adopt_selected(selector, AdoptOptions::default()),
            Self::ListInnerFields(selector) => {
                adopt_selected(selector, AdoptOptions { nested: true, ..AdoptOptions::default() })
            }
            Self::AcceptDrift(selector) => {
                adopt_selected(selector, AdoptOptions { update: true, ..AdoptOptions::default() })
            }
            Self::Define(types) => {
                let lock = EditLock::take(&workspace.models(), false)?;
                let (source, model) = workspace.models().load_for_editing()?.into_parts();
                let mut editor = ModelEditor::new(model);
                for text in types.split("\n---\n") {
                    let written = yaml::read_type("the demo", text)?;
                    editor.edit(&written.id, |dataset, _| copy_meaning(&written, dataset));
                }
                lock.apply(&editor, &source).map(drop)
            }
            Self::SetPolicy => files::replace_file(
                &workspace.models().root()?.join(POLICY_FILE),
                include_bytes!("purport.yaml"),
                &Unwatched,
            ),
            Self::WaiveWidening(subject) => {
                let until = Some(workspace.context.now().date_naive() + TimeDelta::days(45));
                let terms = WaiverTerms { reason: "The provider is trying out more digits.".into(), until };
                waive(
                    workspace,
                    &field_type_drift::RULE,
                    &subject.parse().map_err(Error::new)?,
                    &terms,
                    false,
                )
                .map(drop)
            }
        }
    }
}

fn copy_meaning(written: &Dataset, dataset: &mut Dataset) {
    if !written.meaning.is_empty() {
        dataset.meaning = written.meaning.clone();
    }
    for from in written.elements() {
        let Some(element) = dataset.element_mut(&from.name) else { continue };
        element.meaning = from.meaning.clone();
        for InnerField { path, meaning } in &mut element.fields {
            *meaning = from.meaning_at(path).cloned().unwrap_or_default();
        }
    }
}
