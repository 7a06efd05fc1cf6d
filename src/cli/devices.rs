//! `jostle devices`: what `--device` can name.

use serde_json::{Value, json};

use super::terminal;
use crate::error::Result;
use crate::gpu::Gpu;

/// List the devices, the default first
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
    }));
    if arguments.json {
        return devices.iter().try_for_each(terminal::print);
    }
    let keys = ["index", "device", "kind", "backend", "precisions", "driver"];
    let mut rows = vec![keys.map(String::from).to_vec()];
    rows.extend(devices.iter().map(|device| keys.map(|key| terminal::plain(&device[key])).to_vec()));
    terminal::print(terminal::table(&rows, keys.len()))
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
    json!({
        "index": index,
        "device": info.name,
        "kind": kind,
        "backend": info.backend.to_str(),
        "driver": format!("{} {}", info.driver, info.driver_info).trim(),
        "precisions": precisions,
    })
}
