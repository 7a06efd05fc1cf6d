//! Short ways for tests to fill a buffer, run a kernel on it and read it.

use super::{Context, Download, Gpu, Shared, Source, storage_buffer};

impl Gpu {
    /// A buffer that starts with `values`, in which `real` is f32.
    pub(crate) fn buffer_with<T: Shared>(&self, values: &[T]) -> wgpu::Buffer {
        let bytes = T::encode(values, false);
        let buffer = storage_buffer(&self.device, "test", bytes.len() as u64).unwrap();
        self.queue.write_buffer(&buffer, 0, &bytes);
        buffer
    }

    /// What `workgroups` of the kernel `main` make of `bytes`, which are its only buffer.
    pub(crate) fn run_in_place(&self, source: &Source, bytes: &[u8], workgroups: u32) -> Vec<u8> {
        let (context, data) = (Context::new(self, false), self.buffer_with(bytes));
        let pipeline = context.kernel(source, "main").unwrap().pipeline;
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource: data.as_entire_binding() }];
        let layout = &pipeline.get_bind_group_layout(0);
        let mut encoder = context.encoder();
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(
            0,
            &self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries }),
            &[],
        );
        pass.dispatch_workgroups(workgroups, 1, 1);
        drop(pass);
        context.submit(encoder);
        self.read(&data, bytes.len())
    }

    /// The first `count` elements of such a buffer.
    pub(crate) fn read<T: Shared>(&self, buffer: &wgpu::Buffer, count: usize) -> Vec<T> {
        let (context, mut download) = (Context::new(self, false), Download::default());
        let part = download.ask_raw(&context, buffer, 0..count);
        download.fetch(&context, context.encoder(), |data| data.get(part).iter().collect()).unwrap()
    }
}
