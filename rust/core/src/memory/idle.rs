//! Gives the memory that pools keep back to the system once it has been idle for a while.
//!
//! One thread does that for all pools. It starts when a pool first keeps something, and ends when none does.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once, Weak};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, RwLock};

/// Long enough to bridge the pauses of a loop, and short enough that other programs hardly miss the memory.
const IDLE_TIME: Duration = Duration::from_secs(1);
const SWEEP_INTERVAL: Duration = Duration::from_millis(250);
/// A GPU's driver holds up all other calls while it frees a block. With this pause after each, a short call meets only one.
const PAUSE_BETWEEN_BLOCKS: Duration = Duration::from_millis(2);
/// Freeing on a GPU waits for its kernels, which need not be ours and may never end. So an exit waits only this long.
const EXIT_PATIENCE: Duration = Duration::from_secs(5);

/// Keeps freed memory for reuse.
pub trait Keeper: Send + Sync {
    /// Frees some of what has been idle since `time` or longer. Returns whether more may be left.
    fn release_some_idle_since(&self, time: Instant) -> bool;

    /// Frees all of that.
    fn release_idle_since(&self, time: Instant) {
        while self.release_some_idle_since(time) {}
    }

    fn keeps_any(&self) -> bool;
}

struct Watched {
    keepers: Vec<Weak<dyn Keeper>>,
    has_thread: bool,
}

static WATCHED: RwLock<Watched> = RwLock::new(Watched { keepers: Vec::new(), has_thread: false });
/// Held by the thread whenever it may call the CUDA driver.
static SWEEPING: Mutex<()> = Mutex::new(());
static EXITING: AtomicBool = AtomicBool::new(false);

/// A keeper calls this after it has kept something, with none of its own locks held.
pub fn watch<K: Keeper + 'static>(keeper: &Arc<K>) {
    let has_it =
        |watched: &Watched| watched.keepers.iter().any(|known| std::ptr::addr_eq(known.as_ptr(), Arc::as_ptr(keeper)));
    if let watched = WATCHED.read()
        && watched.has_thread
        && has_it(&watched)
    {
        return;
    }
    let mut watched = WATCHED.write();
    if !has_it(&watched) {
        watched.keepers.push(Arc::<K>::downgrade(keeper));
    }
    if !watched.has_thread {
        watched.has_thread = thread::Builder::new().name("jcuhash-idle".into()).spawn(run_thread).is_ok();
        if !watched.has_thread {
            // Nothing would free the memory later.
            drop(watched);
            keeper.release_idle_since(Instant::now());
        }
    }
}

/// Frees at once what the pools of all devices keep for reuse.
#[doc(hidden)]
pub fn release_idle_memory() {
    live_keepers().iter().for_each(|keeper| keeper.release_idle_since(Instant::now()));
}

/// Makes an exit of the process first stop the sweeps, so that none calls a library that is shutting down. Exit
/// handlers run in reverse order, so call this once that library has started.
pub fn stop_sweeps_at_exit() {
    extern "C" fn stop() {
        EXITING.store(true, Ordering::SeqCst);
        drop(SWEEPING.try_lock_for(EXIT_PATIENCE));
    }
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| {
        // SAFETY: the handler touches only statics, and the shared library is linked so that it is never unloaded.
        unsafe { libc::atexit(stop) };
    });
}

fn live_keepers() -> Vec<Arc<dyn Keeper>> {
    WATCHED.read().keepers.iter().filter_map(Weak::upgrade).collect()
}

fn run_thread() {
    // The tests' emulator panics when it frees a block that a kernel has overrun. No test would notice that here.
    if std::panic::catch_unwind(sweep_until_empty).is_err() && cfg!(feature = "testing") {
        std::process::abort();
    }
}

fn sweep_until_empty() {
    loop {
        thread::sleep(SWEEP_INTERVAL);
        let _sweeping = SWEEPING.lock();
        let is_exiting = || EXITING.load(Ordering::SeqCst);
        if is_exiting() {
            return;
        }
        // These may be the last references. They are dropped after `watched`, since dropping a pool can take long.
        let keepers = live_keepers();
        if let Some(time) = Instant::now().checked_sub(IDLE_TIME) {
            while !is_exiting() && keepers.iter().any(|keeper| keeper.release_some_idle_since(time)) {
                thread::sleep(PAUSE_BETWEEN_BLOCKS);
            }
        }
        // A keeper that keeps something after this check calls `watch` after it too, and so is not lost.
        let mut watched = WATCHED.write();
        for empty in keepers.iter().filter(|keeper| !keeper.keeps_any()) {
            watched.keepers.retain(|known| !std::ptr::addr_eq(known.as_ptr(), Arc::as_ptr(empty)));
        }
        watched.keepers.retain(|known| known.strong_count() > 0);
        if watched.keepers.is_empty() {
            watched.has_thread = false;
            return;
        }
    }
}
