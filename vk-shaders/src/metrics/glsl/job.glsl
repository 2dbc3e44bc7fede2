// What one pair, or one reference frame, gives a metric's kernels. Workgroups' z picks the job.

#include "gpu/prelude.glsl"
#include "frame/colour.glsl"

// Mirrors `EarlierPair` in engine/jobs.rs.
struct EarlierPair {
    Address reference;
    Address colourFrames[2];
};

layout(buffer_reference, scalar, buffer_reference_align = 8) readonly buffer EarlierPairs { EarlierPair at[]; };

// Mirrors `Job` in engine/jobs.rs.
struct Job {
    Address reference;
    Address distorted;
    // For a reference frame, the two before it, nearest first. For a pair, the last pair's
    // reference and distorted frames. Where there is none, its own.
    Address earlier[2];
    Address scratch;
    Address sums;
    // The reference and the distorted frame with their own code values, and how those become light.
    Address colourFrames[2];
    // As many of the pairs before as the plan reads and the streams have, nearest first.
    Address earlierPairs;
    Colour colours[2];
    // Whether the distorted frame's samples are in full range.
    uint isFullRange;
    int earlierPairCount;
};

layout(buffer_reference, scalar, buffer_reference_align = 8) readonly buffer Jobs { Job at[]; };
