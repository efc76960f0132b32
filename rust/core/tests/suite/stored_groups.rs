//! A group-by's stored form.

use jcuhash::Aggregate::{self, *};
use jcuhash::DataType::{self, *};
use jcuhash::{BulkSet, Container, Device, Error, Fields, GroupBy, Options};

use crate::damage::{self, Sealed};
use crate::rows::{self, Row, RowType};
use crate::{group_model, inputs};

crate::tests!(version_3_opens_and_takes_more_rows, damage_is_named, fuzzed_streams_never_crash);

const STORED: &[u8] = include_bytes!("../fixtures/group-by-v3.bin");
const TYPES: &[DataType] = &[Double, String, Short, Date, Decimal { precision: 30, scale: 2 }, Bytes];
const KEYS: &[usize] = &[3, 1];
/// They need every kind of table.
const AGGREGATES: &[Aggregate] = &[
    CountRows,
    Sum(2),
    Mean(4),
    Sum(0),
    Variance(0),
    Stddev(4),
    Min(2),
    Max(0),
    Max(4),
    First(5),
    Last(5),
    CountDistinct(5),
    Count(1),
    Median(4),
    Quantile(2, 0.3),
    Correlation(0, 4),
];

/// The first twelve are in the fixture.
fn rows() -> Vec<Row> {
    let row = |row: i32| {
        let cells = [
            (1e150 * f64::from(row * row - 20)).to_le_bytes().to_vec(),
            ["na\u{ef}ve", "longer than a record"][row as usize % 2].into(),
            (-1500 * row as i16).to_le_bytes().into(),
            (row % 2 * 19_000).to_le_bytes().into(),
            (i128::from(row - 5) << 70).to_le_bytes().into(),
            vec![row as u8 / 3; 4 * (row as usize / 3)],
        ];
        cells.into_iter().zip(0..).map(|(cell, at)| ((row + at) % 7 != 3).then_some(cell)).collect()
    };
    (0..20).map(|number| row(number % 11)).collect()
}

fn add(group_by: &GroupBy, rows: &[Row]) {
    RowType::Frame(TYPES).with_host_batch(rows, |batch| group_by.add(batch.cast())).unwrap();
}

fn version_3_opens_and_takes_more_rows(device: &Device) {
    let followed = [STORED, b"more"].concat();
    let mut stream = &followed[..];
    let (group_by, rows) = (GroupBy::read_from(device, &mut stream).unwrap(), rows());
    assert_eq!(stream, b"more");
    group_model::check(TYPES, &rows[..12], KEYS, AGGREGATES, rows::read(group_by.result().unwrap()));
    add(&group_by, &rows[12..]);
    group_by.merge(&GroupBy::new(device, &Fields::empty(TYPES).unwrap(), KEYS, AGGREGATES).unwrap()).unwrap();
    group_model::check(TYPES, &rows, KEYS, AGGREGATES, rows::read(group_by.result().unwrap()));
}

fn damage_is_named(device: &Device) {
    let refused = |bytes: &[u8], cause: &str| match GroupBy::read_from(device, bytes) {
        Err(Error::Io(_, message)) => assert!(message.contains(cause), "{cause}: {message}"),
        other => panic!("{cause}: {:?}", other.err()),
    };
    damage::cut_and_altered(STORED).for_each(|(bytes, cause)| refused(&bytes, cause));
    refused(&Sealed::of(STORED).changed([(8, 9)]), "newer format version 9");
    let mut set = Vec::new();
    BulkSet::<i32>::new(device, Options::default()).unwrap().write_to(&mut set).unwrap();
    refused(&set, "a BulkSet with INT keys, not a GroupBy");
    assert!(BulkSet::<i32>::read_from(device, STORED).err().unwrap().to_string().contains("a GroupBy, not a BulkSet"));
}

/// The damage gets fitting checksums, and what opens is put to work.
fn fuzzed_streams_never_crash(device: &Device) {
    let (mut random, sealed, mut opened) = (inputs::random(76), Sealed::of(STORED), 0);
    for _ in 0..if device.is_gpu() { 25 } else { 4000 } {
        match GroupBy::read_from(device, &sealed.damaged(&mut random)[..]) {
            Err(error) => assert!(matches!(error, Error::Io(..)), "{error:?}"),
            Ok(group_by) => {
                group_by.merge(&group_by.copy_to(device).unwrap()).unwrap();
                match group_by.result() {
                    Ok(result) => assert_eq!(rows::read(result).len() as u64, group_by.len()),
                    Err(error) => assert!(matches!(error, Error::Overflow(_)), "{error:?}"),
                }
                opened += 1;
            }
        }
    }
    assert!(opened > 0, "no damage reached a group-by");
}
