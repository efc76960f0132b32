//! The results as text and as JSON.

use std::time::Duration;

use crate::command_line::CommandLine;
use crate::statistics::Estimate;
use crate::trial::{ENCODINGS, Outcome, PublicTimes};
use crate::window::Window;

pub struct Report<'a> {
    pub line: &'a CommandLine,
    pub card: &'a str,
    /// Why no graph's energy was measured.
    pub no_energy: Option<&'a String>,
    pub graphs: Vec<Outcome>,
}

/// One quantity of both encodings, and the percent by which the second's exceeds the first's.
struct Contrast {
    sides: [Estimate; 2],
    change: Estimate,
}

impl Contrast {
    /// `None` unless every window has the quantity.
    fn of(outcome: &Outcome, quantity: impl Fn(&Window) -> Option<f64>) -> Option<Contrast> {
        let samples = |side: usize| outcome.windows[side].iter().map(&quantity).collect::<Option<Vec<_>>>();
        let (base, other) = (samples(0)?, samples(1)?);
        let change = Estimate::of_percent_change(&base, &other);
        Some(Contrast { sides: [Estimate::of(&base), Estimate::of(&other)], change })
    }
}

/// Each quantity that was measured, with its names in the text and in the JSON.
fn contrasts(outcome: &Outcome) -> impl Iterator<Item = (&'static str, &'static str, Contrast)> {
    let all = [
        ("ms a run", "ms_per_run", Contrast::of(outcome, |window| Some(window.ms_per_run()))),
        ("joules a run", "joules_per_run", Contrast::of(outcome, Window::joules_per_run)),
        ("watts", "watts", Contrast::of(outcome, Window::watts)),
    ];
    all.into_iter().filter_map(|(label, key, contrast)| Some((label, key, contrast?)))
}

/// Why the meter failed in one of the graph's windows.
fn meter_failure(outcome: &Outcome) -> Option<&String> {
    outcome.windows.iter().flatten().find_map(|window| window.power.as_ref()?.as_ref().err())
}

fn ms(time: Duration) -> f64 {
    1e3 * time.as_secs_f64()
}

pub fn text(outcome: &Outcome) -> String {
    let Outcome { name, vertices, edges, set_size, device, cpu, wrong_answers, .. } = outcome;
    let share = 100.0 * *set_size as f64 / *vertices as f64;
    let public = |times: &PublicTimes| {
        format!("from_edges {:.1} ms, set with to_vec {:.2} ms", ms(times.from_edges), ms(times.find))
    };
    let mut lines = vec![
        format!("{name}: {vertices} vertices, {edges} edges, {set_size} in the set ({share:.1}%)"),
        format!(" {}; on the CPU {}", public(device), public(cpu)),
        format!(" {:12} {:>20} {:>20} {:>17}", "", ENCODINGS[0].0, ENCODINGS[1].0, "change, %"),
    ];
    for (label, _, Contrast { sides, change }) in contrasts(outcome) {
        let [base, other] = sides.map(|side| format!("{:.4} ± {:.4}", side.mean, side.margin));
        let verdict = if change.excludes_zero() { "" } else { "  within noise" };
        let change = format!("{:+.2} ± {:.2}", change.mean, change.margin);
        lines.push(format!(" {label:12} {base:>20} {other:>20} {change:>17}{verdict}"));
    }
    lines.extend(outcome.sensor_watts.map(|watts| format!(" the power sensor read {watts:.0} watts at the end")));
    lines.extend(meter_failure(outcome).map(|why| format!(" energy was not measured: {why}")));
    lines.extend((*wrong_answers != 0).then(|| format!(" WRONG: {wrong_answers} answers")));
    lines.join("\n") + "\n"
}

/// A further member of an object, or nothing.
fn optional_json(key: &str, value: Option<impl std::fmt::Debug>) -> String {
    value.map(|value| format!(", {key:?}: {value:?}")).unwrap_or_default()
}

fn estimate_json(estimate: Estimate) -> String {
    format!("{{\"mean\": {:.5}, \"margin_95\": {:.5}}}", estimate.mean, estimate.margin)
}

fn window_json(window: &Window) -> String {
    let energy = window.watts().zip(window.joules_per_run());
    let energy = energy.map(|(watts, joules)| format!(", \"watts\": {watts:.2}, \"joules_per_run\": {joules:.5}"));
    let (runs, ms) = (window.runs, window.ms_per_run());
    format!("\n     {{\"runs\": {runs}, \"ms_per_run\": {ms:.5}{}}}", energy.unwrap_or_default())
}

fn encoding_json(outcome: &Outcome, side: usize) -> String {
    let means =
        contrasts(outcome).map(|(_, key, contrast)| format!("{key:?}: {}", estimate_json(contrast.sides[side])));
    let windows = outcome.windows[side].iter().map(window_json).collect::<Vec<_>>().join(",");
    let (name, means) = (ENCODINGS[side].0, means.collect::<Vec<_>>().join(", "));
    format!("\n    {{\"encoding\": {name:?}, {means}, \"windows\": [{windows}]}}")
}

fn graph_json(outcome: &Outcome) -> String {
    let Outcome { name, vertices, edges, set_size, device, cpu, wrong_answers, .. } = outcome;
    let [device, cpu] = [device, cpu]
        .map(|times| format!("{{\"from_edges_ms\": {:.2}, \"set_ms\": {:.3}}}", ms(times.from_edges), ms(times.find)));
    let notes =
        optional_json("sensor_watts", outcome.sensor_watts) + &optional_json("no_energy", meter_failure(outcome));
    let changes = contrasts(outcome).map(|(_, key, contrast)| format!("{key:?}: {}", estimate_json(contrast.change)));
    let changes = changes.collect::<Vec<_>>().join(", ");
    let encodings = [0, 1].map(|side| encoding_json(outcome, side)).join(",");
    format!(
        "\n  {{\"graph\": {name:?}, \"vertices\": {vertices}, \"edges\": {edges}, \"set_size\": {set_size}, \
         \"wrong_answers\": {wrong_answers}{notes},\n   \"device\": {device}, \"cpu\": {cpu},\
         \n   \"percent_change\": {{{changes}}},\n   \"encodings\": [{encodings}]}}"
    )
}

impl Report<'_> {
    pub fn heading(&self) -> String {
        let note = self.no_energy.map(|why| format!("energy was not measured: {why}\n")).unwrap_or_default();
        let (card, pairs) = (self.card, self.line.schedule.pairs);
        format!("graphs: {card}; means of {pairs} pairs of windows, ± their 95% confidence interval\n{note}")
    }

    pub fn json(&self) -> String {
        let (card, driver, pairs) = (self.card, &self.line.driver, self.line.schedule.pairs);
        let window = self.no_energy.is_none().then_some(self.line.schedule.window.as_secs_f64());
        let energy = optional_json("window_seconds", window) + &optional_json("no_energy", self.no_energy);
        let graphs = self.graphs.iter().map(graph_json).collect::<Vec<_>>().join(",");
        format!(
            "{{\"card\": {card:?}, \"driver\": {driver:?}, \"name\": \"graphs\", \"pairs\": {pairs}{energy}, \
             \"graphs\": [{graphs}]}}\n"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(last_watts: Result<f64, String>) -> Outcome {
        let window = |watts| Window { runs: 250, time: Duration::from_millis(500), power: Some(watts) };
        let times = || PublicTimes { from_edges: Duration::ZERO, find: Duration::ZERO };
        Outcome {
            name: "path",
            vertices: 3,
            edges: 2,
            set_size: 2,
            device: times(),
            cpu: times(),
            windows: [vec![window(Ok(300.0)), window(Ok(400.0))], vec![window(Ok(297.0)), window(last_watts)]],
            sensor_watts: None,
            wrong_answers: 0,
        }
    }

    #[test]
    fn a_saving_is_negative() {
        let outcome = outcome(Ok(396.0));
        assert!(text(&outcome).lines().any(|line| line.contains("joules") && line.ends_with("-1.00 ± 0.00")));
        assert!(graph_json(&outcome).contains(r#""joules_per_run": {"mean": -1.00000, "margin_95": 0.00000}"#));
    }

    #[test]
    fn a_failed_meter_leaves_the_times_and_the_cause() {
        let outcome = outcome(Err("lost".into()));
        let text = text(&outcome);
        assert!(text.contains("ms a run") && !text.contains("joules") && text.contains("not measured: lost"), "{text}");
        assert!(graph_json(&outcome).contains(r#""no_energy": "lost""#));
    }
}
