// Levels with mid-grey at zero. Those in scratch are stored that way. The includer defines DEPTH.

#include "metrics/glsl/level.glsl"

const float MID_GREY = 128;

// Exact, whether or not the device fuses it.
vec2 loadCentred(Job job, Level level, int x, int y) {
    vec2 pair = loadPair(job, level, x, y);
    return DEPTH == FLOAT_DEPTH ? pair : pair - MID_GREY;
}
