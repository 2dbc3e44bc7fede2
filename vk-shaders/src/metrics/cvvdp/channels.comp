#version 460
// Makes the first level: the display's light in the eye's opponent channels, filtered over the last frames.
// An invocation takes a square of four pixels.

layout(local_size_x = 32, local_size_y = 4) in;
layout(constant_id = 0) const int DEPTH = 8;
layout(constant_id = 1) const int HALVES_COLUMNS = 1;
layout(constant_id = 2) const int HALVES_ROWS = 1;

#include "metrics/cvvdp/level.glsl"
#include "metrics/glsl/light.glsl"

// Mirrors `Screen` in the core's metrics/cvvdp/mod.rs.
struct Screen {
    float peak;
    float span;
    float black;
    float hlgGamma;
    vec3 toOpponent[3];
};

layout(buffer_reference, scalar, buffer_reference_align = 4) readonly buffer Screens { Screen at[]; };

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Screens screens;
    Address filters;
    int filterCount;
    Plane luma;
    ChromaPlanes chroma;
    Level level;
};

// For the square's two pixels along one axis, from the three samples that they lie among.
vec2 interpolate(vec3 samples, int isHalved) {
    return isHalved == 1 ? 0.75 * samples.y + 0.25 * samples.xz : samples.yz;
}

// Bilinear, row by row, for chroma that lies in the middle of its pixels.
vec4 loadChroma(Address start, ivec2 corner) {
    ivec2 middle = corner >> ivec2(HALVES_COLUMNS, HALVES_ROWS);
    ivec3 columns = clamp(middle.x + ivec3(-1, 0, 1), 0, chroma.plane.width - 1);
    ivec3 rows = clamp(middle.y + ivec3(-1, 0, 1), 0, chroma.plane.height - 1);
    vec3 left, right;
    [[unroll]] for (int row = 0; row < 3; row++) {
        vec3 samples;
        [[unroll]] for (int column = 0; column < 3; column++) {
            samples[column] = loadSample(start, chroma.plane, columns[column], rows[row]);
        }
        vec2 across = interpolate(samples, HALVES_COLUMNS);
        left[row] = across.x;
        right[row] = across.y;
    }
    return vec4(interpolate(left, HALVES_ROWS), interpolate(right, HALVES_ROWS)).xzyw;
}

// In cd/m² above black, with BT.709's primaries. An SDR display has sRGB's curve, whatever the video states.
vec3 shown(Screen screen, Colour colour, vec3 samples) {
    vec3 signal = toSignals(colour, samples);
    if (colour.curve == PQ) {
        return applyRows(colour.toBt709, clamp(PQ_PEAK * pqToLight(signal), 0.005, screen.peak));
    }
    if (colour.curve == HLG) {
        return screen.span * hlgToLight(colour, signal, screen.hlgGamma);
    }
    vec3 light = mix(signal * (1 / 12.92), pow(signal * (1 / 1.055) + 0.055 / 1.055, vec3(2.4)), greaterThan(signal, vec3(0.04045)));
    return screen.span * applyRows(colour.toBt709, light);
}

ivec2 pixelOf(ivec2 corner, int number) {
    return corner + ivec2(number & 1, number >> 1);
}

void filterSide(Job job, int side, ivec2 corner) {
    Screen screen = screens.at[0];
    Colour colour = jobs.at[gl_WorkGroupID.z].colours[side];
    Address frame = jobs.at[gl_WorkGroupID.z].colourFrames[side];
    vec4 totals[4] = {vec4(0), vec4(0), vec4(0), vec4(0)};
    for (int back = 0; back < filterCount; back++) {
        // The first frame stands in for those before it.
        if (back > 0 && back <= job.earlierPairCount) {
            frame = EarlierPairs(job.earlierPairs).at[back - 1].colourFrames[side];
        }
        vec4 cb = vec4(colour.origin.y), cr = vec4(colour.origin.z);
        if (chroma.plane.width > 0) {
            cb = loadChroma(frame + chroma.offsets[0], corner);
            cr = loadChroma(frame + chroma.offsets[1], corner);
        }
        vec4 weights = Channels(filters + 16 * back).value;
        [[unroll]] for (int number = 0; number < 4; number++) {
            ivec2 at = min(pixelOf(corner, number), sizeOf(luma) - 1);
            vec3 light = shown(screen, colour, vec3(loadSample(frame, luma, at.x, at.y), cb[number], cr[number]));
            totals[number] += weights * applyRows(screen.toOpponent, light + screen.black).xyzx;
        }
    }
    [[unroll]] for (int number = 0; number < 4; number++) {
        if (isWithin(luma, pixelOf(corner, number))) {
            channelsAt(job.scratch, level, side, pixelOf(corner, number)).value = totals[number];
        }
    }
}

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    ivec2 corner = 2 * ivec2(gl_GlobalInvocationID.xy);
    if (!isWithin(luma, corner)) {
        return;
    }
    [[dont_unroll]] for (int side = 0; side < 2; side++) {
        filterSide(job, side, corner);
    }
}
