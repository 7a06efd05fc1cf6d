//! The variables of a NetCDF file in its classic forms, which are those that Amber writes.

use std::collections::HashMap;

const FLOAT: usize = 5;
const DOUBLE: usize = 6;

pub(in crate::formats) fn starts_as_netcdf(start: &[u8]) -> bool {
    start.starts_with(b"CDF\x01") || start.starts_with(b"CDF\x02")
}

pub(super) struct NetCdf<'a> {
    bytes: &'a [u8],
    /// A file whose variables are in no records counts as one.
    pub records: usize,
    record_bytes: usize,
    variables: HashMap<&'a [u8], Variable>,
}

struct Variable {
    type_code: usize,
    /// In one record.
    count: usize,
    start: usize,
    in_records: bool,
    scale: f64,
}

struct Header<'a>(&'a [u8]);

impl<'a> Header<'a> {
    fn padded(&mut self, length: usize) -> Option<&'a [u8]> {
        Some(&self.0.split_off(..length.checked_next_multiple_of(4)?)?[..length])
    }

    fn word(&mut self) -> Option<usize> {
        Some(u32::from_be_bytes(self.padded(4)?.try_into().ok()?) as usize)
    }

    fn name(&mut self) -> Option<&'a [u8]> {
        self.word().and_then(|length| self.padded(length))
    }

    /// A tag, a count, and so many named items.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<(&'a [u8], T)>> {
        self.word()?;
        (0..self.word()?).map(|_| Some((self.name()?, item(self)?))).collect()
    }

    /// Passes a list of attributes, and gives its `scale_factor`.
    fn scale(&mut self) -> Option<f64> {
        let attributes = self.list(|header| {
            let (type_code, count) = (header.word()?, header.word()?);
            let size = *[1, 1, 2, 4, 4, 8].get(type_code.checked_sub(1)?)?;
            Some(reals(header.padded(count.checked_mul(size)?)?, type_code))
        })?;
        let scale = attributes.into_iter().find(|(name, _)| name == b"scale_factor");
        scale.map_or(Some(1.0), |(_, values)| values?.first().copied())
    }
}

fn reals(bytes: &[u8], type_code: usize) -> Option<Vec<f64>> {
    match type_code {
        FLOAT => Some(bytes.as_chunks().0.iter().map(|&word| f32::from_be_bytes(word).into()).collect()),
        DOUBLE => Some(bytes.as_chunks().0.iter().map(|&word| f64::from_be_bytes(word)).collect()),
        _ => None,
    }
}

impl<'a> NetCdf<'a> {
    /// Nothing if the header is damaged.
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        let mut header = Header(bytes);
        let (is_wide, records) = (header.padded(4)?[3] == 2, header.word()?);
        let (dimensions, mut record_bytes) = (header.list(Header::word)?, 0_usize);
        header.scale()?;
        let variables = header.list(|header| {
            let lengths = (0..header.word()?).map(|_| Some(dimensions.get(header.word()?)?.1));
            let lengths: Vec<usize> = lengths.collect::<Option<_>>()?;
            let (scale, type_code, size) = (header.scale()?, header.word()?, header.word()?);
            let start = if is_wide { header.word()?.checked_shl(32)? | header.word()? } else { header.word()? };
            // The dimension of the records has the length zero.
            let in_records = lengths.first() == Some(&0);
            record_bytes = record_bytes.checked_add(if in_records { size } else { 0 })?;
            let count = lengths.iter().try_fold(1_usize, |count, &length| count.checked_mul(length.max(1)))?;
            Some(Variable { type_code, count, start, in_records, scale })
        })?;
        let records = if record_bytes == 0 { 1 } else { records };
        Some(Self { bytes, records, record_bytes, variables: variables.into_iter().collect() })
    }

    /// The numbers of a variable, which are none if the file lacks it. Nothing if they cannot be read.
    pub fn numbers(&self, name: &str, record: usize) -> Option<Vec<f64>> {
        let Some(own) = self.variables.get(name.as_bytes()) else { return Some(Vec::new()) };
        let start = own.start.checked_add(if own.in_records { record.checked_mul(self.record_bytes)? } else { 0 })?;
        let length = own.count.checked_mul(if own.type_code == DOUBLE { 8 } else { 4 })?;
        let values = reals(self.bytes.get(start..)?.get(..length)?, own.type_code)?;
        Some(values.into_iter().map(|value| value * own.scale).collect())
    }
}
