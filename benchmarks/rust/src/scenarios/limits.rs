//! What the card's memory allows any table that is far larger than its cache.

use crate::native::{self, Array};
use crate::results::Measurement;
use crate::scenarios::cudpp::REPEAT;
use crate::{Result, Run};

/// The size is the number of accesses, and the memory has 16 bytes for each. A copy's rows are bytes read and written.
pub fn measure(run: &Run) -> Result {
    let accesses = run.size.next_power_of_two();
    let [zeros, sink] = [(); 2].map(|()| Array::filled(2 * accesses, 64, |words| native::fill_bytes(words, 0)));
    for (operation, launch, rows) in [
        ("streaming copy", native::streaming_copy as fn(&Array, &Array), 32 * accesses),
        ("random reads", native::random_reads, accesses),
        ("random atomics", native::random_atomics, accesses),
    ] {
        launch(&zeros, &sink);
        let timing = REPEAT.on_card(|| launch(&zeros, &sink))?;
        run.report(Measurement::new("the card", operation, rows, timing).at("bytes", 16 * accesses));
    }
    Ok(())
}
