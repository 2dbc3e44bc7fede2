// What the passes of one band have in common.

const int DEPTH = 32;
const int RADIUS = 6;

#include "metrics/cvvdp/level.glsl"

// In cd/m². No background counts as darker.
const float LEAST_BACKGROUND = 0.01;
const float EPSILON = 1e-5;

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Address sensitivity;
    Level level;
    Level next;
    float weights[RADIUS + 1];
    uint sumsOffset;
};

vec4 contrastOf(vec4 channels, float background) {
    return min(channels / background, 1000);
}

// The table has its binary logarithms, at steps of equal ratio.
vec4 sensitivityAt(float background) {
    const float FIRST = log2(0.005), LAST = log2(10000.0);
    const int STEPS = 31;
    float position = clamp((log2(background) - FIRST) * (STEPS / (LAST - FIRST)), 0, STEPS);
    int below = min(int(position), STEPS - 1);
    return exp2(mix(Channels(sensitivity + 16 * below).value, Channels(sensitivity + 16 * (below + 1)).value, position - below));
}

// The square, as the metric takes its powers.
vec4 squareOf(vec4 differences) {
    return differences * (differences + 2 * EPSILON);
}
