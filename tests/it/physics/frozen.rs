//! Frozen particles in a box that changes.

use jostle::glam::{DMat3, IVec3};

use super::*;

on_both_devices!(
    they_stay_where_they_are_unless_remapped,
    an_object_across_a_face_keeps_its_shape_and_a_layer_goes_with_the_box,
    the_virial_is_the_work_of_straining_the_box_around_them,
);

const NPT: &str = "Npt(steps: 150, dt: 0.005, temperature: 1, tau: 0.5, pressure: 9, tau_p: 0.5, compressibility: 0.05";

fn they_stay_where_they_are_unless_remapped(device: &Device) {
    let sheared = "Langevin(steps: 150, dt: 0.005, temperature: 1, tau: 0.2, deform: (lz: -0.4, xy: 0.5)";
    for (stage, remap) in [(NPT, false), (NPT, true), (sheared, false), (sheared, true)] {
        let stage =
            format!("{stage}, frozen: Ids([54, 55]), remap_frozen: {remap})").replace(", remap_frozen: false", "");
        let mut scene = fluid(3, 0.7, &lennard_jones(1.5), &stage);
        scene.system.state.images[53] = IVec3::new(20, -20, 0);
        let mut simulation = start(&scene, device);
        simulation.advance(150).unwrap();
        let (before, after) = (&scene.system.state, &simulation.system().unwrap().state);
        assert!(after.bounds.lengths.z < 0.97 * before.bounds.lengths.z, "{stage}");
        let strain = if remap { after.bounds.edges() * before.bounds.edges().inverse() } else { DMat3::IDENTITY };
        for index in [53, 54] {
            let (found, expected) = (after.positions[index], strain * before.positions[index]);
            assert!(after.bounds.nearest(found - expected).length() < 1e-5, "{stage}: {found} for {expected}");
        }
    }
}

fn an_object_across_a_face_keeps_its_shape_and_a_layer_goes_with_the_box(device: &Device) {
    for (frozen, stretch) in [("Sphere(center: (0, 0, 0), radius: 1.4)", 1.0), ("Block(z: (-0.1, 0.1))", 0.9)] {
        let mut scene = fluid(
            3,
            0.7,
            &lennard_jones(1.5),
            &format!("Nve(steps: 20, dt: 0.005, frozen: {frozen}, deform: (lx: 1))"),
        );
        let (stage, bounds) = (&mut scene.stages[0], scene.system.state.bounds);
        stage.deform = Some([-bounds.lengths.x, 0.0, 0.0, 0.0, 0.0, 0.0]);
        let selection = stage.frozen.unwrap();
        let members: Vec<usize> =
            (0..108).filter(|&index| selection.holds(scene.system.particles.selections[index])).collect();
        let mut simulation = start(&scene, device);
        simulation.advance(20).unwrap();
        let (before, after) = (&scene.system.state, &simulation.system().unwrap().state);
        assert!(members.len() > 10);
        for pair in members.windows(2) {
            let [old, new] = [before, after].map(|state| state.positions[pair[0]] - state.positions[pair[1]]);
            let expected = bounds.nearest(old) * DVec3::new(stretch, 1.0, 1.0);
            assert!(after.bounds.nearest(new - expected).length() < 1e-5, "{frozen}: {new} for {expected}");
        }
    }
}

fn the_virial_is_the_work_of_straining_the_box_around_them(device: &Device) {
    let forces = format!("{}, Push(force: (3, 2, 1), selection: Ids([2]))", lennard_jones(1.6));
    let mut scene = fluid(2, 0.8, &forces, &format!("{NPT}, frozen: Ids(from: 1, to: 4))"));
    for (index, position) in scene.system.state.positions.iter_mut().enumerate() {
        *position += 0.3 + 0.1 * (DVec3::new(1.0, 2.0, 3.0) * index as f64).map(f64::sin);
    }
    let virial = totals(&mut start(&scene, device)).virial;
    let energy = |[row, column]: [usize; 2], size: f64| {
        let mut strain = DMat3::IDENTITY;
        strain.col_mut(column)[row] += size;
        let mut scene = scene.clone();
        let state = &mut scene.system.state;
        let edges = strain * state.bounds.edges();
        state.bounds.lengths = DVec3::new(edges.x_axis.x, edges.y_axis.y, edges.z_axis.z);
        state.bounds.tilt = DVec3::new(edges.y_axis.x, edges.z_axis.x, edges.z_axis.y);
        let moving = state.positions.iter_mut().enumerate().filter(|(index, _)| *index >= 4);
        moving.for_each(|(_, position)| *position = strain * *position);
        totals(&mut start(&scene, &Device::Reference)).potential
    };
    for (found, place) in virial.into_iter().zip([[0, 0], [1, 1], [2, 2], [0, 1], [0, 2], [1, 2]]) {
        let expected = (energy(place, -1e-6) - energy(place, 1e-6)) / 2e-6;
        assert!((found - expected).abs() < 1e-5 * virial[0].abs(), "{place:?}: {found} for {expected}");
    }
}
