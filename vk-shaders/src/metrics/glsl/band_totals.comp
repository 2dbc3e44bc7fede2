#version 460
// Adds the rows' totals from top to bottom. One invocation adds; the others only fetch for it.

#include "metrics/glsl/job.glsl"

const uint CHUNK_ROWS = 256;
const uint ROW_BYTES = 8;

layout(local_size_x = CHUNK_ROWS) in;

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    uint rowsOffset;
    uint rowCount;
    uint sumsOffset;
};

shared vec2 chunk[CHUNK_ROWS];

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    uint lane = gl_LocalInvocationIndex;
    precise vec2 totals = vec2(0);
    for (uint first = 0; first < rowCount; first += CHUNK_ROWS) {
        uint count = min(CHUNK_ROWS, rowCount - first);
        if (lane < count) {
            chunk[lane] = uintBitsToFloat(In64(job.scratch + (rowsOffset + ROW_BYTES * (first + lane))).value);
        }
        barrier();
        if (lane == 0) {
            for (uint row = 0; row < count; row++) {
                totals += chunk[row];
            }
        }
        barrier();
    }
    if (lane == 0) {
        Out64(job.sums + sumsOffset).value = floatBitsToUint(totals);
    }
}
