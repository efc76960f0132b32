//! The largest and smallest rows of a frame, against a stable sort.

use jcuhash::DataType::{self, *};
use jcuhash::{Device, Fields, Frame, Input, TimeUnit};
use rand::Rng;

use crate::rows::{self, Row, RowType};
use crate::{group_model, inputs};

crate::tests!(of_every_type, of_rows_that_mislead_a_sample, what_has_no_order_is_refused);

const TYPES: &[DataType] = &[
    String,
    Byte,
    UInt,
    Long,
    ULong,
    Float,
    Double,
    Decimal { precision: 38, scale: 2 },
    Date,
    Timestamp(TimeUnit::Nanos),
];

fn check(device: &Device, types: &'static [DataType], rows: &[Row], field: usize, counts: &[usize]) {
    // As a key, a negative zero is zero.
    let value = |row: &Row| RowType::Single(types[field]).key(&vec![row[field].clone()]).remove(0);
    let with_values = Vec::from_iter(rows.iter().filter_map(|row| Some((value(row)?, row))));
    RowType::Frame(types).with_batch(device, rows, |batch| {
        for largest in [true, false] {
            let mut sorted = with_values.clone();
            sorted.sort_by(|(a, _), (b, _)| {
                let order = group_model::order(types[field], a, b);
                if largest { order.reverse() } else { order }
            });
            for &count in counts {
                let frame = batch.cast::<Frame>();
                let found =
                    if largest { frame.largest(count as u64, field) } else { frame.smallest(count as u64, field) };
                let right = Vec::from_iter(sorted.iter().take(count).map(|&(_, row)| row.clone()));
                assert!(rows::read(found.unwrap()) == right, "{count} of {}, largest: {largest}", types[field]);
            }
        }
    });
}

fn of_every_type(device: &Device) {
    let random = &mut inputs::random(91);
    let population = RowType::Frame(TYPES).population(random, 300);
    let rows = rows::draw(random, &population, 700);
    for field in 1..TYPES.len() {
        check(device, TYPES, &rows, field, &[random.random_range(1..40)]);
    }
    check(device, TYPES, &rows[..60], 7, &[0, 1, 1000]);
    check(device, TYPES, &[], 3, &[5]);
}

fn of_rows_that_mislead_a_sample(device: &Device) {
    let shapes: [fn(i64) -> Option<i64>; 5] = [
        Some,
        // They are one number as doubles.
        |row| Some(i64::MAX - row * 7 % 200),
        |row| (row % 500 == 3).then_some(i64::MIN + row),
        |_| Some(4),
        |_| None,
    ];
    for shape in shapes {
        let row = |row: i64| [shape(row), Some(row)].map(|cell| cell.map(|number| number.to_le_bytes().into())).into();
        check(device, &[Long, Long], &Vec::from_iter((0..2000).map(row)), 0, &[10]);
    }
}

fn what_has_no_order_is_refused(_: &Device) {
    let frame = Fields::empty(&[String, Boolean]).unwrap().named(["city", "open"]);
    let cause = |field| Input::from(&frame).largest(1, field).err().unwrap().to_string();
    assert_eq!(
        cause(0),
        "the column \"city\" is of type STRING, and rows are ranked only by numbers, decimals and times"
    );
    assert!(cause(1).contains("BOOLEAN") && cause(2).contains("no field 2"));
}
