//! C++ names in PTX.

#[cfg(feature = "build")]
mod spelling;
mod stable;

#[cfg(feature = "build")]
pub use spelling::*;
pub use stable::*;
