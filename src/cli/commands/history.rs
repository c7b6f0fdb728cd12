//! `history`, `log` and `blame`.

use clap::{Args, ValueEnum};
use itertools::Either;

use crate::app::commands::blame::blame;
use crate::app::commands::history::{HistoryQuery, history};
use crate::app::commands::log::log;
use crate::app::load::point::Point;
use crate::cli::args::{Output, Selectors, Tabular, TextOrJson};
use crate::cli::session::{Session, Status};
use crate::core::audit::totals::Filter;
use crate::core::base::error::{Error, Result};
use crate::core::base::owner::Owner;
use crate::core::base::selector::Selector;
use crate::core::base::time::{Age, Time, parse_end, parse_start};
use crate::core::history::{Period, Window};
use crate::core::rules::Rule;
use crate::render::{csv, json, text};

#[derive(Args)]
struct Dates {
    /// From the start of this date, from this time, or from so long ago, such as 90d
    #[arg(long, value_name = "TIME", value_parser = start_or_age)]
    since: Option<Either<Time, Age>>,
    /// To the end of this date, or to this time
    #[arg(long, value_name = "TIME", value_parser = parse_end)]
    until: Option<Time>,
}

fn start_or_age(text: &str) -> Result<Either<Time, Age>, String> {
    text.parse().map(Either::Right).or_else(|_| parse_start(text).map(Either::Left))
}

impl Dates {
    fn window(&self, now: Time) -> Result<Window> {
        let since = self.since.map(|since| since.left_or_else(|age| age.before(now)));
        if since.zip(self.until).is_some_and(|(since, until)| until < since) {
            return Err(Error::new("--until is before --since").next("swap the two"));
        }
        Ok(Window { since, until: self.until })
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Every {
    Day,
    Week,
    Month,
}

/// Show findings and coverage over time, and each episode of drift
///
/// There is one point per snapshot, and one per commit that changed the model. Each is the audit as
/// of that time, with the model and policy as they then stood.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  purport history --every week\n  purport history sales --owner finance-data --format csv"
)]
pub struct History {
    #[command(flatten)]
    selectors: Selectors,
    /// Compare every snapshot with the model at this revision, date or time
    #[arg(long, value_name = "POINT")]
    model: Option<Point>,
    #[command(flatten)]
    dates: Dates,
    /// Count only this rule's findings; may be repeated
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    rule: Vec<&'static Rule>,
    /// Count only this owner's findings and tables
    #[arg(long, value_name = "NAME")]
    owner: Option<Owner>,
    /// Keep only the last point of each day, week or month
    #[arg(long, value_name = "PERIOD")]
    every: Option<Every>,
    /// With --format csv: write the episodes instead of the points
    #[arg(long)]
    episodes: bool,
    /// List every point and episode, however many
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    output: Output<Tabular>,
}

impl History {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        if self.episodes && self.output.format != Tabular::Csv {
            return Err(Error::new("--episodes chooses between the two tables of --format csv")
                .next("add --format csv; text and JSON hold the episodes already"));
        }
        let history = history(
            &session.workspace()?,
            &HistoryQuery {
                scope: self.selectors.scope(),
                model: self.model,
                filter: Filter { rules: self.rule, owner: self.owner, ..Filter::default() },
                window: self.dates.window(session.context.now())?,
                every: self.every.map(|every| match every {
                    Every::Day => Period::Day,
                    Every::Week => Period::Week,
                    Every::Month => Period::Month,
                }),
            },
        )?;
        if self.output.format == Tabular::Csv {
            history.caveats.iter().for_each(|caveat| session.context.console.warn(&caveat.to_string()));
        }
        session.print(&self.output.output, |out| match self.output.format {
            Tabular::Text => text::history::history(out, &history, self.verbose)
                .and_then(|()| text::history::caveats(out, &history.caveats)),
            Tabular::Json => json::document(out, json::history::HistoryResult::of(&history)),
            Tabular::Csv if self.episodes => csv::episodes(out, &history),
            Tabular::Csv => csv::points(out, &history),
        })
    }
}

/// List changes of the catalog and of the model on one timeline, newest first
#[derive(Args)]
#[command(after_help = "Example:\n  purport log sales.orders.customer_id")]
pub struct Log {
    #[command(flatten)]
    selectors: Selectors,
    #[command(flatten)]
    dates: Dates,
    #[command(flatten)]
    output: Output<TextOrJson>,
}

impl Log {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let workspace = session.workspace()?;
        let (events, caveats) =
            log(&workspace, &self.selectors.scope(), self.dates.window(session.context.now())?)?;
        session.print(&self.output.output, |out| match self.output.format {
            TextOrJson::Text => text::history::log(out, &events, &workspace.policy)
                .and_then(|()| text::history::caveats(out, &caveats)),
            TextOrJson::Json => {
                json::document(out, json::history::Log::of(&events, &caveats, &workspace.policy))
            }
        })
    }
}

/// Show who last changed each claim on the governed branch, and when
#[derive(Args)]
#[command(after_help = "Examples:\n  purport blame sales.orders\n  purport blame '*' --older-than 1y")]
pub struct Blame {
    /// A database, a table, a field or a glob
    selector: Selector,
    /// Only the owners and definitions that nobody has touched for this long, such as 6mo or 1y
    #[arg(long, value_name = "AGE")]
    older_than: Option<Age>,
    #[command(flatten)]
    output: Output<TextOrJson>,
}

impl Blame {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let blame = blame(&session.workspace()?, &self.selector, self.older_than)?;
        session.print(&self.output.output, |out| match self.output.format {
            TextOrJson::Text => text::history::blame(out, &blame),
            TextOrJson::Json => json::document(out, json::history::BlameResult::of(&blame)),
        })
    }
}
