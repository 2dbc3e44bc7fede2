#version 460
// Makes three planes of floats, in ICtCp, of a PQ or HLG frame.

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
float component(int number, Method method, ivec2 at) {
    Resize resize = resizes.at[number];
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

vec3 toIctcp(vec3 components) {
    const float SIGNAL_STEPS = 1 << 15;
    Mixing mixing = mixings.at[0];
    vec3 steps = roundEven(times(mixing.toSignal, components) * SIGNAL_STEPS + SIGNAL_STEPS / 2);
    vec3 rgb = times(mixing.toBt2020, lookUp(light, uvec3(clamp(steps, 0, 2 * SIGNAL_STEPS))));
    return times(mixing.toIctcp, lookUp(signal, halfBits(times(mixing.toCones, rgb))));
}

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    if (at.x >= width || at.y >= height) {
        return;
    }
    Method luma = Method(ivec2(LUMA_COLUMN_TAPS, LUMA_ROW_TAPS), IS_LUMA_ACROSS_FIRST, LUMA_PEAK);
    Method chroma = Method(ivec2(CHROMA_COLUMN_TAPS, CHROMA_ROW_TAPS), IS_CHROMA_ACROSS_FIRST, CHROMA_PEAK);
    vec3 components = vec3(component(0, luma, at), component(1, chroma, at), component(2, chroma, at));
    if (IS_MIXED) {
        components = toIctcp(components);
    }
    [[unroll]] for (int plane = 0; plane < 3; plane++) {
        Out32(target + 4 * uint((plane * height + at.y) * width + at.x)).value = floatBitsToUint(components[plane]);
    }
}
