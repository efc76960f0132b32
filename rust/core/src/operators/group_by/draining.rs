//! Taking out the groups whose key is below a bound.

use super::by_parts::concatenated;
use super::grouping::Grouping;
use super::running::RunningGroups;
use crate::column::arrays::FieldArrays;
use crate::data_type::DataType;
use crate::error::Result;
use crate::memory::{Array, Lifetime};
use crate::passes::{Backend, FieldSpans, Reading, Selection};
use crate::transfer::call::Call;

pub fn can_be_drained_by(data_type: DataType) -> bool {
    data_type.is_integer() || matches!(data_type.storage(), DataType::Int | DataType::Long)
}

impl RunningGroups {
    /// Returns the result of the groups whose key in this place is below the bound, and drops them. A failure changes nothing.
    pub fn drain(&mut self, call: &Call, grouping: &Grouping, key: usize, bound: i64) -> Result<Vec<FieldArrays>> {
        let parts = self.map_parts(call, |call, groups| {
            call.and_wait(|backend| {
                let is_below = flag_below(backend, groups.keys()[key], grouping.types[key].reading(), bound)?;
                let flagged = |flag| match groups.len() {
                    0 => groups.copy(backend, None),
                    _ => groups.copy(
                        backend,
                        backend.select(is_below.span(), Selection::Equal(flag), 4)?.as_ref().map(Array::span),
                    ),
                };
                let leaving = flagged(1)?;
                let staying = (leaving.len() > 0).then(|| flagged(0)).transpose()?;
                Ok((grouping.last_result(backend, leaving)?, staying))
            })
        })?;
        let (results, staying): (_, Vec<_>) = parts.into_iter().unzip();
        let result = concatenated(call, results)?;
        for (groups, staying) in self.parts.iter_mut().zip(staying) {
            staying.into_iter().for_each(|staying| *groups = staying);
        }
        Ok(result)
    }
}

/// A flag for each integer that is not null, and below the bound.
fn flag_below(backend: &dyn Backend, integers: FieldSpans, reading: Reading, bound: i64) -> Result<Array> {
    let scratch = |width| backend.array(integers.len(), width, Lifetime::Scratch);
    let (longs, is_no_long, has_other_sign, is_below) = (scratch(8)?, scratch(1)?, scratch(1)?, scratch(1)?);
    if integers.len() == 0 {
        return Ok(is_below);
    }
    let as_longs = FieldSpans { nulls: Some(is_no_long.span()), ..longs.span().into() };
    backend.convert_integers((integers, reading), (as_longs, Reading::Signed))?;
    // The passes compare without a sign, which is right for numbers that have the bound's.
    backend.flag_by_bound(longs.span(), bound.cast_unsigned(), true, is_below.span())?;
    backend.flag_by_bound(longs.span(), 1 << 63, bound < 0, has_other_sign.span())?;
    backend.fill_flagged(has_other_sign.span(), (bound >= 0).into(), is_below.span())?;
    backend.fill_flagged(is_no_long.span(), 0, is_below.span()).map(|()| is_below)
}
