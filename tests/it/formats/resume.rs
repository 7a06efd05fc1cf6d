//! A trajectory that is cut back to a mark and continued has the bytes of an unbroken one.

use std::fs;

use jostle::formats::{Mark, TrajectoryWriter};
use jostle::system::Units;
use rand::{Rng, SeedableRng};

use super::{EVERYTHING, Folder, assert_refused, drifting, frame, random_system};

const NAMES: [&str; 7] = ["a.gsd", "a.dcd", "a.dump", "a.xyz", "a.xyz.gz", "a.pdb", "a.data"];

#[test]
fn broken_runs_leave_the_same_bytes() {
    // Enough frames for a GSD file to move its index twice.
    let systems = drifting(&random_system(EVERYTHING, Units::Real), 30);
    let (unbroken, broken, mut random) = (Folder::new(), Folder::new(), rand_chacha::ChaCha8Rng::seed_from_u64(1));
    for name in NAMES {
        let (path, mut mark, mut done) = (broken.path(name), Mark::default(), 0);
        while done < systems.len() {
            let mut writer = TrajectoryWriter::resume(&path, mark).unwrap();
            let kept = systems.len().min(done + random.random_range(0..4));
            (done..kept).for_each(|number| writer.write(&frame(&systems[number], number as u64)).unwrap());
            mark = serde_json::from_str(&serde_json::to_string(&writer.sync().unwrap()).unwrap()).unwrap();
            done = kept;
            // What follows the mark is other frames, cut off at any byte.
            let marked = fs::metadata(&path).unwrap().len();
            let lost = if name == "a.data" && done == systems.len() { 0 } else { random.random_range(0..14) };
            (0..lost).for_each(|number| writer.write(&frame(&systems[number], (kept + number) as u64)).unwrap());
            let file = fs::File::options().write(true).open(&path).unwrap();
            file.set_len(random.random_range(marked..=file.metadata().unwrap().len().max(marked))).unwrap();
        }
        TrajectoryWriter::resume(&path, mark).unwrap();
        assert!(fs::read(&path).unwrap() == fs::read(unbroken.write(name, &systems)).unwrap(), "{name}");
    }
}

#[test]
fn another_file_is_never_cut() {
    let (folder, ours) = (Folder::new(), random_system(1, Units::Real));
    for name in &NAMES[..6] {
        let mut writer = TrajectoryWriter::create(folder.path(name)).unwrap();
        writer.write(&frame(&ours, 0)).unwrap();
        let mark = writer.sync().unwrap();
        let path = folder.write(name, &drifting(&random_system(2, Units::Real), 9));
        let before = fs::read(&path).unwrap();
        assert_refused(TrajectoryWriter::resume(&path, mark), None, "this is not the trajectory");
        assert!(fs::read(&path).unwrap() == before, "{name}");
    }
}
