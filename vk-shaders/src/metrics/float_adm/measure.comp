#version 460
// One scale: transform, decouple, weigh, mask and sum each row.
//
// libvmaf adds a row from left to right in a float. To round as it does, a workgroup walks along a
// strip of rows a tile at a time, and one invocation keeps each running sum.

#include "metrics/glsl/job.glsl"

layout(local_size_x_id = 0, local_size_y_id = 1) in;
layout(constant_id = 2) const int DEPTH = 8;
layout(constant_id = 3) const bool CUBES = true;

#include "metrics/float_adm/arithmetic.glsl"
#include "metrics/float_adm/denormal.glsl"
#include "metrics/float_adm/wavelet.glsl"

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Address estimates;
    Level source;
    // Positions nearer than this to an edge are not scored.
    ivec2 border;
    vec3 weights;
    Factor gainLimit;
    Factor neighbourShare;
    Factor centreShare;
    float power;
    uint rowSumsOffset;
};

const int COLUMNS = int(gl_WorkGroupSize.x);
const int ROWS = int(gl_WorkGroupSize.y);
// Masking looks one position away.
const int HALO = 1;
const int TILE_WIDTH = COLUMNS - 2 * HALO;
const int TILE_HEIGHT = ROWS - 2 * HALO;
const int BANDS = 3;
const int RESTORED = 0, ADDED = 1, PARTS = 2;
// The reference's energy, then each part.
const int SUM_COUNT = (1 + PARTS) * BANDS;
// A line is one sum's terms in one row. An odd stride puts neighbouring lines in different banks.
const int LINES = SUM_COUNT * TILE_HEIGHT;
const int LINE_STRIDE = TILE_WIDTH + 1;

// What each part of each position adds to its neighbours' thresholds.
shared float masks[PARTS * BANDS * ROWS * COLUMNS];
shared uint terms[LINES * LINE_STRIDE];

// Whether the detail has turned by less than one degree.
bool isAligned(vec2 reference, vec2 distorted) {
    const float COSINE_SQUARED = 0.9996954135095479;
    precise float product = reference.x * distorted.x + reference.y * distorted.y;
    precise float square = product * product;
    precise float least = COSINE_SQUARED * (reference.x * reference.x + reference.y * reference.y)
        * (distorted.x * distorted.x + distorted.y * distorted.y);
    return product >= 0.0 && square >= least;
}

// The part of the distorted detail that comes from the reference.
vec3 restore(vec3 reference, vec3 distorted) {
    const float NEVER_ZERO = 1e-30;
    precise vec3 divisor = reference + NEVER_ZERO;
    precise vec3 kept = clamp(divide(estimates, distorted, divisor), 0.0, 1.0) * reference;
    // Where anything is kept, it has the distorted detail's sign.
    vec3 enhanced = min(rounded(multiply(gainLimit, abs(kept))), abs(distorted));
    return isAligned(reference.xy, distorted.xy) ? mix(enhanced, -enhanced, lessThan(kept, vec3(0.0))) : kept;
}

vec3 weigh(vec3 detail) {
    precise vec3 weighted = weights * abs(detail);
    return weighted;
}

int maskIndex(int part, int band, int right, int down) {
    return ((part * BANDS + band) * ROWS + down) * COLUMNS + right + int(gl_LocalInvocationIndex);
}

void shareMask(int part, vec3 weighted) {
    vec3 mask = rounded(multiply(neighbourShare, weighted));
    masks[maskIndex(part, 0, 0, 0)] = mask.x;
    masks[maskIndex(part, 1, 0, 0)] = mask.y;
    masks[maskIndex(part, 2, 0, 0)] = mask.z;
}

vec3 maskAt(int part, int right, int down) {
    return vec3(masks[maskIndex(part, 0, right, down)], masks[maskIndex(part, 1, right, down)], masks[maskIndex(part, 2, right, down)]);
}

// What still shows of `weighted` beside the other part, which is `otherHere` at this position.
vec3 unmasked(vec3 weighted, int other, vec3 otherHere) {
    precise vec3 sum = maskAt(other, -1, -1) + maskAt(other, 0, -1) + maskAt(other, 1, -1) + maskAt(other, -1, 0);
    sum = addProduct(sum, multiply(centreShare, otherHere));
    sum = sum + maskAt(other, 1, 0) + maskAt(other, -1, 1) + maskAt(other, 0, 1) + maskAt(other, 1, 1);
    precise vec3 excess = weighted - (sum.x + sum.y + sum.z);
    return max(excess, 0.0);
}

uint termBits(float magnitude) {
    precise float cube = magnitude * magnitude * magnitude;
    return CUBES ? floatBitsToUint(cube) : powerBits(magnitude, power);
}

void shareTerms(int firstSum, ivec2 inTile, vec3 magnitudes) {
    const int BAND_STRIDE = TILE_HEIGHT * LINE_STRIDE;
    int index = firstSum * BAND_STRIDE + inTile.y * LINE_STRIDE + inTile.x;
    terms[index] = termBits(magnitudes.x);
    terms[index + BAND_STRIDE] = termBits(magnitudes.y);
    terms[index + 2 * BAND_STRIDE] = termBits(magnitudes.z);
}

// Denormal cubes are too small to show after the root, so they take the short way.
uint addTerm(uint total, uint term) {
    precise float sum = uintBitsToFloat(total) + uintBitsToFloat(term);
    return CUBES ? floatBitsToUint(sum) : addBits(total, term);
}

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    ivec2 size = (ivec2(source.plane.width, source.plane.height) + 1) / 2, scored = size - 2 * border;
    ivec2 inTile = ivec2(gl_LocalInvocationID.xy) - HALO;
    bool inner = all(lessThan(uvec2(inTile), uvec2(TILE_WIDTH, TILE_HEIGHT)));
    int firstRow = int(gl_WorkGroupID.x) * TILE_HEIGHT, line = int(gl_LocalInvocationIndex);

    uint total = 0;
    for (int firstColumn = 0; firstColumn < scored.x; firstColumn += TILE_WIDTH) {
        // Beyond the halo of the scored part the source may be stale, but no such term is added.
        ivec2 position = abs(border + ivec2(firstColumn, firstRow) + inTile);
        Bands bands = transform(job, source, ivec2(reflectIndex(position.x, size.x), reflectIndex(position.y, size.y)));
        vec3 kept = restore(bands.reference, bands.distorted);
        precise vec3 rest = bands.distorted - kept;
        vec3 restored = weigh(kept), added = weigh(rest);
        shareMask(RESTORED, restored);
        shareMask(ADDED, added);
        barrier();

        if (inner) {
            shareTerms(0, inTile, weigh(bands.reference));
            shareTerms((1 + RESTORED) * BANDS, inTile, unmasked(restored, ADDED, added));
            shareTerms((1 + ADDED) * BANDS, inTile, unmasked(added, RESTORED, restored));
        }
        barrier();

        if (line < LINES) {
            int columns = min(TILE_WIDTH, scored.x - firstColumn);
            for (int column = 0; column < columns; column++) {
                total = addTerm(total, terms[line * LINE_STRIDE + column]);
            }
        }
    }
    // Scratch holds the rows' sums by sum, then row.
    int sum = line / TILE_HEIGHT, row = firstRow + line % TILE_HEIGHT;
    if (line < LINES && row < scored.y) {
        Out32(job.scratch + (rowSumsOffset + 4 * (sum * scored.y + row))).value = total;
    }
}
