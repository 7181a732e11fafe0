//! How large a block of threads can be.

use super::Arch;

pub const MOST_THREADS: u64 = 1024;

/// The most threads that fit the registers of a block, if each takes `registers`.
pub fn largest_block(registers: u64, gpu: Arch) -> u64 {
    const WARP: u64 = 32;
    // A warp's registers come in units of 256, from one of four equal files.
    const UNIT: u64 = 256;
    const FILES: u64 = 4;
    let all: u64 = if matches!(gpu.number, 53 | 62) { 32 << 10 } else { 64 << 10 };
    let of_a_warp = (registers.clamp(1, all) * WARP).next_multiple_of(UNIT);
    (all / FILES / of_a_warp * FILES * WARP).min(MOST_THREADS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_shrinks_by_four_warps_at_a_time() {
        let blocks = [64, 65, 80, 96, 128, 129, 255].map(|it| largest_block(it, Arch::plain(90)));
        assert_eq!(blocks, [1024, 896, 768, 640, 512, 384, 256]);
    }
}
