//! `matrix`: the variants of a suite.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::{Host, variables};
use crate::format::{Field, Names, limits, quoted};

/// The keys in the file's order, each with its values. A key that is at fault has none.
pub struct Matrix<'a>(Vec<(&'a str, Vec<String>)>);

/// A value for each key, or `None` for a key that is at fault.
#[derive(Clone, Default)]
pub struct MatrixVariant<'a>(pub Vec<(&'a str, Option<&'a str>)>);

impl MatrixVariant<'_> {
    fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (*key, value.unwrap_or_default()))
    }

    pub fn name(&self, suite: &str) -> String {
        let pairs: Vec<_> = self.pairs().map(|(key, value)| format!("{key}={value}")).collect();
        if pairs.is_empty() { suite.to_owned() } else { format!("{suite}[{}]", pairs.join(",")) }
    }

    pub fn values(&self) -> BTreeMap<String, String> {
        self.pairs().map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
    }
}

impl Matrix<'_> {
    /// The cross product. With no keys, that is one variant.
    pub fn variants(&self) -> Vec<MatrixVariant<'_>> {
        let mut variants = vec![MatrixVariant::default()];
        for (key, values) in &self.0 {
            let mut longer = Vec::new();
            for mut variant in variants {
                for value in values.iter().take(values.len().saturating_sub(1)) {
                    longer.push(MatrixVariant([&variant.0[..], &[(*key, Some(value.as_str()))]].concat()));
                }
                variant.0.push((key, values.last().map(String::as_str)));
                longer.push(variant);
            }
            variants = longer;
        }
        variants
    }
}

pub fn read<'a>(top: Field<'a>, folder: &Path, host: &dyn Host) -> Matrix<'a> {
    let fields = top.get("matrix").entries().unwrap_or_default();
    let mut spellings = Names::default();
    let mut axes = Vec::new();
    for &field in &fields {
        if let Err(reason) = variables::check_matrix_key(field.key) {
            field.source.flag(field.key_at, format_args!("the matrix key {} {reason}", quoted(field.key)));
        }
        spellings.claim(&variables::upper(field.key), field, "variable");
        axes.push((field.key, values(field, folder, host)));
    }

    let count = axes.iter().fold(1_usize, |count, (_, values)| count.saturating_mul(values.len().max(1)));
    // Each variant holds a copy of the suite, but only its own value of each list in the matrix.
    let others: usize =
        fields.iter().flat_map(|field| field.items().into_iter().skip(1)).map(|item| item.node.size()).sum();
    let fitting = limits::ALL_VARIANTS_BYTES / (top.node.size() - others);
    if count > limits::VARIANTS.min(fitting) {
        let limit = if count > limits::VARIANTS {
            format!("{} variants", limits::VARIANTS)
        } else {
            format!("{} MiB for all variants of a suite", limits::ALL_VARIANTS_BYTES >> 20)
        };
        top.get("matrix").flag(format_args!("past the limit of {limit}; split it over several suites"));
        axes.iter_mut().for_each(|(_, values)| values.clear());
    }
    Matrix(axes)
}

fn values(field: Field<'_>, folder: &Path, host: &dyn Host) -> Vec<String> {
    if field.is_empty_list() {
        field.flag("an empty list leaves no variant to run; add a value");
    }
    let (mut values, mut literals) = (Vec::new(), Names::default());
    for item in field.items() {
        let Some(text) = item.text() else { continue };
        // In a list, `?` and `[` are more likely part of a URL or of `--set a[0]=b` than of a glob.
        let wildcards: &[char] = if field.is_text() { &['*', '?', '['] } else { &['*'] };
        if text.replace(r"\*", "").contains(wildcards) {
            match host.glob(folder, &text) {
                Ok(files) if files.is_empty() => item
                    .flag(format_args!("{} matches nothing in {folder:?}; for a literal * write \\*", quoted(&text))),
                Ok(files) => values.extend(files),
                Err(reason) => item.flag(format_args!("{}: {reason}", quoted(&text))),
            }
        } else {
            literals.claim(&text, item, "value");
            values.push(text.replace(r"\*", "*"));
        }
        if values.len() > limits::VARIANTS {
            return values;
        }
    }
    if let Some(value) = values.iter().find(|value| value.contains(char::is_control)) {
        field.flag(format_args!("{} becomes part of a name, so it must be one line", quoted(value)));
    }
    let mut seen = HashSet::new();
    values.retain(|value| seen.insert(value.clone()));
    values
}
