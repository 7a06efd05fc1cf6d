//! The few calls that jostle makes, in whichever MPI library the machine has.
//!
//! It is opened at run time, so one binary serves every cluster, and a machine without MPI needs none.

use std::ffi::{c_int, c_void};
use std::path::Path;
use std::ptr::null_mut;
use std::time::{Duration, Instant};

/// The binary interfaces that MPI libraries have.
#[derive(Clone, Copy)]
pub(super) enum Interface {
    OpenMpi,
    /// Also that of Intel's, Cray's and MVAPICH.
    Mpich,
    /// That of MPI 5.
    Standard,
}

impl Interface {
    pub fn file_name(self) -> &'static str {
        match self {
            Self::OpenMpi => "libmpi.so.40",
            Self::Mpich => "libmpi.so.12",
            Self::Standard => "libmpi_abi.so.1",
        }
    }
}

/// A handle is a pointer, or in MPICH an `int`. On every 64-bit machine an argument of either takes a whole register or
/// slot, of which an `int` is the low half.
type Handle = usize;

type Init = unsafe extern "C" fn(*mut c_int, *mut c_void, c_int, *mut c_int) -> c_int;
type Finalize = unsafe extern "C" fn() -> c_int;
type Query = unsafe extern "C" fn(Handle, *mut c_int) -> c_int;
type Abort = unsafe extern "C" fn(Handle, c_int) -> c_int;
type AllGather = unsafe extern "C" fn(
    *const u8,
    c_int,
    Handle,
    *mut u8,
    *const c_int,
    *const c_int,
    Handle,
    Handle,
    *mut Handle,
) -> c_int;
type AllReduce = unsafe extern "C" fn(*const u32, *mut u32, c_int, Handle, Handle, Handle, *mut Handle) -> c_int;
/// Sending and receiving have the same arguments.
type Transfer = unsafe extern "C" fn(*mut u8, c_int, Handle, c_int, c_int, Handle, *mut Handle) -> c_int;
type Test = unsafe extern "C" fn(*mut Handle, *mut c_int, *mut c_void) -> c_int;

/// Counts in MPI are 32 bits wide, so longer messages go in parts.
const LONGEST_MESSAGE: usize = 1 << 30;
/// A rank that has waited this long sleeps between its looks, and leaves its core to those that have work.
const PATIENCE: Duration = Duration::from_millis(5);

/// How the words of all ranks become one.
#[derive(Clone, Copy)]
pub(crate) enum Operation {
    /// It wraps, so it serves signed words too.
    Sum,
    Largest,
}

/// The constants that the interfaces define differently.
#[derive(Clone, Copy)]
struct Constants {
    world: Handle,
    byte: Handle,
    unsigned: Handle,
    /// By [`Operation`].
    operations: [Handle; 2],
    funneled: c_int,
}

/// An initialised library. Its calls end all ranks if they fail, as MPI does by default.
pub(super) struct Library {
    constants: Constants,
    finalize: Finalize,
    abort: Abort,
    all_gather: AllGather,
    all_reduce: AllReduce,
    send: Transfer,
    receive: Transfer,
    test: Test,
    pub rank: usize,
    pub ranks: usize,
}

fn open(path: &Path) -> Result<libloading::Library, libloading::Error> {
    #[cfg(unix)]
    use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};
    // SAFETY: the library is the one that the user's launcher runs with. Its plugins need its symbols to be global.
    #[cfg(unix)]
    return unsafe { Library::open(Some(path), RTLD_NOW | RTLD_GLOBAL) }.map(Into::into);
    // SAFETY: the library is the one that the user has named.
    #[cfg(not(unix))]
    unsafe {
        libloading::Library::new(path)
    }
}

impl Library {
    /// Only the calling thread may use it.
    pub fn start(path: &Path) -> Result<Self, libloading::Error> {
        // Its threads and exit handlers outlive any owner.
        let library: &'static libloading::Library = Box::leak(Box::new(open(path)?));
        // SAFETY: each symbol has the type that the MPI standard gives it, and the handles are those of the library's own
        // interface, which is told by symbols that only it has.
        unsafe {
            let address = |name: &[u8]| library.get::<*const c_void>(name).map(|symbol| *symbol as Handle);
            let constants = match (address(b"ompi_mpi_comm_world"), Self::has_standard_interface(library)) {
                (_, true) => {
                    Constants { world: 0x101, byte: 0x247, unsigned: 0x20d, operations: [0x21, 0x23], funneled: 1024 }
                }
                (Ok(world), _) => Constants {
                    world,
                    byte: address(b"ompi_mpi_byte")?,
                    unsigned: address(b"ompi_mpi_unsigned")?,
                    operations: [address(b"ompi_mpi_op_sum")?, address(b"ompi_mpi_op_max")?],
                    funneled: 1,
                },
                _ => Constants {
                    world: 0x4400_0000,
                    byte: 0x4c00_010d,
                    unsigned: 0x4c00_0406,
                    operations: [0x5800_0003, 0x5800_0001],
                    funneled: 1,
                },
            };
            let (world, funneled) = (constants.world, constants.funneled);
            let calls = Self {
                constants,
                finalize: *library.get(b"MPI_Finalize")?,
                abort: *library.get(b"MPI_Abort")?,
                all_gather: *library.get(b"MPI_Iallgatherv")?,
                all_reduce: *library.get(b"MPI_Iallreduce")?,
                send: *library.get(b"MPI_Isend")?,
                receive: *library.get(b"MPI_Irecv")?,
                test: *library.get(b"MPI_Test")?,
                rank: 0,
                ranks: 0,
            };
            let [mut provided, mut rank, mut ranks] = [0; 3];
            library.get::<Init>(b"MPI_Init_thread")?(null_mut(), null_mut(), funneled, &mut provided);
            library.get::<Query>(b"MPI_Comm_rank")?(world, &mut rank);
            library.get::<Query>(b"MPI_Comm_size")?(world, &mut ranks);
            Ok(Self { rank: rank as usize, ranks: ranks as usize, ..calls })
        }
    }

    /// A library of MPI 5 gives the version −1 if it has an interface of its own.
    fn has_standard_interface(library: &libloading::Library) -> bool {
        let [mut major, mut minor] = [-1; 2];
        // SAFETY: that is the function's type, and it may be called before MPI is initialised.
        unsafe {
            if let Ok(version) =
                library.get::<unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int>(b"MPI_Abi_get_version")
            {
                version(&mut major, &mut minor);
            }
        }
        major > 0
    }

    /// Each rank's bytes, one after the other. `lengths` are those of every rank, and together under 2 GiB.
    pub fn all_gather(&self, own: &[u8], lengths: &[usize]) -> Vec<u8> {
        let mut all = vec![0; lengths.iter().sum()];
        assert!(lengths.len() == self.ranks && own.len() == lengths[self.rank] && c_int::try_from(all.len()).is_ok());
        let counts: Vec<c_int> = lengths.iter().map(|&length| length as c_int).collect();
        let starts: Vec<c_int> =
            counts.iter().scan(0, |end, count| Some(std::mem::replace(end, *end + count))).collect();
        let (Constants { world, byte, .. }, mut request) = (self.constants, 0);
        // SAFETY: the counts and starts are those of the two buffers, as was just checked, and all outlive the request.
        unsafe {
            let (sent, received) = (own.as_ptr(), all.as_mut_ptr());
            let count = counts[self.rank];
            (self.all_gather)(sent, count, byte, received, counts.as_ptr(), starts.as_ptr(), byte, world, &mut request)
        };
        self.wait(request);
        all
    }

    /// Replaces `all` with what `operation` makes of every rank's `own`.
    pub fn all_reduce(&self, own: &[u32], all: &mut [u32], operation: Operation) {
        assert_eq!(own.len(), all.len());
        let Constants { world, unsigned, operations, .. } = self.constants;
        for (own, all) in own.chunks(LONGEST_MESSAGE / 4).zip(all.chunks_mut(LONGEST_MESSAGE / 4)) {
            let (count, operation, mut request) = (own.len() as c_int, operations[operation as usize], 0);
            // SAFETY: both buffers have that many words, and outlive the request.
            unsafe {
                (self.all_reduce)(own.as_ptr(), all.as_mut_ptr(), count, unsigned, operation, world, &mut request)
            };
            self.wait(request);
        }
    }

    /// Sends and receives at once, each message with its rank. Both ends must know its length.
    pub fn exchange<'a>(
        &self,
        sent: impl IntoIterator<Item = (usize, &'a [u8])>,
        received: impl IntoIterator<Item = (usize, &'a mut [u8])>,
    ) {
        let (Constants { world, byte, .. }, mut requests) = (self.constants, Vec::new());
        let mut begin = |call: Transfer, rank: usize, start: *mut u8, length: usize| {
            assert!(rank < self.ranks);
            let mut request = 0;
            // SAFETY: it is a part of one of the buffers, which are borrowed until the requests are done. A send only reads.
            unsafe { call(start, length as c_int, byte, rank as c_int, 0, world, &mut request) };
            requests.push(request);
        };
        for (rank, bytes) in received {
            bytes.chunks_mut(LONGEST_MESSAGE).for_each(|part| begin(self.receive, rank, part.as_mut_ptr(), part.len()));
        }
        for (rank, bytes) in sent {
            bytes.chunks(LONGEST_MESSAGE).for_each(|part| begin(self.send, rank, part.as_ptr().cast_mut(), part.len()));
        }
        requests.into_iter().for_each(|request| self.wait(request));
    }

    /// MPI's own waits spin, and so starve the rank that they wait for wherever two share a core.
    fn wait(&self, mut request: Handle) {
        let (since, mut status, mut is_done) = (Instant::now(), [0_u64; 8], 0);
        loop {
            // SAFETY: the request is one that has been begun, and no interface has a larger status.
            unsafe { (self.test)(&mut request, &mut is_done, status.as_mut_ptr().cast()) };
            match since.elapsed() {
                _ if is_done != 0 => return,
                waited if waited < PATIENCE => std::thread::yield_now(),
                waited => std::thread::sleep((waited / 1000).min(Duration::from_micros(200))),
            }
        }
    }

    /// Ends all ranks.
    pub fn abort(&self, status: u8) -> ! {
        // SAFETY: MPI is initialised.
        unsafe { (self.abort)(self.constants.world, status.into()) };
        std::process::exit(status.into())
    }

    /// Waits for the other ranks. No call may follow.
    pub fn finalize(self) {
        // SAFETY: MPI is initialised, and this consumes the only way to call it.
        unsafe { (self.finalize)() };
    }
}
