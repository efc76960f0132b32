//! Joins against a model, and their limits and failures.

use std::collections::{BTreeMap, BTreeSet};
use std::thread;

use jcuhash::DataType::{self, *};
use jcuhash::JoinType::{self, *};
use jcuhash::testing::{self, Forced, Tuning, UserArguments, UserCall};
use jcuhash::{BulkMap, Column, Device, Dynamic, Error, Fields, Frame, Input, Join, Mutable, Options, Text, TimeUnit};

use crate::group_model::integer;
use crate::plans::assert_mentions;
use crate::rows::{self, Row, RowType};
use crate::shortcuts::forcing;
use crate::{inputs, plan_log};

crate::tests!(
    keys_of_any_type_match_in_every_kind_of_join,
    integers_match_by_value,
    a_side_may_be_empty,
    an_exploding_join_is_counted_and_refused,
    a_probe_may_fail_at_any_allocation,
    other_types_are_refused_with_both_names,
    nulls_match_where_the_builder_says_so,
    many_threads_build_and_probe_in_batches,
    a_builder_and_a_probe_survive_a_lack_of_memory,
    a_builder_and_a_probe_end_once,
    a_short_batch_makes_a_round_trip: Gpu,
    a_short_result_shows_what_a_lookup_or_a_users_kernel_has_written: Gpu,
);

const KINDS: [JoinType; 8] = [Inner, Left, Full, Semi, Anti, Right, RightSemi, RightAnti];

/// The first `keys` fields are the keys.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub types: &'static [DataType],
    pub rows: &'a [Row],
    pub keys: usize,
}

fn is_integer(data_type: DataType) -> bool {
    matches!(data_type, Byte | Short | Int | Long | UByte | UShort | UInt | ULong)
}

impl Side<'_> {
    fn key(self, row: &Row) -> Row {
        let by_value = |(cell, &of): (Option<Vec<u8>>, &DataType)| {
            cell.map(|bytes| if is_integer(of) { integer(of, &bytes).to_le_bytes().into() } else { bytes })
        };
        RowType::Frame(self.types).key(row).into_iter().zip(self.types).take(self.keys).map(by_value).collect()
    }

    fn row(self, number: i32) -> Row {
        usize::try_from(number).map_or(vec![None; self.types.len()], |number| self.rows[number].clone())
    }
}

fn expected_pairs(left: Side, right: Side, how: JoinType, nulls_match: bool) -> Vec<(i32, i32)> {
    let (mut by_key, mut pairs, mut matched) = (BTreeMap::<_, Vec<i32>>::new(), Vec::new(), BTreeSet::<i32>::new());
    for (row, number) in right.rows.iter().zip(0..) {
        by_key.entry(right.key(row)).or_default().push(number);
    }
    by_key.retain(|key, _| nulls_match || !key.contains(&None));
    for (row, number) in left.rows.iter().zip(0..) {
        let partners = by_key.get(&left.key(row));
        matched.extend(partners.into_iter().flatten());
        let partners = match (how, partners) {
            (RightSemi | RightAnti, _) | (Inner | Right | Semi, None) | (Anti, Some(_)) => &[][..],
            (Semi, _) | (_, None) => &[-1],
            (_, Some(partners)) => partners,
        };
        pairs.extend(partners.iter().map(|&partner| (number, partner)));
    }
    if matches!(how, Full | Right | RightSemi | RightAnti) {
        let last_rows = (0..right.rows.len() as i32).filter(|number| matched.contains(number) == (how == RightSemi));
        pairs.extend(last_rows.map(|number| (-1, number)));
    }
    pairs
}

/// The row of a result that has these types.
fn expected_row(left: Side, right: Side, how: JoinType, types: &[DataType], (left_row, right_row): (i32, i32)) -> Row {
    let (mut row, partner) = (left.row(left_row), right.row(right_row));
    if matches!(how, RightSemi | RightAnti) {
        return partner;
    }
    for key in 0..left.keys {
        let (cell, of) = if left_row < 0 { (&partner[key], right.types[key]) } else { (&row[key], left.types[key]) };
        let widened = |bytes: Vec<u8>| integer(of, &bytes).to_le_bytes()[..types[key].width() as usize].to_vec();
        row[key] = cell.clone().map(|bytes| if is_integer(of) { widened(bytes) } else { bytes });
    }
    row.extend(partner.into_iter().skip(left.keys).filter(|_| !matches!(how, Semi | Anti)));
    row
}

/// Checks the count, the row numbers and the rows. Returns the types of the last result.
pub fn check(device: &Device, left: Side, right: Side, kinds: &[JoinType]) -> Vec<DataType> {
    let (keys, mut types) = (Vec::from_iter(0..left.keys), Vec::new());
    let join = RowType::Frame(right.types)
        .with_batch(device, right.rows, |rows| Join::build(device, rows.cast(), &keys))
        .unwrap();
    RowType::Frame(left.types).with_batch(device, left.rows, |batch| {
        for &how in kinds {
            let pairs = expected_pairs(left, right, how, false);
            assert_eq!(join.count(batch.cast(), how, &keys), Ok(pairs.len() as u64), "{how:?}");
            let (left_rows, right_rows) = join.rows(batch.cast(), how, &keys).unwrap();
            assert!(
                left_rows.to_vec().unwrap().into_iter().zip(right_rows.to_vec().unwrap()).eq(pairs.iter().copied()),
                "{how:?}"
            );
            let joined = join.probe(batch.cast(), how, &keys).unwrap();
            types = joined.input().types();
            let expected = pairs.into_iter().map(|pair| expected_row(left, right, how, &types, pair));
            assert!(rows::read(joined).into_iter().eq(expected), "{how:?}");
        }
    });
    types
}

/// Checks the rows where each side comes in three batches, of which the second may lie anywhere.
fn check_in_batches(device: &Device, left: Side, right: Side, kinds: &[JoinType], nulls_match: bool) {
    let in_batches = |side: Side, take: &mut dyn FnMut(Input<Frame>)| {
        let (frame, third) = (RowType::Frame(side.types), side.rows.len() / 3);
        frame.with_host_batch(&side.rows[..third], |batch| take(batch.cast()));
        frame.with_batch(device, &side.rows[third..2 * third], |batch| take(batch.cast()));
        frame.with_host_batch(&side.rows[2 * third..], |batch| take(batch.cast()));
    };
    let keys = Vec::from_iter(0..left.keys);
    let builder = Join::builder(device, &Fields::empty(right.types).unwrap(), &keys).unwrap();
    if nulls_match {
        builder.nulls_match().unwrap();
    }
    in_batches(right, &mut |batch| builder.add(batch).unwrap());
    let join = builder.build().unwrap();
    for &how in kinds {
        let (probe, mut results) = (join.probing(&Fields::empty(left.types).unwrap(), how, &keys).unwrap(), Vec::new());
        in_batches(left, &mut |batch| results.push(probe.next(batch).unwrap()));
        results.push(probe.finish().unwrap());
        let types = results[0].input().types();
        assert!(results.iter().all(|result| result.input().types() == types), "{how:?}");
        let pairs = expected_pairs(left, right, how, nulls_match).into_iter();
        let expected = pairs.map(|pair| expected_row(left, right, how, &types, pair));
        assert!(results.into_iter().flat_map(rows::read).eq(expected), "{how:?}");
    }
}

fn keys_of_any_type_match_in_every_kind_of_join(device: &Device) {
    let random = &mut inputs::random(57);
    let shapes: [(&[DataType], usize); 4] =
        [(&[Int, String], 1), (&[String, Double], 1), (&[Double, Boolean, Uuid], 2), (&[Date, Bytes, Long], 3)];
    for (types, keys) in shapes {
        let population = RowType::Frame(types).population(random, 300);
        let left = Side { types, rows: &rows::draw(random, &population[..200], 500), keys };
        let distinct = BTreeMap::from_iter(population[100..].iter().map(|row| (left.key(row), row.clone())));
        for right in [rows::draw(random, &population[100..], 250), distinct.into_values().collect()] {
            check(device, left, Side { rows: &right, ..left }, &KINDS);
            check_in_batches(device, left, Side { rows: &right, ..left }, &KINDS, keys == 2);
        }
    }
}

fn integers_match_by_value(device: &Device) {
    let numbers =
        [1, -1, 255, 128, -128, 65_535, (1 << 32) + 1, (1 << 32) - 1, i64::MIN.into(), 1i128 << 63, u64::MAX.into()];
    let rows = |of: DataType| {
        let held = |number: &i128| {
            Some(number.to_le_bytes()[..of.width() as usize].to_vec()).filter(|bytes| integer(of, bytes) == *number)
        };
        Vec::from_iter(numbers.iter().map(|number| vec![held(number)]))
    };
    let any = Decimal { precision: 20, scale: 0 };
    let cases: [(&[DataType], &[DataType], DataType); 6] = [
        (&[Int], &[Long], Long),
        (&[Long], &[Int], Long),
        (&[Byte], &[UByte], Short),
        (&[UInt], &[Short], Long),
        (&[ULong], &[UShort], ULong),
        (&[Long], &[ULong], any),
    ];
    for (left, right, common) in cases {
        let (left, right) = (
            Side { types: left, rows: &rows(left[0]), keys: 1 },
            Side { types: right, rows: &rows(right[0]), keys: 1 },
        );
        assert_eq!(check(device, left, right, &[Inner, Anti, Full]), [common]);
        check_in_batches(device, left, right, &[Inner, Right], true);
    }
}

fn ints(keys: impl Iterator<Item = i32>) -> Vec<Row> {
    keys.map(|key| vec![Some(key.to_le_bytes().into())]).collect()
}

pub fn long_runs_are_shared_among_blocks(device: &Device) {
    let left = Side {
        types: &[Int],
        rows: &ints((0..6500).map(|row| if row % 2047 < 3 && row < 6000 { 0 } else { row })),
        keys: 1,
    };
    check(device, left, Side { rows: &ints((0..4400).map(|row| (row - 4095).max(0))), ..left }, &[Inner, Full]);
    check(device, left, Side { rows: &ints(2000..2100), ..left }, &[Inner]);
}

fn a_side_may_be_empty(device: &Device) {
    let types = &[Long, String];
    let some = Side { types, rows: &RowType::Frame(types).population(&mut inputs::random(58), 3), keys: 1 };
    let none = Side { rows: &[], ..some };
    for (left, right) in [(some, none), (none, some), (none, none)] {
        check(device, left, right, &KINDS);
        check_in_batches(device, left, right, &KINDS, false);
        assert_eq!(check(device, left, right, &[Inner]), [Long, String, String]);
    }
}

fn an_exploding_join_is_counted_and_refused(device: &Device) {
    let (keys, few) = (vec![5; 1 << 18], [5, 6]);
    let (right, left) = (Fields::of::<i32>(&keys).unwrap(), Fields::of::<i32>(&few).unwrap());
    let join = Join::build(device, &right, &[0]).unwrap();
    assert_eq!(join.count(&right, Inner, &[0]), Ok(1 << 36));
    for refused in [join.rows(&right, Left, &[0]).err(), join.probe(&right, Inner, &[0]).err()] {
        assert!(matches!(refused, Some(Error::JoinTooLarge { rows, .. }) if rows == 1 << 36), "{refused:?}");
    }
    assert_eq!(join.rows(&left, Left, &[0]).unwrap().0.len(), (1 << 18) + 1);
}

fn a_probe_may_fail_at_any_allocation(device: &Device) {
    let (right_keys, names, left_keys) = ([1, 2, 2], ["a", "a text of some length", "c"], [2i64, 9]);
    let right = Fields::of::<i32>(&right_keys).unwrap().and::<Text>(&names).unwrap();
    let (join, left) = (Join::build(device, &right, &[0]).unwrap(), Fields::of::<i64>(&left_keys).unwrap());
    let probe = |allocations| testing::with_failing_allocation(allocations, || join.probe(&left, Full, &[0])).0;
    let lacks_memory =
        |probed: &jcuhash::Result<_>| matches!(probed, Err(Error::OutOfMemory { .. } | Error::JoinTooLarge { .. }));
    let joined = (0..).map(probe).find(|probed| !lacks_memory(probed)).unwrap().unwrap();
    assert_eq!(joined.input().field_at::<i64>(0).unwrap().to_vec().unwrap(), [2, 2, 9, 1]);
}

fn other_types_are_refused_with_both_names(device: &Device) {
    let side = |data_type, name| Fields::empty(&[data_type]).unwrap().named([name]);
    let (cents, millis) = (Decimal { precision: 9, scale: 2 }, Timestamp(TimeUnit::Millis));
    for (left, right) in [
        (Int, Float),
        (String, Bytes),
        (Date, Int),
        (millis, Timestamp(TimeUnit::Micros)),
        (cents, Decimal { precision: 9, scale: 3 }),
    ] {
        let join = Join::build(device, &side(right, "id"), &[0]).unwrap();
        let cause = join.count(&side(left, "user"), Inner, &[0]).unwrap_err().to_string();
        assert!(
            ["\"id\"", "\"user\"", &left.to_string(), &right.to_string()].iter().all(|part| cause.contains(part)),
            "{cause}"
        );
    }
    let wider = Decimal { precision: 20, scale: 2 };
    let joined = Join::build(device, &side(wider, "id"), &[0]).unwrap().probe(&side(cents, "id"), Full, &[0]);
    assert_eq!(joined.unwrap().input().types(), [wider]);
}

fn nulls_match_where_the_builder_says_so(device: &Device) {
    let column =
        |cells: &[Option<i32>]| Vec::from_iter(cells.iter().map(|cell| vec![cell.map(|key| key.to_le_bytes().into())]));
    let left = Side { types: &[Int], rows: &column(&[Some(0), None, Some(8)]), keys: 1 };
    for (right, pairs) in [(column(&[None, Some(8)]), 2), (column(&[Some(0), Some(8)]), 2), (column(&[None; 3]), 3)] {
        let right = Side { rows: &right, ..left };
        assert_eq!(expected_pairs(left, right, Inner, true).len(), pairs);
        check_in_batches(device, left, right, &KINDS, true);
    }
}

fn longs_of(frame: &Column<Frame>, field: usize) -> Vec<i64> {
    frame.input().field_at::<i64>(field).unwrap().to_vec().unwrap()
}

fn many_threads_build_and_probe_in_batches(device: &Device) {
    const BATCH: i64 = 60;
    let device = &testing::tuned(device, Tuning { batch_rows: 1024, ..testing::tuning(device) });
    let in_threads = |batches: i64, take: &(dyn Fn(&Fields) + Sync)| {
        let batches_of = |thread| (0..batches).filter(move |batch| batch % 3 == thread);
        let send = |batch| take(&Fields::of::<i64>(&Vec::from_iter(batch * BATCH..(batch + 1) * BATCH)).unwrap());
        thread::scope(|scope| (0..3).for_each(|thread| _ = scope.spawn(move || batches_of(thread).for_each(send))));
    };
    let like = Fields::empty(&[Long]).unwrap();
    let builder = Join::builder(device, &like, &[0]).unwrap();
    in_threads(30, &|batch| builder.add(batch).unwrap());
    let probe = builder.build().unwrap().probing(&like, Full, &[0]).unwrap();
    in_threads(12, &|batch| assert_eq!(probe.next(batch).unwrap().len(), BATCH as u64));

    let mut unmatched = longs_of(&probe.finish().unwrap(), 0);
    assert!(unmatched.chunks(BATCH as usize).all(|batch| batch.iter().copied().eq(batch[0]..batch[0] + BATCH)));
    unmatched.sort();
    assert!(unmatched.into_iter().eq(12 * BATCH..30 * BATCH));
}

fn a_builder_and_a_probe_survive_a_lack_of_memory(device: &Device) {
    fn at_last<T>(call: impl Fn() -> jcuhash::Result<T>) -> T {
        (0..).find_map(|allocations| testing::with_failing_allocation(allocations, &call).0.ok()).unwrap()
    }
    let device = &testing::tuned(device, Tuning { batch_rows: 128, ..testing::tuning(device) });
    let like = Fields::empty(&[Long]).unwrap();
    let builder = Join::builder(device, &like, &[0]).unwrap();
    for keys in [0..20, 20..40, 40..140, 5..6].map(Vec::from_iter) {
        at_last(|| builder.add(&Fields::of::<i64>(&keys)?));
    }
    let probe = at_last(|| builder.build()).probing(&like, Right, &[0]).unwrap();
    let lacks_memory = |allocations| {
        let keys = [i64::from(allocations) + 100];
        testing::with_failing_allocation(allocations, || probe.next(&Fields::of::<i64>(&keys)?)).0.is_err()
    };
    let only_matched = 100 + (0..).find(|&allocations| !lacks_memory(allocations)).map_or(0, i64::from);
    let unmatched = (0..140).filter(|&key| key != only_matched).chain([5]);
    assert_eq!(longs_of(&at_last(|| probe.finish()), 0), Vec::from_iter(unmatched));
}

fn a_builder_and_a_probe_end_once(device: &Device) {
    fn state<T>(refused: jcuhash::Result<T>) -> std::string::String {
        let Err(Error::InvalidState(cause)) = refused else { panic!("it was not refused") };
        cause
    }
    let (rows, other) = (Fields::of::<i64>(&[1, 2]).unwrap(), Fields::of::<i32>(&[1]).unwrap());
    let builder = Join::builder(device, &rows, &[0]).unwrap();
    assert!(builder.add(&other).unwrap_err().to_string().contains("LONG, not INT"));
    builder.add(&rows).unwrap();
    assert!(state(builder.nulls_match()).contains("before the first rows"));
    let probe = builder.build().unwrap().probing(&rows, RightAnti, &[0]).unwrap();
    assert!(state(builder.add(&rows)).contains("has built") && state(builder.build()).contains("has built"));
    assert!(probe.next(&other).err().unwrap().to_string().contains("LONG, not INT"));
    assert_eq!(longs_of(&probe.finish().unwrap(), 0), [1, 2]);
    assert!(state(probe.next(&rows)).contains("finished") && state(probe.finish()).contains("finished"));
}

fn with_round_trips(device: &Device) -> Device {
    forcing(device, Forced { round_trip: None, ..testing::tuning(device).forced })
}

fn a_short_result_shows_what_a_lookup_or_a_users_kernel_has_written(device: &Device) {
    let device = &with_round_trips(device);
    let (rows, mut map) = (Fields::of::<i64>(&[7, 8]).unwrap(), BulkMap::new(device, Options::default()).unwrap());
    map.put(&[7i64, 8], &[70i64, 80]).unwrap();
    let (join, keys) = (Join::build(device, &rows, &[0]).unwrap(), Column::from_slice(device, &[8i64, 7]).unwrap());
    let result = || join.probe(&rows, Semi, &[0]).unwrap().into_fields().remove(0);
    let read = |column: &Column<Dynamic>| column.input().cast::<i64>().to_vec().unwrap();

    // Once either has happened, a GPU always waits. So each takes its turn at being the first.
    if testing::tuning(device).forced.sampling.is_none() {
        let mut result = result();
        map.get(&keys, 0, result.output().cast::<i64>()).unwrap();
        assert_eq!(read(&result), [80, 70]);
    } else {
        let (result, view) = (result(), map.kernel_view().unwrap());
        let (words, keys, answers) = (view.words()[..].into(), keys.address(), result.address());
        let arguments = UserArguments { words, keys, values: keys, answers, rows: 2, call: UserCall::Find };
        // SAFETY: the view and the columns outlive the read, which waits for the kernel.
        unsafe { testing::launch_user_kernel(device, (8, 8), &arguments) };
        assert_eq!(read(&result), [80, 70]);
    }
}

fn a_short_batch_makes_a_round_trip(device: &Device) {
    let device = &with_round_trips(device);
    let (right, left) =
        (Fields::of::<i64>(&[7, 8]).unwrap().and::<i64>(&[70, 80]).unwrap(), Fields::of::<i64>(&[8, 9, 7]).unwrap());
    let (join, mut joined) = (Join::build(device, &right, &[0]).unwrap(), None);
    assert_mentions(&plan_log::of(|| joined = join.probe(&left, Inner, &[0]).ok()), &["round trip"]);
    // The result is a column of that device like any other.
    let joined = joined.unwrap();
    assert!(joined.device() == device);
    assert_eq!(longs_of(&joined.input().filter(&[false, true]).unwrap(), 1), [70]);
    assert_eq!(longs_of(&join.probe(&joined, Left, &[0]).unwrap(), 2), [80, 70]);

    // A long result goes the other way.
    let (same, mut pairs) = (Fields::of::<i64>(&[7; 520]).unwrap(), 0);
    let join = Join::build(device, &same, &[0]).unwrap();
    let plans = plan_log::of(|| pairs = join.probe(&same, Inner, &[0]).unwrap().len());
    assert!(pairs == 520 * 520 && !plans.contains("round trip"), "{pairs} rows, and {plans}");
}
