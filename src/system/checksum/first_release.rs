//! The checksum of checkpoints of version 1, which release 0.1.0 wrote.

/// A CRC-32 over values, with numbers as f32. What goes into one never changes.
#[derive(Default)]
pub(crate) struct FirstChecksum(crc32fast::Hasher);

impl FirstChecksum {
    pub fn finish(self) -> u32 {
        self.0.finalize()
    }

    pub fn text(mut self, text: &str) -> Self {
        self.0.update(text.as_bytes());
        self
    }

    pub fn integers(mut self, values: impl IntoIterator<Item = impl Into<u64>>) -> Self {
        let bytes: Vec<u8> = values.into_iter().flat_map(|value| value.into().to_le_bytes()).collect();
        self.0.update(&bytes);
        self
    }

    pub fn numbers(self, values: impl IntoIterator<Item = f64>) -> Self {
        self.integers(values.into_iter().map(|value| (value as f32).to_bits()))
    }
}
