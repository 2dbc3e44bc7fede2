//! How many decoders a video gets, and how many frames each may hold until their turn comes.
//!
//! Frames are scored in order, so a decoder that works ahead has to keep up to a whole stretch. Memory sets the limit.

/// What a decoder itself keeps: its reference frames, and one for each thread.
const DECODERS_OWN_FRAMES: usize = 16;
/// Twice this keeps the seven engines of NVIDIA's largest GPUs busy.
const NVDEC_DECODERS: usize = 4;
/// Intel's and AMD's GPUs have up to four engines.
const VA_DECODERS: usize = 2;
/// A VA decoder's surfaces are all made at its start, and drivers limit their number.
const MAX_VA_QUEUE: usize = 32;
/// FFmpeg's threads scale well this far, and not at all beyond the second.
const EFFICIENT_THREADS: usize = 4;
const MAX_THREADS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Engine {
    Software,
    Nvdec,
    Va,
}

#[derive(Clone, Copy)]
pub struct Resources {
    pub engine: Engine,
    /// The number of decoders, if it is not to be worked out.
    pub decoders: Option<usize>,
    /// A video may use them all while the other leaves them idle.
    pub cores: usize,
    /// How many frames fit its memory.
    pub frames: usize,
    pub stretch_frames: usize,
    /// How many stretches there are, at most.
    pub stretches: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PoolSize {
    pub decoders: usize,
    /// For each of them.
    pub threads: usize,
    pub queue: usize,
}

impl Resources {
    pub fn pool_size(&self) -> PoolSize {
        let (wanted, fewest) = match self.engine {
            Engine::Software => (self.cores / EFFICIENT_THREADS, 1),
            // Two gain something even from a part of a stretch. Software gains more from threads.
            Engine::Nvdec => (NVDEC_DECODERS, 2),
            Engine::Va => (VA_DECODERS, 2),
        };
        let affordable = self.frames / (self.stretch_frames + DECODERS_OWN_FRAMES);
        let decoders = (self.decoders)
            .unwrap_or(wanted.min(affordable.max(fewest)))
            .min(self.frames / (DECODERS_OWN_FRAMES + 1))
            .min(self.stretches)
            .max(1);
        let useful = match self.engine {
            Engine::Va => MAX_VA_QUEUE,
            _ => self.stretch_frames * 3 / 2,
        };
        PoolSize {
            decoders,
            // Frame threads spend about half their time waiting for each other.
            threads: (2 * self.cores)
                .div_ceil(decoders)
                .min(self.cores + 1)
                .min(MAX_THREADS),
            queue: (self.frames / decoders)
                .saturating_sub(DECODERS_OWN_FRAMES)
                .min(useful),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resources(engine: Engine, frames: usize, stretch_frames: usize) -> Resources {
        Resources {
            engine,
            decoders: None,
            cores: 16,
            frames,
            stretch_frames,
            stretches: usize::MAX,
        }
    }

    #[test]
    fn all_decoders_together_stay_within_memory_whatever_the_gop() {
        for engine in [Engine::Software, Engine::Nvdec, Engine::Va] {
            for frames in [DECODERS_OWN_FRAMES, 40, 200, 1500] {
                for (stretch_frames, decoders) in
                    [(48, None), (250, None), (100_000, None), (60, Some(64))]
                {
                    let resources = Resources {
                        decoders,
                        ..resources(engine, frames, stretch_frames)
                    };
                    let size = resources.pool_size();
                    let held = size.decoders * (size.queue + DECODERS_OWN_FRAMES);
                    assert!(held <= frames, "{engine:?} holds {held} of {frames}");
                }
            }
        }
    }

    #[test]
    fn a_long_gop_leaves_software_one_decoder_with_all_threads() {
        let size = |stretch_frames| {
            let size = resources(Engine::Software, 320, stretch_frames).pool_size();
            (size.decoders, size.threads)
        };
        assert_eq!([size(60), size(250)], [(4, 8), (1, 16)]);
    }
}
