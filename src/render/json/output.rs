//! How the objects in JSON documents are declared.

use std::cell::RefCell;

use serde::{Serialize, Serializer};

/// Declares JSON objects. Each member has its name, its type and its value in one place, so the JSON and its
/// published schema cannot part. `Name::of` takes the arguments in the parentheses.
macro_rules! output {
    ($(
        $(#[$doc:meta])*
        $name:ident $(<$life:lifetime>)? ($($argument:tt: $given:ty),*) {
            $($(#[$meta:meta])* $member:ident: $type:ty = $value:expr,)*
        }
    )*) => {$(
        $(#[$doc])*
        #[derive(serde::Serialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        pub struct $name $(<$life>)? {
            $($(#[$meta])* pub $member: $type,)*
        }

        impl $(<$life>)? $name $(<$life>)? {
            pub fn of($($argument: $given),*) -> Self {
                Self { $($member: $value,)* }
            }
        }
    )*};
}
pub(super) use output;

/// A list that is converted item by item as it is written, rather than held twice. It can be written once.
pub struct List<'a, T>(RefCell<Box<dyn Iterator<Item = T> + 'a>>);

pub fn list<'a, I: IntoIterator<IntoIter: 'a>, T>(
    items: I,
    convert: impl FnMut(I::Item) -> T + 'a,
) -> List<'a, T> {
    List(RefCell::new(Box::new(items.into_iter().map(convert))))
}

impl<T: Serialize> Serialize for List<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&mut *self.0.borrow_mut())
    }
}

#[cfg(test)]
impl<T: schemars::JsonSchema> schemars::JsonSchema for List<'_, T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        Vec::<T>::schema_name()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Vec::<T>::json_schema(generator)
    }
}

pub fn text(value: Option<impl ToString>) -> Option<String> {
    value.map(|value| value.to_string())
}

pub fn texts(values: impl IntoIterator<Item: ToString>) -> Vec<String> {
    values.into_iter().map(|value| value.to_string()).collect()
}
