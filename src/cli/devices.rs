//! `jostle devices`: what `--device` can name.

use serde_json::{Value, json};

use super::terminal;
use crate::error::Result;
use crate::gpu::{Gpu, GpuOptions};
use crate::simulation::Device;

/// List the devices, the most capable first
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jostle devices
  jostle run mine.ron --device 1      take one by its index, or by part of its name")]
pub(crate) struct Arguments {
    /// Print one JSON object for each device
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(arguments: Arguments) -> Result<()> {
    let mut devices: Vec<Value> = Gpu::adapters().iter().enumerate().map(describe).collect();
    devices.push(json!({
        "index": null,
        "device": "reference",
        "kind": "cpu",
        "backend": "none",
        "driver": format!("{} threads", rayon::current_num_threads()),
        "precisions": ["double"],
        "problem": null,
    }));
    if arguments.json {
        return devices.iter().try_for_each(terminal::print);
    }
    let keys = ["index", "device", "kind", "backend", "precisions", "driver"];
    let mut rows = vec![keys.map(String::from).to_vec()];
    rows.extend(devices.iter().map(|device| keys.map(|key| terminal::plain(&device[key])).to_vec()));
    terminal::print(terminal::table(&rows, keys.len()))?;
    let mut problems = devices.iter().filter_map(|device| Some((&device["index"], device["problem"].as_str()?)));
    problems.try_for_each(|(index, problem)| terminal::print(format_args!("Device {index} is passed over: {problem}")))
}

fn describe((index, adapter): (usize, &wgpu::Adapter)) -> Value {
    let info = adapter.get_info();
    let kind = match info.device_type {
        wgpu::DeviceType::DiscreteGpu => "discrete",
        wgpu::DeviceType::IntegratedGpu => "integrated",
        wgpu::DeviceType::VirtualGpu => "virtual",
        wgpu::DeviceType::Cpu => "software",
        wgpu::DeviceType::Other => "other",
    };
    let has_f64 = adapter.features().contains(wgpu::Features::SHADER_F64);
    let precisions = &["single", "mixed", "double"][..2 + usize::from(has_f64)];
    let options = GpuOptions { adapter: Some(index.to_string()), ..GpuOptions::default() };
    let problem = Gpu::open(&options).and_then(|gpu| Device::check_gpu(&gpu)).err();
    json!({
        "index": index,
        "device": info.name,
        "kind": kind,
        "backend": info.backend.to_str(),
        "driver": format!("{} {}", info.driver, info.driver_info).trim(),
        "precisions": precisions,
        "problem": problem.map(|error| error.to_string()),
    })
}
