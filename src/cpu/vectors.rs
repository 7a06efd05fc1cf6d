//! The choice of vector instructions, at run time.

/// A set of vector instructions. [`best`](Self::best) gives only one that this processor has.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Instructions {
    /// What the build's target always has, such as NEON or SSE2.
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

thread_local! {
    static BEST: std::cell::Cell<Instructions> = Instructions::available().last().unwrap_or(Instructions::Portable).into();
}

impl Instructions {
    /// Those of this processor, from the narrowest to the widest.
    pub fn available() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let wider = {
            use std::arch::is_x86_feature_detected as has;
            let avx2 = has!("avx2") && has!("popcnt");
            let avx512 = avx2 && has!("avx512f") && has!("avx512dq") && has!("avx512vl") && has!("avx512bw");
            [avx2.then_some(Self::Avx2), avx512.then_some(Self::Avx512)].into_iter().flatten()
        };
        #[cfg(not(target_arch = "x86_64"))]
        let wider = [];
        [Self::Portable].into_iter().chain(wider)
    }

    #[inline]
    pub fn best() -> Self {
        BEST.get()
    }

    /// Makes this thread use these instructions.
    #[cfg(test)]
    pub fn choose(self) {
        assert!(Self::available().any(|available| available == self));
        BEST.set(self);
    }
}

/// Runs `work` as compiled for the best instructions. That holds only for code that is inlined into it, so mark the
/// closure, and any large function that its loops call, `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn avx2<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx512f,avx512dq,avx512vl,avx512bw")]
    fn avx512<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
    match Instructions::best() {
        Instructions::Portable => work(),
        // SAFETY: the processor has these instructions.
        #[cfg(target_arch = "x86_64")]
        Instructions::Avx2 => unsafe { avx2(work) },
        // SAFETY: the processor has these instructions.
        #[cfg(target_arch = "x86_64")]
        Instructions::Avx512 => unsafe { avx512(work) },
    }
}
