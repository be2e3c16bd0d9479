//! Reading any serde type from the tree, in every spelling that a suite allows.
//!
//! serde stops at the first error. Here a value that is wrong records its problem and is read again as a blank, so
//! that one pass finds every problem. Tagged and flattened types cannot be read: they buffer their values.

use serde::de::{self, Deserialize, DeserializeSeed, IntoDeserializer, Visitor};

use super::field::ABSENT;
use super::yaml::Value;
use super::{Field, limits, quoted, spelling};

impl Field<'_> {
    pub fn read<'de, T: Deserialize<'de>>(self) -> T {
        self.read_among(None, &[])
    }

    /// `None` when it is left out or refused.
    pub fn text(self) -> Option<String> {
        Some(self.read()).filter(|_| self.is_sound())
    }

    /// Reads a struct whose mapping may hold `others`, keys that are read elsewhere. With `only`, the struct's
    /// remaining keys are unknown here.
    pub fn read_among<'de, T: Deserialize<'de>>(self, only: Option<&[&str]>, others: &[&str]) -> T {
        let mut reader = FieldReader { field: self, only, others, missing: Vec::new() };
        loop {
            match T::deserialize(&reader) {
                Ok(value) => return value,
                Err(FieldError::Missing(key)) => {
                    self.require(key);
                    reader.missing.push(key);
                }
                Err(FieldError::Refused(message)) => {
                    assert!(!matches!(reader.field.node.value, Value::Absent), "{} has no blank: {message}", self.key);
                    self.source.unread.borrow_mut().remove(&self.node.at);
                    self.flag(message);
                    self.source.unread.borrow_mut().insert(self.node.at);
                    reader.field.node = &ABSENT;
                }
            }
        }
    }
}

#[derive(Debug, thiserror::Error)]
enum FieldError {
    #[error("missing key {0}")]
    Missing(&'static str),
    #[error("{0}")]
    Refused(String),
}

impl de::Error for FieldError {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self::Refused(message.to_string())
    }

    fn missing_field(key: &'static str) -> Self {
        Self::Missing(key)
    }
}

struct FieldReader<'a> {
    field: Field<'a>,
    only: Option<&'a [&'a str]>,
    others: &'a [&'a str],
    /// Required keys, already reported, that are given as blanks.
    missing: Vec<&'static str>,
}

impl FieldReader<'_> {
    fn scalar<T>(&self, blank: T, parse: impl FnOnce(&str) -> Result<T, String>) -> Result<T, FieldError> {
        match &self.field.node.value {
            Value::Absent => Ok(blank),
            Value::Text(text) if text.contains('\0') => Err("holds a NUL, which no program can be given".into()),
            Value::Text(text) | Value::Literal(text) if text.len() > limits::VALUE_BYTES => {
                Err(format!("longer than the limit of {} KiB", limits::VALUE_BYTES >> 10))
            }
            Value::Text(text) | Value::Literal(text) => parse(text),
            _ => Err(self.field.expected("one value")),
        }
        .map_err(FieldError::Refused)
    }
}

impl<'de> de::Deserializer<'de> for &FieldReader<'_> {
    type Error = FieldError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FieldError> {
        visitor.visit_string(self.scalar(String::new(), |text| Ok(text.to_owned()))?)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FieldError> {
        visitor.visit_unit()
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FieldError> {
        if matches!(self.field.node.value, Value::Absent) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FieldError> {
        visitor.visit_bool(self.scalar(false, |text| match text.trim().to_ascii_lowercase().as_str() {
            "true" | "yes" | "y" | "on" => Ok(true),
            "false" | "no" | "n" | "off" => Ok(false),
            _ => Err(format!("expected true or false, found {}", quoted(text))),
        })?)
    }

    fn deserialize_u16<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FieldError> {
        visitor.visit_u32(self.scalar(1, |text| spelling::whole(text, 1..=65535))?)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, words: &[&str], visitor: V) -> Result<V::Value, FieldError> {
        visitor.visit_enum(self.scalar(words[0], |text| spelling::word(text, words))?.into_deserializer())
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FieldError> {
        visitor.visit_seq(Children(self.field.items().into_iter()))
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, keys: &[&str], visitor: V) -> Result<V::Value, FieldError> {
        if !matches!(self.field.node.value, Value::Map(_) | Value::Absent) {
            return Err(FieldError::Refused(self.field.expected("keys with values")));
        }
        let keys = self.only.unwrap_or(keys);
        self.field.allow(&[self.others, keys].concat());
        let given = keys.iter().filter(|key| self.field.has(key)).chain(&self.missing);
        visitor.visit_map(Children(given.map(|key| self.field.get(key)).collect::<Vec<_>>().into_iter()))
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct newtype_struct tuple
        tuple_struct map identifier
    }
}

/// A seed is spent by one reading, so only the methods without one can go on after a problem. They are what derived
/// code calls.
struct Children<'a>(std::vec::IntoIter<Field<'a>>);

impl<'de> de::SeqAccess<'de> for Children<'_> {
    type Error = FieldError;

    fn next_element<T: Deserialize<'de>>(&mut self) -> Result<Option<T>, FieldError> {
        Ok(self.0.next().map(Field::read))
    }

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, _: S) -> Result<Option<S::Value>, FieldError> {
        unreachable!("a list in a suite is a Vec")
    }
}

impl<'de> de::MapAccess<'de> for Children<'_> {
    type Error = FieldError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, FieldError> {
        self.0.as_slice().first().map(|field| seed.deserialize(field.key.into_deserializer())).transpose()
    }

    fn next_value<T: Deserialize<'de>>(&mut self) -> Result<T, FieldError> {
        Ok(self.0.next().expect("a key comes before its value").read())
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, _: S) -> Result<S::Value, FieldError> {
        unreachable!("a mapping in a suite is a plain struct")
    }
}
