//! Every way of reducing a batch gives the model's result, however wrong the estimate that chose it.

use jcuhash::testing::{self, Tuning};
use jcuhash::{Device, Merge, Options};
use rand::Rng;

use crate::inputs;
use crate::subject::{SHAPES, Subject, Write};

crate::tests!(any_estimate_gives_the_same_result, skewed_lookups_give_the_same_result);

const ROWS: u64 = 20_000;

fn any_estimate_gives_the_same_result(device: &Device) {
    let mut random = inputs::random(11);
    let writes =
        [Write::Put, Write::Merge(Merge::WrappingSum), Write::PutIfAbsent, Write::Merge(Merge::Min), Write::Increment];
    let mut cases = SHAPES.into_iter().cycle().zip(writes.into_iter().cycle());
    for estimate_error in [-12, -3, 0, 12] {
        // A small cache makes even these batches worth an estimate.
        let tuning = Tuning { estimate_error, cache_bytes: Some(32 << 10), ..testing::tuning(device) };
        for (groups, skewed) in [(3, false), (150, false), (1000, false), (7000, false), (7000, true), (1 << 20, true)]
        {
            let (shape, write) = cases.next().unwrap();
            // A table with room for every row takes the reduced pairs straight into its segments.
            let options = Options::default().expected_size(if random.random() { 2 * ROWS } else { 0 });
            let mut subject = Subject::new(&testing::tuned(device, tuning), shape, options);
            for rows in [ROWS, ROWS / 4] {
                let draw = if skewed { inputs::zipf } else { inputs::uniform };
                let keys = draw(&mut random, rows, groups, shape.0);
                subject.write(&keys, &keys.iter().map(|_| random.random()).collect::<Vec<u64>>(), write);
                subject.check(&keys[..100]);
            }
        }
    }
}

/// Such lookups skip the reordering that a table beyond the cache otherwise gets.
fn skewed_lookups_give_the_same_result(device: &Device) {
    let mut random = inputs::random(12);
    for shape in SHAPES {
        let mut subject = Subject::new(device, shape, Options::default());
        let keys = inputs::uniform(&mut random, 3000, 3000, shape.0);
        subject.write(&keys, &keys, Write::Put);
        subject.check(&Vec::from_iter(
            (0..5000).map(|_| keys[random.random_range(0..3000) >> random.random_range(0..12)]),
        ));
    }
}
