//! The signals that ask a run to stop.

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::*;

use crate::error::{Error, Result};

/// Has those signals set a flag. A second signal changes nothing, since job managers often send two.
pub(super) fn catch(signalled: &Arc<AtomicBool>) -> Result<()> {
    set_on(&[SIGINT, SIGTERM], signalled)?;
    #[cfg(unix)]
    {
        // Job managers warn with these before a time limit.
        set_on(&[SIGUSR1, SIGUSR2, SIGXCPU], signalled)?;
        // `nohup` asks for a run to outlive its terminal by ignoring this one.
        if !is_ignored(SIGHUP) {
            set_on(&[SIGHUP], signalled)?;
        }
        // A limit on the size of files is then an error like a full disk, rather than the end of the process.
        set_on(&[SIGXFSZ], &Arc::default())?;
    }
    Ok(())
}

fn set_on(signals: &[c_int], flag: &Arc<AtomicBool>) -> Result<()> {
    let register = |&signal| signal_hook::flag::register(signal, Arc::clone(flag)).map(drop);
    signals.iter().try_for_each(register).map_err(|error| Error::run(format!("cannot catch signals: {error}")))
}

#[cfg(unix)]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only writes the present one into it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
