//! Virtual sites: particles without mass, whose *parents* say where they are and bear their forces.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::check::require;
use super::{Stage, State, System};
use crate::error::{Error, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct VirtualSite {
    /// By index.
    pub site: u32,
    pub parents: Vec<u32>,
    /// Each parent's weight in the site's origin, and in the two vectors that its `offset` is made of. They add up to 1, 0
    /// and 0.
    pub weights: Vec<DVec3>,
    pub offset: SiteOffset,
}

/// From the origin of a virtual site to the site, given two vectors.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum SiteOffset {
    /// Their cross product times this, in 1/length. With zero, the site is a mean of its parents.
    Cross(f64),
    /// These coordinates in the frame whose x is along the first, and whose y is towards the second.
    Local(DVec3),
}

impl SiteOffset {
    pub fn at(self, first: DVec3, second: DVec3) -> DVec3 {
        match self {
            Self::Cross(factor) => factor * first.cross(second),
            Self::Local(place) => super::body::frame(first, second) * place,
        }
    }
}

impl VirtualSite {
    /// The origin from the first parent, and the two vectors.
    pub fn vectors(&self, state: &State) -> [DVec3; 3] {
        let first = state.positions[self.parents[0] as usize];
        self.parents.iter().zip(&self.weights).fold([DVec3::ZERO; 3], |sums, (&parent, weights)| {
            let apart = state.bounds.nearest(state.positions[parent as usize] - first);
            [0, 1, 2].map(|part| sums[part] + weights[part] * apart)
        })
    }
}

impl System {
    pub(crate) fn has_massless(&self) -> bool {
        self.particles.masses.contains(&0.0)
    }

    /// The least mass of a particle that has any.
    pub(crate) fn lightest_mass(&self) -> f64 {
        self.particles.masses.iter().copied().filter(|&mass| mass > 0.0).fold(f64::INFINITY, f64::min)
    }

    pub(super) fn check_virtual_sites(&self) -> Result<()> {
        let mut is_site = vec![false; if self.virtual_sites.is_empty() { 0 } else { self.len() }];
        let refuse = |site: u32, fault: &str| {
            let id = self.particles.ids[site as usize];
            Err(Error::input(format!("the virtual site {id} {fault}")).involving([id]))
        };
        for own in &self.virtual_sites {
            self.check_tuples("virtual site", &[&[own.site], &own.parents[..]].concat(), 1 + own.parents.len(), true)?;
            let sums: DVec3 = own.weights.iter().sum();
            if std::mem::replace(&mut is_site[own.site as usize], true) {
                return refuse(own.site, "is given twice");
            } else if self.particles.masses[own.site as usize] != 0.0 {
                return refuse(own.site, "has a mass");
            } else if !sums.abs_diff_eq(DVec3::X, 1e-6) {
                return refuse(own.site, "has weights that do not add up to 1, or for its axes to 0");
            }
        }
        let is_site = |atom: &u32| is_site.get(*atom as usize) == Some(&true);
        if let Some(own) = self.virtual_sites.iter().find(|own| own.parents.iter().any(is_site)) {
            return refuse(own.site, "has a parent that is a virtual site too");
        }
        let held = self.constraints.iter().flat_map(|held| held.atoms).find(is_site);
        held.map_or(Ok(()), |site| refuse(site, "cannot be constrained"))
    }

    pub(super) fn check_massless_in(&self, stage: &Stage) -> Result<()> {
        let pins = stage.changes_box_around_frozen() && stage.remap_frozen != Some(true);
        require!(
            !pins || self.virtual_sites.is_empty(),
            "with virtual sites, a box that changes needs `remap_frozen: true`"
        );
        Ok(())
    }
}

impl State {
    /// Puts the virtual sites where their parents say, in the image of the first.
    pub(crate) fn place(&mut self, sites: &[VirtualSite]) {
        let places = crate::cpu::collect(sites.len(), |number| {
            let (own, first) = (&sites[number], sites[number].parents[0] as usize);
            let [origin, x, y] = own.vectors(self);
            let (position, image) = self.bounds.wrap(self.positions[first] + (origin + own.offset.at(x, y)));
            (position, image.wrapping_add(self.images[first]))
        });
        for (own, place) in sites.iter().zip(places) {
            (self.positions[own.site as usize], self.images[own.site as usize]) = place;
        }
    }
}
