//! Word and PowerPoint, and the parts that they share with Excel.
//!
//! A file is a `package` of XML parts. `word` reads a document, with its `styles` and `lists`, and
//! `slides` reads a presentation. `charts` and `equations` read what is embedded in either.
//! `legacy` reads Word 97-2003 files through the rwml crate.

mod charts;
mod equations;
mod legacy;
mod lists;
mod package;
mod slides;
mod styles;
mod word;

pub use charts::read as chart;
pub use legacy::{is_legacy_word, read as legacy_word};
pub use package::{Package, explain_compound};
pub use slides::read as slides;
pub use word::read as word;
