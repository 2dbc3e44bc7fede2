// From samples to CIELAB, rounded as libvmaf rounds it. In a flat area every pixel has the same
// rounding error, and one bit of a cube root can move the score by more than 1e-4.

#include "metrics/ciede/wide.glsl"

const int POSITION_BITS = 48;

// The rows of sRGB's matrix, each divided by D65's white: 0.95047, 1 and 1.08883.
const Wide TO_X[3] = {
    Wide(3555.0 / 8192, -9.979255078e-06),
    Wide(3082.0 / 8192, -1.095674278e-05),
    Wide(3110.0 / 16384, 2.093599786e-05),
};
const Wide TO_Y[3] = {
    Wide(3484.0 / 16384, 2.636703062e-05),
    Wide(2929.0 / 4096, 6.426466282e-05),
    Wide(2365.0 / 32768, 9.210409346e-07),
};
const Wide TO_Z[3] = {
    Wide(2327.0 / 131072, 2.977622483e-06),
    Wide(3587.0 / 32768, 1.432057836e-06),
    Wide(3575.0 / 4096, -2.729786391e-05),
};

// Below the toe, a line of slope 841/108 through 4/29 replaces the cube root.
const float TOE = 216.0 / 24389;
const Wide TOE_SLOPE = Wide(3987.0 / 512, -7.233796296e-05);
const Wide TOE_OFFSET = Wide(2260.0 / 16384, -8.418642241e-06);

layout(buffer_reference, buffer_reference_align = 16) readonly buffer Curve { vec4 segments[]; };

// Mirrors `Decoding` in colour.rs.
struct Decoding {
    Curve curve;
    int64_t origin;
    int64_t luma;
    int64_t crToRed;
    int64_t cbToGreen;
    int64_t crToGreen;
    int64_t cbToBlue;
    int black;
    int neutral;
};

Wide linearise(Curve curve, int64_t position) {
    vec4 segment = curve.segments[uint(position >> POSITION_BITS)];
    float fromMiddle = float(int(uint(position >> (POSITION_BITS - 32)) ^ 0x80000000u)) * exp2(-32.0);
    precise float tail = segment.y + fromMiddle * (segment.z + fromMiddle * segment.w);
    return Wide(segment.x, tail);
}

float response(Wide rgb[3], Wide row[3]) {
    Wide light = add(add(multiply(rgb[0], row[0]), multiply(rgb[1], row[1])), multiply(rgb[2], row[2]));
    if (narrow(light) > TOE) {
        return cubeRoot(light);
    }
    return narrow(add(multiply(withShortHead(light), TOE_SLOPE), TOE_OFFSET));
}

// The gain is short.
float scaledDifference(float x, float y, float gain) {
    Wide difference = withShortHead(add(Wide(x, 0), Wide(-y, 0)));
    precise float scaled = gain * difference.head + gain * difference.tail;
    return scaled;
}

vec3 toLab(ivec3 samples, Decoding decoding) {
    int64_t grey = decoding.origin + decoding.luma * (samples.x - decoding.black);
    int cb = samples.y - decoding.neutral, cr = samples.z - decoding.neutral;
    Wide rgb[3] = {
        linearise(decoding.curve, grey + decoding.crToRed * cr),
        linearise(decoding.curve, grey + decoding.cbToGreen * cb + decoding.crToGreen * cr),
        linearise(decoding.curve, grey + decoding.cbToBlue * cb),
    };
    float x = response(rgb, TO_X), y = response(rgb, TO_Y), z = response(rgb, TO_Z);
    Wide parts = split(y);
    precise float lightness = (116 * parts.head - 16) + 116 * parts.tail;
    return vec3(lightness, scaledDifference(x, y, 500), scaledDifference(y, z, 200));
}
