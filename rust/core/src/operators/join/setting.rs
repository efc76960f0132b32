//! What one call of a join is to give, and where its steps run.

use super::JoinType;
use super::right_side::RightSide;
use crate::error::Result;
use crate::memory::{Lifetime, Span};
use crate::transfer::call::Call;
use crate::transfer::round_trip::RoundTrip;

/// Which part of a join a call gives. The spans have a flag for each id that some left row has had.
#[derive(Clone, Copy)]
pub enum Stage<'a> {
    Whole,
    /// The rows that these left rows decide. It sets their flags.
    Batch(Span<'a>),
    /// The rows that depend on all batches. There are no left rows.
    End(Span<'a>),
}

#[derive(Clone, Copy)]
pub struct Joining<'a> {
    pub right: &'a RightSide,
    pub how: JoinType,
    pub stage: Stage<'a>,
}

/// Where a call's steps run.
#[derive(Clone, Copy)]
pub struct Workplaces<'a> {
    /// The steps that read the right side.
    pub device: &'a Call,
    /// The others. In a round trip that is the host.
    pub near_left: &'a Call,
    pub round_trip: Option<RoundTrip<'a>>,
}

impl<'a> Workplaces<'a> {
    pub fn all_in(call: &'a Call) -> Self {
        Workplaces { device: call, near_left: call, round_trip: None }
    }

    pub fn of_round_trip(trip: RoundTrip<'a>) -> Self {
        Workplaces { device: trip.gpu, near_left: trip.host, round_trip: Some(trip) }
    }

    /// The lifetime of the arrays that both places use.
    pub fn shared(self) -> Lifetime {
        if self.round_trip.is_some() { Lifetime::Kept } else { Lifetime::Scratch }
    }

    /// Lets the steps near the left side use what the device has written.
    pub fn hand_over(self) -> Result<()> {
        if self.round_trip.is_some() { self.device.backend.finish() } else { Ok(()) }
    }
}
