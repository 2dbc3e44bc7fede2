#version 460
// Smooths the top 8 bits of the distorted luma. The two outermost rows and columns stay as they are.

layout(constant_id = 0) const int DEPTH = 8;

#include "metrics/blur/planes.glsl"

const int RADIUS = 2;
// `SMOOTHING` in the core crate, by distance from the centre.
const ivec3 WEIGHTS[RADIUS + 1] = {ivec3(15, 12, 5), ivec3(12, 9, 4), ivec3(5, 4, 2)};
const int TOTAL_WEIGHT = 159;

ivec4 narrowQuad(Address start, int x, int y) {
    return loadQuadAt(start, source, x, y) >> (DEPTH - 8);
}

ivec4 weighedRow(Address start, int x, int y, ivec3 weights) {
    ivec4 before = narrowQuad(start, x - 4, y);
    ivec4 own = narrowQuad(start, x, y);
    ivec4 after = narrowQuad(start, x + 4, y);
    return weights[0] * own
        + weights[1] * (ivec4(before.w, own.xyz) + ivec4(own.yzw, after.x))
        + weights[2] * (ivec4(before.zw, own.xy) + ivec4(own.zw, after.xy));
}

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    ivec2 first = firstPixel();
    if (!isInPicture(first)) {
        return;
    }
    ivec4 total = ivec4(0);
    [[unroll]] for (int down = -RADIUS; down <= RADIUS; down++) {
        total += weighedRow(job.distorted, first.x, first.y + down, WEIGHTS[abs(down)]);
    }
    ivec4 own = narrowQuad(job.distorted, first.x, first.y);
    uvec4 quad = uvec4(mix(own, total / TOTAL_WEIGHT, isInside(source, first.x, first.y, RADIUS)));
    Address at = job.scratch + smoothedOffset + first.y * smoothed.stride + first.x;
    Out32(at).value = quad.x | quad.y << 8 | quad.z << 16 | quad.w << 24;
}
