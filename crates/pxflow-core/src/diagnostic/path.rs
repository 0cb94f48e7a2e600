//! A JSON Pointer that costs nothing until a fault needs it written.

use std::fmt;

#[derive(Clone, Copy)]
pub enum Path<'a> {
    /// A pointer that is already written out. The empty one is the whole document.
    Root(&'a str),
    Key(&'a Path<'a>, &'a str),
    Index(&'a Path<'a>, usize),
}

impl<'a> Path<'a> {
    pub fn key(&'a self, key: &'a str) -> Self {
        Self::Key(self, key)
    }

    pub fn index(&'a self, index: usize) -> Self {
        Self::Index(self, index)
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root(pointer) => formatter.write_str(pointer),
            Self::Key(parent, key) => {
                write!(formatter, "{parent}/{}", super::shortened(key).replace('~', "~0").replace('/', "~1"))
            }
            Self::Index(parent, index) => write!(formatter, "{parent}/{index}"),
        }
    }
}
