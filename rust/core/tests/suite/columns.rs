//! Columns of any type: copying, nulls, `take` and `filter`.

use jcuhash::{Column, DataType, Device, Error, Input, Output, Text};
use rand::Rng;

use crate::inputs;
use crate::rows::{self, ROW_TYPES, Row, RowType};
use crate::sums::with_short_chunks;

crate::tests!(
    rows_are_copied_taken_and_filtered,
    a_row_outside_is_refused,
    a_null_never_passes_for_zero,
    text_is_copied_out_as_arrow_holds_it
);

fn rows_are_copied_taken_and_filtered(device: &Device) {
    let mut random = inputs::random(41);
    for (row_type, len) in ROW_TYPES.into_iter().zip([1500, 700, 0, 1, 2000, 3, 4, 5, 1300, 0, 900]) {
        let device = &if len == 700 { with_short_chunks(device) } else { device.clone() };
        let population = row_type.population(&mut random, 400);
        let rows = rows::draw(&mut random, &population, len);
        let numbers = Vec::from_iter((0..len + 7).map(|_| random.random_range(-1..len as i64)));
        let [is_null, keep] = [9, 2].map(|share| Vec::from_iter(numbers.iter().map(|_| random.random_ratio(1, share))));
        let null: Row = vec![None; row_type.fields().len()];
        let taken = numbers
            .iter()
            .zip(&is_null)
            .map(|(&row, &is_null)| if is_null || row < 0 { &null } else { &rows[row as usize] });
        let kept = (0..len).filter(|&row| keep[row] && !is_null[row]).map(|row| &rows[row]);
        row_type.with_batch(device, &rows, |batch| {
            assert!(rows::read(batch.copy_to(device).unwrap().input().copy_to(&Device::cpu()).unwrap()) == rows);
            let numbers = Input::from(&numbers).with_nulls(&is_null).unwrap().copy_to(device).unwrap();
            assert!(rows::read(batch.take(&numbers).unwrap()).iter().eq(taken), "{row_type:?}");
            let keep = Input::from(&keep[..len]).with_nulls(&is_null[..len]).unwrap();
            assert!(rows::read(batch.filter(keep).unwrap()).iter().eq(kept), "{row_type:?}");
        });
    }
}

fn a_row_outside_is_refused(device: &Device) {
    let words = Input::<Text>::from(&["a", "b"]).copy_to(device).unwrap();
    for (rows, cause) in [([0, -1, 2], "row 2 of the rows is 2,"), ([-1, -2, 5], "row 1 of the rows is -2,")] {
        let error = words.input().take(&rows).err();
        assert!(matches!(&error, Some(Error::InvalidArgument(message)) if message.starts_with(cause)), "{error:?}");
    }
}

fn a_null_never_passes_for_zero(device: &Device) {
    let column: Column<i16> =
        Input::from(&[4, 5, 6]).with_nulls(&[false, true, false]).unwrap().copy_to(device).unwrap();
    assert_eq!(column.to_vec(), Err(Error::InvalidArgument("row 1 of the source is null".into())));
    let (both, mut filled, mut nulls) = (column.input().with_nulls(&[false, false, true]).unwrap(), [0; 3], [true; 3]);
    Output::from(&mut filled).copy_from_or(both, -1).and_then(|()| both.nulls(&mut nulls)).unwrap();
    assert_eq!((filled, nulls, both.null_count()), ([4, -1, -1], [false, true, true], Ok(2)));
    assert_eq!(column.input().slice(2, 1).unwrap().to_vec(), Ok(vec![6]));
}

fn text_is_copied_out_as_arrow_holds_it(device: &Device) {
    check_text_for_arrow(&with_short_chunks(device), 1300);
    check_text_for_arrow(device, 40_000);
}

fn check_text_for_arrow(device: &Device, len: u64) {
    let row_type = RowType::Single(DataType::Bytes);
    let mut rows = row_type.population(&mut inputs::random(42), len);
    rows[77][0] = Some((0..70_001).map(|at| at as u8).collect());
    let texts = || rows.iter().map(|row| row[0].as_deref().unwrap_or_default());
    row_type.with_batch(device, &rows, |batch| {
        let (mut ends, mut bytes) = (vec![0i32; rows.len()], vec![0u8; batch.text_bytes().unwrap() as usize]);
        assert!(batch.copy_text_to::<i32>(&mut ends, &mut bytes[1..]).is_err());
        batch.copy_text_to::<i32>(&mut ends, &mut bytes).unwrap();
        assert!(bytes.iter().eq(texts().flatten()));
        let right_ends = texts().scan(0, |end, text| {
            *end += text.len() as i32;
            Some(*end)
        });
        assert!(ends.into_iter().eq(right_ends));
    });
}
