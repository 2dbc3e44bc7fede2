#version 460
// Adds the rows' totals from top to bottom in a float, as libvmaf does. All fetch, and one adds.

#include "metrics/glsl/job.glsl"

layout(local_size_x_id = 0) in;

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    uint rowCount;
    uint rowsOffset;
    uint totalOffset;
};

shared float rows[gl_WorkGroupSize.x];

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    uint lane = gl_LocalInvocationIndex;
    precise float total = 0;
    for (uint first = 0; first < rowCount; first += gl_WorkGroupSize.x) {
        uint count = min(gl_WorkGroupSize.x, rowCount - first);
        if (lane < count) {
            rows[lane] = uintBitsToFloat(In32(job.scratch + (rowsOffset + 4 * (first + lane))).value);
        }
        barrier();
        if (lane == 0) {
            for (uint row = 0; row < count; row++) {
                total += rows[row];
            }
        }
        barrier();
    }
    if (lane == 0) {
        Out32(job.sums + totalOffset).value = floatBitsToUint(total);
    }
}
