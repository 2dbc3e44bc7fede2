#version 460
// Makes the next level of the Gaussian pyramid.

layout(local_size_x = 32, local_size_y = 8) in;

const int DEPTH = 32;

#include "metrics/cvvdp/level.glsl"

const float WEIGHTS[5] = {0.05, 0.25, 0.4, 0.25, 0.05};

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Level level;
    Level next;
    float lastColumnWeights[5];
};

void main() {
    Address scratch = jobs.at[gl_WorkGroupID.z].scratch;
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    if (!isWithin(next.plane, at)) {
        return;
    }
    [[dont_unroll]] for (int side = 0; side < 2; side++) {
        vec4 total = vec4(0);
        [[unroll]] for (int row = 0; row < 5; row++) {
            vec4 across = vec4(0);
            [[unroll]] for (int column = 0; column < 5; column++) {
                ivec2 source = mirrorAtEdges(2 * at + ivec2(column, row) - 2, sizeOf(level.plane));
                float weight = at.x == next.plane.width - 1 ? lastColumnWeights[column] : WEIGHTS[column];
                across += weight * channelsAt(scratch, level, side, source).value;
            }
            total += WEIGHTS[row] * across;
        }
        channelsAt(scratch, next, side, at).value = total;
    }
}
