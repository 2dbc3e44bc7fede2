#version 460
// Makes three planes of floats, in ICtCp, of a PQ or HLG frame. An invocation takes a strip of one column.

#include "gpu/prelude.glsl"

layout(local_size_x = 32, local_size_y = 8) in;
layout(constant_id = 0) const int DEPTH = 10;
layout(constant_id = 1) const bool IS_MIXED = true;
layout(constant_id = 2) const int LUMA_COLUMN_TAPS = 1;
layout(constant_id = 3) const int LUMA_ROW_TAPS = 1;
layout(constant_id = 4) const bool IS_LUMA_ACROSS_FIRST = true;
layout(constant_id = 5) const int LUMA_PEAK = 0;
layout(constant_id = 6) const int CHROMA_COLUMN_TAPS = 2;
layout(constant_id = 7) const int CHROMA_ROW_TAPS = 2;
layout(constant_id = 8) const bool IS_CHROMA_ACROSS_FIRST = true;
layout(constant_id = 9) const int CHROMA_PEAK = 0;

#include "frame/resample/resize.glsl"
#include "metrics/glsl/single_sample.glsl"

const int ROWS_EACH = 4;

// Mirrors `Mixing` in the core's format/ictcp/recipe.rs.
struct Mixing {
    vec3 toSignal[3];
    vec3 toBt2020[3];
    vec3 toCones[3];
    vec3 toIctcp[3];
};

layout(buffer_reference, scalar, buffer_reference_align = 8) readonly buffer Resizes { Resize at[]; };
layout(buffer_reference, scalar, buffer_reference_align = 4) readonly buffer Mixings { Mixing at[]; };

layout(push_constant, scalar) uniform Parameters {
    Address source;
    Address target;
    Resizes resizes;
    Mixings mixings;
    Address light;
    Address signal;
    int width;
    int height;
};

float loadSource(Resize resize, Method method, ivec2 at) {
    float value = sampleAt(source + resize.offset, at.y * resize.stride + at.x * SAMPLE_BYTES);
    return method.peak > 0 ? value : atLevels(resize.levels, value);
}

// Chroma that is not mixed has a smaller plane. What lies beyond that is never read.
float component(Resize resize, Method method, ivec2 at) {
    float value = resized(resize, method, min(at, ivec2(resize.width, resize.height) - 1));
    return method.peak > 0 ? atLevels(resize.levels, value) : value;
}

// Each product and sum is rounded on its own.
vec3 times(vec3 rows[3], vec3 column) {
    mat3 columns = transpose(mat3(rows[0], rows[1], rows[2]));
    precise vec3 result = columns[0] * column.x + columns[1] * column.y + columns[2] * column.z;
    return result;
}

vec3 lookUp(Address table, uvec3 places) {
    return uintBitsToFloat(uvec3(In32(table + 4 * places.x).value, In32(table + 4 * places.y).value, In32(table + 4 * places.z).value));
}

// The bits of the nearest 16-bit floats. Devices may round packHalf2x16 otherwise.
uvec3 halfBits(vec3 values) {
    const float LEAST_NORMAL = exp2(-14), GREATEST = 65504;
    vec3 held = clamp(values, 0, GREATEST);
    uvec3 bits = floatBitsToUint(held) - (112u << 23);
    return mix((bits + 0xfffu + (bits >> 13 & 1u)) >> 13, uvec3(roundEven(held * exp2(24))), lessThan(held, vec3(LEAST_NORMAL)));
}

vec3 toIctcp(Mixing mixing, vec3 components) {
    const float SIGNAL_STEPS = 1 << 15;
    vec3 steps = roundEven(times(mixing.toSignal, components) * SIGNAL_STEPS + SIGNAL_STEPS / 2);
    vec3 rgb = times(mixing.toBt2020, lookUp(light, uvec3(clamp(steps, 0, 2 * SIGNAL_STEPS))));
    return times(mixing.toIctcp, lookUp(signal, halfBits(times(mixing.toCones, rgb))));
}

vec3 pixelAt(ivec2 at) {
    Method luma = Method(ivec2(LUMA_COLUMN_TAPS, LUMA_ROW_TAPS), IS_LUMA_ACROSS_FIRST, LUMA_PEAK);
    Method chroma = Method(ivec2(CHROMA_COLUMN_TAPS, CHROMA_ROW_TAPS), IS_CHROMA_ACROSS_FIRST, CHROMA_PEAK);
    return vec3(component(resizes.at[0], luma, at), component(resizes.at[1], chroma, at), component(resizes.at[2], chroma, at));
}

void main() {
    ivec2 top = ivec2(gl_GlobalInvocationID.xy) * ivec2(1, ROWS_EACH);
    if (top.x >= width || top.y >= height) {
        return;
    }
    // All rows are read before any is written, so that they share their loads and wait for them together.
    // That is no loop, since the mark `precise` would not outlast unrolling.
    vec3 pixels[ROWS_EACH] = {pixelAt(top), pixelAt(top + ivec2(0, 1)), pixelAt(top + ivec2(0, 2)), pixelAt(top + ivec2(0, 3))};
    if (IS_MIXED) {
        Mixing mixing = mixings.at[0];
        pixels = vec3[](toIctcp(mixing, pixels[0]), toIctcp(mixing, pixels[1]), toIctcp(mixing, pixels[2]), toIctcp(mixing, pixels[3]));
    }
    [[unroll]] for (int row = 0; row < ROWS_EACH; row++) {
        [[unroll]] for (int plane = 0; plane < 3; plane++) {
            if (top.y + row < height) {
                Out32(target + 4 * uint((plane * height + top.y + row) * width + top.x)).value = floatBitsToUint(pixels[row][plane]);
            }
        }
    }
}
