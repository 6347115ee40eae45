//! The commands of operators and plugin authors.
