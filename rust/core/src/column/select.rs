//! Copying a batch, or some of its rows, into a new column.

use once_cell::unsync::OnceCell;

use super::Column;
use super::arrays::FieldArrays;
use super::input::Input;
use crate::data_type::DataType;
use crate::device::Device;
use crate::error::{Error, Result, require};
use crate::memory::{Array, Lifetime, Span};
use crate::passes::{Backend, FieldSpans, Selection};
use crate::transfer::call::{Call, ResidentField};
use crate::transfer::field::{Data, Field, device_of};
use crate::transfer::listed::{self, RowList, with_listed};

impl<T> Input<'_, T> {
    /// Copies the elements into a new column, and waits.
    pub fn copy_to(self, device: &Device) -> Result<Column<T>> {
        let call = Call::copying(device, &self.fields())?;
        call.and_wait(|_| self.copy_in(&call))
    }

    pub(super) fn copy_in(self, call: &Call) -> Result<Column<T>> {
        let copies = self.fields().iter().map(|field| FieldArrays::copy_of(call, field)).collect::<Result<_>>()?;
        Ok(Column::of_fields(&call.device, copies, self.data_type()))
    }

    /// The rows of these numbers, which are `i32` or `i64`, in a new column. -1 or a null gives a null, and any other
    /// number outside the batch is refused. It runs on a GPU if either side lies there, and waits.
    pub fn take<'b, R: 'b>(self, rows: impl Into<Input<'b, R>>) -> Result<Column<T>> {
        let rows = rows.into().field("the rows")?;
        let found = rows.data_type;
        require!(matches!(found, DataType::Int | DataType::Long), "the rows must be of type INT or LONG, not {found}");
        let (call, none) = (self.call_with(rows)?, u64::MAX >> (64 - 8 * found.width()));
        let bound = self.len().min(none / 2 + 1);
        call.and_wait(|backend| {
            with_filled_nulls(&call, rows, none, |rows| {
                let lacking = check_rows(backend, rows, bound, none)?;
                self.take_rows(&call, rows, lacking.then_some(bound))
            })
        })
    }

    pub(super) fn call_with(self, other: Field) -> Result<Call> {
        let all = [self.fields(), vec![other]].concat();
        Call::new(&device_of(&all), &all, None)
    }

    pub(super) fn take_rows(self, call: &Call, rows: Span, bound: Option<u64>) -> Result<Column<T>> {
        let taking = Taking::new(call, rows);
        let taken = self.fields().iter().map(|field| taking.field(field, bound)).collect::<Result<_>>()?;
        Ok(Column::of_fields(&call.device, taken, self.data_type()))
    }
}

impl<T> Column<T> {
    /// Takes the first of these rows, which lie on its device: as many as have about `most_words` of long texts, and at
    /// least one.
    pub(crate) fn take_some(&self, mut rows: Span, most_words: u64) -> Result<Column<T>> {
        let call = Call::new(self.device(), &[], None)?;
        call.and_wait(|backend| {
            loop {
                let mut words = 0;
                for field in self.spans().iter().filter(|field| field.heap.len() > 0) {
                    words += backend.measure_text(backend.gathered(field.elements, rows)?.span())?.total;
                }
                if words <= most_words || rows.len() == 1 {
                    return self.input().take_rows(&call, rows, None);
                }
                rows = rows.slice(0, (rows.len() * most_words / words).clamp(1, rows.len() / 2));
            }
        })
    }
}

/// Taking the same rows of several fields.
pub struct Taking<'a> {
    call: &'a Call,
    rows: Span<'a>,
    /// Made for the first field that is read row by row.
    rows_on_host: OnceCell<RowList>,
}

impl<'a> Taking<'a> {
    pub fn new(call: &'a Call, rows: Span<'a>) -> Self {
        Taking { call, rows, rows_on_host: OnceCell::new() }
    }

    /// With a `bound`, the rows from that number on are nulls.
    pub fn field(&self, field: &Field, bound: Option<u64>) -> Result<FieldArrays> {
        let Taking { call, rows, .. } = *self;
        let backend = &*call.backend;
        if rows.len() == 0 {
            return FieldArrays::new(backend, field.data_type, 0);
        }
        let mut taken = if listed::pays(call, field, rows.len()) {
            let list = self.rows_on_host.get_or_try_init(|| RowList::download(call, rows))?;
            with_listed(field, list, |listed| FieldArrays::copy_of(call, listed))?
        } else {
            with_spans(call, field, |source| FieldArrays::taken_sharing(backend, field.data_type, source, rows))?
        };
        // A field that has flags has set them for the rows that it lacks.
        if let (Some(bound), None) = (bound, taken.spans().nulls) {
            let nulls = backend.array(rows.len(), 1, Lifetime::Kept)?;
            backend.flag_by_bound(rows, bound, false, nulls.span())?;
            taken.set_nulls(nulls);
        }
        Ok(taken)
    }
}

/// Lends `work` the whole field on the call's device.
pub fn with_spans<T>(call: &Call, field: &Field, work: impl FnOnce(FieldSpans) -> Result<T>) -> Result<T> {
    let on_device = field.homes().next().is_some() || !call.device.is_gpu();
    match field.data {
        Data::Elements { heap, .. } if field.len() > 0 && (heap.is_none() || on_device) => {
            work(call.resident_field(field, 0, u64::MAX)?.spans())
        }
        _ => {
            let copy = FieldArrays::copy_of(call, field)?;
            call.and_wait(|_| work(copy.spans()))
        }
    }
}

/// The whole of a field with at least one row, on a call's device.
pub enum WholeField<'a> {
    Resident(ResidentField<'a>),
    Copied(FieldArrays),
}

impl<'a> WholeField<'a> {
    /// Wait for the device before it is dropped.
    pub fn new(call: &Call, field: &Field<'a>) -> Result<Self> {
        let resident = call.resident_field(field, 0, u64::MAX)?;
        if resident.spans().len() == field.len() {
            return Ok(WholeField::Resident(resident));
        }
        drop(resident);
        FieldArrays::copy_of(call, field).map(WholeField::Copied)
    }

    pub fn spans(&self) -> FieldSpans<'_> {
        match self {
            WholeField::Resident(field) => field.spans(),
            WholeField::Copied(arrays) => arrays.spans(),
        }
    }
}

/// Lends `work` the field's elements, with `bits` for each null.
pub(super) fn with_filled_nulls<T>(
    call: &Call,
    field: Field,
    bits: u64,
    work: impl FnOnce(Span) -> Result<T>,
) -> Result<T> {
    with_spans(call, &field, |FieldSpans { elements, nulls, .. }| {
        let Some(nulls) = nulls else { return work(elements) };
        let filled = call.scratch(elements.len(), elements.width())?;
        call.backend.copy(filled.span(), elements)?;
        call.backend.fill_flagged(nulls, bits, filled.span())?;
        work(filled.span())
    })
}

/// Refuses a row number that is neither below the bound nor `none`. Returns whether any is `none`.
fn check_rows(backend: &dyn Backend, rows: Span, bound: u64, none: u64) -> Result<bool> {
    let outside = if rows.len() > 0 { backend.count(rows, Selection::AtLeast(bound))? } else { 0 };
    if outside == 0 || backend.count(rows, Selection::Equal(none))? == outside {
        return Ok(outside > 0);
    }
    let first =
        |selected: &Option<Array>, at| selected.as_ref().map_or(Ok(at), |rows| backend.element(rows.span(), at));
    let places = backend.select(rows, Selection::AtLeast(bound), 8)?;
    let numbers = places.as_ref().map(|places| backend.gathered(rows, places.span())).transpose()?;
    let wrong = backend.select(numbers.as_ref().map_or(rows, |numbers| numbers.span()), Selection::Below(none), 8)?;
    let place = first(&places, first(&wrong, 0)?)?;
    let number = backend.element(rows, place)?;
    let number = if rows.width() == 4 { (number as i32).into() } else { number as i64 };
    Err(Error::InvalidArgument(format!(
        "row {place} of the rows is {number}, which is outside the {bound} rows there are"
    )))
}
