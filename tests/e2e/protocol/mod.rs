//! The protocol, in both directions and both eras, over stdio and HTTP.
