//! Rigid bodies, as plain data.
//!
//! A body has no state of its own. Its *sites* are ordinary particles, whose moves and velocities are held to those of a
//! rigid motion. So thermostats, barostats, files and checkpoints treat it as they treat constrained molecules.

use glam::{DMat3, DVec3};
use serde::{Deserialize, Serialize};

use super::check::require;
use super::{Stage, State, System};
use crate::error::{Error, Result};

/// Sites that are nearer to a line than this share of the body's size are on it. Nearer than that, the moment of inertia
/// about the line would be the rounding of a file's positions.
const STRAIGHT: f64 = 3e-3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Body {
    /// By index. The first three span the body's frame, or the first two if it is linear.
    pub sites: Vec<u32>,
    /// Where each site is in that frame: the first at zero, the second on x, and the third in the plane of x and y.
    pub shape: Vec<DVec3>,
}

/// The rotation that takes x along `first`, and y towards `second`.
pub(crate) fn frame(first: DVec3, second: DVec3) -> DMat3 {
    let x = first.normalize();
    let z = x.cross(second).try_normalize().unwrap_or_else(|| x.any_orthonormal_vector());
    DMat3::from_cols(x, z.cross(x), z)
}

impl Body {
    /// Every pair of sites is listed as an exclusion, and one thread of a GPU moves them all.
    pub const MOST_SITES: usize = 2000;

    /// The body of these `sites`, each at its place. `None` if they all coincide.
    pub fn new(mut sites: Vec<(u32, DVec3)>) -> Option<Self> {
        type Distance = fn(&[(u32, DVec3)], DVec3) -> f64;
        let mut bring = |rank: usize, distance: Distance| {
            let order = |a: &usize, b: &usize| distance(&sites, sites[*a].1).total_cmp(&distance(&sites, sites[*b].1));
            (rank..sites.len()).max_by(order).into_iter().for_each(|farthest| sites.swap(rank, farthest));
        };
        bring(0, |sites, at| at.distance(sites[0].1));
        bring(1, |sites, at| at.distance(sites[0].1));
        bring(2, |sites, at| (at - sites[0].1).cross(sites[1].1 - sites[0].1).length());
        let offset = |rank: usize| sites.get(rank).map_or(DVec3::ZERO, |site| site.1 - sites[0].1);
        let size = Some(offset(1).length()).filter(|&size| size > 1e-9 * sites[0].1.length())?;
        let into_frame = frame(offset(1), offset(2)).transpose();
        let across = f64::from((into_frame * offset(2)).y > STRAIGHT * size);
        let shape = (0..sites.len()).map(|rank| into_frame * offset(rank) * DVec3::new(1.0, across, across)).collect();
        Some(Self { sites: sites.iter().map(|site| site.0).collect(), shape })
    }

    pub fn is_linear(&self) -> bool {
        self.shape.get(2).is_none_or(|third| third.y == 0.0)
    }

    /// The degrees of freedom that its sites lose.
    pub fn held(&self, dimensions: usize) -> usize {
        dimensions * self.sites.len() - if dimensions == 2 { 3 } else { 6 - usize::from(self.is_linear()) }
    }

    /// From the first site to each.
    pub fn offsets(&self, state: &State) -> Vec<DVec3> {
        let first = self.sites[0] as usize;
        let offset = |&site: &u32| {
            let images = state.images[site as usize].wrapping_sub(state.images[first]);
            state.bounds.unwrap(state.positions[site as usize] - state.positions[first], images)
        };
        self.sites.iter().map(offset).collect()
    }

    /// The moves that give sites at these `offsets` the body's shape.
    pub fn mending(&self, offsets: &[DVec3]) -> impl Iterator<Item = DVec3> {
        let turn = frame(offsets[1], offsets.get(2).copied().unwrap_or_default());
        self.shape.iter().zip(offsets).map(move |(&place, offset)| turn * place - offset)
    }

    /// Whether it is further out of shape than any step leaves it.
    pub fn is_off(&self, state: &State) -> bool {
        self.mending(&self.offsets(state)).any(|error| error.length() > 1e-4 * self.shape[1].x)
    }
}

impl System {
    /// Whether constraints or bodies hold any particles.
    pub(crate) fn is_constrained(&self) -> bool {
        !(self.constraints.is_empty() && self.bodies.is_empty())
    }

    /// The number of the body that each particle is a site of. It is empty if there are no bodies.
    pub(crate) fn body_of_each(&self) -> Vec<Option<u32>> {
        let mut owners = vec![None; if self.bodies.is_empty() { 0 } else { self.len() }];
        for (number, body) in (0..).zip(&self.bodies) {
            body.sites.iter().for_each(|&site| owners[site as usize] = Some(number));
        }
        owners
    }

    pub(super) fn check_bodies(&self) -> Result<()> {
        let refuse = |atoms: &[u32], fault: &str| {
            let ids: Vec<u64> = atoms.iter().map(|&atom| self.particles.ids[atom as usize]).collect();
            let names: Vec<String> = ids.iter().map(u64::to_string).collect();
            Err(Error::input(fault.replace("{}", &names.join(" and "))).involving(ids))
        };
        for body in &self.bodies {
            self.check_tuples("body", &body.sites, 1, false)?;
            let is_point = |site: usize| self.particles.shapes.get(site).is_none_or(|&shape| shape == DVec3::ZERO);
            let is_fit = |&&site: &&u32| is_point(site as usize) && self.particles.masses[site as usize] > 0.0;
            if let Some(&site) = body.sites.iter().find(|site| !is_fit(site)) {
                return refuse(&[site], "particle {} is in a rigid body, whose sites must be points with a mass");
            }
        }
        require!(
            self.bodies.is_empty() || self.reflectors.is_empty(),
            "a `ReflectingWall` would tear rigid bodies; use a `Wall`"
        );
        let owners = self.body_of_each();
        let is_in_body = |atom: u32| owners.get(atom as usize).is_some_and(Option::is_some);
        match self.constraints.iter().find(|held| held.atoms.into_iter().any(is_in_body)) {
            Some(held) => refuse(&held.atoms, "the constraint on particles {} reaches out of a rigid body; use a bond"),
            None => Ok(()),
        }
    }

    /// Checks that `stage` freezes and heats only whole bodies.
    pub(super) fn check_bodies_in(&self, stage: &Stage) -> Result<()> {
        for (field, selection) in [("frozen", stage.frozen), ("thermostatted", stage.thermostatted)] {
            let holds = |site: &u32| selection.is_some_and(|own| own.holds(self.particles.selections[*site as usize]));
            let is_cut = |body: &&Body| body.sites.iter().any(holds) && !body.sites.iter().all(holds);
            if let Some(body) = self.bodies.iter().find(is_cut) {
                let id = self.particles.ids[body.sites[0] as usize];
                let message =
                    format!("`{field}` holds only a part of the rigid body of particle {id}; select all of it or none");
                return Err(Error::input(message).involving([id]));
            }
        }
        Ok(())
    }
}
