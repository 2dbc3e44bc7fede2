#version 460
// Weighs a band's contrasts by sensitivity. What both sides have masks, and the rest is their difference.

layout(local_size_x = 32, local_size_y = 8) in;

#include "metrics/cvvdp/band.glsl"

// The next level, scaled up to this one.
vec4 expanded(Address scratch, int side, ivec2 at) {
    const vec3 EVEN = vec3(0.1, 0.8, 0.1), ODD = vec3(0, 0.5, 0.5);
    vec3 across = at.x % 2 == 0 ? EVEN : ODD, down = at.y % 2 == 0 ? EVEN : ODD;
    vec4 total = vec4(0);
    [[unroll]] for (int index = 0; index < 9; index++) {
        ivec2 tap = ivec2(index % 3, index / 3), source = clamp(at / 2 + tap - 1, ivec2(0), sizeOf(next.plane) - 1);
        total += across[tap.x] * down[tap.y] * channelsAt(scratch, next, side, source).value;
    }
    return total;
}

void main() {
    Address scratch = jobs.at[gl_WorkGroupID.z].scratch;
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    if (!isWithin(level.plane, at)) {
        return;
    }
    vec4 contrasts[2];
    float backgrounds[2];
    [[unroll]] for (int side = 0; side < 2; side++) {
        vec4 coarse = expanded(scratch, side, at);
        backgrounds[side] = max(coarse.x, LEAST_BACKGROUND);
        contrasts[side] = contrastOf(channelsAt(scratch, level, side, at).value - coarse, backgrounds[side]);
    }
    vec4 gains = sensitivityAt(backgrounds[0]);
    channelsAt(scratch, level, MASKS, at).value = gains * min(abs(contrasts[0]), abs(contrasts[1]));
    channelsAt(scratch, level, DIFFERENCES, at).value = gains * abs(contrasts[0] - contrasts[1]);
}
