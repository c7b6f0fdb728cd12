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
    "Every day" {
        Import(catalog::Import),
        Audit(audit::Audit),
        Show(inspect::Show),
        Adopt(edit::Adopt),
        Report(report::Report),
    }
    "Get started" {
        Demo(setup::Demo),
        Init(setup::Init),
        Explain(setup::Explain),
        Completions(setup::Completions),
    }
    "Edit the model" {
        Set(annotate::Set),
        Annotate(annotate::Annotate),
        Rename(edit::Rename),
        Check(audit::Check),
        Export(export::Export),
    }
    "Answer a drift" {
        Impact(lineage::Impact),
        Repair(repair::Repair),
        Waive(edit::Waive),
        Retract(catalog::Retract),
    }
    "Find data and write queries" {
        Search(ask::Search),
        Fields(inspect::Fields),
        Lineage(lineage::Lineage),
        CheckSql(ask::CheckSql),
        Mcp(ask::Mcp),
    }
    "Record evidence" {
        Trace(lineage::Trace),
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
        Sync(share::Sync),
        Propose(share::Propose),
        Review(review::Review),
        Ci(ci::Ci),
        MergeDriver(share::MergeDriver),
    }
}
