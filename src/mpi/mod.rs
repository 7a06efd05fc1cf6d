//! The ranks of a run that `mpiexec` or `srun` has started.
//!
//! Ranks meet in [`World::gather`], and an error travels the same way: a rank that fails brings it to the next meeting,
//! through [`World::leave`], where it ends the others.

mod launcher;
mod library;

use std::sync::{Arc, Mutex, PoisonError};

use launcher::{Launch, OVERRIDE};
use library::Library;
pub(crate) use library::Operation;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

/// All ranks, as one of them sees them. By default it is one process with no MPI.
///
/// Only the thread that joined may talk to the others.
#[derive(Clone, Default)]
pub(crate) struct World(Option<Arc<Ranks>>);

struct Ranks {
    rank: usize,
    count: usize,
    rank_on_node: usize,
    /// `None` once this rank has left.
    library: Mutex<Option<Library>>,
    /// The error that all have been told of.
    failure: Mutex<Option<Error>>,
}

impl World {
    /// Joins the ranks that this process was launched with, if there are at least `fewest`.
    pub fn join(fewest: usize) -> Result<Self> {
        let Some(Launch { ranks, rank_on_node, libraries }) = Launch::find().filter(|launch| launch.ranks >= fewest)
        else {
            return Ok(Self::default());
        };
        let advice = format!(
            "set {OVERRIDE} to the launcher's own library, or to `none` for runs that have nothing to do with each other"
        );
        let mut reasons = Vec::new();
        let Some((library, path)) = libraries.iter().find_map(|path| {
            Library::start(path).map_err(|reason| reasons.push(reason.to_string())).ok().zip(Some(path))
        }) else {
            return Err(Error::input(format!(
                "this is one of {ranks} ranks, but no MPI library opens ({}); {advice}",
                reasons.join("; ")
            )));
        };
        let (rank, count) = (library.rank, library.ranks);
        if count != ranks {
            library.finalize();
            return Err(Error::input(format!(
                "the launcher has started {ranks} ranks, but {} finds {count}; {advice}",
                path.display()
            )));
        }
        Ok(Self(Some(Arc::new(Ranks {
            rank,
            count,
            rank_on_node,
            library: Mutex::new(Some(library)),
            failure: Mutex::default(),
        }))))
    }

    pub fn has_mpi(&self) -> bool {
        self.0.is_some()
    }

    pub fn rank(&self) -> usize {
        self.0.as_ref().map_or(0, |ranks| ranks.rank)
    }

    pub fn ranks(&self) -> usize {
        self.0.as_ref().map_or(1, |ranks| ranks.count)
    }

    /// Its place among the ranks of its node.
    pub fn rank_on_node(&self) -> usize {
        self.0.as_ref().map_or(0, |ranks| ranks.rank_on_node)
    }

    /// What each rank brings, by rank. It fails if one has left with an error.
    pub fn gather<T: Serialize + DeserializeOwned>(&self, own: T) -> Result<Vec<T>> {
        match &self.0 {
            Some(ranks) => ranks.meet(Ok(own)),
            None => Ok(vec![own]),
        }
    }

    /// Sends bytes to another rank, which must do the same, and gives what that sends. No rank may leave between its last
    /// [`gather`](Self::gather) and this.
    pub fn swap(&self, partner: usize, sent: &[u8]) -> Vec<u8> {
        let mut length = [0; 8];
        self.exchange([(partner, &(sent.len() as u64).to_le_bytes()[..])], [(partner, &mut length[..])]);
        let mut received = vec![0; u64::from_le_bytes(length) as usize];
        self.exchange([(partner, sent)], [(partner, &mut received[..])]);
        received
    }

    /// Sends plain data to a rank that is about to [`receive`](Self::receive) it.
    pub fn send<T: Serialize>(&self, rank: usize, message: &T) {
        let bytes = postcard::to_stdvec(message).expect("ranks send plain data");
        self.exchange([(rank, &(bytes.len() as u64).to_le_bytes()[..]), (rank, &bytes)], []);
    }

    pub fn receive<T: DeserializeOwned>(&self, rank: usize) -> T {
        let mut length = [0; 8];
        self.exchange([], [(rank, &mut length[..])]);
        let mut bytes = vec![0; u64::from_le_bytes(length) as usize];
        self.exchange([], [(rank, &mut bytes[..])]);
        postcard::from_bytes(&bytes)
            .unwrap_or_else(|_| self.abort(&Error::run(format!("rank {rank} runs another build of jostle"))))
    }

    /// Sends and receives at once, each message with its rank. Both ends must know its length.
    pub fn exchange<'a>(
        &self,
        sent: impl IntoIterator<Item = (usize, &'a [u8])>,
        received: impl IntoIterator<Item = (usize, &'a mut [u8])>,
    ) {
        self.with(|library| library.exchange(sent, received));
    }

    /// Replaces `all` with what `operation` makes of every rank's `own`.
    pub fn combine(&self, own: &[u32], all: &mut [u32], operation: Operation) {
        self.with(|library| library.all_reduce(own, all, operation));
    }

    /// For each flag, whether any rank has it set.
    pub fn any<const N: usize>(&self, flags: [bool; N]) -> [bool; N] {
        let mut all = [0; N];
        self.combine(&flags.map(u32::from), &mut all, Operation::Largest);
        all.map(|flag| flag != 0)
    }

    /// The numbers of each rank, one rank after the other. All must have as many.
    pub fn concatenate<T: bytemuck::Pod>(&self, own: &[T]) -> Vec<T> {
        let all =
            self.with(|library| library.all_gather(bytemuck::cast_slice(own), &vec![size_of_val(own); self.ranks()]));
        bytemuck::pod_collect_to_vec(&all)
    }

    /// Ends all ranks at once, for an error that leaves the others waiting where they cannot be told of it.
    pub fn abort(&self, error: &Error) -> ! {
        eprintln!("error: rank {}: {error}", self.rank());
        self.with(|library| library.abort(1))
    }

    fn with<T>(&self, call: impl FnOnce(&Library) -> T) -> T {
        self.0.as_ref().expect("only ranks talk to each other").with(call)
    }

    /// Ends this rank's part with its `outcome`. `report` gets the first error of any rank, before any can exit.
    pub fn leave<T>(self, outcome: Result<()>, report: impl FnOnce(Result<()>) -> T) -> T {
        let Some(ranks) = self.0 else { return report(outcome) };
        let known = ranks.failure.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let reported = report(known.map_or_else(|| ranks.meet(outcome).map(drop), Err));
        ranks.library.lock().unwrap_or_else(PoisonError::into_inner).take().into_iter().for_each(Library::finalize);
        reported
    }
}

impl Ranks {
    fn with<T>(&self, call: impl FnOnce(&Library) -> T) -> T {
        call(
            self.library
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .as_ref()
                .expect("no rank goes on after it has left"),
        )
    }

    fn meet<T: Serialize + DeserializeOwned>(&self, own: Result<T>) -> Result<Vec<T>> {
        let text = serde_json::to_vec(&own).expect("ranks bring plain data");
        let (lengths, all) = self.with(|library| {
            let lengths = library.all_gather(&(text.len() as u64).to_le_bytes(), &vec![8; self.count]);
            let lengths: Vec<usize> =
                lengths.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes) as usize).collect();
            let all = library.all_gather(&text, &lengths);
            (lengths, all)
        });
        let texts: Vec<&[u8]> = lengths.iter().scan(&all[..], |rest, &length| rest.split_off(..length)).collect();
        // A rank that leaves does not know what the others are bringing.
        let mut failures = texts.iter().enumerate().filter_map(|(rank, text)| {
            Some((rank, serde_json::from_slice::<Result<serde::de::IgnoredAny>>(text).ok()?.err()?))
        });
        // The first rank speaks for the run.
        let failure = failures.next().map(|(rank, error)| if rank == 0 { error } else { error.on_rank(rank) });
        let read = |text: &&[u8]| serde_json::from_slice::<Result<T>>(text).ok()?.ok();
        let outcome = failure.map_or_else(
            || {
                texts
                    .iter()
                    .map(read)
                    .collect::<Option<_>>()
                    .ok_or_else(|| Error::run("the ranks have fallen out of step"))
            },
            Err,
        );
        outcome.inspect_err(|error| *self.failure.lock().unwrap_or_else(PoisonError::into_inner) = Some(error.clone()))
    }
}
