#version 460
// The visible error of one plane. Eight invocations share a block: each transforms a column and then a row.
// Two-component values hold the reference and the distorted picture.

#include "metrics/glsl/job.glsl"
#include "metrics/psnr_hvs/dct.glsl"

const int BLOCKS_PER_GROUP = 32;
layout(local_size_x = BLOCKS_PER_GROUP, local_size_y = SIDE) in;
layout(constant_id = 0) const int DEPTH = 8;

// Blocks overlap by one sample.
const int STEP = 7;
const int HALF = SIDE / 2;
const int QUADRANTS = 4;
const float QUADRANT_SAMPLES = HALF * HALF;
const float BLOCK_SAMPLES = SIDE * SIDE;
const float MASK_SCALE = 1.0 / 32;
const int SUM_COUNT = 3;
// An invocation's error is below 2^33.
const float ERROR_UNIT = 1 << 24;

#include "metrics/glsl/sums.glsl"
#include "metrics/glsl/single_sample.glsl"

struct Weight {
    float csf;
    float masking;
    float maskable;
    float padding;
};

layout(buffer_reference, scalar, buffer_reference_align = 16) readonly buffer Weights { Weight at[]; };

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Weights weights;
    uint planeOffset;
    uint stride;
    uint blocksPerRow;
    uint blockCount;
    uint sumsOffset;
};

shared ivec2 halfway[SIDE][SIDE][BLOCKS_PER_GROUP];
shared vec2 rowEnergies[SIDE][BLOCKS_PER_GROUP];
// By picture and quadrant.
shared uint totals[2][QUADRANTS][BLOCKS_PER_GROUP];
shared uint squareTotals[2][QUADRANTS][BLOCKS_PER_GROUP];

void addToQuadrants(ivec2 column[SIDE], uint line, uint slot) {
    [[unroll]] for (int part = 0; part < 2; part++) {
        ivec2 total = ivec2(0), squares = ivec2(0);
        [[unroll]] for (int i = 0; i < HALF; i++) {
            ivec2 value = column[part * HALF + i];
            total += value;
            squares += value * value;
        }
        uint quadrant = 2 * part + line / HALF;
        [[unroll]] for (int picture = 0; picture < 2; picture++) {
            atomicAdd(totals[picture][quadrant][slot], total[picture]);
            atomicAdd(squareTotals[picture][quadrant][slot], squares[picture]);
        }
    }
}

// The share of a block's variance that lies within its quadrants: texture masks errors, an edge does not.
float textureShare(int picture, uint slot) {
    uvec4 sums, squares;
    [[unroll]] for (int quadrant = 0; quadrant < QUADRANTS; quadrant++) {
        sums[quadrant] = totals[picture][quadrant][slot];
        squares[quadrant] = squareTotals[picture][quadrant][slot];
    }
    // Both differences are taken in integers, where nothing cancels.
    float within = dot(vec4(HALF * HALF * squares - sums * sums), vec4(1 / QUADRANT_SAMPLES));
    vec4 offsets = vec4(ivec4(QUADRANTS * sums - (sums.x + sums.y + sums.z + sums.w)));
    float overall = within + dot(offsets, offsets) / (QUADRANTS * BLOCK_SAMPLES);
    const float UNBIAS = (QUADRANT_SAMPLES / (QUADRANT_SAMPLES - 1)) / (BLOCK_SAMPLES / (BLOCK_SAMPLES - 1));
    return overall > 0 ? UNBIAS * within / overall : 0;
}

float blockMask(uint slot) {
    vec2 energy = vec2(0);
    [[unroll]] for (int row = 0; row < SIDE; row++) {
        energy += rowEnergies[row][slot];
    }
    return MASK_SCALE * sqrt(max(energy.x * textureShare(0, slot), energy.y * textureShare(1, slot)));
}

void main() {
    uint slot = gl_LocalInvocationID.x, line = gl_LocalInvocationID.y;
    totals[line / QUADRANTS][line % QUADRANTS][slot] = 0;
    squareTotals[line / QUADRANTS][line % QUADRANTS][slot] = 0;
    clearSums();
    barrier();

    Job job = jobs.at[gl_WorkGroupID.z];
    uint index = (gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x) * BLOCKS_PER_GROUP + slot;
    uint block = min(index, blockCount - 1);
    uint top = planeOffset + block / blocksPerRow * STEP * stride + (block % blocksPerRow * STEP + line) * SAMPLE_BYTES;
    ivec2 values[SIDE];
    [[unroll]] for (int i = 0; i < SIDE; i++) {
        values[i] = ivec2(sampleAt(job.reference, top + i * stride), sampleAt(job.distorted, top + i * stride));
    }
    addToQuadrants(values, line, slot);
    values = transform(values);
    [[unroll]] for (int i = 0; i < SIDE; i++) {
        halfway[i][line][slot] = values[i];
    }
    barrier();

    [[unroll]] for (int i = 0; i < SIDE; i++) {
        values[i] = halfway[line][i][slot];
    }
    values = transform(values);
    vec2 energy = vec2(0);
    [[unroll]] for (int i = 0; i < SIDE; i++) {
        energy += vec2(values[i] * values[i]) * weights.at[line * SIDE + i].masking;
    }
    rowEnergies[line][slot] = energy;
    barrier();

    float mask = blockMask(slot), error = 0;
    [[unroll]] for (int i = 0; i < SIDE; i++) {
        Weight weight = weights.at[line * SIDE + i];
        float visible = max(abs(values[i].x - values[i].y) - mask * weight.maskable, 0) * weight.csf;
        error += visible * visible;
    }
    addLimbs(0, toLimbs(index < blockCount ? error * ERROR_UNIT : 0));
    publishSums(job.sums + sumsOffset);
}
