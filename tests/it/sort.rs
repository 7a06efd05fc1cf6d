//! The sort library through its public interface, and the `jostle sort` driver.

use bytemuck::{Pod, Zeroable};
use jostle::sort::{Algorithm, Element, KeyType, Order, Plan, Sorter};
use jostle::wgpu::{self, BufferUsages, util::DeviceExt};
use jostle::{ErrorKind, Gpu, StageTimer};
use serde_json::Value;

use crate::common::{self, failure, gpu, json_lines};

fn sorter() -> Sorter {
    Sorter::new(gpu().device(), gpu().queue())
}

fn buffer<T: Pod>(gpu: &Gpu, contents: &[T], usage: BufferUsages) -> wgpu::Buffer {
    let contents = bytemuck::cast_slice(contents);
    gpu.device().create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
}

fn storage<T: Pod>(contents: &[T]) -> wgpu::Buffer {
    buffer(gpu(), contents, BufferUsages::STORAGE | BufferUsages::COPY_SRC)
}

/// Runs a plan, and gives the names of its stages and what `list` then holds.
fn run<T: Pod>(plan: &Plan, list: &wgpu::Buffer) -> (Vec<String>, Vec<T>) {
    let (device, queue) = (gpu().device(), gpu().queue());
    let staging = buffer(gpu(), &vec![0_u8; list.size() as usize], BufferUsages::MAP_READ | BufferUsages::COPY_DST);
    let mut timer = StageTimer::new(device).expect("the test device has timestamps");
    let mut encoder = device.create_command_encoder(&Default::default());
    plan.record(&mut encoder, Some(&mut timer));
    encoder.copy_buffer_to_buffer(list, 0, &staging, 0, None);
    queue.submit([encoder.finish()]);
    let (sender, mapped) = std::sync::mpsc::channel();
    staging.map_async(wgpu::MapMode::Read, .., move |result| sender.send(result).unwrap());
    let stages = timer.read(device, queue).unwrap().into_keys().collect();
    mapped.recv().unwrap().unwrap();
    (stages, bytemuck::pod_collect_to_vec(&staging.get_mapped_range(..)))
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
struct Splat {
    position: [f32; 3],
    id: u32,
}

fn splat(key: &str) -> Element {
    Element::new("Splat", 16, key).declarations("struct Splat { position: vec3f, id: u32 }")
}

#[test]
fn elements_are_sorted_stably_by_an_expression() {
    let sorter = sorter();
    let all_stages = ["range", "assign", "offsets", "copy", "buckets", "overflow"];
    for (count, depths, stages) in [(1000, 300, &["tiles"][..]), (20_000, 5000, &all_stages), (20_000, 3, &all_stages)]
    {
        let depth = |id: u32| (id * 7919 % depths) as f32 / 4.0 - 20.0;
        let mut splats: Vec<Splat> =
            (0..count).map(|id| Splat { position: [0.125, 1.0, depth(id)], id: !id }).collect();
        let list = storage(&splats);
        let element = splat("element.position.z + element.position.x");
        let plan = sorter.elements(&element, Order::descending(KeyType::F32), &list, count).unwrap();
        splats.sort_by(|a, b| b.position[2].total_cmp(&a.position[2]));
        let (names, sorted) = run::<Splat>(&plan, &list);
        assert!(sorted == splats, "{count} splats at {depths} depths");
        assert_eq!(names, stages.iter().map(|stage| format!("sort: {stage}")).collect::<Vec<_>>());
    }
}

#[test]
fn long_elements_can_have_a_64_bit_key_from_a_function() {
    let element = Element::new("array<u32, 25>", 100, "key_of(element)")
        .declarations("fn key_of(row: array<u32, 25>) -> vec2u { return vec2(row[24], row[0]); }");
    let row = |index: u32| std::array::from_fn(|column| (index * 7919 + column as u32).wrapping_mul(0x9e37_79b9));
    let mut rows: Vec<[u32; 25]> = (0..2500).map(row).collect();
    let list = storage(&rows);
    let plan = sorter().elements(&element, Order::ascending(KeyType::I64), &list, 2500).unwrap();
    rows.sort_by_key(|row| (row[0].cast_signed(), row[24]));
    assert!(run::<[u32; 25]>(&plan, &list).1 == rows);
}

#[test]
fn an_empty_list_records_nothing() {
    let plan = sorter().keys(Algorithm::Radix, Order::ascending(KeyType::U32), &storage::<u32>(&[]), 0).unwrap();
    assert_eq!((plan.dispatches(), plan.scratch_bytes()), (0, 0));
}

#[track_caller]
fn assert_refused(plan: jostle::Result<Plan>, words: &str) {
    let error = plan.unwrap_err();
    assert!(error.kind() == ErrorKind::Input && error.to_string().contains(words), "{error}");
}

#[test]
fn bad_buffers_and_orders_are_named() {
    let (sorter, order, radix) = (sorter(), Order::ascending(KeyType::U32), Algorithm::Radix);
    let (ten, nine) = (storage(&[0_u32; 10]), storage(&[0_u32; 9]));
    assert_refused(sorter.pairs(radix, order, &ten, &nine, 10), "the buffer of values is 36 bytes long");
    assert_refused(sorter.keys(radix, Order::ascending(KeyType::U64), &ten, 10), "10 keys of 8 bytes need 80");
    assert_refused(sorter.pairs(radix, order, &ten, &ten, 10), "the same buffer");
    assert_refused(sorter.keys(radix, order, &buffer(gpu(), &[0_u32; 4], BufferUsages::VERTEX), 4), "STORAGE");
    assert_refused(sorter.keys(radix, order.bits(0..33), &ten, 10), "0..33 is no range of bits in a 32-bit key");
    assert_refused(sorter.keys(radix, order, &ten, u32::MAX), "that a sort can take");
}

#[test]
fn bad_elements_are_named() {
    let (sorter, list) = (sorter(), storage(&[Splat::zeroed(); 4]));
    let plan = |element: Element| sorter.elements(&element, Order::ascending(KeyType::U32), &list, 4);
    assert_refused(plan(splat("element.depth")), "key expression:1:9: ");
    assert_refused(plan(splat("element.position.x")), "key expression");
    assert_refused(plan(splat("")), "key expression");
    assert_refused(plan(splat("0u; loop {}")), "the key expression must stand alone");
    assert_refused(plan(Element::new("Nothing", 16, "0u")), "element type:1:1: ");
    assert_refused(plan(Element::new("vec3u", 12, "element.x")), "given as 12 bytes, but `vec3u` takes 16");
    assert_refused(plan(Element::new("bool", 4, "0u")), "element type");
    assert_refused(plan(Element::new("u32", 4, "0u").declarations("struct {")), "element declarations:1:");
    assert_refused(plan(Element::new("u32", 4, "element").declarations("var<private> a: u32;")), "constants");
    assert_refused(plan(Element::new("u32", 4, "element").declarations("fn min() {}")), "hide WGSL's own `min`");
    assert_refused(plan(Element::new("array<u32, 8>", 32, "0u")), "4 elements of 32 bytes need 128");
}

#[test]
fn sizes_past_the_devices_limits_are_named() {
    let mut options = common::gpu_options();
    options.limits = Some(wgpu::Limits { max_storage_buffer_binding_size: 1 << 16, ..Default::default() });
    let small = Gpu::open(&options).unwrap();
    let (sorter, order) = (Sorter::new(small.device(), small.queue()), Order::ascending(KeyType::U32));
    let keys = buffer(&small, &vec![0_u32; 20_000], BufferUsages::STORAGE);
    assert_refused(
        sorter.keys(Algorithm::Merge, order, &keys, 20_000),
        "the keys, but this device binds at most 65536",
    );
    assert_refused(sorter.keys(Algorithm::Bucket, order, &keys, 10_000), "bucket records");
}

fn driver(arguments: &str) -> std::process::Command {
    let mut command = common::jostle();
    command.args(["sort", "--device", common::device_name()]).args(arguments.split(' '));
    command
}

#[test]
fn the_driver_verifies_and_times_each_sort() {
    for (algorithm, stage) in [("radix", "scatter"), ("bucket", "copy"), ("merge", "tiles"), ("cpu-merge", "merge")] {
        let lines = json_lines(&mut driver(&format!("--algorithm {algorithm} --n 15000 --iterations 2 --json")));
        let [result] = &lines[..] else { panic!("{lines:?}") };
        assert!(result["algorithm"] == algorithm && result["n"] == 15_000 && result["verified"] == true, "{result}");
        let number = |value: &Value| value.as_f64().unwrap();
        assert!((number(&result["keys_per_second"]) * number(&result["milliseconds"]) / 15e6 - 1.0).abs() < 1e-9);
        assert!(number(&result["stages"][stage]) > 0.0 && result["device"].is_string(), "{result}");
    }
}

#[test]
fn the_driver_shapes_its_keys() {
    let keys = |options: &str| -> Vec<u32> {
        let arguments = format!("--algorithm cpu-merge --n 1000 --iterations 1 --keys-only --verbose --json {options}");
        serde_json::from_value(json_lines(&mut driver(&arguments))[0]["keys"].clone()).unwrap()
    };
    assert!(keys("--entropy-reduction -1").windows(2).all(|pair| pair[0] == pair[1]));
    assert_eq!(keys("--key-bits 3").last(), Some(&7));
    // Three words leave each of 32,000 bits set with a chance of 1/8: 4,000, give or take 59.
    let set_bits: u32 = keys("--entropy-reduction 2").iter().map(|key| key.count_ones()).sum();
    assert!(set_bits.abs_diff(4000) < 300, "{set_bits}");
}

#[test]
fn the_driver_prints_the_result_and_takes_an_empty_list() {
    let text = common::stdout(&mut driver("--n 3 --key-bits 0 --verbose"));
    assert!(text.starts_with("0 0\n0 1\n0 2\nradix sort of 3 pairs on "), "{text}");
    assert_eq!(json_lines(&mut driver("--n 0 --json"))[0]["verified"], true);
}

#[test]
fn the_driver_refuses_bad_arguments() {
    for (arguments, words) in [
        ("--key-bits 33", "--key-bits"),
        ("--iterations 0", "--iterations"),
        ("--entropy-reduction -2", "--entropy-reduction"),
        ("--n 1073741824", "this device binds at most"),
    ] {
        assert!(failure(&mut driver(arguments), 2).contains(words), "{arguments}");
    }
    let on_the_cpu = ["sort", "--device", "reference", "--algorithm", "radix"];
    assert!(failure(common::jostle().args(on_the_cpu), 2).contains("needs a GPU"));
}
