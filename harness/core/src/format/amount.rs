//! Bandwidths, rates and CPU shares, as people write them. Each `show_` gives text that its `parse_` reads back.

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum AmountError {
    #[error("not a bandwidth from 1B/s to 1000GB/s; write it like 2MB/s, 512KiB/s or 10Mbit/s")]
    Bandwidth,
    #[error("this could be bits or bytes; write MB/s for bytes or Mbit/s for bits")]
    BitsOrBytes,
    #[error("not a rate from 0 to 1; write it like 0.5 or 50%")]
    Rate,
    #[error("not a share of CPU from 0.01 to 1024; write it like 0.25 or 250m")]
    Cpus,
}

/// Largest first.
const PREFIXES: [(&str, u64); 7] =
    [("Gi", 1 << 30), ("G", 1_000_000_000), ("Mi", 1 << 20), ("M", 1_000_000), ("Ki", 1 << 10), ("k", 1000), ("", 1)];

fn number_and_unit(text: &str) -> Option<(f64, &str)> {
    let text = text.trim();
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    Some((number.parse().ok()?, unit.trim_start()))
}

/// Bytes a second.
pub fn parse_bandwidth(text: &str) -> Result<u64, AmountError> {
    let (number, unit) = number_and_unit(text).ok_or(AmountError::Bandwidth)?;
    let lower = unit.to_ascii_lowercase();
    let lower = lower.strip_suffix("/s").unwrap_or(&lower);
    let (rest, scale) = PREFIXES
        .iter()
        .find_map(|(prefix, scale)| Some((lower.strip_prefix(&prefix.to_ascii_lowercase())?, *scale)))
        .ok_or(AmountError::Bandwidth)?;
    let bytes = match rest {
        // Network people mean bits by `Mb`, and most others mean bytes.
        "b" if unit.contains('b') && unit.starts_with(char::is_uppercase) => return Err(AmountError::BitsOrBytes),
        "" if scale > 1 => return Err(AmountError::BitsOrBytes),
        "b" | "byte" | "bytes" => 1.0,
        "bps" if unit.contains("Bps") => 1.0,
        "bit" | "bits" | "bps" => 0.125,
        _ => return Err(AmountError::Bandwidth),
    };
    let total = (number * scale as f64 * bytes).round();
    if (1.0..=1e12).contains(&total) { Ok(total as u64) } else { Err(AmountError::Bandwidth) }
}

pub fn show_bandwidth(bytes_a_second: u64) -> String {
    let whole = PREFIXES.iter().filter(|(_, scale)| bytes_a_second.is_multiple_of(*scale));
    let (prefix, scale) = whole.max_by_key(|(_, scale)| scale).unwrap_or(&("", 1));
    format!("{}{prefix}B/s", bytes_a_second / scale)
}

pub fn parse_rate(text: &str) -> Result<f64, AmountError> {
    let rate = match number_and_unit(text) {
        Some((number, "")) => number,
        Some((number, "%")) => number / 100.0,
        _ => return Err(AmountError::Rate),
    };
    if rate <= 1.0 { Ok(millionths(rate)) } else { Err(AmountError::Rate) }
}

pub fn show_rate(rate: f64) -> String {
    millionths(rate).to_string()
}

/// The engine takes no quota under a hundredth of a CPU.
pub fn parse_cpus(text: &str) -> Result<f64, AmountError> {
    let cpus = match number_and_unit(text) {
        Some((number, "")) => number,
        Some((number, "m" | "M")) => number / 1000.0,
        _ => return Err(AmountError::Cpus),
    };
    if (0.01..=1024.0).contains(&cpus) { Ok(millionths(cpus)) } else { Err(AmountError::Cpus) }
}

pub fn show_cpus(cpus: f64) -> String {
    millionths(cpus).to_string()
}

/// Drops the noise of binary fractions, so that `0.7%` is `0.007`.
fn millionths(number: f64) -> f64 {
    (number * 1e6).round() / 1e6
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bandwidths_are_in_bytes_a_second() {
        for (text, bytes) in [
            ("2MB/s", 2_000_000),
            ("2 mb", 2_000_000),
            ("2MBps", 2_000_000),
            ("512KiB/s", 524_288),
            ("1.5KB/S", 1500),
            ("10Mbit/s", 1_250_000),
            ("10Mbps", 1_250_000),
            ("100B", 100),
        ] {
            assert_eq!(parse_bandwidth(text), Ok(bytes), "{text}");
        }
    }

    #[test]
    fn a_bandwidth_must_say_bits_or_bytes() {
        assert_eq!(parse_bandwidth("10Mb/s"), Err(AmountError::BitsOrBytes));
        assert_eq!(parse_bandwidth("10M"), Err(AmountError::BitsOrBytes));
        for text in ["1000", "0B/s", "1bit", "fast", "-1MB", "2MB/m"] {
            assert_eq!(parse_bandwidth(text), Err(AmountError::Bandwidth), "{text}");
        }
    }

    #[test]
    fn a_rate_is_a_fraction_or_a_percentage() {
        assert_eq!([parse_rate(".5"), parse_rate("50 %"), parse_rate("0.7%")], [Ok(0.5), Ok(0.5), Ok(0.007)]);
        assert_eq!(["50", "101%", "nan", "0,5"].map(parse_rate), [Err(AmountError::Rate); 4]);
    }

    #[test]
    fn cpus_are_cores_or_millicores() {
        assert_eq!(["0.25", "250m"].map(parse_cpus), [Ok(0.25); 2]);
        assert_eq!(["0", "5m", "25%", "inf"].map(parse_cpus), [Err(AmountError::Cpus); 4]);
    }
}
