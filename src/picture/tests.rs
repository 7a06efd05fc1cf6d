//! Pictures of a few particles, held against their geometry.

use glam::{DQuat, DVec3, UVec2, Vec2, Vec3};

use super::*;
use crate::gpu::{Gpu, GpuOptions};
use crate::scene::Scene;
use crate::simulation::{Device, Simulation};
use crate::system::{Particle, Precision, Reflector, SimulationBox, Species, System, Units};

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

/// What draws, and what takes its subjects.
struct Studio {
    renderer: Renderer,
    capturer: Capturer,
}

fn simulation(system: System) -> Simulation {
    Simulation::new(system, Vec::new(), &Device::Reference, Precision::Double).unwrap()
}

/// A picture along y with no perspective, so that x and z are lengths in it.
struct Shot {
    picture: Picture,
    camera: Camera,
    subject: Subject,
}

impl Shot {
    fn new(studio: &mut Studio, system: System, look: Look) -> Self {
        Self::of(studio, &mut simulation(system), look)
    }

    fn of(studio: &mut Studio, simulation: &mut Simulation, look: Look) -> Self {
        let mut camera = Camera::new(3, &Look { angles: (0.0, 0.0), ..Look::default() });
        camera.perspective = false;
        camera.follow(&simulation.bounds(), 1.0);
        studio.renderer.forget();
        let mut subject = studio.capturer.capture(simulation, &look, &[], None).unwrap();
        let pixels =
            studio.renderer.draw_whole(&mut subject, &Look { outline: false, ..look }, &camera, Quality::best(SIZE));
        Self { picture: pixels.unwrap().into(), camera, subject }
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
    let studio = &mut Studio { renderer: Renderer::new(gpu).unwrap(), capturer: Capturer::new(gpu).unwrap() };
    shapes_have_their_areas(studio);
    the_nearer_surface_wins_and_a_slice_removes_it(studio);
    a_bond_through_a_face_does_not_streak(studio);
    neighbors_darken_a_particle(studio);
    colors_follow_the_speed(studio);
    a_picture_is_the_same_however_it_is_split(studio);
    an_edit_is_noticed(studio);
    what_is_hidden_takes_its_bonds_and_its_values_with_it(studio);
    colors_tell_structures_and_clusters(studio);
    a_wall_shows_only_its_inner_side(studio);
    a_body_has_struts_and_a_grain_shows_its_turn(studio);
    the_raster_shows_the_shapes_that_the_rays_meet(studio);
    assert_eq!(Shot::new(studio, system(&[]), Look::default()).red_area(), 0.0);
}

fn shapes_have_their_areas(studio: &mut Studio) {
    use std::f32::consts::PI;
    let sphere = Shot::new(studio, system(&[(RED, [5.0; 3])]), Look { scale: 3.0, ..Look::default() });
    assert!((sphere.red_area() / (9.0 * PI) - 1.0).abs() < 0.04, "{}", sphere.red_area());

    let mut rod = system(&[(ROD, [5.0; 3])]);
    rod.state.orientations[0] = DQuat::from_rotation_y(-45_f64.to_radians());
    let rod = Shot::new(studio, rod, Look::default());
    assert!((rod.red_area() / (3.0 * PI) - 1.0).abs() < 0.08, "{}", rod.red_area());
    assert!(is_red(rod.at(6.8, 6.8)) && !is_red(rod.at(6.8, 3.2)));
}

fn the_nearer_surface_wins_and_a_slice_removes_it(studio: &mut Studio) {
    // The spheres cut into each other, and the farther one comes out in front beyond x = 5.58.
    let pair = || system(&[(BLUE, [6.0, 5.1, 5.0]), (RED, [5.0, 5.0, 5.0])]);
    let shot = Shot::new(studio, pair(), Look { occlusion: 0.0, ..Look::default() });
    assert!(is_red(shot.at(5.4, 5.0)) && is_blue(shot.at(5.8, 5.0)));
    let picks = [5.4, 5.8, 8.0].map(|x| studio.renderer.pick(&shot.subject, shot.place(x, 5.0), 0).unwrap());
    assert_eq!(picks, [Some(1), Some(0), None]);

    let slice = Some(Slice { normal: Vec3::NEG_X, keep: 0.45 });
    let shot = Shot::new(studio, pair(), Look { slice, ..Look::default() });
    assert!(is_blue(shot.at(5.4, 5.0)) && shot.red_area() == 0.0);
}

fn a_bond_through_a_face_does_not_streak(studio: &mut Studio) {
    let mut bonded =
        system(&[(RED, [2.0, 5.0, 7.0]), (BLUE, [8.0, 5.0, 7.0]), (RED, [3.0, 5.0, 3.0]), (BLUE, [7.0, 5.0, 3.0])]);
    bonded.topology.bonds.push("b", [0, 1]);
    bonded.topology.bonds.push("b", [2, 3]);
    let shot = Shot::new(studio, bonded, Look::default());
    assert!(is_red(shot.at(4.4, 3.0)) && is_blue(shot.at(5.7, 3.0)));
    assert!(is_red(shot.at(0.3, 7.0)) && is_blue(shot.at(9.7, 7.0)));
    assert!(!is_red(shot.at(4.0, 7.0)) && !is_blue(shot.at(6.0, 7.0)));
}

fn neighbors_darken_a_particle(studio: &mut Studio) {
    let mut pit = vec![(RED, [5.0; 3])];
    // Devices cast different numbers of rays. In a shallower pit, a few that graze the rim decide.
    pit.extend([[3.6, 5.0], [6.4, 5.0], [5.0, 3.6], [5.0, 6.4]].map(|[x, z]| (BLUE, [x, 3.5, z])));
    let [lone, buried] =
        [&pit[..1], &pit].map(|particles| Shot::new(studio, system(particles), Look::default()).at(5.0, 5.0)[0]);
    assert!(buried > 80 && f32::from(buried) < 0.8 * f32::from(lone), "{buried} against {lone}");
}

fn colors_follow_the_speed(studio: &mut Studio) {
    let mut pair = system(&[(RED, [3.0, 5.0, 5.0]), (BLUE, [7.0, 5.0, 5.0])]);
    pair.state.velocities = vec![DVec3::X, DVec3::new(0.0, 3.0, 4.0)];
    let shot =
        Shot::new(studio, pair, Look { color_by: ColorBy::Speed, color_map: ColorMap::Balance, ..Look::default() });
    assert_eq!(studio.renderer.value_range(), Vec2::new(1.0, 5.0));
    assert!(is_blue(shot.at(3.0, 5.0)) && is_red(shot.at(7.0, 5.0)));
}

fn a_picture_is_the_same_however_it_is_split(Studio { renderer, capturer }: &mut Studio) {
    let grid = (0..343).map(|index| (index % 2, [index % 7, index / 7 % 7, index / 49].map(|at| 1.5 * f64::from(at))));
    let (mut simulation, look) = (simulation(system(&grid.collect::<Vec<_>>())), Look::default());
    let mut camera = Camera::new(3, &look);
    camera.follow(&simulation.bounds(), 1.5);
    let subject = &mut capturer.capture(&mut simulation, &look, &[], None).unwrap();
    // It has more tiles than a pass has parts, and its edges cut through some.
    let quality = Quality::best(UVec2::new(333, 222));
    renderer.forget();
    let first = Picture::from(renderer.draw_whole(subject, &look, &camera, quality).unwrap()).pixels;
    assert!(first.iter().filter(|&&pixel| is_red(pixel)).count() > 1000);
    // The backdrop is dark, but no pixel that was drawn is black.
    assert!(!first.contains(&[0; 3]));

    // A picture that is abandoned leaves no trace, and later ones take fewer submissions.
    let white = Look { white: true, ..look.clone() };
    renderer.forget();
    assert!(renderer.draw(subject, (&white, &camera, quality), |_| false).unwrap().is_none());
    assert!(renderer.pick(subject, Vec2::ZERO, 0).unwrap().is_none());
    renderer.draw_whole(subject, &white, &camera, quality).unwrap();
    assert!(Picture::from(renderer.draw_whole(subject, &look, &camera, quality).unwrap()).pixels == first);
}

fn an_edit_is_noticed(studio: &mut Studio) {
    let simulation = &mut simulation(system(&[(RED, [2.0, 5.0, 5.0]), (RED, [6.0, 5.0, 5.0])]));
    assert!(!is_red(Shot::of(studio, simulation, Look::default()).at(4.0, 5.0)));
    simulation.edit(|system| system.topology.bonds.push("b", [0, 1])).unwrap();
    assert!(is_red(Shot::of(studio, simulation, Look::default()).at(4.0, 5.0)));
    simulation.edit(|system| system.species[RED as usize].color = Some([0, 0, 255])).unwrap();
    assert!(is_blue(Shot::of(studio, simulation, Look::default()).at(4.0, 5.0)));
}

fn what_is_hidden_takes_its_bonds_and_its_values_with_it(studio: &mut Studio) {
    let mut three = system(&[(RED, [2.0, 5.0, 5.0]), (BLUE, [6.0, 5.0, 5.0]), (RED, [6.0, 5.0, 8.0])]);
    three.topology.bonds.push("b", [0, 1]);
    three.particles.attributes.insert("age".into(), vec![3.0, 100.0, 1.0]);
    let look =
        Look { color_by: ColorBy::Attribute, attribute: "age".into(), color_map: ColorMap::Balance, ..Look::default() };
    let shot = Shot::new(studio, three, Look { hidden: vec!["blue".into()], ..look });
    assert_eq!(studio.renderer.value_range(), Vec2::new(1.0, 3.0));
    assert!(is_red(shot.at(2.0, 5.0)) && is_blue(shot.at(6.0, 8.0)));
    assert!(
        [3.6, 6.0].into_iter().all(|x| studio.renderer.pick(&shot.subject, shot.place(x, 5.0), 0).unwrap().is_none()
            && shot.at(x, 5.0)[0] < 60)
    );
}

fn scene(fields: &str) -> System {
    Scene::parse(&format!("(version: 1, units: Lj, {fields})"), "test.ron").unwrap().system
}

fn colors_tell_structures_and_clusters(studio: &mut Studio) {
    let look = Look { color_by: ColorBy::Structure, ..Look::default() };
    let mut middle = |kind: &str| {
        let lattice = format!(r#"Lattice(kind: {kind}, constant: 2.5, repeat: (4, 4, 4), species: "A")"#);
        let crystal = scene(&format!(r#"species: {{ "A": (mass: 1, radius: 1) }}, particles: [{lattice}]"#));
        Shot::new(studio, crystal, look.clone()).at(5.0, 5.0)
    };
    let ([red, green, blue], bcc) = (middle("Fcc"), middle("Bcc"));
    assert!(green > red.max(blue) + 30 && is_blue(bcc), "{red} {green} {blue}, {bcc:?}");

    let pairs =
        [[2.0, 5.0, 2.0], [4.2, 5.0, 2.0], [2.0, 5.0, 7.0], [4.2, 5.0, 7.0], [8.0, 5.0, 4.5]].map(|at| (RED, at));
    let look = Look { color_by: ColorBy::Cluster, cluster_cutoff: Some(2.3), occlusion: 0.0, ..Look::default() };
    let shot = Shot::new(studio, system(&pairs), look);
    let [a, b, c, d, lone] =
        pairs.map(|(_, [x, _, z])| Vec3::from(shot.at(x as f32, z as f32).map(f32::from)).normalize());
    assert!(a.distance(b) < 0.05 && c.distance(d) < 0.05 && a.distance(c) > 0.15, "{a} {b} {c} {d}");
    assert!(lone.max_element() - lone.min_element() < 0.05, "{lone}");
}

fn a_wall_shows_only_its_inner_side(studio: &mut Studio) {
    let mut walled = system(&[(RED, [5.0; 3])]);
    walled.state.bounds.periodic[1] = false;
    let mut shot = |wall: Reflector, walls: bool| {
        let shot = Shot::new(
            studio,
            System { reflectors: vec![wall], ..walled.clone() },
            Look { walls, white: true, ..Look::default() },
        );
        assert!(is_red(shot.at(5.0, 5.0)));
        shot.at(2.0, 2.0)[0] < 250
    };
    let (behind, in_front) = (Reflector::ceiling(1, 7.0), Reflector::floor(1, 2.0));
    assert_eq!([shot(behind, true), shot(behind, false), shot(in_front, true)], [true, false, false]);
}

fn a_body_has_struts_and_a_grain_shows_its_turn(studio: &mut Studio) {
    let red = r##"box: (lengths: (10, 10, 10)), species: { "A": (mass: 1, color: "#ff0000", "##;
    let sites = r#"(species: "A", position: (3, 5, 5), molecule: 1), (species: "A", position: (7, 5, 5), molecule: 1)"#;
    let body = scene(&format!("{red} radius: 1) }}, particles: [List(particles: [{sites}])], rigid: All"));
    assert!(is_red(Shot::new(studio, body, Look::default()).at(4.6, 5.0)));

    let one = r#"particles: [List(particles: [(species: "A", position: (5, 5, 5))])]"#;
    let mut grain = scene(&format!(
        "{red} shape: (4, 4, 4)) }}, {one}, forces: [Granular(model: Hooke, kn: 1, gamma_n: 0, friction: 1)]"
    ));
    let upright = Shot::new(studio, grain.clone(), Look::default()).at(5.7, 5.7)[0];
    grain.state.orientations[0] = DQuat::from_rotation_y(90_f64.to_radians());
    let turned = Shot::new(studio, grain, Look::default()).at(5.7, 5.7)[0];
    assert!(upright.abs_diff(turned) > 30, "{upright} {turned}");
}

fn the_raster_shows_the_shapes_that_the_rays_meet(Studio { renderer, capturer }: &mut Studio) {
    let places =
        (0..27).map(|index| (index % 3, [index % 3, index / 3 % 3, index / 9].map(|at| 2.0 + 3.0 * f64::from(at))));
    let mut mixed = system(&places.collect::<Vec<_>>());
    (0..26).step_by(3).for_each(|index| mixed.topology.bonds.push("b", [index, index + 1]));
    let turns = mixed.state.orientations.iter_mut().zip(0..);
    turns.for_each(|(turn, index)| *turn = DQuat::from_scaled_axis(DVec3::new(0.4, 1.0, 0.3) * f64::from(index)));
    let (look, mut simulation) =
        (Look { outline: false, occlusion: 0.0, scale: 0.8, ..Look::default() }, simulation(mixed));
    let subject = &mut capturer.capture(&mut simulation, &look, &[], None).unwrap();
    let places: Vec<Vec2> =
        (0..900).map(|number| (UVec2::new(number % 30, number / 30).as_vec2() - 14.4) / 15.0).collect();
    // The raster is exact for spheres and ellipsoids seen from afar. Perspective and the depth of sticks it only approximates.
    for (perspective, tolerance) in [(false, 0.0), (true, 0.06)] {
        let look = Look { bonds: perspective, ..look.clone() };
        let mut camera = Camera::new(3, &look);
        camera.perspective = perspective;
        camera.follow(&simulation.bounds(), 1.0);
        let picks = |renderer: &mut Renderer, subject: &Subject| -> Vec<_> {
            places.iter().map(|&place| renderer.pick(subject, place, 0).unwrap()).collect()
        };
        renderer.draw_whole(subject, &look, &camera, Quality::best(SIZE)).unwrap();
        let cast = picks(renderer, subject);
        let pixels = Picture::from(renderer.rasterize(subject, &look, &camera, SIZE).unwrap()).pixels;
        let differing = cast.iter().zip(picks(renderer, subject)).filter(|(cast, drawn)| *cast != drawn).count();
        let shown = cast.iter().flatten().count();
        assert!(shown > 200 && differing as f32 <= tolerance * shown as f32, "{differing} of {shown}");
        assert!([is_red, is_blue].into_iter().all(|is| pixels.iter().filter(|&&pixel| is(pixel)).count() > 300));
    }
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
