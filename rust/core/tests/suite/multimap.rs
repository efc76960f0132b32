//! The multimap.

use std::collections::HashMap;

use jcuhash::{BulkMultimap, Container, DataType, Device, Dynamic};

use crate::batches::{self, TestColumn, integer};
use crate::inputs;

crate::tests!(joins_by_row_then_input_order);

/// Checks a multimap whose values are the rows of `keys`.
pub fn check(multimap: &BulkMultimap<Dynamic, Dynamic>, keys: &[u64], queries: &[u64], key_type: DataType) {
    let mut model: HashMap<u64, Vec<u64>> = HashMap::new();
    keys.iter().zip(0..).for_each(|(&key, row)| model.entry(key).or_default().push(row));
    let runs = queries.iter().map(|key| model.get(key).map_or(&[][..], Vec::as_slice));
    let batch = TestColumn::anywhere(multimap.device(), queries, key_type);
    let mut counts = TestColumn::for_answers(multimap.device(), queries.len(), DataType::Int);
    multimap.count(batch.input(), counts.output()).unwrap();
    assert!(counts.read().into_iter().eq(runs.clone().map(|run| run.len() as u64)));
    let (rows, values) = multimap.get_all(batch.input()).unwrap();
    let expected = runs.zip(0..).flat_map(|(run, row)| run.iter().map(move |&value| (row, value)));
    assert!(batches::read(&rows).into_iter().zip(batches::read(&values)).eq(expected));
    assert_eq!(multimap.len(), keys.len() as u64);
}

/// Under forced thresholds the longest batch has codes of 64 bits.
fn joins_by_row_then_input_order(device: &Device) {
    let mut random = inputs::random(9);
    let few_bytes = inputs::zipf(&mut random, 41_000, 9000, 4).iter().map(|key| key & 0x0f0f).collect();
    let cases = [
        (4, 4, vec![]),
        (8, 8, inputs::distinct(0..5200, 8)),
        (8, 4, inputs::zipf(&mut random, 3000, 3000, 8)),
        (4, 8, inputs::uniform(&mut random, 5000, 1000, 4)),
        (4, 4, few_bytes),
    ];
    for (key, value, keys) in cases {
        let rows: Vec<u64> = (0..keys.len() as u64).collect();
        let [key_batch, row_batch] = [(&keys, key), (&rows, value)]
            .map(|(numbers, width)| TestColumn::anywhere(device, numbers, integer(width)));
        let multimap = BulkMultimap::build(device, key_batch.input(), row_batch.input()).unwrap();
        let queries = [&inputs::distinct(900..5200, key), &keys[..keys.len().min(3)]].concat();
        check(&multimap, &keys, &queries, integer(key));
        check(&multimap, &keys, &[], integer(key));
        check(&multimap.copy_to(&Device::cpu()).unwrap(), &keys, &queries, integer(key));
    }
}
