//! The buffers and kernels through which a rank talks to its peers. Messages are packed and unpacked on the device.

use std::time::{Duration, Instant};

use glam::{DVec4, UVec2};
use rayon::prelude::*;

use super::bricks::Block;
use super::cargo::{Message, Record};
use super::division::{self, LEADER_BITS, Share};
use super::staging::Staging;
use super::units;
use crate::cpu;
use crate::engine::config::{PLAIN_WORKGROUP, Wanted};
use crate::engine::core::ForceCore;
use crate::engine::neighbors::group_by_owner;
use crate::engine::schedule::{PassBuilder, Phase, Schedule, Schedules};
use crate::error::Result;
use crate::gpu::shaders::engine::{Domain, Peer, buffers, contacts, domain};
use crate::gpu::{Bindings, Buffer, Context, Download, Downloaded, Part, Shared};
use crate::mpi::World;
use crate::system::{Failure, ShearSpring, System};

/// The slots that one thread of `order.wgsl` takes.
const SLOTS_EACH: u32 = 16;
/// The words of `traffic` before those of the peers.
const FIRST_PEER: usize = 3;

/// The entry points in `shaders/engine/domain`, in the order in which a rebuild and then a step run them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::engine) enum Kernel {
    FindEmigrants,
    PackEmigrants,
    UnpackImmigrants,
    FindBoundary,
    PackGhosts,
    UnpackGhosts,
    FollowSort,
    CountRoles,
    OrderThreads,
    CheckPartners,
    PackHalo(Message),
    UnpackHalo(Message),
}

/// What kernels have counted since [`Halo::clear_traffic`].
pub(in crate::engine) struct Traffic {
    pub outgrown: bool,
    pub boundary: u32,
    pub centres: u32,
    /// The particles for each peer.
    pub counts: Vec<u32>,
}

/// The two buffers of one direction.
struct Mailbox {
    words: Buffer<u32>,
    rows: Buffer<DVec4>,
    /// The particles for each peer, or from each.
    counts: Vec<u32>,
}

impl Mailbox {
    fn total(&self) -> u32 {
        self.counts.iter().sum()
    }

    /// Gives whether it has new buffers.
    fn make_room(&mut self, context: &Context, record: Record) -> Result<bool> {
        let [words, rows] = [record.words, record.rows].map(|each| each as usize * self.total() as usize);
        Ok(grow(&mut self.words, context, words)? | grow(&mut self.rows, context, rows)?)
    }
}

/// Messages of different sizes take turns in a buffer, so it never shrinks.
fn grow<T: Shared>(buffer: &mut Buffer<T>, context: &Context, count: usize) -> Result<bool> {
    Ok(buffer.capacity(context) < count.max(1) && buffer.reserve(context, count + count / 16 + 1)?)
}

pub(in crate::engine) struct Halo {
    pub share: Share,
    has_variables: bool,
    pub has_partners: bool,
    pub domain: Domain,
    domain_buffer: Buffer<Domain>,
    peers: Buffer<Peer>,
    members: Buffer<u32>,
    traffic: Buffer<u32>,
    role_counts: Buffer<UVec2>,
    sent_slots: Buffer<u32>,
    received_slots: Buffer<UVec2>,
    sent: Mailbox,
    received: Mailbox,
    schedules: Schedules<Kernel>,
    /// For the words and for the rows.
    staging: [Staging; 2],
}

impl Halo {
    /// For a `core` that holds `system`, which has the members of `share`.
    pub fn new(core: &ForceCore, system: &System, share: Share) -> Result<Self> {
        let mailbox = |words, rows| Mailbox {
            words: Buffer::new(words),
            rows: Buffer::new(rows),
            counts: vec![0; share.peers.len()],
        };
        let (context, interior) = (&core.context, share.interior.unwrap_or(Block::WHOLE));
        let (starts, partners) = partners_by_tag(system, &share.leaders);
        let mut halo = Self {
            has_variables: system.has_variables(),
            has_partners: !partners.is_empty(),
            domain: Domain {
                brick_start: share.brick.start,
                brick_last: share.brick.last,
                interior_start: interior.start,
                interior_last: interior.last,
                spread: share.spread.unwrap_or_default(),
                peers: share.peers.len() as u32,
                ..Domain::default()
            },
            domain_buffer: Buffer::new(buffers::DOMAIN),
            peers: Buffer::new(buffers::PEERS),
            members: Buffer::new(buffers::MEMBERS),
            traffic: Buffer::new(buffers::TRAFFIC),
            role_counts: Buffer::new(buffers::ROLE_COUNTS),
            sent_slots: Buffer::new(buffers::SENT_SLOTS),
            received_slots: Buffer::new(buffers::RECEIVED_SLOTS),
            sent: mailbox(buffers::SENT_WORDS, buffers::SENT_ROWS),
            received: mailbox(buffers::RECEIVED_WORDS, buffers::RECEIVED_ROWS),
            schedules: Schedules::new(),
            staging: Default::default(),
            share,
        };
        let Share { peers, leaders, .. } = &halo.share;
        let peer = |own: &division::Peer| Peer {
            brick_start: own.brick.start,
            brick_last: own.brick.last,
            halo_start: own.halo.start,
            halo_last: own.halo.last,
        };
        halo.peers.upload(context, &Vec::from_iter(peers.iter().map(peer)))?;
        let starts = if halo.has_partners { &starts[..] } else { &[] };
        halo.members.upload(context, &[&core.properties.labels, &leaders[..], starts, &partners].concat())?;
        halo.traffic.reserve(context, FIRST_PEER + peers.len())?;
        halo.role_counts.reserve(context, core.config.capacity.div_ceil(PLAIN_WORKGROUP * SLOTS_EACH) as usize)?;
        halo.domain_buffer.upload(context, &[halo.domain])?;
        halo.make_room(core, Message::Ghosts)?;
        Ok(halo)
    }

    fn make_room(&mut self, core: &ForceCore, message: Message) -> Result<()> {
        let (context, record) = (&core.context, self.share.cargo.record(message, &core.config));
        let mut is_new = self.sent.make_room(context, record)? | self.received.make_room(context, record)?;
        if message == Message::Ghosts {
            is_new |= grow(&mut self.sent_slots, context, self.sent.total() as usize)?
                | grow(&mut self.received_slots, context, self.received.total() as usize)?;
            self.make_room(core, Message::Updates)?;
        }
        if is_new {
            self.schedules.clear();
        }
        Ok(())
    }

    pub fn bindings(&self) -> Bindings {
        let mut bindings = Bindings::default();
        bindings.add(&self.domain_buffer).add(&self.peers).add(&self.members).add(&self.traffic);
        bindings.add(&self.role_counts).add(&self.sent_slots).add(&self.received_slots);
        bindings.add(&self.sent.words).add(&self.sent.rows).add(&self.received.words).add(&self.received.rows);
        bindings
    }

    /// The bytes of the host's copies of the messages.
    pub fn staged_bytes(&self) -> usize {
        self.staging.iter().map(Staging::bytes).sum()
    }

    /// The pass of `kernel` for so many particles. `builder` must have the buffers of the methods too.
    pub fn pass<'a>(
        &mut self,
        core: &ForceCore,
        builder: impl FnOnce() -> PassBuilder<'a>,
        kernel: Kernel,
        particles: u32,
    ) -> Result<Schedule> {
        let (shader, entry, message) = match kernel {
            Kernel::FindEmigrants => (&domain::MIGRATE, "find_emigrants", Message::Migrants),
            Kernel::PackEmigrants => (&domain::MIGRATE, "pack_emigrants", Message::Migrants),
            Kernel::UnpackImmigrants => (&domain::MIGRATE, "unpack_immigrants", Message::Migrants),
            Kernel::FindBoundary => (&domain::GHOSTS, "find_boundary", Message::Ghosts),
            Kernel::PackGhosts => (&domain::GHOSTS, "pack_ghosts", Message::Ghosts),
            Kernel::UnpackGhosts => (&domain::GHOSTS, "unpack_ghosts", Message::Ghosts),
            Kernel::FollowSort => (&domain::GHOSTS, "follow_sort", Message::Ghosts),
            Kernel::CheckPartners => (&domain::GHOSTS, "check_partners", Message::Ghosts),
            Kernel::CountRoles => (&domain::ORDER, "count_roles", Message::Updates),
            Kernel::OrderThreads => (&domain::ORDER, "order_threads", Message::Updates),
            Kernel::PackHalo(message) => (&domain::PACK, "pack_halo", message),
            Kernel::UnpackHalo(message) => (&domain::UNPACK, "unpack_halo", message),
        };
        let (Share { cargo, interior, spread, .. }, own) = (&self.share, self.bindings());
        let make = || {
            let Record { words, rows } = cargo.record(message, &core.config);
            let mut source = (core.config.prelude(Wanted::Forces, PLAIN_WORKGROUP))
                .flag("HAS_UNITS", spread.is_some())
                .flag("HAS_INTERIOR", interior.is_some())
                .flag("HAS_VARIABLES", self.has_variables)
                .flag("SENDS_IMAGES", cargo.images || message == Message::Migrants)
                .flag("SENDS_MOVES", message == Message::Moves)
                .constant("RECORD_WORDS", words)
                .constant("RECORD_ROWS", rows)
                .constant("SLOTS_EACH", SLOTS_EACH)
                .import(shader);
            if cargo.contacts && matches!(message, Message::Migrants | Message::Ghosts) {
                source = (source.constant("MOST_CONTACTS", Failure::MOST_CONTACTS))
                    .constant("FIRST_WALL", ShearSpring::FIRST_WALL)
                    .import(&contacts::MIGRATION);
            }
            let mut schedule = Schedule::default();
            schedule.add(Phase::Exchange, builder().pass_in_parts("halos", &source, entry, &[(1, own)])?);
            Ok(schedule)
        };
        let each = if matches!(kernel, Kernel::CountRoles | Kernel::OrderThreads) { SLOTS_EACH } else { 1 };
        let workgroups = particles.div_ceil(PLAIN_WORKGROUP * each).max(1);
        Ok(self.schedules.get(core.version, kernel, make)?.resized(&core.context, Phase::Exchange, &[workgroups]))
    }

    pub fn send_domain(&self, context: &Context) {
        self.domain_buffer.write(context, 0, &[self.domain]);
    }

    /// Starts the counts afresh. A rank that has outgrown the division stays so.
    pub fn clear_traffic(&self, context: &Context) {
        self.traffic.write(context, 1, &vec![0; FIRST_PEER - 1 + self.share.peers.len()]);
    }

    pub fn ask_traffic(
        &self,
        context: &Context,
        download: &mut Download,
    ) -> impl Fn(Downloaded<'_>) -> Traffic + use<> {
        let part = download.ask(context, &self.traffic, 0..FIRST_PEER + self.share.peers.len());
        move |downloaded| {
            let words = downloaded.get(part);
            let counts = words.iter().skip(FIRST_PEER).collect();
            Traffic { outgrown: words.at(0) != 0, boundary: words.at(1), centres: words.at(2), counts }
        }
    }

    /// Tells each peer how many particles it is about to get, and gives how many go and come in all.
    pub fn announce(&mut self, world: &World, counts: Vec<u32>) -> [u32; 2] {
        let ranks = || self.share.peers.iter().map(|peer| peer.rank);
        self.sent.counts = counts;
        world.exchange(
            ranks().zip(self.sent.counts.iter().map(bytemuck::bytes_of)),
            ranks().zip(self.received.counts.iter_mut().map(bytemuck::bytes_of_mut)),
        );
        [self.sent.total(), self.received.total()]
    }

    /// Readies the buffers for the `message` that was announced, and tells the kernels where each peer's part starts.
    pub fn prepare(&mut self, core: &ForceCore, message: Message) -> Result<()> {
        let starts = self.sent.counts.iter().scan(0, |end, count| Some(std::mem::replace(end, *end + count)));
        self.traffic.write(&core.context, FIRST_PEER, &Vec::from_iter(starts));
        self.make_room(core, message)
    }

    /// Asks for a `message` that is about to be packed.
    pub fn ask(&self, core: &ForceCore, download: &mut Download, message: Message) -> Packed {
        let (context, record) = (&core.context, self.share.cargo.record(message, &core.config));
        let all = |each: u32| 0..each as usize * self.sent.total() as usize;
        Packed(
            message,
            download.ask(context, &self.sent.words, all(record.words)),
            download.ask(context, &self.sent.rows, all(record.rows)),
        )
    }

    /// Exchanges that with the peers, and records its way to the device. Gives the time that MPI took.
    pub fn trade(
        &mut self,
        world: &World,
        core: &ForceCore,
        (downloaded, Packed(message, words, rows)): (Downloaded<'_>, Packed),
        encoder: &mut wgpu::CommandEncoder,
    ) -> Duration {
        let (Self { share, sent, received, staging, .. }, mut took) = (self, Duration::ZERO);
        let (context, record) = (&core.context, share.cargo.record(message, &core.config));
        let parts = [
            (downloaded.get(words).bytes, received.words.raw(), 4 * record.words as usize),
            (downloaded.get(rows).bytes, received.rows.raw(), DVec4::stride(context.double) * record.rows as usize),
        ];
        for ((packed, target, size), staging) in parts.into_iter().zip(staging) {
            let target = (target, size * received.total() as usize);
            staging.pass_on(context, packed, target, encoder, |outgoing, incoming| {
                let (mut outgoing, incoming) = (bytemuck::cast_slice(outgoing), bytemuck::cast_slice_mut(incoming));
                let outgoing = sent.counts.iter().map_while(|&count| outgoing.split_off(..size * count as usize));
                let incoming = cpu::split(incoming, received.counts.iter().map(|&count| size * count as usize));
                let (ranks, start) = (share.peers.iter().map(|peer| peer.rank), Instant::now());
                world.exchange(ranks.clone().zip(outgoing), ranks.zip(incoming));
                took += start.elapsed();
            });
        }
        took
    }
}

/// Where a download holds a message.
#[derive(Clone, Copy)]
pub(in crate::engine) struct Packed(Message, Part<u32>, Part<DVec4>);

/// Where each member's partners in other units start, and those partners.
fn partners_by_tag(system: &System, leaders: &[u32]) -> (Vec<u32>, Vec<u32>) {
    let unit = |tag: u32| leaders[tag as usize] & LEADER_BITS;
    let between_units = units::partners(system).filter(|&[a, b]| unit(a) != unit(b));
    let mut pairs: Vec<(u32, u32)> = between_units.flat_map(|[a, b]| [(a, b), (b, a)]).collect();
    pairs.par_sort_unstable();
    pairs.dedup();
    group_by_owner(system.len(), &pairs)
}
