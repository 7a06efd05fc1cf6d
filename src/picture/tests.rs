//! Pictures of a few particles, held against their geometry.

use glam::{DQuat, DVec3, UVec2, Vec2, Vec3};

use super::*;
use crate::gpu::{Context, Gpu, GpuOptions, Wait};
use crate::simulation::{Device, Simulation};
use crate::system::{Particle, Precision, SimulationBox, Species, System, Units};

const SIZE: UVec2 = UVec2::splat(120);
const RED: u32 = 0;
const BLUE: u32 = 1;
const ROD: u32 = 2;

/// Particles in a box of side 10.
fn system(particles: &[(u32, [f64; 3])]) -> System {
    let mut system = System::new(Units::Lj, SimulationBox::new(DVec3::splat(10.0)));
    for (name, color) in [("red", [255, 0, 0]), ("blue", [0, 0, 255]), ("rod", [255, 0, 0])] {
        let shape = (name == "rod").then_some(DVec3::new(6.0, 2.0, 2.0));
        system.species.push(Species { radius: Some(1.0), color: Some(color), shape, ..Species::new(name, 1.0) });
    }
    for &(species, position) in particles {
        system.add_particle(Particle::new(species, position.into()));
    }
    system
}

/// A picture along y with no perspective, so that x and z are lengths in it.
struct Shot {
    picture: Picture,
    camera: Camera,
}

impl Shot {
    fn new(renderer: &mut Renderer, system: System, look: Look) -> Self {
        let mut camera = Camera::new(3, &Look { angles: (0.0, 0.0), ..Look::default() });
        camera.perspective = false;
        camera.follow(&system.state.bounds, 1.0);
        let mut simulation = Simulation::new(system, Vec::new(), &Device::Reference, Precision::Double).unwrap();
        renderer.forget();
        renderer.take(&mut simulation, look.color_by, &[]).unwrap();
        renderer.draw(&simulation, &Look { outline: false, ..look }, &camera, Quality::best(SIZE)).unwrap();
        Self { picture: renderer.picture().unwrap(), camera }
    }

    fn place(&self, x: f32, z: f32) -> Vec2 {
        self.camera.project(Vec3::new(x, 0.0, z)).0
    }

    fn at(&self, x: f32, z: f32) -> [u8; 3] {
        let pixel = ((1.0 + self.place(x, z) * Vec2::new(1.0, -1.0)) / 2.0 * SIZE.as_vec2()).as_uvec2();
        self.picture.pixels[(pixel.y * SIZE.x + pixel.x) as usize]
    }

    fn red_area(&self) -> f32 {
        let pixel_width = 2.0 * self.camera.half_size(1.0).y / SIZE.y as f32;
        self.picture.pixels.iter().filter(|&&pixel| is_red(pixel)).count() as f32 * pixel_width * pixel_width
    }
}

fn is_red([red, _, blue]: [u8; 3]) -> bool {
    red > 80 && red > blue
}

fn is_blue([red, _, blue]: [u8; 3]) -> bool {
    blue > 80 && blue > red
}

/// One test, so that the shaders are compiled once.
#[test]
fn pictures_follow_the_geometry() {
    let gpu = &Gpu::open(&GpuOptions::default()).unwrap();
    let renderer = &mut Renderer::new(gpu).unwrap();
    shapes_have_their_areas(renderer);
    the_nearer_surface_wins_and_a_slice_removes_it(renderer);
    a_bond_through_a_face_does_not_streak(renderer);
    neighbors_darken_a_particle(renderer);
    colors_follow_the_speed(renderer);
    a_picture_is_the_same_however_it_is_split_and_polled(renderer);
    an_edit_of_colors_or_bonds_is_noticed(gpu);
    assert_eq!(Shot::new(renderer, system(&[]), Look::default()).red_area(), 0.0);
}

fn shapes_have_their_areas(renderer: &mut Renderer) {
    use std::f32::consts::PI;
    let sphere = Shot::new(renderer, system(&[(RED, [5.0; 3])]), Look { scale: 3.0, ..Look::default() });
    assert!((sphere.red_area() / (9.0 * PI) - 1.0).abs() < 0.04, "{}", sphere.red_area());

    let mut rod = system(&[(ROD, [5.0; 3])]);
    rod.state.orientations[0] = DQuat::from_rotation_y(-45_f64.to_radians());
    let rod = Shot::new(renderer, rod, Look::default());
    assert!((rod.red_area() / (3.0 * PI) - 1.0).abs() < 0.08, "{}", rod.red_area());
    assert!(is_red(rod.at(6.8, 6.8)) && !is_red(rod.at(6.8, 3.2)));
}

fn the_nearer_surface_wins_and_a_slice_removes_it(renderer: &mut Renderer) {
    // The spheres cut into each other, and the farther one comes out in front beyond x = 5.58.
    let pair = || system(&[(BLUE, [6.0, 5.1, 5.0]), (RED, [5.0, 5.0, 5.0])]);
    let shot = Shot::new(renderer, pair(), Look { occlusion: 0.0, ..Look::default() });
    assert!(is_red(shot.at(5.4, 5.0)) && is_blue(shot.at(5.8, 5.0)));
    let picks = [5.4, 5.8, 8.0].map(|x| renderer.pick(shot.place(x, 5.0)).unwrap());
    assert_eq!(picks, [Some(1), Some(0), None]);

    let slice = Some(Slice { normal: Vec3::NEG_X, keep: 0.45 });
    let shot = Shot::new(renderer, pair(), Look { slice, ..Look::default() });
    assert!(is_blue(shot.at(5.4, 5.0)) && shot.red_area() == 0.0);
}

fn a_bond_through_a_face_does_not_streak(renderer: &mut Renderer) {
    let mut bonded =
        system(&[(RED, [2.0, 5.0, 7.0]), (BLUE, [8.0, 5.0, 7.0]), (RED, [3.0, 5.0, 3.0]), (BLUE, [7.0, 5.0, 3.0])]);
    bonded.topology.bonds.push("b", [0, 1]);
    bonded.topology.bonds.push("b", [2, 3]);
    let shot = Shot::new(renderer, bonded, Look::default());
    assert!(is_red(shot.at(4.4, 3.0)) && is_blue(shot.at(5.7, 3.0)));
    assert!(is_red(shot.at(0.3, 7.0)) && is_blue(shot.at(9.7, 7.0)));
    assert!(!is_red(shot.at(4.0, 7.0)) && !is_blue(shot.at(6.0, 7.0)));
}

fn neighbors_darken_a_particle(renderer: &mut Renderer) {
    let mut pit = vec![(RED, [5.0; 3])];
    // Devices cast different numbers of rays. In a shallower pit, a few that graze the rim decide.
    pit.extend([[3.6, 5.0], [6.4, 5.0], [5.0, 3.6], [5.0, 6.4]].map(|[x, z]| (BLUE, [x, 3.5, z])));
    let [lone, buried] =
        [&pit[..1], &pit].map(|particles| Shot::new(renderer, system(particles), Look::default()).at(5.0, 5.0)[0]);
    assert!(buried > 80 && f32::from(buried) < 0.8 * f32::from(lone), "{buried} against {lone}");
}

fn colors_follow_the_speed(renderer: &mut Renderer) {
    let mut pair = system(&[(RED, [3.0, 5.0, 5.0]), (BLUE, [7.0, 5.0, 5.0])]);
    pair.state.velocities = vec![DVec3::X, DVec3::new(0.0, 3.0, 4.0)];
    let shot =
        Shot::new(renderer, pair, Look { color_by: ColorBy::Speed, color_map: ColorMap::Balance, ..Look::default() });
    assert_eq!(renderer.value_range(), Vec2::new(1.0, 5.0));
    assert!(is_blue(shot.at(3.0, 5.0)) && is_red(shot.at(7.0, 5.0)));
}

fn a_picture_is_the_same_however_it_is_split_and_polled(renderer: &mut Renderer) {
    let grid = (0..343).map(|index| (index % 2, [index % 7, index / 7 % 7, index / 49].map(|at| 1.5 * f64::from(at))));
    let system = system(&grid.collect::<Vec<_>>());
    let (bounds, look) = (system.state.bounds, Look::default());
    let mut camera = Camera::new(3, &look);
    camera.follow(&bounds, 1.5);
    let mut simulation = Simulation::new(system, Vec::new(), &Device::Reference, Precision::Double).unwrap();
    // It has more tiles than a pass has parts, and its edges cut through some.
    let quality = Quality::best(UVec2::new(333, 222));
    renderer.forget();
    renderer.take(&mut simulation, look.color_by, &[]).unwrap();
    renderer.submit(bounds, &look, &camera, quality).unwrap();
    while !renderer.poll(Wait::No).unwrap() {
        assert!(renderer.pixels().is_none() && renderer.pick(Vec2::ZERO).unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    let first = renderer.picture().unwrap().pixels;
    assert!(first.iter().filter(|&&pixel| is_red(pixel)).count() > 1000);
    // The backdrop is dark, but no pixel that was drawn is black.
    assert!(!first.contains(&[0; 3]));

    // A picture that is abandoned leaves no trace, and later ones take fewer submissions.
    renderer.submit(bounds, &Look { white: true, ..look.clone() }, &camera, quality).unwrap();
    renderer.poll(Wait::No).unwrap();
    renderer.draw(&simulation, &Look { white: true, ..look.clone() }, &camera, quality).unwrap();
    renderer.draw(&simulation, &look, &camera, quality).unwrap();
    assert!(renderer.picture().unwrap().pixels == first);
}

fn an_edit_of_colors_or_bonds_is_noticed(gpu: &Gpu) {
    let mut chain = system(&[(RED, [2.0; 3]), (RED, [4.0; 3]), (RED, [6.0; 3])]);
    chain.topology.bonds.push("b", [0, 1]);
    let (mut recolored, mut rewired) = (chain.clone(), chain.clone());
    recolored.species[RED as usize].color = Some([0, 255, 0]);
    rewired.topology.bonds.atoms[0] = [1, 2];
    let appearances = appearance::Appearances::new(&Context::new(gpu, false), &chain, &[]).unwrap();
    assert_eq!([chain, recolored, rewired].map(|system| appearances.matches(&system, &[])), [true, false, false]);
}

#[test]
fn the_sequential_color_maps_get_ever_lighter() {
    let luminance = |color: [u8; 3]| Vec3::from(color.map(f32::from)).powf(2.2).dot(Vec3::new(0.2126, 0.7152, 0.0722));
    for map in [ColorMap::Ember, ColorMap::Lagoon] {
        assert!(map.stops().map(luminance).is_sorted_by(|darker, lighter| darker < lighter), "{map:?}");
    }
}

#[test]
fn zooming_keeps_the_point_under_the_pointer() {
    let mut camera = Camera::new(3, &Look::default());
    camera.follow(&SimulationBox::new(DVec3::new(10.0, 20.0, 5.0)), 1.5);
    let place = Vec2::new(0.4, -0.7);
    let point = camera.unproject(place, camera.target_depth());
    camera.zoom(2.5, place);
    assert!(camera.project(point).0.abs_diff_eq(place, 1e-4));
}
