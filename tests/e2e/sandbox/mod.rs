//! Grants, roots, limits and plugins that misbehave.
