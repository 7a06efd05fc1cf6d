//! Runs and times one sort, on the CPU or on a GPU.

use std::time::{Duration, Instant};

use super::{Arguments, Choice, Columns};
use crate::cli::options::note_passed_over;
use crate::error::{Error, Result};
use crate::gpu::{Context, Download, Gpu, StageTimer, StageTimes, storage_buffer};
use crate::simulation::Device;
use crate::sort::{Algorithm, CpuSorter, KeyType, Order, Plan, Sorter};

/// An idle GPU runs at a fraction of its clock rate, and takes some tenths of a second of work to reach the full one.
const WARM_UP: Duration = Duration::from_millis(500);

/// How long one sort of a fresh copy of the input took.
pub(super) struct Timing {
    pub milliseconds: f64,
    pub passes: StageTimes,
}

/// The sort under test.
pub(super) enum Subject {
    Cpu(CpuSorter, Columns),
    Gpu(Box<GpuSubject>),
}

impl Subject {
    /// Comes before the input is made, so that a size that the device cannot take fails at once.
    pub fn open(arguments: &Arguments) -> Result<(Choice, Self)> {
        let cpu = || Ok((Choice::CpuMerge, Self::Cpu(CpuSorter::ascending(), Columns::new())));
        let device = match (arguments.algorithm, &arguments.device) {
            (Some(Choice::CpuMerge), None) => Device::Reference,
            (_, name) => Device::choose(name.as_deref(), true, note_passed_over)?,
        };
        let (gpu, choice) = match (device, arguments.algorithm) {
            (Device::Gpu(gpu), choice) => (*gpu, choice.unwrap_or(Choice::Radix)),
            (Device::Reference, None | Some(Choice::CpuMerge)) => return cpu(),
            (Device::Reference, _) => return Err(Error::input("this sort needs a GPU; only `cpu-merge` runs without")),
        };
        let algorithm = match choice {
            Choice::Radix => Algorithm::Radix,
            Choice::Bucket => Algorithm::Bucket,
            Choice::Merge => Algorithm::Merge,
            Choice::CpuMerge => return cpu(),
        };
        Ok((choice, Self::Gpu(Box::new(GpuSubject::new(gpu, algorithm, arguments)?))))
    }

    pub fn device(&self) -> String {
        match self {
            Self::Cpu(sorter, _) => {
                format!("CPU ({} threads, {})", rayon::current_num_threads(), sorter.instructions())
            }
            Self::Gpu(subject) => subject.context.gpu.info().name.clone(),
        }
    }

    pub fn warm_up(&mut self, input: &Columns) -> Result<()> {
        match self {
            Self::Cpu(..) => self.sort(input).map(drop),
            Self::Gpu(subject) => subject.warm_up(input),
        }
    }

    pub fn sort(&mut self, input: &Columns) -> Result<Timing> {
        let (sorter, list) = match self {
            Self::Cpu(sorter, list) => (sorter, list),
            Self::Gpu(subject) => return subject.sort(),
        };
        list.clone_from(input);
        let start = Instant::now();
        match &mut list[..] {
            [keys, values] => sorter.pairs(keys, values)?,
            keys => sorter.keys(&mut keys[0])?,
        }
        let milliseconds = 1e3 * start.elapsed().as_secs_f64();
        Ok(Timing { milliseconds, passes: StageTimes::from([("merge".to_owned(), milliseconds)]) })
    }

    pub fn result(&mut self, count: usize) -> Result<Columns> {
        match self {
            Self::Cpu(_, list) => Ok(std::mem::take(list)),
            Self::Gpu(subject) => {
                let GpuSubject { context, list, download, .. } = &mut **subject;
                let read = |buffer| {
                    let column = download.ask_raw(context, buffer, 0..count);
                    download.fetch(context, context.encoder(), |data| data.get(column).iter().collect())
                };
                list.iter().map(read).collect()
            }
        }
    }
}

pub(super) struct GpuSubject {
    context: Context,
    plan: Plan,
    timer: Option<StageTimer>,
    unsorted: Vec<wgpu::Buffer>,
    list: Vec<wgpu::Buffer>,
    download: Download,
}

impl GpuSubject {
    fn new(gpu: Gpu, algorithm: Algorithm, arguments: &Arguments) -> Result<Self> {
        let (device, count) = (gpu.device(), arguments.n);
        let (bytes, limit) = (4 * u64::from(count), device.limits().max_storage_buffer_binding_size);
        if bytes > limit {
            return Err(Error::input(format!(
                "{count} keys need {bytes} bytes, but this device binds at most {limit}"
            )));
        }
        let columns = || -> Result<Vec<_>> {
            let names = ["keys", "values"].into_iter().take(if arguments.keys_only { 1 } else { 2 });
            names.map(|name| storage_buffer(device, name, bytes)).collect()
        };
        let list = columns()?;
        let context = Context::new(&gpu, false);
        let (sorter, order) = (Sorter::on(&context), Order::ascending(KeyType::U32).bits(0..arguments.key_bits));
        let plan = match &list[..] {
            [keys, values] => sorter.pairs(algorithm, order, keys, values, count)?,
            keys => sorter.keys(algorithm, order, &keys[0], count)?,
        };
        let (timer, unsorted) = (StageTimer::new(device), columns()?);
        Ok(Self { context, plan, timer, unsorted, list, download: Download::default() })
    }

    fn warm_up(&mut self, input: &Columns) -> Result<()> {
        for (buffer, column) in self.unsorted.iter().zip(input) {
            self.context.gpu.queue().write_buffer(buffer, 0, bytemuck::cast_slice(column));
        }
        let has_clock = self.context.gpu.info().device_type != wgpu::DeviceType::Cpu;
        let mut repeat = |sorts: u32| {
            self.submit_and_wait(|subject, encoder| {
                for _ in 0..sorts {
                    subject.restore_input(encoder);
                    subject.plan.record(encoder, None);
                }
            })
        };
        repeat(1)?;
        let (start, mut sorts) = (Instant::now(), 1);
        while has_clock && start.elapsed() < WARM_UP {
            repeat(sorts)?;
            sorts = (2 * sorts).min(64);
        }
        Ok(())
    }

    /// Timing the passes puts gaps between them, so they get a sort of their own and the total is taken without.
    fn sort(&mut self) -> Result<Timing> {
        let passes = self.timed(Plan::record)?.passes;
        let whole = self.timed(Plan::record_whole)?;
        Ok(Timing { milliseconds: whole.passes.values().next().copied().unwrap_or(whole.milliseconds), passes })
    }

    /// Sorts a fresh copy. Gives the wall-clock time, and the GPU's own times if it has timestamps.
    fn timed(&mut self, record: fn(&Plan, &mut wgpu::CommandEncoder, Option<&mut StageTimer>)) -> Result<Timing> {
        self.submit_and_wait(|subject, encoder| subject.restore_input(encoder))?;
        let start = Instant::now();
        self.submit_and_wait(|subject, encoder| record(&subject.plan, encoder, subject.timer.as_mut()))?;
        let milliseconds = 1e3 * start.elapsed().as_secs_f64();
        let gpu = &self.context.gpu;
        let passes = self.timer.as_mut().map(|timer| timer.read(gpu.device(), gpu.queue())).transpose()?;
        Ok(Timing { milliseconds, passes: passes.unwrap_or_default() })
    }

    fn restore_input(&self, encoder: &mut wgpu::CommandEncoder) {
        for (unsorted, list) in self.unsorted.iter().zip(&self.list) {
            encoder.copy_buffer_to_buffer(unsorted, 0, list, 0, None);
        }
    }

    fn submit_and_wait(&mut self, record: impl FnOnce(&mut Self, &mut wgpu::CommandEncoder)) -> Result<()> {
        let mut encoder = self.context.encoder();
        record(self, &mut encoder);
        self.download.fetch(&self.context, encoder, |_| ())
    }
}
