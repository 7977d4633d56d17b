//! Reads the fields of a payload by its format text.

use hashbrown::HashMap;
use itertools::Itertools;

use super::labels::Labels;
use super::table::heading;

/// The kernel's largest events have about a hundred.
const MAX_FIELDS: usize = 1000;

#[derive(Debug, Clone)]
pub struct Format {
    fields: Vec<Field>,
    labels: HashMap<String, Labels>,
    big_endian: bool,
}

#[derive(Debug, Clone)]
struct Field {
    name: String,
    offset: usize,
    size: usize,
    signed: bool,
    place: Place,
    shape: Shape,
}

/// Where the value is. An indirect field holds its offset in the low half and its length in the high half.
#[derive(Debug, Clone, Copy)]
enum Place {
    InField,
    FromPayloadStart,
    FromFieldEnd,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Shape {
    Integer,
    Address,
    Text,
    /// With the width of an element.
    Array(usize),
    Opaque,
}

impl Format {
    /// Lines that make no sense are left out.
    pub fn parse(text: &str, big_endian: bool) -> Self {
        let print_format = heading(text, "print fmt:").unwrap_or_default();
        let fields = text.lines().filter_map(|line| Field::parse(line, print_format)).take(MAX_FIELDS).collect();
        let labels = Labels::all(print_format).map(|(field, labels)| (field.into(), labels)).collect();
        Self { fields, labels, big_endian }
    }

    /// `None` if there is no such integer, or the payload ends before it.
    pub fn integer(&self, field: &str, payload: &[u8]) -> Option<i64> {
        let field = self.fields.iter().find(|candidate| candidate.name == field)?;
        let bytes = self.bytes(field, payload).filter(|_| matches!(field.shape, Shape::Integer | Shape::Address))?;
        Some(self.number(field, bytes) as i64)
    }

    /// The name and value of each field in the payload, except those that all tracepoints have.
    pub fn describe(&self, payload: &[u8]) -> Vec<(String, String)> {
        let own = self.fields.iter().filter(|field| !field.name.starts_with("common_"));
        own.filter_map(|field| Some((field.name.clone(), self.show(field, self.bytes(field, payload)?)))).collect()
    }

    /// The format text without the fields that are not wanted integers, and where the others lie in a payload.
    pub fn only_integers(text: &str, is_wanted: impl Fn(&str) -> bool) -> (String, Vec<std::ops::Range<usize>>) {
        let (print_format, mut places) = (heading(text, "print fmt:").unwrap_or_default(), Vec::new());
        let mut lines = text.lines().filter(|line| {
            let Some(field) = Field::parse(line, print_format) else { return true };
            let is_kept = field.shape == Shape::Integer && is_wanted(&field.name) && places.len() < MAX_FIELDS;
            places.extend(is_kept.then_some(field.offset..field.offset + field.size));
            is_kept
        });
        (lines.join("\n"), places)
    }

    fn bytes<'a>(&self, field: &Field, payload: &'a [u8]) -> Option<&'a [u8]> {
        let rest = payload.get(field.offset..)?;
        // An array without a size takes the rest.
        let direct = if field.size == 0 { rest } else { rest.get(..field.size)? };
        let base = match field.place {
            Place::InField => return Some(direct),
            Place::FromPayloadStart => 0,
            Place::FromFieldEnd => field.offset + field.size,
        };
        let location = unsigned(direct, self.big_endian) as u32;
        payload.get(base + usize::from(location as u16)..)?.get(..(location >> 16) as usize)
    }

    /// `bytes` are one to eight.
    fn number(&self, field: &Field, bytes: &[u8]) -> i128 {
        let (value, unused_bits) = (unsigned(bytes, self.big_endian), 64 - 8 * bytes.len());
        if field.signed { ((value << unused_bits) as i64 >> unused_bits).into() } else { value.into() }
    }

    fn show(&self, field: &Field, bytes: &[u8]) -> String {
        let raw = || unsigned(bytes, self.big_endian);
        match field.shape {
            Shape::Integer => match self.labels.get(&field.name) {
                Some(labels) if field.name == "prev_state" => Some(labels.task_state(raw())),
                labels => labels.and_then(|labels| labels.name(raw())),
            }
            .unwrap_or_else(|| self.number(field, bytes).to_string()),
            Shape::Address => format!("{:#x}", raw()),
            Shape::Text => String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into(),
            Shape::Array(width) => {
                format!("[{}]", bytes.chunks_exact(width).map(|element| self.number(field, element)).join(", "))
            }
            Shape::Opaque => hex::encode(bytes),
        }
    }
}

impl Field {
    /// From `field:char comm[16]; offset:8; size:16; signed:0;`.
    fn parse(line: &str, print_format: &str) -> Option<Self> {
        let (declaration, properties) = line.trim_start().strip_prefix("field:")?.split_once(';')?;
        let property = |key: &str| {
            let value = properties.split(';').find_map(|property| property.trim().strip_prefix(key));
            value?.parse::<u16>().ok().map(usize::from)
        };
        let (offset, size) = (property("offset:")?, property("size:")?);
        let (place, declaration) = match declaration.split_once(' ')? {
            ("__data_loc", rest) => (Place::FromPayloadStart, rest),
            ("__rel_loc", rest) => (Place::FromFieldEnd, rest),
            _ => (Place::InField, declaration),
        };
        let (declaration, count) = match declaration.strip_suffix(']').and_then(|array| array.split_once('[')) {
            Some((declaration, count)) => (declaration, Some(count)),
            None => (declaration, None),
        };
        let (c_type, name) = declaration.split_at(declaration.rfind([' ', '*'])? + 1);
        let is_scalar = matches!(place, Place::InField) && count.is_none() && size > 0;
        let is_hex = |conversion| print_format.contains(&format!("{name}={conversion}"));
        let shape = match size {
            _ if !is_scalar => array_shape(c_type, size, count.and_then(|count| count.parse().ok())),
            1 | 2 | 4 | 8 if c_type.contains('*') || is_hex("%p") || is_hex("0x") => Shape::Address,
            1 | 2 | 4 | 8 => Shape::Integer,
            _ => Shape::Opaque,
        };
        Some(Self { name: name.into(), offset, size, signed: property("signed:") == Some(1), place, shape })
    }
}

fn array_shape(c_type: &str, size: usize, count: Option<usize>) -> Shape {
    let element = c_type.trim_start_matches("const ").trim_end_matches(['[', ']', ' ']);
    let width = match count.filter(|&count| count > 0) {
        Some(count) => size.is_multiple_of(count).then_some(size / count),
        None => match element.trim_start_matches(['_', 'u', 's']) {
            "char" | "8" => Some(1),
            "16" => Some(2),
            "32" | "int" => Some(4),
            "64" => Some(8),
            _ => None,
        },
    };
    match width {
        Some(1) if element == "char" => Shape::Text,
        Some(width @ (1 | 2 | 4 | 8)) => Shape::Array(width),
        _ => Shape::Opaque,
    }
}

/// Up to eight bytes as an unsigned number.
fn unsigned(bytes: &[u8], big_endian: bool) -> u64 {
    let append = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
    if big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rev().fold(0, append) }
}
