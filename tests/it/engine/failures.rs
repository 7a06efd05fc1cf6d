//! A device that fails gives an error, never a panic or a number.

use jostle::{Device, ErrorKind, Request};

use super::{chains, plainer_device};

#[test]
fn a_lost_device_is_an_error_from_then_on() {
    let device = plainer_device(|_| {});
    let mut simulation = chains("Nve(steps: 100, dt: 0.005)").start(&device).unwrap();
    simulation.advance(3).unwrap();
    let Device::Gpu(gpu) = &device else { unreachable!() };
    gpu.device().destroy();
    assert_eq!(simulation.advance(3).unwrap_err().kind(), ErrorKind::Device);
    assert_eq!(simulation.observe(Request::TOTALS).unwrap_err().kind(), ErrorKind::Device);
    assert_eq!(simulation.system().unwrap_err().kind(), ErrorKind::Device);
    assert_eq!(simulation.step(), 3);
}
