#version 460
// Reports the smallest pooled value, and by how much in all the larger values exceed it.

#include "metrics/cambi/pooling.glsl"

// Two wide sums for each scale. The core crate's `Pool` reads them.
const int EXCESS = 0, SMALLEST = 2;
const int SUM_COUNT = 4;

#include "metrics/glsl/sums.glsl"

layout(local_size_x = READERS) in;

void main() {
    clearSums();
    barrier();
    Job job = jobs.at[gl_WorkGroupID.z];
    uint index = scaleOfGroup();
    Scale scale = scales[index];
    uint smallestKey = Selection(job.scratch + scale.selectionOffset).prefix;
    uint64_t smallest = toFixedPoint(smallestKey);
    // A quad at a time stays within what a wide sum takes.
    for (int quad = 0; quad < QUADS_PER_READER; quad++) {
        uvec4 keys = max(loadKeys(job.scratch, scale, quad), smallestKey);
        uint64_t total = toFixedPoint(keys.x) + toFixedPoint(keys.y) + toFixedPoint(keys.z) + toFixedPoint(keys.w);
        addToWideSum(EXCESS, total - 4 * smallest);
    }
    bool reports = gl_WorkGroupID.x == scale.firstGroup && gl_LocalInvocationIndex == 0;
    addToWideSum(SMALLEST, reports ? smallest : 0ul);
    publishSums(job.sums + sumsOffset + index * SUM_COUNT * 8);
}
