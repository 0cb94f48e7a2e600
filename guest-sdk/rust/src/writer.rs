//! Writes values straight to the wire's JSON and binary data, with no tree in between.

use crate::Value;

#[derive(Default)]
pub struct Writer {
    pub(crate) json: Vec<u8>,
    pub(crate) data: Vec<u8>,
}

const INFALLIBLE: &str = "writing to memory cannot fail";

impl Writer {
    pub(crate) fn raw(&mut self, text: &str) {
        self.json.extend_from_slice(text.as_bytes());
    }

    pub fn string(&mut self, text: &str) {
        serde_json::to_writer(&mut self.json, text).expect(INFALLIBLE);
    }

    pub(crate) fn count(&mut self, count: usize) {
        serde_json::to_writer(&mut self.json, &count).expect(INFALLIBLE);
    }

    pub(crate) fn integer(&mut self, number: i64) {
        self.raw("\"");
        serde_json::to_writer(&mut self.json, &number).expect(INFALLIBLE);
        self.raw("\"");
    }

    /// What JSON cannot hold goes as text, so that the host can refuse it and name the port.
    pub(crate) fn float(&mut self, number: f64) {
        match number {
            f64::INFINITY => self.string("Infinity"),
            f64::NEG_INFINITY => self.string("-Infinity"),
            _ if number.is_nan() => self.string("NaN"),
            _ => serde_json::to_writer(&mut self.json, &number).expect(INFALLIBLE),
        }
    }

    fn separate(&mut self) {
        if !matches!(self.json.last(), Some(b'{' | b'[')) {
            self.json.push(b',');
        }
    }

    /// Keys need no escapes.
    pub(crate) fn key(&mut self, key: &str) {
        self.separate();
        self.raw("\"");
        self.raw(key);
        self.raw("\":");
    }

    pub fn object(&mut self, members: impl FnOnce(&mut Self)) {
        self.raw("{");
        members(self);
        self.raw("}");
    }

    pub(crate) fn array<'a, T: Value + 'a>(&mut self, items: impl Iterator<Item = &'a T>) {
        self.raw("[");
        for item in items {
            self.separate();
            item.write(self);
        }
        self.raw("]");
    }

    pub fn field(&mut self, key: &str, value: &impl Value, optional: bool) {
        if !(optional && value.is_null()) {
            self.key(key);
            value.write(self);
        }
    }

    pub fn port(&mut self, key: &str, value: &impl Value) {
        self.key(key);
        value.write_port(self);
    }

    pub fn column<'a, T: Value + 'a>(&mut self, key: &str, cells: impl ExactSizeIterator<Item = &'a T>) {
        self.key(key);
        let Some(kind) = T::PACKED else { return self.array(cells) };
        self.object(|out| {
            out.key(kind);
            out.count(out.data.len());
        });
        self.data.reserve(cells.len() * 8);
        cells.for_each(|cell| self.data.extend_from_slice(&cell.pack()));
    }
}
