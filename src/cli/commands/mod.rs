//! Each command's arguments, and how its outcome is shown.

mod annotate;
mod ask;
mod audit;
mod catalog;
mod ci;
mod edit;
mod export;
mod history;
mod inspect;
mod lineage;
mod prove;
mod repair;
mod report;
mod review;
mod setup;
mod share;

use clap::Subcommand;

use crate::cli::session::{Session, Status};
use crate::core::base::error::Result;

macro_rules! commands {
    ($($heading:literal { $($name:ident($arguments:ty),)* })*) => {
        #[derive(Subcommand)]
        pub enum Command {
            $($($name($arguments),)*)*
        }

        /// The headings of `--help`, each with the number of commands under it.
        pub const GROUPS: &[(&str, usize)] = &[$(($heading, [$(stringify!($name),)*].len()),)*];

        impl Command {
            pub fn run(self, session: Session<'_>) -> Result<Status> {
                match self {
                    $($(Self::$name(command) => command.run(&session),)*)*
                }
            }
        }
    };
}

commands! {
    "Get started" {
        Demo(setup::Demo),
        Init(setup::Init),
    }
    "Record the catalog" {
        Import(catalog::Import),
        Trace(lineage::Trace),
        Retract(catalog::Retract),
        Sync(share::Sync),
    }
    "Edit the model" {
        Adopt(edit::Adopt),
        Set(annotate::Set),
        Annotate(annotate::Annotate),
        Rename(edit::Rename),
        Waive(edit::Waive),
    }
    "Check, inspect and repair" {
        Audit(audit::Audit),
        Check(audit::Check),
        Show(inspect::Show),
        Fields(inspect::Fields),
        Lineage(lineage::Lineage),
        Impact(lineage::Impact),
        Repair(repair::Repair),
    }
    "Write queries" {
        Search(ask::Search),
        CheckSql(ask::CheckSql),
        Mcp(ask::Mcp),
    }
    "Prove claims" {
        Prove(prove::Prove),
        Proofs(prove::Proofs),
    }
    "Look back" {
        History(history::History),
        Log(history::Log),
        Blame(history::Blame),
        Diff(review::Diff),
    }
    "Work as a team" {
        Propose(share::Propose),
        Review(review::Review),
        Ci(ci::Ci),
        MergeDriver(share::MergeDriver),
    }
    "Publish" {
        Report(report::Report),
        Export(export::Export),
    }
    "Get help" {
        Explain(setup::Explain),
        Completions(setup::Completions),
    }
}
