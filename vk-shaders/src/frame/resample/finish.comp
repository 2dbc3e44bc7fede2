#version 460
// Makes one plane of 16-bit samples of the floats that mix.comp has left. An invocation makes two.

#include "gpu/prelude.glsl"

layout(local_size_x = 32, local_size_y = 8) in;
layout(constant_id = 0) const int COLUMN_TAPS = 1;
layout(constant_id = 1) const int ROW_TAPS = 1;
layout(constant_id = 2) const bool IS_ACROSS_FIRST = true;
layout(constant_id = 3) const int PEAK = 0;

#include "frame/resample/paint.glsl"
#include "frame/resample/resize.glsl"

const uint GREY = 1 << 15;

layout(push_constant, scalar) uniform Parameters {
    Address source;
    Address target;
    Resize resize;
    Address rectangles;
    int rectangleCount;
    int targetStride;
};

float toSample(float value) {
    return clamp(roundEven(atLevels(resize.levels, value)), 0, 65535);
}

float loadSource(Resize plane, Method method, ivec2 at) {
    float value = uintBitsToFloat(In32(source + (plane.offset + at.y * plane.stride + 4 * at.x)).value);
    return method.peak > 0 ? toSample(value) : value;
}

// Rows in the store end in zeros.
uint sampleOf(ivec2 at) {
    if (at.x >= resize.width) {
        return 0;
    }
    float value = resized(resize, Method(ivec2(COLUMN_TAPS, ROW_TAPS), IS_ACROSS_FIRST, PEAK), at);
    return uint(PEAK > 0 ? value : toSample(value));
}

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy) * ivec2(2, 1);
    if (2 * at.x >= targetStride || at.y >= resize.height) {
        return;
    }
    uvec4 samples = uvec4(sampleOf(at), sampleOf(at + ivec2(1, 0)), 0, 0);
    samples = painted(samples, at.x + ivec4(0, 1, 2, 3), at.y, rectangles, rectangleCount, GREY);
    Out32(target + (at.y * targetStride + 2 * at.x)).value = samples.x | samples.y << 16;
}
