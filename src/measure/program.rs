//! A few measuring kernels that run in turn, and their buffers.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec3};

use super::snapshot::{GpuSnapshot, Item};
use crate::error::Result;
use crate::gpu::{Gpu, Kernel, Readback, Source, shader, storage_buffer, workgroup_grid};
use crate::system::SimulationBox;

/// The threads in a workgroup.
pub(super) const WORKGROUP: usize = 256;

/// The twin of the struct in `shaders/measure/common.wgsl`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Parameters {
    pub edges: [[f32; 4]; 3],
    pub inverse: [[f32; 4]; 3],
    pub mean_edges: [[f32; 4]; 3],
    pub drift: [f32; 3],
    pub range: f32,
    pub periodic: [f32; 3],
    pub bins: u32,
    pub cells: [i32; 3],
    pub axis: u32,
    pub items: u32,
    pub dimensions: u32,
    pub padding: [u32; 2],
}

impl Parameters {
    pub fn new(bounds: &SimulationBox) -> Self {
        Self {
            edges: columns(bounds.edges()),
            inverse: columns(bounds.edges().inverse()),
            periodic: bounds.periodic.map(f32::from),
            ..Self::default()
        }
    }
}

/// A matrix as WGSL lays it out.
pub(super) fn columns(matrix: DMat3) -> [[f32; 4]; 3] {
    matrix.to_cols_array_2d().map(|column| DVec3::from(column).as_vec3().extend(0.0).to_array())
}

pub(super) fn source() -> Source {
    let files = [
        shader!("particle_view.wgsl"),
        shader!("measure/common.wgsl"),
        shader!("measure/sums.wgsl"),
        shader!("measure/cells.wgsl"),
        shader!("measure/histograms.wgsl"),
        shader!("measure/crystal.wgsl"),
    ];
    files.into_iter().fold(Source::default(), Source::file)
}

/// Kernels and buffers are made when they are first needed, by their names in WGSL.
pub(super) struct Program {
    gpu: Gpu,
    kernels: HashMap<&'static str, Kernel>,
    buffers: HashMap<&'static str, wgpu::Buffer>,
    readback: Option<Readback>,
    items: usize,
}

impl Program {
    /// The program in `slot`. One that is missing, or is on another device, is made with `items` and then `prepare`d.
    pub fn get<'a>(
        slot: &'a mut Option<Self>,
        gpu: &Gpu,
        items: &[Item],
        prepare: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<&'a mut Self> {
        if let Some(program) = slot.take().filter(|program| program.gpu.device == gpu.device) {
            return Ok(slot.insert(program));
        }
        let (kernels, buffers) = Default::default();
        let mut program = Self { gpu: gpu.clone(), kernels, buffers, readback: None, items: items.len() };
        program.upload("items", items)?;
        prepare(&mut program)?;
        Ok(slot.insert(program))
    }

    /// The workgroups that give each item a thread.
    pub fn item_groups(&self) -> usize {
        self.items.div_ceil(WORKGROUP)
    }

    /// The buffer `name`, with room for `bytes`.
    pub fn reserve(&mut self, name: &'static str, bytes: usize) -> Result<wgpu::Buffer> {
        if self.buffers.get(name).is_none_or(|buffer| buffer.size() < bytes as u64) {
            self.buffers.insert(name, storage_buffer(&self.gpu.device, name, bytes as u64)?);
        }
        Ok(self.buffers[name].clone())
    }

    pub fn upload<T: Pod>(&mut self, name: &'static str, data: &[T]) -> Result<()> {
        let buffer = self.reserve(name, size_of_val(data))?;
        self.gpu.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(data));
        Ok(())
    }

    /// Zeroes the buffers that are added to, and runs each of `kernels` with its number of workgroups. It does not wait.
    pub fn run(
        &mut self,
        snapshot: &GpuSnapshot,
        parameters: Parameters,
        kernels: &[(&'static str, usize)],
    ) -> Result<()> {
        self.upload("parameters", &[Parameters { items: self.items as u32, ..parameters }])?;
        let device = &self.gpu.device;
        let mut encoder = device.create_command_encoder(&Default::default());
        let added_to = ["tallies", "counts"].into_iter().filter_map(|name| self.buffers.get(name));
        added_to.for_each(|buffer| encoder.clear_buffer(buffer, 0, None));
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for &(entry, groups) in kernels {
            if !self.kernels.contains_key(entry) {
                self.kernels.insert(entry, Kernel::new(device, &source(), entry)?);
            }
            let buffer = |name: &str| if name == "particles" { Some(&snapshot.view) } else { self.buffers.get(name) };
            let bound = self.kernels[entry].bind(device, |name| Some(buffer(name)?.as_entire_buffer_binding()))?;
            self.kernels[entry].dispatch(&mut pass, &bound, workgroup_grid(device, groups as u32));
        }
        drop(pass);
        self.gpu.queue.submit([encoder.finish()]);
        self.gpu.check()
    }

    /// Waits for the first `count` elements of the buffer `name`.
    pub fn read<T: Pod>(&mut self, name: &str, count: usize) -> Result<Vec<T>> {
        let bytes = count * size_of::<T>();
        let readback = match self.readback.take().filter(|readback| readback.capacity() >= bytes as u64) {
            Some(readback) => readback,
            None => Readback::new(&self.gpu.device, bytes as u64)?,
        };
        let readback = self.readback.insert(readback);
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        readback.copy(&mut encoder, &self.buffers[name], 0, bytes as u64);
        readback.submit(&self.gpu.queue, encoder);
        readback.wait(&self.gpu.device, |data| bytemuck::pod_collect_to_vec(&data[..bytes]))
    }
}
