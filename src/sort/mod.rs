//! Sorts on the GPU and the CPU.
