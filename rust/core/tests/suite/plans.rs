//! Every way of reducing a batch gives the model's result, however wrong the estimate that chose it.

use jcuhash::testing::{self, Tuning};
use jcuhash::{Device, Merge, Options};
use rand::Rng;

use crate::inputs;
use crate::subject::{SHAPES, Subject, Write};

crate::tests!(any_estimate_gives_the_same_result);

fn any_estimate_gives_the_same_result(device: &Device) {
    let mut random = inputs::random(11);
    let writes =
        [Write::Put, Write::Merge(Merge::WrappingSum), Write::PutIfAbsent, Write::Merge(Merge::Min), Write::Increment];
    let mut cases = SHAPES.into_iter().cycle().zip(writes.into_iter().cycle());
    for estimate_error in [-12, -3, 0, 12] {
        // A small cache makes even these batches worth an estimate.
        let tuning = Tuning { estimate_error, cache_bytes: Some(32 << 10), ..testing::tuning(device) };
        for (groups, skewed) in [(3, false), (150, false), (7000, false), (7000, true)] {
            let (shape, write) = cases.next().unwrap();
            let mut subject = Subject::new(&testing::tuned(device, tuning), shape, Options::default());
            let draw = if skewed { inputs::zipf } else { inputs::uniform };
            let keys = draw(&mut random, 12_000, groups, shape.0);
            subject.write(&keys, &keys.iter().map(|_| random.random()).collect::<Vec<u64>>(), write);
            subject.check(&keys[..100]);
        }
    }
}
