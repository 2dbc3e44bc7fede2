#version 460
// Prescales, blurs and decimates a plane, computing only what the kept positions need.
// An invocation filters one column of one kept position; then one for each position filters across.

#include "metrics/speed/workspace.glsl"
#include "metrics/glsl/prescale.glsl"

layout(local_size_x_id = 0) in;
// The prescaler's taps along each axis, and whether it divides by their sum.
layout(constant_id = 1) const int TAPS = 1;
layout(constant_id = 2) const bool NORMALISED = false;
// Measures how luma changed since the last pair, and not chroma.
layout(constant_id = 3) const bool TEMPORAL = false;

const float NEUTRAL_CHROMA = 128;

// Mirrors `Source` in passes.rs.
struct Source {
    // By kept position, then by tap of the filter, then by tap of the prescaler.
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
// The plane that is measured, and for a change the one to subtract.
u64vec2 samples;

// On the scale of 8 bits, which is exact.
float loadSample(Address plane, uint x, uint y) {
    uint sampleBytes = source.depth > 8 ? 2 : 1;
    uint offset = y * source.stride + x * sampleBytes;
    uint value = bitfieldExtract(In32(plane + (offset & ~3u)).value, int(offset & 3) * 8, int(sampleBytes) * 8);
    precise float centred = ldexp(float(value), 8 - int(source.depth)) - NEUTRAL_CHROMA;
    return centred;
}

// There is one signal, so the compiler drops the second component.
vec2 loadUnscaled(int x, int y) {
    return vec2(TEMPORAL ? loadSample(samples[0], x, y) - loadSample(samples[1], x, y) : loadSample(samples[0], x, y));
}

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    uint plane = gl_WorkGroupID.y, lane = gl_LocalInvocationIndex;
    Address picture = plane % 2 == 0 ? job.reference : job.distorted;
    samples = u64vec2(picture + (plane < 2 ? source.offsets.x : source.offsets.y));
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
            total += weights.at[tap] * prescale(source.columns, source.rows, uvec2(column, top + tap), TAPS, NORMALISED).x;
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
