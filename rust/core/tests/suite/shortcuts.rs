//! Each shortcut of a group-by or a join is taken where it is meant to be, and gives the model's result, also when a
//! later batch breaks what it has assumed.

use std::ops::Range;

use jcuhash::Aggregate::{self, *};
use jcuhash::DataType::{self, Double, Int, Long, Short, String as Str};
use jcuhash::testing::{self, Forced, Tuning};
use jcuhash::{Device, Dynamic, Encoding, Error, Fields, GroupBy, HostText, Input, JoinType, TextBlock};
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;

use crate::any_key::with_fingerprint_bits;
use crate::group_by::{add_and_check, run_and_check};
use crate::join::{self, Side};
use crate::plans::assert_mentions;
use crate::rows::{self, Row, RowType};
use crate::{group_model, inputs, plan_log};

crate::tests!(
    ascending_keys_may_stop_ascending,
    a_range_may_be_left_up_to_the_ends_of_long,
    packed_fields_may_outgrow_their_code,
    chained_fields_may_clash_or_get_nulls,
    any_batches_of_any_shape,
    a_wrong_estimate_or_a_clash_changes_no_group,
    each_kind_of_part_gives_the_same_groups: Cpu,
    long_texts_are_fetched_after_dealing: Cpu,
    a_join_finds_places_up_to_the_ends_of_long,
    a_join_survives_clashing_fingerprints,
    numbers_may_widen_in_any_row: Gpu,
    a_dictionary_is_grouped_by_its_indexes,
    scratch_stays_within_twice_the_columns,
);

const WIDE: DataType = DataType::Decimal { precision: 38, scale: 0 };
const ONE_KEY: &[DataType] = &[Long, Long];
const TWO_KEYS: &[DataType] = &[Long, WIDE, Long];

/// A row for each list of keys, and then its number. `None` is a null.
fn numbered<const N: usize>(types: &[DataType], keys: impl IntoIterator<Item = [Option<i128>; N]>) -> Vec<Row> {
    let row = |(keys, number): ([Option<i128>; N], i128)| {
        let cell = |(value, of): (Option<i128>, &DataType)| Some(value?.to_le_bytes()[..of.width() as usize].to_vec());
        keys.into_iter().chain([Some(number)]).zip(types).map(cell).collect()
    };
    keys.into_iter().zip(0..).map(row).collect()
}

fn longs(keys: impl IntoIterator<Item = i64>) -> Vec<[Option<i128>; 1]> {
    keys.into_iter().map(|key| [Some(key.into())]).collect()
}

/// The plans of adding each batch in turn, which are each checked.
fn plans_of<const N: usize>(device: &Device, types: &'static [DataType], batches: &[Vec<[Option<i128>; N]>]) -> String {
    let device = &forcing(device, Forced { by_parts: Some(false), ..testing::tuning(device).forced });
    let (rows, lens) = (numbered(types, batches.concat()), Vec::from_iter(batches.iter().map(Vec::len)));
    let aggregates = [Sum(N), First(N), Last(N), CountRows];
    plan_log::of(|| add_and_check(device, types, &rows, &lens, &Vec::from_iter(0..N), &aggregates))
}

pub fn forcing(device: &Device, forced: Forced) -> Device {
    testing::tuned(device, Tuning { forced, ..testing::tuning(device) })
}

fn ascending_keys_may_stop_ascending(device: &Device) {
    let runs = |keys: Range<i64>| longs(keys.flat_map(|key| std::iter::repeat_n(key * 7, 1 + key as usize % 3)));
    let only_by_runs = |plans: &str| {
        plans.lines().filter(|line| line.starts_with("ids")).all(|line| line.contains("by ascending runs"))
    };
    // The second batch goes on with the first one's last key.
    let sorted = [longs([i64::MIN, i64::MIN]), runs(0..2500), runs(2499..2600), longs([i64::MAX])];
    let plans = plans_of(device, ONE_KEY, &sorted);
    assert!(only_by_runs(&plans), "{plans}");
    for breaking in [runs(50..60), longs([700, 693]), vec![[None]]] {
        assert_mentions(&plans_of(device, ONE_KEY, &[runs(0..100), breaking, runs(90..120)]), &["runs", " in "]);
    }
    let pairs = |pairs: &[[i128; 2]]| Vec::from_iter(pairs.iter().map(|pair| pair.map(Some)));
    let batches = [pairs(&[[1, 5], [1, 5], [1, 6], [2, 0]]), pairs(&[[2, 0], [2, 9], [3, -4]])];
    assert!(only_by_runs(&plans_of(device, TWO_KEYS, &batches)));
    for breaking in [pairs(&[[3, -5], [3, -4]]), pairs(&[[4, 1], [4, 0], [4, 1]])] {
        plans_of(device, TWO_KEYS, &[batches[0].clone(), batches[1].clone(), breaking]);
    }
}

fn a_range_may_be_left_up_to_the_ends_of_long(device: &Device) {
    for least in [i64::MIN, -150, i64::MAX - 299] {
        let within = |offsets: Range<i64>| longs(offsets.rev().map(|offset| least + offset));
        let batches = [within(100..200), within(0..300), vec![[None]], longs([i64::MAX, -1, i64::MIN]), within(0..300)];
        let plans = plans_of(device, ONE_KEY, &batches);
        assert_mentions(&plans, &["100 rows: plain, in places", "1 rows: packed, in places", "3 rows: coded by row"]);
        let plans = plans_of(device, ONE_KEY, &[within(0..300), longs([i64::MAX, -1, i64::MIN]), longs([-1, least])]);
        assert!(plans.contains("3 rows: plain, in slots") || plans.contains("3 rows: plain, in a dictionary"));
    }
}

fn packed_fields_may_outgrow_their_code(device: &Device) {
    let grid = |step: i128| Vec::from_iter((0..400).rev().map(|at| [Some(at % 20 * step), Some(at / 20 * step)]));
    let beyond_long = vec![[Some(0), Some(1 << 64)], [Some(0), Some(i64::MIN.into())], [Some(0), Some(1 << 63)]];
    let plans = plans_of(device, TWO_KEYS, &[grid(1), grid(1 << 20), beyond_long, grid(1)]);
    assert_mentions(&plans, &["400 rows: packed, in places", "3 rows: coded by row"]);
    assert!(plans.contains("packed, in slots") || plans.contains("packed, in a dictionary"), "{plans}");
}

fn chained_fields_may_clash_or_get_nulls(device: &Device) {
    const THREE_KEYS: &[DataType] = &[Long, Int, Long, Long];
    // Many keys differ only in their last field, and many in all but that.
    let (ends, middles) = ([i64::MIN, -1, 0, 1, 2, 3, i64::MAX].map(i128::from), [-1, 0, 1]);
    let keys = ends.iter().flat_map(|&a| middles.iter().flat_map(move |&b| ends.map(|c| [a, b, c].map(Some))));
    let (keys, with_nulls) = (Vec::from_iter(keys), vec![[Some(0), Some(0), None], [None, Some(0), Some(0)]]);
    for fingerprint_bits in [64, 2] {
        let device = &with_fingerprint_bits(device, fingerprint_bits);
        let batches = [keys[..90].to_vec(), keys.clone(), with_nulls.clone(), keys.clone()];
        assert_mentions(&plans_of(device, THREE_KEYS, &batches), &["90 rows: chained", "2 rows: coded by row"]);

        let left = Side { types: THREE_KEYS, rows: &numbered(THREE_KEYS, batches.concat()), keys: 3 };
        for right in [&keys[..1], &keys[20..110]] {
            let right = Side { rows: &numbered(THREE_KEYS, [right, &keys[140..]].concat()), ..left };
            let plans = plan_log::of(|| _ = join::check(device, left, right, &[JoinType::Inner, JoinType::Full]));
            assert_mentions(&plans, &["chained, in a table"]);
        }
    }
}

/// Keys from a range of any length and place, perhaps sorted, perhaps with nulls.
fn any_keys(random: &mut SmallRng, rows: usize, width: u32) -> Vec<Option<i128>> {
    let most = i128::MAX >> (128 - 8 * width.min(9));
    let len = 1 << random.random_range(0..(8 * width).min(70) - 1).min(random.random_range(0..80));
    let least = [-most - 1, -len / 2, most - len + 1][random.random_range(0..3)];
    let mut keys = Vec::from_iter((0..rows).map(|_| Some(least + random.random_range(0..len))));
    if random.random() {
        keys.sort();
    }
    if random.random_ratio(1, 6) {
        keys.iter_mut().step_by(7).for_each(|key| *key = None);
    }
    keys
}

fn any_batches_of_any_shape(device: &Device) {
    let random = &mut inputs::random(91);
    let shapes: [&[DataType]; 4] = [&[Int, Int, Long], &[Short, Long, Long], TWO_KEYS, &[Double, Int, Long]];
    for types in shapes.into_iter().cycle().take(8) {
        let lens = [(); 4].map(|()| random.random_range(1..400));
        let mut keys = Vec::new();
        for len in lens {
            let [first, second] = [0, 1].map(|field| any_keys(random, len, types[field].width()));
            keys.extend(first.into_iter().zip(second).map(<[_; 2]>::from));
        }
        let by: &[usize] = if random.random() { &[0] } else { &[0, 1] };
        add_and_check(device, types, &numbered(types, keys), &lens, by, &[Sum(2), Last(2), CountDistinct(1)]);
    }
}

fn a_wrong_estimate_or_a_clash_changes_no_group(device: &Device) {
    let (random, types): (_, &[DataType]) = (&mut inputs::random(92), &[Str, Long, WIDE]);
    let population = RowType::Frame(types).population(random, 1500);
    for (estimate_error, fingerprint_bits) in [(-12, 64), (12, 64), (0, 3)] {
        let device = &testing::tuned(device, Tuning { estimate_error, fingerprint_bits, ..testing::tuning(device) });
        let rows = rows::draw(random, &population, 2400);
        add_and_check(device, types, &rows, &[2, 1200, 1198], &[0, 1], &[CountDistinct(2), First(2)]);
    }
}

fn with_small_parts(device: &Device) -> Device {
    let forced = Forced { by_parts: Some(true), all_threads: Some(true), ..testing::tuning(device).forced };
    testing::tuned(device, Tuning { forced, cache_bytes: Some(4 << 10), batch_rows: 1000, ..testing::tuning(device) })
}

fn each_kind_of_part_gives_the_same_groups(device: &Device) {
    const ROWS: usize = 9000;
    let (device, random, types): (_, _, &[DataType]) =
        (&with_small_parts(device), &mut inputs::random(93), &[Long, Str, Int, WIDE]);
    let values = RowType::Frame(types).population(random, ROWS as u64);
    let plans = |keys: &[i64], by: &[usize], aggregates: &[Aggregate]| {
        let with_key = |(key, row): (&i64, &Row)| [&[Some(key.to_le_bytes().to_vec())], &row[1..]].concat();
        let rows = Vec::from_iter(keys.iter().zip(values.iter().cycle()).map(with_key));
        plan_log::of(|| run_and_check(device, types, &rows, by, aggregates))
    };
    let all = [Sum(2), First(1), Last(1), Min(1), Max(3), Variance(2), Count(3)];
    let few = Vec::from_iter((0..ROWS as i64).map(|row| row % 3));
    assert_mentions(&plans(&few, &[0], &all), &["Ranges"]);
    assert_mentions(&plans(&few, &[], &all), &["Ranges"]);
    assert_mentions(&plans(&few, &[0], &[CountDistinct(1), Sum(2)]), &["ByKeyAndValue"]);
    assert!(!plans(&few, &[0], &[CountDistinct(1), Last(2)]).contains("group-by of"));

    // One run is longer than a part.
    let mut keys = Vec::from_iter((0..ROWS as i64).map(|row| if (2000..3300).contains(&row) { 1000 } else { row / 2 }));
    assert_mentions(&plans(&keys, &[0], &all), &["SortedRanges"]);
    assert_mentions(&plans(&keys, &[1, 0], &[CountDistinct(2)]), &["SortedRanges"]);
    // The sample has none of the last rows.
    keys[ROWS - 2] = 5;
    assert_mentions(&plans(&keys, &[0], &all), &["SortedRanges"]);
    keys.shuffle(random);
    assert_mentions(&plans(&keys, &[0], &all), &["ByKey {"]);
    assert_mentions(&plans(&keys, &[1, 2], &[CountDistinct(3), Last(0)]), &["ByKey {"]);
}

fn long_texts_are_fetched_after_dealing(device: &Device) {
    const TYPES: &[DataType] = &[Str, Str];
    let (device, random) = (&with_small_parts(device), &mut inputs::random(95));
    // Among the long ones are nulls, empty texts, and some that fit their records.
    let text =
        |number: usize| (!number.is_multiple_of(31)).then(|| number.to_string().repeat(number % 70).into_bytes());
    let rows = Vec::from_iter((0..6000).map(|row| vec![text(random.random_range(0..2000)), text(row)]));
    let column = RowType::Frame(TYPES).with_host_batch(&rows, |batch| batch.copy_to(device).unwrap());
    let (later_rows, aggregates) = (column.input().slice(700, 5300).unwrap(), [First(1), Max(1), CountDistinct(1)]);
    let log = plan_log::of(|| {
        let result = GroupBy::run(device, later_rows.cast(), &[0], &aggregates).unwrap();
        group_model::check(TYPES, &rows[700..], &[0], &aggregates, rows::read(result));
    });
    assert_mentions(&log, &["ByKey {", "the texts of 2 fields stay"]);
}

fn a_join_finds_places_up_to_the_ends_of_long(device: &Device) {
    let kinds = [JoinType::Inner, JoinType::Left, JoinType::Full, JoinType::Anti];
    for least in [i64::MIN, -50, i64::MAX - 99] {
        let near = (-3..103).map(|offset| least.wrapping_add(offset)).chain([i64::MIN, 0, -1, i64::MAX]);
        let left = numbered(ONE_KEY, longs(near).into_iter().chain([[None]]));
        let left = Side { types: ONE_KEY, rows: &left, keys: 1 };
        for right in [longs((0..100).step_by(3).map(|at| least + at)), longs((0..300).map(|at| least + at * at % 100))]
        {
            let right = Side { rows: &numbered(ONE_KEY, right), ..left };
            assert_mentions(&plan_log::of(|| _ = join::check(device, left, right, &kinds)), &["plain, in places"]);
        }
    }
    // A left field that is outside its range must not pass for a neighbour's.
    let grid = |range: Range<i128>, step| {
        numbered(TWO_KEYS, range.clone().flat_map(|a| range.clone().map(move |b| [Some(a * step), Some(b * step)])))
    };
    for (step, way) in [(1, "packed, in places"), (1 << 20, "packed, in a table")] {
        let mut left = grid(-2..7, step);
        left.extend(numbered(TWO_KEYS, [[Some(0), Some(1 << 64)], [Some(0), None]]));
        let left = Side { types: TWO_KEYS, rows: &left, keys: 2 };
        let right = Side { rows: &grid(0..5, step), ..left };
        assert_mentions(&plan_log::of(|| _ = join::check(device, left, right, &kinds)), &[way]);
    }
}

fn a_join_survives_clashing_fingerprints(device: &Device) {
    let device = &with_fingerprint_bits(device, 3);
    let (random, types): (_, &[DataType]) = (&mut inputs::random(94), &[Str, Double, Str]);
    let population = RowType::Frame(types).population(random, 200);
    // With so many left rows, the result shares the right side's long texts.
    let left = Side { types, rows: &rows::draw(random, &population, 3000), keys: 2 };
    for right in [rows::draw(random, &population[..9], 12), population[..150].to_vec()] {
        join::check(device, left, Side { rows: &right, ..left }, &[JoinType::Inner, JoinType::Left]);
    }
}

fn numbers_may_widen_in_any_row(device: &Device) {
    let device = &forcing(device, Forced { compact_transfer: Some(true), ..testing::tuning(device).forced });
    let mut numbers = Vec::from_iter((0..30_001).map(|row| row % 256 - 128));
    for (row, bits) in [(30_000, 7), (29_999, 15), (9000, 31), (17_000, 63), (300, 126)] {
        for edge in [-(1i128 << bits) - 1, 1 << bits] {
            numbers[row] = edge;
            assert!(Input::<i128>::from(&numbers).copy_to(device).unwrap().to_vec().unwrap() == numbers);
        }
    }
    let shorts = Vec::from_iter((0..999).map(|row| if row < 700 { u16::MAX - row % 9 } else { row }));
    assert_eq!(Input::<u16>::from(&shorts).copy_to(device).unwrap().to_vec().unwrap(), shorts);

    let longs = Vec::from_iter((0..30_001).map(|row| row - 32_768));
    let on_device = Input::<i64>::from(&longs).copy_to(device).unwrap();
    assert_mentions(&plan_log::of(|| assert!(on_device.to_vec().unwrap() == longs)), &["come back in 2 bytes"]);
}

struct Words(Vec<&'static str>);

impl HostText for Words {
    fn read(&self, rows: Range<u64>, block: &mut TextBlock) -> jcuhash::Result<()> {
        rows.map(|row| self.0[row as usize]).try_for_each(|word| block.push(word.as_bytes(), word.len()).map(drop))
    }
}

/// A dictionary column as Arrow has it.
struct Encoded {
    indexes: Vec<i16>,
    words: Words,
}

impl HostText for Encoded {
    fn read(&self, rows: Range<u64>, block: &mut TextBlock) -> jcuhash::Result<()> {
        for index in rows.map(|row| self.indexes[row as usize] as u64) {
            if index >= self.words.0.len() as u64 {
                return Err(block.refusal(format_args!("its index is outside")));
            }
            self.words.read(index..index + 1, block)?;
        }
        Ok(())
    }

    fn encoding(&self) -> Option<Encoding<'_>> {
        let (indexes, value_count) = (bytemuck::cast_slice(&self.indexes), self.words.0.len() as u64);
        Some(Encoding { indexes, index_type: Short, nulls: None, values: &self.words, value_count })
    }
}

fn a_dictionary_is_grouped_by_its_indexes(device: &Device) {
    const ROWS: usize = 4200;
    // A GPU would have so short a batch wait for more.
    let buffering = device.is_gpu().then_some(false);
    let device = &forcing(device, Forced { buffering, ..testing::tuning(device).forced });
    let (types, aggregates): (&[DataType], _) = (&[Str, Long], [Sum(1), First(1), Last(1)]);
    let (numbers, nulls) = (Vec::from_iter(0..ROWS as i64), Vec::from_iter((0..ROWS).map(|row| row % 50 == 3)));
    // The second dictionary has a word twice.
    for (last_word, is_by_indexes) in [("a word in the heap", true), ("b", false)] {
        let indexes = Vec::from_iter((0..ROWS).map(|row| [3, 0, 1][row % 3]));
        let mut column = Encoded { indexes, words: Words(vec!["a", "b", "unused", last_word]) };
        let row = |at: usize| {
            let word = column.words.0[column.indexes[at] as usize];
            vec![(!nulls[at]).then(|| word.into()), Some(numbers[at].to_le_bytes().into())]
        };
        let rows = Vec::from_iter((1..ROWS).map(row));
        let group = |column: &Encoded, in_batches: bool| {
            let keys = Input::from_host_text(column, Str, ROWS as u64).with_nulls(&nulls)?;
            let all = Fields::of::<Dynamic>(keys)?.and::<i64>(&numbers)?;
            let batch = Input::from(&all).slice(1, ROWS as u64 - 1)?;
            if !in_batches {
                return GroupBy::run(device, batch, &[0], &aggregates);
            }
            let group_by = GroupBy::new(device, batch, &[0], &aggregates)?;
            group_by.add(batch.slice(0, 20)?)?;
            group_by.add(batch.slice(20, ROWS as u64 - 21)?)?;
            group_by.result()
        };
        for in_batches in [false, true] {
            let check =
                || group_model::check(types, &rows, &[0], &aggregates, rows::read(group(&column, in_batches).unwrap()));
            let plans = plan_log::of(check);
            assert_eq!(plans.contains("by their indexes"), is_by_indexes, "{plans}");
        }
        for outside in [-1, 4] {
            column.indexes[4000] = outside;
            let refused = group(&column, false).err();
            assert!(matches!(refused, Some(Error::InvalidArgument(cause)) if cause.starts_with("row 3999 ")));
        }
    }
}

fn scratch_stays_within_twice_the_columns(device: &Device) {
    const ROWS: i64 = 40_000;
    let one_thread = if device.is_gpu() { device.clone() } else { Device::cpu_with_threads(1).unwrap() };
    // Tables are made sparse as far as the cache allows, so every back end gets a large card's.
    let tuning = Tuning { gpu_workers: 1, cache_bytes: Some(50 << 20), ..Tuning::default() };
    let device = &testing::tuned(&one_thread, tuning);
    let amounts = Input::<i128>::from(&Vec::from_iter((0..ROWS).map(i128::from))).copy_to(device).unwrap();
    for key_of in [|row| row / 4, |row| row * row % 2003, |row: i64| (row % 9973).wrapping_mul(0x1e37_79b9_7f4a_7c15)] {
        let keys = Input::<i64>::from(&Vec::from_iter((0..ROWS).map(key_of))).copy_to(device).unwrap();
        let (batch, mut groups) = (Fields::of::<i64>(&keys).unwrap().and::<i128>(&amounts).unwrap(), 0);
        let used = testing::allocated_by(|| groups = GroupBy::run(device, &batch, &[0], &[Sum(1)]).unwrap().len());
        assert!(used.peak <= 24 * (2 * ROWS as u64 + groups), "{used:?} for {groups} groups");
    }
}
