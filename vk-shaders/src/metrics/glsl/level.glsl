// A level is both pictures at one size. Kernels read it as pairs of floats on an 8-bit scale,
// the reference in x and the distorted picture in y. The includer defines DEPTH.

#include "metrics/glsl/plane.glsl"

// At this DEPTH a level is one plane of such pairs in scratch. At others it is the store's luma.
const int FLOAT_DEPTH = 32;
const int PAIR_BYTES = 8;

// Mirrors `KernelLevel` in metrics/level.rs.
struct Level {
    Plane plane;
    uint scratchOffset;
    // What one step of an integer sample is worth: a power of two.
    float unit;
};

// Reflects about the edge, so the outermost sample repeats. Farther out, any valid index.
int reflectIndex(int index, int size) {
    int positive = max(index, -1 - index);
    return max(min(positive, 2 * size - 1 - positive), 0);
}

Address pairAddress(Job job, Level level, int x, int y) {
    return job.scratch + (level.scratchOffset + uint(y * level.plane.stride + x * PAIR_BYTES));
}

// Any position may be asked for.
vec2 loadPair(Job job, Level level, int x, int y) {
    x = reflectIndex(x, level.plane.width);
    y = reflectIndex(y, level.plane.height);
    if (DEPTH == FLOAT_DEPTH) {
        return uintBitsToFloat(In64(pairAddress(job, level, x, y)).value);
    }
    uint offset = y * level.plane.stride + x * SAMPLE_BYTES;
    uvec2 words = uvec2(In32(job.reference + (offset & ~3u)).value, In32(job.distorted + (offset & ~3u)).value);
    return vec2(bitfieldExtract(words, 8 * int(offset & 3), 8 * SAMPLE_BYTES)) * level.unit;
}

// The four pairs from x, a multiple of 4. They must all lie in the level.
void loadFourPairs(Job job, Level level, int x, int y, out vec2 pairs[4]) {
    if (DEPTH == FLOAT_DEPTH) {
        Address at = pairAddress(job, level, x, y);
        vec4 first = uintBitsToFloat(In128(at).value), second = uintBitsToFloat(In128(at + 2 * PAIR_BYTES).value);
        pairs = vec2[](first.xy, first.zw, second.xy, second.zw);
        return;
    }
    uint offset = y * level.plane.stride + x * SAMPLE_BYTES;
    vec4 reference = vec4(loadQuad(job.reference + offset)) * level.unit;
    vec4 distorted = vec4(loadQuad(job.distorted + offset)) * level.unit;
    [[unroll]] for (int i = 0; i < 4; i++) {
        pairs[i] = vec2(reference[i], distorted[i]);
    }
}

void storePair(Job job, Level level, int x, int y, vec2 pair) {
    Out64(pairAddress(job, level, x, y)).value = floatBitsToUint(pair);
}
