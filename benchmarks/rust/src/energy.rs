//! Measures a call's time and energy by repeating it for a while.
//!
//! The card's energy counter advances only every 20 to 100 ms. A second thread therefore notes two moments at which it
//! changes, which give the mean watts between them. The calls go on without a pause from before the first moment until
//! after the second.

use std::thread;
use std::time::{Duration, Instant};

use cudarc::driver::result::device as cuda;
use jcuhash::Device;
use nvml_wrapper::Nvml;

use crate::Result;
use crate::results::Measurement;
use crate::timing::{Timing, estimate, mean, ms_since, rounded};

/// Lets the card's power follow a change of work before a window opens.
const SETTLING: Duration = Duration::from_millis(50);
/// The error of a noted moment, beside the time that a reading takes.
const POLLING_INTERVAL: Duration = Duration::from_millis(1);
/// Polling resumes this long before a window's end, so as not to miss a change that is due just then.
const POLLING_LEAD: Duration = Duration::from_millis(20);
/// Many periods of any counter that works.
const PATIENCE: Duration = Duration::from_secs(2);
/// Without a meter, a window is this many calls.
const UNMETERED_RUNS: usize = 5;

/// An energy counter, and the clock by which it is read.
pub trait Meter: Sync {
    /// Zero where this one reading failed.
    fn millijoules(&self) -> u64;

    fn now(&self) -> Instant {
        Instant::now()
    }

    fn sleep(&self, duration: Duration) {
        thread::sleep(duration);
    }
}

pub type Card = nvml_wrapper::Device<'static>;

impl Meter for Card {
    fn millijoules(&self) -> u64 {
        self.total_energy_consumption().unwrap_or(0)
    }
}

/// The meter of a GPU. NVML numbers the cards otherwise than CUDA, so they are matched by UUID.
pub fn meter_of(device: &Device) -> Result<Card> {
    let ordinal = device.ordinal().ok_or("the device is not a GPU")?;
    let uuid = cuda::get_uuid(cuda::get(ordinal.try_into()?)?)?.bytes.map(|byte| byte.to_ne_bytes()[0]);
    let hex = format!("{:032x}", u128::from_be_bytes(uuid));
    let name = format!("GPU-{}-{}-{}-{}-{}", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]);
    let card = Box::leak(Box::new(Nvml::init()?)).device_by_uuid(name)?;
    card.total_energy_consumption()?;
    Ok(card)
}

#[derive(Clone, Copy)]
pub struct Window {
    runs: usize,
    ms_per_run: f64,
    watts: Option<f64>,
}

/// The next moment at which the counter changes, and its reading. Under frequent polling a reading may fail. A change
/// counts only between two good readings in a row, since its moment is otherwise unknown.
fn next_tick(meter: &dyn Meter) -> Result<(Instant, u64)> {
    let (deadline, mut previous) = (meter.now() + PATIENCE, 0);
    while meter.now() < deadline {
        let reading = meter.millijoules();
        if 0 < previous && previous < reading {
            return Ok((meter.now(), reading));
        }
        previous = reading;
        meter.sleep(POLLING_INTERVAL);
    }
    Err("the energy counter does not advance".into())
}

/// Two ticks about `length` apart, and the mean watts between them. The card is left alone meanwhile.
fn watch(meter: &dyn Meter, length: Duration) -> Result<(Instant, Instant, f64)> {
    meter.sleep(SETTLING);
    let (start, before) = next_tick(meter)?;
    meter.sleep(length.saturating_sub(POLLING_LEAD));
    let (end, after) = next_tick(meter)?;
    let millijoules = after.checked_sub(before).ok_or("the energy counter went back")?;
    Ok((start, end, millijoules as f64 / 1e3 / (end - start).as_secs_f64()))
}

/// The window of the calls that overlap the ticks. `bounds` are the moments before, between and after the calls.
fn window_of(bounds: &[Instant], (start, end, watts): (Instant, Instant, f64)) -> Window {
    let (first, last) = (bounds.partition_point(|&at| at <= start) - 1, bounds.partition_point(|&at| at < end));
    let runs = last - first;
    Window { runs, ms_per_run: 1e3 * (bounds[last] - bounds[first]).as_secs_f64() / runs as f64, watts: Some(watts) }
}

/// Repeats `call`, which waits for its work, for about `length`; without a meter only a few times.
pub fn window(meter: Option<&impl Meter>, length: Duration, call: impl Fn() -> Result) -> Result<Window> {
    let Some(meter) = meter else {
        let start = Instant::now();
        (0..UNMETERED_RUNS).try_for_each(|_| call())?;
        return Ok(Window { runs: UNMETERED_RUNS, ms_per_run: ms_since(start) / UNMETERED_RUNS as f64, watts: None });
    };
    thread::scope(|scope| {
        let mut bounds = vec![meter.now()];
        let watcher = scope.spawn(|| watch(meter, length));
        let mut watched = false;
        while !watched {
            call()?;
            // In this order, the last bound is not before the last tick.
            watched = watcher.is_finished();
            bounds.push(meter.now());
        }
        Ok(window_of(&bounds, watcher.join().expect("the watcher does not panic")?))
    })
}

/// Each contender's results, by round. Every other round runs backwards, so that a steady drift favours nobody.
pub fn take_turns<T: Clone>(
    contenders: usize,
    rounds: u32,
    mut measure: impl FnMut(usize) -> Result<T>,
) -> Result<Vec<Vec<T>>> {
    let mut results = vec![Vec::new(); contenders];
    for round in 0..rounds {
        for turn in 0..contenders {
            let contender = if round % 2 == 0 { turn } else { contenders - 1 - turn };
            results[contender].push(measure(contender)?);
        }
    }
    Ok(results)
}

/// A contender's windows, and their ratios to the `first` contender's of the same round. What a round shares, such as
/// the card's temperature, cancels in those.
pub fn measurement(contender: &str, operation: &str, rows: u64, windows: &[Window], first: &[Window]) -> Measurement {
    type Quantity = fn(&Window) -> Option<f64>;
    let quantities: [(&str, Quantity); 3] = [
        ("ms", |window| Some(window.ms_per_run)),
        ("watts", |window| window.watts),
        ("joules", |window| Some(window.watts? * window.ms_per_run / 1e3)),
    ];
    let ms = mean(&windows.iter().map(|window| window.ms_per_run).collect::<Vec<_>>());
    let runs = windows.iter().map(|window| window.runs).sum();
    let mut measurement = Measurement::new(contender, operation, rows, Timing { ms, runs });
    for (name, quantity) in quantities {
        let Some(samples) = windows.iter().map(quantity).collect::<Option<Vec<_>>>() else { continue };
        let ratios: Vec<_> =
            samples.iter().zip(first.iter().filter_map(quantity)).map(|(own, base)| own / base).collect();
        let mut figure = estimate(&samples);
        figure["over_first"] = estimate(&ratios);
        figure["windows"] = samples.into_iter().map(rounded).collect();
        measurement = measurement.detail(name, figure);
    }
    measurement
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    const LENGTH: Duration = Duration::from_millis(500);

    /// Its counter is a function of the milliseconds since its origin, which pass only by sleeping.
    struct Fake(fn(u64) -> u64, Instant, Mutex<Duration>);

    fn fake(counter: fn(u64) -> u64) -> Fake {
        Fake(counter, Instant::now(), Mutex::default())
    }

    impl Meter for Fake {
        fn millijoules(&self) -> u64 {
            self.0(self.2.lock().unwrap().as_millis() as u64)
        }

        fn now(&self) -> Instant {
            self.1 + *self.2.lock().unwrap()
        }

        fn sleep(&self, duration: Duration) {
            *self.2.lock().unwrap() += duration;
        }
    }

    /// 300 watts, counted every `PERIOD` milliseconds.
    fn steady<const PERIOD: u64>(ms: u64) -> u64 {
        7000 + 300 * (ms - ms % PERIOD)
    }

    fn watched(counter: fn(u64) -> u64) -> String {
        let meter = fake(counter);
        let span = watch(&meter, LENGTH).map(|(from, to, watts)| (from - meter.1, to - meter.1, watts.round()));
        span.map_or_else(|error| error.to_string(), |span| format!("{span:?}"))
    }

    #[test]
    fn a_window_starts_and_ends_on_a_change_between_good_readings() {
        assert_eq!(watched(steady::<100>), "(100ms, 600ms, 300.0)");
        assert_eq!(watched(steady::<20>), "(60ms, 560ms, 300.0)");
        assert_eq!(watched(steady::<73>), "(73ms, 584ms, 300.0)");
        assert_eq!(watched(|ms| if (95..105).contains(&ms) { 0 } else { steady::<100>(ms) }), "(200ms, 700ms, 300.0)");
        assert_eq!(watched(|_| 5), "the energy counter does not advance");
        assert_eq!(watched(|ms| if ms < 300 { steady::<100>(ms) } else { ms }), "the energy counter went back");
    }

    #[test]
    fn a_run_takes_the_watts_times_the_time_of_the_calls_in_the_window() {
        let meter = fake(steady::<100>);
        let bounds = [0, 90, 290, 490, 690, 2000].map(|ms| meter.1 + Duration::from_millis(ms));
        let own = window_of(&bounds, watch(&meter, LENGTH).unwrap());
        let both = measurement("", "", 1, &[own; 2], &[Window { watts: Some(100.0), ..own }; 2]);
        let joules = &both.details["joules"];
        assert!(both.runs == 6 && joules["mean"] == 60.0 && joules["over_first"]["mean"] == 3.0, "{joules}");
    }

    #[test]
    fn a_window_ends_with_its_watcher_or_with_a_failed_call() {
        assert!(window(Some(&fake(steady::<73>)), LENGTH, || Ok(())).unwrap().runs > 0);
        assert!(window(Some(&fake(steady::<73>)), LENGTH, || Err("failed".into())).is_err());
    }

    #[test]
    fn the_contenders_take_turns_going_first() {
        let mut turns = 0..;
        assert_eq!(take_turns(2, 3, |_| Ok(turns.next().unwrap())).unwrap(), [[0, 3, 4], [1, 2, 5]]);
    }
}
