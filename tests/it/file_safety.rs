//! A run never harms a file that is not its own, and never loses its own.
