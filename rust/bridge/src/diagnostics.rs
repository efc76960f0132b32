//! The log on standard error, and what becomes of a panic's message.

use std::any::Any;
use std::sync::Once;
use std::{env, panic};

use log::LevelFilter;

const FILTER_VARIABLE: &str = "JCUHASH_LOG";

/// Starts the log, once. Without `JCUHASH_LOG` it shows only this library's warnings and errors.
pub fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let filter = env::var(FILTER_VARIABLE).ok().filter(|filter| !filter.is_empty());
        // The default filter passes every level, so that `log::set_max_level` alone decides.
        env_logger::Builder::new().parse_filters(filter.as_deref().unwrap_or("jcuhash=trace")).init();
        if filter.is_none() {
            log::set_max_level(LevelFilter::Warn);
        }
        // The failing call reports a panic itself. This library has its own copy of std, so the hook affects no other.
        panic::set_hook(Box::new(|panic| log::debug!("{panic}")));
    });
}

/// Logs why a call failed, for programs that see only its status code.
pub fn log_failure(message: impl std::fmt::Display) {
    log::info!("{message}");
}

/// A caught panic in words.
pub fn panic_cause(payload: &(dyn Any + Send)) -> String {
    let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    format!("a fault in libjcuhash: {}", message.unwrap_or("a panic without a message"))
}
