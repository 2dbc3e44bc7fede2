#version 460
// For one period, adds up the totals that lie on its grid, and those that lie off it.

#include "metrics/glsl/job.glsl"

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int FIRST_PERIOD = 3;
layout(constant_id = 2) const int NEIGHBOURS = 3;

layout(buffer_reference, buffer_reference_align = 4) readonly buffer Totals { float at[]; };

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    uint totalsOffset;
    int placeCount;
    uint sumsOffset;
};

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    Totals totals = Totals(job.scratch + totalsOffset);
    int period = FIRST_PERIOD + int(gl_LocalInvocationIndex);
    precise float onGrid = 0;
    precise float offGrid = 0;
    for (int place = NEIGHBOURS; place < placeCount - NEIGHBOURS - 1; place++) {
        if (place % period == period - 1) {
            onGrid += max(max(totals.at[place - 1], totals.at[place]), totals.at[place + 1]);
        } else {
            offGrid += totals.at[place];
        }
    }
    Out64(job.sums + sumsOffset + 8 * gl_LocalInvocationIndex).value = floatBitsToUint(vec2(onGrid, offGrid));
}
