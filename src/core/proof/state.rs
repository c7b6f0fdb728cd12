//! The state of a claim, and the evidence behind it.

use std::ops::{AddAssign, SubAssign};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::claim::{Claim, Test};
use super::partitions::PartitionMismatch;
use super::record::{Run, Source};
use crate::core::base::keywords::keywords;
use crate::core::base::name::ObjectId;
use crate::core::base::time::Time;
use crate::core::base::words::joined;
use crate::core::schema::attribute::Attribute;

keywords! {
    pub enum ProofState {
        Proved = "proved",
        Refuted = "refuted",
        Partial = "partial",
        Stale = "stale",
        Unchecked = "unchecked",
    }
}

impl FromStr for ProofState {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::from_word(text.trim());
        found.ok_or_else(|| format!("the states are {}", joined(Self::ALL.map(Self::word))))
    }
}

/// The run or the snapshot that a state rests on.
#[derive(Debug, Clone, Copy)]
pub struct Citation {
    pub source: Source,
    pub at: Time,
    pub commit: Option<ObjectId>,
    pub violations: u64,
}

impl From<&Run> for Citation {
    fn from(run: &Run) -> Self {
        Self { source: run.source, at: run.at, commit: run.commit, violations: run.violations }
    }
}

/// A test that has no current run over the whole table.
#[derive(Debug, Clone, Copy)]
pub struct DueTest {
    pub test: Test,
    pub last_run: Option<Time>,
}

#[derive(Debug, Clone)]
pub struct Proof {
    pub claim: Claim,
    pub state: ProofState,
    pub why: String,
    pub evidence: Option<Citation>,
    /// For a refuted claim: its oldest violation that still stands, and the last proof before that.
    pub refuted_since: Option<(Time, Option<Time>)>,
    pub due: Vec<DueTest>,
}

impl Proof {
    /// Whether `summary.unchecked` counts it. That count is older than proofs, and leaves references out.
    pub fn is_open(&self) -> bool {
        self.claim.attribute() != Attribute::References
            && !matches!(self.state, ProofState::Proved | ProofState::Refuted)
    }
}

/// What the evidence says of one table at one time.
#[derive(Debug, Clone, Default)]
pub struct TableProofs {
    pub claims: Vec<Proof>,
    pub partitions: Vec<PartitionMismatch>,
    /// The next time at which this may change although neither the model nor the catalog does.
    pub next_change: Option<Time>,
}

/// How many claims are in each state.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProofCounts([usize; ProofState::ALL.len()]);

impl ProofCounts {
    pub fn of<'a>(proofs: impl IntoIterator<Item = &'a Proof>) -> Self {
        let mut counts = Self::default();
        proofs.into_iter().for_each(|proof| counts.0[proof.state as usize] += 1);
        counts
    }

    pub fn each(self) -> impl Iterator<Item = (ProofState, usize)> {
        ProofState::ALL.into_iter().zip(self.0)
    }

    pub fn get(self, state: ProofState) -> usize {
        self.0[state as usize]
    }

    pub fn total(self) -> usize {
        self.0.iter().sum()
    }
}

impl AddAssign for ProofCounts {
    fn add_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own += other);
    }
}

impl SubAssign for ProofCounts {
    fn sub_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own -= other);
    }
}
