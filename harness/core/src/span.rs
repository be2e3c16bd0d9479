//! Lengths of time, as people write them.

use std::sync::LazyLock;
use std::time::Duration;

use jiff::fmt::friendly::SpanParser;
use regex::Regex;

pub const LONGEST: Duration = Duration::from_secs(24 * 3600);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SpanError {
    #[error("{0} has no unit; write {0}s for seconds or {0}m for minutes")]
    NoUnit(String),
    #[error("not a length of time; write it like 500ms, 90s, 1m30s, 1.5m or 2h")]
    Malformed,
    #[error("longer than the limit of {}", show(LONGEST))]
    TooLong,
}

/// Reads `90s`, `1m30s`, `1.5m` or `2 minutes`, in any letter case, to the nearest millisecond.
pub fn parse(text: &str) -> Result<Duration, SpanError> {
    // jiff gets one part at a time: it refuses `30s1m` and `1.5m10s`, and takes `1,5m` and `1:30:00`.
    static PART: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([0-9]*\.?[0-9]{1,9})[0-9]* *([hms][a-z]*) *").expect("a valid expression"));
    let text = text.trim().to_lowercase();
    if text.chars().all(|c| c.is_ascii_digit() || c == '.')
        && let Ok(number) = text.parse::<f64>()
    {
        return if number == 0.0 { Ok(Duration::ZERO) } else { Err(SpanError::NoUnit(text)) };
    }
    if text.is_empty() || !PART.replace_all(&text, "").is_empty() {
        return Err(SpanError::Malformed);
    }
    let mut total = Duration::from_micros(500);
    for (_, [number, unit]) in PART.captures_iter(&text).map(|part| part.extract()) {
        let part = |number| SpanParser::new().parse_unsigned_duration(format!("0{number}{unit}"));
        part("").map_err(|_| SpanError::Malformed)?;
        total = total.saturating_add(part(number).map_err(|_| SpanError::TooLong)?);
    }
    if total.as_millis() > LONGEST.as_millis() {
        Err(SpanError::TooLong)
    } else {
        Ok(Duration::from_millis(total.as_millis() as u64))
    }
}

/// Like [`show`], but to the millisecond, so that [`parse`] gives the same length back.
pub fn exact(duration: Duration) -> String {
    let millis = duration.as_millis();
    let text: String = [(millis / 3_600_000 * 1000, 'h'), (millis / 60_000 % 60 * 1000, 'm'), (millis % 60_000, 's')]
        .iter()
        .filter(|(thousandths, _)| *thousandths > 0)
        .map(|(thousandths, unit)| format!("{}{unit}", *thousandths as f64 / 1000.0))
        .collect();
    if text.is_empty() { "0s".to_owned() } else { text }
}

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
    use super::*;

    #[test]
    fn spans_are_short_and_round() {
        for (value, text) in
            [(0.0, "0s"), (0.84, "0.8s"), (12.0, "12s"), (59.97, "1m"), (90.2, "1m30s"), (7200.0, "2h")]
        {
            assert_eq!(seconds(value), text);
        }
    }

    #[test]
    fn every_spelling_of_ninety_seconds_is_the_same() {
        for text in [
            "90s",
            "1m30s",
            "1.5m",
            "1M 30S",
            " 90 seconds ",
            "90000ms",
            ".025h",
            "30s1m",
            "0.5m60s",
            "1.5000000000001m",
        ] {
            assert_eq!(parse(text), Ok(Duration::from_secs(90)), "{text}");
        }
    }

    #[test]
    fn only_zero_needs_no_unit() {
        assert_eq!(parse("0"), Ok(Duration::ZERO));
        assert_eq!(parse("30"), Err(SpanError::NoUnit("30".to_owned())));
    }

    #[test]
    fn what_could_be_read_two_ways_is_refused() {
        for text in ["", "s", "1m30", "1,5m", "-5s", "1:30", "1.2.3s", "1e3s", "5 months"] {
            assert_eq!(parse(text), Err(SpanError::Malformed), "{text}");
        }
    }

    #[test]
    fn a_day_is_the_longest() {
        assert_eq!(parse("24h"), Ok(LONGEST));
        assert_eq!(parse("24h1ms"), Err(SpanError::TooLong));
        assert_eq!(parse(&format!("{}h", "9".repeat(400))), Err(SpanError::TooLong));
    }
}
