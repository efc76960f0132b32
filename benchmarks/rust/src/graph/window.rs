//! Measures a call's time and energy by repeating it for a while.
//!
//! The card's energy counter advances only every 20 to 100 ms. A second thread therefore notes two moments at which it
//! changes, which give the mean watts between them. The calls go on without a pause from before the first moment until
//! after the second. The CUDA benchmark's `device/window.cpp` does the same.

use std::thread;
use std::time::{Duration, Instant};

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
    fn millijoules(&self) -> Result<u64, String>;

    /// The power by another sensor than the counter, if there is one.
    fn sensor_watts(&self) -> Option<f64> {
        None
    }

    fn now(&self) -> Instant {
        Instant::now()
    }

    fn sleep(&self, duration: Duration) {
        thread::sleep(duration);
    }
}

#[derive(Clone, Copy)]
pub struct Schedule {
    pub pairs: usize,
    pub window: Duration,
}

pub struct Window {
    pub runs: usize,
    /// What those runs took together.
    pub time: Duration,
    /// The card's mean power, or why the meter failed. `None` without a meter.
    pub power: Option<Result<f64, String>>,
}

impl Window {
    pub fn ms_per_run(&self) -> f64 {
        1e3 * self.time.as_secs_f64() / self.runs as f64
    }

    pub fn watts(&self) -> Option<f64> {
        self.power.clone()?.ok()
    }

    pub fn joules_per_run(&self) -> Option<f64> {
        self.watts().map(|watts| watts * self.ms_per_run() / 1e3)
    }
}

/// A moment at which the counter changed.
pub struct Tick {
    time: Instant,
    millijoules: u64,
}

/// Waits for the counter to advance. Under frequent polling a reading may fail or be zero, and a change counts only
/// between two good readings in a row, since its moment is otherwise unknown.
pub fn next_tick(meter: &dyn Meter) -> Result<Tick, String> {
    let deadline = meter.now() + PATIENCE;
    let mut previous = 0;
    loop {
        let reading = meter.millijoules();
        let tick = Tick { time: meter.now(), millijoules: *reading.as_ref().unwrap_or(&0) };
        if 0 < previous && previous < tick.millijoules {
            return Ok(tick);
        }
        if tick.time >= deadline {
            return Err(reading.err().unwrap_or_else(|| "the energy counter does not advance".into()));
        }
        previous = tick.millijoules;
        meter.sleep(POLLING_INTERVAL);
    }
}

/// Two ticks about `length` apart. The card is left alone between them.
fn watch(meter: &dyn Meter, length: Duration) -> Result<[Tick; 2], String> {
    meter.sleep(SETTLING);
    let first = next_tick(meter)?;
    meter.sleep(length.saturating_sub(POLLING_LEAD));
    let last = next_tick(meter)?;
    if last.millijoules > first.millijoules { Ok([first, last]) } else { Err("the energy counter went back".into()) }
}

/// The window of the calls that overlap the ticks, or without ticks of all. `bounds` are the moments before, between and
/// after the calls.
fn window_of(bounds: &[Instant], ticks: Result<[Tick; 2], String>) -> Window {
    let (first, last) = match &ticks {
        Ok([first, last]) => {
            (bounds.partition_point(|&at| at <= first.time) - 1, bounds.partition_point(|&at| at < last.time))
        }
        Err(_) => (0, bounds.len() - 1),
    };
    let watts = ticks.map(|[first, last]| {
        (last.millijoules - first.millijoules) as f64 / 1e3 / (last.time - first.time).as_secs_f64()
    });
    Window { runs: last - first, time: bounds[last] - bounds[first], power: Some(watts) }
}

/// Repeats `call`, which waits for its work, for about `length`; without a meter only a few times.
pub fn measure<E>(
    meter: Option<&dyn Meter>,
    length: Duration,
    mut call: impl FnMut() -> Result<(), E>,
) -> Result<Window, E> {
    let Some(meter) = meter else {
        let start = Instant::now();
        (0..UNMETERED_RUNS).try_for_each(|_| call())?;
        return Ok(Window { runs: UNMETERED_RUNS, time: start.elapsed(), power: None });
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
        Ok(window_of(&bounds, watcher.join().expect("the watcher does not panic")))
    })
}

/// Measures sides 0 and 1 in the order 0 1, 1 0, 0 1 and so on, so that a steady drift favours neither. A first pair
/// warms up, and is dropped.
pub fn interleave<T, E>(pairs: usize, mut measure: impl FnMut(usize) -> Result<T, E>) -> Result<[Vec<T>; 2], E> {
    measure(1)?;
    measure(0)?;
    let mut sides = [Vec::new(), Vec::new()];
    for side in (0..pairs).flat_map(|pair| [pair % 2, 1 - pair % 2]) {
        sides[side].push(measure(side)?);
    }
    Ok(sides)
}

#[cfg(test)]
pub mod tests {
    use std::sync::Mutex;

    use super::*;

    const LENGTH: Duration = Duration::from_millis(500);

    /// Its counter is a function of the milliseconds, which pass only by sleeping.
    pub struct FakeMeter<F> {
        origin: Instant,
        elapsed: Mutex<Duration>,
        counter: F,
    }

    pub fn fake<F: Fn(u64) -> Result<u64, String> + Sync>(counter: F) -> FakeMeter<F> {
        FakeMeter { origin: Instant::now(), elapsed: Mutex::default(), counter }
    }

    impl<F: Fn(u64) -> Result<u64, String> + Sync> Meter for FakeMeter<F> {
        fn millijoules(&self) -> Result<u64, String> {
            (self.counter)(self.elapsed.lock().unwrap().as_millis() as u64)
        }

        fn now(&self) -> Instant {
            self.origin + *self.elapsed.lock().unwrap()
        }

        fn sleep(&self, duration: Duration) {
            *self.elapsed.lock().unwrap() += duration;
        }
    }

    /// 300 watts, counted every `period` milliseconds.
    pub fn steady(period: u64, ms: u64) -> Result<u64, String> {
        Ok(7000 + 300 * (ms - ms % period))
    }

    fn tick_times<F: Fn(u64) -> Result<u64, String> + Sync>(counter: F) -> Result<[u128; 2], String> {
        let meter = fake(counter);
        Ok(watch(&meter, LENGTH)?.map(|tick| (tick.time - meter.origin).as_millis()))
    }

    #[test]
    fn a_window_starts_and_ends_on_a_change() {
        assert_eq!(tick_times(|ms| steady(100, ms)), Ok([100, 600]));
        assert_eq!(tick_times(|ms| steady(20, ms)), Ok([60, 560]));
        assert_eq!(tick_times(|ms| steady(73, ms)), Ok([73, 584]));
    }

    #[test]
    fn a_change_during_bad_readings_is_passed_over() {
        for bad in [Ok(0), Err("busy".to_string())] {
            let counter = |ms| if (95..105).contains(&ms) { bad.clone() } else { steady(100, ms) };
            assert_eq!(tick_times(counter), Ok([200, 700]));
        }
    }

    #[test]
    fn a_broken_counter_is_reported() {
        assert_eq!(tick_times(|_| Ok(5)).unwrap_err(), "the energy counter does not advance");
        assert_eq!(tick_times(|_| Err("lost".into())).unwrap_err(), "lost");
        let restarted = |ms| if ms < 300 { steady(100, ms) } else { Ok(ms) };
        assert_eq!(tick_times(restarted).unwrap_err(), "the energy counter went back");
    }

    #[test]
    fn a_run_takes_the_watts_times_the_time_of_the_calls_in_the_window() {
        let meter = fake(|ms| steady(100, ms));
        let bounds = [0, 90, 290, 490, 690, 2000].map(|ms| meter.origin + Duration::from_millis(ms));
        let window = window_of(&bounds, watch(&meter, LENGTH));
        assert_eq!((window.runs, window.ms_per_run(), window.joules_per_run()), (3, 200.0, Some(60.0)));
        let window = window_of(&bounds, Err("lost".into()));
        assert_eq!((window.runs, window.ms_per_run(), window.joules_per_run()), (5, 400.0, None));
    }

    #[test]
    fn the_watts_do_not_depend_on_the_counters_period() {
        for period in [20, 73, 100] {
            let window = measure(Some(&fake(|ms| steady(period, ms))), LENGTH, || Ok::<_, ()>(())).unwrap();
            assert!((window.watts().unwrap() - 300.0).abs() < 1e-9 && window.runs > 0);
        }
    }

    #[test]
    fn a_failed_call_ends_the_window() {
        assert_eq!(measure(Some(&fake(|ms| steady(100, ms))), LENGTH, || Err("failed")).err(), Some("failed"));
    }

    #[test]
    fn the_sides_take_turns_going_first() {
        let mut turns = 0..;
        assert_eq!(interleave(4, |_| turns.next().ok_or(())), Ok([vec![2, 5, 6, 9], vec![3, 4, 7, 8]]));
    }
}
