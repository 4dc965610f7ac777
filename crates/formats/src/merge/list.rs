//! Reads a long list in a file, one item at a time.

use std::fmt;
use std::path::Path;

use serde::Deserializer;
use serde::de::{
    self, DeserializeOwned, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor,
};

use super::{Error, parse_with};

/// Visits the list.
struct List<'a, T> {
    field: &'static str,
    take: &'a mut dyn FnMut(T) -> Result<(), Error>,
    /// Kept aside, since the parser would pass it off as its own.
    failure: Option<Error>,
}

/// Visits the object that has it.
struct Whole<'a, 'b, T>(&'a mut List<'b, T>);

impl<'de, T: DeserializeOwned> Visitor<'de> for Whole<'_, '_, T> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "an object with {}", self.0.field)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let mut found = None;
        while let Some(key) = fields.next_key::<String>()? {
            match key == self.0.field {
                true => found = Some(fields.next_value_seed(&mut *self.0)?),
                false => _ = fields.next_value::<IgnoredAny>()?,
            }
        }
        found.ok_or_else(|| de::Error::missing_field(self.0.field))
    }
}

impl<'de, T: DeserializeOwned> DeserializeSeed<'de> for &mut List<'_, T> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_seq(self)
    }
}

impl<'de, T: DeserializeOwned> Visitor<'de> for &mut List<'_, T> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a list of {}", self.field)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            if let Err(failure) = (self.take)(item) {
                self.failure = Some(failure);
                return Err(de::Error::custom("stopped"));
            }
        }
        Ok(())
    }
}

pub(super) fn for_each<T: DeserializeOwned>(
    path: &Path,
    field: &'static str,
    mut take: impl FnMut(T) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut list = List {
        field,
        take: &mut take,
        failure: None,
    };
    let parsed = parse_with(path, Error::Damaged, |parser| {
        parser.deserialize_map(Whole(&mut list))
    });
    list.failure.map_or(parsed, Err)
}
