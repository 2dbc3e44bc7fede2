#version 460
// Prescales, blurs and decimates a plane, computing only what the kept positions need.
// An invocation filters one column of one kept position; then one for each position filters across.

#include "metrics/speed/workspace.glsl"
#include "metrics/speed/rounded.glsl"

layout(local_size_x_id = 0) in;
// The prescaler's taps along each axis, and whether it divides by their sum.
layout(constant_id = 1) const int TAPS = 1;
layout(constant_id = 2) const bool NORMALISED = false;
// Measures how luma changed since the last pair, and not chroma.
layout(constant_id = 3) const bool TEMPORAL = false;

const float NEUTRAL_CHROMA = 128;

// Mirrors `Tap` in prescale.rs.
struct Tap {
    uint index;
    float weight;
};

// By kept position, then by tap of the filter, then by tap of the prescaler.
layout(buffer_reference, scalar, buffer_reference_align = 8) readonly buffer Taps { Tap at[]; };

// Mirrors `Source` in passes.rs.
struct Source {
    Taps columns;
    Taps rows;
    uvec2 offsets;
    uint stride;
    uint depth;
    // The distorted change ends at the reference.
    uint endsAtReference;
    uint padding;
};

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Source source;
    Floats weights;
    uint filterWidth;
    Workspace workspace;
};

shared float filteredColumns[gl_WorkGroupSize.x];

// On the scale of 8 bits, which is exact.
float loadSample(Address plane, uint x, uint y) {
    uint sampleBytes = source.depth > 8 ? 2 : 1;
    uint offset = y * source.stride + x * sampleBytes;
    uint value = bitfieldExtract(In32(plane + (offset & ~3u)).value, int(offset & 3) * 8, int(sampleBytes) * 8);
    precise float centred = ldexp(float(value), 8 - int(source.depth)) - NEUTRAL_CHROMA;
    return centred;
}

float loadSignal(u64vec2 planes, uint x, uint y) {
    return TEMPORAL ? loadSample(planes[0], x, y) - loadSample(planes[1], x, y) : loadSample(planes[0], x, y);
}

float prescaled(u64vec2 planes, uint column, uint row) {
    precise float total = 0, totalWeight = 0;
    for (int j = 0; j < TAPS; j++) {
        Tap down = source.rows.at[row * TAPS + j];
        for (int i = 0; i < TAPS; i++) {
            Tap across = source.columns.at[column * TAPS + i];
            precise float weight = across.weight * down.weight;
            total += weight * loadSignal(planes, across.index, down.index);
            totalWeight += weight;
        }
    }
    return NORMALISED ? quotient(total, totalWeight) : total;
}

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    uint plane = gl_WorkGroupID.y, lane = gl_LocalInvocationIndex;
    Address picture = plane % 2 == 0 ? job.reference : job.distorted;
    u64vec2 samples = u64vec2(picture + (plane < 2 ? source.offsets.x : source.offsets.y));
    if (TEMPORAL) {
        samples = u64vec2(plane == 0 ? job.earlier[0] : job.earlier[1], source.endsAtReference != 0 ? job.reference : picture);
    }
    uint width = workspace.decimated.x, perGroup = gl_WorkGroupSize.x / filterWidth;
    uint first = gl_WorkGroupID.x * perGroup;
    uint count = min(perGroup, width * workspace.decimated.y - first);

    if (lane < count * filterWidth) {
        uint position = first + lane / filterWidth;
        uint column = position % width * filterWidth + lane % filterWidth, top = position / width * filterWidth;
        precise float total = 0;
        for (uint tap = 0; tap < filterWidth; tap++) {
            total += weights.at[tap] * prescaled(samples, column, top + tap);
        }
        filteredColumns[lane] = total;
    }
    barrier();
    if (lane < count) {
        precise float total = 0;
        for (uint tap = 0; tap < filterWidth; tap++) {
            total += weights.at[tap] * filteredColumns[lane * filterWidth + tap];
        }
        decimatedPlane(workspace, job.scratch, plane).at[first + lane] = total;
    }
}
