//! The slow work that is under way in the background.

use std::time::{Duration, Instant};

use bevy::prelude::{Local, Res, Resource};

use super::DrawingGpu;
use crate::live::{Task, TaskList, TaskStatus};

/// Compilations that follow each other within this time are one task.
const LONGEST_GAP: Duration = Duration::from_millis(120);

/// What is being loaded, compiled, read or saved.
#[derive(Resource, Default)]
pub struct Tasks(pub(super) TaskList);

impl Tasks {
    /// Those that have taken long enough to be worth showing, the oldest first.
    pub fn running(&self) -> Vec<TaskStatus> {
        self.0.running()
    }
}

#[derive(Default)]
pub(super) struct Compilation {
    /// The task, the compilations that had ended before it, and when one was last under way.
    task: Option<(Task, u64, Instant)>,
    ended: u64,
}

/// Any thread may compile at any time, so the task is inferred from the device's counts.
pub(super) fn list_compilation(gpu: Option<Res<DrawingGpu>>, tasks: Res<Tasks>, mut compilation: Local<Compilation>) {
    let Some([begun, ended]) = gpu.map(|gpu| gpu.0.kernels.compilations()) else { return };
    let before = std::mem::replace(&mut compilation.ended, ended);
    if begun > before {
        let (task, first, latest) = compilation.task.get_or_insert_with(|| (tasks.0.begin(""), before, Instant::now()));
        task.report(format!("Compiling shaders: {} done", ended - *first), None);
        *latest = Instant::now();
    }
    compilation.task.take_if(|(.., latest)| latest.elapsed() > LONGEST_GAP);
}
