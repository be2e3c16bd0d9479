//! Lengths of time, as people write them.

use std::time::Duration;

/// `0.8s`, `12s`, `1m30s`, `2h`: to a tenth of a second under a minute. A suite reads it back.
pub fn seconds(seconds: f64) -> String {
    let tenths = (seconds.max(0.0) * 10.0).round() as u64;
    if tenths < 600 {
        return format!("{}s", tenths as f64 / 10.0);
    }
    let whole = (tenths + 5) / 10;
    [(whole / 3600, 'h'), (whole / 60 % 60, 'm'), (whole % 60, 's')]
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, unit)| format!("{count}{unit}"))
        .collect()
}

pub fn show(duration: Duration) -> String {
    seconds(duration.as_secs_f64())
}

#[cfg(test)]
mod tests {
    #[test]
    fn spans_are_short_and_round() {
        for (value, text) in
            [(0.0, "0s"), (0.84, "0.8s"), (12.0, "12s"), (59.97, "1m"), (90.2, "1m30s"), (7200.0, "2h")]
        {
            assert_eq!(super::seconds(value), text);
        }
    }
}
