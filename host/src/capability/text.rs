//! The `text` import: the rules for text that every plugin shares with the host.
