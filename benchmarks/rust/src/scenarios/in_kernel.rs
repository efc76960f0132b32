//! A user's kernel with one thread a key, on our writers and views and on cuCollections' device references.

use jcuhash::{BulkMap, BulkSet, Container, Dynamic, KeyType, Mutable, Options, ValueType};

use crate::native::{self, Array, Setting, Table};
use crate::results::{Measurement, OURS};
use crate::scenarios::map_trial::{Batch, word_type};
use crate::timing::Repeat;
use crate::{Result, Run};

const REPEAT: Repeat = Repeat::times(if cfg!(test) { 1 } else { 5 });
const PEER_SLOTS_PER_KEY: [f64; 2] = [1.25, 2.0];

#[derive(Clone, Copy, PartialEq)]
enum Job {
    /// Distinct keys, each of which then has the value 0.
    Set,
    Map,
    /// Keys by Zipf's law, whose values are summed.
    Count,
}

enum Contender {
    Set(BulkSet<Dynamic>),
    Map(BulkMap<Dynamic, Dynamic>),
    Peer(Table),
}

impl Contender {
    /// It has room for so many keys.
    fn ours(run: &Run, job: Job, bits: u32) -> Result<Contender> {
        let (device, keys, options) =
            (&run.device()?, KeyType::of(word_type(bits))?, Options::default().expected_size(run.size));
        Ok(match job {
            Job::Set => Contender::Set(BulkSet::with_type(device, keys, options)?),
            _ => Contender::Map(BulkMap::with_types(device, keys, ValueType::of(word_type(bits)), options)?),
        })
    }

    /// From emptying the table until it can be read again.
    fn fill(&mut self, job: Job, Batch { keys, values, .. }: &Batch) -> Result {
        match self {
            Contender::Set(set) => {
                set.clear()?;
                let writer = set.kernel_writer(keys.len)?;
                native::kernel_add(&writer.words(), keys);
                writer.close()?;
            }
            Contender::Map(map) => {
                map.clear()?;
                let writer = map.kernel_writer(keys.len, Dynamic(0))?;
                (if job == Job::Count { native::kernel_merge } else { native::kernel_put })(
                    &writer.words(),
                    keys,
                    values,
                );
                writer.close()?;
            }
            Contender::Peer(table) => {
                native::table_clear(table);
                (if job == Job::Count { native::table_merge } else { native::table_put })(table, keys, values);
            }
        }
        Ok(())
    }

    fn find(&self, keys: &Array, found: &Array) -> Result {
        match self {
            Contender::Set(set) => native::kernel_contains(&set.kernel_view()?.words(), keys, found),
            Contender::Map(map) => native::kernel_get(&map.kernel_view()?.words(), keys, found),
            Contender::Peer(table) => native::table_get(table, keys, found),
        }
        Ok(())
    }

    fn len(&self) -> u64 {
        match self {
            Contender::Set(set) => set.len(),
            Contender::Map(map) => map.len(),
            Contender::Peer(table) => native::table_size(table),
        }
    }
}

pub fn measure(run: &Run) -> Result {
    [32, 64]
        .into_iter()
        .try_for_each(|bits| [Job::Set, Job::Map, Job::Count].into_iter().try_for_each(|job| compare(run, job, bits)))
}

fn compare(run: &Run, job: Job, bits: u32) -> Result {
    let rows = run.size;
    let batch_of = |fill_ids: &dyn Fn(&Array)| {
        let ids = Array::filled(rows, 32, fill_ids);
        let values = |values: &Array| {
            if job == Job::Set { native::fill_bytes(values, 0) } else { native::values_of(values, &ids) }
        };
        Batch {
            keys: Array::filled(rows, bits, |keys| native::keys_of(keys, &ids, 0)),
            values: Array::filled(rows, bits, values),
            ids,
        }
    };
    let written =
        batch_of(&|ids| if job == Job::Count { native::zipf_ids(ids, rows) } else { native::ascending_ids(ids, 0) });
    let (queries, found) = (batch_of(&native::permuted_ids), Array::poisoned(rows, bits));
    let model = Array::filled(rows, bits, |model| native::fill_bytes(model, 0xFF));
    (if job == Job::Count { native::model_merge } else { native::model_put })(&model, &written.ids, &written.values);

    let (writing, reading) = match job {
        Job::Set => ("insert into a set", Some("contains")),
        Job::Map => ("insert into a map", Some("find")),
        Job::Count => ("count Zipf keys", None),
    };
    let time = |name, setting: String, mut contender: Contender| -> Result {
        contender.fill(job, &written)?;
        let filling = REPEAT.on_host(|| contender.fill(job, &written))?.0;
        found.poison();
        let finding = REPEAT.on_host(|| contender.find(&queries.keys, &found))?.0;
        let wrong = native::count_unlike_model(&model, &queries.ids, &found)
            + contender.len().abs_diff(native::count_present(&model));
        for (operation, timing) in [(writing, filling)].into_iter().chain(reading.zip(Some(finding))) {
            let measurement =
                Measurement { setting: setting.clone(), ..Measurement::new(name, operation, rows, timing) };
            run.report(measurement.at("bits", bits).wrong(wrong));
        }
        Ok(())
    };
    time(OURS, "default".into(), Contender::ours(run, job, bits)?)?;
    let family = format!("{bits}-bit {} in a kernel", if job == Job::Set { "set" } else { "map" });
    for peer in Setting::all_of(&family).iter().filter(|_| !run.arguments.no_peers) {
        for slots in PEER_SLOTS_PER_KEY {
            time(
                "cuCollections",
                format!("{}, {slots} slots a key", peer.name),
                Contender::Peer(peer.create(rows, slots)),
            )?;
        }
    }
    Ok(())
}
