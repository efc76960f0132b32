//! Keys that are indexes into a dictionary of text. The rows are grouped by their indexes, and only the groups' keys are
//! decoded. Whatever is odd about such a key is left to the usual way, which reads and judges its rows one by one.

use super::grouping::Grouping;
use crate::column::arrays::FieldArrays;
use crate::data_type::DataType;
use crate::error::{Error, Result};
use crate::keys::KeyIds;
use crate::memory::{Lifetime, Span};
use crate::passes::{Backend, FieldSpans, Reading};
use crate::transfer::call::Call;
use crate::transfer::field::{Data, Field};
use crate::transfer::operand::{Operand, Place};
use crate::transfer::text_source::TextSource;

/// Reading and checking a whole dictionary pays if it has so many rows for each value,
const ROWS_PER_VALUE: u64 = 4;
/// and groups of the batch's own pay from so many rows on.
const FEWEST_ROWS: u64 = 1 << 12;

pub struct EncodedKeys<'a> {
    /// A batch's fields, with indexes in place of some keys.
    pub fields: Vec<Field<'a>>,
    /// For each key that is encoded, its distinct values.
    dictionaries: Vec<Option<FieldArrays>>,
}

impl<'a> EncodedKeys<'a> {
    /// `None` if no key is encoded, or this would not pay.
    pub fn of(call: &Call, grouping: &Grouping, fields: &[Field<'a>]) -> Result<Option<Self>> {
        let (mut with_indexes, mut dictionaries) = (None, Vec::new());
        for (place, key) in fields[..grouping.key_count].iter().enumerate() {
            let is_aggregated = || grouping.aggregates.iter().any(|aggregate| aggregate.fields().contains(&place));
            let mut dictionary = None;
            if let Some((indexes, values)) = indexes_and_values(key).filter(|_| !is_aggregated()) {
                dictionary = if_distinct(call, &values)?;
                if dictionary.is_some() {
                    log::debug!(target: "plans", "{} rows of a dictionary are grouped by their indexes", key.len());
                    with_indexes.get_or_insert_with(|| fields.to_vec())[place] = indexes;
                }
            }
            dictionaries.push(dictionary);
        }
        Ok(with_indexes.map(|fields| EncodedKeys { fields, dictionaries }))
    }

    pub fn may_pay(key: &Field) -> bool {
        indexes_and_values(key).is_some()
    }

    /// The values for each of the groups' keys that is encoded. `None` if an index is outside its dictionary.
    pub fn decode(&self, backend: &dyn Backend, keys: &[FieldSpans]) -> Result<Option<Vec<Option<FieldArrays>>>> {
        let mut decoded = Vec::new();
        for ((dictionary, &indexes), field) in self.dictionaries.iter().zip(keys).zip(&self.fields) {
            let Some(values) = dictionary else {
                decoded.push(None);
                continue;
            };
            let (rows, nulls) =
                (backend.array(indexes.len(), 8, Lifetime::Scratch)?, backend.array(indexes.len(), 1, Lifetime::Kept)?);
            let as_rows = FieldSpans { nulls: Some(nulls.span()), ..rows.span().into() };
            backend.convert_integers((indexes, field.data_type.reading()), (as_rows, Reading::Signed))?;
            let range = backend.survey(&[as_rows])?[0];
            if range.least < 0 || range.greatest >= values.size().rows as i64 {
                return Ok(None);
            }
            backend.fill_flagged(nulls.span(), u64::MAX, rows.span())?;
            let mut keys = FieldArrays::taken(backend, values.data_type, values.spans(), Some(rows.span()))?;
            backend.synchronize()?;
            if range.has_nulls {
                keys.set_nulls(nulls);
            }
            decoded.push(Some(keys));
        }
        Ok(Some(decoded))
    }

    /// The same for a result, whose first fields are the keys.
    pub fn decode_result(
        &self,
        backend: &dyn Backend,
        mut result: Vec<FieldArrays>,
    ) -> Result<Option<Vec<FieldArrays>>> {
        let decoded = self.decode(backend, &Vec::from_iter(result.iter().map(FieldArrays::spans)))?;
        Ok(decoded.map(|decoded| {
            for (field, keys) in result.iter_mut().zip(decoded) {
                keys.into_iter().for_each(|keys| *field = keys);
            }
            result
        }))
    }
}

fn indexes_and_values<'a>(key: &Field<'a>) -> Option<(Field<'a>, Field<'a>)> {
    let Data::Text { source: TextSource::Foreign(text), first, len } = key.data else { return None };
    let encoding = text.encoding()?;
    // The largest indexes of this type would not fit a row number.
    if encoding.index_type == DataType::ULong || len < FEWEST_ROWS.max(ROWS_PER_VALUE * encoding.value_count) {
        return None;
    }
    let all_indexes = Span::of(encoding.indexes).cast(first + len, encoding.index_type.width());
    let indexes = Operand { place: Place::Host(all_indexes.skip(first)), data_type: encoding.index_type };
    let mut indexes = Field { nulls: key.nulls, ..indexes.into() };
    if let Some(array) = encoding.nulls {
        let flags = Operand { place: Place::Array { array, first, len }, data_type: DataType::Boolean };
        indexes = indexes.with_nulls(flags).ok()?;
    }
    Some((indexes, Field::of_text(key.data_type, TextSource::Foreign(encoding.values), encoding.value_count)))
}

/// A copy of the values on the call's device, unless one is bad or comes twice.
fn if_distinct(call: &Call, values: &Field) -> Result<Option<FieldArrays>> {
    call.and_wait(|backend| {
        let copy = match FieldArrays::copy_of(call, values) {
            Err(Error::InvalidArgument(_)) => return Ok(None),
            copy => copy?,
        };
        let mut distinct = KeyIds::new(backend, [values.data_type].into_iter())?;
        distinct.add_all(backend, &[copy.spans()])?;
        backend.synchronize()?;
        Ok((distinct.len() == values.len()).then_some(copy))
    })
}
