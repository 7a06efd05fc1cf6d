//! How the leading rank gives orders, and how the others wait for them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};

use super::orders::{Answer, Order};
use super::subdomain::Subdomain;
use crate::backend::Statistics;
use crate::engine::capabilities::Capabilities;
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::mpi::World;

#[derive(Serialize, Deserialize)]
enum Call {
    /// Each rank is to open one of its GPUs of this name, and to answer with what that can do.
    Open(String),
    Order(Order),
    /// Each is to answer whether it has had a signal.
    Poll,
    /// The ranks go their own ways, to run replicas or not.
    Dismiss {
        to_replicas: bool,
    },
}

/// The leading rank's hold on the others, which are in [`follow`] until its last clone is dropped. Only the thread that
/// joined the ranks may use it.
#[derive(Clone)]
pub(crate) struct Team(Arc<Followers>);

struct Followers {
    world: World,
    to_replicas: AtomicBool,
}

impl Drop for Followers {
    fn drop(&mut self) {
        let call = Call::Dismiss { to_replicas: *self.to_replicas.get_mut() };
        (1..self.world.ranks()).for_each(|rank| self.world.send(rank, &call));
    }
}

impl Team {
    pub fn lead(world: &World) -> Self {
        Self(Arc::new(Followers { world: world.clone(), to_replicas: false.into() }))
    }

    /// Lets the others go, each to take some of a scene's replicas.
    pub fn dismiss_to_replicas(self) {
        self.0.to_replicas.store(true, Ordering::Relaxed);
    }

    pub fn world(&self) -> &World {
        &self.0.world
    }

    fn others(&self) -> std::ops::Range<usize> {
        1..self.world().ranks()
    }

    /// Whether any of the others has had a signal.
    pub fn is_signalled(&self) -> bool {
        self.others().for_each(|rank| self.world().send(rank, &Call::Poll));
        self.others().map(|rank| self.world().receive(rank)).fold(false, |any, own: bool| any | own)
    }

    /// Has every rank open a GPU like this one.
    pub(super) fn open(&self, gpu: &Gpu) -> Result<()> {
        self.others().for_each(|rank| self.world().send(rank, &Call::Open(gpu.info().name.clone())));
        let answers: Vec<Result<Capabilities>> = self.others().map(|rank| self.world().receive(rank)).collect();
        self.others().zip(answers).try_for_each(|(rank, answer)| {
            let unlike =
                || Error::input("its GPU or its driver can do other things than that of rank 0; all must be alike");
            let is_alike = |own| if own == Capabilities::of(gpu) { Ok(()) } else { Err(unlike()) };
            answer.and_then(is_alike).map_err(|error| error.on_rank(rank))
        })
    }

    /// Gives each rank its order, carries out that of the first in `own`, and gives the answers by rank.
    pub(super) fn command(
        &self,
        own: &mut Subdomain,
        mut order: impl FnMut(usize) -> Result<Order>,
    ) -> Result<Vec<(Answer, Statistics)>> {
        // Only a load can fail to be made, and no rank waits for another in that.
        let mut ordered = Vec::new();
        let sent = self.others().try_for_each(|rank| {
            self.world().send(rank, &Call::Order(order(rank)?));
            ordered.push(rank);
            Ok(())
        });
        let first = sent.and_then(|()| order(0)).map(|order| own.obey(order));
        let others: Vec<(Result<Answer>, Statistics)> =
            ordered.into_iter().map(|rank| self.world().receive(rank)).collect();
        let answer = |(rank, (answer, statistics)): (usize, (Result<Answer>, Statistics))| {
            Ok((answer.map_err(|error| error.on_rank(rank))?, statistics))
        };
        [first?].into_iter().chain(others).enumerate().map(answer).collect()
    }
}

/// Serves the leading rank until that is done, and gives whether this one is to take replicas now. `open` gives this rank's
/// GPU of a name, and a signal sets `stop`.
pub(crate) fn follow(world: &World, stop: &AtomicBool, open: impl Fn(&str) -> Result<Gpu>) -> bool {
    let mut subdomain = None;
    loop {
        match (world.receive(0), &mut subdomain) {
            (Call::Open(name), _) => {
                subdomain = None;
                let gpu = open(&name).inspect(|gpu| subdomain = Some(Subdomain::new(gpu, world)));
                world.send(0, &gpu.map(|gpu| Capabilities::of(&gpu)));
            }
            (Call::Order(order), Some(subdomain)) => world.send(0, &subdomain.obey(order)),
            (Call::Order(_), None) => unreachable!("orders follow the opening of a GPU"),
            (Call::Poll, _) => world.send(0, &stop.load(Ordering::Relaxed)),
            (Call::Dismiss { to_replicas }, _) => return to_replicas,
        }
    }
}
