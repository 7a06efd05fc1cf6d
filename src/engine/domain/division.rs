//! Works out what each rank gets of a system. It needs no GPU, and follows from the state alone.
//!
//! A division lasts until a rank runs out of slots, is sent a particle that is no member of it, or lacks a bonded partner.

use glam::{BVec3, DVec3, UVec3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bricks::{self, Block, in_units};
use super::cargo::Cargo;
use super::units::{self, Units};
use crate::engine::config::Rank;
use crate::engine::layout::{GroupLayout, Layout, MOST_GROUPS, WIDTH_LATITUDE};
use crate::engine::neighbors::Groups;
use crate::engine::reduced_box::Fixed;
use crate::error::{Error, Result};
use crate::system::{Force, Interaction, System};

/// Marks beside a member's leader, as `domain/common.wgsl` has them.
const EVERYWHERE: u32 = 1 << 31;
const INCOMPLETE: u32 = 1 << 30;
pub(super) const LEADER_BITS: u32 = INCOMPLETE - 1;

/// How much a rank's particles, the size of a unit and the span of a bonded term may each grow.
const GROWTH: f64 = 1.25;
const SPARE_SLOTS: usize = 256;
/// Members reach past the halo by this share of a brick, and by at least one more halo.
const MARGIN: f64 = 0.1;

/// All that a rank needs besides its members' system. A checkpoint holds it.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::engine) struct Share {
    pub rank: Rank,
    pub layout: Layout,
    /// The slots.
    pub capacity: u32,
    pub cargo: Cargo,
    pub brick: Block,
    /// The part of it that has no ghost in reach.
    pub interior: Option<Block>,
    /// How far a particle may be from its leader, unless each is its own.
    pub spread: Option<UVec3>,
    pub peers: Vec<Peer>,
    /// Each member's tag in the whole system, ascending. All that follows is in tags of its own.
    pub members: Vec<u32>,
    pub leaders: Vec<u32>,
    pub groups: Vec<[u32; 4]>,
    /// Those that it starts with.
    pub owned: Vec<u32>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::engine) struct Peer {
    pub rank: usize,
    pub brick: Block,
    /// The brick with its halo.
    pub halo: Block,
}

impl Share {
    /// The members of `whole`, as a system of their own.
    pub fn system(members: &[u32], whole: &System) -> System {
        let mut system = whole.clone();
        if members.len() < whole.len() {
            system.rearrange(members);
        }
        system
    }

    /// Whether it can be a share of so many `particles` among so many `ranks`. A checkpoint's may not be.
    pub fn is_sound(&self, particles: usize, ranks: usize) -> bool {
        let is_member = |&tag: &u32| (tag as usize) < self.members.len();
        self.members.is_sorted_by(|a, b| a < b)
            && self.members.last().is_some_and(|&last| (last as usize) < particles)
            && self.leaders.len() == self.members.len()
            && self.leaders.iter().all(|leader| is_member(&(leader & LEADER_BITS)))
            && self.groups.as_flattened().iter().all(|tag| *tag == u32::MAX || is_member(tag))
            && self.owned.len() <= self.capacity as usize
            && self.owned.iter().all(is_member)
            && self.peers.iter().all(|peer| peer.rank < ranks)
    }
}

pub(in crate::engine) struct Division<'a> {
    system: &'a System,
    layout: Layout,
    groups: Vec<[u32; 4]>,
    /// By particle: its leader with the mark [`EVERYWHERE`], and where that is.
    leaders: Vec<u32>,
    places: Vec<UVec3>,
    bricks: Vec<Block>,
    spread: Option<UVec3>,
    halo: UVec3,
    margin: UVec3,
    /// The edges across which a brick has neighbors.
    is_cut: BVec3,
    rank: Rank,
    cargo: Cargo,
}

impl<'a> Division<'a> {
    /// One rank alone is made its own neighbor on all sides. Only a run's first division is `strict` about a small box:
    /// narrow bricks are slow, but not wrong.
    pub fn new(system: &'a System, layout: Layout, ranks: usize, strict: bool) -> Result<Self> {
        if system.is_empty() {
            return Err(Error::input("there are no particles to divide among the ranks"));
        }
        let groups = layout.groups.map_or_else(Vec::new, |_| Groups::new(system).members);
        let Units { mut leaders, spread } = Units::new(system, &groups);
        let has_units = (0..).zip(&leaders).any(|(atom, &leader)| atom != leader);
        let (state, reduced) = (&system.state, layout.reduction.around(&system.state.bounds));
        let fix = layout.reduction.fixer(&state.bounds);
        let place = |&leader: &u32| fix(state.positions[leader as usize], state.images[leader as usize]).0;
        let places: Vec<UVec3> = leaders.par_iter().map(place).map(|Fixed { high, .. }| high.into()).collect();

        // These read what a first pass has found for each neighbor, which takes that neighbor's own neighbors.
        let is_deep = |force: &Force| matches!(force.interaction, Interaction::Eam(_) | Interaction::ThreeBody(_));
        let (layers, cargo) = (if system.forces.iter().any(is_deep) { 2.0 } else { 1.0 }, Cargo::of(system));
        let rank = Rank { number: 0, ghost_lists: layers > 1.0 || cargo.contacts, own_halos: ranks == 1 };
        // Anchors that lead may part by most of the skin.
        let spread = if has_units { GROWTH * spread + 0.9 * layout.skin } else { 0.0 };
        let reach = (layers * (layout.cutoff + layout.skin)).max(GROWTH * units::span(system, &leaders) + layout.skin);
        let halo = 1.001 * reach + 2.0 * (spread + layout.groups.map_or(0.0, |groups| groups.most_radius));
        let least_widths = reduced.widths() * if layout.box_changes { 1.0 - WIDTH_LATITUDE } else { 1.0 };
        let fractions = |length: f64| (length / least_widths + 1e-8).min(DVec3::splat(0.49999));

        let occupied = bricks::occupied(&places);
        let grid = choose_grid(system, ranks, occupied * reduced.widths(), strict)?;
        let is_cut = if rank.own_halos { state.bounds.periodic.into() } else { grid.cmpgt(UVec3::ONE) };
        // `build.wgsl` tells from one candidate whether a whole row of cells lies across a face.
        let is_narrow = (least_widths.cmplt(DVec3::splat(5.0 * (layout.cutoff + layout.skin))) & is_cut).any();
        if rank.own_halos && (rank.ghost_lists || is_narrow) {
            return Err(Error::input(
                "a rank cannot be its own neighbor under `Eam`, a three-body force or `Granular`, or in a box that is \
                 narrower than five cutoffs and skins",
            ));
        }
        if system.has_variables() {
            let mut is_read = vec![false; system.len()];
            let read = system.variables.sets.values().flat_map(|set| &set.atoms);
            read.for_each(|&atom| is_read[leaders[atom as usize] as usize] = true);
            leaders.iter_mut().filter(|leader| is_read[**leader as usize]).for_each(|leader| *leader |= EVERYWHERE);
        }
        Ok(Self {
            bricks: bricks::cut(&mut places.clone(), grid),
            spread: has_units.then(|| in_units(fractions(spread))),
            halo: in_units(halo / least_widths + 1e-8),
            margin: in_units(fractions(halo).max(MARGIN * occupied / grid.as_dvec3())),
            system,
            layout,
            groups,
            leaders,
            places,
            is_cut,
            rank,
            cargo,
        })
    }

    fn peers(&self, rank: usize) -> Vec<Peer> {
        let peer = |(rank, &brick): (usize, &Block)| Peer { rank, brick, halo: brick.widened(self.halo) };
        let is_near = |peer: &Peer| self.system.has_variables() || peer.halo.overlaps(self.bricks[rank]);
        let is_peer = |peer: &Peer| self.rank.own_halos || (peer.rank != rank && is_near(peer));
        self.bricks.iter().enumerate().map(peer).filter(is_peer).collect()
    }

    pub fn share(&self, rank: usize) -> Result<Share> {
        let (brick, all) = (self.bricks[rank], || (0..self.system.len()).into_par_iter());
        let interior = brick.narrowed(UVec3::select(self.is_cut, self.halo, UVec3::ZERO));
        let is_in = |block: Block, atom: usize| block.contains(self.places[atom]) || self.leaders[atom] >= EVERYWHERE;
        let (with_halo, with_margin) = (brick.widened(self.halo), brick.widened(self.halo.saturating_add(self.margin)));
        let complete: Vec<bool> = all().map(|atom| is_in(with_margin, atom)).collect();
        let mut known = units::with_partners(self.system, &complete);
        // No array of a rank may be empty.
        known[0] |= !known.contains(&true);
        let members: Vec<u32> = all().filter(|&atom| known[atom]).map(|atom| atom as u32).collect();
        let mut tags = vec![u32::MAX; self.system.len()];
        members.iter().zip(0..).for_each(|(&atom, tag)| tags[atom as usize] = tag);

        let leader = |&atom: &u32| match self.leaders[atom as usize] {
            leader if complete[atom as usize] => tags[(leader & LEADER_BITS) as usize] | leader & EVERYWHERE,
            _ => tags[atom as usize] | INCOMPLETE,
        };
        let is_owned = |&tag: &u32| brick.contains(self.places[members[tag as usize] as usize]);
        let owned: Vec<u32> = (0..members.len() as u32).into_par_iter().filter(is_owned).collect();
        let is_doubled = |atom: usize| !interior.is_some_and(|interior| interior.contains(self.places[atom]));
        let present = all().filter(|&atom| is_in(with_halo, atom)).count()
            + if self.rank.own_halos {
                all().filter(|&atom| is_doubled(atom) || self.leaders[atom] >= EVERYWHERE).count()
            } else {
                0
            };
        let room = |count: usize, most: usize| ((GROWTH * count as f64) as usize + SPARE_SLOTS).min(most) as u32;

        let whole_groups = self.groups.iter().filter(|group| complete[group[0] as usize]);
        let present_groups = whole_groups.clone().filter(|group| is_in(with_halo, group[0] as usize)).count();
        let renumbered = whole_groups.map(|group| group.map(|atom| tags.get(atom as usize).copied().unwrap_or(atom)));
        let rest = members.iter().filter(|&&atom| !complete[atom as usize] && !self.groups.is_empty());
        let alone = rest.map(|&atom| [tags[atom as usize], u32::MAX, u32::MAX, u32::MAX]);
        let groups: Vec<[u32; 4]> = renumbered.chain(alone).collect();
        if groups.len() >= MOST_GROUPS {
            return Err(Error::input(format!(
                "rank {rank} would know of {} molecules, too many; use more ranks",
                groups.len()
            )));
        }
        let count = room(present_groups, groups.len());
        Ok(Share {
            rank: Rank { number: rank as u32, ..self.rank },
            layout: Layout {
                groups: self.layout.groups.map(|layout| GroupLayout { count, ..layout }),
                ..self.layout.for_rank(with_halo.extent(), members.len())
            },
            // A rebuild holds a particle that leaves and stays as a ghost twice.
            capacity: room(present, 2 * members.len()),
            cargo: self.cargo,
            brick,
            interior,
            spread: self.spread,
            peers: self.peers(rank),
            leaders: members.par_iter().map(leader).collect(),
            members,
            groups,
            owned,
        })
    }
}

/// The bricks along each edge, for particles that fill these `widths`.
fn choose_grid(system: &System, ranks: usize, widths: DVec3, strict: bool) -> Result<UVec3> {
    let (bounds, cutoff) = (system.state.bounds, system.cutoff());
    let room = DVec3::select(bounds.periodic.into(), bounds.widths(), bounds.widths().max(widths));
    let in_plane = |most: UVec3| if system.dimensions == 2 { most.with_z(1) } else { most };
    let most = in_plane((room / cutoff).as_uvec3().max(UVec3::ONE));
    let grid = |most| bricks::grid(ranks as u32, widths, most);
    grid(most).or_else(|| grid(in_plane(UVec3::MAX)).filter(|_| !strict)).ok_or_else(|| {
        let fewer = (1..ranks).rfind(|&fewer| bricks::grid(fewer as u32, widths, most).is_some()).unwrap_or(1);
        Error::input(format!(
            "the box is too small for {ranks} ranks: each brick must be as wide as the cutoff of {cutoff}, and only \
             {} × {} × {} such fit; use {fewer}",
            most.x, most.y, most.z
        ))
    })
}
