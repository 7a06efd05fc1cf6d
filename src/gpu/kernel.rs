//! Compiled entry points, the cache that holds them, and their dispatches.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;

use super::binding::{BindingId, Bindings, Memory};
use super::context::Context;
use super::limits::Needs;
use super::source::{Module, Source};
use super::stacked::stacked_text;
use crate::error::{Error, Result};

/// Past this many, the kernel that has gone unused for longest is forgotten, so that endless edits need no more memory.
const MOST_KERNELS: usize = 512;

/// The kernels of one device, by entry point and text. Clones share them.
#[derive(Clone, Debug, Default)]
pub(crate) struct KernelCache {
    kernels: Arc<Mutex<IndexMap<(String, String), Kernel>>>,
    /// How many compilations have begun, and how many have ended.
    compilations: Arc<[AtomicU64; 2]>,
}

impl KernelCache {
    pub(super) fn get(&self, device: &wgpu::Device, source: &Source, entry: &str) -> Result<Kernel> {
        let module = source.assemble();
        let key = (entry.to_owned(), module.text.clone());
        {
            let mut kernels = self.lock();
            if let Some(index) = kernels.get_index_of(&key) {
                let last = kernels.len() - 1;
                kernels.move_index(index, last);
                return Ok(kernels[last].clone());
            }
        }
        // Other threads may use the cache while this one compiles.
        self.compilations[0].fetch_add(1, Relaxed);
        let kernel = Kernel::compile(device, &module, entry);
        self.compilations[1].fetch_add(1, Relaxed);
        let (kernel, mut kernels) = (kernel?, self.lock());
        if kernels.len() >= MOST_KERNELS {
            kernels.shift_remove_index(0);
        }
        kernels.insert(key, kernel.clone());
        Ok(kernel)
    }

    /// How many compilations have begun, and how many have ended.
    pub fn compilations(&self) -> [u64; 2] {
        self.compilations.each_ref().map(|count| count.load(Relaxed))
    }

    /// The entry point and the text of every kernel held.
    #[cfg(test)]
    pub fn sources(&self) -> Vec<(String, String)> {
        self.lock().keys().cloned().collect()
    }

    fn lock(&self) -> MutexGuard<'_, IndexMap<(String, String), Kernel>> {
        self.kernels.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A kernel with its buffers and its number of workgroups, ready to record any number of times.
#[derive(Clone, Debug)]
pub(crate) struct Dispatch {
    pipeline: wgpu::ComputePipeline,
    buffers: wgpu::BindGroup,
    grid: [u32; 3],
    /// Its kernel, and the memory behind each of that kernel's bindings, if all of it is stacked.
    origin: Option<Arc<(Kernel, Vec<Memory>)>>,
}

impl Dispatch {
    pub fn record(&self, pass: &mut wgpu::ComputePass<'_>) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.buffers, &[]);
        pass.dispatch_workgroups(self.grid[0], self.grid[1], self.grid[2]);
    }

    pub fn resize(&mut self, device: &wgpu::Device, workgroups: u32) {
        [self.grid[0], self.grid[1]] = workgroup_grid(device, workgroups);
    }

    /// It is the same for the dispatches of two replicas if one can [stand for](Self::stacked) the other.
    pub fn signature(&self) -> Option<u64> {
        let (kernel, memory) = self.origin.as_deref()?;
        let buffers: Vec<_> = memory.iter().map(|memory| memory.stacked).collect();
        Some(BuildHasherDefault::<DefaultHasher>::default().hash_one((kernel.key, self.grid, buffers)))
    }

    /// The same work for so many `replicas`, of which its own is the first. A device's limits may split that.
    pub fn stacked(&self, context: &Context, replicas: usize) -> Result<Vec<Self>> {
        let (kernel, memory) = self.origin.as_deref().ok_or_else(|| Error::device("a dispatch is of no replica"))?;
        let (device, limits, bound) =
            (&context.gpu.device, context.gpu.device.limits(), kernel.bindings.iter().zip(memory));
        let room = |(used, memory): (&Used, &Memory)| match used.is_uniform {
            true => limits.max_uniform_buffer_binding_size / memory.bytes,
            false => limits.max_storage_buffer_binding_size / memory.bytes,
        };
        let most = bound.clone().map(room).fold(limits.max_compute_workgroups_per_dimension.into(), u64::min).max(1);
        let (replicas, strides): (_, Vec<_>) =
            (replicas as u64, bound.map(|(used, own)| (used.number, own.bytes)).collect());
        let (each, (entry, text)) = (replicas.div_ceil(replicas.div_ceil(most)), &*kernel.origin);
        let part = |first: u64| {
            let count = each.min(replicas - first);
            let text = stacked_text(text, entry, &strides, count as usize)?;
            let stacked = context.kernel(&Source::default().verbatim("stacked WGSL", &text), entry)?;
            let buffers = stacked.bind(device, memory.iter().map(|memory| memory.binding(first, count)));
            let grid = [self.grid[0], self.grid[1], count as u32];
            Ok(Self { pipeline: stacked.pipeline, buffers, grid, origin: None })
        };
        (0..replicas).step_by(each as usize).map(part).collect()
    }
}

/// One compute entry point of a [`Source`].
#[derive(Clone, Debug)]
pub(crate) struct Kernel {
    pub(super) pipeline: wgpu::ComputePipeline,
    /// The buffers that the entry point really uses. Binding no others spares barriers.
    bindings: Arc<[Used]>,
    /// Its entry point and text, and their hash.
    origin: Arc<(String, String)>,
    pub(super) key: u64,
}

#[derive(Debug)]
struct Used {
    number: u32,
    name: String,
    id: Option<BindingId>,
    is_uniform: bool,
}

impl Kernel {
    /// One that binds nothing and does nothing.
    #[cfg(test)]
    pub(super) fn empty(device: &wgpu::Device) -> Self {
        let source = wgpu::ShaderSource::Wgsl("@compute @workgroup_size(1) fn main() {}".into());
        let group = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &[] });
        let layout = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &[Some(&group)], ..Default::default() };
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&device.create_pipeline_layout(&layout)),
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        Self { pipeline, bindings: Arc::default(), origin: Arc::default(), key: 0 }
    }

    /// Workgroup memory is not zeroed.
    fn compile(device: &wgpu::Device, source: &Module<'_>, entry: &str) -> Result<Self> {
        let (module, info) = source.validate()?;
        let index = module.entry_points.iter().position(|point| point.name == entry);
        let index = index.ok_or_else(|| Error::input(format!("no entry point `{entry}`")))?;
        let uses = info.get_entry_point(index);
        if let Some(shortage) = Needs::of_kernel(&module, &module.entry_points[index], uses).shortage(&device.limits())
        {
            return Err(Error::device(format!("the kernel `{entry}` {shortage}")));
        }
        let bindings = (module.global_variables.iter()).filter(|(handle, _)| !uses[*handle].is_empty()).filter_map(
            |(_, variable)| {
                let (number, is_uniform) =
                    (variable.binding.as_ref()?.binding, variable.space == naga::AddressSpace::Uniform);
                let id = source.buffers.get(number as usize).copied().flatten();
                Some(Used { number, name: variable.name.clone()?, id, is_uniform })
            },
        );
        let mut bindings: Vec<Used> = bindings.collect();
        bindings.sort_by_key(|used| used.number);

        let internal = device.push_error_scope(wgpu::ErrorFilter::Internal);
        let validation = device.push_error_scope(wgpu::ErrorFilter::Validation);
        let descriptor = wgpu::ShaderModuleDescriptor {
            label: Some(entry),
            source: wgpu::ShaderSource::Wgsl(source.text.as_str().into()),
        };
        let checks = runtime_checks(&device.adapter_info());
        // SAFETY: jostle's shaders index only within the sizes that the host has checked, and all their loops end.
        // A user's snippet is confined to the bound buffers by the driver's robust buffer access, or else by `checks`.
        let module = unsafe { device.create_shader_module_trusted(descriptor, checks) };
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry),
            layout: None,
            module: &module,
            entry_point: Some(entry),
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        match pollster::block_on(validation.pop()).or(pollster::block_on(internal.pop())) {
            Some(error) => Err(Error::device(format!("this device cannot compile the kernel `{entry}`: {error}"))),
            None => {
                let key = BuildHasherDefault::<DefaultHasher>::default().hash_one((entry, &source.text));
                Ok(Self {
                    pipeline,
                    bindings: bindings.into(),
                    origin: Arc::new((entry.to_owned(), source.text.clone())),
                    key,
                })
            }
        }
    }

    /// Binds what the entry point uses of `bindings`, for at least `workgroups`: see [`workgroup_grid`].
    pub fn dispatch_with(&self, device: &wgpu::Device, bindings: &Bindings, workgroups: u32) -> Result<Dispatch> {
        let limit = device.limits().max_storage_buffer_binding_size;
        let find = |Used { name, id, .. }: &Used| match id.and_then(|id| bindings.get(id)) {
            None => Err(Error::device(format!("`{name}` is not bound"))),
            Some(Memory { bytes, .. }) if *bytes > limit => {
                Err(Error::device(format!("`{name}` needs {bytes} bytes, but this device binds at most {limit}")))
            }
            Some(memory) => Ok(memory.clone()),
        };
        let memory: Vec<Memory> = self.bindings.iter().map(find).collect::<Result<_>>()?;
        let buffers = self.bind(device, memory.iter().map(|memory| memory.binding(0, 1)));
        let [columns, rows] = workgroup_grid(device, workgroups);
        let origin = memory.iter().all(|memory| memory.stacked.is_some()).then(|| Arc::new((self.clone(), memory)));
        Ok(Dispatch { pipeline: self.pipeline.clone(), buffers, grid: [columns, rows, 1], origin })
    }

    /// Takes one resource for each buffer that it uses.
    fn bind<'a>(
        &self,
        device: &wgpu::Device,
        resources: impl Iterator<Item = wgpu::BindingResource<'a>>,
    ) -> wgpu::BindGroup {
        let entry = |(used, resource): (&Used, _)| wgpu::BindGroupEntry { binding: used.number, resource };
        let entries: Vec<_> = self.bindings.iter().zip(resources).map(entry).collect();
        let layout = &self.pipeline.get_bind_group_layout(0);
        device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }
}

/// The guards that a shader gets. They cost time, so a GPU does without them where its driver keeps accesses in bounds.
fn runtime_checks(adapter: &wgpu::AdapterInfo) -> wgpu::ShaderRuntimeChecks {
    // Metal does not, and its compiler may drop a bounds check after a loop that it cannot prove to end.
    if adapter.backend == wgpu::Backend::Metal {
        return wgpu::ShaderRuntimeChecks::checked();
    }
    let mut checks = wgpu::ShaderRuntimeChecks::unchecked();
    checks.bounds_checks = adapter.device_type == wgpu::DeviceType::Cpu;
    checks
}

/// Lays out at least `groups` workgroups within the device's limit on one dimension.
///
/// A kernel finds its place as `workgroup_id.y * num_workgroups.x + workgroup_id.x`, and must allow for a few spare.
fn workgroup_grid(device: &wgpu::Device, groups: u32) -> [u32; 2] {
    let rows = groups.div_ceil(device.limits().max_compute_workgroups_per_dimension).max(1);
    [groups.div_ceil(rows), rows]
}
