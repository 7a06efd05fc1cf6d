//! The integration tests, as modules of one binary so that they are linked once.

#[cfg(feature = "viewer")]
mod bevy_3d;
#[cfg(feature = "viewer")]
mod bevy_app;
mod checkpoints;
mod command_line;
mod common;
mod engine;
mod file_safety;
mod force_fields;
mod formats;
mod host;
mod layers;
mod limits;
mod measurements;
mod physics;
mod pme;
mod polling;
mod public_interface;
mod ranks;
mod render;
mod sort;
mod studies;
mod typed_scene;
#[cfg(all(feature = "viewer", target_os = "linux"))]
mod window;
mod workspace;
