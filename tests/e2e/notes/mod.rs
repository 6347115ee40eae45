//! The notes plugin.
