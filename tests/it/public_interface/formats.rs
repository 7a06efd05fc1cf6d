//! `jostle::formats`.

use std::path::PathBuf;

use jostle::formats::{
    self, AtomStyle, CoefficientKind, CoefficientRow, CoefficientSection, Frame, Frames, Mark, ReadOptions, Structure,
    TrajectoryWriter,
};
use jostle::system::{EamForce, SpeciesPairs, Spline, TabulatedPair};
use tempfile::{TempDir, tempdir};

use super::*;

fn file(folder: &TempDir, name: &str, text: &str) -> PathBuf {
    let path = folder.path().join(name);
    std::fs::write(&path, text).unwrap();
    path
}

#[test]
fn a_data_file_is_read_with_its_coefficients_and_written() -> jostle::Result<()> {
    let folder = tempdir().unwrap();
    let text = "one ion\n\n1 atoms\n1 atom types\n0 9 xlo xhi\n0 9 ylo yhi\n0 9 zlo zhi\n\n\
        Masses\n\n1 23\n\nPair Coeffs # lj/cut\n\n1 0.1 2.5\n\nAtoms\n\n7 1 1 2 3 4\n";
    let mut options = ReadOptions::default();
    (options.style, options.units) = (Some(AtomStyle::Charge), Some(Units::Real));
    let structure = formats::read(file(&folder, "ion.data", text), &options)?;
    assert!(matches!(structure, Structure { has_box: true, has_units: true, has_velocities: false, .. }));
    let Structure { system, path, unknown_masses, coefficients, warnings, .. } = &structure;
    assert!(path.ends_with("ion.data") && unknown_masses.is_empty() && coefficients.len() == 1 && warnings.is_empty());
    let CoefficientSection { kind, style, line: 13, rows, .. } = structure.section(CoefficientKind::Pair).unwrap()
    else {
        panic!()
    };
    let CoefficientRow { line: 15, types: [0, 0], style: None, values, .. } = &rows[0] else { panic!() };
    assert_eq!((*kind, style.as_deref(), &values[..]), (CoefficientKind::Pair, Some("lj/cut"), &[0.1, 2.5][..]));
    assert!(Frame::of(&structure).source.is_some());

    formats::write(folder.path().join("copy.data"), system)?;
    let copy = formats::read(folder.path().join("copy.data"), &ReadOptions::default())?.system.particles;
    assert_eq!((copy.ids, copy.charges), (vec![7], vec![1.0]));
    Ok(())
}

/// This holds if it compiles.
const _: ([AtomStyle; 7], [CoefficientKind; 5]) = {
    use {AtomStyle as Style, CoefficientKind as Kind};
    (
        [Style::Atomic, Style::Bond, Style::Angle, Style::Molecular, Style::Full, Style::Sphere, Style::Ellipsoid],
        [Kind::PairIj, Kind::Bond, Kind::Angle, Kind::Dihedral, Kind::Improper],
    )
};

#[test]
fn a_trajectory_is_written_cut_back_and_read() -> jostle::Result<()> {
    let (folder, scene) = (tempdir().unwrap(), Scene::parse(PAIR, "pair.ron")?);
    let seen = scene.start(&Device::Reference)?.observe(Request::EVERYTHING)?;
    let frame = |step: u64| {
        let mut frame = Frame::new(&scene.system);
        (frame.step, frame.time, frame.selection) = (step, 0.5 * step as f64, None);
        (frame.forces, frame.torques) = (&seen.forces, &seen.torques);
        (frame.atom_energy, frame.atom_virial) = (&seen.atom_energy, &seen.atom_virial);
        frame
    };
    let path = folder.path().join("pair.xyz");
    let mut writer = TrajectoryWriter::create(&path)?;
    writer.write(&frame(0))?;
    let mark: Mark = writer.sync()?;
    writer.write(&frame(1))?;
    drop(writer);
    TrajectoryWriter::resume(&path, mark)?.write(&frame(2))?;

    let mut options = ReadOptions::default();
    let frames: Vec<Structure> = Frames::open(&path, &options)?.collect::<jostle::Result<_>>()?;
    assert_eq!(frames.iter().map(|frame| (frame.step, frame.time)).collect::<Vec<_>>(), [(0, 0.0), (2, 1.0)]);
    options.frame = -1;
    assert_eq!(formats::read(&path, &options)?.system.state.positions, frame(2).system.state.positions);
    Ok(())
}

#[test]
fn tabulated_potentials_become_forces() -> jostle::Result<()> {
    let folder = tempdir().unwrap();
    let text = "SLOPE\nN 4\n\n1 0.5 5 2\n2 1.5 3 2\n3 2.5 1 2\n4 3.5 -1 2\n";
    let table: TabulatedPair = formats::read_table(file(&folder, "pair.table", text), "SLOPE", Some(3.0), false)?;
    let force: &Spline = &table.force;
    assert!(table.cutoff == 3.0 && near(table.energy.evaluate(1.0)[1], -force.evaluate(1.0)[0]));

    // No embedding energy and no charge, so no energy at all.
    let text = "nothing\n29 63.5 3.6 FCC\n7 1 7 0.5 2\n0 0 0 0 0 0 0\n0 0 0 0 0 0 0\n4 3 2 1 0 0 0\n";
    let eam: EamForce = formats::read_eam(file(&folder, "none.eam", text), &["Cu"], Units::Lj)?;
    assert!(eam.cutoff == 2.0 && near(eam.density[0].evaluate(1.0)[0], 2.0));
    assert_eq!(eam.embedding.len(), eam.scaled_pair.species());

    let mut scene = Scene::parse(PAIR, "pair.ron")?;
    let tables = Interaction::Table(SpeciesPairs::from_fn(1, |_, _| table.clone()));
    scene.system.forces = vec![Force::new("table", tables), Force::new("metal", Interaction::Eam(eam))];
    assert!(near(scene.start(&Device::Reference)?.observe(Request::TOTALS)?.potential, 4.0));
    Ok(())
}

#[test]
fn an_openmm_system_is_read() -> jostle::Result<()> {
    let folder = tempdir().unwrap();
    let system = r#"<System type="System" version="1">
        <PeriodicBoxVectors><A x="2" y="0" z="0"/><B x="0" y="2" z="0"/><C x="0" y="0" z="2"/></PeriodicBoxVectors>
        <Particles><Particle mass="40"/></Particles><Constraints/><Forces/></System>"#;
    let atom = "HETATM    1 AR    AR A   1       1.000   2.000   3.000  1.00  0.00          AR\nEND\n";
    let read = formats::read_openmm(file(&folder, "system.xml", system), file(&folder, "argon.pdb", atom), Units::Md)?;
    assert!(read.system.particles.masses == [40.0] && near(read.system.state.positions[0].z, 0.3));
    Ok(())
}
