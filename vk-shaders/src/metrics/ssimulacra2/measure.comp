#version 460
// One tile of one scale: converts it to XYB, blurs it, totals its error maps, and halves it for the next scale.
//
// It works on the sum and the difference of the two pictures. That takes four blurs where SSIM's usual
// form takes five, and a small error is then not the difference of two large numbers.

#include "metrics/glsl/job.glsl"
#include "metrics/ssimulacra2/partials.glsl"

layout(local_size_x = INVOCATIONS) in;
layout(constant_id = 0) const int DEPTH = 8;

#include "metrics/ssimulacra2/level.glsl"
#include "metrics/ssimulacra2/xyb.glsl"
#define MAP_CONSTANTS 1
#include "metrics/glsl/map.glsl"

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Level source;
    // Empty after the last scale.
    Level next;
    ChromaPlanes chroma;
    Partials partials;
};

// From the centre outwards, the impulse response of the original's recursive Gaussian (sigma 1.5), which is finite.
const int RADIUS = 4;
const float TAPS[RADIUS + 1] = {0.264621109, 0.212928593, 0.10933537, 0.0360111147, 0.00941436738};
const float STABILISER = 0.0009;

// These two are also in passes.rs.
const ivec2 TILE = ivec2(32, 24);
const int PARTIALS_PER_TILE = 8;

const ivec2 PADDED = TILE + 2 * RADIUS;
const int LOADS = PADDED.x * PADDED.y / INVOCATIONS;
// The neighbouring results that an invocation yields in each direction of the blur.
const int ACROSS = TILE.x * PADDED.y / INVOCATIONS;
const int DOWN = TILE.x * TILE.y / INVOCATIONS;

// Odd strides keep a column's entries in different banks.
const int PAIRS_STRIDE = PADDED.x + 1;
const int MOMENTS_STRIDE = TILE.x + 1;
// One channel's sum and difference.
shared vec2 pairs[PADDED.y * PAIRS_STRIDE];
// Those and their squares, blurred across. Later, the invocations' totals.
shared vec4 moments[PADDED.y * MOMENTS_STRIDE];

ivec2 positionIn(int width, int index) {
    return ivec2(index % width, index / width);
}

void halve(Job job, int self) {
    const ivec2 HALF = TILE / 2;
    ivec2 at = ivec2(gl_WorkGroupID.xy) * HALF + positionIn(HALF.x, self);
    if (self < HALF.x * HALF.y && contains(next, at)) {
        Light mean = Light(vec3(0), vec3(0));
        for (int corner = 0; corner < 4; corner++) {
            Light light = loadLight(job, source, chroma, 2 * at + positionIn(2, corner));
            mean.reference += 0.25 * light.reference;
            mean.distorted += 0.25 * light.distorted;
        }
        lightAt(job, next, at).value = mean;
    }
}

vec4 blur(vec4 line[ACROSS + 2 * RADIUS], int first) {
    vec4 total = vec4(0);
    [[unroll]] for (int tap = 0; tap <= 2 * RADIUS; tap++) {
        total += TAPS[abs(tap - RADIUS)] * line[first + tap];
    }
    return total;
}

void blurAcross(int self, vec2 pivot) {
    int row = self % PADDED.y, left = self / PADDED.y * ACROSS;
    vec4 line[ACROSS + 2 * RADIUS];
    [[unroll]] for (int index = 0; index < ACROSS + 2 * RADIUS; index++) {
        vec2 pair = pairs[row * PAIRS_STRIDE + left + index] - pivot;
        line[index] = vec4(pair, pair * pair);
    }
    [[unroll]] for (int index = 0; index < ACROSS; index++) {
        moments[row * MOMENTS_STRIDE + left + index] = blur(line, index);
    }
}

// Dissimilarity, added edges and lost edges.
vec3 errorMaps(vec2 pair, vec2 pivot, vec4 blurred) {
    vec2 mean = blurred.xy + pivot, variance = blurred.zw - blurred.xy * blurred.xy;
    vec2 detail = pair - pivot - blurred.xy;
    float spread = 0.5 * (variance.x + variance.y) + STABILISER;
    float dissimilarity = (variance.y + mean.y * mean.y * (spread - variance.y)) / spread;
    float referenceEdge = 0.5 * abs(detail.x + detail.y), distortedEdge = 0.5 * abs(detail.x - detail.y);
    float gained = (distortedEdge - referenceEdge) / (1 + referenceEdge);
    return max(vec3(dissimilarity, gained, -gained), 0);
}

// In the core crate's fixed point, which has 48 fractional bits. It is converted by halves: see `toLimbs` in sums.glsl.
void mapErrors(Job job, ivec2 position, int firstTerm, vec3 errors) {
    const float MAP_MAX_TERM = 64;
    vec3 scaled = min(errors, MAP_MAX_TERM) * 65536.0;
    for (int map = 0; map < 3; map++) {
        addToMap(job, position, firstTerm + map, toMapUnits(scaled[map]));
    }
}

// Blurs down, and totals the errors and their fourth powers.
void measureDown(Job job, int channel, int self, ivec2 origin, vec2 pivot, out vec3 firsts, out vec3 fourths) {
    ivec2 top = positionIn(TILE.x, self) * ivec2(1, DOWN);
    vec4 line[ACROSS + 2 * RADIUS];
    [[unroll]] for (int index = 0; index < DOWN + 2 * RADIUS; index++) {
        line[index] = moments[(top.y + index) * MOMENTS_STRIDE + top.x];
    }
    firsts = fourths = vec3(0);
    [[unroll]] for (int index = 0; index < DOWN; index++) {
        ivec2 at = top + ivec2(0, index);
        vec3 errors = errorMaps(pairs[(at.y + RADIUS) * PAIRS_STRIDE + at.x + RADIUS], pivot, blur(line, index));
        errors = contains(source, origin + at) ? errors : vec3(0);
        firsts += errors;
        fourths += (errors * errors) * (errors * errors);
        if (HAS_MAP) {
            mapErrors(job, origin + at, 3 * channel * NORMS, errors);
            mapErrors(job, origin + at, 3 * (channel * NORMS + 1), (errors * errors) * (errors * errors));
        }
    }
}

void publish(Job job, int self, int channel, vec3 firsts, vec3 fourths) {
    moments[self] = vec4(firsts, 0);
    moments[INVOCATIONS + self] = vec4(fourths, 0);
    barrier();
    if (self < NORMS * PARTIALS_PER_TILE) {
        int norm = self / PARTIALS_PER_TILE, part = self % PARTIALS_PER_TILE;
        vec4 total = vec4(0);
        for (int turn = 0; turn < INVOCATIONS / PARTIALS_PER_TILE; turn++) {
            total += moments[norm * INVOCATIONS + turn * PARTIALS_PER_TILE + part];
        }
        uint tile = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
        partialAt(job, partials, channel * NORMS + norm, tile * PARTIALS_PER_TILE + part).value = total;
    }
}

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    int self = int(gl_LocalInvocationIndex);
    ivec2 origin = ivec2(gl_WorkGroupID.xy) * TILE;
    halve(job, self);

    vec3 sums[LOADS], differences[LOADS];
    [[unroll]] for (int load = 0; load < LOADS; load++) {
        ivec2 at = origin - RADIUS + positionIn(PADDED.x, load * INVOCATIONS + self);
        Light light = loadLight(job, source, chroma, at);
        // The blur sees zeros beyond the edges.
        bool inside = contains(source, at);
        vec3 reference = inside ? toXyb(light.reference) : vec3(0);
        vec3 distorted = inside ? toXyb(light.distorted) : vec3(0);
        sums[load] = reference + distorted;
        differences[load] = reference - distorted;
    }

    ivec2 middle = RADIUS + min(TILE, ivec2(source.plane.width, source.plane.height) - origin) / 2;
    [[dont_unroll]] for (int channel = 0; channel < CHANNELS; channel++) {
        [[unroll]] for (int load = 0; load < LOADS; load++) {
            ivec2 at = positionIn(PADDED.x, load * INVOCATIONS + self);
            pairs[at.y * PAIRS_STRIDE + at.x] = vec2(sums[load].x, differences[load].x);
            // Indexing by channel would move these out of registers.
            sums[load] = sums[load].yzx;
            differences[load] = differences[load].yzx;
        }
        barrier();
        // Variances keep their digits in smooth areas when taken about a value from nearby.
        vec2 pivot = pairs[middle.y * PAIRS_STRIDE + middle.x];
        blurAcross(self, pivot);
        barrier();
        vec3 firsts, fourths;
        measureDown(job, channel, self, origin, pivot, firsts, fourths);
        barrier();
        publish(job, self, channel, firsts, fourths);
    }
}
