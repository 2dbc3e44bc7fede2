// One scale of ADM: transform, decouple, weigh, mask and sum each row of a tile.
//
// An invocation keeps RUN neighbouring positions of the bands in registers. Only the masks pass
// through shared memory. libvmaf rounds once per row, so rows.comp finishes the sums.
// The includer defines RUN, and SLOW_LONG_PRODUCTS for a device on which two short multiplies beat a long one.

layout(local_size_x_id = 0, local_size_y_id = 1) in;
layout(constant_id = 2) const int SCALE = 0;
layout(constant_id = 3) const int DEPTH = 8;
layout(constant_id = 4) const int VARIANT_COUNT = 1;
layout(constant_id = 5) const bool FRACTIONAL_LIMITS = false;

const int LAST_SCALE = 3;

#include "metrics/glsl/plane.glsl"
#include "metrics/adm/decouple.glsl"
#include "metrics/adm/masking.glsl"
#include "metrics/adm/wavelet.glsl"
#define MAP_CONSTANTS 6
#include "metrics/glsl/map.glsl"

// One set of options. Mirrors `Variant` in adm/mod.rs.
struct Variant {
    GainLimit limit;
    uvec3 weights;
    uint padding;
};

layout(buffer_reference, scalar, buffer_reference_align = 8) readonly buffer Variants { Variant at[]; };

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Variants variants;
    Address reciprocals;
    // After scale 0, the previous approximations in scratch, reference and distorted side by
    // side: as 16-bit values from scale 0, as 32-bit ones from later scales.
    Plane source;
    uint sourceOffset;
    uint nextOffset;
    uint nextStride;
    uint rowSumsOffset;
    // The first position of the first tile. Its x is even, which aligns the loads.
    ivec2 origin;
    // Positions nearer than this to an edge are not scored.
    ivec2 border;
    ivec3 cubeShifts;
    int energyCubeShift;
};

const int RUNS = int(gl_WorkGroupSize.x);
const int ROWS = int(gl_WorkGroupSize.y);
// Masking looks one position away; a halo of two columns keeps every run's start even.
const ivec2 HALO = ivec2(2, 1);
const int TILE_WIDTH = RUNS * RUN - 2 * HALO.x;
const int TILE_HEIGHT = ROWS - 2 * HALO.y;
const int BANDS = 3;
// A row has the energy of each band, and then for every variant the restored and the added detail.
const int ENERGY_SUMS = BANDS, VARIANT_SUMS = 2 * BANDS;

// Invocations exchange values in layers, with a place for each in every layer. First the layers hold the energy and
// the masks, then a variant's sums: less shared memory lets more workgroups run. A spare column keeps rows in different banks.
const int MASK_LAYERS = ENERGY_SUMS, ROW_PLACES = RUNS + 1;
shared ivec2 layers[max(MASK_LAYERS + RUN, VARIANT_SUMS) * ROWS * ROW_PLACES];

int placeOf(int layer, int row) {
    return (layer * ROWS + row) * ROW_PLACES + int(gl_LocalInvocationID.x);
}

// Sample i of the span that starts at `firstX`: reference in x, distorted in y. The compiler merges the loads of a block.
ivec2 loadSample(Job job, int firstX, int i, int y) {
    uint row = mirrorUnevenly(y, source.height) * source.stride;
    if (SCALE == 0) {
        // The span starts with the last sample of an aligned quad.
        uint offset = row + quadOffset(source, firstX - 3 + (i + 3) / 4 * 4);
        return ivec2(loadQuad(job.reference + offset)[(i + 3) % 4], loadQuad(job.distorted + offset)[(i + 3) % 4]);
    }
    const int PAIR_BYTES = SCALE == 1 ? 4 : 8;
    const int PER_BLOCK = 16 / PAIR_BYTES;
    int lane = (i + 3) % PER_BLOCK;
    uint offset = clamp((firstX + i - lane) * PAIR_BYTES, 0, source.stride - 16);
    ivec4 block = ivec4(In128(job.scratch + (sourceOffset + row + offset)).value);
    return SCALE == 1 ? ivec2(bitfieldExtract(block[lane], 0, 16), block[lane] >> 16) : lane == 0 ? block.xy : block.zw;
}

void transformRun(Job job, ivec2 position, out Bands reference[RUN], out Bands distorted[RUN]) {
    int firstX = 2 * position.x - 1;
    ivec2 referenceColumns[SPAN], distortedColumns[SPAN];
    // Column by column, since all the samples at once would not fit a small register file.
    [[unroll]] for (int i = 0; i < SPAN; i++) {
        ivec4 referenceSamples, distortedSamples;
        [[unroll]] for (int tap = 0; tap < 4; tap++) {
            ivec2 samples = loadSample(job, firstX, i, 2 * position.y - 1 + tap);
            referenceSamples[tap] = samples.x;
            distortedSamples[tap] = samples.y;
        }
        referenceColumns[i] = splitVertically(referenceSamples);
        distortedColumns[i] = splitVertically(distortedSamples);
    }
    splitHorizontally(referenceColumns, firstX, source.width, reference);
    splitHorizontally(distortedColumns, firstX, source.width, distorted);
}

// Stores two positions, the first at an even x.
void storeApproximations(Job job, ivec2 position, ivec4 values) {
    Address row = job.scratch + (nextOffset + position.y * nextStride);
    if (SCALE == 0) {
        Out64(row + 4 * position.x).value = uvec2((values.xz & 0xffff) | (values.yw << 16));
    } else {
        Out128(row + 8 * position.x).value = uvec4(values);
    }
}

// A bit for each position whose detail has kept its direction.
uint findAligned(Bands reference[RUN], Bands distorted[RUN]) {
    uint aligned = 0, undecided = 0;
    [[unroll]] for (int i = 0; i < RUN; i++) {
        bool certain;
        aligned |= uint(looksAligned(reference[i].detail.xy, distorted[i].detail.xy, certain)) << i;
        undecided |= uint(!certain) << i;
    }
    // One copy of the slow code serves the run. Selecting keeps the bands in registers.
    [[dont_unroll]] for (; undecided != 0; undecided &= undecided - 1) {
        int chosen = findLSB(undecided);
        ivec4 vectors = ivec4(0);
        [[unroll]] for (int i = 0; i < RUN; i++) {
            vectors = i == chosen ? ivec4(reference[i].detail.xy, distorted[i].detail.xy) : vectors;
        }
        aligned = bitfieldInsert(aligned, uint(isAlignedExactly(vectors.xy, vectors.zw)), chosen, 1);
    }
    return aligned;
}

// What position i of this run, or of the next one's, adds to its neighbours' thresholds: for restored (x) and added (y) detail.
ivec2 maskAt(int i, int row) {
    return layers[placeOf(MASK_LAYERS + (i & (RUN - 1)), row) + (i >> findMSB(RUN))];
}

void mirrorNeighbours(int firstX, int width, inout ivec2 columns[RUN + 2]) {
    [[unroll]] for (int i = 0; i < RUN + 2; i++) {
        columns[i] = firstX + i == -1 ? columns[min(i + 2, RUN + 1)] : firstX + i == width ? columns[max(i - 1, 0)] : columns[i];
    }
}

// The masks of the nine positions around each of the run's.
void sumMasks(ivec2 position, ivec2 size, out ivec2 sums[RUN]) {
    int row = int(gl_LocalInvocationID.y);
    int above = clamp(position.y == 0 ? row + 1 : row - 1, 0, ROWS - 1);
    int below = min(position.y == size.y - 1 ? row : row + 1, ROWS - 1);
    ivec2 columns[RUN + 2];
    [[unroll]] for (int i = 0; i < RUN + 2; i++) {
        columns[i] = maskAt(i - 1, above) + maskAt(i - 1, row) + maskAt(i - 1, below);
    }
    // Only the smallest bands are scored up to their edges.
    [[dont_flatten]] if (border.x == 0) {
        mirrorNeighbours(position.x - 1, size.x, columns);
    }
    [[unroll]] for (int i = 0; i < RUN; i++) {
        sums[i] = columns[i] + columns[i + 1] + columns[i + 2];
    }
}

void shareRunSums(int firstLayer, i64vec3 totals) {
    [[unroll]] for (int band = 0; band < BANDS; band++) {
        layers[placeOf(firstLayer + band, int(gl_LocalInvocationID.y))] = unpackInt2x32(totals[band]);
    }
}

// Adds up each row of the first layers. Scratch holds the rows' sums by sum, then tile column, then row.
void storeRowSums(Job job, int firstSum, int count) {
    uint layer = gl_LocalInvocationIndex / TILE_HEIGHT, row = gl_LocalInvocationIndex % TILE_HEIGHT;
    if (layer < count) {
        int64_t total = 0;
        [[unroll]] for (int run = 0; run < RUNS; run++) {
            total += packInt2x32(layers[(layer * ROWS + HALO.y + row) * ROW_PLACES + run]);
        }
        uint tile = ((firstSum + layer) * gl_NumWorkGroups.x + gl_WorkGroupID.x) * gl_NumWorkGroups.y + gl_WorkGroupID.y;
        Out64(job.scratch + (rowSumsOffset + 8 * (tile * TILE_HEIGHT + row))).value = unpackUint2x32(uint64_t(total));
    }
}

void mapBands(Job job, ivec2 position, int firstTerm, i64vec3 cubes) {
    [[unroll]] for (int band = 0; band < BANDS; band++) {
        addToMap(job, position, firstTerm + band, cubes[band]);
    }
}

void scoreVariant(Job job, int index, ivec2 position, ivec2 size, Bands reference[RUN], Bands distorted[RUN], uint aligned, bool scored[RUN]) {
    Variant variant = variants.at[index];
    ivec3 restored[RUN], added[RUN];
    // What each position adds to its own thresholds, beyond what it adds to its neighbours'.
    ivec2 ownMasks[RUN];
    [[unroll]] for (int i = 0; i < RUN; i++) {
        ivec3 detail;
        [[unroll]] for (int band = 0; band < 3; band++) {
            detail[band] = restore(reference[i].detail[band], distorted[i].detail[band], (aligned & (1 << i)) != 0, variant.limit, reciprocals);
        }
        ivec3 rest = distorted[i].detail - detail;
        restored[i] = weigh(detail, variant.weights);
        added[i] = weigh(rest, variant.weights);
        // Each part is masked by the other.
        ivec3 ofRestored = maskingMagnitudes(rest, variant.weights), ofAdded = maskingMagnitudes(detail, variant.weights);
        ivec2 masks = ivec2(maskOf(ofRestored, NEIGHBOUR_SHARE), maskOf(ofAdded, NEIGHBOUR_SHARE));
        ownMasks[i] = ivec2(maskOf(ofRestored, CENTRE_SHARE), maskOf(ofAdded, CENTRE_SHARE)) - masks;
        layers[placeOf(MASK_LAYERS + i, int(gl_LocalInvocationID.y))] = masks;
    }
    barrier();

    ivec2 masks[RUN];
    sumMasks(position, size, masks);
    if (index == 0) {
        storeRowSums(job, 0, ENERGY_SUMS);
    }
    i64vec3 restoredTotals = i64vec3(0), addedTotals = i64vec3(0);
    [[unroll]] for (int i = 0; i < RUN; i++) {
        i64vec3 before = restoredTotals;
        addUnmasked(scored[i], restored[i], masks[i].x + ownMasks[i].x, cubeShifts, restoredTotals);
        if (HAS_MAP && index == 0 && scored[i]) {
            mapBands(job, position + ivec2(i, 0), ENERGY_SUMS, restoredTotals - before);
        }
        addUnmasked(scored[i], added[i], masks[i].y + ownMasks[i].y, cubeShifts, addedTotals);
    }
    barrier();
    shareRunSums(0, restoredTotals);
    shareRunSums(BANDS, addedTotals);
    barrier();
    storeRowSums(job, ENERGY_SUMS + index * VARIANT_SUMS, VARIANT_SUMS);
}

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    ivec2 size = (ivec2(source.width, source.height) + 1) >> 1;
    ivec2 tileStart = origin + ivec2(gl_WorkGroupID.xy) * ivec2(TILE_WIDTH, TILE_HEIGHT);
    ivec2 tileEnd = min(tileStart + ivec2(TILE_WIDTH, TILE_HEIGHT), size);
    ivec2 position = tileStart - HALO + ivec2(gl_LocalInvocationID.xy) * ivec2(RUN, 1);

    Bands reference[RUN], distorted[RUN];
    transformRun(job, position, reference, distorted);

    bool scored[RUN];
    i64vec3 energy = i64vec3(0);
    [[unroll]] for (int i = 0; i < RUN; i++) {
        ivec2 at = position + ivec2(i, 0);
        if (SCALE < LAST_SCALE && i % 2 == 0 && all(greaterThanEqual(at, tileStart)) && all(lessThan(at, tileEnd))) {
            storeApproximations(job, at, ivec4(
                reference[i].approximation, distorted[i].approximation, reference[i | 1].approximation, distorted[i | 1].approximation));
        }
        scored[i] = all(greaterThanEqual(at, max(tileStart, border))) && all(lessThan(at, min(tileEnd, size - border)));
        if (scored[i]) {
            i64vec3 before = energy;
            addEnergy(reference[i].detail, energyCubeShift, energy);
            if (HAS_MAP) {
                mapBands(job, at, 0, energy - before);
            }
        }
    }
    shareRunSums(0, energy);
    uint aligned = findAligned(reference, distorted);

    // A loop of one turn would still cost the registers that it keeps from turn to turn.
    if (VARIANT_COUNT == 1) {
        scoreVariant(job, 0, position, size, reference, distorted, aligned, scored);
        return;
    }
    [[dont_unroll]] for (int index = 0; index < VARIANT_COUNT; index++) {
        scoreVariant(job, index, position, size, reference, distorted, aligned, scored);
        barrier();
    }
}
