//! Whether a Task's results came from the Node cache, and why not.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! reasons {
    ($($name:ident: $meaning:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase")]
        pub enum Reuse {
            $(#[doc = $meaning] $name,)*
        }

        impl Reuse {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            pub fn meaning(self) -> &'static str {
                match self {
                    $(Self::$name => $meaning,)*
                }
            }
        }
    };
}

reasons! {
    Reused: "an earlier Run computed the same",
    New: "no earlier result has this code, these settings and these inputs",
    Refreshed: "the Run was asked to compute everything",
    Constant: "a constant needs no computing",
    NotDeterministic: "it is declared as not deterministic",
    Effects: "it acts on the world",
    Clock: "it read the clock",
    Randomness: "it drew random numbers with no seed of its own",
    Folder: "it used files while it held a granted folder",
    Secret: "it asked for a secret",
    Network: "it used the network",
    TooLarge: "its results are too large to keep",
}
