//! A rebuild on all ranks at once: particles migrate, new ghosts are chosen, and then each rank sorts and builds its lists.

use super::part::{Halt, Part};
use crate::engine::clock::Due;
use crate::engine::core::Census;
use crate::engine::domain::{Kernel, Message, Traffic};
use crate::engine::schedule::Phase;
use crate::error::Result;
use crate::gpu::shaders::engine::Clock;

/// Afterwards the lists are valid, or still stale because some were too short. After a halt the state is whole, but has none.
pub(super) fn rebuild(part: &mut Part) -> Result<Option<Halt>> {
    let core = &mut part.engine.core;
    if let Some(clock) = part.resumed {
        // At the age of 0 the anchors stay, and give the lists that the run had.
        core.clock.now = Clock { lengths: clock.anchor_lengths, tilt: clock.anchor_tilt, age: 0, ..clock };
    }
    core.clock.arm(&core.context, 0, Due::NEVER);
    let Some(census) = exchange_particles(part)? else { return Ok(Some(Halt::Outgrown)) };
    part.stopwatch.lap("migration and ghosts");
    let halt = build_lists(part, census)?;
    part.stopwatch.lap("sort and neighbor lists");
    let clock = &mut part.engine.core.clock;
    if let Some(resumed) = part.resumed.take_if(|_| !clock.stale) {
        clock.now = resumed;
    }
    Ok(halt)
}

/// What a rank holds once particles have come and gone.
struct Holdings {
    owned: u32,
    ghosts: u32,
    census: Census,
}

/// Gives `None` if any rank has outgrown the division.
fn exchange_particles(part: &mut Part) -> Result<Option<Holdings>> {
    let core = &mut part.engine.core;
    let (context, count, owned) = (core.context.clone(), core.store.count, core.store.owned);
    core.send_settings()?;
    part.halo.clear_traffic(&context);
    let traffic = count_traffic(part, context.encoder(), Kernel::FindEmigrants, count)?;
    let Some((encoder, [left, came])) = trade(part, Message::Migrants, traffic, count, 0)? else { return Ok(None) };

    let unsorted = count.max(owned + came);
    part.engine.core.census.unsorted = unsorted;
    part.engine.core.send_settings()?;
    part.halo.clear_traffic(&context);
    let traffic = count_traffic(part, encoder, Kernel::FindBoundary, unsorted)?;
    let Some((encoder, [sent, ghosts])) = trade(part, Message::Ghosts, traffic, unsorted, came)? else {
        return Ok(None);
    };
    (part.halo.domain.sent, part.halo.domain.received) = (sent, ghosts);

    let Traffic { outgrown, boundary, centres, .. } = fetch_traffic(part, encoder)?;
    let lacks_groups = part.engine.core.config.layout.groups.is_some_and(|groups| centres > groups.count);
    let (unsorted, owned) = (count.max(owned + came + ghosts), owned + came - left);
    let holdings = Holdings { owned, ghosts, census: Census { unsorted, interior: owned - boundary, groups: centres } };
    Ok((part.world.any([outgrown || lacks_groups]) == [false]).then_some(holdings))
}

fn count_traffic(part: &mut Part, mut encoder: wgpu::CommandEncoder, kernel: Kernel, slots: u32) -> Result<Traffic> {
    part.record(&mut encoder, kernel, slots, 0)?;
    fetch_traffic(part, encoder)
}

fn fetch_traffic(part: &mut Part, encoder: wgpu::CommandEncoder) -> Result<Traffic> {
    let context = &part.engine.core.context;
    let read = part.halo.ask_traffic(context, &mut part.download);
    part.download.fetch(context, encoder, read)
}

/// Packs the `traffic` among so many `slots` and exchanges it, after so many have `arrived`. Gives an encoder that unpacks
/// what came, with the numbers that went and came, or `None` if any rank has outgrown the division.
fn trade(
    part: &mut Part,
    message: Message,
    traffic: Traffic,
    slots: u32,
    arrived: u32,
) -> Result<Option<(wgpu::CommandEncoder, [u32; 2])>> {
    let ([sent, arriving], core) = (part.halo.announce(&part.world, traffic.counts), &part.engine.core);
    if part.world.any([traffic.outgrown || core.store.owned + arrived + arriving > core.config.capacity]) == [true] {
        return Ok(None);
    }
    let (context, mut encoder) = (core.context.clone(), core.context.encoder());
    let [pack, unpack] = match message {
        Message::Migrants => [Kernel::PackEmigrants, Kernel::UnpackImmigrants],
        _ => [Kernel::PackGhosts, Kernel::UnpackGhosts],
    };
    part.halo.prepare(core, message)?;
    part.record(&mut encoder, pack, if sent > 0 { slots } else { 0 }, 0)?;
    let packed = part.halo.ask(&part.engine.core, &mut part.download, message);
    let mut encoder = part.trade(encoder, packed)?;
    (part.halo.domain.arrived, part.halo.domain.arriving) = (arrived, arriving);
    part.halo.send_domain(&context);
    part.record(&mut encoder, unpack, arriving, 0)?;
    Ok(Some((encoder, [sent, arriving])))
}

fn build_lists(part: &mut Part, Holdings { owned, ghosts, census }: Holdings) -> Result<Option<Halt>> {
    let core = &mut part.engine.core;
    (core.store.count, core.store.owned, core.census) = (owned + ghosts, owned, census);
    core.send_settings()?;
    let (context, count, schedule) = (core.context.clone(), core.store.count, core.rebuild()?.clone());
    part.halo.send_domain(&context);
    let mut encoder = context.encoder();
    schedule.only(Phase::Sort).encode(&mut encoder, 0);
    part.record(&mut encoder, Kernel::FollowSort, ghosts.max(part.halo.domain.sent), 0)?;
    part.record(&mut encoder, Kernel::CountRoles, count, 0)?;
    part.record(&mut encoder, Kernel::OrderThreads, count, 0)?;
    if part.halo.has_partners {
        part.record(&mut encoder, Kernel::CheckPartners, count, 0)?;
    }
    schedule.only(Phase::Rebuild).encode(&mut encoder, 0);

    let core = &mut part.engine.core;
    let parts = core.clock.ask_report(&context, &mut part.download);
    let report = part.download.fetch(&context, encoder, |downloaded| parts.read(downloaded))?;
    let status = report.status;
    core.clock.accept(report);
    core.rebuilds += 1;
    let mended = core.mend_lists(&status);
    let [failed, outgrown, stale] = part.world.any([mended.is_err(), status.outgrown != 0, matches!(mended, Ok(true))]);
    core.clock.stale = stale || outgrown || failed;
    Ok(if failed { Some(Halt::Failed(mended.map(drop))) } else { outgrown.then_some(Halt::Outgrown) })
}
