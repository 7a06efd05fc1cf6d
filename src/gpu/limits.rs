//! What kernels need of a device, and plain messages when it has less.

use naga::AddressSpace;
use naga::valid::FunctionInfo;

/// The least with which every scene runs. It is WebGPU's minimum, but for twice the storage buffers.
pub(crate) fn least_limits() -> wgpu::Limits {
    wgpu::Limits { max_storage_buffers_per_shader_stage: 16, ..wgpu::Limits::default() }
}

/// How much a kernel takes of each resource that a device limits.
pub(crate) struct Needs([u32; 4]);

impl Needs {
    const RESOURCES: [&str; 4] = [
        "storage buffers in a kernel",
        "uniform buffers in a kernel",
        "threads in a workgroup",
        "bytes of workgroup memory",
    ];

    /// Those of an entry point, which `uses` describes.
    pub fn of_kernel(module: &naga::Module, entry: &naga::EntryPoint, uses: &FunctionInfo) -> Self {
        let (mut storage, mut uniform, mut bytes) = (0, 0, 0);
        for (_, variable) in module.global_variables.iter().filter(|(handle, _)| !uses[*handle].is_empty()) {
            match variable.space {
                AddressSpace::Storage { .. } => storage += 1,
                AddressSpace::Uniform => uniform += 1,
                AddressSpace::WorkGroup => bytes += module.types[variable.ty].inner.size(module.to_ctx()),
                _ => {}
            }
        }
        Self([storage, uniform, entry.workgroup_size.iter().product(), bytes])
    }

    /// The most that a kernel may need within `limits`.
    pub fn allowed_by(limits: &wgpu::Limits) -> Self {
        Self([
            limits.max_storage_buffers_per_shader_stage,
            limits.max_uniform_buffers_per_shader_stage,
            limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x),
            limits.max_compute_workgroup_storage_size,
        ])
    }

    /// The first need that is past `limits`, as the end of a sentence about who has it.
    pub fn shortage(&self, limits: &wgpu::Limits) -> Option<String> {
        let mut resources = Self::RESOURCES.into_iter().zip(self.0).zip(Self::allowed_by(limits).0);
        let ((resource, needed), allowed) = resources.find(|&((_, needed), allowed)| needed > allowed)?;
        Some(format!("needs {needed} {resource}, but the device allows {allowed}"))
    }
}

#[cfg(test)]
mod tests {
    use crate::gpu::{Context, Gpu, GpuOptions, Source};

    #[test]
    fn a_kernel_that_is_past_a_limit_is_refused_in_plain_words() {
        let limits = wgpu::Limits { max_storage_buffers_per_shader_stage: 2, ..Default::default() };
        let gpu = Gpu::open(&GpuOptions { limits: Some(limits), ..GpuOptions::default() }).unwrap();
        let compile = |threads: u32, body: &str| {
            let text = format!(
                "var<storage> a: u32;\nvar<storage> b: u32;\nvar<storage, read_write> c: u32;
                var<workgroup> tile: array<u32, 5000>; @compute @workgroup_size({threads}) fn main() {{ {body}; }}"
            );
            Context::new(&gpu, false).kernel(&Source::default().generated(text), "main")
        };
        compile(256, "c = a").unwrap();
        for (threads, body, message) in [
            (1, "c = a + b", "`main` needs 3 storage buffers in a kernel, but the device allows 2"),
            (257, "c = a", "`main` needs 257 threads in a workgroup, but the device allows 256"),
            (1, "tile[a] = b", "`main` needs 20000 bytes of workgroup memory, but the device allows 16384"),
        ] {
            let error = compile(threads, body).unwrap_err();
            assert!(error.message().ends_with(message), "{error}");
        }
    }
}
